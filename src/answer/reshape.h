/* Judges one JSON value by the contract. If it fails the schema as it was sent, this tries the
 * other shapes that hold the same data: decoded strings, and one wrapper more or less. */
#ifndef TENON_ANSWER_RESHAPE_H
#define TENON_ANSWER_RESHAPE_H

#include "answer/options.h"

typedef struct tenon_reading {
    tenon_json value; /* in the contract's shape */
    tenon_validation validation;
    tenon_notes recoveries;
} tenon_reading;

/** When no shape passes the schema, the errors are those of `sent`. Check the arena. */
tenon_reading tenon_judge_value(tenon_arena *arena, const tenon_answer_options *options,
                                const tenon_json *sent);

/** Whether `value` is empty, or has none of the properties that the schema declares. Such a value
 * is never taken out of prose or a wrapper, since it would read as "nothing was found". */
bool tenon_answers_nothing(const tenon_schema *schema, const tenon_json *value);

#endif
