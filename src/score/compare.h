/* The scorer: it compares an output with what was expected, value by value.
 * docs/reference/eval.md gives the rules. */
#ifndef TENON_SCORE_COMPARE_H
#define TENON_SCORE_COMPARE_H

#include "score/field.h"

typedef enum tenon_mark {
    TENON_MARK_RIGHT,
    TENON_MARK_EMPTY, /* no value was expected, and none was given */
    TENON_MARK_WRONG, /* this and those after it are mistakes */
    TENON_MARK_MISSING,
    TENON_MARK_INVENTED,
} tenon_mark;

enum {
    TENON_MARKS = TENON_MARK_INVENTED + 1
};

extern const char *const tenon_mark_names[TENON_MARKS];

/** A string, number, boolean, null or empty container. A list is also marked itself, as wrong, when
 * its items are out of order. */
typedef struct tenon_scored_value {
    tenon_mark mark;
    const tenon_field *field;
    const tenon_json *expected; /* either is NULL where there is nothing */
    const tenon_json *got;
    const struct tenon_score_place *place;
} tenon_scored_value;

/** `value` is borrowed for the call. */
typedef void (*tenon_score_callback)(const tenon_scored_value *value, void *data);

/** Give whether `got` has no mistake, and show each value that is not ignored to `on_value`. `got`
 * and `on_value` may be NULL. Check the scorer's arena afterwards. */
bool tenon_score_compare(tenon_scorer *scorer, const tenon_json *expected, const tenon_json *got,
                         tenon_score_callback on_value, void *data);

/** Append its JSON Pointer into the expected value. An invented item has its index in the output.
 */
void tenon_scored_value_pointer(tenon_buf *out, const tenon_scored_value *value);

/** Such as `/total: expected 12.5, got 15`. */
const char *tenon_scored_value_describe(tenon_arena *arena, const tenon_scored_value *value);

#endif
