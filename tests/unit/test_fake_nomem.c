/* The fake model's transport, with each allocation failing in turn. */
#include <event2/event.h>

#include "client/fake.h"
#include "support/nomem.h"
#include "support/unit.h"

typedef struct exchange {
    const char *body;
    const char *reply;
    const char *last_piece; /* a part of it */
    bool has_last_piece;
    bool done;
} exchange;

static const char *give_reply(const char *request, void *data)
{
    (void)request;
    return ((exchange *)data)->reply;
}

static void on_head(void *data, const tenon_http_head *head)
{
    (void)data;
    assert_int_not_equal(head->status, 0);
}

static tenon_flow on_body(void *data, tenon_str bytes)
{
    exchange *at = data;
    at->has_last_piece = tenon_str_find(bytes, tenon_str_of(at->last_piece)) != NULL;
    return TENON_FLOW_MORE;
}

static void on_done(void *data, const tenon_transport_failure *failure)
{
    assert_null(failure);
    ((exchange *)data)->done = true;
}

static tenon_status call(void *data)
{
    exchange at = *(exchange *)data;
    const tenon_fake fake = {.reply = give_reply, .data = &at};
    const tenon_http_handler handler = {
        .on_head = on_head, .on_body = on_body, .on_done = on_done, .data = &at};
    struct event_base *base = event_base_new();
    tenon_fake_transfer *transfer;
    tenon_status status =
        tenon_fake_start(&transfer, base, &fake, tenon_str_of(at.body), &handler, NULL);
    event_base_dispatch(base);
    event_base_free(base);
    assert_int_equal(at.done && at.has_last_piece, status == TENON_OK);
    return status;
}

static void a_reply_is_whole_or_fails(void **state)
{
    (void)state;
    exchange each[] = {
        {.body = "{\"stream\":true}",
         .reply = "{\"text\":\"more than one piece\"}",
         .last_piece = "[DONE]"},
        {.body = "{}",
         .reply = "{\"tool_calls\":[{\"name\":\"f\",\"arguments\":{\"a\":1}}]}",
         .last_piece = "{\\\"a\\\":1}"},
        {.body = "{}", .reply = "{\"failure\":\"outage\"}", .last_piece = "unavailable"},
    };
    for (size_t i = 0; i < TENON_COUNT(each); i++)
        fail_each_allocation(call, &each[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_reply_is_whole_or_fails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
