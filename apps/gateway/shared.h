/* A slot that holds a shared value, which can be replaced while threads use the old one. */
#ifndef TENON_GATEWAY_SHARED_H
#define TENON_GATEWAY_SHARED_H

#include <pthread.h>

#include "base/hash.h"
#include "base/shared.h"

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

/** As tenon_shared_hold(), of the current value. */
void *gw_slot_hold(gw_slot *slot, tenon_arena *holder);

#endif
