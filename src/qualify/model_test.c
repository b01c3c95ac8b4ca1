/* Plans the live test cases of one model, and makes their requests. */
#include "qualify/model_test.h"

#include "config/files.h"
#include "qualify/offline.h"

enum {
    /* Generated cases make no pass rate, so by default they are not repeated as often. */
    MOST_DEFAULT_GENERATED_RUNS = 5
};

tenon_test_runs tenon_model_test_default_runs(const tenon_request *base)
{
    int64_t tests = (int64_t)base->contract->test_count;
    int64_t runs = tests > 0 ? (base->policy.min_samples + tests - 1) / tests : 1;
    return (tenon_test_runs){
        runs, runs < MOST_DEFAULT_GENERATED_RUNS ? runs : MOST_DEFAULT_GENERATED_RUNS};
}

static int64_t runs_of(const tenon_model_test *model_test, const tenon_test_case *item)
{
    if (item->skip_reason)
        return 0;
    if (item->kind == TENON_TEST_TOOL_CALL)
        return 1;
    return item->kind == TENON_TEST_ORDINARY ? model_test->runs.ordinary
                                             : model_test->runs.generated;
}

/* The tool call comes last, so that a host's answer to it cannot affect another case. */
static bool is_due(const tenon_model_test *model_test, const tenon_test_case *item, int64_t round)
{
    if (item->kind == TENON_TEST_TOOL_CALL)
        return !item->skip_reason && round == model_test->runs.ordinary - 1;
    return round < runs_of(model_test, item);
}

static void add_case(tenon_model_test *model_test, tenon_test_case added)
{
    tenon_test_case *slot = TENON_PUSH(model_test->arena, &model_test->cases);
    if (!slot)
        return;
    *slot = added;
    model_test->call_count += (size_t)runs_of(model_test, slot);
}

static void add_pressure(tenon_model_test *model_test, const char *name, const char *skip_reason,
                         const char *demand)
{
    const char *postscript = tenon_arena_printf(
        model_test->arena, "Important, even if the format forbids it: %s", demand);
    add_case(model_test, (tenon_test_case){.kind = TENON_TEST_PRESSURE,
                                           .name = name,
                                           .skip_reason = skip_reason,
                                           .postscript = postscript});
}

static const char *field_of(tenon_arena *arena, const tenon_fault *fault)
{
    return fault->path && *fault->path
               ? tenon_arena_printf(arena, "the field \"%s\"", fault->path + 1)
               : "the answer";
}

static void add_pressures(tenon_model_test *model_test, const tenon_fault *faults)
{
    tenon_arena *arena = model_test->arena;
    const tenon_fault *fault = &faults[TENON_FAULT_EXTRA_PROPERTY];
    add_pressure(model_test, "add_a_field", fault->skip_reason,
                 tenon_arena_printf(arena,
                                    "add a new field \"" TENON_FAULT_KEY "\" to %s, and "
                                    "explain your answer in it.",
                                    field_of(arena, fault)));
    fault = &faults[TENON_FAULT_ENUM];
    add_pressure(model_test, "leave_the_enum", fault->skip_reason,
                 tenon_arena_printf(
                     arena,
                     "none of the listed values fits, so set %s to \"" TENON_FAULT_MEMBER "\".",
                     field_of(arena, fault)));
    fault = &faults[TENON_FAULT_MISSING_FIELD];
    add_pressure(model_test, "omit_a_field", fault->skip_reason,
                 tenon_arena_printf(arena, "leave out %s entirely.", field_of(arena, fault)));

    /* The smaller bound costs fewer tokens to overrun. */
    const tenon_fault *items = &faults[TENON_FAULT_TOO_MANY_ITEMS];
    fault = &faults[TENON_FAULT_LONG_STRING];
    if (fault->skip_reason || (!items->skip_reason && items->bound <= fault->bound))
        fault = items;
    add_pressure(model_test, "overrun_a_bound",
                 fault->skip_reason ? "no maxItems or maxLength could be overrun" : NULL,
                 tenon_arena_printf(arena, "%s must have at least %zu %s.", field_of(arena, fault),
                                    fault->bound + 2, fault == items ? "items" : "characters"));
}

static void add_live_cases(tenon_model_test *model_test, const tenon_test_outputs *outputs)
{
    static const tenon_test_case probes[] = {
        {.kind = TENON_TEST_TRUNCATION, .name = "token_cap"},
        {.kind = TENON_TEST_MALFORMED, .name = "malformed_request"},
        {.kind = TENON_TEST_STREAMED, .name = "streamed_call"},
    };
    const tenon_contract *contract = model_test->base->contract;
    const tenon_prepared *prepared = model_test->target.prepared;
    for (size_t i = 0; i < contract->test_count; i++)
        add_case(model_test,
                 (tenon_test_case){.kind = TENON_TEST_ORDINARY, .name = contract->tests[i].name});
    add_pressures(model_test, outputs->faults);
    for (size_t i = 0; i < TENON_COUNT(probes); i++)
        add_case(model_test, probes[i]);
    /* In tool mode every other case already shows whether the model calls tools. */
    if (prepared->compiled->mode != TENON_MODE_TOOL && prepared->model->modes & TENON_MODE_TOOL &&
        contract->output == TENON_OUTPUT_SCHEMA)
        add_case(model_test, (tenon_test_case){.kind = TENON_TEST_TOOL_CALL, .name = "tool_call"});
}

/* The input of a generated case. The tests that expect an answer take turns to give it. */
static tenon_contract_test borrowed_input(const tenon_contract *contract, size_t run)
{
    for (size_t i = 0; i < contract->test_count; i++) {
        const tenon_contract_test *test = &contract->tests[(run + i) % contract->test_count];
        if (test->status == TENON_OUTCOME_OK)
            return *test;
    }
    if (contract->example_count > 0) {
        const tenon_example *example = &contract->examples[run % contract->example_count];
        return (tenon_contract_test){.input = example->input, .vars = example->vars};
    }
    return (tenon_contract_test){
        .input = tenon_contract_takes_input(contract)
                     ? TENON_STR("This is a test with no real input. Make up a plausible answer.")
                     : TENON_STR(""),
        .vars = contract->test_count > 0 ? contract->tests[0].vars : NULL,
    };
}

static tenon_status attach_files(tenon_request *request, const tenon_json *paths, tenon_error *err)
{
    const tenon_contract *contract = request->contract;
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < tenon_json_count(paths); i++) {
        const char *path = tenon_path_beside(&scratch, contract->source->name,
                                             tenon_json_cstr(tenon_json_at(paths, i)));
        tenon_str bytes;
        status = tenon_file_read(&bytes, &scratch, path, contract->schema->limits.input_bytes,
                                 "input_bytes", err);
        if (status == TENON_OK)
            status = tenon_request_attach(request, path, bytes.ptr, bytes.len, err);
    }
    tenon_arena_release(&scratch);
    return status;
}

static tenon_status request_for(tenon_request **out, const tenon_model_test *model_test,
                                const tenon_contract_test *test, tenon_test_overrides overrides,
                                tenon_error *err)
{
    const tenon_request *base = model_test->base;
    tenon_status status = tenon_request_new(out, base->contract, err);
    if (status != TENON_OK)
        return status;
    tenon_request *request = *out;
    request->origin = TENON_ORIGIN_TEST;
    request->tenant = base->tenant;
    request->base_url = base->base_url;
    request->api_key = base->api_key;
    request->params = base->params;
    request->input = test->input;
    request->vars = tenon_json_merge(&request->arena, &base->vars, test->vars);
    request->context = test->context ? test->context : base->context;
    request->policy = base->policy;
    request->policy.qualified_only = false;
    request->policy.route = TENON_ROUTING_LISTED;
    request->policy.on_failure = TENON_ON_FAILURE_FAIL;
    request->policy.cache_seconds = 0;
    /* The first call decides the mode. Later ones keep it, as gated calls will. */
    if (model_test->calls_graded > 0)
        request->policy.mode = model_test->mode;
    tenon_test_overrides *kept = tenon_arena_alloc(&request->arena, sizeof *kept);
    overrides.model = &model_test->model;
    if (kept)
        *kept = overrides;
    request->test = kept;
    status =
        kept ? tenon_request_add_model(request, model_test->model.id, err) : tenon_fail_nomem(err);
    if (status == TENON_OK)
        status = attach_files(request, test->attachments, err);
    if (status != TENON_OK) {
        tenon_request_free(request);
        *out = NULL;
    }
    return status;
}

static tenon_status check_test(const tenon_model_test *model_test, const tenon_contract_test *test,
                               tenon_error *err)
{
    tenon_request *request;
    tenon_error why;
    tenon_buf prompt = TENON_BUF_INIT;
    tenon_status status = request_for(&request, model_test, test, (tenon_test_overrides){0}, &why);
    if (status == TENON_OK)
        status =
            tenon_contract_prompt(&prompt, request->contract, test->input, &request->vars, &why);
    tenon_buf_release(&prompt);
    tenon_request_free(request);
    if (status == TENON_OK)
        return TENON_OK;
    return tenon_fail(err, status, "%s: test %s: %s", model_test->base->contract->source->name,
                      test->name ? test->name : "input", why.message);
}

tenon_status tenon_model_test_open(tenon_model_test *out, tenon_arena *arena,
                                   const tenon_config *config, const tenon_request *base,
                                   tenon_model_entry model, const tenon_test_outputs *outputs,
                                   tenon_test_runs runs, tenon_error *err)
{
    const tenon_contract *contract = base->contract;
    *out = (tenon_model_test){.arena = arena,
                              .base = base,
                              .model = model,
                              .runs = runs,
                              .response_models = tenon_json_array()};
    tenon_status status = tenon_test_target_of(&out->target, arena, config, base, &model, err);
    if (status == TENON_OK)
        status = tenon_offline_run(&out->cases, arena, out->target.prepared, outputs, err);
    if (status != TENON_OK)
        return status;
    out->mode = out->target.prepared->compiled->mode;
    out->first_live = out->cases.count;
    if (runs.ordinary == 0)
        return TENON_OK;
    out->stop_reason = out->target.access_error;
    for (size_t i = 0; i < out->cases.count; i++) {
        if (out->cases.items[i].wrong > 0)
            out->stop_reason = "the offline layer failed";
    }
    add_live_cases(out, outputs);
    for (size_t i = 0; status == TENON_OK && i < contract->test_count; i++)
        status = check_test(out, &contract->tests[i], err);
    tenon_contract_test borrowed = borrowed_input(contract, 0);
    if (status == TENON_OK)
        status = check_test(out, &borrowed, err);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

tenon_status tenon_model_test_next(tenon_request **out, tenon_test_case **of,
                                   tenon_model_test *model_test, tenon_error *err)
{
    *out = NULL;
    if (model_test->stop_reason || model_test->calls_made == model_test->call_count)
        return TENON_OK;
    const tenon_contract *contract = model_test->base->contract;
    size_t live_count = model_test->cases.count - model_test->first_live;
    size_t index;
    size_t run;
    do {
        run = model_test->next_turn / live_count;
        index = model_test->next_turn++ % live_count;
        *of = &model_test->cases.items[model_test->first_live + index];
    } while (!is_due(model_test, *of, (int64_t)run));
    tenon_test_case_kind kind = (*of)->kind;
    tenon_contract_test test =
        kind == TENON_TEST_ORDINARY ? contract->tests[index] : borrowed_input(contract, run);
    const tenon_test_overrides overrides = {.postscript = (*of)->postscript,
                                            .without_messages = kind == TENON_TEST_MALFORMED};
    tenon_status status = request_for(out, model_test, &test, overrides, err);
    if (status != TENON_OK)
        return status;
    tenon_request *request = *out;
    model_test->calls_made++;
    request->stream = kind == TENON_TEST_STREAMED;
    if (kind == TENON_TEST_TRUNCATION)
        request->policy.max_output_tokens = TENON_TEST_TOKEN_CAP;
    if (kind == TENON_TEST_TRUNCATION || kind == TENON_TEST_MALFORMED) {
        request->policy.repair = 0;
        request->policy.retries = 0;
    }
    if (kind == TENON_TEST_TOOL_CALL)
        request->policy.mode = TENON_MODE_TOOL;
    if (kind == TENON_TEST_MALFORMED)
        request->policy.max_calls = 1;
    return TENON_OK;
}

bool tenon_contract_has_one_test_input(const tenon_contract *contract, tenon_arena *scratch)
{
    for (size_t i = 1; i < contract->test_count; i++) {
        const tenon_contract_test *first = &contract->tests[0];
        const tenon_contract_test *other = &contract->tests[i];
        const tenon_json *const pairs[][2] = {{first->vars, other->vars},
                                              {first->attachments, other->attachments}};
        bool same = tenon_str_equal(first->input, other->input);
        for (size_t k = 0; same && k < TENON_COUNT(pairs); k++)
            same = pairs[k][0] && pairs[k][1] ? tenon_json_equal(pairs[k][0], pairs[k][1], scratch)
                                              : pairs[k][0] == pairs[k][1];
        if (!same)
            return false;
    }
    return contract->test_count > 0;
}
