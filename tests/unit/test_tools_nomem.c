/* A turn with tools, from its contract and messages to its result, with each allocation failing in
 * turn. */
#include "client/messages.h"
#include "request/chain.h"
#include "support/nomem.h"
#include "support/unit.h"
#include "json/builder.h"

#define DELTA(members) "data: {\"choices\":[{\"delta\":{" members "}}]}\n\n"
#define CALL(arguments)                                                                            \
    DELTA("\"tool_calls\":[{\"index\":0,\"id\":\"a\",\"function\":{\"name\":\"add\","              \
          "\"arguments\":\"" arguments "\"}}]")
#define END "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n"
#define TOOLS                                                                                      \
    "tools: [{name: ping}, {name: add, rules: [{check: output.n < 5}], parameters: "               \
    "{type: object, required: [n], properties: {n: {type: integer}, note: {type: string}}}}]"

static const char messages[] =
    "[{\"role\":\"system\",\"content\":[{\"type\":\"text\",\"text\":\"Count.\","
    "\"cache_control\":{}}]},{\"role\":\"user\",\"content\":\"Go.\"},"
    "{\"role\":\"assistant\",\"content\":\"Yes.\"},{\"role\":\"assistant\",\"tool_calls\":"
    "[{\"id\":\"a\",\"name\":\"add\",\"arguments\":{\"n\":1}}]},"
    "{\"role\":\"tool\",\"tool_call_id\":\"a\",\"content\":\"1\"}]";

typedef struct scenario {
    const char *contract;
    const char *model_id;
    const char *replies[2];
    const char *content;
    const tenon_model *model;
} scenario;

static void ignore(const char *event, void *data)
{
    (void)event;
    (void)data;
}

static tenon_status run_chain(const scenario *run, const tenon_chain_setup *setup)
{
    tenon_result *result = tenon_result_create(setup->request->contract);
    tenon_budget budget;
    tenon_budget_init(&budget, &setup->request->policy, 0);
    tenon_chain *chain = result ? tenon_chain_new(setup, &budget, result) : NULL;
    tenon_status status = TENON_ERR_NOMEM;
    if (chain) {
        tenon_action action = tenon_chain_start(chain, 0);
        for (size_t sent = 0; action.kind == TENON_ACTION_SEND; sent++) {
            assert_in_range(sent, 0, 1);
            tenon_chain_on_head(chain, &(tenon_http_head){.status = 200});
            tenon_chain_on_bytes(chain, tenon_str_of(run->replies[sent]));
            action = tenon_chain_on_end(chain, 0, NULL);
        }
        status = action.kind == TENON_ACTION_DONE ? tenon_result_seal(result, NULL)
                                                  : tenon_chain_error(chain)->status;
    }
    if (status == TENON_OK) {
        assert_int_equal(result->repair_count, 1);
        assert_true(tenon_str_is(result->content, run->content));
        assert_non_null(strstr(result->json.ptr, "\"name\":\"add\",\"arguments\":{\"n\":2}}]"));
    }
    tenon_chain_free(chain);
    tenon_result_release(result);
    return status;
}

static tenon_status drive(void *data)
{
    const scenario *run = data;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_request request = {.policy = tenon_policy_default, .stream = true, .on_event = ignore};
    const tenon_json params = tenon_json_object();
    tenon_target target = {.params = &params,
                           .max_output_tokens = 4096,
                           .secrets = (const char *[]){"a-long-secret", NULL}};
    const tenon_source source = {"agent.yaml", tenon_str_of(run->contract)};
    tenon_json list = tenon_json_parse_or_null(&arena, tenon_str_of(messages));
    tenon_status status = tenon_arena_check(&arena, NULL);
    if (status == TENON_OK)
        status = tenon_contract_read(&request.contract, &source, NULL, NULL);
    if (status == TENON_OK)
        status = tenon_messages_read(&request, &arena, "messages", &list, NULL);
    if (status == TENON_OK)
        status = tenon_prepare(&target.prepared, &arena, request.contract, run->model,
                               TENON_MODE_AUTO, 0, NULL);
    if (status == TENON_OK) {
        assert_int_equal(request.after_input.count, 2);
        const tenon_turn turns[] = {
            {.text = request.input}, request.after_input.items[0], request.after_input.items[1]};
        status = run_chain(run, &(tenon_chain_setup){.request = &request,
                                                     .turns = turns,
                                                     .turn_count = TENON_COUNT(turns),
                                                     .targets = &target,
                                                     .target_count = 1,
                                                     .limits = &tenon_limits_default});
    }
    tenon_contract_release(request.contract);
    tenon_arena_release(&arena);
    return status;
}

static void starve(scenario run)
{
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_catalog *catalog;
    assert_int_equal(tenon_catalog_load(&catalog, &arena, NULL, NULL, NULL), TENON_OK);
    assert_int_equal(tenon_catalog_model(&run.model, &arena, catalog, run.model_id, NULL), 0);
    fail_each_allocation(drive, &run);
    tenon_arena_release(&arena);
}

static void streamed_text_and_a_repaired_call(void **state)
{
    (void)state;
    starve((scenario){.contract = TOOLS,
                      .model_id = "openai/gpt-4.1",
                      .replies = {DELTA("\"content\":\"Adding.\"") CALL("{\\\"n\\\":9}") END,
                                  CALL("{\\\"n\\\":2,\\\"note\\\":null}") END},
                      .content = "Adding."});
}

static void the_answer_as_a_tool_and_a_call_written_as_text(void **state)
{
    (void)state;
    starve((scenario){
        .contract = TOOLS "\nschema: {type: integer}\nexamples: [{input: One., output: 1}]",
        .model_id = "openai-compatible/any",
        .replies = {CALL("{") END, DELTA("\"content\":\"<function=add>{\\\"n\\\":2}\"") END},
        .content = ""});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streamed_text_and_a_repaired_call),
        cmocka_unit_test(the_answer_as_a_tool_and_a_call_written_as_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
