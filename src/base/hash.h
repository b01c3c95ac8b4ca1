/* A fast hash of bytes for tables. It is not keyed, so it does not resist chosen collisions. */
#ifndef TENON_BASE_HASH_H
#define TENON_BASE_HASH_H

#include <stdint.h>

#include "base/str.h"

static inline uint64_t tenon_hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ (hash >> 32);
}

static inline uint64_t tenon_hash_bytes(tenon_str text)
{
    uint64_t hash = tenon_hash_mix(0, text.len);
    uint64_t word = 0;
    for (; text.len >= sizeof word; text = tenon_str_skip(text, sizeof word)) {
        memcpy(&word, text.ptr, sizeof word);
        hash = tenon_hash_mix(hash, word);
    }
    word = 0;
    for (size_t i = 0; i < text.len; i++)
        word = word << 8 | (unsigned char)text.ptr[i];
    return tenon_hash_mix(tenon_hash_mix(hash, word), 0);
}

#endif
