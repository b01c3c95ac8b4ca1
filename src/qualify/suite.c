#include "qualify/suite.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "client/client.h"
#include "client/discover.h"
#include "lint/report.h"
#include "net/clock.h"
#include "qualify/save.h"

#define NOTICE(suite, ...)                                                                         \
    (suite)->notice((suite)->data, tenon_arena_printf((suite)->arena, __VA_ARGS__))

static const tenon_config *config_of(const tenon_suite *suite)
{
    return tenon_client_config(suite->scheduler->client);
}

static tenon_status add_model(tenon_suite *suite, const tenon_request *base, const char *path,
                              const tenon_test_outputs *outputs, tenon_model_entry model,
                              tenon_error *err)
{
    tenon_arena *arena = suite->arena;
    tenon_json params = tenon_request_params_for(arena, base, &model);
    for (size_t i = 0; i < suite->entries.count; i++) {
        const tenon_model_test *earlier = &suite->entries.items[i].test;
        tenon_json its = tenon_request_params_for(arena, base, &earlier->model);
        if (earlier->base == base && strcmp(earlier->model.id, model.id) == 0 &&
            tenon_json_equal(&its, &params, arena))
            return TENON_OK;
    }
    tenon_test_runs runs = {suite->runs, suite->runs};
    if (suite->offline)
        runs = (tenon_test_runs){0};
    else if (suite->runs == 0)
        runs = tenon_model_test_default_runs(base);
    tenon_suite_entry *entry = TENON_PUSH(arena, &suite->entries);
    if (!entry)
        return tenon_fail_nomem(err);
    *entry = (tenon_suite_entry){.path = path};
    tenon_status status = tenon_model_test_open(&entry->test, arena, config_of(suite), base, model,
                                                outputs, runs, err);
    suite->calls += entry->test.call_count;
    if (status == TENON_OK && suite->scheduler->limiter.limit_usd > 0 && !suite->offline &&
        !entry->test.target.prepared->model->price.known)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "--max-cost needs a price for %s; give it one in the configuration",
                          model.id);
    return status;
}

/* The absolute path, or NULL if the contract came from a pipe and cannot be read again. */
static const char *lasting_path(tenon_arena *arena, const char *given)
{
    struct stat about;
    char *path = given && strcmp(given, "-") != 0 ? realpath(given, NULL) : NULL;
    bool lasts = path && stat(path, &about) == 0 && S_ISREG(about.st_mode);
    const char *kept = lasts ? tenon_arena_strdup(arena, path) : NULL;
    free(path);
    return kept;
}

tenon_status tenon_suite_add(tenon_suite *suite, const tenon_request *base, const char *path,
                             tenon_error *err)
{
    tenon_arena *arena = suite->arena;
    const tenon_config *config = config_of(suite);
    if (base->cache == TENON_CACHE_ONLY && !suite->offline)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "a live test uses no cache, and cache \"only\" forbids a call; run the "
                          "offline tests instead");
    tenon_model_list models =
        tenon_request_models(arena, base, config->catalog, config->default_model);
    tenon_test_outputs outputs;
    path = lasting_path(arena, path);
    tenon_status status = tenon_plan_check_base_url(base, &models, err);
    if (status == TENON_OK)
        status = tenon_test_outputs_make(&outputs, arena, base->contract, base->context, err);
    for (size_t i = 0; status == TENON_OK && i < models.count; i++)
        status = add_model(suite, base, path, &outputs, models.items[i], err);
    if (status != TENON_OK || models.count > 0)
        return status;
    tenon_discovery found = {0};
    status = tenon_discover_model(&found, arena, config, err);
    if (found.reason)
        NOTICE(suite, "no model is named, so %s is tested, as %s", found.model, found.reason);
    return status == TENON_OK
               ? add_model(suite, base, path, &outputs, (tenon_model_entry){.id = found.model}, err)
               : status;
}

static tenon_status next_call(tenon_request **out, void **tag, void *data, tenon_error *err)
{
    tenon_suite *suite = data;
    tenon_test_case *of = NULL;
    if (suite->first_call_only && suite->current->calls_made > 0)
        return TENON_OK;
    tenon_status status = tenon_model_test_next(out, &of, suite->current, err);
    *tag = of;
    return status;
}

static tenon_status grade_call(const tenon_result *result, void *tag, void *data, tenon_error *err)
{
    tenon_suite *suite = data;
    /* A model that cannot take a test's attachment has missed that test. */
    if (!result && err->status != TENON_ERR_INPUT)
        return err->status;
    bool went_well =
        tenon_model_test_grade(suite->current, tag, result, result ? NULL : err->message);
    *(went_well ? &suite->passed : &suite->failed) += 1;
    if (suite->on_graded)
        suite->on_graded(suite);
    return TENON_OK;
}

static bool has_stopped(const tenon_suite *suite)
{
    return suite->interrupted || suite->scheduler->out_of_money;
}

static void announce(const tenon_suite *suite, const tenon_model_test *test)
{
    const tenon_contract *contract = test->base->contract;
    if (test->stop_reason || has_stopped(suite))
        return;
    if (suite->on_start)
        suite->on_start(suite, test);
    if (tenon_contract_has_one_test_input(contract, suite->arena))
        NOTICE(suite,
               "warning: %s has only one test input, so its pass rate says nothing of other "
               "inputs; add more `tests`",
               contract->workflow);
}

static tenon_status run_live(tenon_suite *suite, tenon_model_test *test, tenon_error *err)
{
    const tenon_work work = {.next = next_call, .done = grade_call, .data = suite};
    tenon_status status = TENON_OK;
    announce(suite, test);
    suite->current = test;
    for (int first = 1; first >= 0 && status == TENON_OK && !has_stopped(suite); first--) {
        /* A rate limit that meets the very first call is an outage, and not this run's doing. */
        suite->first_call_only = first;
        suite->scheduler->waits_out_rate_limits = !first;
        status = suite->drive(suite, &work, err);
    }
    if (!test->stop_reason && test->calls_graded < test->call_count)
        test->stop_reason = suite->interrupted ? "it was interrupted" : "--max-cost was reached";
    suite->calls -= test->call_count - test->calls_graded;
    return status;
}

static tenon_status save(tenon_suite *suite, tenon_store *store, const tenon_suite_entry *entry,
                         tenon_json *record, tenon_error *err)
{
    bool saved;
    if (!store || entry->verdict == TENON_TEST_INCONCLUSIVE)
        return TENON_OK;
    tenon_status status =
        tenon_test_record_save(&saved, record, suite->arena, store, entry->path, err);
    if (status == TENON_OK && !saved)
        NOTICE(suite, "the matrix keeps its earlier record of %s", tenon_label(record, "model"));
    return status;
}

/* A list of sentences. The gateway refuses a contract with lint errors, whatever its tests say. */
static tenon_json serve_blockers(const tenon_suite *suite, const tenon_request *base)
{
    tenon_arena *arena = suite->arena;
    const tenon_config *config = config_of(suite);
    const tenon_lint_options options = {.catalog = config->catalog,
                                        .models = base->models.items,
                                        .model_count = base->models.count,
                                        .default_model = config->default_model};
    tenon_findings findings = {0};
    tenon_error error;
    tenon_json lines = tenon_json_array();
    if (tenon_lint(&findings, arena, base->contract, &options, &error) != TENON_OK)
        tenon_json_append(arena, &lines, tenon_json_string(arena, tenon_str_of(error.message)));
    for (size_t i = 0; i < findings.count; i++) {
        const tenon_finding *finding = &findings.items[i];
        if (finding->severity != TENON_SEVERITY_ERROR)
            continue;
        tenon_buf text = TENON_BUF_INIT;
        tenon_buf_printf(&text, "%s:%zu: ", finding->file, finding->position.line);
        tenon_finding_describe(&text, finding);
        tenon_buf_printf(&text, " [%s]", finding->rule->id);
        tenon_json_append(arena, &lines, tenon_json_literal(tenon_buf_finish(&text, arena).ptr));
    }
    return lines;
}

static tenon_status run_entries(tenon_json *results, tenon_suite *suite, tenon_store *store,
                                tenon_error *err)
{
    tenon_arena *arena = suite->arena;
    tenon_json blockers = tenon_json_array();
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < suite->entries.count; i++) {
        tenon_suite_entry *entry = &suite->entries.items[i];
        if (!suite->offline && (status = run_live(suite, &entry->test, err)) != TENON_OK)
            break;
        tenon_json record;
        entry->verdict = tenon_model_test_conclude(&record, &entry->test, tenon_clock_unix_ms());
        if ((status = tenon_arena_check(arena, err)) != TENON_OK)
            break;
        entry->concluded = true;
        entry->out_of_money = suite->scheduler->out_of_money;
        status = save(suite, store, entry, &record, err);
        tenon_json_set(arena, &record, "cases", tenon_model_test_cases_json(&entry->test));
        if (i == 0 || entry[-1].test.base != entry->test.base)
            blockers = serve_blockers(suite, entry->test.base);
        tenon_json_set(arena, &record, "serve_blockers", blockers);
        tenon_json_append(arena, results, record);
    }
    return status;
}

tenon_status tenon_suite_run(tenon_json *results, tenon_suite *suite, tenon_error *err)
{
    const tenon_config *config = config_of(suite);
    tenon_store *store = NULL;
    tenon_status status = TENON_OK;
    *results = tenon_json_array();
    if (!suite->offline && config->store)
        status = tenon_store_open(
            &store, &(tenon_store_options){config->store, config->store_wait_ms}, err);
    else if (!suite->offline)
        NOTICE(suite,
               "there is no store, so the results will not be recorded; set TENON_STORE to a file");
    if (status == TENON_OK)
        status = run_entries(results, suite, store, err);
    tenon_store_close(store);
    return status;
}
