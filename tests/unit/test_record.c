/* What only a program can ask of the cache and the log: callbacks, cancelling and late logging. */
#include "support/unit.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/client.h"
#include "request/request.h"
#include "store/log.h"
#include "support/server.h"

#define OK(call) assert_int_equal((call), TENON_OK)
#define ANSWERS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ONE "{\"n\":1}"

typedef struct fixture {
    char folder[32];
    char path[48];
    test_server server;
    tenon_store *store;
    tenon_client *client;
    tenon_request *request;
    tenon_result *result;
    tenon_buf log;
    int notices;
} fixture;

static void count_notice(void *data, const char *message)
{
    assert_non_null(strstr(message, "requests are not being logged"));
    ((fixture *)data)->notices++;
}

static void open_scene(fixture *f, const char *const *answers, const char *wait_ms)
{
    static const char text[] = "{schema: {required: [n]}, policy: {cache_seconds: 600, repair: 0}}";
    tenon_contract *contract;
    *f = (fixture){.folder = "/tmp/tenon-record-XXXXXX", .log = TENON_BUF_INIT};
    assert_non_null(mkdtemp(f->folder));
    snprintf(f->path, sizeof f->path, "%s/s.db", f->folder);
    setenv("TENON_STORE", f->path, 1);
    setenv("TENON_STORE_WAIT_MS", wait_ms, 1);
    test_server_start(&f->server, answers);
    OK(tenon_store_open(&f->store, &(tenon_store_options){f->path, 60000}, NULL));
    OK(tenon_client_new(&f->client, "/dev/null", NULL));
    tenon_client_on_notice(f->client, count_notice, f);
    OK(tenon_contract_parse(&contract, "count.yaml", text, strlen(text), NULL));
    OK(tenon_request_new(&f->request, contract, NULL));
    tenon_contract_free(contract);
    OK(tenon_request_set_input(f->request, "Count.", 6, NULL));
    OK(tenon_request_add_model(f->request, "openai-compatible/m", NULL));
    OK(tenon_request_set_base_url(f->request, f->server.url, NULL));
}

static tenon_status note_row(void *log, const tenon_log_row *row, tenon_error *err)
{
    (void)err;
    tenon_buf_printf(log, "%s:%s ", row->origin, row->status);
    return TENON_OK;
}

/* `log` is what the store must then hold, newest first; NULL leaves it unchecked. */
static void close_scene(fixture *f, const char *log)
{
    tenon_client_free(f->client);
    OK(tenon_log_each(f->store, &(tenon_store_filter){0}, note_row, &f->log, NULL));
    if (log)
        assert_string_equal(tenon_buf_str(&f->log).ptr, log);
    tenon_buf_release(&f->log);
    tenon_store_close(f->store);
    tenon_request_free(f->request);
    tenon_result_free(f->result);
    test_server_stop(&f->server);
    OK(remove(f->path));
    OK(remove(f->folder));
}

static const tenon_result *run(fixture *f)
{
    tenon_result_free(f->result);
    OK(tenon_client_run(&f->result, f->client, f->request, NULL));
    return f->result;
}

static const char *object_with(const char *output, const char *context, void *objection)
{
    (void)context;
    return strcmp(output, ONE) == 0 ? *(const char **)objection : NULL;
}

static void a_hit_is_put_to_the_callbacks(void **unused)
{
    (void)unused;
    fixture f;
    const char *advice = NULL;
    const char *objection = NULL;
    open_scene(&f, ANSWERS(ONE, ONE, "{\"n\":2}"), "60000");
    run(&f);
    OK(tenon_request_add_rule(f.request, "stock", 0, object_with, (void *)&objection, NULL));
    OK(tenon_request_add_rule(f.request, "even", TENON_RULE_ADVISORY, object_with, (void *)&advice,
                              NULL));
    assert_false(run(&f)->cached);
    advice = "it is odd";
    assert_true(run(&f)->cached);
    assert_non_null(strstr(tenon_result_json(f.result), "rule even: it is odd"));
    objection = "no longer in stock";
    assert_string_equal(tenon_result_output(run(&f)), "{\"n\":2}");
    assert_int_equal(f.server.calls, 3);
    close_scene(&f, NULL);
}

static void contract_tests_are_logged_but_never_cached_or_queued(void **unused)
{
    (void)unused;
    fixture f;
    open_scene(&f, ANSWERS(ONE, "{}"), "60000");
    OK(tenon_request_set_policy(f.request, "on_failure", "review", NULL));
    run(&f);
    f.request->origin = TENON_ORIGIN_TEST;
    assert_false(run(&f)->cached);
    assert_null(f.result->review_id);
    close_scene(&f, "test:invalid api:ok ");
}

static void a_call_that_is_cancelled_is_logged(void **unused)
{
    (void)unused;
    fixture f;
    tenon_task *task;
    open_scene(&f, ANSWERS(""), "60000");
    OK(tenon_client_submit(&task, f.client, f.request, NULL, NULL));
    while (f.server.calls == 0)
        poll(NULL, 0, 2);
    tenon_task_cancel(task);
    assert_int_equal(tenon_task_finish(&f.result, task, NULL), TENON_ERR_CANCELLED);
    close_scene(&f, "api:cancelled ");
}

static void with_late_logging_an_answer_does_not_wait_for_a_lock(void **unused)
{
    (void)unused;
    fixture f;
    open_scene(&f, ANSWERS(ONE), "600000");
    f.request->log_later = true;
    f.request->cache = TENON_CACHE_OFF;
    OK(tenon_store_begin(f.store, TENON_SURVIVES_KILL, NULL));
    assert_non_null(run(&f)->output);
    assert_non_null(run(&f)->output);
    OK(tenon_store_end(f.store, TENON_OK, NULL));
    close_scene(&f, "api:ok api:ok ");
    assert_int_equal(f.notices, 0);
}

static void rows_that_are_dropped_late_are_told_once(void **unused)
{
    (void)unused;
    fixture f;
    open_scene(&f, ANSWERS(ONE), "0");
    f.request->log_later = true;
    OK(tenon_store_begin(f.store, TENON_SURVIVES_KILL, NULL));
    for (int i = 0; i < 3; i++)
        assert_non_null(run(&f)->output);
    close_scene(&f, "");
    assert_int_equal(f.notices, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hit_is_put_to_the_callbacks),
        cmocka_unit_test(contract_tests_are_logged_but_never_cached_or_queued),
        cmocka_unit_test(a_call_that_is_cancelled_is_logged),
        cmocka_unit_test(with_late_logging_an_answer_does_not_wait_for_a_lock),
        cmocka_unit_test(rows_that_are_dropped_late_are_told_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
