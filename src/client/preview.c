#include "client/preview.h"

#include "catalog/dialect.h"
#include "request/tool_turns.h"
#include "json/builder.h"
#include "json/reader.h"

/* Variables that were not given stay as they are written. */
static tenon_str user_turn(tenon_arena *arena, const tenon_request *request, const char *input)
{
    const tenon_contract *contract = request->contract;
    tenon_buf prompt = TENON_BUF_INIT;
    tenon_status status = tenon_contract_prompt(
        &prompt, contract, tenon_str_of(input ? input : "{{input}}"), &request->vars, NULL);
    tenon_str text = tenon_buf_finish(&prompt, arena);
    return status == TENON_OK ? text
                              : tenon_json_text(tenon_json_get(contract->document, "prompt"));
}

tenon_status tenon_preview_at(tenon_preview *out, tenon_arena *arena, const tenon_config *config,
                              const tenon_request *request, const tenon_model_entry *entry,
                              const char *input, tenon_error *err)
{
    const tenon_model *model = NULL;
    *out = (tenon_preview){0};
    tenon_status status = tenon_catalog_model(&model, arena, config->catalog, entry->id, err);
    if (status == TENON_OK)
        status = tenon_prepare_with_tools(&out->prepared, arena, request->contract,
                                          tenon_request_toolset(request), model,
                                          request->policy.mode, 0, err);
    if (status != TENON_OK)
        return status;
    tenon_notes_merge(&out->warnings, arena, &out->prepared->warnings);
    tenon_turn turn = {.kind = TENON_TURN_USER, .text = user_turn(arena, request, input)};
    tenon_json params = tenon_request_params_for(arena, request, entry);
    tenon_conversation conversation = tenon_prepared_conversation(arena, out->prepared, &turn, 1);
    tenon_examples nearest = tenon_nearest_examples(arena, request->contract, tenon_str_of(input),
                                                    &request->vars, false);
    tenon_conversation_add_nearest(&conversation, arena, out->prepared, nearest);
    tenon_conversation_add_tools(&conversation, arena, out->prepared, request);
    conversation.params = &params;
    conversation.max_output_tokens = tenon_token_cap(&request->policy, model);
    status = tenon_arena_check(arena, err);
    if (status == TENON_OK)
        status = tenon_wire_encode(&out->http, &out->warnings, arena, out->prepared->adapter,
                                   &conversation, err);
    if (status == TENON_OK)
        status = tenon_request_digest(&out->digest, &out->http, err);
    /* The request holds the schema a few levels down. */
    tenon_limits limits = {.nesting = 2 * config->limits.nesting + 256};
    return status == TENON_OK ? tenon_json_read(&out->body, arena, out->http.body, &limits, err)
                              : status;
}

tenon_json tenon_ledger_rows(tenon_arena *arena, const tenon_compiled *compiled, bool for_people)
{
    tenon_json rows = tenon_json_array();
    for (size_t i = 0; i < compiled->constraint_count; i++) {
        const tenon_constraint *constraint = &compiled->constraints[i];
        tenon_str path =
            for_people && !constraint->path.len ? TENON_STR("(root)") : constraint->path;
        bool enforced = tenon_provider_enforces(compiled, constraint);
        tenon_json row = tenon_json_object();
        tenon_json_set(arena, &row, "path", tenon_json_string(arena, path));
        tenon_json_set(arena, &row, "keyword", tenon_json_literal(constraint->keyword));
        tenon_json_set(arena, &row, "enforced_by",
                       tenon_json_literal(enforced ? "provider" : "local"));
        tenon_json_set(arena, &row, "narrowed", tenon_json_boolean(constraint->narrowed));
        tenon_json_set(arena, &row, "note", tenon_json_literal(constraint->note));
        tenon_json_append(arena, &rows, row);
    }
    return rows;
}

static tenon_json tools_json(tenon_arena *arena, const tenon_tool_offer *offer)
{
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < offer->count; i++) {
        const tenon_compiled *compiled = offer->tools[i].compiled;
        tenon_json_append(arena, &list,
                          TENON_OBJECT(arena,
                                       {"name", tenon_json_literal(offer->tools[i].contract->name)},
                                       {"strict", tenon_json_boolean(compiled->strict)},
                                       {"schema", *compiled->schema},
                                       {"constraints", tenon_ledger_rows(arena, compiled, false)}));
    }
    return list;
}

tenon_json tenon_preview_json(tenon_arena *arena, const tenon_preview *made)
{
    const tenon_prepared *prepared = made->prepared;
    const tenon_compiled *compiled = prepared->compiled;
    const struct {
        const char *key;
        tenon_json value;
    } members[] = {
        {"mode", tenon_json_literal(tenon_mode_name(tenon_prepared_mode(prepared)))},
        {"strict", tenon_json_boolean(compiled->strict)},
        {"schema",
         prepared->contract->output == TENON_OUTPUT_TEXT ? tenon_json_null() : *compiled->schema},
        {"request", made->body},
        {"request_path", tenon_json_literal(made->http.path)},
        {"constraints", tenon_ledger_rows(arena, compiled, false)},
        {"warnings", tenon_notes_to_json(arena, &made->warnings)},
        {"workflow", tenon_json_literal(prepared->contract->workflow)},
        {"schema_version", tenon_json_literal(prepared->contract->version)},
        {"provider", tenon_json_literal(prepared->model->provider->name)},
        {"model", tenon_json_literal(prepared->model->name)},
        {"dialect", tenon_json_literal(compiled->dialect ? compiled->dialect->name : NULL)},
        {"compiler_version", tenon_json_literal(TENON_COMPILER_VERSION)},
        {"adapter_version", tenon_json_literal(tenon_adapter_version(prepared->adapter))},
        {"contract_sha256", tenon_json_literal(prepared->contract->sha256.hex)},
        {"request_sha256", tenon_json_string(arena, tenon_str_of(made->digest.hex))},
    };
    tenon_json out = tenon_json_object();
    for (size_t i = 0; i < TENON_COUNT(members); i++)
        tenon_json_set(arena, &out, members[i].key, members[i].value);
    if (prepared->offer.count > 0)
        tenon_json_set(arena, &out, "tools", tools_json(arena, &prepared->offer));
    return out;
}
