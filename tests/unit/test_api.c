/* The public API, used as a program would use it. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/tenon.h>

#include "support/server.h"
#include "support/unit.h"

#define ANSWERS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ODD "{\"n\":3}"
#define EVEN "{\"n\":4}"

typedef struct scene {
    test_server server;
    tenon_client *client;
    tenon_request *request;
    tenon_result *result;
} scene;

static void open_scene(scene *at, const char *const *answers)
{
    static const char schema[] = "{type: object, properties: {n: {type: integer}}, required: [n]}";
    tenon_contract *contract;
    *at = (scene){0};
    test_server_start(&at->server, answers);
    assert_int_equal(tenon_client_new(&at->client, "/dev/null", NULL), TENON_OK);
    assert_int_equal(tenon_contract_parse(&contract, "n.yaml", schema, strlen(schema), NULL), 0);
    assert_int_equal(tenon_request_new(&at->request, contract, NULL), TENON_OK);
    tenon_contract_free(contract);
    assert_int_equal(tenon_request_add_model(at->request, "openai-compatible/m", NULL), TENON_OK);
    assert_int_equal(tenon_request_set_base_url(at->request, at->server.url, NULL), TENON_OK);
    assert_int_equal(tenon_request_set_input(at->request, "Count.", 6, NULL), TENON_OK);
}

static void close_scene(scene *at)
{
    tenon_client_free(at->client);
    tenon_request_free(at->request);
    tenon_result_free(at->result);
    test_server_stop(&at->server);
}

static tenon_outcome run(scene *at)
{
    assert_int_equal(tenon_client_run(&at->result, at->client, at->request, NULL), TENON_OK);
    return tenon_result_outcome(at->result);
}

static const char *want_even(const char *output, const char *context, void *data)
{
    snprintf(data, 32, "%s", context);
    return strcmp(output, EVEN) == 0 ? NULL : "n must be even";
}

static void a_callback_rule_acts_by_its_flags(void **unused)
{
    (void)unused;
    const struct {
        unsigned flags;
        const char *second_answer;
        const char *output;
        int calls;
    } cases[] = {
        {0, EVEN, EVEN, 2},
        {0, ODD, NULL, 2},
        {TENON_RULE_ADVISORY, ODD, ODD, 2},
        {TENON_RULE_NOT_REPAIRABLE, EVEN, NULL, 1},
        {TENON_RULE_ADVISORY | TENON_RULE_NOT_REPAIRABLE, EVEN, ODD, 1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        scene at;
        char context[32] = "";
        open_scene(&at, ANSWERS(ODD, cases[i].second_answer));
        assert_int_equal(tenon_request_set_context(at.request, "[1]", 3, NULL), TENON_OK);
        assert_int_equal(
            tenon_request_add_rule(at.request, "even", cases[i].flags, want_even, context, NULL),
            TENON_OK);
        assert_int_equal(run(&at), cases[i].output ? TENON_OUTCOME_OK : TENON_OUTCOME_INVALID);
        if (cases[i].output)
            assert_string_equal(tenon_result_output(at.result), cases[i].output);
        else
            assert_null(tenon_result_output(at.result));
        assert_non_null(strstr(tenon_result_json(at.result), cases[i].output ? "ok" : "be even"));
        assert_int_equal(at.server.calls, cases[i].calls);
        assert_string_equal(context, "[1]");
        close_scene(&at);
    }
}

static void collect(const char *event, void *data)
{
    size_t len = strlen(data);
    snprintf((char *)data + len, 256 - len, "%s\n", event);
}

static void events_come_even_from_a_host_that_does_not_stream(void **unused)
{
    (void)unused;
    scene at;
    char events[256] = "";
    open_scene(&at, ANSWERS("no", EVEN));
    tenon_request_stream(at.request, collect, events);
    assert_int_equal(run(&at), TENON_OUTCOME_OK);
    assert_string_equal(events, "{\"event\":\"restart\"}\n"
                                "{\"event\":\"value\",\"path\":\"/n\",\"value\":4}\n");
    close_scene(&at);
}

static void each_submitted_task_is_announced_once(void **unused)
{
    (void)unused;
    scene at;
    int seen[20] = {0};
    tenon_task *task;
    open_scene(&at, ANSWERS(EVEN));
    for (size_t i = 0; i < 20; i++)
        assert_int_equal(tenon_client_submit(&task, at.client, at.request, &seen[i], NULL), 0);
    struct pollfd done = {.fd = tenon_client_descriptor(at.client), .events = POLLIN};
    for (size_t i = 0; i < 20; i++) {
        tenon_result *result;
        assert_int_equal(poll(&done, 1, 60000), 1);
        task = tenon_client_next(at.client);
        assert_int_equal((*(int *)tenon_task_tag(task))++, 0);
        assert_int_equal(tenon_task_finish(&result, task, NULL), TENON_OK);
        assert_string_equal(tenon_result_output(result), EVEN);
        tenon_result_free(result);
    }
    assert_int_equal(poll(&done, 1, 0), 0);
    assert_null(tenon_client_next(at.client));
    close_scene(&at);
}

static void a_limiter_admits_requests_only_while_it_has_room(void **unused)
{
    (void)unused;
    scene at;
    tenon_limiter *limiter;
    tenon_task *tasks[3];
    open_scene(&at, ANSWERS(EVEN));
    assert_int_equal(tenon_limiter_new(&limiter, 0, NULL), TENON_ERR_USAGE);
    assert_int_equal(tenon_limiter_new(&limiter, 2, NULL), TENON_OK);
    tenon_request_set_limiter(at.request, limiter);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(tenon_limiter_room(limiter), 2 - i);
        assert_int_equal(tenon_client_submit(&tasks[i], at.client, at.request, NULL, NULL), 0);
    }
    assert_int_equal(tenon_client_submit(&tasks[2], at.client, at.request, NULL, NULL),
                     TENON_ERR_USAGE);
    assert_int_equal(tenon_task_finish(&at.result, tasks[0], NULL), TENON_OK);
    assert_int_equal(tenon_limiter_room(limiter), 1);
    close_scene(&at); /* which cancels the other task */
    assert_int_equal(tenon_limiter_room(limiter), 2);
    tenon_limiter_free(limiter);
}

/* The server takes one call at a time, so the second is answered only if the first hung up. */
static void cancelling_hangs_up_and_leaves_the_client_usable(void **unused)
{
    (void)unused;
    scene at;
    tenon_task *task;
    open_scene(&at, ANSWERS("", EVEN, ""));
    assert_int_equal(tenon_client_submit(&task, at.client, at.request, NULL, NULL), TENON_OK);
    while (at.server.calls == 0)
        poll(NULL, 0, 1);
    tenon_task_cancel(task);
    assert_int_equal(tenon_task_finish(&at.result, task, NULL), TENON_ERR_CANCELLED);
    assert_null(at.result);
    assert_int_equal(run(&at), TENON_OUTCOME_OK);

    /* Left for tenon_client_free() to cancel. */
    assert_int_equal(tenon_client_submit(&task, at.client, at.request, NULL, NULL), TENON_OK);
    close_scene(&at);
}

static void raise_flag(tenon_task *task)
{
    *(atomic_int *)tenon_task_tag(task) += 100;
}

static const char *note_question(const char *output, const char *context, void *data)
{
    (void)output;
    (void)context;
    ++*(atomic_int *)data;
    return "ignored";
}

static void wait_until(const atomic_int *heard, int value)
{
    while (*heard != value)
        poll(NULL, 0, 1);
}

static void a_deferred_rule_is_answered_from_another_thread(void **unused)
{
    (void)unused;
    scene at;
    tenon_task *task;
    atomic_int heard = 0;
    open_scene(&at, ANSWERS(ODD, EVEN));
    assert_int_equal(
        tenon_request_add_rule(at.request, "r", TENON_RULE_DEFERRED, note_question, &heard, NULL),
        0);
    assert_int_equal(tenon_client_run(&at.result, at.client, at.request, NULL), TENON_ERR_USAGE);
    assert_int_equal(tenon_client_start(&task, at.client, at.request, raise_flag, &heard, NULL), 0);
    wait_until(&heard, 1);
    assert_int_equal(tenon_task_answer(task, "n must be even", NULL), TENON_OK);
    wait_until(&heard, 2);
    assert_int_equal(tenon_task_answer(task, NULL, NULL), TENON_OK);
    wait_until(&heard, 102);
    assert_null(tenon_client_next(at.client));
    assert_int_equal(tenon_task_finish(&at.result, task, NULL), TENON_OK);
    assert_string_equal(tenon_result_output(at.result), EVEN);

    /* One that is never answered can still be cancelled. */
    tenon_result *none;
    assert_int_equal(tenon_client_start(&task, at.client, at.request, raise_flag, &heard, NULL), 0);
    wait_until(&heard, 103);
    tenon_task_cancel(task);
    assert_int_equal(tenon_task_answer(task, "too late", NULL), TENON_OK);
    wait_until(&heard, 203);
    assert_int_equal(tenon_task_finish(&none, task, NULL), TENON_ERR_CANCELLED);
    close_scene(&at);
}

static void assert_text(char *text, const char *part)
{
    assert_non_null(strstr(text, part));
    tenon_text_free(text);
}

static void a_request_is_examined_offline(void **unused)
{
    (void)unused;
    scene at;
    char *text;
    open_scene(&at, ANSWERS(EVEN));
    assert_int_equal(tenon_request_validate(&text, at.request, "{}", 2, NULL), TENON_OK);
    assert_text(text, "missing_required_field");
    assert_int_equal(tenon_request_lint(&text, at.request, "/dev/null", NULL), TENON_OK);
    assert_text(text, "\"findings\":[");
    assert_int_equal(tenon_request_compile(&text, at.request, "/dev/null", NULL), TENON_OK);
    assert_text(text, "Count.");
    assert_int_not_equal(tenon_request_compile(&text, at.request, "/no/such", NULL), TENON_OK);
    assert_null(text);
    assert_int_equal(at.server.calls, 0);
    close_scene(&at);
}

static void a_packed_contract_loads_again(void **unused)
{
    (void)unused;
    tenon_contract *contract;
    char *packed;
    assert_int_equal(tenon_contract_load(&contract, TENON_SOURCE_DIR "/examples/triage.yaml", NULL),
                     0);
    assert_int_equal(tenon_contract_pack(&packed, contract, NULL), TENON_OK);
    tenon_contract_free(contract);
    assert_int_equal(tenon_contract_unpack(&contract, packed, NULL), TENON_OK);
    tenon_contract_free(contract);
    assert_text(packed, "support_triage");
    assert_int_equal(tenon_contract_unpack(&contract, "{\"format\":2}", NULL), TENON_ERR_CONTRACT);
    assert_null(contract);
}

static void a_mistake_is_reported_before_any_call(void **unused)
{
    (void)unused;
    scene at;
    tenon_error *err = tenon_error_new();
    open_scene(&at, ANSWERS(EVEN));
    assert_int_not_equal(tenon_request_set_context(at.request, "{\n,", 3, err), TENON_OK);
    assert_non_null(strstr(tenon_error_message(err), "context:2:1"));
    assert_int_equal(tenon_request_set_input(at.request, " ", 1, err), TENON_OK);
    assert_int_equal(tenon_client_run(&at.result, at.client, at.request, err), TENON_ERR_INPUT);
    assert_non_null(strstr(tenon_error_message(err), "empty"));
    assert_int_equal(at.server.calls, 0);
    tenon_error_free(err);
    close_scene(&at);
}

static void json_is_read_through_lookups_that_chain(void **state)
{
    (void)state;
    static const char json[] = "{\"a\":[\"x\\u0000y\",1.50,true]}";
    tenon_error *err = tenon_error_new();
    tenon_value *root;
    size_t len;
    char *text;
    assert_int_equal(tenon_value_parse(&root, json, 7, err), TENON_ERR_SYNTAX);
    assert_null(root);
    assert_non_null(strstr(tenon_error_message(err), "JSON:1:"));
    assert_int_equal(tenon_value_parse(&root, json, strlen(json), err), TENON_OK);
    const tenon_value *list = tenon_value_find(root, "/a");
    assert_int_equal(tenon_value_count(list), 3);
    assert_memory_equal(tenon_value_text(tenon_value_at(list, 0), &len), "x\0y", 4);
    assert_int_equal(len, 3);
    assert_true(tenon_value_number(tenon_value_find(root, "/a/1"), -1) == 1.5);
    assert_true(tenon_value_is_true(tenon_value_at(list, 2)));
    assert_null(tenon_value_text(tenon_value_find(tenon_value_at(list, 3), "/b"), &len));
    assert_int_equal(len, 0);
    assert_true(tenon_value_number(list, -1) == -1);
    assert_int_equal(tenon_value_json(&text, root, 0, err), TENON_OK);
    assert_string_equal(text, json);
    tenon_text_free(text);
    tenon_value_free(root);
    tenon_error_free(err);
}

static void text_is_decoded_and_escaped(void **state)
{
    (void)state;
    static const char *const escaped[] = {
        [TENON_ESCAPE_TEXT] = "\\u001b\"\n",
        [TENON_ESCAPE_LINE] = "\\u001b\"\\n",
        [TENON_ESCAPE_JSON] = "\"\\u001b\\\"\\n\"",
    };
    char *text;
    for (tenon_escape how = TENON_ESCAPE_TEXT; how <= TENON_ESCAPE_JSON; how++) {
        assert_int_equal(tenon_text_escape(&text, how, "\033\"\n", 3, NULL), TENON_OK);
        assert_string_equal(text, escaped[how]);
        tenon_text_free(text);
    }
    assert_int_equal(tenon_text_decode(&text, "a", "\xEF\xBB\xBFx\r\n", 6, NULL), TENON_OK);
    assert_string_equal(text, "x\n");
    tenon_text_free(text);
    assert_int_equal(tenon_text_decode(&text, "a", "\xE9", 1, NULL), TENON_ERR_INPUT);
    assert_null(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callback_rule_acts_by_its_flags),
        cmocka_unit_test(events_come_even_from_a_host_that_does_not_stream),
        cmocka_unit_test(each_submitted_task_is_announced_once),
        cmocka_unit_test(a_limiter_admits_requests_only_while_it_has_room),
        cmocka_unit_test(cancelling_hangs_up_and_leaves_the_client_usable),
        cmocka_unit_test(a_deferred_rule_is_answered_from_another_thread),
        cmocka_unit_test(a_request_is_examined_offline),
        cmocka_unit_test(a_packed_contract_loads_again),
        cmocka_unit_test(a_mistake_is_reported_before_any_call),
        cmocka_unit_test(json_is_read_through_lookups_that_chain),
        cmocka_unit_test(text_is_decoded_and_escaped),
    };
    setenv("TENON_STORE", "off", 1);
    setenv("OTEL_SDK_DISABLED", "true", 1);
    setenv("no_proxy", "127.0.0.1", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
