/* Wire formats: a conversation to an HTTP request, and reply bytes to a normalised reply. Nothing
 * here does I/O or sees an API key. */
#ifndef TENON_WIRE_WIRE_H
#define TENON_WIRE_WIRE_H

#include "base/limits.h"
#include "base/notes.h"
#include "catalog/catalog.h"

typedef struct tenon_header {
    const char *name;
    const char *value;
} tenon_header;

typedef struct tenon_headers {
    tenon_header *items;
    size_t count;
    size_t capacity;
} tenon_headers;

typedef struct tenon_attachment {
    const char *name;
    const char *media_type; /* image/png, image/jpeg, image/gif, image/webp or application/pdf */
    tenon_str bytes;
    const tenon_json *cache_control; /* the caller's object for Anthropic's prompt cache, or NULL */
    /* The text that stands between it and the file before it, or the start of its turn. If this is
     * empty for every file, they come before the text. */
    tenon_str follows;
} tenon_attachment;

/** The end of a part of a text to which the caller gave a `cache_control`. A provider with such a
 * cache gets the text in parts that end there, and the others get it whole. */
typedef struct tenon_cache_mark {
    size_t end; /* in bytes; each mark's is past the one before */
    const tenon_json *cache_control;
} tenon_cache_mark;

typedef struct tenon_cache_marks {
    tenon_cache_mark *items;
    size_t count;
    size_t capacity;
} tenon_cache_marks;

typedef struct tenon_tool_call {
    const char *id; /* may be NULL in a reply, but never in a turn */
    const char *name;
    /* JSON text, with every digit as sent. In a turn that an adapter gets, it is one object. */
    tenon_str arguments;
    const tenon_json *cache_control; /* or NULL */
} tenon_tool_call;

/** What the caller's tool gave for one call. */
typedef struct tenon_tool_result {
    const char *call_id;
    const char *name; /* of the tool that was called */
    tenon_str text;   /* may be empty */
    const tenon_attachment *attachments;
    size_t attachment_count;
    bool is_error;
    const tenon_json *cache_control; /* or NULL */
} tenon_tool_result;

/** What a provider needs back with one of its turns, such as thinking blocks or signatures. An
 * adapter sends it only if both names are those of the model's provider. */
typedef struct tenon_reasoning_state {
    const char *provider;
    const char *wire;
    const tenon_json *value; /* a reply's `reasoning_state`, as the caller returned it; or NULL */
} tenon_reasoning_state;

/** A tool as one provider is offered it. */
typedef struct tenon_offered_tool {
    const char *name;
    tenon_str description;    /* may be empty */
    const tenon_json *schema; /* lowered to `dialect` */
    const tenon_dialect *dialect;
    bool strict;
    const tenon_json *cache_control; /* or NULL */
} tenon_offered_tool;

typedef enum tenon_tool_choice_kind {
    TENON_CHOICE_AUTO,
    TENON_CHOICE_REQUIRED,
    TENON_CHOICE_NONE,
    TENON_CHOICE_NAMED,
} tenon_tool_choice_kind;

typedef struct tenon_tool_choice {
    tenon_tool_choice_kind kind;
    const char *name; /* for TENON_CHOICE_NAMED */
    bool single_call; /* parallel calls are switched off */
} tenon_tool_choice;
/** A token that the model wrote, or one that it could have written in that place. */
typedef struct tenon_token {
    tenon_str bytes; /* may be part of a character */
    double logprob;  /* the natural logarithm of its probability; NAN if the host gave none */
    const struct tenon_token *alternatives; /* the likeliest, if `top_logprobs` asked for them */
    size_t alternative_count;
} tenon_token;

/** The part of a request that a host objected to. */
typedef enum tenon_rejection_kind {
    TENON_REJECTED_NOTHING,         /* no error, or one that asking differently cannot cure */
    TENON_REJECTED_TOKEN_CAP,       /* the cap is above what the model can ever write */
    TENON_REJECTED_CAP_FOR_PROMPT,  /* the cap and this prompt together are too much */
    TENON_REJECTED_TOKEN_CAP_FIELD, /* the name under which the cap was sent */
    TENON_REJECTED_SYSTEM_ROLE,
    TENON_REJECTED_SCHEMA,          /* the schema, or the mode that carries it */
    TENON_REJECTED_REASONING_STATE, /* what the caller sent back with an earlier turn */
    TENON_REJECTED_PARAM,
    TENON_REJECTED_PARAM_OR_SCHEMA, /* a router has no host for one of them, and does not say which
                                     */
    TENON_REJECTED_UNNAMED,         /* a 400 or 422 that names no cause that tenon knows */
} tenon_rejection_kind;

typedef struct tenon_rejection {
    tenon_rejection_kind kind;
    /* For the two kinds about the cap's value: the largest cap that the host says it would take,
     * which is below the one that was sent. It is 0 when the host gives no figure. */
    int64_t max_tokens;
    /* For TENON_REJECTED_PARAM: a static name to add to the conversation's `omitted_params`. */
    const char *param;
    /* The model setting that avoids this rejection for good, such as "max_tokens_field:
     * max_tokens". It is NULL for the schema, and where no setting would help. */
    const char *setting;
} tenon_rejection;

/** What a provider said. It lives in the decoder's arena. */
typedef struct tenon_reply {
    /* OK means only that the model finished, so that there is an answer to judge. */
    tenon_outcome outcome;
    /* Unless OK: a code such as rate_limited, and one line with the provider's own words. */
    const char *code;
    const char *message;
    bool transient;         /* the same request may succeed later */
    int64_t retry_after_ms; /* negative when the provider named no delay */
    tenon_rejection rejection;
    bool hit_token_limit; /* of the truncated replies, those cut by the token cap */

    tenon_str text; /* the answer or the refusal, without reasoning */
    /* Each text block that is not blank, in order. When there are several, `text` is the last. */
    const tenon_str *text_blocks;
    size_t text_block_count;
    tenon_str reasoning; /* the host's own field or blocks for reasoning, joined */
    /* The output that the host rejected and showed in its error. `text` holds it too. */
    tenon_str failed_generation;
    /* The reply is whole and under the token cap, but its finish reason is missing or unknown. The
     * outcome is what holds if recovery does not accept the answer; it is OK for an empty reason.
     */
    bool finish_unconfirmed;
    const tenon_tool_call *tool_calls;
    size_t tool_call_count;
    bool host_parsed_arguments; /* so the host may have closed arguments that the model left open */
    const tenon_json *replay; /* the provider's own blocks; NULL when they must not be sent back */
    tenon_str replay_text;    /* else the answer as plain text, if that may be sent back */
    /* What must come back with this turn in a later request, in a form that only its adapter
     * reads; or NULL. */
    const tenon_json *reasoning_state;
    /* As the host listed them, if the conversation asked for `logprobs`. They need not join up to
     * `text`: some hosts list reasoning or a fence too, or damage a split character. */
    const tenon_token *tokens;
    size_t token_count;

    const char *finish_reason; /* as the provider spells it; this and the next two may be NULL */
    const char *response_model;
    const char *response_id;
    const char *stop_sequence; /* the one of `stop` that ended the reply, if the host says */
    tenon_usage usage;
    tenon_str raw; /* the body as received */
} tenon_reply;

typedef enum tenon_turn_kind {
    TENON_TURN_USER, /* `text` and attachments */
    /* An earlier reply in the caller's conversation: `text`, `calls` or both, and `reasoning`. */
    TENON_TURN_ASSISTANT,
    /* `results`: one for each call of the turn before, in the order of those calls. */
    TENON_TURN_TOOL_RESULTS,
    /* A few-shot answer, with `text` as its JSON: in tool mode a call and its acknowledgement. */
    TENON_TURN_EXAMPLE,
    /* A failed `reply` of this model, and then `text` about it: as the result of each tool call if
     * it made any. A reply that cannot be replayed leaves `text` alone. */
    TENON_TURN_REPAIR,
} tenon_turn_kind;

typedef struct tenon_turn {
    tenon_turn_kind kind;
    bool varies; /* an example picked for this input, which a provider should not cache */
    tenon_str text;
    const tenon_attachment *attachments;
    size_t attachment_count;
    const tenon_reply *reply;
    tenon_cache_marks marks; /* in `text` */
    const tenon_tool_call *calls;
    size_t call_count;
    /* In a repair they are optional: one for each of the reply's calls, in place of `text`. Only
     * their `text` and `is_error` are set. */
    const tenon_tool_result *results;
    size_t result_count;
    tenon_reasoning_state reasoning;
} tenon_turn;

typedef struct tenon_turns {
    tenon_turn *items;
    size_t count;
    size_t capacity;
} tenon_turns;

typedef struct tenon_conversation {
    const tenon_model *model;
    tenon_mode mode;
    const tenon_dialect *dialect; /* this and the next two are only for the schema and tool modes */
    const tenon_json *schema;
    bool strict;
    const char *name; /* of the tool or the format */
    tenon_str system; /* all of the system text; an adapter adds none */
    tenon_cache_marks system_marks;
    const tenon_turn *turns;
    size_t turn_count;
    /* The caller's tools. The mode is then never the tool mode: an answer that goes as a tool is
     * one of these, and the mode is the prompt mode, as it is for plain text. The choice is never
     * `required` or `named` unless the model can be forced. */
    const tenon_offered_tool *tools;
    size_t tool_count;
    tenon_tool_choice tool_choice;
    /* The reply's text is for people. Its `text` is then all of its blocks, joined with nothing
     * between them, and tenon_decoder_answer() only ever grows. */
    bool plain_text;
    const tenon_json *params; /* an object, checked by tenon_param_check() */
    int64_t max_output_tokens;
    bool stream;
    bool logprobs; /* ask for the reply's tokens, as the parameter `logprobs` does */

    /* Ways to ask differently after a rejection. The caller warns of each; the encoder does not. */
    bool other_cap_field; /* max_tokens in place of max_completion_tokens, or the reverse */
    bool system_in_user_turn;
    bool without_reasoning_state;
    const tenon_json *omitted_params; /* an array of names, or NULL */
} tenon_conversation;

typedef struct tenon_http_request {
    const char *path; /* to follow the base URL; starts with "/" */
    tenon_headers headers;
    tenon_str body; /* JSON to POST; empty for a GET */
    /* The parameters that the body really holds, under tenon's names, with
     * max_output_tokens and stream. */
    tenon_json params;
} tenon_http_request;

/** A const table of one wire format's hooks: wire/adapter.h. */
typedef struct tenon_adapter tenon_adapter;

/** NULL for an unknown wire format. */
const tenon_adapter *tenon_adapter_find(const char *wire);

/** Such as "anthropic/1"; the number is raised when requests or their decoding change. */
const char *tenon_adapter_version(const tenon_adapter *adapter);

/** The same conversation always gives the same bytes. A parameter that the model rejects is left
 * out, with a note in `warnings`. Everything lives in `arena`. */
tenon_status tenon_wire_encode(tenon_http_request *out, tenon_notes *warnings, tenon_arena *arena,
                               const tenon_adapter *adapter, const tenon_conversation *conversation,
                               tenon_error *err);

/** Whether the server must first be asked if it can take this conversation, as with an image for
 * a local model; `*out` is then the request that asks it. */
bool tenon_wire_probe(tenon_http_request *out, tenon_arena *arena, const tenon_adapter *adapter,
                      const tenon_conversation *conversation);

/** From the body of a 200 to that request: why the model cannot take it, or NULL if it can. */
const char *tenon_wire_probe_objection(tenon_arena *arena, const tenon_adapter *adapter,
                                       tenon_str body);

/** The request for a server's list of models. */
tenon_http_request tenon_wire_list_models(tenon_arena *arena, const tenon_adapter *adapter);

/** From the body of a 200 to that request: an array of the models' names, or null if it is no such
 * list. `*has_more` says whether the server has further pages. */
tenon_json tenon_wire_listed_models(bool *has_more, tenon_arena *arena,
                                    const tenon_adapter *adapter, tenon_str body);

/** Whether an error response to any request says that the API key was not accepted. */
bool tenon_wire_rejects_key(tenon_arena *arena, const tenon_provider *provider, int status,
                            tenon_str body);

/** Decodes one response, whole or streamed whatever was asked for, split at any byte. */
typedef struct tenon_decoder tenon_decoder;

typedef struct tenon_http_head {
    int status;
    tenon_headers headers;    /* names in lower case */
    int64_t received_unix_ms; /* for a Retry-After that is a date */
} tenon_http_head;

/** It lives in `arena` and borrows `conversation`; `head` is borrowed for this call only. */
tenon_decoder *tenon_decoder_new(tenon_arena *arena, const tenon_adapter *adapter,
                                 const tenon_conversation *conversation,
                                 const tenon_http_head *head, const tenon_limits *limits);

/** False once nothing more needs to be read: the terminal event has come, or the reply is past its
 * limit, or the arena has failed. */
bool tenon_decoder_feed(tenon_decoder *decoder, tenon_str bytes);

/** The answer so far: the first tool call's arguments in tool mode, else the text. Borrowed until
 * the next feed. While `*revision` stays the same, the answer only grows. When it changes, the
 * answer has been replaced and must be read from its start. */
tenon_str tenon_decoder_answer(unsigned *revision, const tenon_decoder *decoder);

/** No more bytes will come. A body or a stream that is unfinished is never OK. Check the arena. */
const tenon_reply *tenon_decoder_finish(tenon_decoder *decoder);

/** After it has finished: free the reply's `raw`. The rest of the reply stays. */
void tenon_decoder_drop_raw(tenon_decoder *decoder);

#endif
