/* Immutable values that threads share, and a slot whose value is replaced while they do. */
#ifndef TENON_GATEWAY_SHARED_H
#define TENON_GATEWAY_SHARED_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "base/arena.h"

/** The first member of a shared value, which lives in this arena. */
typedef struct gw_shared {
    tenon_arena arena;
    atomic_size_t references;
} gw_shared;

/** A zeroed value of `size` bytes with one reference, or NULL. */
void *gw_shared_new(size_t size);

/** NULL is allowed. */
void gw_shared_release(void *value);

/** Add a reference that lasts as long as `holder`. NULL if memory has run out. */
void *gw_shared_hold(void *value, tenon_arena *holder);

typedef struct gw_slot {
    pthread_mutex_t lock;
    void *value;
} gw_slot;

#define GW_SLOT_INIT                                                                               \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/** Takes over a reference to `value`, which may be NULL. */
void gw_slot_put(gw_slot *slot, void *value);

/** As gw_shared_hold(), of the current value. */
void *gw_slot_hold(gw_slot *slot, tenon_arena *holder);

/** For hash tables and for telling subjects apart; it resists no attack. */
uint64_t gw_hash(tenon_str text);

#endif
