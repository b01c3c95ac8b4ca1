/* Confidence from votes: a field's score is the share of the votes that give it the same value, as
 * the scorer of `tenon eval` compares them. */
#ifndef TENON_CONFIDENCE_AGREEMENT_H
#define TENON_CONFIDENCE_AGREEMENT_H

#include "confidence/confidence.h"
#include "schema/schema.h"

/** Give the index of the answer that differs least from the others, and score it. `answers` are the
 * valid ones, at least one, out of as many `votes` as the policy asked for. `*out` lives in
 * `arena`, and borrows from that answer. */
size_t tenon_confidence_of_votes(tenon_confidence *out, tenon_arena *arena,
                                 const tenon_schema *schema, const tenon_json *const *answers,
                                 size_t count, size_t votes);

#endif
