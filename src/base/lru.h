/* A bounded cache that drops its least recently used entries. Threads may share it, and an entry
 * that is dropped stays valid for those who hold it. */
#ifndef TENON_BASE_LRU_H
#define TENON_BASE_LRU_H

#include <pthread.h>
#include <stdint.h>
#include <sys/queue.h>

#include "base/shared.h"

/** The first member of a cached value, which is made by tenon_shared_new(). */
typedef struct tenon_lru_entry {
    tenon_shared shared;
    TAILQ_ENTRY(tenon_lru_entry) by_use;
    LIST_ENTRY(tenon_lru_entry) in_bucket;
    tenon_str key;
    uint64_t hash;
    size_t bytes;
} tenon_lru_entry;

typedef struct tenon_lru_limits {
    size_t entries;
    size_t bytes;
    size_t entries_of_any_size; /* this many are kept even when they exceed `bytes` */
} tenon_lru_limits;

enum {
    TENON_LRU_BUCKETS = 512
};

typedef struct tenon_lru {
    tenon_lru_limits limits;
    pthread_mutex_t lock;
    TAILQ_HEAD(tenon_lru_list, tenon_lru_entry) by_use; /* most recently used first */
    LIST_HEAD(, tenon_lru_entry) buckets[TENON_LRU_BUCKETS];
    atomic_size_t count; /* may be read without the lock */
    size_t bytes;
} tenon_lru;

/** The cache must not move after this. */
void tenon_lru_init(tenon_lru *cache, tenon_lru_limits limits);
void tenon_lru_release(tenon_lru *cache);

/** The value under `key`, valid as long as `holder`. NULL if there is none, or `holder` fails. */
void *tenon_lru_find(tenon_lru *cache, tenon_arena *holder, tenon_str key);

/** Keep `value` under a copy of `key`, in place of any earlier one. `bytes` is the memory that it
 * holds outside its arena. The caller keeps its own reference, and must not have shared the value
 * with another thread yet. If memory runs out, the value's arena fails and it is not kept. */
void tenon_lru_put(tenon_lru *cache, tenon_str key, void *value, size_t bytes);

/** Drop the least recently used entries until the rest take at most `bytes`. */
void tenon_lru_trim(tenon_lru *cache, size_t bytes);

#endif
