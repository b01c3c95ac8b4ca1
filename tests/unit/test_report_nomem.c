/* Packing the log and reporting on it, with each allocation failing in turn. */
#include <stdio.h>
#include <stdlib.h>

#include "report/figures.h"
#include "report/requests.h"
#include "report/scan.h"
#include "support/arena.h"
#include "support/nomem.h"

#define ATTEMPTS                                                                                   \
    "'[{\"kind\":\"first\",\"provider\":\"p\",\"model\":\"a\",\"status\":\"invalid\","             \
    "\"cost_usd\":0.25,\"errors\":[{\"code\":\"c\",\"path\":\"/x\"}]},"                            \
    "{\"kind\":\"fallback\",\"provider\":\"p\",\"model\":\"b\",\"status\":\"ok\"}]'"
#define ROW(seq, status)                                                                           \
    "(" #seq ", '" #seq "', 60000, 'w', '1', '" status "', 0, 0, 0, 0, " ATTEMPTS ")"

/* The last row is past the first segment, so it stays unpacked. */
static const char rows[] =
    "INSERT INTO log (seq, id, time, workflow, schema_version, status, first_pass_valid, refusal, "
    "degraded, cached, attempts) VALUES " ROW(1, "ok") "," ROW(2, "rejected") "," ROW(5000, "ok");

static tenon_status pack_and_report(void *data)
{
    tenon_store *store = data;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_buf html = TENON_BUF_INIT;
    const tenon_report_options options = {.lists_choices = true};
    const tenon_request_search search = {.model = "p/a", .path = "/x", .limit = 1};
    tenon_json report;
    tenon_json list;
    int64_t packed;
    assert_int_equal(store->driver->script(store, "DELETE FROM log_segments", NULL), TENON_OK);
    tenon_status status = tenon_log_pack(&packed, store, 9, NULL);
    if (status == TENON_OK)
        status = tenon_report_build(&report, &arena, store, &options, NULL);
    if (status == TENON_OK)
        status = tenon_report_fragment(&html, &report, NULL);
    if (status == TENON_OK)
        status = tenon_report_requests(&list, &arena, store, &options, &search, NULL);
    if (status == TENON_OK) {
        assert_int_equal(packed, 1);
        assert_holds(html.data, "3 requests, 66.7% valid, 1 refused by tenon, at least $0.50");
        assert_holds(html.data, "<code>/x</code>");
        assert_true(tenon_figure(&list, "total") == 2);
        assert_string_equal(tenon_label(tenon_json_at(tenon_json_get(&list, "data"), 0), "id"),
                            "5000");
    }
    tenon_buf_release(&html);
    tenon_arena_release(&arena);
    return status;
}

static void a_report_is_whole_or_fails(void **state)
{
    (void)state;
    char folder[] = "/tmp/tenon-report-XXXXXX";
    char path[sizeof folder + 8];
    tenon_store *store;
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/s.db", folder);
    assert_int_equal(tenon_store_open(&store, &(tenon_store_options){path, 50}, NULL), TENON_OK);
    assert_int_equal(store->driver->script(store, rows, NULL), TENON_OK);
    /* The store keeps its prepared statements in an arena, which would remember a failure. */
    assert_int_equal(pack_and_report(store), TENON_OK);
    fail_each_allocation(pack_and_report, store);
    tenon_store_close(store);
    assert_int_equal(remove(path), 0);
    assert_int_equal(remove(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_is_whole_or_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
