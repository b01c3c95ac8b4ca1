/* Judges a reply that may call the caller's tools, or answer in plain text. */
#ifndef TENON_ANSWER_TOOL_REPLY_H
#define TENON_ANSWER_TOOL_REPLY_H

#include "answer/answer.h"

/** A tool as it is compiled for one model. */
typedef struct tenon_compiled_tool {
    const tenon_contract *contract;
    const tenon_compiled *compiled;
} tenon_compiled_tool;

/** The tools of one call, and what the caller wants done with them. Everything is borrowed. */
typedef struct tenon_tool_offer {
    const tenon_compiled_tool *tools;
    size_t count;
    const tenon_json *allowed; /* the names of those that may be called; NULL for all */
    tenon_tool_choice choice;
    const char *answer_name; /* of one more tool, which takes the final answer; or NULL */
    bool in_prompt;          /* the model has no tools of its own, so it writes its calls as text */
} tenon_tool_offer;

bool tenon_offer_allows(const tenon_tool_offer *offer, const char *name);

/** Whether the caller wants a call of one of its tools, and no final answer. */
bool tenon_offer_needs_call(const tenon_tool_offer *offer);

/** As tenon_answer_of(). The answer is ok only if every call in the reply is. */
tenon_answer tenon_answer_with_tools(tenon_arena *arena, const tenon_answer_options *options,
                                     const tenon_tool_offer *offer, const tenon_reply *reply);

/** The turn that asks for a repair of any answer. Each of several calls gets its own result. */
tenon_turn tenon_repair_turn(tenon_arena *arena, const tenon_answer_options *options,
                             const tenon_tool_offer *offer, const tenon_reply *reply,
                             const tenon_answer *answer);

#endif
