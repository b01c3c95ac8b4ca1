/* How sure a model was of an answer and of each of its fields. docs/guides/confidence.md says what
 * the scores mean. */
#ifndef TENON_CONFIDENCE_CONFIDENCE_H
#define TENON_CONFIDENCE_CONFIDENCE_H

#include "base/notes.h"
#include "contract/policy.h"

#define TENON_LOW_CONFIDENCE "low_confidence"

typedef struct tenon_field_score {
    tenon_str pointer;
    double score;
    const tenon_json *value; /* NULL where the answer has none */
} tenon_field_score;

/** With no fields, there is no score. */
typedef struct tenon_confidence {
    tenon_confidence_method method;
    struct {
        tenon_field_score *items;
        size_t count;
        size_t capacity;
    } fields;
} tenon_confidence;

/** {score, method, fields}, which borrows nothing; or NULL if there is no score. */
const tenon_json *tenon_confidence_to_json(tenon_arena *arena, const tenon_confidence *confidence);

/** Whether it reaches `least`. If not, `errors` gets the fields that fall short, the weakest first.
 */
bool tenon_confidence_check(tenon_notes *errors, tenon_arena *arena,
                            const tenon_confidence *confidence, double least);

#endif
