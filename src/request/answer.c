#include "request/answer.h"

#include "request/extract.h"
#include "request/mend.h"
#include "json/reader.h"
#include "json/writer.h"

#define ROOT TENON_STR("")

enum {
    ERRORS_IN_A_REPAIR = 10,
    SHOWN_NAME_BYTES = 100,
};

typedef struct judge {
    tenon_arena *arena;
    const tenon_contract *contract;
    const tenon_compiled *compiled;
    const tenon_json *context;
    bool recover;
} judge;

static void judge_value(tenon_answer *answer, const judge *by)
{
    tenon_contract_judge(&answer->judgement, by->arena, by->contract, &answer->value, by->context);
}

/* False when the reply has no single reading. */
static bool lift_and_judge(tenon_answer *answer, const judge *by, const tenon_json *sent)
{
    answer->judgement = (tenon_judgement){0};
    answer->judgement.verdict =
        tenon_lift(&answer->value, &answer->judgement.errors, by->arena, by->compiled, sent);
    if (answer->judgement.verdict != TENON_VERDICT_VALID)
        return false;
    judge_value(answer, by);
    return true;
}

/* Nothing more is worth trying once the schema passes, or a limit has ended the evaluation. */
static bool is_settled(const tenon_answer *answer)
{
    return answer->judgement.schema_passed || answer->judgement.verdict == TENON_VERDICT_LIMIT;
}

static void judge_and_mend(tenon_answer *answer, const judge *by, const tenon_json *sent)
{
    if (!lift_and_judge(answer, by, sent) || is_settled(answer) || !by->recover)
        return;
    tenon_answer mended = {.text = answer->text};
    tenon_notes_merge(&mended.recoveries, by->arena, &answer->recoveries);
    if (!tenon_mend(&mended.value, &mended.recoveries, by->arena, by->contract->schema,
                    &answer->value))
        return;
    judge_value(&mended, by);
    if (mended.judgement.schema_passed)
        *answer = mended;
}

static void unwrap(tenon_answer *answer, const judge *by, const tenon_json *sent)
{
    if (sent->type != TENON_JSON_OBJECT || sent->len != 1)
        return;
    const tenon_json_member *wrapper = &sent->members[0];
    if (tenon_schema_knows_key(by->contract->schema, tenon_json_text(&wrapper->key)))
        return;
    tenon_answer inner = {.text = answer->text};
    tenon_notes_merge(&inner.recoveries, by->arena, &answer->recoveries);
    tenon_notes_add(&inner.recoveries, by->arena, "wrapper_key", ROOT,
                    "the value was taken out of the unknown key %s",
                    tenon_json_excerpt(by->arena, &wrapper->key, SHOWN_NAME_BYTES));
    judge_and_mend(&inner, by, &wrapper->value);
    /* {"error": null} no more means "nothing found" than {"error": []} does. */
    if (inner.judgement.schema_passed && !tenon_is_empty_container(&inner.value) &&
        inner.value.type != TENON_JSON_NULL)
        *answer = inner;
}

static void judge_sent(tenon_answer *answer, const judge *by, const tenon_json *sent)
{
    judge_and_mend(answer, by, sent);
    if (by->recover && !is_settled(answer))
        unwrap(answer, by, sent);
}

static void fail(tenon_answer *answer, tenon_arena *arena, const char *code, const char *message)
{
    answer->judgement.verdict = TENON_VERDICT_INVALID;
    tenon_notes_add(&answer->judgement.errors, arena, code, ROOT, "%s", message);
}

static const char *describe_syntax(tenon_arena *arena, tenon_str text, const tenon_error *syntax)
{
    if (tenon_str_trim(text).len == 0)
        return "the reply is empty";
    tenon_position at = tenon_source_position(&(tenon_source){"", text}, syntax->offset);
    return tenon_arena_printf(arena, "the reply is not one JSON value: %s, at line %zu, column %zu",
                              syntax->message, at.line, at.column);
}

static void judge_text(tenon_answer *answer, const judge *by)
{
    const tenon_limits *limits = &by->contract->schema->limits;
    tenon_error syntax;
    tenon_json sent;
    tenon_status status = tenon_json_read(&sent, by->arena, answer->text, limits, &syntax);
    if (status == TENON_OK) {
        judge_sent(answer, by, &sent);
        return;
    }
    if (status != TENON_ERR_SYNTAX) {
        by->arena->failed |= status == TENON_ERR_NOMEM;
        fail(answer, by->arena, "limit_exceeded", syntax.message);
        answer->judgement.verdict = TENON_VERDICT_LIMIT;
        return;
    }
    tenon_answer extracted = {.text = answer->text};
    if (by->recover && tenon_extract_value(&sent, &extracted.recoveries, by->arena, answer->text,
                                           tenon_compiled_root_types(by->compiled), limits))
        judge_sent(&extracted, by, &sent);
    if (is_settled(&extracted)) {
        *answer = extracted;
        return;
    }
    /* With the faults of the value inside, so that one repair can mend both. */
    fail(answer, by->arena, "malformed_json", describe_syntax(by->arena, answer->text, &syntax));
    tenon_notes_merge(&answer->judgement.errors, by->arena, &extracted.judgement.errors);
}

/* False, with the error, unless the reply has the form that the mode asks for. */
static bool check_form(tenon_answer *answer, const judge *by, const tenon_reply *reply)
{
    const char *tool = by->contract->name;
    if (by->compiled->mode != TENON_MODE_TOOL) {
        if (reply->tool_call_count == 0 || tenon_str_trim(reply->text).len > 0)
            return true;
        fail(answer, by->arena, "tool_call_mismatch", "a tool was called, but none was offered");
        return false;
    }
    if (reply->tool_call_count == 0) {
        fail(answer, by->arena, "missing_tool_call",
             tenon_arena_printf(by->arena, "the tool %s was not called", tool));
        return false;
    }
    for (size_t i = 0; i < reply->tool_call_count; i++) {
        const tenon_tool_call *call = &reply->tool_calls[i];
        tenon_str name = tenon_str_of(call->name);
        const char *fault = NULL;
        if (!tenon_str_is(name, tool))
            fault = tenon_arena_printf(by->arena, "the tool \"%.*s\" was called instead of %s",
                                       TENON_STR_ARG(tenon_str_clip(name, SHOWN_NAME_BYTES)), tool);
        else if (!tenon_str_equal(call->arguments, answer->text))
            fault = tenon_arena_printf(by->arena, "the tool %s was called %zu times, not once",
                                       tool, reply->tool_call_count);
        if (fault) {
            fail(answer, by->arena, "tool_call_mismatch", fault);
            return false;
        }
    }
    return true;
}

static void judge_reply(tenon_answer *answer, const judge *by, const tenon_reply *reply)
{
    if (check_form(answer, by, reply))
        judge_text(answer, by);
    bool valid = answer->judgement.verdict == TENON_VERDICT_VALID;
    answer->outcome = valid ? TENON_OUTCOME_OK : TENON_OUTCOME_INVALID;
}

static bool ends_in_padding(tenon_str text)
{
    tenon_str trimmed = tenon_str_trim(text);
    return trimmed.len > 0 &&
           text.len - (size_t)(trimmed.ptr - text.ptr) - trimmed.len >= TENON_PADDING_BYTES;
}

void tenon_answer_note_padding(tenon_answer *answer, tenon_arena *arena)
{
    tenon_notes_add(&answer->recoveries, arena, "trailing_whitespace", ROOT,
                    "the value was closed, and only the whitespace after it was cut");
}

/* A cut that fell in the padding lost nothing, unless what came before it was prose, which might
 * have gone on to correct the value. */
static bool recover_padded(tenon_answer *answer, const judge *by, const tenon_reply *reply)
{
    tenon_answer whole = {.text = answer->text};
    if (!by->recover || !reply->hit_token_limit || !ends_in_padding(answer->text))
        return false;
    judge_reply(&whole, by, reply);
    for (size_t i = 0; i < whole.recoveries.count; i++) {
        if (strcmp(whole.recoveries.items[i].code, "surrounding_text") == 0)
            return false;
    }
    if (whole.outcome != TENON_OUTCOME_OK)
        return false;
    tenon_answer_note_padding(&whole, by->arena);
    *answer = whole;
    return true;
}

tenon_answer tenon_answer_of(tenon_arena *arena, const tenon_prepared *prepared,
                             const tenon_reply *reply, const tenon_json *context, bool recover)
{
    const judge by = {arena, prepared->contract, prepared->compiled, context, recover};
    bool wants_call = prepared->compiled->mode == TENON_MODE_TOOL &&
                      reply->outcome != TENON_OUTCOME_REFUSAL && reply->tool_call_count > 0;
    tenon_answer answer = {
        .outcome = reply->outcome,
        .text = wants_call ? reply->tool_calls[0].arguments : reply->text,
    };
    if (reply->outcome == TENON_OUTCOME_OK)
        judge_reply(&answer, &by, reply);
    else if (reply->outcome != TENON_OUTCOME_TRUNCATED || !recover_padded(&answer, &by, reply))
        fail(&answer, arena, reply->code, reply->message);
    if (!answer.judgement.schema_passed)
        answer.recoveries.count = 0;
    return answer;
}

void tenon_answer_object(tenon_answer *answer, tenon_arena *arena, const tenon_callback_rule *rule,
                         const char *objection)
{
    tenon_judgement *judgement = &answer->judgement;
    bool sensitive = rule->flags & TENON_RULE_NOT_REPAIRABLE;
    tenon_notes *notes = sensitive ? &judgement->silent_advice : &judgement->advice;
    if (!(rule->flags & TENON_RULE_ADVISORY)) {
        notes = &judgement->errors;
        judgement->verdict = TENON_VERDICT_INVALID;
        judgement->sensitive |= sensitive;
        answer->outcome = TENON_OUTCOME_INVALID;
    }
    tenon_notes_add(notes, arena, "semantic_rule_failed", ROOT, "rule %s: %s", rule->name,
                    objection);
}

tenon_str tenon_repair_prompt(tenon_arena *arena, const tenon_prepared *prepared,
                              const tenon_answer *answer)
{
    const tenon_contract *contract = prepared->contract;
    const tenon_notes *faults[] = {&answer->judgement.errors, &answer->judgement.advice};
    size_t count = 0;
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_printf(&text, "Your answer does not meet the contract %s (schema version %s):\n",
                     contract->name, contract->version);
    for (size_t list = 0; list < TENON_COUNT(faults); list++) {
        for (size_t i = 0; i < faults[list]->count; i++) {
            const tenon_note *fault = &faults[list]->items[i];
            if (++count <= ERRORS_IN_A_REPAIR)
                tenon_buf_printf(&text, "- %.*s%s%s\n", TENON_STR_ARG(fault->path),
                                 fault->path.len > 0 ? ": " : "", fault->message);
        }
    }
    if (count > ERRORS_IN_A_REPAIR)
        tenon_buf_printf(&text, "- and %zu more\n", count - ERRORS_IN_A_REPAIR);
    if (prepared->compiled->mode == TENON_MODE_TOOL)
        tenon_buf_printf(&text, "Call %s once with the whole corrected answer.", contract->name);
    else
        tenon_buf_puts(&text, "Reply with the whole corrected JSON value and nothing else.");
    return tenon_buf_finish(&text, arena);
}
