/* Grades one live result, and adds it to the counts of its test case and model. */
#include "qualify/model_test.h"
#include "score/compare.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    MOST_OUTAGES_IN_A_ROW = 5,
    MOST_RESPONSE_MODELS = 16,
    SHOWN_OUTPUT_BYTES = 200,
    MOST_MISTAKES_SHOWN = 3,
};

/* These are ordered from best to worst. A test case keeps the detail of its worst run. */
typedef enum mark {
    PASSED,
    UNEXERCISED,
    OUTAGE,
    MISSED,
    WRONG,
} mark;

typedef struct grade {
    mark mark;
    const char *detail;
} grade;

static const tenon_note *first_error(const tenon_attempt *attempt)
{
    static const tenon_note none = {.code = "", .message = ""};
    return attempt->errors.count > 0 ? &attempt->errors.items[0] : &none;
}

/* Every provider error is an outage, except those that this request would always get. */
static bool is_outage(const tenon_attempt *attempt)
{
    static const char *const of_the_request[] = {
        "bad_request",       "schema_rejected",   "context_length_exceeded",
        "request_too_large", "unexpected_finish", "reply_too_large",
        "key_in_reply",
    };
    for (size_t i = 0; i < TENON_COUNT(of_the_request); i++) {
        if (strcmp(first_error(attempt)->code, of_the_request[i]) == 0)
            return false;
    }
    return attempt->outcome == TENON_OUTCOME_PROVIDER_ERROR;
}

static const char *describe(tenon_arena *scratch, const tenon_attempt *attempt)
{
    const tenon_note *error = first_error(attempt);
    if (attempt->outcome == TENON_OUTCOME_OK)
        return "ok";
    return tenon_arena_printf(scratch, "%s: %.*s%s%s", tenon_outcome_name(attempt->outcome),
                              TENON_STR_ARG(error->path), error->path.len > 0 ? ": " : "",
                              error->message);
}

/* Validates a value once more from its text, as a caller would read it. */
static bool value_holds(tenon_arena *scratch, const tenon_schema *schema, const tenon_json *value)
{
    tenon_json output;
    return tenon_json_read(&output, scratch, tenon_json_dump(scratch, value), &schema->limits,
                           NULL) == TENON_OK &&
           tenon_schema_validate(NULL, scratch, schema, schema->root, &output) ==
               TENON_VERDICT_VALID;
}

static const tenon_contract *tool_called(const tenon_result *result, size_t index)
{
    const tenon_json *name = tenon_json_get(tenon_json_at(result->tool_calls, index), "name");
    const tenon_tool *tool = tenon_contract_tool(result->contract, tenon_json_text(name));
    return tool ? tool->contract : NULL;
}

static const tenon_json *arguments_at(const tenon_result *result, size_t index)
{
    return tenon_json_get(tenon_json_at(result->tool_calls, index), "arguments");
}

static bool output_holds(tenon_arena *scratch, const tenon_result *result)
{
    for (size_t i = 0; i < tenon_json_count(result->tool_calls); i++) {
        const tenon_contract *tool = tool_called(result, i);
        if (!tool || !value_holds(scratch, tool->schema, arguments_at(result, i)))
            return false;
    }
    return result->tool_calls || value_holds(scratch, result->contract->schema, result->output);
}

/* Plain text is reported in a mode of its own, but is prepared and recorded in the prompt mode. */
static tenon_mode mode_of(const tenon_model_test *model_test, const tenon_attempt *attempt)
{
    return model_test->base->contract->output == TENON_OUTPUT_TEXT ? TENON_MODE_PROMPT
                                                                   : attempt->mode;
}

typedef struct mistakes {
    tenon_arena *arena;
    const char *text;
    size_t count;
} mistakes;

static void note_mistake(const tenon_scored_value *value, void *data)
{
    mistakes *found = data;
    if (value->mark >= TENON_MARK_WRONG && found->count++ < MOST_MISTAKES_SHOWN)
        found->text =
            tenon_arena_printf(found->arena, "%s%s%s", found->text, *found->text ? "; " : "",
                               tenon_scored_value_describe(found->arena, value));
}

static grade grade_against_label(tenon_arena *scratch, const tenon_json *label,
                                 const tenon_schema *schema, const tenon_json *output)
{
    tenon_scorer scorer;
    mistakes found = {scratch, "", 0};
    tenon_scorer_open(&scorer, scratch, schema);
    if (tenon_score_compare(&scorer, label, output, note_mistake, &found))
        return (grade){PASSED, NULL};
    if (found.count <= MOST_MISTAKES_SHOWN)
        return (grade){MISSED, found.text};
    return (grade){MISSED, tenon_arena_printf(scratch, "%s; and %zu more", found.text,
                                              found.count - MOST_MISTAKES_SHOWN)};
}

static grade grade_value(tenon_arena *scratch, const tenon_model_test *model_test,
                         const tenon_contract_test *test, const tenon_json *output)
{
    const tenon_schema *schema = (test->tool ? test->tool : model_test->base->contract)->schema;
    size_t steps = schema->limits.steps;
    const tenon_rule expectation = {.name = test->name, .check = test->expect};
    if (test->expect && tenon_rule_check(NULL, &steps, scratch, &expectation, output,
                                         test->context ? test->context : model_test->base->context,
                                         test->input) != TENON_VERDICT_VALID)
        return (grade){MISSED,
                       tenon_arena_printf(scratch, "`expect` is not true of %s",
                                          tenon_json_excerpt(scratch, output, SHOWN_OUTPUT_BYTES))};
    return test->expected ? grade_against_label(scratch, test->expected, schema, output)
                          : (grade){PASSED, NULL};
}

/* One call of the tool that meets the expectation is enough. */
static grade grade_calls(tenon_arena *scratch, const tenon_model_test *model_test,
                         const tenon_contract_test *test, const tenon_result *result)
{
    grade given = {MISSED,
                   tenon_arena_printf(scratch, "the tool %s was not called", test->tool->name)};
    for (size_t i = 0; given.mark != PASSED && i < tenon_json_count(result->tool_calls); i++) {
        if (tool_called(result, i) == test->tool)
            given = grade_value(scratch, model_test, test, arguments_at(result, i));
    }
    return given;
}

static grade grade_test(tenon_arena *scratch, const tenon_model_test *model_test,
                        const tenon_contract_test *test, const tenon_result *result)
{
    const tenon_attempt *answer = result->answer;
    if (mode_of(model_test, answer) != model_test->mode)
        return (grade){MISSED, tenon_arena_printf(scratch, "the provider turned down %s mode",
                                                  tenon_mode_name(model_test->mode))};
    if (answer->outcome != test->status)
        return (grade){MISSED, tenon_arena_printf(scratch, "expected %s, got %s",
                                                  tenon_outcome_name(test->status),
                                                  describe(scratch, answer))};
    if (answer->outcome != TENON_OUTCOME_OK)
        return (grade){PASSED, NULL};
    if (test->tool)
        return grade_calls(scratch, model_test, test, result);
    if (result->tool_calls && (test->expect || test->expected))
        return (grade){MISSED, tenon_arena_printf(scratch, "expected an answer, got a call of %s",
                                                  tool_called(result, 0)->name)};
    const tenon_json text = tenon_json_string(scratch, result->content);
    return grade_value(scratch, model_test, test, result->output ? result->output : &text);
}

static bool stops_inside_json(tenon_arena *scratch, tenon_str text)
{
    tenon_json value;
    tenon_json_reader *reader = tenon_json_reader_new(scratch, &tenon_limits_default);
    return reader && tenon_json_reader_feed(reader, text, NULL) == TENON_OK &&
           tenon_json_reader_finish(&value, reader, NULL) != TENON_OK;
}

static grade grade_truncation(tenon_arena *scratch, const tenon_attempt *answer)
{
    if (answer->outcome == TENON_OUTCOME_TRUNCATED)
        return (grade){PASSED, NULL};
    if (answer->outcome == TENON_OUTCOME_INVALID && stops_inside_json(scratch, answer->text))
        return (grade){WRONG, "the reply was cut, but the provider did not say so"};
    return (grade){UNEXERCISED,
                   tenon_arena_printf(scratch, "a tiny token cap did not cut the reply (%s)",
                                      describe(scratch, answer))};
}

static grade grade_malformed(tenon_arena *scratch, const tenon_attempt *answer)
{
    int http = answer->http_status;
    bool not_handled = http == 0 || http == 401 || http == 403 || http == 429;
    if (answer->outcome == TENON_OUTCOME_PROVIDER_ERROR)
        return not_handled ? (grade){OUTAGE, describe(scratch, answer)} : (grade){PASSED, NULL};
    if (http / 100 != 2)
        return (grade){WRONG, tenon_arena_printf(scratch, "HTTP %d was reported as %s", http,
                                                 describe(scratch, answer))};
    return (grade){UNEXERCISED, "the provider answers a request that has no messages"};
}

static tenon_tool_support tool_support_of(const tenon_attempt *answer)
{
    const char *code = first_error(answer)->code;
    if (answer->outcome == TENON_OUTCOME_PROVIDER_ERROR)
        return strcmp(code, "bad_request") == 0 || strcmp(code, "schema_rejected") == 0
                   ? TENON_TOOLS_REJECTED
                   : TENON_TOOLS_UNKNOWN;
    if (strcmp(code, "missing_tool_call") == 0 || strcmp(code, "tool_call_mismatch") == 0)
        return TENON_TOOLS_IGNORED;
    bool answered = answer->outcome == TENON_OUTCOME_OK || answer->outcome == TENON_OUTCOME_INVALID;
    return answered ? TENON_TOOLS_CALLED : TENON_TOOLS_UNKNOWN;
}

/* This call only observes an ability, so its failure is never counted as an outage of the test. */
static grade grade_tool_call(tenon_arena *scratch, const tenon_attempt *answer)
{
    return tool_support_of(answer) == TENON_TOOLS_CALLED
               ? (grade){PASSED, NULL}
               : (grade){UNEXERCISED, describe(scratch, answer)};
}

static const tenon_contract_test *test_of(const tenon_model_test *model_test,
                                          const tenon_test_case *of)
{
    return &model_test->base->contract
                ->tests[(size_t)(of - model_test->cases.items) - model_test->first_live];
}

static grade grade_result(tenon_arena *scratch, const tenon_model_test *model_test,
                          const tenon_test_case *of, const tenon_result *result)
{
    const tenon_attempt *answer = result->answer;
    if (answer->outcome == TENON_OUTCOME_OK && !output_holds(scratch, result))
        return (grade){WRONG, "an output that breaks the schema was reported as ok"};
    if (of->kind == TENON_TEST_MALFORMED)
        return grade_malformed(scratch, answer);
    if (of->kind == TENON_TEST_TOOL_CALL)
        return grade_tool_call(scratch, answer);
    if (is_outage(answer))
        return (grade){OUTAGE, first_error(answer)->message};
    if (of->kind == TENON_TEST_ORDINARY)
        return grade_test(scratch, model_test, test_of(model_test, of), result);
    if (of->kind == TENON_TEST_TRUNCATION)
        return grade_truncation(scratch, answer);
    if (answer->outcome == TENON_OUTCOME_PROVIDER_ERROR)
        return (grade){UNEXERCISED, first_error(answer)->message};
    return (grade){PASSED, NULL};
}

static void note_response_model(tenon_model_test *model_test, const char *name)
{
    tenon_json *seen = &model_test->response_models;
    for (size_t i = 0; name && i < seen->len; i++) {
        if (tenon_json_is_text(&seen->items[i], name))
            return;
    }
    if (name && seen->len < MOST_RESPONSE_MODELS)
        tenon_json_append(model_test->arena, seen,
                          tenon_json_string(model_test->arena, tenon_str_of(name)));
}

static bool was_to_be_enforced(const tenon_compiled *compiled, const tenon_note *error)
{
    static const char *const keywords[][2] = {{"type_mismatch", "type"},
                                              {"invalid_enum", "enum"},
                                              {"missing_required_field", "required"},
                                              {"unexpected_property", "additionalProperties"}};
    const char *keyword = NULL;
    for (size_t i = 0; i < TENON_COUNT(keywords); i++) {
        if (strcmp(error->code, keywords[i][0]) == 0)
            keyword = keywords[i][1];
    }
    if (!keyword)
        return strcmp(error->code, "malformed_json") == 0 && error->path.len == 0;
    for (size_t i = 0; i < compiled->constraint_count; i++) {
        const tenon_constraint *constraint = &compiled->constraints[i];
        if (!constraint->by_provider && strcmp(constraint->keyword, keyword) == 0)
            return false;
    }
    return true;
}

/* Some hosts take a strict schema, and then ignore it. */
static void note_enforcement(tenon_model_test *model_test, const tenon_result *result)
{
    const tenon_compiled *compiled = model_test->target.prepared->compiled;
    /* An error in a tool's arguments says nothing about the answer's schema. */
    if (result->contract->tool_count > 0)
        return;
    for (size_t i = 0; compiled->strict && i < result->attempts.count; i++) {
        const tenon_attempt *attempt = &result->attempts.items[i];
        for (size_t at = 0; attempt->mode == compiled->mode && at < attempt->errors.count; at++)
            model_test->unenforced |= was_to_be_enforced(compiled, &attempt->errors.items[at]);
    }
}

static void note_abilities(tenon_model_test *model_test, const tenon_test_case *of,
                           const tenon_attempt *answer)
{
    bool ok = answer->outcome == TENON_OUTCOME_OK;
    note_response_model(model_test, answer->response_model);
    model_test->answered |= ok && mode_of(model_test, answer) == model_test->mode;
    model_test->saw_refusal |= answer->outcome == TENON_OUTCOME_REFUSAL;
    if (of->kind == TENON_TEST_TOOL_CALL)
        model_test->tools = tool_support_of(answer);
    if (of->kind == TENON_TEST_STREAMED) {
        model_test->streams |= ok;
        model_test->invalid_stream |= answer->outcome == TENON_OUTCOME_INVALID;
        model_test->rejects_streams |=
            answer->outcome == TENON_OUTCOME_PROVIDER_ERROR && !is_outage(answer);
    }
}

static void add_sample(tenon_model_test *model_test, const tenon_result *result, bool passed)
{
    model_test->samples++;
    model_test->passed += passed;
    if (!result)
        return;
    tenon_outcome outcome = result->answer->outcome;
    tenon_totals spent = tenon_result_totals(result);
    if (outcome != TENON_OUTCOME_PROVIDER_ERROR &&
        result->answer->token_cap > model_test->token_cap)
        model_test->token_cap = result->answer->token_cap;
    model_test->passed_without_repair += passed && result->repair_count == 0;
    model_test->valid += outcome == TENON_OUTCOME_OK;
    model_test->unusable += outcome == TENON_OUTCOME_INVALID || outcome == TENON_OUTCOME_TRUNCATED;
    if (spent.cost_known && model_test->cost_usd >= 0)
        model_test->cost_usd += spent.cost_usd;
    else
        model_test->cost_usd = -1;
    /* The latency leaves out waits for a rate limit, which the test's own pace may have caused. */
    int64_t ms = 0;
    for (size_t i = 0; i < result->attempts.count; i++)
        ms += result->attempts.items[i].latency_ms;
    tenon_latencies_add(&model_test->latencies, model_test->arena, ms);
}

static void count(tenon_model_test *model_test, tenon_test_case *of, grade given)
{
    int64_t *const counts[] = {[PASSED] = &of->passed,
                               [UNEXERCISED] = &of->unexercised,
                               [OUTAGE] = &of->outages,
                               [MISSED] = &of->missed,
                               [WRONG] = &of->wrong};
    bool worst = given.detail;
    for (size_t i = given.mark; i < TENON_COUNT(counts); i++)
        worst &= *counts[i] == 0;
    if (worst)
        of->detail = tenon_arena_strdup(model_test->arena, given.detail);
    *counts[given.mark] += 1;
    model_test->outages_in_a_row = given.mark == OUTAGE ? model_test->outages_in_a_row + 1 : 0;
    model_test->calls_graded++;
    if (!model_test->stop_reason && (model_test->outages_in_a_row == model_test->calls_graded ||
                                     model_test->outages_in_a_row == MOST_OUTAGES_IN_A_ROW))
        model_test->stop_reason = tenon_arena_strdup(model_test->arena, given.detail);
}

bool tenon_model_test_grade(tenon_model_test *model_test, tenon_test_case *of,
                            const tenon_result *result, const char *why)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    grade given = {of->kind == TENON_TEST_ORDINARY ? MISSED : UNEXERCISED, why};
    if (result) {
        if (model_test->calls_graded == 0 &&
            result->answer->outcome != TENON_OUTCOME_PROVIDER_ERROR)
            model_test->mode = mode_of(model_test, result->answer);
        given = grade_result(&scratch, model_test, of, result);
        note_abilities(model_test, of, result->answer);
        if (of->kind != TENON_TEST_TRUNCATION && of->kind != TENON_TEST_MALFORMED)
            note_enforcement(model_test, result);
        of->valid_at_once += given.mark == PASSED && result->answer->outcome == TENON_OUTCOME_OK &&
                             result->repair_count == 0;
    }
    if (of->kind == TENON_TEST_ORDINARY && given.mark != OUTAGE)
        add_sample(model_test, result, given.mark == PASSED);
    count(model_test, of, given);
    model_test->arena->failed |= scratch.failed;
    tenon_arena_release(&scratch);
    return given.mark <= UNEXERCISED;
}
