/* From a trial's counts to its verdict and its record. */
#include "qualify/envelope.h"
#include "qualify/limitations.h"
#include "qualify/trial.h"
#include "store/table.h"

typedef struct ruling {
    tenon_trial_verdict verdict;
    const char *reason;
} ruling;

static const tenon_test_case *first_wrong(const tenon_trial *trial)
{
    for (size_t i = 0; i < trial->cases.count; i++) {
        if (trial->cases.items[i].wrong > 0)
            return &trial->cases.items[i];
    }
    return NULL;
}

static const char *first_outage(const tenon_trial *trial)
{
    for (size_t i = 0; i < trial->cases.count; i++) {
        const tenon_test_case *item = &trial->cases.items[i];
        if (item->kind == TENON_TEST_ORDINARY && item->down > 0)
            return item->missed > 0 ? "the provider failed at times" : item->detail;
    }
    return NULL;
}

static ruling rule(const tenon_trial *trial)
{
    tenon_arena *arena = trial->arena;
    const tenon_policy *policy = &trial->base->policy;
    const tenon_test_case *wrong = first_wrong(trial);
    if (wrong)
        return (ruling){TENON_TRIAL_FAILED, tenon_arena_printf(arena, "%s gave a wrong status: %s",
                                                               wrong->name, wrong->detail)};
    if (trial->runs == 0)
        return (ruling){TENON_TRIAL_UNPROVEN,
                        "the offline layer passed, which alone qualifies nothing"};

    int64_t planned = trial->runs * (int64_t)trial->base->contract->test_count;
    int64_t misses = trial->samples - trial->passed;
    bool enough = !trial->halted && trial->samples >= policy->min_samples;
    /* Short of that, it fails only if passing every call that is missing could not have saved it.
     */
    int64_t judged = enough ? trial->samples : planned;
    const char *score = tenon_arena_printf(arena, "%lld of %lld ordinary calls passed",
                                           (long long)trial->passed, (long long)trial->samples);
    if (!tenon_rate_reaches(judged - misses, judged, policy->min_pass_rate))
        return (ruling){TENON_TRIAL_FAILED,
                        tenon_arena_printf(arena, "%s, and min_pass_rate is %s", score,
                                           tenon_show_rate(arena, policy->min_pass_rate))};
    if (enough && trial->valid == 0 && policy->min_pass_rate > 0)
        return (ruling){TENON_TRIAL_UNPROVEN,
                        "no ordinary call gave a valid answer; add a test that expects one"};
    if (enough)
        return (ruling){TENON_TRIAL_QUALIFIED, score};
    const char *outage = trial->halted ? trial->halted : first_outage(trial);
    if (outage)
        return (ruling){TENON_TRIAL_INCONCLUSIVE, outage};
    if (planned == 0)
        return (ruling){TENON_TRIAL_UNPROVEN,
                        "the contract has no `tests`, and generated cases alone qualify nothing"};
    return (ruling){TENON_TRIAL_UNPROVEN,
                    tenon_arena_printf(arena, "%s, but min_samples is %lld; leave out --runs",
                                       score, (long long)policy->min_samples)};
}

typedef struct ability {
    const char *name;
    bool has;
    bool observed;
} ability;

static bool signals_refusal(const tenon_trial *trial)
{
    const tenon_provider *provider = trial->subject.prepared->model->provider;
    return tenon_envelope_signals_refusal(tenon_envelope_find(provider->wire));
}

/* Where whole replies are invalid too, the stream is not to blame. */
static bool only_streams_fail(const tenon_trial *trial)
{
    return !trial->streams && trial->garbles_streams && trial->valid > 0 && trial->unusable == 0;
}

static tenon_json put_abilities(tenon_json *record, const tenon_trial *trial)
{
    const tenon_model *model = trial->subject.prepared->model;
    const tenon_compiled *compiled = trial->subject.prepared->compiled;
    bool turned_down = trial->mode != compiled->mode;
    bool tried_strict = compiled->strict && (turned_down || trial->unenforced || trial->answered);
    bool kept_strict = !turned_down && !trial->unenforced;
    bool lists_strict = model->modes & TENON_MODE_SCHEMA && model->schema_dialect;
    bool called_tool = trial->mode == TENON_MODE_TOOL && trial->answered;
    bool refused_tool = compiled->mode == TENON_MODE_TOOL && turned_down;
    bool bad_streams = trial->refuses_streams || only_streams_fail(trial);
    const ability abilities[] = {
        {"supports_strict_schema", tried_strict ? kept_strict : lists_strict, tried_strict},
        {"supports_tool_calling", called_tool || (!refused_tool && model->modes & TENON_MODE_TOOL),
         called_tool || refused_tool},
        {"supports_streaming_structured_output", trial->streams || !bad_streams,
         trial->streams || bad_streams},
        {"refusal_signal_normalized", trial->saw_refusal || signals_refusal(trial),
         trial->saw_refusal},
    };
    tenon_json sources = tenon_json_object();
    for (const ability *at = abilities; at < abilities + TENON_COUNT(abilities); at++) {
        tenon_json_set(trial->arena, record, at->name, tenon_json_boolean(at->has));
        tenon_json_set(trial->arena, &sources, at->name,
                       tenon_json_literal(at->observed ? "observed" : "catalog"));
    }
    return sources;
}

static void add_compiler_limits(tenon_json *lines, const tenon_trial *trial)
{
    tenon_arena *arena = trial->arena;
    const tenon_prepared *prepared = trial->subject.prepared;
    const tenon_compiled *compiled = prepared->compiled;
    tenon_json local = tenon_json_array();
    for (size_t i = 0; i < compiled->constraint_count; i++) {
        if (!compiled->constraints[i].by_provider)
            tenon_limitations_add(arena, &local, compiled->constraints[i].keyword);
    }
    if (trial->mode != compiled->mode)
        tenon_limitations_add(
            arena, lines,
            tenon_arena_printf(arena, "the provider turned down %s mode, so %s mode is used",
                               tenon_mode_name(compiled->mode), tenon_mode_name(trial->mode)));
    else if (trial->unenforced)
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
static tenon_json limitations(const tenon_trial *trial)
{
    static const char *const unexercised[] = {
        [TENON_TEST_PRESSURE] = "the provider rejected a pressure prompt",
        [TENON_TEST_TRUNCATION] = "a token cap did not cut the reply, so truncation was not seen",
        [TENON_TEST_MALFORMED] = "the provider answers a request that has no messages",
        [TENON_TEST_STREAMED] = "the provider rejected a streamed call",
    };
    tenon_arena *arena = trial->arena;
    tenon_json lines = tenon_json_array();
    add_compiler_limits(&lines, trial);
    if (!signals_refusal(trial))
        tenon_limitations_add(arena, &lines,
                              "a refusal has no signal, so it is reported as invalid");
    if (only_streams_fail(trial))
        tenon_limitations_add(arena, &lines, "no streamed call gave a valid answer");
    for (size_t i = trial->first_live; i < trial->cases.count; i++) {
        const tenon_test_case *item = &trial->cases.items[i];
        if (item->unexercised > 0)
            tenon_limitations_add(arena, &lines, unexercised[item->kind]);
        else if (item->kind == TENON_TEST_PRESSURE && item->held < item->passed)
            tenon_limitations_add(arena, &lines,
                                  tenon_arena_printf(arena, "%s: %lld of %lld held", item->name,
                                                     (long long)item->held,
                                                     (long long)item->passed));
    }
    return lines;
}

static void put_figures(tenon_json *record, tenon_trial *trial)
{
    tenon_arena *arena = trial->arena;
    int64_t samples = trial->samples;
    int64_t pressed = 0;
    int64_t held = 0;
    for (size_t i = 0; i < trial->cases.count; i++) {
        const tenon_test_case *item = &trial->cases.items[i];
        pressed += item->kind == TENON_TEST_PRESSURE ? item->passed : 0;
        held += item->kind == TENON_TEST_PRESSURE ? item->held : 0;
    }
    tenon_put_count(arena, record, "samples", samples);
    tenon_put_count(arena, record, "passed", trial->passed);
    tenon_put_rate(arena, record, "pass_rate", trial->passed, samples);
    tenon_put_interval(arena, record, "pass_rate_interval", trial->passed, samples);
    tenon_put_count(arena, record, "passed_without_repair", trial->passed_without_repair);
    tenon_put_rate(arena, record, "first_pass_rate", trial->passed_without_repair, samples);
    tenon_put_interval(arena, record, "first_pass_rate_interval", trial->passed_without_repair,
                       samples);
    tenon_put_count(arena, record, "valid", trial->valid);
    tenon_put_count(arena, record, "unusable", trial->unusable);
    tenon_put_count(arena, record, "pressure_samples", pressed);
    tenon_put_rate(arena, record, "pressure_held_rate", held, pressed);
    double review_cost = trial->base->policy.review_cost_usd;
    tenon_put_dollars(arena, record, "cost_usd", samples > 0 ? trial->cost_usd : -1);
    tenon_put_dollars(arena, record, "review_cost_usd", review_cost);
    tenon_put_dollars(
        arena, record, "cost_per_valid_usd",
        tenon_cost_per_valid(trial->cost_usd, trial->unusable, review_cost, trial->valid));
    tenon_put_latencies(arena, record, &trial->latencies);
}

/* What the command line laid over the contract, so that freshness can be judged the same way. */
static tenon_json overrides(const tenon_trial *trial)
{
    tenon_arena *arena = trial->arena;
    const tenon_request *base = trial->base;
    const tenon_policy *written = &base->contract->policy;
    tenon_json laid = tenon_json_object();
    if (base->base_url)
        tenon_json_set(arena, &laid, "base_url", tenon_json_boolean(true));
    if (base->params.len > 0)
        tenon_json_set(arena, &laid, "params", base->params);
    if (base->policy.mode != written->mode)
        tenon_json_set(arena, &laid, "mode",
                       tenon_json_literal(tenon_mode_name(base->policy.mode)));
    if (tenon_policy_overrides_cap(&base->policy, written))
        tenon_put_count(arena, &laid, "max_output_tokens", base->policy.max_output_tokens);
    return laid;
}

tenon_trial_verdict tenon_trial_conclude(tenon_json *record, tenon_trial *trial, int64_t unix_ms)
{
    static const char *const verdicts[] = {
        [TENON_TRIAL_QUALIFIED] = "qualified",
        [TENON_TRIAL_FAILED] = "failed",
        [TENON_TRIAL_UNPROVEN] = "unproven",
        [TENON_TRIAL_INCONCLUSIVE] = "inconclusive",
    };
    tenon_arena *arena = trial->arena;
    const tenon_contract *contract = trial->base->contract;
    ruling given = rule(trial);
    *record = tenon_json_object();
    tenon_put_count(arena, record, "format", TENON_MATRIX_FORMAT);
    const char *const names[][2] = {
        {"workflow", contract->name},         {"schema_version", contract->version},
        {"model", trial->model.id},           {"mode", tenon_mode_name(trial->mode)},
        {"verdict", verdicts[given.verdict]}, {"reason", given.reason},
    };
    for (size_t i = 0; i < TENON_COUNT(names); i++)
        tenon_json_set(arena, record, names[i][0], tenon_json_literal(names[i][1]));
    tenon_json_set(arena, record, "tested_at", tenon_table_time_json(arena, unix_ms));
    tenon_json_set(arena, record, "contract_tests_passed",
                   tenon_json_boolean(given.verdict == TENON_TRIAL_QUALIFIED));
    tenon_json sources = put_abilities(record, trial);
    tenon_json_set(arena, record, "ability_sources", sources);
    tenon_json found = limitations(trial);
    tenon_json_set(arena, record, "known_limitations", found);
    tenon_json_set(arena, record, "generated_limitations", tenon_json_copy(arena, &found));
    put_figures(record, trial);
    tenon_json_set(arena, record, "response_models", trial->response_models);
    tenon_put_count(arena, record, "repair", trial->base->policy.repair);
    if (trial->token_cap > 0)
        tenon_put_count(arena, record, "token_cap", trial->token_cap);
    tenon_basis_write(record, arena, &trial->subject.basis, &trial->subject.params,
                      &trial->base->policy);
    tenon_json_set(arena, record, "overrides", overrides(trial));
    return given.verdict;
}

static const char *result_of(const tenon_test_case *item)
{
    if (item->absence)
        return "not_applicable";
    if (item->wrong > 0)
        return "wrong_status";
    if (item->missed > 0)
        return "failed";
    if (item->passed > 0)
        return "passed";
    return item->down > 0 ? "inconclusive" : item->unexercised > 0 ? "not_exercised" : "not_run";
}

tenon_json tenon_trial_cases_json(const tenon_trial *trial)
{
    static const char *const groups[] = {
        [TENON_TEST_OFFLINE] = "offline",    [TENON_TEST_ORDINARY] = "tests",
        [TENON_TEST_PRESSURE] = "pressure",  [TENON_TEST_TRUNCATION] = "protocol",
        [TENON_TEST_MALFORMED] = "protocol", [TENON_TEST_STREAMED] = "protocol",
    };
    tenon_arena *arena = trial->arena;
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < trial->cases.count; i++) {
        const tenon_test_case *item = &trial->cases.items[i];
        tenon_json entry = tenon_json_object();
        tenon_json_set(arena, &entry, "group", tenon_json_literal(groups[item->kind]));
        tenon_json_set(arena, &entry, "name", tenon_json_literal(item->name));
        tenon_json_set(arena, &entry, "result", tenon_json_literal(result_of(item)));
        tenon_put_count(arena, &entry, "runs",
                        item->passed + item->missed + item->wrong + item->unexercised + item->down);
        tenon_put_count(arena, &entry, "passed", item->passed);
        if (item->kind == TENON_TEST_PRESSURE)
            tenon_put_count(arena, &entry, "held", item->held);
        tenon_json_set(arena, &entry, "detail",
                       tenon_json_literal(item->absence ? item->absence : item->detail));
        tenon_json_append(arena, &list, entry);
    }
    return list;
}
