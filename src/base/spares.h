/* malloc() and its kin, for a thread that has many requests open at once. glibc keeps only seven
 * freed blocks of each size at hand, and merging and splitting the rest took a tenth of the
 * gateway's time. A thread that asks for it keeps the small blocks that it frees, and uses them
 * again. The blocks are malloc()'s own, so any thread may free them, with either function. */
#ifndef TENON_BASE_SPARES_H
#define TENON_BASE_SPARES_H

#include <stdbool.h>
#include <stddef.h>

/** Free this thread's spare blocks, and from now on keep up to `bytes` of them. A thread that keeps
 * any calls this with 0 before it ends. It gives false if none will be kept, which is always so
 * without glibc, and under ASan, which must see each free. */
bool tenon_spares_keep(size_t bytes);

void *tenon_malloc(size_t size);
void *tenon_calloc(size_t count, size_t size);
void *tenon_realloc(void *block, size_t size);
void tenon_free(void *block);

#endif
