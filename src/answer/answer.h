/* From a provider's reply to a verdict: pick the answer, read it, lift it, recover it if need be,
 * and judge it by the contract. docs/reference/recovery.md has the rule that recovery follows. */
#ifndef TENON_ANSWER_ANSWER_H
#define TENON_ANSWER_ANSWER_H

#include "answer/options.h"

typedef enum tenon_answer_kind {
    TENON_ANSWER_VALUE, /* JSON for the contract's schema */
    TENON_ANSWER_CALLS, /* of the caller's tools: `value` is an array of {id, name, arguments} */
    TENON_ANSWER_TEXT,
} tenon_answer_kind;

typedef struct tenon_answer {
    tenon_answer_kind kind;
    tenon_outcome outcome;
    tenon_str text;
    tenon_json value; /* when the outcome is ok */
    /* The value before lifting and recovery, if one was found, and `text` from where it starts.
     * Each part of `value` has the offset of the part of `sent` that it came from. */
    tenon_json sent;
    tenon_str sent_text;
    /* Its errors explain every outcome but ok. Its advice also says why a valid answer is suspect.
     */
    tenon_validation validation;
    tenon_notes recoveries;
    tenon_str content;                    /* the plain text, alone or beside calls */
    const struct tenon_answer *each_call; /* the verdict on each of the calls, or NULL */
} tenon_answer;

/** The answer lives in `arena` and borrows from `reply`; check the arena. */
tenon_answer tenon_answer_of(tenon_arena *arena, const tenon_answer_options *options,
                             const tenon_reply *reply);

/** Judge the `text` of an earlier or an unfinished answer, as if its reply had ended normally. */
tenon_answer tenon_answer_of_text(tenon_arena *arena, const tenon_answer_options *options,
                                  tenon_str text);

/** Record that the whitespace after a valid answer was not read to its end. */
void tenon_answer_note_padding(tenon_answer *answer, tenon_arena *arena);

/** Count a callback's objection against an answer, as a failed rule would be. `flags` are the
 * rule's TENON_RULE_* bits. */
void tenon_answer_object(tenon_answer *answer, tenon_arena *arena, const char *rule, unsigned flags,
                         const char *objection);

/** Append a line for each of the first few errors and pieces of advice. */
void tenon_answer_list_faults(tenon_buf *text, const tenon_answer *answer);

/** The turn that asks for a repair: the schema's version, and briefly what is wrong. */
tenon_str tenon_repair_prompt(tenon_arena *arena, const tenon_contract *contract, tenon_mode mode,
                              const tenon_answer *answer);

#endif
