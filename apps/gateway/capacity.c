#include "gateway/capacity.h"

#include <sys/socket.h>

enum {
    /* Tenants may take only some of these, so there is always a connection to evict, and a new one
     * has time to show its key. */
    EXTRA_PLACES = 128,
    EXTRA_FOR_TENANTS = 64,
    FEW_PARTS = 16, /* a tenant holds few connections below one such part of the limit */
};

void gw_capacity_init(gw_capacity *capacity, size_t limit)
{
    *capacity = (gw_capacity){.limit = limit, .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&capacity->anonymous);
}

bool gw_capacity_add(gw_capacity *capacity, gw_place *place, int socket)
{
    *place = (gw_place){.socket = socket};
    pthread_mutex_lock(&capacity->lock);
    bool is_full = capacity->open >= capacity->limit + EXTRA_PLACES;
    if (is_full) {
        gw_place *oldest = TAILQ_FIRST(&capacity->anonymous);
        TAILQ_REMOVE(&capacity->anonymous, oldest, link);
        oldest->evicted = true;
        shutdown(oldest->socket, SHUT_RD); /* this wakes the loop that owns it, on any thread */
    } else {
        capacity->open++;
    }
    TAILQ_INSERT_TAIL(&capacity->anonymous, place, link);
    pthread_mutex_unlock(&capacity->lock);
    return is_full;
}

static bool has_room(const gw_capacity *capacity, size_t tenant_count)
{
    bool holds_few = tenant_count < capacity->limit / FEW_PARTS;
    return capacity->authorized < capacity->limit + (holds_few ? EXTRA_FOR_TENANTS : 0);
}

bool gw_capacity_authorize(gw_capacity *capacity, gw_place *place, size_t *tenant_count)
{
    if (place->tenant_count)
        return true;
    pthread_mutex_lock(&capacity->lock);
    if (!place->evicted && has_room(capacity, *tenant_count)) {
        TAILQ_REMOVE(&capacity->anonymous, place, link);
        place->tenant_count = tenant_count;
        ++*tenant_count;
        capacity->authorized++;
    }
    pthread_mutex_unlock(&capacity->lock);
    return place->tenant_count != NULL;
}

void gw_capacity_remove(gw_capacity *capacity, gw_place *place)
{
    pthread_mutex_lock(&capacity->lock);
    if (place->tenant_count) {
        --*place->tenant_count;
        capacity->authorized--;
    } else if (!place->evicted) {
        TAILQ_REMOVE(&capacity->anonymous, place, link);
    }
    if (!place->evicted)
        capacity->open--;
    pthread_mutex_unlock(&capacity->lock);
}
