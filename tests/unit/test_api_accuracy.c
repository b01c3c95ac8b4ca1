/* Evidence, confidence and evaluation through the public API. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/tenon.h>

#include "support/server.h"
#include "support/unit.h"

#define ANSWERS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TEXT(literal) literal, strlen(literal)
#define THREE "{\"n\":3}"
#define FOUR "{\"n\":4}"

typedef struct scene {
    test_server server;
    tenon_client *client;
    tenon_request *request;
} scene;

static void open_scene(scene *at, const char *const *answers)
{
    static const char text[] =
        "schema: {type: object, required: [n], properties: {n: {type: integer, "
        "x-tenon-evidence: true}}}\n"
        "models: [openai-compatible/small, openai-compatible/large]";
    tenon_contract *contract;
    test_server_start(&at->server, answers);
    assert_int_equal(tenon_client_new(&at->client, "/dev/null", NULL), TENON_OK);
    assert_int_equal(tenon_contract_parse(&contract, "n.yaml", TEXT(text), NULL), TENON_OK);
    assert_int_equal(tenon_request_new(&at->request, contract, NULL), TENON_OK);
    tenon_contract_free(contract);
    assert_int_equal(tenon_request_set_base_url(at->request, at->server.url, NULL), TENON_OK);
}

static void close_scene(scene *at)
{
    tenon_client_free(at->client);
    tenon_request_free(at->request);
    test_server_stop(&at->server);
}

static tenon_result *run(scene *at, const char *input)
{
    tenon_result *result;
    assert_int_equal(tenon_request_set_input(at->request, TEXT(input), NULL), TENON_OK);
    assert_int_equal(tenon_client_run(&result, at->client, at->request, NULL), TENON_OK);
    return result;
}

static void assert_has(const char *json, const char *pointer, const char *expected)
{
    tenon_value *value;
    char *found;
    assert_int_equal(tenon_value_parse(&value, TEXT(json), NULL), TENON_OK);
    assert_int_equal(tenon_value_json(&found, tenon_value_find(value, pointer), 0, NULL), TENON_OK);
    assert_string_equal(found, expected);
    tenon_text_free(found);
    tenon_value_free(value);
}

static void a_result_has_its_evidence_and_confidence(void **unused)
{
    (void)unused;
    scene at;
    open_scene(&at, ANSWERS(THREE, FOUR));
    assert_int_equal(tenon_request_set_policy(at.request, "confidence", "votes", NULL), TENON_OK);
    assert_int_equal(tenon_request_set_policy(at.request, "votes", "4", NULL), TENON_OK);
    tenon_result *result = run(&at, "é 3 or 4");
    assert_has(tenon_result_json(result), "/evidence",
               "[{\"path\":\"/n\",\"start\":7,\"end\":8,\"match\":\"4\"}]");
    assert_has(tenon_result_json(result), "/confidence",
               "{\"score\":0.75,\"method\":\"votes\",\"fields\":{\"/n\":0.75}}");
    tenon_result_free(result);
    close_scene(&at);
}

static const char *want_last_digit(const char *output, const char *context, void *request)
{
    (void)context;
    size_t len;
    const char *input = tenon_request_input(request, &len);
    return strchr(output, input[len - 1]) ? NULL : "it is not the last number";
}

static void a_rule_reads_the_input_and_leads_to_the_next_model(void **unused)
{
    (void)unused;
    scene at;
    open_scene(&at, ANSWERS(THREE, FOUR));
    assert_int_equal(tenon_request_add_rule(at.request, "last", TENON_RULE_NEXT_MODEL,
                                            want_last_digit, at.request, NULL),
                     TENON_OK);
    tenon_result *result = run(&at, "3 or 4");
    assert_string_equal(tenon_result_output(result), FOUR);
    assert_has(tenon_result_json(result), "/attempts/0/doubt", "\"rule\"");
    assert_has(tenon_result_json(result), "/attempts/1/model", "\"large\"");
    tenon_result_free(result);
    close_scene(&at);
}

static void results_are_scored_against_labels_and_a_baseline(void **unused)
{
    (void)unused;
    static const char labels[] = "input,expected.n\r\n3 or 4,4\r\n4 or 3,3\r\n";
    static const char baseline[] = "{\"status\":\"ok\",\"parsed_output\":" FOUR "}\n"
                                   "{\"status\":\"ok\",\"parsed_output\":" THREE "}\n";
    static char lines[16384];
    scene at;
    tenon_evaluation *evaluation;
    tenon_value *inputs;
    char *report;
    open_scene(&at, ANSWERS(FOUR));
    assert_int_equal(tenon_evaluation_new(&evaluation, at.request, "a.csv", TEXT(labels), NULL), 0);
    assert_int_equal(tenon_value_parse(&inputs, TEXT(tenon_evaluation_inputs(evaluation)), NULL),
                     0);
    const tenon_value *rows = tenon_value_find(inputs, "/rows");
    tenon_request_set_scored(at.request);
    for (size_t i = 0; i < tenon_value_count(rows); i++) {
        const tenon_value *input = tenon_value_find(tenon_value_at(rows, i), "/input");
        tenon_result *result = run(&at, tenon_value_text(input, NULL));
        size_t len = strlen(lines);
        snprintf(lines + len, sizeof lines - len, "%s\n", tenon_result_json(result));
        tenon_result_free(result);
    }
    assert_int_equal(tenon_evaluation_add_baseline(evaluation, "old", TEXT(baseline), NULL), 0);
    assert_int_equal(tenon_evaluation_add_results(evaluation, "new", TEXT(lines), NULL), TENON_OK);
    assert_int_equal(tenon_evaluation_report(&report, evaluation, 0.9, 0, NULL), TENON_OK);
    assert_has(report, "/0/accuracy", "0.5");
    assert_has(report, "/0/baseline/lost_ids", "[2]");
    assert_has(report, "/0/checks/0/passed", "false");
    tenon_text_free(report);
    tenon_value_free(inputs);
    tenon_evaluation_free(evaluation);
    close_scene(&at);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_has_its_evidence_and_confidence),
        cmocka_unit_test(a_rule_reads_the_input_and_leads_to_the_next_model),
        cmocka_unit_test(results_are_scored_against_labels_and_a_baseline),
    };
    setenv("TENON_STORE", "off", 1);
    setenv("OTEL_SDK_DISABLED", "true", 1);
    setenv("no_proxy", "127.0.0.1", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
