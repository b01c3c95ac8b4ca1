/* Contract tests for programs. */
#include "api/text.h"
#include "contract/snapshot.h"
#include "qualify/suite.h"

typedef struct caller {
    tenon_suite *suite;
    tenon_test_callback callback;
    void *data;
} caller;

static void tell(void *data, const char *notice)
{
    caller *to = data;
    if (to->callback && to->callback(notice, to->data) != 0)
        to->suite->interrupted = true;
}

static void observe(tenon_scheduler *scheduler, void *data)
{
    caller *to = data;
    tell(to, NULL);
    if (to->suite->interrupted)
        tenon_scheduler_stop(scheduler, 0);
}

static tenon_status drive(tenon_suite *suite, const tenon_work *work, tenon_error *err)
{
    return tenon_scheduler_run(suite->scheduler, work, err);
}

tenon_status tenon_client_test(char **out, tenon_client *client, const tenon_request *request,
                               int runs, size_t concurrency, double max_cost_usd,
                               tenon_test_callback callback, void *data, tenon_error *err)
{
    *out = NULL;
    if (runs < -1 || runs > TENON_SUITE_MOST_RUNS)
        return tenon_fail(err, TENON_ERR_USAGE, "runs is at most %d", TENON_SUITE_MOST_RUNS);
    if (concurrency == 0 || !(max_cost_usd >= 0))
        return tenon_fail(err, TENON_ERR_USAGE,
                          "concurrency is at least 1, and a cost is not negative");
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_error cause = {0};
    caller to = {.callback = callback, .data = data};
    tenon_scheduler scheduler = {.client = client,
                                 .limiter = TENON_LIMITER(concurrency),
                                 .observe = observe,
                                 .observer_data = &to};
    scheduler.limiter.limit_usd = max_cost_usd;
    tenon_suite suite = {.arena = &arena,
                         .scheduler = &scheduler,
                         .offline = runs < 0,
                         .runs = runs < 0 ? 0 : runs,
                         .drive = drive,
                         .notice = tell,
                         .data = &to};
    to.suite = &suite;
    const tenon_contract *contract = request->contract;
    const char *path = tenon_contract_is_in_memory(contract) ? NULL : contract->source->name;
    tenon_json results = tenon_json_array();
    tenon_status status = tenon_suite_add(&suite, request, path, &cause);
    if (status == TENON_OK)
        status = tenon_suite_run(&results, &suite, &cause);
    if (status != TENON_OK)
        tenon_error_set(err, status, "%s", cause.message);
    return tenon_text_finish(out, status, &arena, &results, err);
}
