#include "request/prepare.h"

#include "request/prepare_tools.h"
#include "json/writer.h"

static tenon_str system_prompt(tenon_arena *arena, const tenon_prepared *prepared)
{
    const tenon_compiled *compiled = prepared->compiled;
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_add(&text, tenon_str_trim(prepared->contract->instructions));
    if (prepared->contract->output == TENON_OUTPUT_TEXT)
        return tenon_buf_finish(&text, arena);
    if (text.len > 0)
        tenon_buf_puts(&text, "\n\n");
    if (prepared->offer.count > 0)
        tenon_buf_puts(&text, "Call tools for as long as you need them. What follows is about your "
                              "final answer.\n");
    if (prepared->contract->evidence)
        tenon_buf_printf(&text, "%s ", prepared->contract->evidence->instruction);
    if (prepared->contract->output == TENON_OUTPUT_JSON_OBJECT) {
        tenon_buf_puts(&text, "Answer with one JSON object and nothing else.");
    } else if (compiled->mode == TENON_MODE_TOOL) {
        /* Not every model can be forced to call it. */
        tenon_buf_printf(&text, "Answer by calling the tool %s exactly once.",
                         prepared->offer.answer_name ? prepared->offer.answer_name
                                                     : prepared->contract->name);
    } else if (compiled->mode == TENON_MODE_SCHEMA && !prepared->model->schema_in_prompt) {
        tenon_buf_puts(&text, "Answer in JSON.");
    } else {
        tenon_buf_puts(&text, compiled->mode == TENON_MODE_SCHEMA ? TENON_ENFORCED_SCHEMA_INTRO
                                                                  : TENON_SCHEMA_INTRO);
        tenon_json_write(&text, compiled->shown);
    }
    return tenon_buf_finish(&text, arena);
}

static void add_turn(tenon_turns *turns, tenon_arena *arena, tenon_turn turn)
{
    tenon_turn *slot = TENON_PUSH(arena, turns);
    if (slot)
        *slot = turn;
}

/* False if the model's schema cannot express it. Its prompt was checked when it was loaded. */
static bool add_example(tenon_turns *turns, tenon_arena *arena, const tenon_prepared *prepared,
                        const tenon_example *example)
{
    tenon_json answer;
    if (!tenon_lower_value(&answer, arena, prepared->compiled, example->output))
        return false;
    tenon_buf prompt = TENON_BUF_INIT;
    (void)tenon_contract_prompt(&prompt, prepared->contract, example->input, example->vars, NULL);
    add_turn(turns, arena,
             (tenon_turn){.kind = TENON_TURN_USER, .text = tenon_buf_finish(&prompt, arena)});
    add_turn(turns, arena,
             (tenon_turn){.kind = TENON_TURN_EXAMPLE, .text = tenon_json_dump(arena, &answer)});
    return true;
}

static void warn_left_out(tenon_notes *warnings, tenon_arena *arena, const tenon_prepared *prepared,
                          const char *kind, size_t index)
{
    tenon_notes_add(warnings, arena, "example_left_out", TENON_STR(""),
                    "%s %zu is left out for %s, whose schema cannot express it; "
                    "`tenon compile` shows what was narrowed",
                    kind, index + 1, prepared->model->id);
}

tenon_status tenon_prepare(const tenon_prepared **out, tenon_arena *arena,
                           const tenon_contract *contract, const tenon_model *model,
                           tenon_mode mode, unsigned avoided, tenon_error *err)
{
    return tenon_prepare_with_tools(out, arena, contract, contract, model, mode, avoided, err);
}

tenon_mode tenon_prepared_mode(const tenon_prepared *prepared)
{
    if (prepared->contract->output != TENON_OUTPUT_TEXT)
        return prepared->compiled->mode;
    return prepared->offer.count > 0 ? TENON_MODE_TOOL : TENON_MODE_TEXT;
}

tenon_status tenon_prepare_with_tools(const tenon_prepared **out, tenon_arena *arena,
                                      const tenon_contract *contract, const tenon_contract *toolset,
                                      const tenon_model *model, tenon_mode mode, unsigned avoided,
                                      tenon_error *err)
{
    *out = NULL;
    tenon_prepared *prepared = tenon_arena_zalloc(arena, sizeof *prepared);
    if (!prepared)
        return tenon_fail_nomem(err);
    prepared->contract = contract;
    prepared->toolset = toolset;
    prepared->model = model;
    prepared->adapter = tenon_adapter_find(model->provider->wire);
    if (!prepared->adapter)
        return tenon_fail(err, TENON_ERR_CONFIG, "provider %s has the unknown wire format \"%s\"",
                          model->provider->name, model->provider->wire);
    tenon_status status = tenon_prepare_answer_and_tools(prepared, arena, mode, avoided, err);
    if (status != TENON_OK)
        return status;
    prepared->system = system_prompt(arena, prepared);
    for (size_t i = 0; i < contract->example_count; i++)
        if (!add_example(&prepared->examples, arena, prepared, &contract->examples[i]))
            warn_left_out(&prepared->warnings, arena, prepared, "example", i);
    status = tenon_arena_check(arena, err);
    if (status == TENON_OK)
        *out = prepared;
    return status;
}

int64_t tenon_token_cap(const tenon_policy *policy, const tenon_model *model)
{
    int64_t room = model->quirks.default_output_tokens;
    int64_t most = model->quirks.max_output_tokens;
    if (room == 0 || tenon_policy_sets_token_cap(policy))
        return policy->max_output_tokens;
    return most > 0 && most < room ? most : room;
}

tenon_conversation tenon_prepared_conversation(tenon_arena *arena, const tenon_prepared *prepared,
                                               const tenon_turn *turns, size_t turn_count)
{
    tenon_turns all = {0};
    for (size_t i = 0; i < prepared->examples.count; i++)
        add_turn(&all, arena, prepared->examples.items[i]);
    for (size_t i = 0; i < turn_count; i++)
        add_turn(&all, arena, turns[i]);
    return (tenon_conversation){
        .model = prepared->model,
        .mode = prepared->compiled->mode,
        .dialect = prepared->compiled->dialect,
        .schema = prepared->compiled->schema,
        .strict = prepared->compiled->strict,
        .name = prepared->contract->name,
        .system = prepared->system,
        .turns = all.items,
        .turn_count = all.count,
    };
}

void tenon_conversation_add_nearest(tenon_conversation *conversation, tenon_arena *arena,
                                    const tenon_prepared *prepared, tenon_examples nearest)
{
    size_t fixed = prepared->examples.count;
    if (nearest.count == 0 || arena->failed)
        return;
    tenon_turns all = {0};
    for (size_t i = 0; i < fixed; i++)
        add_turn(&all, arena, conversation->turns[i]);
    for (size_t i = 0; i < nearest.count; i++)
        add_example(&all, arena, prepared, &nearest.items[i]);
    for (size_t i = fixed; i < all.count; i++)
        all.items[i].varies = true;
    for (size_t i = fixed; i < conversation->turn_count; i++)
        add_turn(&all, arena, conversation->turns[i]);
    conversation->turns = all.items;
    conversation->turn_count = all.count;
}

void tenon_prepared_check_nearest(tenon_notes *warnings, tenon_arena *arena,
                                  const tenon_prepared *prepared, tenon_examples nearest)
{
    tenon_json answer;
    for (size_t i = 0; i < nearest.count; i++)
        if (!tenon_lower_value(&answer, arena, prepared->compiled, nearest.items[i].output))
            warn_left_out(warnings, arena, prepared, "nearest example", i);
}

void tenon_conversation_add_system(tenon_conversation *conversation, tenon_arena *arena,
                                   const tenon_prepared *prepared, tenon_str system,
                                   const tenon_cache_marks *marks)
{
    if (system.len == 0)
        return;
    size_t split = tenon_str_trim(prepared->contract->instructions).len;
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_add(&text, (tenon_str){prepared->system.ptr, split});
    tenon_buf_puts(&text, split > 0 ? "\n\n" : "");
    for (size_t i = 0; i < marks->count; i++) {
        tenon_cache_mark *mark = TENON_PUSH(arena, &conversation->system_marks);
        if (mark)
            *mark =
                (tenon_cache_mark){text.len + marks->items[i].end, marks->items[i].cache_control};
    }
    tenon_buf_add(&text, system);
    tenon_buf_puts(&text, split > 0 || prepared->system.len == 0 ? "" : "\n\n");
    tenon_buf_add(&text, tenon_str_skip(prepared->system, split));
    conversation->system = tenon_buf_finish(&text, arena);
}

tenon_answer_options tenon_prepared_answer_options(const tenon_prepared *prepared,
                                                   const tenon_policy *policy)
{
    return (tenon_answer_options){
        .contract = prepared->contract,
        .compiled = prepared->compiled,
        .signals = prepared->model->signals,
        .recover = policy->recover,
        .tool_required = policy->mode == TENON_MODE_TOOL,
    };
}

tenon_status tenon_request_digest(tenon_digest *out, const tenon_http_request *request,
                                  tenon_error *err)
{
    const tenon_str parts[] = {tenon_str_of(request->path), TENON_STR("\n"), request->body};
    return tenon_digest_of_parts(out, parts, TENON_COUNT(parts), err);
}
