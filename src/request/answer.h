/* From a provider's reply to a verdict: pick the answer, read it, lift it, recover it if need be,
 * and judge it by the contract. */
#ifndef TENON_REQUEST_ANSWER_H
#define TENON_REQUEST_ANSWER_H

#include "request/prepare.h"
#include "request/request.h"

typedef struct tenon_answer {
    tenon_outcome outcome;
    tenon_str text;
    tenon_json value;          /* when the outcome is ok */
    tenon_judgement judgement; /* its errors explain every outcome but ok */
    tenon_notes recoveries;
} tenon_answer;

/** `context` may be NULL. The answer lives in `arena` and borrows from `reply`; check the arena. */
tenon_answer tenon_answer_of(tenon_arena *arena, const tenon_prepared *prepared,
                             const tenon_reply *reply, const tenon_json *context, bool recover);

/** Record that the whitespace after a valid answer was not read to its end. */
void tenon_answer_note_padding(tenon_answer *answer, tenon_arena *arena);

/** Count a callback's objection against an answer, as a failed rule would be. */
void tenon_answer_object(tenon_answer *answer, tenon_arena *arena, const tenon_callback_rule *rule,
                         const char *objection);

/** The turn that asks for a repair: the schema's version, and briefly what is wrong. */
tenon_str tenon_repair_prompt(tenon_arena *arena, const tenon_prepared *prepared,
                              const tenon_answer *answer);

/** Whitespace after a closed value counts as padding from this many bytes on. A reply that merely
 * ends in a newline or two may have been about to go on. */
enum {
    TENON_PADDING_BYTES = 16
};

#endif
