/* tenon: one contract, any model: a valid answer or an honest status.
 *
 * Unless a function's comment says otherwise:
 * - Text is UTF-8.
 * - Arguments must not be NULL, and are borrowed only until the function returns.
 * - The caller owns what comes back in `*out`. On failure, `*out` is NULL.
 * - The *_free functions accept NULL. */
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

/** Give a JSON object with the contract's `workflow` and `sha256`, and its keys as `document`. */
TENON_API tenon_status tenon_contract_describe(char **out, const tenon_contract *contract,
                                               tenon_error *err);

/** Write the contract and every file that it read as one text, which tenon_contract_unpack() can
 * load on any machine. */
TENON_API tenon_status tenon_contract_pack(char **out, const tenon_contract *contract,
                                           tenon_error *err);

TENON_API tenon_status tenon_contract_unpack(tenon_contract **out, const char *packed,
                                             tenon_error *err);

/** Release the contract. Requests and results that use it stay valid. */
TENON_API void tenon_contract_free(tenon_contract *contract);

/** An input for a contract, with any overrides. Build it on one thread. It can then be run any
 * number of times, even at once, but must not be changed or freed while it runs. */
typedef struct tenon_request tenon_request;

TENON_API tenon_status tenon_request_new(tenon_request **out, const tenon_contract *contract,
                                         tenon_error *err);

/** Set the text for the prompt's {{input}}. */
TENON_API tenon_status tenon_request_set_input(tenon_request *request, const char *text, size_t len,
                                               tenon_error *err);

/** For tenon_request_set_file(): convert HTML and e-mail, which otherwise go as they are. */
#define TENON_FILE_CONVERT 1U

/** Give a file's bytes as the input. Text in `encoding`, which is NULL for UTF-8, becomes the
 * prompt's {{input}}. An image or a document is attached. */
TENON_API tenon_status tenon_request_set_file(tenon_request *request, const char *name,
                                              const void *bytes, size_t len, const char *encoding,
                                              unsigned flags, tenon_error *err);

/** Attach a PNG, JPEG, GIF or WebP image, a PDF, or a document to convert to text. The type is
 * detected from the bytes, or else from the name. Converters run when the request is submitted, on
 * the caller's thread, unless tenon_client_convert() has run them. */
TENON_API tenon_status tenon_request_attach(tenon_request *request, const char *name,
                                            const void *bytes, size_t len, tenon_error *err);

/** Give a conversation in place of an input: a JSON list of messages as OpenAI's Chat Completions
 * has them, which ends with the user's turn or with tools' results. The user's last message is the
 * prompt's {{input}}. The result's `message` is the one to append for the next turn. */
TENON_API tenon_status tenon_request_set_messages(tenon_request *request, const char *json,
                                                  size_t len, tenon_error *err);

/** Offer the tools that another contract lists, such as one parsed from {"tools": [...]}. Keep that
 * contract for later requests, and its schemas are compiled only once. */
TENON_API tenon_status tenon_request_set_tools(tenon_request *request, const tenon_contract *tools,
                                               tenon_error *err);

/** `choice` is "auto" (the default), "required", "none", the name of the tool to call, or OpenAI's
 * `tool_choice` object as JSON. */
TENON_API tenon_status tenon_request_set_tool_choice(tenon_request *request, const char *choice,
                                                     tenon_error *err);

/** Allow at most one tool call in a reply. */
TENON_API void tenon_request_single_tool_call(tenon_request *request);

/** Set the text for the prompt's {{vars.NAME}}. */
TENON_API tenon_status tenon_request_set_var(tenon_request *request, const char *name,
                                             const char *value, tenon_error *err);

/** Set the JSON that rules read as `context`. It is never sent to a model. */
TENON_API tenon_status tenon_request_set_context(tenon_request *request, const char *json,
                                                 size_t len, tenon_error *err);

/** Add "provider/model" to the request's models, in fallback order. A request that has models of
 * its own ignores the contract's `models`. */
TENON_API tenon_status tenon_request_add_model(tenon_request *request, const char *model,
                                               tenon_error *err);

/** Replace the provider's base URL. All of the request's models must share one provider. */
TENON_API tenon_status tenon_request_set_base_url(tenon_request *request, const char *url,
                                                  tenon_error *err);

/** Send this key or access token in place of the provider's own credentials. It is copied, and is
 * hidden in results as any key is. All of the request's models must share one provider. */
TENON_API tenon_status tenon_request_set_api_key(tenon_request *request, const char *key,
                                                 tenon_error *err);

/** Override one of the contract's `params`. `value` is JSON, or else taken as a string. */
TENON_API tenon_status tenon_request_set_param(tenon_request *request, const char *name,
                                               const char *value, tenon_error *err);

/** Override one key of the contract's `policy`, as in ("repair", "2"). */
TENON_API tenon_status tenon_request_set_policy(tenon_request *request, const char *key,
                                                const char *value, tenon_error *err);

/** Name the customer or team that the request is for, in up to 128 bytes. Tenants share no cache
 * entries, and the name is kept in the log and the queue. */
TENON_API tenon_status tenon_request_set_tenant(tenon_request *request, const char *tenant,
                                                tenon_error *err);

/** Choose how the request uses the cache, once `cache_seconds` has turned it on: "on" (the
 * default), "valid" (ignore degraded replies), "refresh" (write but do not read), "off", or "only"
 * (on a miss, make no call and fail with TENON_ERR_NOT_CACHED). */
TENON_API tenon_status tenon_request_set_cache(tenon_request *request, const char *use,
                                               tenon_error *err);

/** Make the request part of a trace, from the W3C headers of those names. `tracestate` may be NULL.
 * A malformed `traceparent` starts a new trace. */
TENON_API tenon_status tenon_request_set_trace(tenon_request *request, const char *traceparent,
                                               const char *tracestate, tenon_error *err);

/** A rule in C. It gets an output that has passed the schema and the contract's rules, and the
 * context ("null" if there is none), both as JSON. It returns NULL to accept the output, or a
 * message to reject it. The message is copied before any other callback runs. Callbacks run on the
 * client's thread, so they should be quick, and must not wait for that client. */
typedef const char *(*tenon_rule_callback)(const char *output, const char *context, void *data);

enum {
    /** A failure gets the repair. If it remains, the answer is still ok, with a warning. */
    TENON_RULE_ADVISORY = 1,
    /** The model is never shown the message, and a failure gets no repair and no fallback. */
    TENON_RULE_NOT_REPAIRABLE = 2,
    /** The callback's return value is ignored, and the task waits for tenon_task_answer(). This
     * lets a slow rule run on another thread. It cannot be used with tenon_client_run(). */
    TENON_RULE_DEFERRED = 4,
    /** The callback gets a reply's valid tool calls, as the result's `tool_calls` has them, and
     * never the output. */
    TENON_RULE_TOOL_CALLS = 8,
    /** A failure gets no repair, and leads to the next model. */
    TENON_RULE_NEXT_MODEL = 16,
};

/** `flags` is 0 or TENON_RULE_* bits. `data` is passed to `callback`, and may be NULL. */
TENON_API tenon_status tenon_request_add_rule(tenon_request *request, const char *name,
                                              unsigned flags, tenon_rule_callback callback,
                                              void *data, tenon_error *err);

/** The input as the model gets it, or the user's last message: UTF-8 that the request owns. `len`
 * may be NULL. A rule's callback may call this, if it is given the request as its `data`. */
TENON_API const char *tenon_request_input(const tenon_request *request, size_t *len);

/** Receives one event as JSON. {"event":"value","path","value"} is a finished part of the answer,
 * not yet validated. {"event":"restart"} means that the parts so far must be discarded.
 * {"event":"text","text"} is the next piece of a plain text answer, and is never withdrawn. Later
 * releases may add other events. It runs on the client's thread, as a rule's callback does. */
typedef void (*tenon_event_callback)(const char *event, void *data);

/** Ask for streamed replies, and abort one early if it can no longer become valid. `callback` may
 * be NULL. */
TENON_API void tenon_request_stream(tenon_request *request, tenon_event_callback callback,
                                    void *data);

/** Have the stream report the answer as it grows, in place of `value` events. The event
 * {"event":"changes","changes":[...]} lists what one piece of the reply has changed:
 * - {"depth","key","value","done"} sets a value. The root has depth 0 and no key. Any other stands
 *   under `key`, a name or an index, in the last value that was set at the depth above. Unless
 *   `done` is true, the value is an empty string, list or object, and is set again when it ends.
 * - {"text"} is more of the last string that was set. It holds only whole characters. */
TENON_API void tenon_request_stream_changes(tenon_request *request);

/** Have the stream report the list at a JSON Pointer, in place of `value` events.
 * {"event":"item","index","value"} is an item that has passed its part of the schema. One that
 * fails, or that cannot be judged alone, gets no event, so read the rest from the result. */
TENON_API tenon_status tenon_request_stream_items(tenon_request *request, const char *pointer,
                                                  tenon_error *err);

/** Have `tell` called with one line about each attempt as it ends. The line holds no key, prompt or
 * answer. It runs on the client's thread, as a rule's callback does. */
TENON_API void tenon_request_log_attempts(tenon_request *request,
                                          void (*tell)(void *data, const char *line), void *data);

/** For bulk work: when a provider reports a rate limit, wait and try the same model again until the
 * deadline. Such tries do not count against `retries` or `max_calls`. */
TENON_API void tenon_request_wait_out_rate_limits(tenon_request *request);

/** Return the result before its log row and cache entry are committed, so that many rows can share
 * a commit. tenon_client_free() commits what remains, and a failure goes to
 * tenon_client_on_notice(). A result that is queued for a person still waits for its commit. */
TENON_API void tenon_request_log_later(tenon_request *request);

/* The next three functions call no model and run no callbacks. Each gives what the command of that
 * name prints with --json. `config_path` is as for tenon_client_new(). */

/** Check `len` bytes against the schema and the contract's rules, with the request's context. Bytes
 * that are not JSON get a verdict too. */
TENON_API tenon_status tenon_request_validate(char **out, const tenon_request *request,
                                              const char *json, size_t len, tenon_error *err);

/** Lint the contract for the request's models. */
TENON_API tenon_status tenon_request_lint(char **out, const tenon_request *request,
                                          const char *config_path, tenon_error *err);

/** Give a list that has, for each model, what it would be sent and who enforces each constraint. */
TENON_API tenon_status tenon_request_compile(char **out, const tenon_request *request,
                                             const char *config_path, tenon_error *err);

TENON_API void tenon_request_free(tenon_request *request);

/** The result of a request. It is immutable, and its strings are valid until it is freed. */
typedef struct tenon_result tenon_result;

TENON_API tenon_outcome tenon_result_outcome(const tenon_result *result);

/** The validated value as JSON, or NULL unless the outcome is TENON_OUTCOME_OK. It is NULL too for
 * plain text and for tool calls, which are in tenon_result_json(). */
TENON_API const char *tenon_result_output(const tenon_result *result);

/** The whole result as JSON: what `tenon run --json` prints. */
TENON_API const char *tenon_result_json(const tenon_result *result);

TENON_API void tenon_result_free(tenon_result *result);

/** Runs requests, any number at once, on a thread of its own. Threads may share it. It keeps
 * connections and compiled schemas, so make one and reuse it. It does not survive fork(). */
typedef struct tenon_client tenon_client;

/** If `config_path` is NULL, the configuration comes from TENON_CONFIG or the default path. */
TENON_API tenon_status tenon_client_new(tenon_client **out, const char *config_path,
                                        tenon_error *err);

/** Plays a model. `request` is the body of a Chat Completions request. It returns a JSON object,
 * which is copied before any other callback runs, with any of:
 * - "text": what the model writes;
 * - "tool_calls": a list of {"name","arguments"}, each with an optional "id";
 * - "failure": "refusal", "truncated", "rate_limit", "outage" or "timeout";
 * - "error": a message, with which the request then fails as TENON_ERR_USAGE.
 * It runs on the client's thread, as a rule's callback does. */
typedef const char *(*tenon_fake_callback)(const char *request, void *data);

/** A client for tests, in which `reply` plays every model. It uses no network, key, store, gate or
 * collector, and reads a configuration only if `config_path` is not NULL. Schemas go in the prompt,
 * waits take no time, and requests that share a limiter run one at a time, in order. */
TENON_API tenon_status tenon_client_new_fake(tenon_client **out, const char *config_path,
                                             tenon_fake_callback reply, void *data,
                                             tenon_error *err);

/** Set a callback for problems that belong to no result, such as a trace collector that is down.
 * Call this before the first request. `tell` runs on one of the client's threads, or inside
 * tenon_client_free(), tenon_client_read_rows() or tenon_batch_free(). */
TENON_API void tenon_client_on_notice(tenon_client *client,
                                      void (*tell)(void *data, const char *message), void *data);

/** The rows in a file as UTF-8, for tenon_evaluation_new(): a workbook's `sheet` as CSV, or other
 * bytes read in `encoding`. Each may be NULL, for the first sheet with values and for UTF-8. It
 * blocks while converters run. Release `*out` with tenon_text_free(). */
TENON_API tenon_status tenon_client_read_rows(char **out, tenon_client *client, const char *name,
                                              const void *bytes, size_t len, const char *sheet,
                                              const char *encoding, tenon_error *err);

/** Run the converters that the request's files need, so that submitting it will not block. A
 * program with an event loop calls this on another thread, once the request has its input, files,
 * tools and models. */
TENON_API tenon_status tenon_client_convert(tenon_client *client, tenon_request *request,
                                            tenon_error *err);

/** Run a request and wait for it. TENON_OK means that there is a result, whatever its outcome. */
TENON_API tenon_status tenon_client_run(tenon_result **out, tenon_client *client,
                                        const tenon_request *request, tenon_error *err);

/** A request that has been submitted. It is valid until tenon_task_finish(). */
typedef struct tenon_task tenon_task;

/** Start a request without waiting for it. `request` is borrowed until the task is finished. `tag`
 * is any pointer, or NULL, and tenon_task_tag() gives it back. */
TENON_API tenon_status tenon_client_submit(tenon_task **out, tenon_client *client,
                                           const tenon_request *request, void *tag,
                                           tenon_error *err);

/** Runs once on the client's thread when `task` is done, perhaps before tenon_client_start() has
 * returned. tenon_task_finish() may be called in this callback or after it, but not before. */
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

/** Give the next task that is done, or NULL if there is none yet. Each task is given only once. It
 * never waits. */
TENON_API tenon_task *tenon_client_next(tenon_client *client);

TENON_API void *tenon_task_tag(const tenon_task *task);

/** Give the verdict of a TENON_RULE_DEFERRED rule: NULL to accept the output, or a message to
 * reject it. Call this once for each call of the rule's callback, from any thread. */
TENON_API tenon_status tenon_task_answer(tenon_task *task, const char *objection, tenon_error *err);

/** Stop the task and close its connection. Unless it was already done, it finishes with
 * TENON_ERR_CANCELLED. */
TENON_API void tenon_task_cancel(tenon_task *task);

/** Wait until the task is done, give its result as tenon_client_run() would, and free the task. */
TENON_API tenon_status tenon_task_finish(tenon_result **out, tenon_task *task, tenon_error *err);

/** Cancel and free every task that is not finished. No other thread may be using the client. */
TENON_API void tenon_client_free(tenon_client *client);

/** Bounds how many requests run at once, for bulk work. A request counts from when it is submitted
 * until its task is finished or its client is freed. Threads and clients may share a limiter.
 * When a model refuses one of its calls for the rate, the calls of all its requests slow down. */
typedef struct tenon_limiter tenon_limiter;

/** `concurrency` is at least 1. */
TENON_API tenon_status tenon_limiter_new(tenon_limiter **out, size_t concurrency, tenon_error *err);

/** Count the request against `limiter`. While the limiter has no room, submitting the request fails
 * with TENON_ERR_USAGE. `limiter` is borrowed for as long as the request is used, and may be
 * NULL. */
TENON_API void tenon_request_set_limiter(tenon_request *request, tenon_limiter *limiter);

/** How many more requests may be submitted now. It never waits. */
TENON_API size_t tenon_limiter_room(tenon_limiter *limiter);

/** Free the limiter. None of its requests may be running. */
TENON_API void tenon_limiter_free(tenon_limiter *limiter);

/** Many rows under one contract, as `tenon batch` runs them, with their results in the rows' order.
 * It starts requests only inside tenon_batch_next(). Use it on one thread at a time, and free it
 * before its client. */
typedef struct tenon_batch tenon_batch;

/** `shared` has the contract, the rules and the settings of all rows, and is borrowed until the
 * batch is freed. A TENON_RULE_DEFERRED rule gets TENON_BATCH_CHECK in place of its callback. */
TENON_API tenon_status tenon_batch_new(tenon_batch **out, tenon_client *client,
                                       const tenon_request *shared, tenon_error *err);

/** Set an option of `tenon batch`, as in ("max_cost", "5") or ("retry_failed", "true"). The keys
 * are `input`, which is the path of the rows, and concurrency, max_cost, rpm, tpm, input_column,
 * id_column, delimiter, sheet, encoding, convert, output, retry_failed, accept_changes, table,
 * explode and keep_columns. With no input, output or table, the batch asks for each request. */
TENON_API tenon_status tenon_batch_set(tenon_batch *batch, const char *key, const char *value,
                                       tenon_error *err);

/** For a caller with a table of its own. `names` is a JSON list of its columns, which are matched
 * as a CSV file's are. It gives {"input": N, "id": N, "vars": {NAME: N}}, where N counts from 0.
 * A column that the table need not have is left out. */
TENON_API tenon_status tenon_batch_find_columns(char **out, const tenon_batch *batch,
                                                const char *names, tenon_error *err);

/** Add a row to a batch that has an output or a table, and no input. It is a row as JSON Lines has
 * it. It may also have `file`, the path of a file that is its input; `columns`, a list in which
 * names and values take turns, for keep_columns; and `fault`, the reason that it is bad. */
TENON_API tenon_status tenon_batch_add_row(tenon_batch *batch, const char *json, size_t len,
                                           tenon_error *err);

typedef enum tenon_batch_event {
    /** Call again when tenon_batch_descriptor() is readable, after an answer, or in 100 ms. */
    TENON_BATCH_WAIT,
    TENON_BATCH_REQUEST, /**< call tenon_batch_submit() */
    /** Call tenon_batch_answer(), now or later. The wait does not count against the deadline. An
     * earlier run's result is checked too, and its row is run again if it fails. */
    TENON_BATCH_CHECK,
    TENON_BATCH_RESULT, /**< of the next row */
    TENON_BATCH_NOTICE, /**< something for the user that does not stop the batch */
    /* The last event is one of these three. */
    TENON_BATCH_END,
    TENON_BATCH_OUTAGE, /**< rows are left, as ten in succession got no answer from any model */
    TENON_BATCH_SPENT,  /**< rows are left, as max_cost was reached */
} tenon_batch_event;

/** Do what is due, and say what happened. It waits for files, but never for a model or for a row's
 * converter. A failure ends the batch, and comes after the results before it. */
TENON_API tenon_status tenon_batch_next(tenon_batch_event *out, tenon_batch *batch,
                                        tenon_error *err);

/** After TENON_BATCH_WAIT: a descriptor to poll for reading, or -1. Never read or close it. */
TENON_API int tenon_batch_descriptor(const tenon_batch *batch);

/** Give the next row's request, which the batch frees even if this fails. Its rules are replaced by
 * the shared ones. For a bad row, give NULL and its `fault`. After the last row, give two NULLs. */
TENON_API tenon_status tenon_batch_submit(tenon_batch *batch, tenon_request *request,
                                          const char *fault, tenon_error *err);

/** The row of a check or a result, and the shared request's rule of a check. Both count from 0. */
TENON_API size_t tenon_batch_row(const tenon_batch *batch);
TENON_API size_t tenon_batch_rule(const tenon_batch *batch);

typedef enum tenon_batch_part {
    /** A result as JSON, whose status may also be bad_row or not_run. With an input, output or
     * table it is a line as `tenon batch` writes it. For a notice or a stop, the message. */
    TENON_BATCH_TEXT,
    TENON_BATCH_OUTPUT,  /**< what a check is of; or as tenon_result_output() */
    TENON_BATCH_INPUT,   /**< of a check, as tenon_request_input(); it may run a converter */
    TENON_BATCH_CONTEXT, /**< of a check, if it is the own context of an added or a file's row */
    /** At any time: {"rows", "resumed", "ok", "failed", "cost_usd", "cost_known"}. `rows` is absent
     * if the batch asks for each request, and the cost is that of this run. */
    TENON_BATCH_PROGRESS,
} tenon_batch_part;

/** A part of the latest event, or NULL if it has none. It is valid until tenon_batch_next(). */
TENON_API tenon_status tenon_batch_get(const char **out, tenon_batch *batch, tenon_batch_part part,
                                       tenon_error *err);

/** Give the verdict of a row's check, as for tenon_task_answer(). */
TENON_API tenon_status tenon_batch_answer(tenon_batch *batch, size_t row, const char *objection,
                                          tenon_error *err);

/** Cancel what is in flight, leave the output and the table with the results so far, and free the
 * batch. A failure to write them goes to tenon_client_on_notice(). It must not be called from a
 * callback. */
TENON_API void tenon_batch_free(tenon_batch *batch);

/** The table of `tenon batch --table` for `len` bytes of results as JSON Lines, with each cell a
 * JSON value: {"columns": [NAME], "rows": [[CELL]], "results": [the index of each row's result]}.
 * `explode` may be NULL. */
TENON_API tenon_status tenon_results_table(char **out, const tenon_contract *contract,
                                           const char *results, size_t len, const char *explode,
                                           tenon_error *err);

/** Labelled rows, and the scores of results on them. It calls no model. Use it on one thread at a
 * time. */
typedef struct tenon_evaluation tenon_evaluation;

/** Read `len` bytes of labelled rows for the contract of `request`, whose variables count as given.
 * They are CSV if `name` ends in .csv or .tsv, and otherwise JSON Lines. A bad row gives
 * TENON_ERR_INPUT with `name` and its line. The arguments are borrowed for this call only. */
TENON_API tenon_status tenon_evaluation_new(tenon_evaluation **out, const tenon_request *request,
                                            const char *name, const char *labels, size_t len,
                                            tenon_error *err);

/** What there is to run, as JSON: the `rows` as objects, `notices` about how they were read, and
 * the request's `models` and `confidence`. It is valid until the evaluation is freed. */
TENON_API const char *tenon_evaluation_inputs(const tenon_evaluation *evaluation);

/** Say that the answer will be scored against a label. No row with the same input is then among its
 * nearest examples, it is never picked for an audit, and reports on traffic leave it out. */
TENON_API void tenon_request_set_scored(tenon_request *request);

/** Score one run's results: JSON Lines from `tenon eval -o`, a batch or tenon_result_json(). A
 * result with no `id` is for the row at its position. If the evaluation's request was given
 * a `min_confidence`, a result that scores less counts as failed. `name` is for messages. */
TENON_API tenon_status tenon_evaluation_add_results(tenon_evaluation *evaluation, const char *name,
                                                    const char *results, size_t len,
                                                    tenon_error *err);

/** The same for earlier results to compare with, which must be for exactly the labelled rows. */
TENON_API tenon_status tenon_evaluation_add_baseline(tenon_evaluation *evaluation, const char *name,
                                                     const char *results, size_t len,
                                                     tenon_error *err);

/** Give what `tenon eval --json` prints with those two options. 0 leaves either out. */
TENON_API tenon_status tenon_evaluation_report(char **out, const tenon_evaluation *evaluation,
                                               double min_accuracy, double target_precision,
                                               tenon_error *err);

TENON_API void tenon_evaluation_free(tenon_evaluation *evaluation);

/** Called on the thread of tenon_client_test(): with a notice for the user, and about ten times a
 * second with NULL. It gives 0 to go on, or anything else to cancel the calls. */
typedef int (*tenon_test_callback)(const char *notice, void *data);

/** Run the contract's tests on each of the request's models, record the verdicts in the matrix, and
 * give what `tenon test --json` prints. The request's callback rules are not run. `runs` is as
 * --runs, with 0 for the default and -1 for --offline. `max_cost_usd` is 0 for no limit, and
 * `callback` may be NULL. Until it returns, nothing else may call tenon_client_next(). */
TENON_API tenon_status tenon_client_test(char **out, tenon_client *client,
                                         const tenon_request *request, int runs, size_t concurrency,
                                         double max_cost_usd, tenon_test_callback callback,
                                         void *data, tenon_error *err);

/** A parsed JSON value, such as a result or what a callback is given. It is immutable. The
 * functions that read it treat NULL or a value of the wrong type as absent, so calls can be nested
 * without checks. What they return is valid until tenon_value_free(). */
typedef struct tenon_value tenon_value;

TENON_API tenon_status tenon_value_parse(tenon_value **out, const char *json, size_t len,
                                         tenon_error *err);

/** What a JSON Pointer such as "/usage/input_tokens" names, or NULL. */
TENON_API const tenon_value *tenon_value_find(const tenon_value *value, const char *pointer);

/** How many items an array has. */
TENON_API size_t tenon_value_count(const tenon_value *array);

/** The array's item at `index`, or NULL past the last. */
TENON_API const tenon_value *tenon_value_at(const tenon_value *array, size_t index);

/** A string's content, or NULL. It may hold NUL, so `len`, which may be NULL, gets its length. */
TENON_API const char *tenon_value_text(const tenon_value *value, size_t *len);

/** The double nearest to a number, or `absent` if the value is no number. Use tenon_value_json() to
 * get every digit. */
TENON_API double tenon_value_number(const tenon_value *value, double absent);

TENON_API int tenon_value_is_true(const tenon_value *value);

/** Write the value as JSON on one line or, if `indented` is not 0, indented by two spaces. */
TENON_API tenon_status tenon_value_json(char **out, const tenon_value *value, int indented,
                                        tenon_error *err);

/** Free a value from tenon_value_parse(), with all of its parts. Never pass a part. */
TENON_API void tenon_value_free(tenon_value *value);

/** Turn a file's bytes into text, as tenon does for its own input: drop a BOM, and change CRLF to
 * LF. Bytes that are not UTF-8 text give TENON_ERR_INPUT, with `name` in the message. */
TENON_API tenon_status tenon_text_decode(char **out, const char *name, const void *bytes,
                                         size_t len, tenon_error *err);

typedef enum tenon_escape {
    /** For a terminal: control characters, direction overrides and bytes that are not UTF-8 are
     * shown as escapes. Newlines and tabs stay. */
    TENON_ESCAPE_TEXT,
    TENON_ESCAPE_LINE, /**< the same, with newlines and tabs as escapes too */
    TENON_ESCAPE_JSON, /**< a JSON string, with its quotes */
} tenon_escape;

/** Escape any bytes, such as a model's text, for a terminal or for JSON. */
TENON_API tenon_status tenon_text_escape(char **out, tenon_escape how, const char *text, size_t len,
                                         tenon_error *err);

#ifdef __cplusplus
}
#endif

#endif
