#include "request/adaptation.h"

#include <stdio.h>

#include "catalog/dialect.h"
#include "contract/setting.h"
#include "wire/encoder.h"
#include "json/writer.h"

enum {
    /* With less room than this, the host's own error says more than a reply that is cut at once. */
    LEAST_USEFUL_CAP = 16,
    /* When a host names no limit, these common ones are tried, by halving. */
    HIGHEST_GUESSED_CAP = 8192,
    LOWEST_GUESSED_CAP = 256,
};

bool tenon_may_change_mode(const tenon_policy *policy, const tenon_target *target)
{
    return policy->mode == TENON_MODE_AUTO && !policy->qualified_only && !target->pinned;
}

static bool may_limit_cap(const tenon_approach *approach)
{
    return !tenon_policy_sets_token_cap(&approach->request->policy) && !approach->target->pinned;
}

tenon_approach tenon_approach_new(const tenon_request *request, const tenon_target *target)
{
    tenon_approach approach = {
        .request = request,
        .target = target,
        .prepared = target->stepped_down ? target->stepped_down : target->prepared,
    };
    if (target->remembered)
        approach.adaptations = *target->remembered;
    return approach;
}

int64_t tenon_approach_token_cap(const tenon_approach *approach)
{
    int64_t cap = approach->target->max_output_tokens;
    int64_t limit = approach->adaptations.token_limit;
    return limit > 0 && limit < cap && may_limit_cap(approach) ? limit : cap;
}

static int64_t cap_to_send(const tenon_approach *approach)
{
    int64_t cap = tenon_approach_token_cap(approach);
    return approach->cap_for_prompt > 0 && approach->cap_for_prompt < cap ? approach->cap_for_prompt
                                                                          : cap;
}

/* 0 for a member that tenon adds by itself, such as stream_options. */
static uint64_t hash_of_param(const tenon_approach *approach, const char *name)
{
    const tenon_json *value = tenon_json_at_path(approach->target->params, name);
    return value ? tenon_json_hash(value) : 0;
}

static bool is_in_use(const tenon_approach *approach, const tenon_omitted_param *param)
{
    /* `stream` and `stream_options` are only ever sent for a request that streams. */
    if (!approach->request->stream && tenon_str_starts_with(tenon_str_of(param->name), "stream"))
        return false;
    return param->value_hash == hash_of_param(approach, param->name);
}

void tenon_approach_apply(const tenon_approach *approach, tenon_conversation *conversation,
                          tenon_arena *arena)
{
    const tenon_adaptations *adaptations = &approach->adaptations;
    conversation->params = approach->target->params;
    conversation->max_output_tokens = cap_to_send(approach);
    conversation->other_cap_field = adaptations->other_cap_field;
    conversation->system_in_user_turn = adaptations->system_in_user_turn;
    conversation->without_reasoning_state = approach->without_reasoning_state;
    tenon_json *names = adaptations->omitted_count ? tenon_arena_alloc(arena, sizeof *names) : NULL;
    if (!names)
        return;
    *names = tenon_json_array();
    for (size_t i = 0; i < adaptations->omitted_count; i++) {
        if (is_in_use(approach, &adaptations->omitted[i]))
            tenon_json_append(arena, names, tenon_json_literal(adaptations->omitted[i].name));
    }
    conversation->omitted_params = names;
}

/* The cap to try after `stated` as the host's limit, which is 0 if it named none. 0 for none. */
static int64_t lower_cap(const tenon_approach *approach, int64_t stated)
{
    int64_t sent = cap_to_send(approach);
    int64_t most = approach->prepared->model->quirks.max_output_tokens;
    sent = most > 0 && most < sent ? most : sent;
    if (stated > 0)
        return stated < sent && stated >= LEAST_USEFUL_CAP ? stated : 0;
    int64_t guess = HIGHEST_GUESSED_CAP;
    while (guess >= sent && guess > 0)
        guess /= 2;
    return guess >= LOWEST_GUESSED_CAP ? guess : 0;
}

/* False if that value of it is left out already. */
static bool omit(tenon_approach *approach, const char *name, bool guessed, const char *setting)
{
    tenon_adaptations *adaptations = &approach->adaptations;
    size_t at = 0;
    while (at < adaptations->omitted_count && strcmp(adaptations->omitted[at].name, name) != 0)
        at++;
    tenon_omitted_param *param = &adaptations->omitted[at];
    if (at == TENON_MOST_OMITTED_PARAMS ||
        (at < adaptations->omitted_count && is_in_use(approach, param)))
        return false;
    adaptations->omitted_count += at == adaptations->omitted_count;
    *param = (tenon_omitted_param){
        .name = name, .value_hash = hash_of_param(approach, name), .guessed = guessed};
    size_t start = adaptations->settings_used + 1U; /* past the NUL of the one before */
    if (setting && start + strlen(setting) < sizeof adaptations->settings) {
        memcpy(adaptations->settings + start, setting, strlen(setting) + 1);
        param->setting_at = (uint8_t)start;
        adaptations->settings_used = (uint8_t)(start + strlen(setting));
    }
    return true;
}

/* Leave out each parameter of the user's that a router may have no host for. */
static bool omit_on_a_guess(tenon_approach *approach, const tenon_json *sent)
{
    static const char *const names[] = {"temperature", "top_p", "seed", "reasoning_effort",
                                        TENON_MAPPED_PARAMS};
    bool any = false;
    for (size_t i = 0; i < TENON_COUNT(names); i++) {
        if (tenon_json_at_path(sent, names[i]) &&
            tenon_json_at_path(approach->target->params, names[i]))
            any |= omit(approach, names[i], true, NULL);
    }
    if (any)
        approach->guessed_in = approach->prepared->compiled->mode;
    return any;
}

static void restore_guessed_params(tenon_adaptations *adaptations)
{
    size_t kept = 0;
    for (size_t i = 0; i < adaptations->omitted_count; i++) {
        if (!adaptations->omitted[i].guessed)
            adaptations->omitted[kept++] = adaptations->omitted[i];
    }
    adaptations->omitted_count = kept;
}

static unsigned modes_through(tenon_mode mode)
{
    return 2 * (unsigned)mode - 1;
}

/* NULL when `from` is in the model's weakest mode. */
static const tenon_prepared *prepare_weaker(tenon_arena *arena, const tenon_prepared *from)
{
    const tenon_prepared *weaker = NULL;
    unsigned avoided = modes_through(from->compiled->mode);
    if (from->loose_tools)
        avoided |= TENON_AVOID_STRICT_TOOLS;
    if (from->auto_modes & ~avoided)
        (void)tenon_prepare_with_tools(&weaker, arena, from->contract, from->toolset, from->model,
                                       TENON_MODE_AUTO, avoided, NULL);
    return weaker;
}

/* NULL unless the host was asked to enforce the schema of some tool, and need not be. */
static const tenon_prepared *prepare_loose_tools(tenon_arena *arena, const tenon_prepared *from)
{
    const tenon_prepared *loose = NULL;
    bool any_strict = false;
    for (size_t i = 0; i < from->offer.count; i++)
        any_strict |= from->offered_tools[i].strict;
    if (any_strict && !from->loose_tools && from->model->loose_tool_dialect)
        (void)tenon_prepare_with_tools(
            &loose, arena, from->contract, from->toolset, from->model, TENON_MODE_AUTO,
            ((unsigned)from->compiled->mode - 1) | TENON_AVOID_STRICT_TOOLS, NULL);
    return loose;
}

static bool step_down(tenon_approach *approach, tenon_arena *arena, const tenon_rejected_call *call)
{
    const tenon_prepared *from = approach->prepared;
    if (call->is_repair || !tenon_may_change_mode(&approach->request->policy, approach->target))
        return false;
    const tenon_prepared *weaker = prepare_loose_tools(arena, from);
    if (weaker) {
        approach->adaptations.loose_tools = true;
        approach->prepared = weaker;
        return true;
    }
    weaker = prepare_weaker(arena, from);
    /* With too few calls for every mode, skip the one that sends the same kind of schema again. */
    unsigned untried = from->auto_modes & ~modes_through(from->compiled->mode);
    if (weaker && call->calls_left < __builtin_popcount(untried) && weaker->compiled->dialect &&
        weaker->compiled->strict == from->compiled->strict) {
        const tenon_prepared *next = prepare_weaker(arena, weaker);
        weaker = next ? next : weaker;
    }
    if (!weaker)
        return false;
    approach->adaptations.rejected_modes |= from->compiled->mode;
    approach->adaptations.mode = weaker->compiled->mode;
    approach->prepared = weaker;
    return true;
}

/* The order is: without the parameters, then each weaker mode with them, and last the weakest
 * without them. So they stay out only if they were a cause. */
static bool adapt_params_or_mode(tenon_approach *approach, tenon_arena *arena,
                                 const tenon_rejected_call *call)
{
    if (!approach->guessed_in && omit_on_a_guess(approach, call->sent_params))
        return true;
    bool guess_failed = approach->guessed_in == approach->prepared->compiled->mode;
    if (!step_down(approach, arena, call))
        return !guess_failed && omit_on_a_guess(approach, call->sent_params);
    if (guess_failed)
        restore_guessed_params(&approach->adaptations);
    return true;
}

static bool adapt_for_any_prompt(tenon_approach *approach, tenon_arena *arena,
                                 const tenon_rejected_call *call)
{
    const tenon_rejection *rejection = call->rejection;
    tenon_adaptations *adaptations = &approach->adaptations;
    switch (rejection->kind) {
    case TENON_REJECTED_TOKEN_CAP: {
        int64_t cap = may_limit_cap(approach) ? lower_cap(approach, rejection->max_tokens) : 0;
        if (cap > 0)
            adaptations->token_limit = cap;
        return cap > 0;
    }
    case TENON_REJECTED_TOKEN_CAP_FIELD:
        /* A remembered swap is undone if the host has changed since. */
        if (approach->swapped_cap_field)
            return false;
        adaptations->other_cap_field = !adaptations->other_cap_field;
        approach->swapped_cap_field = true;
        return true;
    case TENON_REJECTED_SYSTEM_ROLE:
        if (adaptations->system_in_user_turn)
            return false;
        adaptations->system_in_user_turn = true;
        return true;
    case TENON_REJECTED_PARAM:
        return omit(approach, rejection->param, false, rejection->setting);
    case TENON_REJECTED_PARAM_OR_SCHEMA:
        return adapt_params_or_mode(approach, arena, call);
    case TENON_REJECTED_SCHEMA:
        approach->mode_was_blamed = true;
        return step_down(approach, arena, call);
    case TENON_REJECTED_UNNAMED:
        return step_down(approach, arena, call);
    case TENON_REJECTED_CAP_FOR_PROMPT:
    case TENON_REJECTED_REASONING_STATE:
    case TENON_REJECTED_NOTHING:
        break;
    }
    return false;
}

bool tenon_approach_adapt(tenon_approach *approach, tenon_arena *arena,
                          const tenon_rejected_call *call)
{
    if (call->rejection->kind == TENON_REJECTED_REASONING_STATE) {
        approach->without_reasoning_state = true;
        return true;
    }
    if (call->rejection->kind != TENON_REJECTED_CAP_FOR_PROMPT) {
        bool adapted = adapt_for_any_prompt(approach, arena, call);
        approach->changed |= adapted;
        return adapted;
    }
    int64_t cap = lower_cap(approach, call->rejection->max_tokens);
    if (cap == 0 || tenon_policy_sets_token_cap(&approach->request->policy))
        return false;
    approach->cap_for_prompt = cap;
    return true;
}

typedef struct reporter {
    const tenon_approach *approach;
    const char *model;
    bool accepted;
    tenon_notes *warnings;
    tenon_arena *arena;
} reporter;

static void report(const reporter *to, const char *code, const char *change, const char *advice)
{
    tenon_notes_add(to->warnings, to->arena, code, TENON_STR(""), "%s%s%s", change,
                    to->accepted ? "; to make this permanent, " : "", to->accepted ? advice : "");
}

/* Advice with a line that can be pasted into the configuration file. */
static const char *model_setting(const reporter *to, const char *setting)
{
    tenon_json id = tenon_json_literal(to->model);
    return tenon_arena_printf(to->arena, "put `models: {%s: {%s}}` in tenon.yaml",
                              tenon_json_dump(to->arena, &id).ptr, setting);
}

static void report_modes(const reporter *to)
{
    tenon_arena *arena = to->arena;
    const char *used = tenon_mode_name(to->approach->prepared->compiled->mode);
    const char *advice =
        tenon_arena_printf(arena, "set `mode: %s` in the policy, or %s", used,
                           model_setting(to, tenon_arena_printf(arena, "auto_modes: [%s]", used)));
    unsigned rejected = to->approach->adaptations.rejected_modes;
    tenon_buf change = TENON_BUF_INIT;
    tenon_buf_printf(&change, "%s rejected the request in", to->model);
    for (unsigned mode = TENON_MODE_SCHEMA; mode < TENON_MODE_PROMPT; mode <<= 1) {
        if (rejected & mode)
            tenon_buf_printf(&change, " %s mode%s", tenon_mode_name(mode),
                             rejected > modes_through(mode) ? " and in" : ",");
    }
    tenon_buf_printf(&change, " so %s mode is used", used);
    report(to, "mode_stepped_down", tenon_buf_finish(&change, arena).ptr, advice);
}

static void report_cap(const reporter *to)
{
    const tenon_approach *approach = to->approach;
    tenon_arena *arena = to->arena;
    long long cap = tenon_approach_token_cap(approach);
    long long sent = cap_to_send(approach);
    if (cap < approach->target->max_output_tokens)
        report(to, "max_output_tokens_lowered",
               tenon_arena_printf(arena,
                                  "%s rejected the default token cap, so it is lowered to %lld",
                                  to->model, cap),
               model_setting(to, tenon_arena_printf(arena, "max_output_tokens: %lld", cap)));
    if (sent < cap)
        report(
            to, "max_output_tokens_lowered",
            tenon_arena_printf(arena,
                               "%s had no room for the default token cap beside this prompt, so it "
                               "is lowered to %lld",
                               to->model, sent),
            tenon_arena_printf(arena, "set `max_output_tokens: %lld` or less in the policy", sent));
    if (!approach->adaptations.other_cap_field)
        return;
    const char *field = tenon_wire_token_cap_field(
        &(tenon_conversation){.model = approach->prepared->model, .other_cap_field = true});
    report(to, "token_cap_field_changed",
           tenon_arena_printf(arena, "%s rejected %s, so the token cap is sent as %s", to->model,
                              approach->prepared->model->quirks.max_tokens_field, field),
           model_setting(to, tenon_arena_printf(arena, "max_tokens_field: %s", field)));
}

static void report_param(const reporter *to, const tenon_omitted_param *param, const char *settings)
{
    const char *setting = settings + param->setting_at;
    const char *advice = "remove it from `params`";
    if (*setting && param->value_hash)
        advice = tenon_arena_printf(to->arena, "%s, or %s", advice, model_setting(to, setting));
    else if (*setting)
        advice = model_setting(to, setting);
    report(to, "param_ignored",
           tenon_arena_printf(to->arena, "%s was left out: %s rejected %s", param->name, to->model,
                              param->guessed ? "the request that held it" : "it"),
           advice);
}

void tenon_approach_warn(const tenon_approach *approach, bool accepted, tenon_notes *warnings,
                         tenon_arena *arena)
{
    const tenon_adaptations *adaptations = &approach->adaptations;
    const reporter to = {approach, approach->prepared->model->id, accepted, warnings, arena};
    bool mode_was_cause = accepted || approach->mode_was_blamed || approach->target->stepped_down;
    if (approach->prepared->compiled->mode != approach->target->prepared->compiled->mode &&
        mode_was_cause)
        report_modes(&to);
    if (approach->prepared->loose_tools && mode_was_cause)
        report(
            &to, "schema_not_enforced",
            tenon_arena_printf(
                arena,
                "%s rejected the request, so it is not asked to enforce the schemas of the tools",
                to.model),
            model_setting(&to,
                          tenon_arena_printf(arena, "tool_dialect: %s",
                                             approach->prepared->model->loose_tool_dialect->name)));
    report_cap(&to);
    if (approach->without_reasoning_state)
        tenon_notes_add(warnings, arena, "reasoning_state_dropped", TENON_STR(""),
                        "%s rejected the reasoning state of the earlier turns, so they are sent "
                        "without it",
                        to.model);
    if (adaptations->system_in_user_turn)
        report(&to, "system_prompt_moved",
               tenon_arena_printf(arena,
                                  "%s rejected the system prompt, so it is sent in the user's turn",
                                  to.model),
               model_setting(&to, "system_in_user_turn: true"));
    for (size_t i = 0; i < adaptations->omitted_count; i++) {
        if (is_in_use(approach, &adaptations->omitted[i]))
            report_param(&to, &adaptations->omitted[i], approach->adaptations.settings);
    }
}
