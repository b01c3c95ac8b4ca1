/* Turns the counts of a model's test into its verdict and its record. */
#include "qualify/model_test.h"
#include "store/limitations.h"
#include "store/table.h"
#include "wire/adapter.h"

typedef struct decision {
    tenon_test_verdict verdict;
    const char *reason;
} decision;

static const tenon_test_case *first_wrong(const tenon_model_test *model_test)
{
    for (size_t i = 0; i < model_test->cases.count; i++) {
        if (model_test->cases.items[i].wrong > 0)
            return &model_test->cases.items[i];
    }
    return NULL;
}

static const char *first_outage(const tenon_model_test *model_test)
{
    for (size_t i = 0; i < model_test->cases.count; i++) {
        const tenon_test_case *item = &model_test->cases.items[i];
        if (item->kind == TENON_TEST_ORDINARY && item->outages > 0)
            return item->missed > 0 ? "the provider failed at times" : item->detail;
    }
    return NULL;
}

static decision decide(const tenon_model_test *model_test)
{
    tenon_arena *arena = model_test->arena;
    const tenon_policy *policy = &model_test->base->policy;
    const tenon_test_case *wrong = first_wrong(model_test);
    if (wrong)
        return (decision){TENON_TEST_FAILED, tenon_arena_printf(arena, "%s gave a wrong status: %s",
                                                                wrong->name, wrong->detail)};
    if (model_test->runs.ordinary == 0)
        return (decision){TENON_TEST_UNPROVEN,
                          "the offline layer passed, which alone qualifies nothing"};

    int64_t planned = model_test->runs.ordinary * (int64_t)model_test->base->contract->test_count;
    int64_t misses = model_test->samples - model_test->passed;
    bool enough = !model_test->stop_reason && model_test->samples >= policy->min_samples;
    /* With too few samples, a model fails only if passing every missing call could not save it. */
    int64_t judged = enough ? model_test->samples : planned;
    const char *score =
        tenon_arena_printf(arena, "%lld of %lld ordinary calls passed",
                           (long long)model_test->passed, (long long)model_test->samples);
    if (!tenon_rate_reaches(judged - misses, judged, policy->min_pass_rate))
        return (decision){TENON_TEST_FAILED,
                          tenon_arena_printf(arena, "%s, and min_pass_rate is %s", score,
                                             tenon_show_rate(arena, policy->min_pass_rate))};
    if (enough && model_test->valid == 0 && policy->min_pass_rate > 0)
        return (decision){TENON_TEST_UNPROVEN,
                          "no ordinary call gave a valid answer; add a test that expects one"};
    if (enough)
        return (decision){TENON_TEST_QUALIFIED, score};
    const char *outage =
        model_test->stop_reason ? model_test->stop_reason : first_outage(model_test);
    if (outage)
        return (decision){TENON_TEST_INCONCLUSIVE, outage};
    if (planned == 0)
        return (decision){TENON_TEST_UNPROVEN,
                          "the contract has no `tests`, and generated cases alone qualify nothing"};
    return (decision){TENON_TEST_UNPROVEN,
                      tenon_arena_printf(arena, "%s, but min_samples is %lld; leave out --runs",
                                         score, (long long)policy->min_samples)};
}

typedef struct ability {
    const char *name;
    bool has;
    bool observed;
} ability;

static bool signals_refusal(const tenon_model_test *model_test)
{
    const tenon_provider *provider = model_test->target.prepared->model->provider;
    return tenon_envelope_signals_refusal(tenon_adapter_find(provider->wire)->test_envelope);
}

/* Where whole replies are invalid too, the stream is not to blame. */
static bool only_streams_fail(const tenon_model_test *model_test)
{
    return !model_test->streams && model_test->invalid_stream && model_test->valid > 0 &&
           model_test->unusable == 0;
}

static tenon_json put_abilities(tenon_json *record, const tenon_model_test *model_test)
{
    const tenon_model *model = model_test->target.prepared->model;
    const tenon_compiled *compiled = model_test->target.prepared->compiled;
    bool mode_rejected = model_test->mode != compiled->mode;
    bool tried_strict =
        compiled->strict && (mode_rejected || model_test->unenforced || model_test->answered);
    bool kept_strict = !mode_rejected && !model_test->unenforced;
    bool lists_strict = model->modes & TENON_MODE_SCHEMA && model->schema_dialect;
    bool called_tool = model_test->tools == TENON_TOOLS_CALLED ||
                       (model_test->mode == TENON_MODE_TOOL && model_test->answered);
    bool refused_tool = model_test->tools == TENON_TOOLS_REJECTED ||
                        model_test->tools == TENON_TOOLS_IGNORED ||
                        (compiled->mode == TENON_MODE_TOOL && mode_rejected);
    bool bad_streams = model_test->rejects_streams || only_streams_fail(model_test);
    const ability abilities[] = {
        {"supports_strict_schema", tried_strict ? kept_strict : lists_strict, tried_strict},
        {"supports_tool_calling", called_tool || (!refused_tool && model->modes & TENON_MODE_TOOL),
         called_tool || refused_tool},
        {"supports_streaming_structured_output", model_test->streams || !bad_streams,
         model_test->streams || bad_streams},
        {"refusal_signal_normalized", model_test->saw_refusal || signals_refusal(model_test),
         model_test->saw_refusal},
    };
    tenon_json sources = tenon_json_object();
    for (const ability *at = abilities; at < abilities + TENON_COUNT(abilities); at++) {
        tenon_json_set(model_test->arena, record, at->name, tenon_json_boolean(at->has));
        tenon_json_set(model_test->arena, &sources, at->name,
                       tenon_json_literal(at->observed ? "observed" : "catalog"));
    }
    return sources;
}

static void add_compiler_limits(tenon_json *lines, const tenon_model_test *model_test)
{
    tenon_arena *arena = model_test->arena;
    const tenon_prepared *prepared = model_test->target.prepared;
    const tenon_compiled *compiled = prepared->compiled;
    tenon_json local = tenon_json_array();
    for (size_t i = 0; i < compiled->constraint_count; i++) {
        if (!compiled->constraints[i].by_provider)
            tenon_limitations_add(arena, &local, compiled->constraints[i].keyword);
    }
    if (model_test->mode != compiled->mode)
        tenon_limitations_add(
            arena, lines,
            tenon_arena_printf(arena, "the provider turned down %s mode, so %s mode is used",
                               tenon_mode_name(compiled->mode), tenon_mode_name(model_test->mode)));
    else if (model_test->unenforced)
        tenon_limitations_add(arena, lines,
                              "the provider takes a strict schema, but does not always enforce it");
    else if (!compiled->strict)
        tenon_limitations_add(arena, lines,
                              "the provider enforces nothing; tenon checks the whole schema");
    else if (local.len > 0)
        tenon_limitations_add(arena, lines,
                              tenon_arena_printf(arena, "checked by tenon, not by the provider: %s",
                                                 tenon_names_joined(arena, &local)));
    for (size_t i = 0; i < prepared->warnings.count; i++)
        tenon_limitations_add(arena, lines, prepared->warnings.items[i].message);
}

/* Records go into git, so these quote nothing that a model or a provider wrote. */
static tenon_json limitations(const tenon_model_test *model_test)
{
    static const char *const unexercised[] = {
        [TENON_TEST_PRESSURE] = "the provider rejected a pressure prompt",
        [TENON_TEST_TRUNCATION] = "a token cap did not cut the reply, so truncation was not seen",
        [TENON_TEST_MALFORMED] = "the provider answers a request that has no messages",
        [TENON_TEST_STREAMED] = "the provider rejected a streamed call",
    };
    tenon_arena *arena = model_test->arena;
    tenon_json lines = tenon_json_array();
    add_compiler_limits(&lines, model_test);
    if (!signals_refusal(model_test))
        tenon_limitations_add(arena, &lines,
                              "a refusal has no signal, so it is reported as invalid");
    if (only_streams_fail(model_test))
        tenon_limitations_add(arena, &lines, "no streamed call gave a valid answer");
    if (model_test->tools == TENON_TOOLS_REJECTED)
        tenon_limitations_add(arena, &lines, "the provider rejected a tool call");
    if (model_test->tools == TENON_TOOLS_IGNORED)
        tenon_limitations_add(arena, &lines, "the model did not call the tool that it was given");
    if (tenon_contract_has_one_test_input(model_test->base->contract, arena))
        tenon_limitations_add(arena, &lines, "it was tested on only one input");
    for (size_t i = model_test->first_live; i < model_test->cases.count; i++) {
        const tenon_test_case *item = &model_test->cases.items[i];
        if (item->unexercised > 0 && item->kind != TENON_TEST_TOOL_CALL)
            tenon_limitations_add(arena, &lines, unexercised[item->kind]);
        else if (item->kind == TENON_TEST_PRESSURE && item->valid_at_once < item->passed)
            tenon_limitations_add(arena, &lines,
                                  tenon_arena_printf(arena,
                                                     "%s: %lld of %lld were valid without a repair",
                                                     item->name, (long long)item->valid_at_once,
                                                     (long long)item->passed));
    }
    return lines;
}

static void put_figures(tenon_json *record, tenon_model_test *model_test)
{
    tenon_arena *arena = model_test->arena;
    int64_t samples = model_test->samples;
    int64_t pressure_runs = 0;
    int64_t valid_at_once = 0;
    for (size_t i = 0; i < model_test->cases.count; i++) {
        const tenon_test_case *item = &model_test->cases.items[i];
        pressure_runs += item->kind == TENON_TEST_PRESSURE ? item->passed : 0;
        valid_at_once += item->kind == TENON_TEST_PRESSURE ? item->valid_at_once : 0;
    }
    tenon_put_count(arena, record, "samples", samples);
    tenon_put_count(arena, record, "passed", model_test->passed);
    tenon_put_rate(arena, record, "pass_rate", model_test->passed, samples);
    tenon_put_interval(arena, record, "pass_rate_interval", model_test->passed, samples);
    tenon_put_count(arena, record, "passed_without_repair", model_test->passed_without_repair);
    tenon_put_rate(arena, record, "first_pass_rate", model_test->passed_without_repair, samples);
    tenon_put_interval(arena, record, "first_pass_rate_interval", model_test->passed_without_repair,
                       samples);
    tenon_put_count(arena, record, "valid", model_test->valid);
    tenon_put_count(arena, record, "unusable", model_test->unusable);
    tenon_put_count(arena, record, "pressure_samples", pressure_runs);
    tenon_put_rate(arena, record, "pressure_held_rate", valid_at_once, pressure_runs);
    double review_cost = model_test->base->policy.review_cost_usd;
    tenon_put_dollars(arena, record, "cost_usd", samples > 0 ? model_test->cost_usd : -1);
    tenon_put_dollars(arena, record, "review_cost_usd", review_cost);
    tenon_put_dollars(arena, record, "cost_per_valid_usd",
                      tenon_cost_per_valid(model_test->cost_usd, model_test->unusable, review_cost,
                                           model_test->valid));
    tenon_put_latencies(arena, record, &model_test->latencies);
}

/* The command-line options of the test, so that a listing can judge freshness with the same ones.
 */
static tenon_json overrides(const tenon_model_test *model_test)
{
    tenon_arena *arena = model_test->arena;
    const tenon_request *base = model_test->base;
    const tenon_policy *written = &base->contract->policy;
    tenon_json given = tenon_json_object();
    if (base->base_url)
        tenon_json_set(arena, &given, "base_url", tenon_json_boolean(true));
    if (base->params.len > 0)
        tenon_json_set(arena, &given, "params", base->params);
    if (base->policy.mode != written->mode)
        tenon_json_set(arena, &given, "mode",
                       tenon_json_literal(tenon_mode_name(base->policy.mode)));
    if (tenon_policy_overrides_cap(&base->policy, written))
        tenon_put_count(arena, &given, "max_output_tokens", base->policy.max_output_tokens);
    return given;
}

tenon_test_verdict tenon_model_test_conclude(tenon_json *record, tenon_model_test *model_test,
                                             int64_t unix_ms)
{
    static const char *const verdicts[] = {
        [TENON_TEST_QUALIFIED] = "qualified",
        [TENON_TEST_FAILED] = "failed",
        [TENON_TEST_UNPROVEN] = "unproven",
        [TENON_TEST_INCONCLUSIVE] = "inconclusive",
    };
    tenon_arena *arena = model_test->arena;
    const tenon_contract *contract = model_test->base->contract;
    decision given = decide(model_test);
    *record = tenon_json_object();
    tenon_put_count(arena, record, "format", TENON_MATRIX_FORMAT);
    const char *const names[][2] = {
        {"workflow", contract->workflow},     {"schema_version", contract->version},
        {"model", model_test->model.id},      {"mode", tenon_mode_name(model_test->mode)},
        {"verdict", verdicts[given.verdict]}, {"reason", given.reason},
    };
    for (size_t i = 0; i < TENON_COUNT(names); i++)
        tenon_json_set(arena, record, names[i][0], tenon_json_literal(names[i][1]));
    tenon_json_set(arena, record, "tested_at", tenon_store_table_time_json(arena, unix_ms));
    tenon_json_set(arena, record, "contract_tests_passed",
                   tenon_json_boolean(given.verdict == TENON_TEST_QUALIFIED));
    tenon_json sources = put_abilities(record, model_test);
    tenon_json_set(arena, record, "ability_sources", sources);
    tenon_json found = limitations(model_test);
    tenon_json_set(arena, record, "known_limitations", found);
    tenon_json_set(arena, record, "generated_limitations", tenon_json_copy(arena, &found));
    put_figures(record, model_test);
    tenon_json_set(arena, record, "response_models", model_test->response_models);
    tenon_put_count(arena, record, "repair", model_test->base->policy.repair);
    if (model_test->token_cap > 0)
        tenon_put_count(arena, record, "token_cap", model_test->token_cap);
    tenon_basis_write(record, arena, &model_test->target.basis, &model_test->target.params,
                      &model_test->base->policy);
    tenon_json_set(arena, record, "overrides", overrides(model_test));
    return given.verdict;
}

static const char *result_of(const tenon_test_case *item)
{
    if (item->skip_reason)
        return "not_applicable";
    if (item->wrong > 0)
        return "wrong_status";
    if (item->missed > 0)
        return "failed";
    if (item->passed > 0)
        return "passed";
    return item->outages > 0 ? "inconclusive" : item->unexercised > 0 ? "not_exercised" : "not_run";
}

tenon_json tenon_model_test_cases_json(const tenon_model_test *model_test)
{
    static const char *const groups[] = {
        [TENON_TEST_OFFLINE] = "offline",    [TENON_TEST_ORDINARY] = "tests",
        [TENON_TEST_PRESSURE] = "pressure",  [TENON_TEST_TRUNCATION] = "protocol",
        [TENON_TEST_MALFORMED] = "protocol", [TENON_TEST_STREAMED] = "protocol",
        [TENON_TEST_TOOL_CALL] = "protocol",
    };
    tenon_arena *arena = model_test->arena;
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < model_test->cases.count; i++) {
        const tenon_test_case *item = &model_test->cases.items[i];
        tenon_json entry = tenon_json_object();
        tenon_json_set(arena, &entry, "group", tenon_json_literal(groups[item->kind]));
        tenon_json_set(arena, &entry, "name", tenon_json_literal(item->name));
        tenon_json_set(arena, &entry, "result", tenon_json_literal(result_of(item)));
        tenon_put_count(arena, &entry, "runs",
                        item->passed + item->missed + item->wrong + item->unexercised +
                            item->outages);
        tenon_put_count(arena, &entry, "passed", item->passed);
        if (item->kind == TENON_TEST_PRESSURE)
            tenon_put_count(arena, &entry, "held", item->valid_at_once);
        tenon_json_set(arena, &entry, "detail",
                       tenon_json_literal(item->skip_reason ? item->skip_reason : item->detail));
        tenon_json_append(arena, &list, entry);
    }
    return list;
}
