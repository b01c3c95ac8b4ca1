#include "base/lru.h"

#include "base/hash.h"

void tenon_lru_init(tenon_lru *cache, tenon_lru_limits limits)
{
    *cache = (tenon_lru){.limits = limits};
    pthread_mutex_init(&cache->lock, NULL);
    TAILQ_INIT(&cache->by_use);
}

static void release_all(struct tenon_lru_list *entries)
{
    for (tenon_lru_entry *entry = TAILQ_FIRST(entries), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, by_use);
        tenon_shared_release(entry);
    }
}

void tenon_lru_release(tenon_lru *cache)
{
    release_all(&cache->by_use);
    pthread_mutex_destroy(&cache->lock);
}

static tenon_lru_entry *look_up(const tenon_lru *cache, tenon_str key, uint64_t hash)
{
    tenon_lru_entry *entry = LIST_FIRST(&cache->buckets[hash % TENON_LRU_BUCKETS]);
    while (entry && !(entry->hash == hash && tenon_str_equal(entry->key, key)))
        entry = LIST_NEXT(entry, in_bucket);
    return entry;
}

void *tenon_lru_find(tenon_lru *cache, tenon_arena *holder, tenon_str key)
{
    uint64_t hash = tenon_hash_bytes(key);
    pthread_mutex_lock(&cache->lock);
    tenon_lru_entry *entry = look_up(cache, key, hash);
    if (entry) {
        TAILQ_REMOVE(&cache->by_use, entry, by_use);
        TAILQ_INSERT_HEAD(&cache->by_use, entry, by_use);
        entry = tenon_shared_hold(entry, holder);
    }
    pthread_mutex_unlock(&cache->lock);
    return entry;
}

static void drop(tenon_lru *cache, tenon_lru_entry *entry, struct tenon_lru_list *dropped)
{
    LIST_REMOVE(entry, in_bucket);
    TAILQ_REMOVE(&cache->by_use, entry, by_use);
    TAILQ_INSERT_HEAD(dropped, entry, by_use);
    cache->count--;
    cache->bytes -= entry->bytes;
}

static bool is_over_limits(const tenon_lru *cache)
{
    const tenon_lru_limits *limits = &cache->limits;
    return cache->count > limits->entries ||
           (cache->count > limits->entries_of_any_size && cache->bytes > limits->bytes);
}

void tenon_lru_trim(tenon_lru *cache, size_t bytes)
{
    struct tenon_lru_list dropped = TAILQ_HEAD_INITIALIZER(dropped);
    pthread_mutex_lock(&cache->lock);
    while (cache->bytes > bytes)
        drop(cache, TAILQ_LAST(&cache->by_use, tenon_lru_list), &dropped);
    pthread_mutex_unlock(&cache->lock);
    release_all(&dropped);
}

void tenon_lru_put(tenon_lru *cache, tenon_str key, void *value, size_t bytes)
{
    tenon_lru_entry *entry = value;
    entry->key = tenon_arena_copy(&entry->shared.arena, key);
    if (entry->shared.arena.failed)
        return;
    entry->hash = tenon_hash_bytes(key);
    entry->bytes = bytes + tenon_arena_bytes(&entry->shared.arena);
    atomic_fetch_add(&entry->shared.references, 1);

    struct tenon_lru_list dropped = TAILQ_HEAD_INITIALIZER(dropped);
    pthread_mutex_lock(&cache->lock);
    tenon_lru_entry *earlier = look_up(cache, key, entry->hash);
    if (earlier)
        drop(cache, earlier, &dropped);
    LIST_INSERT_HEAD(&cache->buckets[entry->hash % TENON_LRU_BUCKETS], entry, in_bucket);
    TAILQ_INSERT_HEAD(&cache->by_use, entry, by_use);
    cache->count++;
    cache->bytes += entry->bytes;
    while (is_over_limits(cache))
        drop(cache, TAILQ_LAST(&cache->by_use, tenon_lru_list), &dropped);
    pthread_mutex_unlock(&cache->lock);
    /* Freeing a large value takes time, so it is done without the lock. */
    release_all(&dropped);
}
