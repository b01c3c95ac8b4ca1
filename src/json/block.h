/* Looking at sixteen bytes of text at once. */
#ifndef TENON_JSON_BLOCK_H
#define TENON_JSON_BLOCK_H

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

enum {
    TENON_BLOCK = 16
};

/** tenon_block_plain() in portable C, eight bytes at a time. */
static inline unsigned tenon_block_plain_portable(const char *block)
{
    const uint64_t ones = 0x0101010101010101U;
    for (unsigned at = 0; at < TENON_BLOCK; at += 8) {
        uint64_t word;
        memcpy(&word, block + at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
        word = __builtin_bswap64(word);
#endif
        /* Each term sets the top bit of the bytes it looks for. A borrow or carry can set more,
         * but only after a byte that is itself found. */
        uint64_t found = word | (word + ones) | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
                         ((word ^ ones * '\\') - ones);
        found &= ones * 0x80;
        if (found)
            return at + (unsigned)__builtin_ctzll(found) / 8;
    }
    return TENON_BLOCK;
}

/** How many bytes at the start of a block stand for themselves in a JSON string: printable ASCII
 * other than the quote and the backslash. */
static inline unsigned tenon_block_plain(const char *block)
{
#if defined(__SSE2__)
    __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)block);
    /* Adding one makes DEL negative, as every byte above it is already, but for 0xFF: now zero. */
    __m128i found = _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(1)), _mm_set1_epi8(' ' + 1));
    found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')));
    found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
    unsigned mask = (unsigned)_mm_movemask_epi8(found);
    return mask ? (unsigned)__builtin_ctz(mask) : TENON_BLOCK;
#else
    return tenon_block_plain_portable(block);
#endif
}

#endif
