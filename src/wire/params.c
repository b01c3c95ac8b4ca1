#include "wire/params.h"

#include "contract/setting.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/writer.h"

int64_t tenon_wire_token_cap(const tenon_conversation *conversation)
{
    int64_t most = conversation->model->quirks.max_output_tokens;
    if (most == 0)
        most = INT32_MAX;
    if (conversation->max_output_tokens < 1)
        return 1;
    return conversation->max_output_tokens < most ? conversation->max_output_tokens : most;
}

const char *tenon_wire_token_cap_field(const tenon_conversation *conversation)
{
    const char *field = conversation->model->quirks.max_tokens_field;
    if (!field || !conversation->other_cap_field)
        return field;
    return strcmp(field, "max_tokens") == 0 ? "max_completion_tokens" : "max_tokens";
}

bool tenon_wire_omits(const tenon_conversation *conversation, const char *name)
{
    return tenon_json_array_has_text(conversation->omitted_params, name);
}

static bool mode_cannot_stream(const tenon_conversation *conversation)
{
    return conversation->model->quirks.unstreamed_modes & conversation->mode;
}

bool tenon_wire_streams(const tenon_conversation *conversation)
{
    return conversation->stream && !mode_cannot_stream(conversation) &&
           !tenon_wire_omits(conversation, "stream");
}

bool tenon_wire_folds_system(const tenon_conversation *conversation)
{
    return conversation->system_in_user_turn || conversation->model->quirks.system_in_user_turn;
}

bool tenon_wire_wants_logprobs(const tenon_conversation *conversation)
{
    return conversation->logprobs ||
           tenon_json_is_true(tenon_json_get(conversation->params, "logprobs"));
}

const char *tenon_wire_param_field(const tenon_conversation *conversation, const char *name)
{
    const tenon_json *entry = tenon_json_get(conversation->model->quirks.param_fields, name);
    return tenon_json_cstr(tenon_json_is(entry, TENON_JSON_OBJECT) ? tenon_json_get(entry, "field")
                                                                   : entry);
}

bool tenon_wire_offers_tools(const tenon_conversation *conversation)
{
    return conversation->mode == TENON_MODE_TOOL || conversation->tool_count > 0;
}

bool tenon_wire_switches_off_parallel_calls(const tenon_conversation *conversation)
{
    bool asked = conversation->mode == TENON_MODE_TOOL ||
                 (conversation->tool_count > 0 && conversation->tool_choice.single_call);
    return asked && conversation->model->quirks.single_tool_call &&
           !tenon_wire_omits(conversation, "parallel_tool_calls");
}

const tenon_json *tenon_wire_state_to_send(const tenon_conversation *conversation,
                                           const tenon_turn *turn)
{
    const tenon_provider *provider = conversation->model->provider;
    const tenon_reasoning_state *state = &turn->reasoning;
    bool own = tenon_json_count(state->value) > 0 && !conversation->without_reasoning_state &&
               tenon_str_is(tenon_str_of(state->provider), provider->name) &&
               tenon_str_is(tenon_str_of(state->wire), provider->wire);
    return own ? state->value : NULL;
}

static bool has_marked_file(const tenon_attachment *attachments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (attachments[i].cache_control)
            return true;
    }
    return false;
}

bool tenon_wire_has_cache_marks(const tenon_conversation *conversation)
{
    bool any = conversation->system_marks.count > 0;
    for (size_t i = 0; i < conversation->tool_count; i++)
        any |= conversation->tools[i].cache_control != NULL;
    for (size_t i = 0; !any && i < conversation->turn_count; i++) {
        const tenon_turn *turn = &conversation->turns[i];
        any = turn->marks.count > 0 || has_marked_file(turn->attachments, turn->attachment_count);
        for (size_t j = 0; j < turn->call_count; j++)
            any |= turn->calls[j].cache_control != NULL;
        for (size_t j = 0; j < turn->result_count; j++) {
            const tenon_tool_result *result = &turn->results[j];
            any |= result->cache_control ||
                   has_marked_file(result->attachments, result->attachment_count);
        }
    }
    return any;
}

void tenon_wire_warn_left_out(tenon_notes *warnings, tenon_arena *arena,
                              const tenon_conversation *conversation, const char *name,
                              const char *why)
{
    tenon_notes_add(warnings, arena, "param_ignored", TENON_STR(""), "%s was left out: %s %s", name,
                    conversation->model->id, why);
}

static const char *choose_effort(tenon_notes *warnings, tenon_arena *arena,
                                 const tenon_conversation *conversation)
{
    const tenon_quirks *quirks = &conversation->model->quirks;
    const char *asked = tenon_json_cstr(tenon_json_get(conversation->params, "reasoning_effort"));
    const char *needed = tenon_wire_offers_tools(conversation) ? quirks->tool_effort : NULL;
    const char *why;
    if (tenon_wire_omits(conversation, "reasoning_effort"))
        return NULL;
    if (!asked)
        return needed;
    if (needed && strcmp(asked, needed) != 0)
        why = tenon_arena_printf(arena, "calls tools only at \"%s\"", needed);
    else if (!tenon_json_array_has_text(quirks->params, "reasoning_effort"))
        why = "does not take it";
    else if (quirks->efforts && !tenon_json_array_has_text(quirks->efforts, asked))
        why =
            tenon_arena_printf(arena, "takes only %s", tenon_json_dump(arena, quirks->efforts).ptr);
    else
        return asked;
    tenon_wire_warn_left_out(warnings, arena, conversation, "reasoning_effort", why);
    return needed;
}

/* Many clients spell out defaults such as a penalty of 0 or an empty list. */
static bool asks_for_something(const tenon_json *value)
{
    if (tenon_json_is(value, TENON_JSON_NUMBER))
        return tenon_number_compare(tenon_json_text(value), TENON_STR("0")) != 0;
    return value && value->len > 0;
}

/* A model that takes no temperature takes none of these either. */
static bool shapes_sampling(const char *name)
{
    return strcmp(name, "top_k") == 0 || strcmp(name, "logit_bias") == 0 ||
           tenon_str_ends_with(tenon_str_of(name), "_penalty");
}

/* Why the model cannot be sent this parameter, or NULL if it can. */
static const char *objection_to(tenon_arena *arena, const tenon_conversation *conversation,
                                const char *name, const tenon_json *value, bool may_sample)
{
    const tenon_quirks *quirks = &conversation->model->quirks;
    const tenon_json *entry = tenon_json_get(quirks->param_fields, name);
    const tenon_json *values = tenon_json_get(entry, "values");
    const char *needs = tenon_json_cstr(tenon_json_get(entry, "needs"));
    if (!tenon_wire_param_field(conversation, name) ||
        (shapes_sampling(name) && !tenon_json_array_has_text(quirks->params, "temperature")))
        return "does not take it";
    if (shapes_sampling(name) && !may_sample)
        return "takes it only with reasoning_effort: none";
    if (values && !(tenon_json_cstr(value) && tenon_json_array_has_text(values, value->text)))
        return tenon_arena_printf(arena, "takes only %s", tenon_json_dump(arena, values).ptr);
    if (needs && !asks_for_something(tenon_json_get(conversation->params, needs)))
        return tenon_arena_printf(arena, "takes it only together with %s", needs);
    return NULL;
}

static void choose_mapped_params(tenon_json *chosen, tenon_notes *warnings, tenon_arena *arena,
                                 const tenon_conversation *conversation, bool may_sample)
{
    static const char *const names[] = {TENON_MAPPED_PARAMS};
    const tenon_json *params = conversation->params;
    for (size_t i = 0; params && params->len > 0 && i < TENON_COUNT(names); i++) {
        const char *name = names[i];
        const tenon_json *value = tenon_json_get(params, name);
        if (!value || tenon_wire_omits(conversation, name))
            continue;
        const char *why = objection_to(arena, conversation, name, value, may_sample);
        bool is_stop = strcmp(name, "stop") == 0;
        if (!asks_for_something(value) && (why || is_stop))
            continue;
        if (why)
            tenon_wire_warn_left_out(warnings, arena, conversation, name, why);
        else if (is_stop && value->type == TENON_JSON_STRING)
            tenon_json_set(arena, chosen, name, tenon_json_array_of_one(arena, *value));
        else
            tenon_json_set(arena, chosen, name, *value);
    }
}

tenon_json tenon_wire_choose_params(tenon_notes *warnings, tenon_arena *arena,
                                    const tenon_conversation *conversation)
{
    static const struct {
        const char *name;
        bool is_sampling;
    } params[] = {{"temperature", true}, {"top_p", true}, {"seed", false}, {"num_ctx", false}};
    const tenon_quirks *quirks = &conversation->model->quirks;
    const char *effort = choose_effort(warnings, arena, conversation);
    bool may_sample =
        !quirks->sampling_needs_no_reasoning || (effort && strcmp(effort, "none") == 0);
    tenon_json chosen = TENON_OBJECT(arena, {"reasoning_effort", tenon_json_literal(effort)});
    for (size_t i = 0; i < TENON_COUNT(params); i++) {
        const char *name = params[i].name;
        const tenon_json *value = tenon_json_at_path(conversation->params, name);
        if (!value || tenon_wire_omits(conversation, name))
            continue;
        if (!tenon_json_array_has_text(quirks->params, name))
            tenon_wire_warn_left_out(warnings, arena, conversation, name, "does not take it");
        else if (params[i].is_sampling && !may_sample)
            tenon_wire_warn_left_out(warnings, arena, conversation, name,
                                     "takes it only with reasoning_effort: none");
        else
            tenon_json_set(arena, &chosen, name, *value);
    }
    choose_mapped_params(&chosen, warnings, arena, conversation, may_sample);
    if (tenon_wire_wants_logprobs(conversation) && !tenon_wire_omits(conversation, "logprobs")) {
        const tenon_json *top = tenon_json_get(conversation->params, "top_logprobs");
        tenon_json_set(arena, &chosen, "logprobs", tenon_json_boolean(true));
        if (asks_for_something(top))
            tenon_json_set(arena, &chosen, "top_logprobs", *top);
    }
    if (conversation->stream && mode_cannot_stream(conversation))
        tenon_wire_warn_left_out(warnings, arena, conversation, "stream",
                                 "cannot stream in this mode, so its reply comes whole");
    int64_t cap = tenon_wire_token_cap(conversation);
    if (cap < conversation->max_output_tokens)
        tenon_notes_add(warnings, arena, "max_output_tokens_lowered", TENON_STR(""),
                        "max_output_tokens was sent as %lld, the most that %s takes",
                        (long long)cap, conversation->model->id);
    return chosen;
}
