#include "answer/tool_reply.h"

#include <strings.h>

#include "answer/tool_call.h"
#include "answer/written_calls.h"
#include "json/builder.h"

#define ROOT TENON_STR("")

enum {
    SHOWN_NAME_BYTES = 100
};

typedef struct judge {
    tenon_arena *arena;
    const tenon_answer_options *options;
    const tenon_tool_offer *offer;
    const tenon_reply *reply;
    tenon_answer answer;
} judge;

bool tenon_offer_allows(const tenon_tool_offer *offer, const char *name)
{
    return !offer->allowed || tenon_json_array_has_text(offer->allowed, name);
}

bool tenon_offer_needs_call(const tenon_tool_offer *offer)
{
    return offer->choice.kind == TENON_CHOICE_REQUIRED || offer->choice.kind == TENON_CHOICE_NAMED;
}

static void fail(tenon_answer *answer, tenon_arena *arena, const char *code, const char *message)
{
    answer->outcome = TENON_OUTCOME_INVALID;
    answer->validation.verdict = TENON_VERDICT_INVALID;
    tenon_notes_add(&answer->validation.errors, arena, code, ROOT, "%s", message);
}

static void note(judge *by, const char *code, const char *message)
{
    tenon_notes_add(&by->answer.recoveries, by->arena, code, ROOT, "%s", message);
}

/* The name of the tool at `index`, where the one past the caller's is the answer's, or NULL. */
static const char *name_at(const tenon_tool_offer *offer, size_t index)
{
    return index < offer->count ? offer->tools[index].contract->name : offer->answer_name;
}

/* The index of the tool that `name` means, or SIZE_MAX. */
static size_t find_tool(const judge *by, const char *name)
{
    const tenon_tool_offer *offer = by->offer;
    size_t count = offer->count + (offer->answer_name != NULL);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name_at(offer, i), name) == 0)
            return i;
    }
    size_t found = SIZE_MAX;
    for (size_t i = 0; by->options->recover && i < count; i++) {
        if (!tenon_names_tool(tenon_str_of(name), name_at(offer, i)))
            continue;
        if (found != SIZE_MAX)
            return SIZE_MAX;
        found = i;
    }
    return found;
}

/* Why the caller does not want this call, whatever its arguments; or NULL. */
static const char *objection_to(const judge *by, const char **code, const char *name, size_t tool)
{
    const tenon_tool_offer *offer = by->offer;
    *code = "tool_call_mismatch";
    if (offer->count == 0)
        return "a tool was called, but none was offered";
    if (tool == offer->count && tenon_offer_needs_call(offer))
        return "the final answer was given, but a call of another tool is required";
    if (tool == offer->count)
        return "the final answer was given beside other calls; give it alone, after their results";
    if (offer->choice.kind == TENON_CHOICE_NONE)
        return "a tool was called, but none may be called in this turn";
    if (tool == SIZE_MAX || !tenon_offer_allows(offer, name_at(offer, tool))) {
        *code = "unknown_tool";
        return tenon_arena_printf(
            by->arena, "there is no tool named \"%.*s\"",
            TENON_STR_ARG(tenon_str_clip(tenon_str_of(name), SHOWN_NAME_BYTES)));
    }
    if (offer->choice.kind == TENON_CHOICE_NAMED &&
        strcmp(offer->choice.name, name_at(offer, tool)) != 0)
        return tenon_arena_printf(by->arena, "the tool %s was called instead of %s",
                                  name_at(offer, tool), offer->choice.name);
    return NULL;
}

static tenon_answer judge_arguments(const judge *by, const tenon_compiled_tool *tool,
                                    tenon_str arguments)
{
    tenon_answer_options options = *by->options;
    options.contract = tool->contract;
    options.compiled = tool->compiled;
    bool is_null = options.recover && tenon_str_is(tenon_str_trim(arguments), "null");
    tenon_answer answer =
        tenon_answer_of_text(by->arena, &options, is_null ? TENON_STR("{}") : arguments);
    if (is_null)
        tenon_notes_add(&answer.recoveries, by->arena, "null_arguments", ROOT,
                        "null was taken to mean no arguments");
    if (answer.outcome == TENON_OUTCOME_OK && answer.value.type != TENON_JSON_OBJECT)
        fail(&answer, by->arena, "type_mismatch", "the arguments must be an object");
    /* Words in place of arguments are a faulty call, whatever they say. */
    if (answer.outcome != TENON_OUTCOME_OK)
        answer.outcome = TENON_OUTCOME_INVALID;
    return answer;
}

/* A note's path points into the arguments, so its message says whose they are. */
static void add_notes(tenon_notes *to, tenon_arena *arena, const tenon_notes *notes,
                      const char *label)
{
    for (size_t i = 0; i < notes->count; i++)
        tenon_notes_add(to, arena, notes->items[i].code, notes->items[i].path, "%s%s", label,
                        notes->items[i].message);
}

static void add_verdict(judge *by, const tenon_answer *call, const char *label)
{
    tenon_validation *all = &by->answer.validation;
    const tenon_validation *one = &call->validation;
    if (all->errors.count < by->options->contract->schema->limits.errors)
        add_notes(&all->errors, by->arena, &one->errors, label);
    add_notes(&all->advice, by->arena, &one->advice, label);
    add_notes(&all->silent_advice, by->arena, &one->silent_advice, label);
    add_notes(&by->answer.recoveries, by->arena, &call->recoveries, label);
    all->sensitive |= one->sensitive;
    all->next_model |= one->next_model;
    if (call->outcome == TENON_OUTCOME_OK)
        return;
    by->answer.outcome = TENON_OUTCOME_INVALID;
    if (all->verdict != TENON_VERDICT_LIMIT)
        all->verdict = one->verdict;
}

static void judge_call(judge *by, tenon_answer *out, const tenon_tool_call *call, size_t number)
{
    size_t tool = find_tool(by, call->name);
    const char *code;
    const char *objection = objection_to(by, &code, call->name, tool);
    if (objection) {
        fail(out, by->arena, code, objection);
        add_verdict(by, out, "");
        return;
    }
    const char *name = name_at(by->offer, tool);
    if (strcmp(name, call->name) != 0)
        note(by, "tool_name", "a token or a namespace was taken off the tool's name");
    *out = judge_arguments(by, &by->offer->tools[tool], call->arguments);
    const tenon_validation *found = &out->validation;
    if (found->errors.count + found->advice.count + found->silent_advice.count +
        out->recoveries.count)
        add_verdict(by, out,
                    number > 0 ? tenon_arena_printf(by->arena, "call %zu, of %s: ", number, name)
                               : tenon_arena_printf(by->arena, "the call of %s: ", name));
    tenon_json_append(by->arena, &by->answer.value,
                      TENON_WHOLE_OBJECT(by->arena, {"id", tenon_json_literal(call->id)},
                                         {"name", tenon_json_literal(name)},
                                         {"arguments", out->value}));
}

/* What the model wrote, for the attempt's record. */
static tenon_str calls_as_text(tenon_arena *arena, const tenon_tool_call *calls, size_t count)
{
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < count; i++)
        tenon_buf_printf(&text, "%s%s(%.*s)", i > 0 ? "\n" : "", calls[i].name,
                         TENON_STR_ARG(calls[i].arguments));
    return tenon_buf_finish(&text, arena);
}

static void judge_calls(judge *by, const tenon_tool_call *calls, size_t count)
{
    tenon_answer *each = tenon_arena_array(by->arena, count, sizeof *each);
    by->answer.kind = TENON_ANSWER_CALLS;
    by->answer.value = tenon_json_array();
    by->answer.text = calls_as_text(by->arena, calls, count);
    by->answer.each_call = each;
    for (size_t i = 0; each && i < count; i++)
        judge_call(by, &each[i], &calls[i], count > 1 ? i + 1 : 0);
    if (count > 1 && by->offer->choice.single_call)
        fail(&by->answer, by->arena, "too_many_tool_calls",
             tenon_arena_printf(by->arena,
                                "%zu calls were made, but only one may be made at a time", count));
}

static bool call_only_the_answer(const judge *by, const tenon_tool_call *calls, size_t count)
{
    bool only = by->offer->answer_name && !tenon_offer_needs_call(by->offer);
    for (size_t i = 0; only && i < count; i++)
        only = find_tool(by, calls[i].name) == by->offer->count;
    return only;
}

/* The answer's tool may have had to take another name than its contract's. */
static tenon_answer judge_final_call(const judge *by, const tenon_tool_call *calls, size_t count)
{
    tenon_reply reply = *by->reply;
    tenon_tool_call *renamed = tenon_arena_array(by->arena, count, sizeof *renamed);
    for (size_t i = 0; renamed && i < count; i++) {
        renamed[i] = calls[i];
        if (strcmp(by->offer->answer_name, by->options->contract->name) != 0)
            renamed[i].name = by->options->contract->name;
    }
    if (reply.tool_call_count > 0) {
        reply.tool_calls = renamed;
        reply.tool_call_count = renamed ? count : 0;
    }
    return tenon_answer_of(by->arena, by->options, &reply);
}

/* JSON that only looks like a call may be the text that the user asked for. */
static tenon_written_calls written_calls(const judge *by)
{
    const tenon_tool_offer *offer = by->offer;
    if (offer->count == 0 || !(by->options->recover || offer->in_prompt) ||
        !tenon_may_start_written_calls(by->reply->text))
        return (tenon_written_calls){0};
    tenon_written_calls calls =
        tenon_read_written_calls(by->arena, by->options->contract->schema, by->reply->text);
    bool meant = calls.tagged || tenon_offer_needs_call(offer) ||
                 (offer->in_prompt && offer->choice.kind != TENON_CHOICE_NONE);
    for (size_t i = 0; !meant && offer->choice.kind != TENON_CHOICE_NONE && i < calls.count; i++)
        meant = find_tool(by, calls.items[i].name) != SIZE_MAX;
    return meant ? calls : (tenon_written_calls){0};
}

static void judge_text(judge *by, bool is_broken_call)
{
    const tenon_tool_choice *choice = &by->offer->choice;
    by->answer.kind = TENON_ANSWER_TEXT;
    by->answer.content = by->reply->text;
    if (is_broken_call)
        fail(&by->answer, by->arena, "malformed_json",
             "a tool call was written as text, and could not be read");
    else if (choice->kind == TENON_CHOICE_NAMED)
        fail(&by->answer, by->arena, "missing_tool_call",
             tenon_arena_printf(by->arena, "the tool %s was not called", choice->name));
    else if (choice->kind == TENON_CHOICE_REQUIRED)
        fail(&by->answer, by->arena, "missing_tool_call", "no tool was called, but one must be");
}

static bool writes_a_call(const judge *by)
{
    tenon_str rest = tenon_after_call_tag(by->reply->text);
    for (size_t i = 0; rest.len > 0 && i < by->offer->count; i++) {
        if (tenon_str_find(rest, tenon_str_of(name_at(by->offer, i))))
            return true;
    }
    return false;
}

/* A host whose parser misses a call leaves it in the text, or drops it. But the text may also be
 * about calls, so this is advice: it gets the repair, and is then accepted with a warning. */
static void suspect_lost_call(judge *by, bool text_is_calls)
{
    const char *reason = by->reply->finish_reason;
    const char *sign = NULL;
    if (by->offer->count == 0 || by->offer->choice.kind == TENON_CHOICE_NONE || text_is_calls)
        return;
    if (writes_a_call(by))
        sign = "the text holds a tool call, which was not made";
    else if (by->answer.kind == TENON_ANSWER_TEXT && reason && strncasecmp(reason, "tool", 4) == 0)
        sign = "the reply ended for a tool call, but holds none";
    if (sign)
        tenon_notes_add(&by->answer.validation.advice, by->arena, "lost_tool_call", ROOT, "%s",
                        sign);
}

/* Whether a reply that its host did not call finished may stand, if all of it is valid. */
static bool may_stand(judge *by)
{
    const tenon_reply *reply = by->reply;
    bool has_calls = by->answer.kind == TENON_ANSWER_CALLS;
    if (reply->outcome == TENON_OUTCOME_INVALID && reply->failed_generation.len > 0) {
        note(by, "failed_generation", "the host rejected the output, but its calls are valid");
        return has_calls && by->options->recover;
    }
    if (!reply->finish_unconfirmed || reply->outcome == TENON_OUTCOME_REFUSAL)
        return false;
    note(by, "finish_unconfirmed", "the reply is whole, but no known finish reason came");
    if (!has_calls)
        return reply->outcome == TENON_OUTCOME_OK || tenon_str_trim(reply->text).len > 0;
    return by->options->recover && !(reply->tool_call_count > 0 && reply->host_parsed_arguments);
}

static void apply_finish(judge *by)
{
    const tenon_reply *reply = by->reply;
    tenon_answer *answer = &by->answer;
    bool is_valid = answer->outcome == TENON_OUTCOME_OK;
    if ((reply->outcome == TENON_OUTCOME_OK && !(reply->finish_unconfirmed && is_valid)) ||
        (is_valid && may_stand(by)))
        return;
    bool unknown = reply->outcome == TENON_OUTCOME_OK;
    answer->validation = (tenon_validation){0};
    answer->each_call = NULL;
    fail(answer, by->arena, unknown ? "unexpected_finish" : reply->code,
         unknown ? "the reply gave no finish reason, so its calls may have been cut short"
                 : reply->message);
    answer->outcome = unknown ? TENON_OUTCOME_PROVIDER_ERROR : reply->outcome;
}

tenon_answer tenon_answer_with_tools(tenon_arena *arena, const tenon_answer_options *options,
                                     const tenon_tool_offer *offer, const tenon_reply *reply)
{
    judge by = {arena, options, offer, reply, {.text = reply->text}};
    bool refused = reply->outcome == TENON_OUTCOME_REFUSAL;
    bool is_native = reply->tool_call_count > 0 && !refused;
    tenon_written_calls written =
        is_native || refused ? (tenon_written_calls){0} : written_calls(&by);
    const tenon_tool_call *calls = is_native ? reply->tool_calls : written.items;
    size_t count = is_native ? reply->tool_call_count : written.count;
    if (count > 0 && call_only_the_answer(&by, calls, count))
        return judge_final_call(&by, calls, count);
    if (count == 0 && options->contract->output != TENON_OUTPUT_TEXT &&
        !tenon_offer_needs_call(offer))
        return tenon_answer_of(arena, options, reply);
    if (count == 0)
        judge_text(&by, written.tagged);
    else
        judge_calls(&by, calls, count);
    if (is_native)
        by.answer.content = reply->text;
    if (written.count > 0 && !offer->in_prompt)
        note(&by, "tool_call_as_text", "the tool call was written as text");
    suspect_lost_call(&by, written.count > 0 || written.tagged);
    apply_finish(&by);
    by.answer.validation.schema_passed = by.answer.outcome == TENON_OUTCOME_OK;
    if (by.answer.outcome != TENON_OUTCOME_OK)
        by.answer.recoveries.count = 0;
    return by.answer;
}
