/* What a caller asks for. src/api builds it, and its chains only read it. */
#ifndef TENON_REQUEST_REQUEST_H
#define TENON_REQUEST_REQUEST_H

#include <tenon/tenon.h>

#include "answer/answer.h"
#include "catalog/aliases.h"
#include "request/result.h"

typedef struct tenon_callback_rule {
    const char *name;
    unsigned flags;
    tenon_rule_callback callback;
    void *data;
} tenon_callback_rule;

static inline bool tenon_rule_reads(const tenon_callback_rule *rule, tenon_answer_kind kind)
{
    return kind == (rule->flags & TENON_RULE_TOOL_CALLS ? TENON_ANSWER_CALLS : TENON_ANSWER_VALUE);
}

/** For a front that shows progress. Each hook may be NULL, and runs on the client's thread. */
typedef struct tenon_observer {
    void (*on_warning)(void *data, const tenon_note *warning);
    void (*on_attempt)(void *data, const tenon_attempt *attempt, size_t number);
    void *data;
} tenon_observer;

typedef enum tenon_cache_use {
    TENON_CACHE_ON,
    TENON_CACHE_VALID,   /* a degraded reply is a miss */
    TENON_CACHE_REFRESH, /* written, but not read */
    TENON_CACHE_OFF,
    TENON_CACHE_ONLY, /* a miss fails the request */
} tenon_cache_use;

/** The origin of a contract test's calls: they are logged, but never cached or queued, and reports
 * on production leave them out. */
#define TENON_ORIGIN_TEST "test"
/** The origin of an evaluation's calls, which is the name of its command. Reports leave them out.
 */
#define TENON_ORIGIN_EVAL "eval"

/** What a contract test changes in a request, and no caller can. */
typedef struct tenon_test_overrides {
    const tenon_model_entry *model; /* the one model to call */
    const char *postscript;         /* words to follow the prompt, or NULL */
    bool without_messages;          /* so that the provider should reject it */
} tenon_test_overrides;

/** An input that holds the text of PDFs. */
typedef struct tenon_input_text {
    tenon_str text;
    tenon_str as_given; /* as `input_as_given` */
    tenon_pdf_pages pages;
} tenon_input_text;

struct tenon_request {
    tenon_arena arena;
    tenon_contract *contract; /* a reference */
    tenon_policy policy;
    tenon_str system; /* the caller's own, to follow the contract's instructions */
    tenon_cache_marks system_marks;
    tenon_turns history; /* the turns before the input */
    tenon_str input;     /* in a conversation, the user's last message */
    tenon_str
        input_as_given; /* with its own line ends, for the offsets of evidence; may be empty */
    tenon_cache_marks input_marks;
    tenon_turns after_input; /* the tool calls and results since then */
    bool has_messages;       /* so its result has a `message` for the next turn */
    /* A contract whose tools are offered in place of those of `contract`; or NULL. Borrowed. */
    const tenon_contract *toolset;
    tenon_tool_choice tool_choice;
    const tenon_json *allowed_tools; /* an array of the names to offer; NULL for all */
    tenon_json vars;                 /* an object */
    tenon_json params;               /* an object, laid over the contract's and the model's */
    const tenon_json *context;       /* or NULL */
    const char *base_url;            /* or NULL */
    const char *api_key;             /* or NULL */
    struct {
        tenon_attachment *items;
        size_t count;
        size_t capacity;
    } attachments, documents; /* no model takes a document, so conversion moves it to `input` */
    bool is_converted;
    bool input_is_files;        /* once converted: the caller gave no text beside them */
    tenon_input_text with_pdfs; /* empty unless the PDFs were converted */
    const char *pdf_fault;      /* why they could not be; or NULL */
    tenon_notes file_warnings;
    struct {
        const char **items;
        size_t count;
        size_t capacity;
    } models;
    struct {
        tenon_callback_rule *items;
        size_t count;
        size_t capacity;
    } callbacks;
    /* Under the gate, a cap that holds if it is below the tested one; else 0. */
    int64_t asked_token_cap;
    bool stream;
    tenon_event_callback on_event; /* or NULL */
    /* Gets each piece of a plain text answer, in place of the `text` event; or NULL. */
    void (*on_text)(tenon_str text, void *data);
    void *event_data;
    bool streams_changes;      /* this and the next take the place of `value` events */
    const char *streamed_list; /* a JSON Pointer, or NULL */
    /* Its `value` events cannot be withdrawn, so once one is delivered no other call is made. */
    bool cannot_restart;
    /* A rate limit then uses up only time, and never leads to the next model. */
    bool waits_out_rate_limits;
    bool rules_are_untimed;     /* the wait for a callback's verdict does not use up the deadline */
    const int *stop_converters; /* a descriptor that becomes readable when they must end; or NULL */
    const tenon_test_overrides *test; /* NULL except in a contract test */
    tenon_observer observer;
    struct {
        void (*tell)(void *data, const char *line); /* or NULL */
        void *data;
    } attempt_log;
    struct tenon_spending *spending; /* or NULL */
    struct tenon_pacer *pacer;       /* the limiter's, or NULL */
    tenon_limiter *limiter;          /* or NULL */

    const char *tenant; /* this and the next three may be NULL */
    const char *origin; /* the front, for the log; "api" by default */
    const char *traceparent;
    const char *tracestate;
    const char *user; /* whom the caller serves, for the log; or NULL */
    /* The id for its case, if it gets one; NULL for a new id. A batch gives each row a fixed id. */
    const char *case_id;
    tenon_cache_use cache;
    /* Optional. It may keep a result out of the cache, and runs on the client's thread. */
    bool (*may_cache)(const tenon_result *result);
    /* Hand the result over before its log row and cache entry are committed. A result that is
     * queued for human review still waits for its commit. */
    bool log_later;
    bool scored;  /* against a label, so no row with the same input may be among its examples */
    bool one_off; /* its compiled schemas are not worth their room in the client's cache */
};

/** Its input, with the text of its PDFs if they were converted. */
static inline tenon_str tenon_request_text(const tenon_request *request)
{
    return request->with_pdfs.text.len > 0 ? request->with_pdfs.text : request->input;
}

/** Whether a contract test has made it malformed on purpose. */
static inline bool tenon_request_is_malformed(const tenon_request *request)
{
    return request->test && request->test->without_messages;
}

/** The contract whose tools the request offers, if it has any. */
static inline const tenon_contract *tenon_request_toolset(const tenon_request *request)
{
    return request->toolset ? request->toolset : request->contract;
}

/** Whether its result has a `message` to append to the conversation. */
static inline bool tenon_request_is_conversation(const tenon_request *request)
{
    return request->has_messages || request->contract->output == TENON_OUTPUT_TEXT ||
           tenon_request_toolset(request)->tool_count > 0;
}

/** How many models and aliases the request names, or else its contract. */
size_t tenon_request_model_count(const tenon_request *request);
const char *tenon_request_model_name(const tenon_request *request, size_t index);

/** Those models in fallback order, with aliases expanded; or else `default_model`, which may be
 * NULL. Check `arena`. */
tenon_model_list tenon_request_models(tenon_arena *arena, const tenon_request *request,
                                      const tenon_catalog *catalog, const char *default_model);

/** The contract's parameters, under the model's, under the request's. */
tenon_json tenon_request_params_for(tenon_arena *arena, const tenon_request *request,
                                    const tenon_model_entry *entry);

#endif
