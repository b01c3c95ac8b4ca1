/* A whole request, driven by recorded bytes, with each allocation failing in turn. */
#include "request/adaptation.h"
#include "request/chain.h"
#include "support/nomem.h"
#include "support/unit.h"

#define DELTA(text) "data: {\"choices\":[{\"delta\":{\"content\":\"" text "\"}}]}\n\n"
#define END "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n"

typedef struct reply {
    int status;
    const char *chunks[3];
} reply;

typedef struct scenario {
    const reply *replies;
    size_t count;
    void (*check)(const tenon_result *result);
    tenon_confidence_method confidence;
    const tenon_chain_setup *setup;
} scenario;

static const reply rejections[] = {
    {400, {"{\"error\":{\"message\":\"System role not supported\"}}"}},
    {400, {"{\"error\":{\"message\":\"Invalid schema for response_format\"}}"}},
    {400, {"{\"error\":{\"message\":\"Bad request\"}}"}},
    {200, {DELTA("{\\\"tags\\\":[\\\"a\\\"]}"), END}},
};

static const reply slips[] = {
    {503, {"busy"}},
    {200, {DELTA("{\\\"tags\\\":[\\\"a\\\",\\\"a\\\","), DELTA("\\\"a\\\""), END}},
    {200, {DELTA("```json\\n{\\\"tags\\\":[\\\"A\\\"],"), DELTA("\\\"n\\\":null}\\n```"), END}},
};

#define SCORED(text)                                                                               \
    "data: {\"choices\":[{\"delta\":{\"content\":\"" text "\"},\"logprobs\":{\"content\":"         \
    "[{\"token\":\"" text "\",\"logprob\":0}]}}]}\n\n"

static const reply repaired_tokens[] = {
    {200, {SCORED("{\\\"tags\\\":[\\\"b\\\"]}"), END}},
    {200, {SCORED("{\\\"tags\\\":[\\\"a\\\"]}"), END}},
};

static const reply late_votes[] = {
    {200, {DELTA("{\\\"tags\\\":[\\\"a\\\",\\\"a\\\"],\\\"n\\\":1}"), END}},
    {503, {"busy"}},
    {200, {DELTA("{\\\"tags\\\":[\\\"a\\\"]}"), END}},
    {200, {DELTA("{\\\"tags\\\":[\\\"a\\\"]}"), END}},
};

static void ignore(const char *event, void *data)
{
    (void)event;
    (void)data;
}

static tenon_action answer(tenon_chain *chain, const scenario *run, size_t number)
{
    const reply *replies = run->replies;
    assert_in_range(number, 0, run->count - 1);
    tenon_chain_on_head(chain, &(tenon_http_head){.status = replies[number].status});
    for (size_t i = 0; i < 3 && replies[number].chunks[i]; i++) {
        if (tenon_chain_on_bytes(chain, tenon_str_of(replies[number].chunks[i])) != TENON_FLOW_MORE)
            break;
    }
    return tenon_chain_on_end(chain, 0, NULL);
}

/* Each voter runs to its end before the chain that started it goes on. */
static tenon_status run_chain(tenon_chain *chain, const scenario *run, size_t *sent)
{
    tenon_action action = tenon_chain_start(chain, 0);
    while (action.kind != TENON_ACTION_DONE && action.kind != TENON_ACTION_FAIL) {
        for (size_t i = 0; i < action.voter_count; i++) {
            if (run_chain(action.voters[i], run, sent) != TENON_OK)
                return TENON_ERR_NOMEM;
        }
        action = action.kind == TENON_ACTION_SEND   ? answer(chain, run, (*sent)++)
                 : action.kind == TENON_ACTION_WAIT ? tenon_chain_on_wake(chain, 0)
                                                    : tenon_chain_on_votes(chain, 0);
    }
    return action.kind == TENON_ACTION_DONE ? TENON_OK : tenon_chain_error(chain)->status;
}

static tenon_status drive(void *data)
{
    const scenario *run = data;
    const tenon_chain_setup *setup = run->setup;
    tenon_result *result = tenon_result_create(setup->request->contract);
    tenon_budget budget;
    tenon_budget_init(&budget, &setup->request->policy, 0);
    tenon_chain *chain = result ? tenon_chain_new(setup, &budget, result) : NULL;
    tenon_status status = chain ? run_chain(chain, run, &(size_t){0}) : TENON_ERR_NOMEM;
    if (status == TENON_OK)
        status = tenon_result_seal(result, NULL);
    if (status == TENON_OK) {
        assert_string_equal(result->output_json.ptr, "{\"tags\":[\"a\"]}");
        assert_int_equal(result->attempts.count, run->count);
        run->check(result);
    }
    tenon_chain_free(chain);
    tenon_result_release(result);
    return status;
}

static void starve(scenario run)
{
    const tenon_source source = {
        "tags.yaml", TENON_STR("{type: object, required: [tags], properties: {n: {type: integer}, "
                               "tags: {type: array, maxItems: 2, items: {enum: [a]}}}}")};
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_request request = {.policy = tenon_policy_default, .stream = true, .on_event = ignore};
    request.policy.confidence = run.confidence;
    const tenon_catalog *catalog;
    const tenon_model *model;
    const tenon_json params = tenon_json_object();
    tenon_target target = {.params = &params,
                           .max_output_tokens = 4096,
                           .secrets = (const char *[]){"a-long-secret", NULL}};
    assert_int_equal(
        tenon_contract_read(&request.contract, &source, &(tenon_schema_options){0}, NULL), 0);
    assert_int_equal(tenon_catalog_load(&catalog, &arena, NULL, NULL, NULL), TENON_OK);
    assert_int_equal(tenon_catalog_model(&model, &arena, catalog, "openai/gpt-4.1", NULL), 0);
    assert_int_equal(
        tenon_prepare(&target.prepared, &arena, request.contract, model, TENON_MODE_AUTO, 0, NULL),
        0);
    tenon_chain_setup setup = {
        .request = &request,
        .turns = &(tenon_turn){.text = TENON_STR("Go.")},
        .turn_count = 1,
        .targets = &target,
        .target_count = 1,
        .limits = &tenon_limits_default,
    };
    run.setup = &setup;
    fail_each_allocation(drive, &run);
    tenon_contract_release(request.contract);
    tenon_arena_release(&arena);
}

static void check_aborted(const tenon_result *result)
{
    assert_true(result->attempts.items[1].aborted);
}

static void a_retry_an_abort_and_a_recovery(void **state)
{
    (void)state;
    starve((scenario){.replies = slips, .count = TENON_COUNT(slips), .check = check_aborted});
}

static void check_adapted(const tenon_result *result)
{
    assert_true(result->answer->learned->system_in_user_turn);
    assert_int_equal(result->answer->learned->mode, TENON_MODE_JSON);
    assert_int_equal(result->warnings.count, 2);
}

static void three_adaptations(void **state)
{
    (void)state;
    starve((scenario){
        .replies = rejections, .count = TENON_COUNT(rejections), .check = check_adapted});
}

static void check_score(const tenon_result *result, const char *expected)
{
    const tenon_json *score = tenon_json_get(result->answer->confidence, "score");
    assert_true(tenon_str_is(tenon_json_text(score), expected));
}

static void check_halved(const tenon_result *result)
{
    check_score(result, "0.5");
}

static void log_probabilities_of_a_repair(void **state)
{
    (void)state;
    starve((scenario){.replies = repaired_tokens,
                      .count = TENON_COUNT(repaired_tokens),
                      .check = check_halved,
                      .confidence = TENON_CONFIDENCE_LOGPROBS});
}

static void check_two_thirds(const tenon_result *result)
{
    check_score(result, "0.666666667");
}

static void votes_in_place_of_log_probabilities(void **state)
{
    (void)state;
    starve((scenario){.replies = late_votes,
                      .count = TENON_COUNT(late_votes),
                      .check = check_two_thirds,
                      .confidence = TENON_CONFIDENCE_AUTO});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_retry_an_abort_and_a_recovery),
                                       cmocka_unit_test(three_adaptations),
                                       cmocka_unit_test(log_probabilities_of_a_repair),
                                       cmocka_unit_test(votes_in_place_of_log_probabilities)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
