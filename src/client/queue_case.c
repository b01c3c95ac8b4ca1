#include "client/queue_case.h"

#include "contract/snapshot.h"
#include "request/redact.h"
#include "wire/encoder.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    DETAILS_FORMAT = 1
};

typedef struct secret_list {
    const char **items;
    size_t count;
    size_t capacity;
} secret_list;

/* A local server takes any key, so people set plain words such as "password". Replacing such a word
 * in the contract or the context would change which answers are right. */
typedef struct redaction {
    const char *const *of_contract; /* the keys that it holds and that are too long to be words */
    const char *const *of_context;  /* the same, unless there is no rule to read the context */
    const char *const *of_text;     /* every key, except the words that the contract itself uses */
} redaction;

static void add_secret(tenon_arena *arena, secret_list *list, const char *secret)
{
    const char **slot = TENON_PUSH(arena, list);
    if (slot)
        *slot = secret;
}

static redaction choose_redaction(tenon_arena *arena, const tenon_request *request,
                                  const tenon_json *snapshot, const char *const *secrets)
{
    secret_list of_contract = {0};
    secret_list of_context = {0};
    secret_list of_text = {0};
    const tenon_json context = tenon_json_or_null(request->context);
    tenon_str contract_text = tenon_json_dump(arena, snapshot);
    tenon_str context_text = tenon_json_dump(arena, &context);
    for (; *secrets; secrets++) {
        const char *const one[] = {*secrets, NULL};
        bool key_in_contract = tenon_holds_secret(contract_text, one);
        if (key_in_contract)
            add_secret(arena, &of_contract, *secrets);
        if (tenon_holds_secret(context_text, one))
            add_secret(arena, &of_context, *secrets);
        if (key_in_contract || !tenon_str_find(contract_text, tenon_str_of(*secrets)))
            add_secret(arena, &of_text, *secrets);
    }
    add_secret(arena, &of_contract, NULL);
    add_secret(arena, &of_context, NULL);
    add_secret(arena, &of_text, NULL);
    return (redaction){
        .of_contract = of_contract.items,
        .of_context = request->contract->rule_count + tenon_request_toolset(request)->tool_count > 0
                          ? of_context.items
                          : of_text.items,
        .of_text = of_text.items,
    };
}

/* Such a key can be neither stored nor taken out. */
static bool judges_by_a_key(tenon_arena *arena, const tenon_contract *contract,
                            const char *const *secrets)
{
    static const char *const parts[] = {"schema", "rules", "tools"};
    bool found = false;
    for (size_t i = 0; *secrets && i < TENON_COUNT(parts); i++) {
        const tenon_json *part = tenon_json_get(&contract->meaning, parts[i]);
        found |= part && tenon_holds_secret(tenon_json_dump(arena, part), secrets);
    }
    for (size_t i = 0; i < contract->schema->document_count; i++)
        found |= tenon_holds_secret(contract->schema->documents[i]->text, secrets);
    return found;
}

static tenon_json attachments_json(tenon_arena *arena, const tenon_chain_setup *setup,
                                   const char *const *secrets)
{
    const tenon_encoder encoder = {.arena = arena};
    tenon_json list = tenon_json_array();
    for (size_t at = 0; at < setup->turn_count; at++) {
        const tenon_turn *turn = &setup->turns[at];
        for (size_t i = 0; i < turn->attachment_count; i++) {
            const tenon_attachment *attachment = &turn->attachments[i];
            const char *name = tenon_redact_name(arena, attachment->name, secrets);
            tenon_json_append(
                arena, &list,
                TENON_OBJECT(arena, {"name", tenon_json_literal(name)},
                             {"media_type", tenon_json_literal(attachment->media_type)},
                             {"base64", tenon_encoder_base64(&encoder, attachment)}));
        }
    }
    return list;
}

static void add_message(tenon_arena *arena, tenon_json *list, const char *role, const char *tool,
                        tenon_str text)
{
    tenon_json_append(arena, list,
                      TENON_OBJECT(arena, {"role", tenon_json_literal(role)},
                                   {"tool", tenon_json_literal(tool)},
                                   {"text", tenon_json_string(arena, text)}));
}

/* Each call and each result is a message of its own, which names its tool. */
static tenon_json messages_json(tenon_arena *arena, tenon_str system, const tenon_turns *turns)
{
    tenon_json list = tenon_json_array();
    if (system.len > 0)
        add_message(arena, &list, "system", NULL, system);
    for (size_t at = 0; at < turns->count; at++) {
        const tenon_turn *turn = &turns->items[at];
        if (turn->text.len > 0 || turn->call_count + turn->result_count == 0)
            add_message(arena, &list, turn->kind == TENON_TURN_USER ? "user" : "assistant", NULL,
                        turn->text);
        for (size_t i = 0; i < turn->call_count; i++)
            add_message(arena, &list, "assistant", turn->calls[i].name, turn->calls[i].arguments);
        for (size_t i = 0; i < turn->result_count; i++)
            add_message(arena, &list, "tool", turn->results[i].name, turn->results[i].text);
    }
    return list.len > 0 ? list : tenon_json_null();
}

static tenon_json details_json(tenon_arena *arena, const tenon_chain_setup *setup,
                               tenon_json replies, const redaction *secrets)
{
    const tenon_request *request = setup->request;
    tenon_json callbacks = tenon_json_array();
    for (size_t i = 0; i < request->callbacks.count; i++)
        tenon_json_append(arena, &callbacks, tenon_json_literal(request->callbacks.items[i].name));
    /* The two inputs come first, where tenon_queue_preview() looks for them. */
    tenon_str with_pdfs = request->with_pdfs.text;
    tenon_json details =
        TENON_OBJECT(arena, {"format", tenon_json_integer(arena, DETAILS_FORMAT)},
                     {"input", tenon_json_string(arena, request->input)},
                     {"input_with_pdfs",
                      with_pdfs.len > 0 ? tenon_json_string(arena, with_pdfs) : tenon_json_null()},
                     {"vars", request->vars}, {"callbacks", callbacks},
                     {"history", messages_json(arena, request->system, &request->history)},
                     {"after_input", messages_json(arena, TENON_STR(""), &request->after_input)},
                     {"replies", replies});
    details = tenon_redact_json(arena, &details, secrets->of_text);
    if (request->context && request->context->type != TENON_JSON_NULL)
        tenon_json_set(arena, &details, "context",
                       tenon_redact_json(arena, request->context, secrets->of_context));
    tenon_json_set(arena, &details, "attachments",
                   attachments_json(arena, setup, secrets->of_text));
    return details;
}

/* `who` is a result or one of its attempts. */
static const char *model_of(tenon_arena *arena, const tenon_json *who)
{
    return tenon_arena_printf(arena, "%s/%s", tenon_json_text_at(who, "provider"),
                              tenon_json_text_at(who, "model"));
}

/* Of several votes, only the one that stands for them all has a score. */
static bool ended_as(const tenon_json *attempt, const tenon_json *result)
{
    return tenon_json_is_text(tenon_json_get(attempt, "status"),
                              tenon_json_text_at(result, "status")) &&
           (!tenon_json_is(tenon_json_get(result, "confidence"), TENON_JSON_OBJECT) ||
            tenon_json_get(attempt, "confidence"));
}

/* A result's JSON has the text of one attempt only: the last that ended as the result did. */
static tenon_json reply_text(tenon_arena *arena, const tenon_case_source *source, size_t index)
{
    if (source->live)
        return tenon_json_string(arena, source->live->attempts.items[index].text);
    const tenon_json *attempts = tenon_json_get(source->result, "attempts");
    size_t end = tenon_json_count(attempts);
    while (end > 0 && !ended_as(&attempts->items[end - 1], source->result))
        end--;
    return tenon_json_string(arena, index + 1 == end
                                        ? tenon_json_text(tenon_json_get(source->result, "text"))
                                        : TENON_STR(""));
}

static tenon_json replies_json(tenon_arena *arena, const tenon_case_source *source)
{
    const tenon_json *attempts = tenon_json_get(source->result, "attempts");
    tenon_json replies = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(attempts); i++) {
        const tenon_json *attempt = &attempts->items[i];
        tenon_json reply =
            TENON_OBJECT(arena, {"kind", tenon_json_literal(tenon_json_text_at(attempt, "kind"))},
                         {"model", tenon_json_literal(model_of(arena, attempt))},
                         {"status", tenon_json_literal(tenon_json_text_at(attempt, "status"))},
                         {"text", reply_text(arena, source, i)},
                         {"errors", tenon_json_or_null(tenon_json_get(attempt, "errors"))});
        static const char *const optional[] = {"confidence", "doubtful_output"};
        for (size_t k = 0; k < TENON_COUNT(optional); k++) {
            if (tenon_json_get(attempt, optional[k]))
                tenon_json_set(arena, &reply, optional[k], *tenon_json_get(attempt, optional[k]));
        }
        if (source->live && source->live->attempts.items[i].invalid_output)
            tenon_json_set(arena, &reply, "invalid_output",
                           *source->live->attempts.items[i].invalid_output);
        tenon_json_append(arena, &replies, reply);
    }
    return replies;
}

static tenon_status make_case(tenon_case_row *out, tenon_arena *arena, tenon_arena *scratch,
                              const tenon_case_source *source, tenon_error *err)
{
    const tenon_request *request = source->setup->request;
    /* Where the answer is plain text, only the tools have anything to check a resolution by. */
    const tenon_contract *judge = request->contract->output == TENON_OUTPUT_TEXT
                                      ? tenon_request_toolset(request)
                                      : request->contract;
    tenon_json snapshot = tenon_contract_snapshot_to_judge(scratch, judge);
    redaction secrets = choose_redaction(scratch, request, &snapshot, source->secrets);
    if (scratch->failed)
        return tenon_fail_nomem(err);
    if (judges_by_a_key(scratch, judge, secrets.of_contract))
        return tenon_fail(err, TENON_ERR_CONTRACT,
                          "the contract's schema or rules hold an API key, which is never stored; "
                          "take it out of the contract");
    snapshot = tenon_redact_json(scratch, &snapshot, secrets.of_contract);
    tenon_json details =
        details_json(scratch, source->setup, replies_json(scratch, source), &secrets);
    bool is_audit = tenon_json_is_text(tenon_json_get(source->result, "status"), "ok");
    const tenon_json *output = tenon_json_get(source->result, "parsed_output");
    if (is_audit && output)
        tenon_json_set(scratch, &details, "output",
                       tenon_redact_json(scratch, output, secrets.of_text));
    tenon_str snapshot_text = tenon_json_dump(arena, &snapshot);
    const tenon_json *first_error = tenon_json_at(tenon_json_get(source->result, "errors"), 0);
    tenon_digest key = {{0}};
    tenon_status status = tenon_digest_of(&key, snapshot_text, err);
    *out = (tenon_case_row){
        .id = tenon_arena_strdup(arena, source->id),
        .time = source->time,
        .tenant = tenon_arena_strdup(arena, request->tenant),
        .workflow = tenon_arena_strdup(arena, request->contract->workflow),
        .schema_version = tenon_arena_strdup(arena, request->contract->version),
        .model = model_of(arena, source->result),
        .status = tenon_arena_strdup(arena, tenon_json_text_at(source->result, "status")),
        .failure_type = is_audit ? TENON_CASE_AUDIT
                        : first_error
                            ? tenon_arena_strdup(arena, tenon_json_text_at(first_error, "code"))
                            : NULL,
        .state = TENON_CASE_OPEN,
        .contract_key = tenon_arena_strdup(arena, key.hex),
        .details = tenon_json_dump(arena, &details).ptr,
        .snapshot = snapshot_text.ptr,
    };
    if (status == TENON_OK)
        status = tenon_arena_check(scratch, err);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

tenon_status tenon_queue_case_make(tenon_case_row *out, tenon_arena *arena,
                                   const tenon_case_source *source, tenon_error *err)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_case_source whole = *source;
    tenon_json result;
    if (source->live) {
        result = tenon_result_to_json(&scratch, source->live);
        whole.result = &result;
    }
    tenon_status status = make_case(out, arena, &scratch, &whole, err);
    if (status != TENON_OK)
        *out = (tenon_case_row){0};
    tenon_arena_release(&scratch);
    return status;
}

static tenon_status read_column(tenon_json *out, tenon_arena *arena, const tenon_queue_case *queued,
                                const char *text, tenon_error *err)
{
    tenon_status status = tenon_store_read_json(out, arena, text, err);
    if (status == TENON_OK || status == TENON_ERR_NOMEM)
        return status;
    return tenon_fail(err, TENON_ERR_STORE, "case %s is damaged in the store", queued->stored.id);
}

tenon_status tenon_queue_case_find(tenon_queue_case *out, tenon_arena *arena, tenon_store *store,
                                   const char *tenant, const char *id, tenon_error *err)
{
    *out = (tenon_queue_case){0};
    tenon_status status = tenon_queue_find(&out->stored, arena, store, tenant, id, err);
    if (status == TENON_OK)
        status = read_column(&out->details, arena, out, out->stored.details, err);
    if (status == TENON_OK && out->stored.resolution)
        status = read_column(&out->resolution, arena, out, out->stored.resolution, err);
    return status;
}

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

tenon_status tenon_queue_case_load_contract(tenon_queue_case *queued, tenon_arena *arena,
                                            const tenon_limits *limits, tenon_error *err)
{
    tenon_json snapshot;
    tenon_contract *contract = NULL;
    tenon_status status = read_column(&snapshot, arena, queued, queued->stored.snapshot, err);
    if (status == TENON_OK)
        status = tenon_contract_restore(&contract, &snapshot, limits, err);
    if (status != TENON_OK)
        return status;
    if (!tenon_arena_defer(arena, release_contract, contract))
        return tenon_fail_nomem(err);
    queued->contract = contract;
    return TENON_OK;
}

tenon_json tenon_queue_case_json(tenon_arena *arena, const tenon_queue_case *queued)
{
    static const char *const keys[] = {"input",       "vars",      "context",
                                       "attachments", "callbacks", "history",
                                       "after_input", "replies",   "output"};
    tenon_json json = tenon_case_summary_json(arena, &queued->stored);
    for (size_t i = 0; i < TENON_COUNT(keys); i++)
        tenon_json_set(arena, &json, keys[i],
                       tenon_json_or_null(tenon_json_get(&queued->details, keys[i])));
    tenon_json_set(arena, &json, "resolution", queued->resolution);
    const tenon_json *output = tenon_json_get(&queued->details, "output");
    bool is_judged = output && queued->stored.resolution;
    tenon_json_set(arena, &json, "confirmed",
                   is_judged
                       ? tenon_json_boolean(tenon_json_equal(output, &queued->resolution, arena))
                       : tenon_json_null());
    return json;
}
