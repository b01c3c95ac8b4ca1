/* The fake client and the finer streams, through the public API. */
#include <string.h>
#include <tenon/tenon.h>

#include "base/buf.h"
#include "support/unit.h"

#define REPLIES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WORDS "{\"text\":\"[\\\"abcdefghij\\\",\\\"k\\\"]\"}"

typedef struct scene {
    const char *const *replies;
    tenon_client *client;
    tenon_request *request;
    tenon_buf events;
} scene;

static const char *next_reply(const char *request, void *data)
{
    (void)request;
    scene *at = data;
    return *at->replies ? *at->replies++ : "{\"error\":\"none is left\"}";
}

static void keep_event(const char *event, void *data)
{
    tenon_buf_printf(&((scene *)data)->events, "%s\n", event);
}

static void open_scene(scene *at, const char *const *replies)
{
    static const char schema[] = "{type: array, items: {type: string}}";
    tenon_contract *contract;
    *at = (scene){.replies = replies, .events = TENON_BUF_INIT};
    assert_int_equal(tenon_client_new_fake(&at->client, NULL, next_reply, at, NULL), TENON_OK);
    assert_int_equal(tenon_contract_parse(&contract, "w.yaml", schema, strlen(schema), NULL), 0);
    assert_int_equal(tenon_request_new(&at->request, contract, NULL), TENON_OK);
    tenon_contract_free(contract);
    assert_int_equal(tenon_request_set_input(at->request, "Go.", 3, NULL), TENON_OK);
}

static void close_scene(scene *at)
{
    tenon_client_free(at->client);
    tenon_request_free(at->request);
    tenon_buf_release(&at->events);
}

static tenon_outcome run(scene *at)
{
    tenon_result *result;
    assert_int_equal(tenon_client_run(&result, at->client, at->request, NULL), TENON_OK);
    tenon_outcome outcome = tenon_result_outcome(result);
    tenon_result_free(result);
    return outcome;
}

static void failures_are_retried_and_bad_replies_refused(void **state)
{
    (void)state;
    scene at;
    tenon_result *result;
    open_scene(&at, REPLIES("{\"failure\":\"outage\"}", "{\"text\":\"{}\"}", WORDS,
                            "{\"failure\":\"timeout\"}", "{\"failure\":\"other\"}", "no JSON"));
    assert_int_equal(run(&at), TENON_OUTCOME_OK);
    assert_int_equal(run(&at), TENON_OUTCOME_PROVIDER_ERROR);
    for (int i = 0; i < 3; i++)
        assert_int_equal(tenon_client_run(&result, at.client, at.request, NULL), TENON_ERR_USAGE);
    close_scene(&at);
}

static void changes_and_items_are_streamed(void **state)
{
    (void)state;
    scene at;
    open_scene(&at, REPLIES(WORDS));
    tenon_request_stream(at.request, keep_event, &at);
    tenon_request_stream_changes(at.request);
    assert_int_equal(tenon_request_stream_items(at.request, "a", NULL), TENON_ERR_USAGE);
    assert_int_equal(tenon_request_stream_items(at.request, "", NULL), TENON_OK);
    assert_int_equal(run(&at), TENON_OUTCOME_OK);
    for (char *c = at.events.data; *c; c++)
        *c = (char)(*c == '"' ? '\'' : *c);
    assert_string_equal(
        at.events.data,
        "{'event':'changes','changes':[{'depth':0,'value':[],'done':false},"
        "{'depth':1,'key':0,'value':'','done':false},{'text':'abcdef'}]}\n"
        "{'event':'item','index':0,'value':'abcdefghij'}\n"
        "{'event':'changes','changes':[{'depth':1,'key':0,'value':'abcdefghij','done':true},"
        "{'depth':1,'key':1,'value':'','done':false},{'text':'k'}]}\n"
        "{'event':'item','index':1,'value':'k'}\n"
        "{'event':'changes','changes':[{'depth':1,'key':1,'value':'k','done':true},"
        "{'depth':0,'value':['abcdefghij','k'],'done':true}]}\n");
    close_scene(&at);
}

static void a_cancelled_request_passes_its_turn_on(void **state)
{
    (void)state;
    scene at;
    tenon_limiter *limiter;
    tenon_task *tasks[4];
    open_scene(&at, REPLIES(WORDS, WORDS, WORDS, WORDS));
    assert_int_equal(tenon_limiter_new(&limiter, 4, NULL), TENON_OK);
    tenon_request_set_limiter(at.request, limiter);
    tenon_request_stream(at.request, NULL, NULL);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(tenon_client_submit(&tasks[i], at.client, at.request, NULL, NULL), 0);
    tenon_task_cancel(tasks[2]);
    tenon_task_cancel(tasks[0]);
    tenon_result *result;
    assert_int_equal(tenon_task_finish(&result, tasks[3], NULL), TENON_OK);
    tenon_result_free(result);
    close_scene(&at);
    tenon_limiter_free(limiter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failures_are_retried_and_bad_replies_refused),
        cmocka_unit_test(changes_and_items_are_streamed),
        cmocka_unit_test(a_cancelled_request_passes_its_turn_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
