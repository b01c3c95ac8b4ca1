#include "client/queue_decision.h"

#include <pwd.h>
#include <unistd.h>

#include "net/clock.h"
#include "json/writer.h"

const char *tenon_decision_local_user(tenon_arena *arena)
{
    char strings[4096];
    struct passwd entry;
    struct passwd *found = NULL;
    if (getpwuid_r(getuid(), &entry, strings, sizeof strings, &found) == 0 && found)
        return tenon_arena_strdup(arena, found->pw_name);
    return tenon_arena_printf(arena, "user %lu", (unsigned long)getuid());
}

/* The latest messages are searched first. What the model itself said is no evidence. */
static tenon_input input_of(tenon_arena *arena, const tenon_json *details)
{
    const tenon_json *history = tenon_json_get(details, "history");
    const tenon_json *since = tenon_json_get(details, "after_input");
    size_t earlier = tenon_json_count(history);
    const tenon_json *with_pdfs = tenon_json_get(details, "input_with_pdfs");
    tenon_input input = {
        .text = tenon_json_text(with_pdfs ? with_pdfs : tenon_json_get(details, "input")),
        .has_attachments = tenon_json_count(tenon_json_get(details, "attachments")) > 0,
        .by_person = true};
    for (size_t i = earlier + tenon_json_count(since); i-- > 0;) {
        const tenon_json *message =
            i < earlier ? tenon_json_at(history, i) : tenon_json_at(since, i - earlier);
        const tenon_json *role = tenon_json_get(message, "role");
        if (!tenon_json_is_text(role, "user") && !tenon_json_is_text(role, "tool"))
            continue;
        tenon_other_text *slot = TENON_PUSH(arena, &input.others);
        if (slot)
            *slot = (tenon_other_text){tenon_json_text(tenon_json_get(message, "text")), "message",
                                       tenon_json_integer(arena, (int64_t)i)};
    }
    return input;
}

static tenon_json evidence_of_calls(tenon_arena *arena, const tenon_contract *toolset,
                                    const tenon_json *calls, const tenon_input *input)
{
    tenon_json places = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(calls) && i < TENON_MOST_TOOLS; i++) {
        const tenon_json *arguments = tenon_json_get(&calls->items[i], "arguments");
        const tenon_tool *tool =
            tenon_contract_tool(toolset, tenon_json_text(tenon_json_get(&calls->items[i], "name")));
        if (!tool || !tool->contract->evidence || !arguments)
            continue;
        tenon_json found =
            tenon_evidence_find(arena, tool->contract->evidence, arguments, input).places;
        for (size_t k = 0; k < tenon_json_count(&found); k++) {
            tenon_json place = found.items[k];
            tenon_str path = tenon_json_text(tenon_json_get(&place, "path"));
            tenon_json_set(arena, &place, "path",
                           tenon_json_literal(tenon_arena_printf(arena, "/%zu/arguments%.*s", i,
                                                                 TENON_STR_ARG(path))));
            tenon_json_append(arena, &places, place);
        }
    }
    return places;
}

void tenon_queue_case_check(tenon_validation *out, tenon_arena *arena,
                            const tenon_queue_case *queued, const tenon_json *answer)
{
    const tenon_contract *contract = queued->contract;
    const tenon_input input = input_of(arena, &queued->details);
    tenon_contract_validate(out, arena, contract, answer,
                            tenon_json_get(&queued->details, "context"), &input);
    if (out->verdict == TENON_VERDICT_LIMIT)
        return;
    if (contract->output == TENON_OUTPUT_TEXT) {
        out->evidence = evidence_of_calls(arena, contract, answer, &input);
    } else if (contract->evidence && !out->schema_passed) {
        tenon_evidence found = tenon_evidence_find(arena, contract->evidence, answer, &input);
        out->evidence = found.places;
        tenon_notes_merge(&out->silent_advice, arena, &found.errors);
    }
}

/* Another person may have decided it since it was read. */
static tenon_status fail_decided(tenon_queue_case *queued, tenon_arena *arena, tenon_store *store,
                                 tenon_error *err)
{
    tenon_status status = tenon_queue_case_find(queued, arena, store, NULL, queued->stored.id, err);
    const tenon_case_row *row = &queued->stored;
    if (status != TENON_OK)
        return status;
    return tenon_fail(
        err, TENON_ERR_USAGE, "case %s has already been decided%s%s: see `tenon queue show %s`",
        row->id, row->decided_by ? " by " : "", row->decided_by ? row->decided_by : "", row->id);
}

/* A NULL `answer` rejects it. */
static tenon_status decide(tenon_queue_case *queued, tenon_arena *arena, tenon_store *store,
                           const tenon_json *answer, const tenon_decision *decision,
                           tenon_error *err)
{
    tenon_case_row row = queued->stored;
    row.state = answer ? TENON_CASE_RESOLVED : TENON_CASE_REJECTED;
    row.decided = tenon_clock_unix_ms();
    row.decided_by = decision->by;
    row.note = decision->note;
    row.resolution = answer ? tenon_json_dump(arena, answer).ptr : NULL;
    tenon_status status = tenon_arena_check(arena, err);
    if (status == TENON_OK)
        status = tenon_store_begin(store, TENON_SURVIVES_POWER_LOSS, err);
    if (status != TENON_OK)
        return status;
    status = tenon_store_end(store, tenon_queue_decide(store, &row, err), err);
    if (status == TENON_ERR_USAGE)
        return fail_decided(queued, arena, store, err);
    if (status == TENON_OK) {
        queued->stored = row;
        queued->resolution = answer ? *answer : tenon_json_null();
    }
    return status;
}

tenon_status tenon_queue_case_resolve(tenon_validation *validation, tenon_queue_case *queued,
                                      tenon_arena *arena, tenon_store *store,
                                      const tenon_json *answer, const tenon_decision *decision,
                                      tenon_error *err)
{
    tenon_queue_case_check(validation, arena, queued, answer);
    return validation->verdict == TENON_VERDICT_VALID
               ? decide(queued, arena, store, answer, decision, err)
               : tenon_arena_check(arena, err);
}

tenon_status tenon_queue_case_confirm(tenon_queue_case *queued, tenon_arena *arena,
                                      tenon_store *store, const tenon_decision *decision,
                                      tenon_error *err)
{
    const tenon_json *output = tenon_json_get(&queued->details, "output");
    if (!output)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "case %s is no audit, so it has no answer to confirm; resolve it instead",
                          queued->stored.id);
    return decide(queued, arena, store, output, decision, err);
}

tenon_status tenon_queue_case_reject(tenon_queue_case *queued, tenon_arena *arena,
                                     tenon_store *store, const tenon_decision *decision,
                                     tenon_error *err)
{
    return decide(queued, arena, store, NULL, decision, err);
}
