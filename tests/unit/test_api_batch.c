/* The public batch API, against a fake model. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tenon/tenon.h>

#define OK(call) assert_int_equal((call), TENON_OK)

typedef struct fixture {
    tenon_client *client;
    tenon_contract *contract;
    tenon_request *shared;
    tenon_batch *batch;
    char output[64];
    _Atomic int calls;
} fixture;

static const char *reply(const char *request, void *data)
{
    ((fixture *)data)->calls++;
    return strstr(request, "outage") ? "{\"failure\":\"outage\"}" : "{\"text\":\"{\\\"n\\\":1}\"}";
}

static const char *never_called(const char *output, const char *context, void *data)
{
    (void)output;
    (void)context;
    (void)data;
    abort();
}

static int set_up(void **state)
{
    static const char schema[] = "{type: object, properties: {n: {type: integer}}}";
    fixture *f = *state = calloc(1, sizeof *f);
    assert_non_null(f);
    snprintf(f->output, sizeof f->output, "/tmp/tenon-test-batch.XXXXXX");
    close(mkstemp(f->output));
    OK(tenon_client_new_fake(&f->client, NULL, reply, f, NULL));
    OK(tenon_contract_parse(&f->contract, "count.yaml", schema, strlen(schema), NULL));
    OK(tenon_request_new(&f->shared, f->contract, NULL));
    OK(tenon_request_add_rule(f->shared, "rule", TENON_RULE_DEFERRED, never_called, NULL, NULL));
    OK(tenon_batch_new(&f->batch, f->client, f->shared, NULL));
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    tenon_batch_free(f->batch);
    tenon_request_free(f->shared);
    tenon_contract_free(f->contract);
    tenon_client_free(f->client);
    unlink(f->output);
    free(f);
    return 0;
}

static tenon_batch_event next(tenon_batch *batch)
{
    for (tenon_batch_event event;;) {
        OK(tenon_batch_next(&event, batch, NULL));
        if (event == TENON_BATCH_WAIT)
            poll(&(struct pollfd){.fd = tenon_batch_descriptor(batch), .events = POLLIN}, 1, 100);
        else if (event != TENON_BATCH_NOTICE)
            return event;
    }
}

static const char *part(tenon_batch *batch, tenon_batch_part which)
{
    const char *text;
    OK(tenon_batch_get(&text, batch, which, NULL));
    return text;
}

static void submit(fixture *f, const char *input)
{
    tenon_request *request;
    assert_int_equal(next(f->batch), TENON_BATCH_REQUEST);
    OK(tenon_request_new(&request, f->contract, NULL));
    OK(tenon_request_set_input(request, input, strlen(input), NULL));
    OK(tenon_batch_submit(f->batch, request, NULL, NULL));
}

static void check(tenon_batch *batch, size_t row, const char *input, const char *objection)
{
    assert_int_equal(next(batch), TENON_BATCH_CHECK);
    assert_int_equal(tenon_batch_row(batch), row);
    assert_string_equal(part(batch, TENON_BATCH_INPUT), input);
    assert_string_equal(part(batch, TENON_BATCH_OUTPUT), "{\"n\":1}");
    OK(tenon_batch_answer(batch, row, objection, NULL));
}

static void expect_result(tenon_batch *batch, size_t row, const char *text)
{
    assert_int_equal(next(batch), TENON_BATCH_RESULT);
    assert_int_equal(tenon_batch_row(batch), row);
    assert_non_null(strstr(part(batch, TENON_BATCH_TEXT), text));
}

static void requests_are_asked_for_checked_and_given_back(void **state)
{
    fixture *f = *state;
    assert_int_equal(tenon_batch_submit(f->batch, NULL, "too early", NULL), TENON_ERR_USAGE);
    submit(f, "a");
    assert_int_equal(tenon_batch_set(f->batch, "rpm", "1", NULL), TENON_ERR_USAGE);
    check(f->batch, 0, "a", "again");
    check(f->batch, 0, "a", NULL);
    expect_result(f->batch, 0, "\"repair_count\":1");
    assert_int_equal(next(f->batch), TENON_BATCH_REQUEST);
    OK(tenon_batch_submit(f->batch, NULL, "torn", NULL));
    expect_result(f->batch, 1, "torn");
    assert_null(part(f->batch, TENON_BATCH_OUTPUT));
    assert_int_equal(next(f->batch), TENON_BATCH_REQUEST);
    OK(tenon_batch_submit(f->batch, NULL, NULL, NULL));
    assert_int_equal(next(f->batch), TENON_BATCH_END);
    assert_int_equal(next(f->batch), TENON_BATCH_END);
    assert_non_null(strstr(part(f->batch, TENON_BATCH_PROGRESS), "\"ok\":1,\"failed\":1"));
}

static void an_outage_ends_it(void **state)
{
    fixture *f = *state;
    for (size_t row = 0; row < 10; row++) {
        submit(f, "outage");
        expect_result(f->batch, row, "provider_error");
    }
    submit(f, "a");
    assert_int_equal(next(f->batch), TENON_BATCH_OUTAGE);
}

static void it_may_be_freed_during_a_check(void **state)
{
    fixture *f = *state;
    submit(f, "a");
    assert_int_equal(next(f->batch), TENON_BATCH_CHECK);
}

static void add_two_rows(fixture *f)
{
    static const char *const rows[] = {"{\"input\":\"a\",\"context\":[7]}", "{\"input\":\"b\"}"};
    OK(tenon_batch_set(f->batch, "output", f->output, NULL));
    for (size_t i = 0; i < 2; i++)
        OK(tenon_batch_add_row(f->batch, rows[i], strlen(rows[i]), NULL));
}

static void a_kept_line_that_fails_its_check_is_run_again(void **state)
{
    fixture *f = *state;
    add_two_rows(f);
    check(f->batch, 0, "a", NULL);
    assert_string_equal(part(f->batch, TENON_BATCH_CONTEXT), "[7]");
    expect_result(f->batch, 0, "{\"id\":1,");
    check(f->batch, 1, "b", NULL);
    expect_result(f->batch, 1, "{\"id\":2,");
    tenon_batch_free(f->batch);

    OK(tenon_batch_new(&f->batch, f->client, f->shared, NULL));
    add_two_rows(f);
    check(f->batch, 0, "a", NULL);
    check(f->batch, 1, "b", "no");
    expect_result(f->batch, 0, "{\"id\":1,");
    assert_int_equal(f->calls, 2);
    check(f->batch, 1, "b", NULL);
    expect_result(f->batch, 1, "{\"id\":2,");
    assert_int_equal(next(f->batch), TENON_BATCH_END);
    assert_int_equal(f->calls, 3);
}

static void a_failure_is_final(void **state)
{
    fixture *f = *state;
    tenon_batch_event event;
    assert_int_equal(tenon_batch_set(f->batch, "colour", "blue", NULL), TENON_ERR_USAGE);
    OK(tenon_batch_set(f->batch, "input", "/nonexistent/rows.csv", NULL));
    for (int i = 0; i < 2; i++)
        assert_int_equal(tenon_batch_next(&event, f->batch, NULL), TENON_ERR_IO);
}

static void columns_are_found_and_results_make_a_table(void **state)
{
    static const char results[] = "{\"status\":\"ok\",\"parsed_output\":{\"n\":1.10}}\n\n";
    fixture *f = *state;
    char *text;
    OK(tenon_batch_find_columns(&text, f->batch, "[\"x\",\" Input\"]", NULL));
    assert_string_equal(text, "{\"input\":1,\"vars\":{}}");
    tenon_text_free(text);
    OK(tenon_results_table(&text, f->contract, results, strlen(results), NULL, NULL));
    assert_string_equal(text, "{\"columns\":[\"id\",\"n\",\"status\",\"error\"],"
                              "\"rows\":[[null,1.10,\"ok\",null]],\"results\":[0]}");
    tenon_text_free(text);
    assert_int_equal(tenon_results_table(&text, f->contract, "{", 1, NULL, NULL), TENON_ERR_SYNTAX);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(requests_are_asked_for_checked_and_given_back),
        TEST(an_outage_ends_it),
        TEST(it_may_be_freed_during_a_check),
        TEST(a_kept_line_that_fails_its_check_is_run_again),
        TEST(a_failure_is_final),
        TEST(columns_are_found_and_results_make_a_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
