#include "gateway/capacity.h"

#include <sys/socket.h>

enum {
    /* A new connection can show its key at least until this many more have arrived. */
    EXTRA_PLACES = 128,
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

bool gw_capacity_authorize(gw_capacity *capacity, gw_place *place)
{
    if (place->authorized)
        return true;
    pthread_mutex_lock(&capacity->lock);
    place->authorized = !place->evicted && capacity->authorized < capacity->limit;
    if (place->authorized) {
        TAILQ_REMOVE(&capacity->anonymous, place, link);
        capacity->authorized++;
    }
    pthread_mutex_unlock(&capacity->lock);
    return place->authorized;
}

void gw_capacity_remove(gw_capacity *capacity, gw_place *place)
{
    pthread_mutex_lock(&capacity->lock);
    if (place->authorized)
        capacity->authorized--;
    else if (!place->evicted)
        TAILQ_REMOVE(&capacity->anonymous, place, link);
    if (!place->evicted)
        capacity->open--;
    pthread_mutex_unlock(&capacity->lock);
}
