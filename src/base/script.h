/* Facts about writing systems that utf8proc does not give. */
#ifndef TENON_BASE_SCRIPT_H
#define TENON_BASE_SCRIPT_H

#include <stdbool.h>
#include <stdint.h>

/** Whether words in this character's script may follow each other with no space. Hangul counts,
 * because Korean joins particles to the word before them. */
static inline bool tenon_script_is_unspaced(int32_t c)
{
    return (c >= 0x0E00 && c <= 0x109F) || /* Thai, Lao, Tibetan and Myanmar */
           (c >= 0x1100 && c <= 0x11FF) || /* Hangul letters */
           (c >= 0x1780 && c <= 0x17FF) || /* Khmer */
           (c >= 0x2E80 && c <= 0xA4CF) || /* Han, kana, Bopomofo and Yi */
           (c >= 0xAC00 && c <= 0xD7FF) || /* Hangul syllables */
           (c >= 0xF900 && c <= 0xFAFF) || /* Han, for compatibility */
           (c >= 0xFF66 && c <= 0xFFDC) || /* half-width kana and Hangul */
           (c >= 0x20000 && c <= 0x3FFFF); /* rare Han */
}

#endif
