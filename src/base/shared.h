/* Reference-counted values that threads share. Each lives in an arena of its own. */
#ifndef TENON_BASE_SHARED_H
#define TENON_BASE_SHARED_H

#include <stdatomic.h>

#include "base/arena.h"

/** The first member of a shared value. */
typedef struct tenon_shared {
    tenon_arena arena;
    atomic_size_t references;
} tenon_shared;

/** A zeroed value of `size` bytes with one reference, or NULL. */
void *tenon_shared_new(size_t size);

/** Drop one reference. NULL is allowed. */
void tenon_shared_release(void *value);

/** Add a reference that lasts as long as `holder`. NULL if memory has run out. */
void *tenon_shared_hold(void *value, tenon_arena *holder);

#endif
