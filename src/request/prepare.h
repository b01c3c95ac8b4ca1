/* What every request of one contract to one model shares: the compiled schema, the system prompt
 * and the examples. It is the same bytes each time, which keeps providers' prompt caches warm. */
#ifndef TENON_REQUEST_PREPARE_H
#define TENON_REQUEST_PREPARE_H

#include "answer/tool_reply.h"
#include "contract/nearest.h"

/** The words before a schema in the system prompt. Where the host enforces the schema, the shorter
 * ones are enough, and small models do better with them. */
#define TENON_SCHEMA_INTRO                                                                         \
    "Answer with one JSON value and nothing else. It must be valid against this JSON Schema:\n"
#define TENON_ENFORCED_SCHEMA_INTRO "Reply with one JSON value that meets this JSON Schema:\n"

/** Immutable, so threads may share it. */
typedef struct tenon_prepared {
    const tenon_contract *contract;
    const tenon_model *model;
    const tenon_adapter *adapter;
    const tenon_compiled *compiled;
    unsigned auto_modes;           /* those in which this answer may be asked for */
    const tenon_contract *toolset; /* whose tools are offered; `contract` unless a request's are */
    tenon_tool_offer offer;        /* without a request's choice */
    const tenon_offered_tool *offered_tools; /* the offer's, and then the answer's if it has one */
    bool loose_tools;
    tenon_str system;
    tenon_turns examples;
    tenon_notes warnings;
} tenon_prepared;

/** Prepare into `arena`, borrowing `contract` and `model`. The modes are as for tenon_compile(). */
tenon_status tenon_prepare(const tenon_prepared **out, tenon_arena *arena,
                           const tenon_contract *contract, const tenon_model *model,
                           tenon_mode mode, unsigned avoided, tenon_error *err);

enum {
    /** For `avoided`: the provider is not asked to enforce the schemas of tools. */
    TENON_AVOID_STRICT_TOOLS = 1 << 8
};

/** The same with the tools of `toolset`, which it borrows too. */
tenon_status tenon_prepare_with_tools(const tenon_prepared **out, tenon_arena *arena,
                                      const tenon_contract *contract, const tenon_contract *toolset,
                                      const tenon_model *model, tenon_mode mode, unsigned avoided,
                                      tenon_error *err);

/** The mode that results and the log report. Without a schema, that is the tool or the text mode.
 */
tenon_mode tenon_prepared_mode(const tenon_prepared *prepared);

/** The token cap of one reply: the user's if they set one, else the room that the catalog gives
 * this model for reasoning, else the policy's default. */
int64_t tenon_token_cap(const tenon_policy *policy, const tenon_model *model);

/** The conversation of the examples and then `turns`. The caller sets its `params`,
 * `max_output_tokens` and `stream`, and checks the arena. */
tenon_conversation tenon_prepared_conversation(tenon_arena *arena, const tenon_prepared *prepared,
                                               const tenon_turn *turns, size_t turn_count);

/** Put the examples picked for this input after the contract's fixed ones, which providers cache.
 * One that the model's schema cannot express is left out. */
void tenon_conversation_add_nearest(tenon_conversation *conversation, tenon_arena *arena,
                                    const tenon_prepared *prepared, tenon_examples nearest);

/** Warn of each example that tenon_conversation_add_nearest() would leave out. */
void tenon_prepared_check_nearest(tenon_notes *warnings, tenon_arena *arena,
                                  const tenon_prepared *prepared, tenon_examples nearest);

/** Put a caller's system text between the contract's instructions and tenon's own. */
void tenon_conversation_add_system(tenon_conversation *conversation, tenon_arena *arena,
                                   const tenon_prepared *prepared, tenon_str system,
                                   const tenon_cache_marks *marks);

/** How replies are judged under `policy`. The caller may add a context and a conversation. */
tenon_answer_options tenon_prepared_answer_options(const tenon_prepared *prepared,
                                                   const tenon_policy *policy);

/** The audit trail's request_sha256: of the path, a newline and the body. */
tenon_status tenon_request_digest(tenon_digest *out, const tenon_http_request *request,
                                  tenon_error *err);

#endif
