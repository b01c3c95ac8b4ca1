/* On SQLite, or on the database that TENON_TEST_POSTGRES names, whose store it empties. */
#include "support/unit.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/cache.h"
#include "store/driver.h"
#include "store/log.h"
#include "store/queue.h"
#include "store/worker.h"
#include "json/writer.h"

typedef struct fixture {
    tenon_arena arena;
    char folder[32];
    tenon_store_options options;
    tenon_store *store;
    tenon_error err;
    int rows_made;
} fixture;

#define OK(call) assert_int_equal((call), TENON_OK)
#define COMMITTED(f, call)                                                                         \
    (OK(tenon_store_begin((f)->store, TENON_SURVIVES_KILL, &(f)->err)),                            \
     tenon_store_end((f)->store, (call), &(f)->err))

static void execute(tenon_store *store, const char *sql)
{
    OK(store->driver->query(store, &(tenon_query){.sql = sql}, NULL));
}

static bool on_postgres(void)
{
    return getenv("TENON_TEST_POSTGRES") != NULL;
}

static void close_and_remove_store(fixture *f)
{
    if (on_postgres())
        execute(f->store, "DROP SCHEMA tenon CASCADE");
    tenon_store_close(f->store);
    if (!on_postgres())
        OK(remove(f->options.location));
}

static int set_up(void **state)
{
    fixture *f = *state = calloc(1, sizeof *f);
    snprintf(f->folder, sizeof f->folder, "/tmp/tenon-store-XXXXXX");
    assert_non_null(mkdtemp(f->folder));
    f->options =
        (tenon_store_options){tenon_arena_printf(&f->arena, "%s/state/s.db", f->folder), 50};
    if (on_postgres()) {
        f->options.location = getenv("TENON_TEST_POSTGRES");
        OK(tenon_store_open(&f->store, &f->options, &f->err));
        close_and_remove_store(f);
    }
    return (int)tenon_store_open(&f->store, &f->options, &f->err);
}

static int tear_down(void **state)
{
    fixture *f = *state;
    tenon_store_close(f->store);
    static const char *const leftovers[] = {"/state/s.db", "/state/s.db-wal", "/state/s.db-shm",
                                            "/state", ""};
    for (size_t i = 0; i < TENON_COUNT(leftovers); i++)
        remove(tenon_arena_printf(&f->arena, "%s%s", f->folder, leftovers[i]));
    tenon_arena_release(&f->arena);
    free(f);
    return 0;
}

static tenon_log_row row_at(fixture *f, int64_t time)
{
    const char *id = tenon_arena_printf(&f->arena, "%d-%d", (int)getpid(), f->rows_made++);
    return (tenon_log_row){.id = id, .time = time, .tenant = "", .workflow = "w", .status = "ok"};
}

static tenon_status count_row(void *count, const tenon_log_row *row, tenon_error *err)
{
    (void)row;
    (void)err;
    ++*(int *)count;
    return TENON_OK;
}

static int count_rows(fixture *f, tenon_store_filter filter)
{
    int count = 0;
    OK(tenon_log_each(f->store, &filter, count_row, &count, &f->err));
    return count;
}

static void files_are_private(void **state)
{
    fixture *f = *state;
    static const char *const names[] = {"state", "state/s.db", "state/s.db-wal", "state/s.db-shm"};
    for (size_t i = 0; i < TENON_COUNT(names); i++) {
        struct stat info;
        OK(stat(tenon_arena_printf(&f->arena, "%s/%s", f->folder, names[i]), &info));
        assert_int_equal(info.st_mode & 0777, i == 0 ? 0700 : 0600);
    }
}

static tenon_status check_row(void *data, const tenon_log_row *row, tenon_error *err)
{
    (void)err;
    fixture *f = data;
    tenon_json json = tenon_log_row_json(&f->arena, row);
    const char *text = tenon_json_dump(&f->arena, &json).ptr;
    assert_non_null(strstr(text, "\"time\":\"2026-01-02T03:04:05.006Z\""));
    assert_non_null(strstr(text, "\"input_tokens\":null,\"cached_input_tokens\":0,"));
    assert_non_null(strstr(text, "\"cost_usd\":null"));
    assert_non_null(strstr(text, "\"refusal\":true,\"degraded\":false"));
    assert_non_null(strstr(text, "\"attempts\":[{\"kind\":\"first\"}]"));
    return TENON_OK;
}

static void what_is_unknown_stays_null(void **state)
{
    fixture *f = *state;
    tenon_log_row row = row_at(f, 1767323045006);
    row.input_tokens = -1;
    row.cost_usd = -1;
    row.refusal = true;
    row.attempts = "[{\"kind\":\"first\"}]";
    OK(COMMITTED(f, tenon_log_append(f->store, &row, &f->err)));
    assert_int_equal(count_rows(f, (tenon_store_filter){0}), 1);
    OK(tenon_log_each(f->store, &(tenon_store_filter){0}, check_row, f, &f->err));
}

static void the_log_is_filtered_and_pruned_in_rounds(void **state)
{
    fixture *f = *state;
    OK(tenon_store_begin(f->store, TENON_SURVIVES_KILL, &f->err));
    for (int time = 1; time <= 5000; time++) {
        tenon_log_row row = row_at(f, time);
        row.tenant = time % 5 == 0 ? "acme" : "";
        OK(tenon_log_append(f->store, &row, &f->err));
    }
    OK(tenon_store_end(f->store, TENON_OK, &f->err));
    assert_int_equal(count_rows(f, (tenon_store_filter){.tenant = "acme"}), 1000);
    assert_int_equal(count_rows(f, (tenon_store_filter){.tenant = ""}), 4000);
    assert_int_equal(count_rows(f, (tenon_store_filter){.workflow = "other"}), 0);
    assert_int_equal(count_rows(f, (tenon_store_filter){.since_ms = 11, .before_ms = 21}), 10);
    assert_int_equal(count_rows(f, (tenon_store_filter){.limit = 3}), 3);

    int64_t removed;
    OK(tenon_log_prune(&removed, f->store, &(tenon_store_filter){.before_ms = 4501}, &f->err));
    assert_int_equal(removed, 4500);
    assert_int_equal(count_rows(f, (tenon_store_filter){0}), 500);
}

static const char *cached(fixture *f, const char *tenant, int64_t now)
{
    tenon_cache_entry entry = {.tenant = tenant, .key = "k"};
    OK(tenon_cache_get(&entry, &f->arena, f->store, now, &f->err));
    return entry.reply;
}

static void cache_entries_expire_and_belong_to_a_tenant(void **state)
{
    fixture *f = *state;
    tenon_cache_entry entry = {.key = "k",
                               .time = 1,
                               .expires = 100,
                               .tenant = "acme",
                               .workflow = "w",
                               .format = "json",
                               .reply = "1"};
    OK(COMMITTED(f, tenon_cache_put(f->store, &entry, &f->err)));
    entry.reply = "22";
    OK(COMMITTED(f, tenon_cache_put(f->store, &entry, &f->err)));
    assert_string_equal(cached(f, "acme", 99), "22");
    assert_null(cached(f, "acme", 100));
    assert_null(cached(f, "", 99));

    tenon_json stats;
    tenon_store_filter all = {0};
    OK(tenon_cache_stats(&stats, &f->arena, f->store, &all, 100, &f->err));
    assert_string_equal(
        tenon_json_dump(&f->arena, &stats).ptr,
        "[{\"workflow\":\"w\",\"entries\":1,\"expired\":1,\"degraded\":0,\"bytes\":2}]");
    int64_t removed;
    OK(tenon_cache_prune(&removed, f->store, &all, 99, &f->err));
    assert_int_equal(removed, 0);
    OK(tenon_cache_prune(&removed, f->store, &all, 100, &f->err));
    assert_int_equal(removed, 1);
}

static tenon_case_row case_named(const char *id)
{
    return (tenon_case_row){.id = id,
                            .time = 1,
                            .tenant = "acme",
                            .workflow = "w",
                            .state = TENON_CASE_OPEN,
                            .contract_key = "c",
                            .details = "{}",
                            .snapshot = "[1]"};
}

static void a_case_is_decided_once_and_open_ones_are_never_pruned(void **state)
{
    fixture *f = *state;
    tenon_case_row first = case_named("a");
    tenon_case_row second = case_named("b");
    tenon_case_row found;
    OK(COMMITTED(f, tenon_queue_add(f->store, &first, &f->err)));
    OK(COMMITTED(f, tenon_queue_add(f->store, &second, &f->err)));
    assert_int_equal(tenon_queue_find(&found, &f->arena, f->store, "other", "a", &f->err),
                     TENON_ERR_USAGE);
    first.state = TENON_CASE_REJECTED;
    OK(COMMITTED(f, tenon_queue_decide(f->store, &first, &f->err)));
    assert_int_equal(COMMITTED(f, tenon_queue_decide(f->store, &first, &f->err)), TENON_ERR_USAGE);

    int64_t removed;
    OK(tenon_queue_prune(&removed, f->store, &(tenon_store_filter){0}, &f->err));
    assert_int_equal(removed, 1);
    OK(tenon_queue_find(&found, &f->arena, f->store, "acme", "b", &f->err));
    assert_string_equal(found.snapshot, "[1]");
}

/* Another connection, which keeps writers out until it is closed. */
static tenon_store *hold_lock(fixture *f)
{
    tenon_store *holder;
    OK(tenon_store_open(&holder, &f->options, &f->err));
    OK(tenon_store_begin(holder, TENON_SURVIVES_KILL, &f->err));
    if (on_postgres())
        execute(holder, "LOCK TABLE log IN EXCLUSIVE MODE");
    return holder;
}

static void release_lock(tenon_store *holder)
{
    OK(tenon_store_end(holder, TENON_OK, NULL));
    tenon_store_close(holder);
}

static void a_full_store_says_so_and_keeps_its_rows(void **state)
{
    fixture *f = *state;
    tenon_log_row row = row_at(f, 1);
    OK(COMMITTED(f, tenon_log_append(f->store, &row, &f->err)));
    /* A test cannot fill a server's disk, so there a trigger gives the same error. */
    execute(f->store,
            !on_postgres()
                ? "PRAGMA max_page_count = 1"
                : "DO $do$ BEGIN "
                  "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE "
                  "disk_full; END';"
                  "CREATE TRIGGER fill BEFORE INSERT ON log EXECUTE FUNCTION fill(); END $do$");
    row.attempts = tenon_arena_printf(&f->arena, "%100000s", "");
    assert_int_equal(COMMITTED(f, tenon_log_append(f->store, &row, &f->err)), TENON_ERR_STORE);
    assert_non_null(strstr(f->err.message, "is full"));
    assert_int_equal(count_rows(f, (tenon_store_filter){0}), 1);
}

static void an_upgrade_by_another_process_stops_writes(void **state)
{
    fixture *f = *state;
    tenon_store *newer = hold_lock(f);
    execute(newer,
            on_postgres() ? "UPDATE tenon_format SET format = 999" : "PRAGMA user_version = 999");
    release_lock(newer);
    assert_int_equal(tenon_store_begin(f->store, TENON_SURVIVES_KILL, &f->err),
                     TENON_ERR_STORE_TOO_NEW);
    assert_non_null(strstr(f->err.message, "newer release"));
    execute(f->store,
            on_postgres() ? "UPDATE tenon_format SET format = 1" : "PRAGMA user_version = 1");
}

static void a_url_is_refused_without_its_password(void **state)
{
    fixture *f = *state;
    tenon_store *store;
    tenon_store_options options = {.location = "mysql://me:hunter2@127.0.0.1/db"};
    assert_int_equal(tenon_store_open(&store, &options, &f->err), TENON_ERR_STORE);
    assert_non_null(strstr(f->err.message, "mysql:// stores are not supported"));
    assert_null(strstr(f->err.message, "hunter2"));
}

static void processes_race_to_create_one_store(void **state)
{
    enum {
        PROCESSES = 12
    };
    fixture *f = *state;
    int gate[2];
    close_and_remove_store(f);
    f->options.wait_ms = 30000;
    OK(pipe(gate));
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() != 0)
            continue;
        close(gate[1]);
        poll(&(struct pollfd){.fd = gate[0], .events = POLLIN}, 1, -1);
        tenon_log_row row = row_at(f, 1);
        bool wrote = tenon_store_open(&f->store, &f->options, &f->err) == TENON_OK &&
                     tenon_store_begin(f->store, TENON_SURVIVES_KILL, &f->err) == TENON_OK &&
                     tenon_store_end(f->store, tenon_log_append(f->store, &row, &f->err),
                                     &f->err) == TENON_OK;
        if (!wrote)
            fprintf(stderr, "%s\n", f->err.message);
        tenon_store_close(f->store);
        _exit(!wrote);
    }
    close(gate[0]);
    close(gate[1]);
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    OK(tenon_store_open(&f->store, &f->options, &f->err));
    assert_int_equal(count_rows(f, (tenon_store_filter){0}), PROCESSES);
}

typedef struct append_job {
    tenon_store_job job;
    tenon_log_row row;
    int completions;
    int runs;
} append_job;

static tenon_status run_append(tenon_store_job *job, tenon_store *store, tenon_error *err)
{
    return tenon_log_append(store, &((append_job *)job->data)->row, err);
}

static void count_completion(tenon_store_job *job)
{
    ((append_job *)job->data)->completions++;
}

static void ignore_wake(void *data)
{
    (void)data;
}

static tenon_store_worker *start_worker(fixture *f, size_t capacity)
{
    tenon_store_worker *worker;
    tenon_store_worker_options options = {f->options, capacity, ignore_wake, NULL};
    OK(tenon_store_worker_start(&worker, &options, &f->err));
    return worker;
}

static bool submit(fixture *f, tenon_store_worker *worker, append_job *append, const char *workflow)
{
    *append = (append_job){
        .job = {.run = run_append, .done = count_completion, .data = append, .writes = true},
        .row = row_at(f, 1)};
    append->row.workflow = workflow;
    return tenon_store_worker_submit(worker, &append->job);
}

static void the_queue_is_bounded_and_a_bad_job_fails_alone(void **state)
{
    enum {
        CAPACITY = 20,
        BAD = 10
    };
    fixture *f = *state;
    append_job jobs[CAPACITY + 1];
    f->options.wait_ms = 30000;
    tenon_store *holder = hold_lock(f); /* so that the jobs gather into a batch */
    tenon_store_worker *worker = start_worker(f, CAPACITY);
    for (int i = 0; i < CAPACITY; i++)
        assert_true(submit(f, worker, &jobs[i], i == BAD ? NULL : "w"));
    assert_false(submit(f, worker, &jobs[CAPACITY], "w"));
    assert_non_null(strstr(jobs[CAPACITY].job.error.message, "too slow"));
    release_lock(holder);
    tenon_store_worker_stop(worker);
    for (int i = 0; i < CAPACITY; i++) {
        assert_int_equal(jobs[i].completions, 1);
        assert_int_equal(jobs[i].job.status, i == BAD ? TENON_ERR_STORE : TENON_OK);
    }
    assert_int_equal(count_rows(f, (tenon_store_filter){0}), CAPACITY - 1);
}

static void the_worker_recovers_when_a_lock_is_released(void **state)
{
    fixture *f = *state;
    append_job append;
    tenon_store *holder = hold_lock(f);
    tenon_store_worker *worker = start_worker(f, 1);
    assert_true(submit(f, worker, &append, "w"));
    tenon_store_worker_drain(worker);
    assert_non_null(strstr(append.job.error.message, "is locked"));
    release_lock(holder);
    assert_true(submit(f, worker, &append, "w"));
    tenon_store_worker_stop(worker);
    OK(append.job.status);
    assert_int_equal(count_rows(f, (tenon_store_filter){0}), 1);
}

static tenon_status commit_and_lose_the_answer(tenon_store_job *job, tenon_store *store,
                                               tenon_error *err)
{
    append_job *append = job->data;
    tenon_case_row queued = case_named("a");
    OK(tenon_log_append(store, &append->row, err));
    OK(tenon_queue_add(store, &queued, err));
    if (append->runs++ > 0)
        return TENON_OK;
    execute(store, "COMMIT");
    return store->driver->query(
        store, &(tenon_query){.sql = "SELECT pg_terminate_backend(pg_backend_pid())"}, err);
}

static void a_commit_whose_answer_was_lost_is_not_doubled(void **state)
{
    fixture *f = *state;
    append_job append = {.job = {.run = commit_and_lose_the_answer,
                                 .done = count_completion,
                                 .data = &append,
                                 .writes = true},
                         .row = row_at(f, 1)};
    tenon_store_worker *worker = start_worker(f, 1);
    assert_true(tenon_store_worker_submit(worker, &append.job));
    tenon_store_worker_stop(worker);
    OK(append.job.status);
    assert_int_equal(append.runs, 2);
    assert_int_equal(count_rows(f, (tenon_store_filter){0}), 1);
}

static void pruning_spares_the_contract_of_a_case_being_queued(void **state)
{
    fixture *f = *state;
    tenon_case_row decided = case_named("a");
    tenon_case_row arriving = case_named("b");
    decided.state = TENON_CASE_REJECTED;
    OK(COMMITTED(f, tenon_queue_add(f->store, &decided, &f->err)));
    tenon_store *other = hold_lock(f);
    OK(tenon_queue_add(other, &arriving, &f->err));
    int64_t removed;
    assert_int_equal(tenon_queue_prune(&removed, f->store, &(tenon_store_filter){0}, &f->err),
                     TENON_ERR_STORE);
    release_lock(other);
    OK(tenon_queue_find(&arriving, &f->arena, f->store, NULL, "b", &f->err));
    assert_non_null(arriving.snapshot);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest of_a_file[] = {TEST(files_are_private)};
    const struct CMUnitTest of_a_server[] = {TEST(a_commit_whose_answer_was_lost_is_not_doubled)};
    const struct CMUnitTest tests[] = {
        TEST(pruning_spares_the_contract_of_a_case_being_queued),
        TEST(what_is_unknown_stays_null),
        TEST(the_log_is_filtered_and_pruned_in_rounds),
        TEST(cache_entries_expire_and_belong_to_a_tenant),
        TEST(a_case_is_decided_once_and_open_ones_are_never_pruned),
        TEST(a_full_store_says_so_and_keeps_its_rows),
        TEST(an_upgrade_by_another_process_stops_writes),
        TEST(a_url_is_refused_without_its_password),
        TEST(processes_race_to_create_one_store),
        TEST(the_queue_is_bounded_and_a_bad_job_fails_alone),
        TEST(the_worker_recovers_when_a_lock_is_released),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed + (on_postgres() ? cmocka_run_group_tests(of_a_server, NULL, NULL)
                                   : cmocka_run_group_tests(of_a_file, NULL, NULL));
}
