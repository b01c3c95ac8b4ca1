/* A text reduced to what counts when a value is looked for: no case, no spacing, one Unicode form,
 * and one kind of quotation mark, dash and digit. */
#ifndef TENON_EVIDENCE_FOLD_H
#define TENON_EVIDENCE_FOLD_H

#include <stdint.h>

#include "base/arena.h"

typedef enum tenon_char_kind {
    TENON_CHAR_OTHER,
    TENON_CHAR_LETTER,
    TENON_CHAR_DIGIT,
    TENON_CHAR_UNSPACED, /* a letter of a script in which a word may end anywhere */
    TENON_CHAR_CURRENCY,
} tenon_char_kind;

/** The spacing that stood before a character. */
typedef enum tenon_gap {
    TENON_GAP_NONE,
    TENON_GAP_NARROW, /* one no-break or thin space, which is how print groups digits */
    TENON_GAP_SPACE,  /* one ordinary space */
    TENON_GAP_WIDE,
    TENON_GAP_LINE,
} tenon_gap;

typedef struct tenon_folded_char {
    unsigned code : 21;
    unsigned kind : 3;        /* a tenon_char_kind; an accent has that of its letter */
    unsigned gap : 3;         /* a tenon_gap */
    unsigned joined : 1;      /* it continues a word or a number, so no match has an end here */
    unsigned separator : 1;   /* it only groups the digits of a number */
    unsigned opens_group : 1; /* the space before it may do the same */
    unsigned used : 1;        /* a match that starts here has been given out */
    uint32_t offset;          /* in bytes, of the character that it came from */
} tenon_folded_char;

/** A zeroed character stands before the first and after the last. */
typedef struct tenon_folded {
    tenon_folded_char *chars;
    size_t count;
} tenon_folded;

/** It has no characters if `arena` fails. */
tenon_folded tenon_fold(tenon_arena *arena, tenon_str text);

#endif
