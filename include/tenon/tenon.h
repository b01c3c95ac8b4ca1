/* tenon: one contract, any model: a valid answer or an honest status.
 *
 * Text is UTF-8. Unless a comment says otherwise, arguments are borrowed for the call only and must
 * not be NULL, the caller owns what comes back in `*out`, `*out` is NULL on failure, and the
 * *_free functions accept NULL. */
#ifndef TENON_TENON_H
#define TENON_TENON_H

#include <stddef.h>

#include <tenon/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The library's version, such as "0.1.0". */
TENON_API const char *tenon_version(void);

/** Release text that a function gave in `char **out`. */
TENON_API void tenon_text_free(char *text);

/** A loaded contract, or a bare JSON Schema. Immutable, so threads may share it. */
typedef struct tenon_contract tenon_contract;

/** Load a YAML or JSON file, and the files that it names. */
TENON_API tenon_status tenon_contract_load(tenon_contract **out, const char *path,
                                           tenon_error *err);

/** Load `len` bytes of YAML or JSON, which may not name files. `name` stands for the file's name in
 * messages and in the default workflow name. */
TENON_API tenon_status tenon_contract_parse(tenon_contract **out, const char *name,
                                            const char *text, size_t len, tenon_error *err);

/** The contract and every file that it read, as text that tenon_contract_unpack() loads anywhere.
 */
TENON_API tenon_status tenon_contract_pack(char **out, const tenon_contract *contract,
                                           tenon_error *err);

TENON_API tenon_status tenon_contract_unpack(tenon_contract **out, const char *packed,
                                             tenon_error *err);

/** Requests and results that use the contract stay valid. */
TENON_API void tenon_contract_free(tenon_contract *contract);

/** What to ask. Build it on one thread. It can then be run any number of times, even at once, but
 * must not be changed or freed while it runs. */
typedef struct tenon_request tenon_request;

TENON_API tenon_status tenon_request_new(tenon_request **out, const tenon_contract *contract,
                                         tenon_error *err);

/** The text for the prompt's {{input}}. */
TENON_API tenon_status tenon_request_set_input(tenon_request *request, const char *text, size_t len,
                                               tenon_error *err);

/** Attach a PNG, JPEG, GIF or WebP image, or a PDF. The bytes show which it is. */
TENON_API tenon_status tenon_request_attach(tenon_request *request, const char *name,
                                            const void *bytes, size_t len, tenon_error *err);

/** The text for the prompt's {{vars.NAME}}. */
TENON_API tenon_status tenon_request_set_var(tenon_request *request, const char *name,
                                             const char *value, tenon_error *err);

/** The JSON that rules read as `context`. It is never sent to a model. */
TENON_API tenon_status tenon_request_set_context(tenon_request *request, const char *json,
                                                 size_t len, tenon_error *err);

/** Add "provider/model" to the fallback order, which then replaces the contract's `models`. */
TENON_API tenon_status tenon_request_add_model(tenon_request *request, const char *model,
                                               tenon_error *err);

/** Replace the provider's base URL. All of the request's models must share one provider. */
TENON_API tenon_status tenon_request_set_base_url(tenon_request *request, const char *url,
                                                  tenon_error *err);

/** Override one of the contract's `params`. `value` is JSON, or else taken as a string. */
TENON_API tenon_status tenon_request_set_param(tenon_request *request, const char *name,
                                               const char *value, tenon_error *err);

/** Override one key of the contract's `policy`, as in ("repair", "2"). */
TENON_API tenon_status tenon_request_set_policy(tenon_request *request, const char *key,
                                                const char *value, tenon_error *err);

/** Whose request it is. Tenants share no cache entries, and the log and the review queue name them.
 * Up to 128 bytes of UTF-8. */
TENON_API tenon_status tenon_request_set_tenant(tenon_request *request, const char *tenant,
                                                tenon_error *err);

/** How to use the cache that `cache_seconds` turns on: "on" (the default), "valid" (a degraded
 * reply is a miss), "refresh" (written, but not read) or "off". */
TENON_API tenon_status tenon_request_set_cache(tenon_request *request, const char *use,
                                               tenon_error *err);

/** Make the request part of a trace, from the W3C headers of those names. `tracestate` may be NULL.
 * A malformed `traceparent` starts a new trace. */
TENON_API tenon_status tenon_request_set_trace(tenon_request *request, const char *traceparent,
                                               const char *tracestate, tenon_error *err);

/** A rule in C. It gets an output that has passed the schema and the contract's rules, and the
 * context ("null" if there is none), both as JSON. It gives NULL to pass, or else a message, which
 * is copied before any other callback runs. Callbacks run on the client's thread: they should be
 * quick, and must not wait for that client. */
typedef const char *(*tenon_rule_callback)(const char *output, const char *context, void *data);

enum {
    TENON_RULE_ADVISORY = 1,       /**< it gets the repair, and then only appears in `warnings` */
    TENON_RULE_NOT_REPAIRABLE = 2, /**< never shown to a model: no repair and no fallback */
    /** What the callback gives is ignored, and the task waits for tenon_task_answer(). The rule can
     * then take its time on another thread. Not for tenon_client_run(). */
    TENON_RULE_DEFERRED = 4,
};

/** `flags` is 0 or TENON_RULE_* bits. `data` is passed to `callback`, and may be NULL. */
TENON_API tenon_status tenon_request_add_rule(tenon_request *request, const char *name,
                                              unsigned flags, tenon_rule_callback callback,
                                              void *data, tenon_error *err);

/** Gets one event as JSON: {"event":"value","path","value"} for each finished part, which is not
 * yet validated, or {"event":"restart"} when the parts so far are withdrawn. Later releases may add
 * kinds. It runs on the client's thread, as a rule's callback does. */
typedef void (*tenon_event_callback)(const char *event, void *data);

/** Ask for streamed replies, and hang up on one that can no longer be valid. `callback` may be
 * NULL. */
TENON_API void tenon_request_stream(tenon_request *request, tenon_event_callback callback,
                                    void *data);

/** For bulk work: a rate limit uses up only time, not retries, and never leads to the next model.
 */
TENON_API void tenon_request_wait_out_rate_limits(tenon_request *request);

/** Hand the result over before its log row and cache entry are committed, so that rows share a
 * commit. tenon_client_free() flushes them, and a failure is a notice. A case still waits. */
TENON_API void tenon_request_log_later(tenon_request *request);

/* These three work offline, and give what the command of that name prints under --json. They run no
 * callbacks. `config_path` is as for tenon_client_new(). */

/** Check `len` bytes against the schema and the contract's rules, with the request's context. Bytes
 * that are not JSON get a verdict too. */
TENON_API tenon_status tenon_request_validate(char **out, const tenon_request *request,
                                              const char *json, size_t len, tenon_error *err);

/** Lint the contract for the request's models. */
TENON_API tenon_status tenon_request_lint(char **out, const tenon_request *request,
                                          const char *config_path, tenon_error *err);

/** A list: for each model, what it would be sent and who enforces each constraint. */
TENON_API tenon_status tenon_request_compile(char **out, const tenon_request *request,
                                             const char *config_path, tenon_error *err);

TENON_API void tenon_request_free(tenon_request *request);

/** What became of a request. Immutable. Its strings are borrowed from it. */
typedef struct tenon_result tenon_result;

TENON_API tenon_outcome tenon_result_outcome(const tenon_result *result);

/** The validated value as JSON, or NULL unless the outcome is TENON_OUTCOME_OK. */
TENON_API const char *tenon_result_output(const tenon_result *result);

/** The whole result as JSON: what `tenon run --json` prints. */
TENON_API const char *tenon_result_json(const tenon_result *result);

TENON_API void tenon_result_free(tenon_result *result);

/** Runs requests, any number at once, on a thread of its own. Threads may share it. It keeps
 * connections and compiled schemas, so make one and reuse it. It does not survive fork(). */
typedef struct tenon_client tenon_client;

/** `config_path` may be NULL, for TENON_CONFIG or the usual place. */
TENON_API tenon_status tenon_client_new(tenon_client **out, const char *config_path,
                                        tenon_error *err);

/** Before the first request: who hears of trouble that belongs to no result, such as a trace
 * collector that is down. `tell` runs on one of the client's threads, or in tenon_client_free(). */
TENON_API void tenon_client_on_notice(tenon_client *client,
                                      void (*tell)(void *data, const char *message), void *data);

/** Run a request and wait for it. TENON_OK means that there is a result, whatever its outcome. */
TENON_API tenon_status tenon_client_run(tenon_result **out, tenon_client *client,
                                        const tenon_request *request, tenon_error *err);

/** A submitted request, until tenon_task_finish(). */
typedef struct tenon_task tenon_task;

/** Start a request without waiting for it. `request` is borrowed until the task is finished. `tag`
 * is the caller's own, and may be NULL. */
TENON_API tenon_status tenon_client_submit(tenon_task **out, tenon_client *client,
                                           const tenon_request *request, void *tag,
                                           tenon_error *err);

/** Runs once on the client's thread when `task` is done, perhaps before tenon_client_start() has
 * returned. It may finish the task; nothing may do so earlier. */
typedef void (*tenon_done_callback)(tenon_task *task);

/** As tenon_client_submit(), but the task goes to `callback` and not to tenon_client_next(). `*out`
 * is set before any callback runs. */
TENON_API tenon_status tenon_client_start(tenon_task **out, tenon_client *client,
                                          const tenon_request *request,
                                          tenon_done_callback callback, void *tag,
                                          tenon_error *err);

/** A descriptor that polls as readable while tenon_client_next() has a task. Never read or close
 * it. */
TENON_API int tenon_client_descriptor(const tenon_client *client);

/** A submitted task that is done, each one once; or NULL. It never waits. */
TENON_API tenon_task *tenon_client_next(tenon_client *client);

TENON_API void *tenon_task_tag(const tenon_task *task);

/** From any thread, once for each call of a TENON_RULE_DEFERRED callback: NULL to pass the output,
 * or else a message. */
TENON_API tenon_status tenon_task_answer(tenon_task *task, const char *objection, tenon_error *err);

/** Hang up. Unless it was done already, the task finishes with TENON_ERR_CANCELLED. */
TENON_API void tenon_task_cancel(tenon_task *task);

/** Wait for the task if need be, take its result as from tenon_client_run(), and free it. */
TENON_API tenon_status tenon_task_finish(tenon_result **out, tenon_task *task, tenon_error *err);

/** Cancel and free every task that is not finished. No other thread may be using the client. */
TENON_API void tenon_client_free(tenon_client *client);

/** Bounds how many requests run at once, for bulk work. A request counts from when it is submitted
 * until its task is finished or its client is freed. Threads and clients may share a limiter. */
typedef struct tenon_limiter tenon_limiter;

/** `concurrency` is at least 1. */
TENON_API tenon_status tenon_limiter_new(tenon_limiter **out, size_t concurrency, tenon_error *err);

/** Submitting the request then fails with TENON_ERR_USAGE while the limiter has no room. `limiter`
 * is borrowed for as long as the request is used, and may be NULL. */
TENON_API void tenon_request_set_limiter(tenon_request *request, tenon_limiter *limiter);

/** How many more requests may be submitted now. It never waits. */
TENON_API size_t tenon_limiter_room(tenon_limiter *limiter);

/** Only when none of its requests is running. */
TENON_API void tenon_limiter_free(tenon_limiter *limiter);

/** JSON to read, such as a result or what a callback is given. Immutable. Each reader takes NULL,
 * or a value of another type, as absent, so look-ups chain; what it gives is borrowed from the
 * parsed value. */
typedef struct tenon_value tenon_value;

TENON_API tenon_status tenon_value_parse(tenon_value **out, const char *json, size_t len,
                                         tenon_error *err);

/** What a JSON Pointer such as "/usage/input_tokens" names, or NULL. */
TENON_API const tenon_value *tenon_value_find(const tenon_value *value, const char *pointer);

/** How many items an array has. */
TENON_API size_t tenon_value_count(const tenon_value *array);

/** NULL past the last item. */
TENON_API const tenon_value *tenon_value_at(const tenon_value *array, size_t index);

/** A string's content, or NULL. It may hold NUL, so `len`, which may be NULL, gets its length. */
TENON_API const char *tenon_value_text(const tenon_value *value, size_t *len);

/** The double nearest to a number, or `absent`. tenon_value_json() has every digit. */
TENON_API double tenon_value_number(const tenon_value *value, double absent);

TENON_API int tenon_value_is_true(const tenon_value *value);

/** The value as JSON: on one line, or else indented by two spaces. */
TENON_API tenon_status tenon_value_json(char **out, const tenon_value *value, int indented,
                                        tenon_error *err);

/** Only for what tenon_value_parse() gave. */
TENON_API void tenon_value_free(tenon_value *value);

/** A file's bytes as text, the way tenon reads its own input: without a BOM, and with CRLF as LF.
 * What is not UTF-8 text gives TENON_ERR_INPUT, with `name` in the message. */
TENON_API tenon_status tenon_text_decode(char **out, const char *name, const void *bytes,
                                         size_t len, tenon_error *err);

typedef enum tenon_escape {
    /** For a terminal: control characters, direction overrides and bytes that are not UTF-8 are
     * shown as escapes. Newlines and tabs stay. */
    TENON_ESCAPE_TEXT,
    TENON_ESCAPE_LINE, /**< the same, with newlines and tabs as escapes too */
    TENON_ESCAPE_JSON, /**< a JSON string, with its quotes */
} tenon_escape;

/** Make any bytes, such as a model's text, safe for where they are going. */
TENON_API tenon_status tenon_text_escape(char **out, tenon_escape how, const char *text, size_t len,
                                         tenon_error *err);

#ifdef __cplusplus
}
#endif

#endif
