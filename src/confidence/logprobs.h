/* Confidence from log-probabilities: a field's score is the probability of its value's tokens. */
#ifndef TENON_CONFIDENCE_LOGPROBS_H
#define TENON_CONFIDENCE_LOGPROBS_H

#include "answer/answer.h"
#include "confidence/confidence.h"

/** Score `answer`, which was read from `reply`. There is no score unless the tokens of every field
 * are found. It lives in `arena`, and borrows from `answer`. */
tenon_confidence tenon_confidence_of_tokens(tenon_arena *arena, const tenon_schema *schema,
                                            const tenon_signals *signals, const tenon_reply *reply,
                                            const tenon_answer *answer);

/** A model that repairs an answer copies it, and is sure of every token. So a value that it kept
 * scores no more than it did in the `first` reply, and any other value scores half. */
void tenon_confidence_discount_repair(tenon_confidence *repaired, tenon_arena *arena,
                                      const tenon_confidence *first);

#endif
