/* The numbers that a text holds, however they are written. docs/guides/evidence.md has the rules.
 */
#ifndef TENON_EVIDENCE_NUMBERS_H
#define TENON_EVIDENCE_NUMBERS_H

#include "evidence/fold.h"
#include "json/value.h"

/** One way to read some digits. Where the writing is ambiguous, there is one for each value. */
typedef struct tenon_written_number {
    tenon_json value;
    uint32_t first; /* the offsets of its first and its last character in the text */
    uint32_t last;
    bool padded; /* with leading zeros, which matter in a string */
    bool used;
} tenon_written_number;

/** In the order of the text. */
typedef struct tenon_written_numbers {
    tenon_written_number *items;
    size_t count;
    size_t capacity;
} tenon_written_numbers;

/** It also marks in `text` where each number starts and ends, and which characters only group its
 * digits. Check `arena`. */
tenon_written_numbers tenon_read_numbers(tenon_arena *arena, const tenon_folded *text);

#endif
