/* Writing live answers and reading the flags back, with each allocation failing in turn. */
#include <stdio.h>
#include <stdlib.h>

#include "store/drift.h"
#include "store/driver.h"
#include "support/nomem.h"
#include "support/unit.h"

enum {
    FAILURES = 8 /* that make a model with a record of 20 out of 20 drift */
};

static const char other_key[] =
    "INSERT INTO api_keys (id, time, tenant, contracts, models, monitor, hash) "
    "VALUES ('k', 1, 'y', '[\"w\"]', '[]', 0, 'h')";

static tenon_status write_and_read(void *data)
{
    tenon_store *store = data;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_drift_event events[FAILURES];
    for (size_t i = 0; i < FAILURES; i++)
        events[i] = (tenon_drift_event){"x", TENON_DRIFT_FAILED};
    const tenon_drift_update update = {"w",      "p/m", 1,
                                       {20, 20}, "m-2", {events, FAILURES, FAILURES}};
    tenon_matrix_record record = {
        .workflow = "w", .schema_version = "1", .model = "p/m", .time = 1};
    bool changed;
    assert_int_equal(store->driver->script(store, "DELETE FROM drift", NULL), TENON_OK);
    tenon_status status = tenon_drift_write(&changed, store, &update, NULL);
    assert_int_equal(changed, status == TENON_OK);
    if (status == TENON_OK)
        status = tenon_drift_read(&(tenon_matrix){&record, 1, 1}, &arena, store, "w", NULL);
    if (status == TENON_OK) {
        const tenon_drift_flag *flag = tenon_drift_of(&record, &tenon_policy_default, "x");
        assert_true(flag && flag->evidence.total == FAILURES);
        assert_null(tenon_drift_of(&record, &tenon_policy_default, "y"));
        assert_true(record.drift && strcmp(record.drift->answering_as, "m-2") == 0);
    }
    tenon_arena_release(&arena);
    return status;
}

static void the_flags_are_whole_or_it_fails(void **state)
{
    (void)state;
    char folder[] = "/tmp/tenon-drift-XXXXXX";
    char path[sizeof folder + 8];
    tenon_store *store;
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/s.db", folder);
    assert_int_equal(tenon_store_open(&store, &(tenon_store_options){path, 50}, NULL), TENON_OK);
    assert_int_equal(store->driver->script(store, other_key, NULL), TENON_OK);
    /* The store keeps its prepared statements in an arena, which would remember a failure. */
    assert_int_equal(write_and_read(store), TENON_OK);
    fail_each_allocation(write_and_read, store);
    tenon_store_close(store);
    assert_int_equal(remove(path), 0);
    assert_int_equal(remove(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_flags_are_whole_or_it_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
