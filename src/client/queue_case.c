#include "client/queue_case.h"

#include "contract/snapshot.h"
#include "net/clock.h"
#include "request/redact.h"
#include "wire/encoder.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    DETAILS_FORMAT = 1
};

static tenon_json replies_json(tenon_arena *arena, const tenon_result *result)
{
    tenon_json replies = tenon_json_array();
    for (size_t i = 0; i < result->attempts.count; i++) {
        const tenon_attempt *attempt = &result->attempts.items[i];
        const char *model = tenon_arena_printf(arena, "%s/%s", attempt->provider, attempt->model);
        tenon_json reply = TENON_OBJECT(
            arena, {"kind", tenon_json_literal(tenon_attempt_kind_name(attempt->kind))},
            {"model", tenon_json_literal(model)},
            {"status", tenon_json_literal(tenon_outcome_name(attempt->outcome))},
            {"text", tenon_json_string(arena, attempt->text)},
            {"errors", tenon_notes_to_json(arena, &attempt->errors)});
        tenon_json_append(arena, &replies, reply);
    }
    return replies;
}

static tenon_json attachments_json(tenon_arena *arena, const tenon_account *account)
{
    const tenon_encoder encoder = {.arena = arena};
    tenon_json list = tenon_json_array();
    for (size_t at = 0; at < account->setup->turn_count; at++) {
        const tenon_turn *turn = &account->setup->turns[at];
        for (size_t i = 0; i < turn->attachment_count; i++) {
            const tenon_attachment *attachment = &turn->attachments[i];
            const char *name = tenon_redact_name(arena, attachment->name, account->secrets);
            tenon_json_append(
                arena, &list,
                TENON_OBJECT(arena, {"name", tenon_json_literal(name)},
                             {"media_type", tenon_json_literal(attachment->media_type)},
                             {"base64", tenon_encoder_base64(&encoder, attachment)}));
        }
    }
    return list;
}

static tenon_json history_json(tenon_arena *arena, const tenon_request *request)
{
    tenon_json list = tenon_json_array();
    if (request->system.len > 0)
        tenon_json_append(arena, &list,
                          TENON_OBJECT(arena, {"role", tenon_json_literal("system")},
                                       {"text", tenon_json_string(arena, request->system)}));
    for (size_t i = 0; i < request->history.count; i++) {
        const tenon_turn *turn = &request->history.items[i];
        const char *role = turn->kind == TENON_TURN_USER ? "user" : "assistant";
        tenon_json_append(arena, &list,
                          TENON_OBJECT(arena, {"role", tenon_json_literal(role)},
                                       {"text", tenon_json_string(arena, turn->text)}));
    }
    return list.len > 0 ? list : tenon_json_null();
}

static tenon_json details_json(tenon_arena *arena, const tenon_account *account)
{
    const tenon_request *request = account->setup->request;
    tenon_json callbacks = tenon_json_array();
    for (size_t i = 0; i < request->callbacks.count; i++)
        tenon_json_append(arena, &callbacks, tenon_json_literal(request->callbacks.items[i].name));
    tenon_json details =
        TENON_OBJECT(arena, {"format", tenon_json_integer(arena, DETAILS_FORMAT)},
                     {"input", tenon_json_string(arena, request->input)}, {"vars", request->vars},
                     {"context", tenon_json_or_null(request->context)}, {"callbacks", callbacks},
                     {"history", history_json(arena, request)},
                     {"replies", replies_json(arena, account->result)});
    details = tenon_redact_json(arena, &details, account->secrets);
    tenon_json_set(arena, &details, "attachments", attachments_json(arena, account));
    return details;
}

tenon_case_row tenon_queue_case_row(tenon_arena *arena, const tenon_account *account,
                                    const tenon_log_row *row)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_json details = details_json(&scratch, account);
    tenon_json snapshot = tenon_contract_snapshot(&scratch, account->result->contract);
    snapshot = tenon_redact_json(&scratch, &snapshot, account->secrets);
    tenon_str snapshot_text = tenon_json_dump(arena, &snapshot);
    tenon_digest key = {{0}};
    arena->failed |= scratch.failed || tenon_digest_of(&key, snapshot_text, NULL) != TENON_OK;
    tenon_case_row made = {
        .id = row->id,
        .time = row->time + row->latency_ms,
        .tenant = row->tenant,
        .workflow = row->workflow,
        .schema_version = row->schema_version,
        .model = tenon_arena_printf(arena, "%s/%s", row->provider, row->model),
        .status = row->status,
        .failure_type = row->failure_type,
        .state = TENON_CASE_OPEN,
        .contract_key = tenon_arena_copy(arena, tenon_str_of(key.hex)).ptr,
        .details = tenon_json_dump(arena, &details).ptr,
        .snapshot = snapshot_text.ptr,
    };
    tenon_arena_release(&scratch);
    return made;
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
    static const char *const keys[] = {"input",     "vars",    "context", "attachments",
                                       "callbacks", "history", "replies"};
    tenon_json json = tenon_case_summary_json(arena, &queued->stored);
    for (size_t i = 0; i < TENON_COUNT(keys); i++)
        tenon_json_set(arena, &json, keys[i],
                       tenon_json_or_null(tenon_json_get(&queued->details, keys[i])));
    tenon_json_set(arena, &json, "resolution", queued->resolution);
    return json;
}

static tenon_status decide(tenon_queue_case *queued, tenon_store *store, const char *resolution,
                           const char *note, tenon_error *err)
{
    tenon_case_row decision = queued->stored;
    decision.state = resolution ? TENON_CASE_RESOLVED : TENON_CASE_REJECTED;
    decision.decided = tenon_clock_unix_ms();
    decision.note = note;
    decision.resolution = resolution;
    tenon_status status = tenon_store_begin(store, TENON_SURVIVES_POWER_LOSS, err);
    if (status == TENON_OK)
        status = tenon_store_end(store, tenon_queue_decide(store, &decision, err), err);
    if (status == TENON_OK)
        queued->stored = decision;
    return status;
}

tenon_status tenon_queue_case_resolve(tenon_judgement *judgement, tenon_queue_case *queued,
                                      tenon_arena *arena, tenon_store *store,
                                      const tenon_json *answer, const char *note, tenon_error *err)
{
    tenon_contract_judge(judgement, arena, queued->contract, answer,
                         tenon_json_get(&queued->details, "context"));
    const char *resolution = tenon_json_dump(arena, answer).ptr;
    tenon_status status = tenon_arena_check(arena, err);
    if (status != TENON_OK || judgement->verdict != TENON_VERDICT_VALID)
        return status;
    status = decide(queued, store, resolution, note, err);
    if (status == TENON_OK)
        queued->resolution = *answer;
    return status;
}

tenon_status tenon_queue_case_reject(tenon_queue_case *queued, tenon_store *store, const char *note,
                                     tenon_error *err)
{
    return decide(queued, store, NULL, note, err);
}
