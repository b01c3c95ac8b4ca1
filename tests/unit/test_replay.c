/* What the command line cannot reach of the cache: rules given as callbacks. */
#include "support/unit.h"

#include <stdlib.h>

#include "client/plan.h"
#include "client/replay.h"

#define OK(call) assert_int_equal((call), TENON_OK)

typedef struct fixture {
    tenon_arena arena;
    tenon_config *config;
    tenon_router *router;
    tenon_contract *contract;
    tenon_request *request;
    tenon_result *result;
    tenon_plan plan;
} fixture;

static const tenon_cache_entry entry = {
    .time = 1000,
    .reply = "{\"target\":0,\"status\":\"ok\",\"mode\":\"json\",\"parsed_output\":{\"n\":1}}",
};

static int set_up(void **state)
{
    static const char text[] = "{schema: {required: [n]}, policy: {cache_seconds: 60}}";
    fixture *f = *state = calloc(1, sizeof *f);
    OK(tenon_config_load(&f->config, "/dev/null", NULL));
    OK(tenon_router_new(&f->router, f->config, NULL));
    OK(tenon_contract_parse(&f->contract, "count.yaml", text, strlen(text), NULL));
    OK(tenon_request_new(&f->request, f->contract, NULL));
    OK(tenon_request_set_input(f->request, "One.", 4, NULL));
    OK(tenon_request_add_model(f->request, "openai-compatible/test", NULL));
    OK(tenon_request_set_base_url(f->request, "http://127.0.0.1:1", NULL));
    OK(tenon_plan_request(&f->plan, &f->arena, f->router, f->config, f->request, NULL));
    f->result = tenon_result_create(f->contract);
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    tenon_result_release(f->result);
    tenon_arena_release(&f->arena);
    tenon_request_free(f->request);
    tenon_contract_free(f->contract);
    tenon_router_free(f->router);
    tenon_config_free(f->config);
    free(f);
    return 0;
}

static const char *object_with(const char *output, const char *context, void *objection)
{
    assert_string_equal(output, "{\"n\":1}");
    assert_string_equal(context, "null");
    return *(const char **)objection;
}

static void a_callback_can_turn_a_hit_into_a_miss(void **state)
{
    fixture *f = *state;
    const char *objection = "no longer in stock";
    OK(tenon_request_add_rule(f->request, "stock", 0, object_with, (void *)&objection, NULL));
    assert_false(tenon_replay(f->result, &entry, &f->plan.setup, 2000));
    assert_null(f->result->answer);
    objection = NULL;
    assert_true(tenon_replay(f->result, &entry, &f->plan.setup, 2000));
    assert_non_null(f->result->output);
}

static void an_advisory_callback_only_warns(void **state)
{
    fixture *f = *state;
    const char *objection = "odd";
    OK(tenon_request_add_rule(f->request, "even", TENON_RULE_ADVISORY, object_with,
                              (void *)&objection, NULL));
    assert_true(tenon_replay(f->result, &entry, &f->plan.setup, 2000));
    assert_int_equal(f->result->warnings.count, 1);
    assert_string_equal(f->result->warnings.items[0].message, "rule even: odd");
}

static void callbacks_are_in_the_key_and_streaming_is_not(void **state)
{
    fixture *f = *state;
    const tenon_account account = {.setup = &f->plan.setup, .endpoints = f->plan.endpoints};
    tenon_digest plain;
    tenon_digest other;
    OK(tenon_replay_key(&plain, &account, NULL));
    f->request->stream = true;
    OK(tenon_replay_key(&other, &account, NULL));
    assert_string_equal(plain.hex, other.hex);
    OK(tenon_request_add_rule(f->request, "stock", 0, object_with, NULL, NULL));
    OK(tenon_replay_key(&other, &account, NULL));
    assert_string_not_equal(plain.hex, other.hex);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_callback_can_turn_a_hit_into_a_miss),
        TEST(an_advisory_callback_only_warns),
        TEST(callbacks_are_in_the_key_and_streaming_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
