/* The allocator under arenas and buffers. It lets a server hold each request to a budget: while a
 * thread has entered an account, what it allocates is charged to that account, and may be refused.
 * A block remembers its account, so any thread may free it at any later time. */
#ifndef TENON_BASE_MEMORY_H
#define TENON_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/** Its owner keeps it alive until all that was charged has been refunded. */
typedef struct tenon_memory_account {
    /* Any thread may call these. `charge` may give false only if it is not `forced`. */
    bool (*charge)(struct tenon_memory_account *account, size_t bytes, bool forced);
    void (*refund)(struct tenon_memory_account *account, size_t bytes);
} tenon_memory_account;

/* Blocks up to this size are charged but never refused. That lets a request that is out of memory
 * still report and log the failure, and keeps it from breaking tables that it shares with others.
 * Arenas and buffers grow by doubling, so they soon ask for a block that can be refused. */
#define TENON_MEMORY_SMALL ((size_t)8192)

/** The account that this thread has entered, or NULL. */
tenon_memory_account *tenon_memory_current(void);

/** Charge this thread's allocations to `account`, or to none if that is NULL. The account stays
 * alive until the result is given to tenon_memory_leave(). */
tenon_memory_account *tenon_memory_enter(tenon_memory_account *account);
void tenon_memory_leave(tenon_memory_account *previous);

/** As realloc(), so `block` may be NULL. A block stays with the account that it began under. */
void *tenon_memory_resize(void *block, size_t size);

/** NULL is allowed. */
void tenon_memory_free(void *block);

#endif
