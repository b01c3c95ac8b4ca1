/* What became of a request, and of each call that it made. */
#ifndef TENON_REQUEST_RESULT_H
#define TENON_REQUEST_RESULT_H

#include "contract/contract.h"
#include "wire/wire.h"

/** Why a call was made. */
typedef enum tenon_attempt_kind {
    TENON_ATTEMPT_FIRST,
    TENON_ATTEMPT_RETRY,
    TENON_ATTEMPT_REPAIR,
    TENON_ATTEMPT_STEP_DOWN,
    TENON_ATTEMPT_ADAPT, /* after a rejection, with some other change than the mode */
    TENON_ATTEMPT_FALLBACK,
    TENON_ATTEMPT_VOTE, /* the same question again, for confidence */
} tenon_attempt_kind;

/** One call to a model. Its strings are in the result's arena, and hold no API key. */
typedef struct tenon_attempt {
    tenon_attempt_kind kind;
    size_t target; /* its index among the request's targets */
    const char *provider;
    const char *model;          /* without the provider */
    const char *response_model; /* this and the next two may be NULL */
    const char *response_id;
    const char *finish_reason;
    const char *adapter_version;
    tenon_mode mode;
    int64_t token_cap; /* before any lowering that only made room for this prompt */
    const struct tenon_adaptations *learned; /* set if the host accepted new ones in this call */
    tenon_digest request_sha256;

    tenon_outcome outcome;
    int http_status;        /* 0 when no response came */
    int64_t retry_after_ms; /* negative when the provider named no delay */
    bool aborted;           /* tenon hung up on the stream */
    const char *breaker;    /* "open" or "closed" after this call; NULL if it has none */
    tenon_notes errors;
    tenon_notes recoveries;
    tenon_str text; /* the answer or the refusal as the model wrote it */
    tenon_str raw;
    const tenon_json *confidence; /* {score, method, fields}; NULL unless it was scored */
    /* Why a well-formed answer was turned down: low_confidence, not_in_input or rule. Else NULL. */
    const char *doubt;
    const tenon_json *doubtful_output; /* that answer, if its score was too low */
    /* The value that failed, in the contract's shape. It is kept only for human review. */
    const tenon_json *invalid_output;

    tenon_usage usage;
    bool usage_complete; /* false when tokens may have been billed that `usage` lacks */
    bool cost_known;
    double cost_usd;
    double charge_usd;  /* against a spending limit: request/charge.h */
    int64_t started_ms; /* after the request started */
    int64_t latency_ms;

    /* These are not redacted, and last only until the chain is freed. */
    const tenon_conversation *conversation;
    const tenon_json *sent_params;
    const tenon_reply *reply;
} tenon_attempt;

typedef struct tenon_result {
    tenon_arena arena;
    tenon_contract *contract; /* a reference */
    /* The attempt that the outcome describes: the last, unless votes chose another, or a repair
     * for an advisory rule did worse than the valid answer before it. */
    const tenon_attempt *answer;
    const tenon_json *output; /* only when the outcome is ok, and the answer is JSON */
    /* When the outcome is ok and tools were called: an array of {id, name, arguments}, where each
     * id is a string of its own and the arguments are a valid value. Else NULL. */
    const tenon_json *tool_calls;
    /* The plain text answer, even a truncated one, or the text beside the tool calls. For a request
     * that streams plain text, this is exactly what its pieces add up to. */
    tenon_str content;
    tenon_str reasoning_state; /* for the caller to return with this turn; may be empty */
    bool has_message;          /* the request was a conversation, or had tools or no schema */
    struct {
        tenon_attempt *items;
        size_t count;
        size_t capacity;
    } attempts;
    tenon_notes warnings;
    int64_t repair_count;
    bool needs_review; /* on_failure: review applies, or it was drawn for an audit */
    bool degraded;
    tenon_str first_text; /* when degraded: the first reply that had any, before a repair */
    bool cached;
    tenon_json cache_entry; /* when it was made and what it cost; null unless cached */
    const char *review_id;
    char request_id[17]; /* of its log row; empty until it has one */
    tenon_json evidence; /* of `output`, or null */
    int64_t latency_ms;
    tenon_str json;        /* the texts that the public API hands out */
    tenon_str output_json; /* NULL unless ok */
} tenon_result;

/** An empty result, released with tenon_result_release(); or NULL. */
tenon_result *tenon_result_create(const tenon_contract *contract);
void tenon_result_release(tenon_result *result);

/** Over all attempts. */
typedef struct tenon_totals {
    tenon_usage usage;
    bool usage_complete;
    bool cost_known;
    double cost_usd;
} tenon_totals;

tenon_totals tenon_result_totals(const tenon_result *result);

/** The result as every front shows it. It borrows from `result`; check `arena`. */
tenon_json tenon_result_to_json(tenon_arena *arena, const tenon_result *result);

/** The same as the last event of a stream. */
tenon_json tenon_result_to_event(tenon_arena *arena, const tenon_result *result);

/** Write `json` and `output_json`, once nothing more will change. */
tenon_status tenon_result_seal(tenon_result *result, tenon_error *err);

/** A list of {code, path, message}, borrowing from `notes`. */
tenon_json tenon_notes_to_json(tenon_arena *arena, const tenon_notes *notes);

bool tenon_attempt_was_rate_limited(const tenon_attempt *attempt);

const char *tenon_attempt_kind_name(tenon_attempt_kind kind);

#endif
