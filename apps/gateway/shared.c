#include "gateway/shared.h"

void gw_slot_put(gw_slot *slot, void *value)
{
    pthread_mutex_lock(&slot->lock);
    void *old = slot->value;
    slot->value = value;
    pthread_mutex_unlock(&slot->lock);
    tenon_shared_release(old);
}

void *gw_slot_hold(gw_slot *slot, tenon_arena *holder)
{
    pthread_mutex_lock(&slot->lock);
    void *value = tenon_shared_hold(slot->value, holder);
    pthread_mutex_unlock(&slot->lock);
    return value;
}
