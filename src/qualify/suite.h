/* Contract tests from start to end: it plans them for each model, runs them and records the
 * verdicts. `tenon test` and the public API both use it. */
#ifndef TENON_QUALIFY_SUITE_H
#define TENON_QUALIFY_SUITE_H

#include "batch/scheduler.h"
#include "qualify/model_test.h"

enum {
    TENON_SUITE_MOST_RUNS = 1000000
};

typedef struct tenon_suite_entry {
    tenon_model_test test;
    const char *path; /* of its contract's file, or NULL */
    bool concluded;   /* which sets the next two */
    tenon_test_verdict verdict;
    bool out_of_money;
} tenon_suite_entry;

/** The caller sets the members down to `data`. */
typedef struct tenon_suite {
    tenon_arena *arena;
    tenon_scheduler *scheduler; /* with its client and limits */
    bool offline;
    int64_t runs; /* 0 for the default */
    /* Runs `work` on the scheduler, and sets `interrupted` if the user stopped it. */
    tenon_status (*drive)(struct tenon_suite *suite, const tenon_work *work, tenon_error *err);
    void (*notice)(void *data, const char *message);
    /* Optional. Called before a model's first live call, and after each call is graded. */
    void (*on_start)(const struct tenon_suite *suite, const tenon_model_test *test);
    void (*on_graded)(const struct tenon_suite *suite);
    void *data;

    bool interrupted;
    size_t calls; /* that were made or are still planned */
    size_t passed;
    size_t failed;
    struct {
        tenon_suite_entry *items;
        size_t count;
        size_t capacity;
    } entries;
    tenon_model_test *current;
    bool first_call_only;
} tenon_suite;

/** Plan the tests of each model of `base`, which must outlive the suite. `path` is the file that
 * its contract was read from, or NULL. Nothing is called yet. */
tenon_status tenon_suite_add(tenon_suite *suite, const tenon_request *base, const char *path,
                             tenon_error *err);

/** Give a list with the result of each model. After a failure it has those that were paid for. */
tenon_status tenon_suite_run(tenon_json *results, tenon_suite *suite, tenon_error *err);

#endif
