/* The limit on connections, which all servers share.
 *
 * Only connections that have shown a valid key count against it. The others may use what is left of
 * it and a few places more. When those are taken too, the oldest of them is evicted, so clients
 * with no key cannot shut out one that has a key. Nor can one tenant shut out another: a tenant
 * that holds few connections may go a little past the limit. */
#ifndef TENON_GATEWAY_CAPACITY_H
#define TENON_GATEWAY_CAPACITY_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

/** One connection's part in the limit. */
typedef struct gw_place {
    TAILQ_ENTRY(gw_place) link;
    int socket;
    size_t *tenant_count; /* NULL until it has shown a valid key */
    atomic_bool evicted;  /* its socket has become readable, and its owner must close it */
} gw_place;

typedef struct gw_capacity {
    size_t limit;
    atomic_size_t open;
    pthread_mutex_t lock; /* for changing the above, and for the rest */
    size_t authorized;
    TAILQ_HEAD(, gw_place) anonymous; /* the oldest first */
} gw_capacity;

void gw_capacity_init(gw_capacity *capacity, size_t limit);

/** Give a new connection a place. True if another was evicted for it. */
bool gw_capacity_add(gw_capacity *capacity, gw_place *place, int socket);

/** The connection has shown a valid key. False if there is no room for another of those.
 * `tenant_count` is where its tenant's connections are counted, and must outlive them. */
bool gw_capacity_authorize(gw_capacity *capacity, gw_place *place, size_t *tenant_count);

/** Call it before the socket is closed. */
void gw_capacity_remove(gw_capacity *capacity, gw_place *place);

#endif
