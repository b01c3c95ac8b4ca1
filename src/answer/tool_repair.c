/* The turn that asks a model to correct its tool calls. */
#include "answer/tool_reply.h"

static void add_tool_names(tenon_buf *text, const tenon_tool_offer *offer)
{
    const char *joint = " The tools are: ";
    for (size_t i = 0; i < offer->count; i++) {
        const char *name = offer->tools[i].contract->name;
        if (!tenon_offer_allows(offer, name))
            continue;
        tenon_buf_printf(text, "%s%s", joint, name);
        joint = ", ";
    }
    tenon_buf_putc(text, '.');
}

static bool has_error(const tenon_answer *answer, const char *code)
{
    for (size_t i = 0; i < answer->validation.errors.count; i++) {
        if (strcmp(answer->validation.errors.items[i].code, code) == 0)
            return true;
    }
    return false;
}

static void add_instruction(tenon_buf *text, const tenon_tool_offer *offer,
                            const tenon_answer *answer)
{
    if (offer->count == 0 || offer->choice.kind == TENON_CHOICE_NONE) {
        if (offer->answer_name)
            tenon_buf_printf(text, "Give your final answer by calling %s.", offer->answer_name);
        else
            tenon_buf_puts(text, "Answer without calling a tool.");
        return;
    }
    if (offer->choice.kind == TENON_CHOICE_NAMED)
        tenon_buf_printf(text, "Call %s%s with valid arguments.", offer->choice.name,
                         offer->choice.single_call ? " once" : "");
    else if (answer->kind == TENON_ANSWER_TEXT && answer->outcome == TENON_OUTCOME_OK)
        tenon_buf_puts(text, "If you meant to call a tool, call it. If not, repeat your reply.");
    else if (answer->kind != TENON_ANSWER_CALLS || offer->choice.single_call)
        tenon_buf_puts(text, "Make one tool call, with valid arguments.");
    else
        tenon_buf_puts(text, "No call of this turn was run. Make them all again, corrected.");
    if (has_error(answer, "unknown_tool") || has_error(answer, "missing_tool_call"))
        add_tool_names(text, offer);
}

static size_t fault_count(const tenon_answer *answer)
{
    return answer->validation.errors.count + answer->validation.advice.count;
}

/* `faulty` is the whole answer or one of its calls. */
static tenon_str describe(tenon_arena *arena, const tenon_tool_offer *offer,
                          const tenon_answer *answer, const tenon_answer *faulty)
{
    tenon_buf text = TENON_BUF_INIT;
    if (fault_count(faulty) == 0)
        tenon_buf_puts(&text, "This call is valid, but another in the same turn is not.\n");
    else
        tenon_buf_printf(&text, "%s cannot be used:\n",
                         faulty == answer ? "Your reply" : "This call");
    tenon_answer_list_faults(&text, faulty);
    add_instruction(&text, offer, answer);
    return tenon_buf_finish(&text, arena);
}

static bool some_call_is_faulty(const tenon_answer *answer, size_t count)
{
    for (size_t i = 0; answer->each_call && i < count; i++) {
        if (fault_count(&answer->each_call[i]) > 0)
            return true;
    }
    return false;
}

tenon_turn tenon_repair_turn(tenon_arena *arena, const tenon_answer_options *options,
                             const tenon_tool_offer *offer, const tenon_reply *reply,
                             const tenon_answer *answer)
{
    tenon_turn turn = {.kind = TENON_TURN_REPAIR, .reply = reply};
    if (answer->kind == TENON_ANSWER_VALUE) {
        tenon_contract named = {.name = offer->answer_name ? offer->answer_name
                                                           : options->contract->name,
                                .version = options->contract->version};
        turn.text = tenon_repair_prompt(arena, &named, options->compiled->mode, answer);
        return turn;
    }
    turn.text = describe(arena, offer, answer, answer);
    size_t count = reply->tool_call_count;
    tenon_tool_result *results = some_call_is_faulty(answer, count)
                                     ? tenon_arena_array(arena, count, sizeof *results)
                                     : NULL;
    for (size_t i = 0; results && i < count; i++)
        results[i] = (tenon_tool_result){
            .text = describe(arena, offer, answer, &answer->each_call[i]), .is_error = true};
    turn.results = results;
    turn.result_count = results ? count : 0;
    return turn;
}
