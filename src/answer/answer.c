#include "answer/answer.h"

#include <tenon/tenon.h>

#include "answer/extract.h"
#include "answer/lenient.h"
#include "answer/reshape.h"
#include "answer/stream_check.h"
#include "answer/suspect.h"
#include "answer/tool_call.h"
#include "json/reader.h"

#define ROOT TENON_STR("")

enum {
    ERRORS_IN_A_REPAIR = 10,
    SHOWN_NAME_BYTES = 100,
    SHOWN_REFUSAL_BYTES = 300,
    /* Whitespace after a closed value counts as padding from this many bytes on. A reply that
     * merely ends in a newline or two may have been about to go on. */
    PADDING_BYTES = 16,
};

/* One attempt to get an answer out of a reply. */
typedef struct judge {
    tenon_arena *arena;
    const tenon_answer_options *options;
    tenon_answer answer;
    bool joined;            /* the text is several blocks or calls, with line breaks put between */
    tenon_extraction found; /* the value as it was sent, and what stood around it */
} judge;

static void fail(judge *by, const char *code, const char *message)
{
    by->answer.outcome = TENON_OUTCOME_INVALID;
    by->answer.validation = (tenon_validation){.verdict = TENON_VERDICT_INVALID};
    tenon_notes_add(&by->answer.validation.errors, by->arena, code, ROOT, "%s", message);
}

static void note(judge *by, const char *code, const char *message)
{
    tenon_notes_add(&by->answer.recoveries, by->arena, code, ROOT, "%s", message);
}

static void fail_other_tool(judge *by, tenon_str name)
{
    fail(by, "tool_call_mismatch",
         tenon_arena_printf(by->arena, "the tool \"%.*s\" was called instead of %s",
                            TENON_STR_ARG(tenon_str_clip(name, SHOWN_NAME_BYTES)),
                            by->options->contract->name));
}

/* Sets `found` from the answer's text. False, with the error, when it has no single value. */
static bool find_value(judge *by)
{
    tenon_str text = by->answer.text;
    tenon_error syntax;
    tenon_status status = tenon_json_read(&by->found.value, by->arena, text,
                                          &by->options->contract->schema->limits, &syntax);
    if (status == TENON_OK)
        return true;
    if (status != TENON_ERR_SYNTAX) {
        by->arena->failed |= status == TENON_ERR_NOMEM;
        fail(by, "limit_exceeded", syntax.message);
        by->answer.validation.verdict = TENON_VERDICT_LIMIT;
        return false;
    }
    by->found = tenon_extract(by->arena, by->options, text);
    const char *error = by->found.error;
    /* A line break in a string may be one that was put between two blocks. */
    if (!by->options->recover ||
        (!error && by->joined && (by->found.slips & TENON_SLIP_RAW_WHITESPACE)))
        error = tenon_describe_syntax(by->arena, text, syntax.offset, syntax.message);
    if (error) {
        fail(by, "malformed_json", error);
        return false;
    }
    /* A reply that opens with a faulty answer is hung up on when it is streamed. It fails here too,
     * even if a later marker calls that opening reasoning, so that the two agree. */
    if (tenon_stream_would_abort(&by->answer.validation.errors, by->arena, by->options,
                                 (tenon_str){text.ptr, by->found.offset})) {
        by->answer.outcome = TENON_OUTCOME_INVALID;
        by->answer.validation.verdict = TENON_VERDICT_INVALID;
        return false;
    }
    tenon_notes_merge(&by->answer.recoveries, by->arena, &by->found.recoveries);
    return true;
}

/* An empty value counts only when nothing but a fence or reasoning stood around it. */
static void judge_value(judge *by, const tenon_json *sent, bool may_be_empty)
{
    tenon_answer *answer = &by->answer;
    tenon_reading reading = tenon_judge_value(by->arena, by->options, sent);
    answer->value = reading.value;
    answer->sent = by->found.value;
    answer->sent_text = tenon_str_skip(answer->text, by->found.offset);
    answer->validation = reading.validation;
    answer->outcome = reading.validation.verdict == TENON_VERDICT_VALID ? TENON_OUTCOME_OK
                                                                        : TENON_OUTCOME_INVALID;
    tenon_notes_merge(&answer->recoveries, by->arena, &reading.recoveries);
    if (reading.validation.schema_passed && !may_be_empty &&
        (tenon_is_empty_container(sent) ||
         tenon_answers_nothing(by->options->contract->schema, &reading.value)))
        fail(by, "malformed_json",
             "the reply is not one JSON value, and the value in it holds nothing that was asked "
             "for");
}

static void judge_text(judge *by)
{
    if (find_value(by))
        judge_value(by, &by->found.value, !by->found.has_prose);
}

/* A tool was offered, and the model wrote text. */
static void judge_text_for_tool(judge *by)
{
    const char *tool = by->options->contract->name;
    const char *not_called = tenon_arena_printf(by->arena, "the tool %s was not called", tool);
    if (!find_value(by) || !by->options->recover) {
        tenon_notes syntax = by->answer.validation.errors;
        fail(by, "missing_tool_call", not_called);
        if (by->found.has_json && by->options->recover)
            tenon_notes_merge(&by->answer.validation.errors, by->arena, &syntax);
        return;
    }
    tenon_written_call call;
    bool is_written =
        tenon_read_written_call(&call, by->options->contract->schema, &by->found.value);
    const tenon_json *arguments = is_written ? call.arguments : &by->found.value;
    if (by->found.other_tool.len > 0) {
        fail_other_tool(by, by->found.other_tool);
    } else if (is_written && !tenon_names_tool(call.name, tool)) {
        fail_other_tool(by, call.name);
    } else if (is_written || by->found.names_tool) {
        note(by, "tool_call_as_text", "the tool call was written as text");
        judge_value(by, arguments, false);
    } else if (by->options->tool_required) {
        fail(by, "missing_tool_call", not_called);
    } else {
        note(by, "bare_value", "the value came as text, without a call of the tool");
        judge_value(by, arguments, !by->found.has_prose);
    }
}

/* Pieces that make one value together are that value. Otherwise each starts a line, unless it goes
 * on with a sentence, and all are read as one text so that none is passed over. */
static void join(judge *by, const tenon_str *pieces, size_t count, bool may_be_one_value)
{
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; may_be_one_value && i < count; i++)
        tenon_buf_add(&text, pieces[i]);
    by->answer.text = tenon_buf_finish(&text, by->arena);
    tenon_json value;
    if (may_be_one_value &&
        tenon_json_read(&value, by->arena, by->answer.text, &by->options->contract->schema->limits,
                        NULL) == TENON_OK &&
        value.type != TENON_JSON_NUMBER)
        return;
    text = TENON_BUF_INIT;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && !tenon_str_ends_with(pieces[i - 1], " "))
            tenon_buf_putc(&text, '\n');
        tenon_buf_add(&text, pieces[i]);
    }
    by->answer.text = tenon_buf_finish(&text, by->arena);
    by->joined = true;
}

/* Whether the text beside a valid call is only another answer, which must not vanish. With prose
 * around it, a value may as well be a draft or a quotation. */
static bool is_rival_answer(const judge *by, tenon_str text)
{
    if (tenon_str_trim(text).len == 0)
        return false;
    judge other = {.arena = by->arena, .options = by->options, .answer = {.text = text}};
    if (!find_value(&other) || other.found.has_prose)
        return false;
    judge_value(&other, &other.found.value, false);
    return other.answer.validation.schema_passed &&
           !tenon_json_equal(&other.answer.value, &by->answer.value, by->arena);
}

static void judge_calls(judge *by, const tenon_reply *reply)
{
    const char *tool = by->options->contract->name;
    size_t count = reply->tool_call_count;
    tenon_str *arguments = tenon_arena_array(by->arena, count, sizeof *arguments);
    bool differ = false;
    bool renamed = false;
    for (size_t i = 0; arguments && i < count; i++) {
        tenon_str name = tenon_str_of(reply->tool_calls[i].name);
        renamed |= !tenon_str_is(name, tool);
        if (!tenon_str_is(name, tool) && !(by->options->recover && tenon_names_tool(name, tool))) {
            fail_other_tool(by, name);
            return;
        }
        arguments[i] = reply->tool_calls[i].arguments;
        differ |= !tenon_str_equal(arguments[i], arguments[0]);
    }
    if (renamed)
        note(by, "tool_name", "a token or a namespace was taken off the tool's name");
    if (differ)
        join(by, arguments, count, false);
    if (find_value(by))
        judge_value(by, &by->found.value, !by->found.has_prose);
    else if (differ)
        fail(by, "tool_call_mismatch",
             tenon_arena_printf(by->arena, "the tool %s was called %zu times, not once", tool,
                                count));
    if (by->answer.validation.schema_passed && is_rival_answer(by, reply->text))
        fail(by, "tool_call_mismatch", "the text beside the tool call gives a different answer");
}

/* Some hosts apply the schema to the reasoning, and leave the content empty. */
static void take_reasoning(judge *by, const tenon_reply *reply)
{
    tenon_json value;
    bool ended_normally = reply->outcome == TENON_OUTCOME_OK && !reply->finish_unconfirmed &&
                          reply->finish_reason && *reply->finish_reason;
    if (!by->options->recover || !ended_normally || tenon_str_trim(by->answer.text).len > 0 ||
        tenon_json_read(&value, by->arena, reply->reasoning, &by->options->contract->schema->limits,
                        NULL) != TENON_OK)
        return;
    by->answer.text = reply->reasoning;
    note(by, "reasoning_field", "the content was empty, and the reasoning was exactly one value");
}

static void judge_content(judge *by, const tenon_reply *reply)
{
    bool wants_call = by->options->compiled->mode == TENON_MODE_TOOL;
    if (wants_call && reply->tool_call_count > 0) {
        judge_calls(by, reply);
        return;
    }
    if (reply->tool_call_count > 0 && tenon_str_trim(reply->text).len == 0) {
        fail(by, "tool_call_mismatch", "a tool was called, but none was offered");
        return;
    }
    if (reply->text_block_count > 1)
        join(by, reply->text_blocks, reply->text_block_count, true);
    take_reasoning(by, reply);
    if (wants_call)
        judge_text_for_tool(by);
    else
        judge_text(by);
    if (by->found.refusal.len > 0 && !by->found.has_json) {
        tenon_str words = tenon_str_clip(by->found.refusal, SHOWN_REFUSAL_BYTES);
        const char *line_end = memchr(words.ptr, '\n', words.len);
        words.len = line_end ? (size_t)(line_end - words.ptr) : words.len;
        fail(by, "refused",
             tenon_arena_printf(by->arena, "the model refused: %.*s",
                                TENON_STR_ARG(tenon_str_trim(words))));
        by->answer.outcome = TENON_OUTCOME_REFUSAL;
    }
}

static bool ends_in_padding(tenon_str text)
{
    tenon_str trimmed = tenon_str_trim(text);
    return trimmed.len > 0 &&
           text.len - (size_t)(trimmed.ptr - text.ptr) - trimmed.len >= PADDING_BYTES;
}

void tenon_answer_note_padding(tenon_answer *answer, tenon_arena *arena)
{
    tenon_notes_add(&answer->recoveries, arena, "trailing_whitespace", ROOT,
                    "the value was closed, and only the whitespace after it was cut");
}

/* The host has not said that the model finished. True if the answer stands all the same. */
static bool judge_unconfirmed(judge *by, const tenon_reply *reply)
{
    bool is_cut = reply->outcome == TENON_OUTCOME_TRUNCATED && reply->hit_token_limit;
    bool is_rejected = reply->failed_generation.len > 0 && reply->outcome == TENON_OUTCOME_INVALID;
    bool is_unknown = reply->finish_unconfirmed && reply->outcome != TENON_OUTCOME_REFUSAL;
    if (is_cut ? !ends_in_padding(by->answer.text) : !is_rejected && !is_unknown)
        return false;
    judge_content(by, reply);
    if (by->answer.outcome == TENON_OUTCOME_REFUSAL)
        return !is_cut;
    if (!by->options->recover || !by->answer.validation.schema_passed)
        return false;
    if (is_cut) {
        /* Prose might have gone on to correct the value. */
        tenon_answer_note_padding(&by->answer, by->arena);
        return by->answer.outcome == TENON_OUTCOME_OK && !by->found.has_prose;
    }
    if (is_rejected)
        note(by, "failed_generation", "the host rejected the output, but it is a valid value");
    else
        note(by, "finish_unconfirmed", "the value is closed, but no known finish reason came");
    /* A number may have had more digits, and a host that parses arguments may have closed them. */
    return by->found.value.type != TENON_JSON_NUMBER &&
           !(reply->tool_call_count > 0 && reply->host_parsed_arguments);
}

tenon_answer tenon_answer_of(tenon_arena *arena, const tenon_answer_options *options,
                             const tenon_reply *reply)
{
    bool has_call = options->compiled->mode == TENON_MODE_TOOL &&
                    reply->outcome != TENON_OUTCOME_REFUSAL && reply->tool_call_count > 0;
    tenon_str text = has_call ? reply->tool_calls[0].arguments : reply->text;
    judge by = {.arena = arena, .options = options, .answer = {.text = text}};
    if (reply->outcome == TENON_OUTCOME_OK && !reply->finish_unconfirmed) {
        judge_content(&by, reply);
    } else if (!judge_unconfirmed(&by, reply)) {
        if (reply->outcome != TENON_OUTCOME_OK) {
            fail(&by, reply->code, reply->message);
            by.answer.outcome = reply->outcome;
        } else if (by.answer.validation.schema_passed) {
            fail(&by, "unexpected_finish",
                 "the reply gave no finish reason, so its value may have been cut short");
            by.answer.outcome = TENON_OUTCOME_PROVIDER_ERROR;
        }
    }
    if (by.answer.validation.schema_passed)
        tenon_find_suspect(&by.answer.validation.advice, arena, options, &by.answer.value);
    else
        by.answer.recoveries.count = 0;
    return by.answer;
}

tenon_answer tenon_answer_of_text(tenon_arena *arena, const tenon_answer_options *options,
                                  tenon_str text)
{
    const tenon_tool_call call = {.name = options->contract->name, .arguments = text};
    tenon_reply reply = {.text = text, .tool_calls = &call, .tool_call_count = 1};
    return tenon_answer_of(arena, options, &reply);
}

void tenon_answer_object(tenon_answer *answer, tenon_arena *arena, const char *rule, unsigned flags,
                         const char *objection)
{
    tenon_validation *validation = &answer->validation;
    bool sensitive = flags & TENON_RULE_NOT_REPAIRABLE;
    tenon_notes *notes = sensitive ? &validation->silent_advice : &validation->advice;
    if (!(flags & TENON_RULE_ADVISORY)) {
        notes = &validation->errors;
        validation->verdict = TENON_VERDICT_INVALID;
        validation->sensitive |= sensitive;
        validation->next_model |= (flags & TENON_RULE_NEXT_MODEL) != 0;
        answer->outcome = TENON_OUTCOME_INVALID;
    }
    tenon_notes_add(notes, arena, "semantic_rule_failed", ROOT, "rule %s: %s", rule, objection);
}

void tenon_answer_list_faults(tenon_buf *text, const tenon_answer *answer)
{
    const tenon_notes *faults[] = {&answer->validation.errors, &answer->validation.advice};
    size_t count = 0;
    for (size_t list = 0; list < TENON_COUNT(faults); list++) {
        for (size_t i = 0; i < faults[list]->count; i++) {
            const tenon_note *fault = &faults[list]->items[i];
            if (++count <= ERRORS_IN_A_REPAIR)
                tenon_buf_printf(text, "- %.*s%s%s\n", TENON_STR_ARG(fault->path),
                                 fault->path.len > 0 ? ": " : "", fault->message);
        }
    }
    if (count > ERRORS_IN_A_REPAIR)
        tenon_buf_printf(text, "- and %zu more\n", count - ERRORS_IN_A_REPAIR);
}

tenon_str tenon_repair_prompt(tenon_arena *arena, const tenon_contract *contract, tenon_mode mode,
                              const tenon_answer *answer)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_printf(&text, "Your answer has errors (%s, schema version %s):\n", contract->name,
                     contract->version);
    tenon_answer_list_faults(&text, answer);
    if (mode == TENON_MODE_TOOL)
        tenon_buf_printf(&text, "Call %s once with the whole corrected answer.", contract->name);
    else
        tenon_buf_puts(&text, "Fix them, and reply with the whole JSON only.");
    return tenon_buf_finish(&text, arena);
}
