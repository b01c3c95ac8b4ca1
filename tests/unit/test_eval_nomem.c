/* An evaluation through the public API, with each allocation failing in turn. */
#include <tenon/tenon.h>

#include "support/arena.h"
#include "support/nomem.h"

static const char contract_text[] =
    "schema:\n"
    "  properties:\n"
    "    kind: {enum: [a, b]}\n"
    "    total: {type: number, x-tenon-match: {tolerance: 0.5}}\n"
    "    items: {items: {properties: {name: {type: string}}, required: [id]}}\n";
static const char labels[] =
    "input,expected.kind,expected.total,expected.items\n"
    "x,a,\"1,000.5\",\"[{\"\"name\"\":\"\"\xC3\x89\"\"},{\"\"name\"\":\"\"b\"\"}]\"\n"
    "y,b,,\n";
#define RESULTS(model)                                                                             \
    "{\"id\":1,\"status\":\"ok\",\"model\":\"" model "\",\"confidence\":{\"score\":0.5},"          \
    "\"parsed_output\":{\"kind\":\"b\",\"total\":1001,\"items\":[{\"name\":\"b\"},"                \
    "{\"name\":\"\xC3\xA9\"}]}}\n"                                                                 \
    "{\"id\":2,\"status\":\"ok\",\"model\":\"" model "\",\"parsed_output\":{\"kind\":\"b\"}}\n"
static const char baseline[] = RESULTS("old");
static const char results[] = RESULTS("small") RESULTS("big");

static tenon_status evaluate(void *request)
{
    tenon_evaluation *evaluation;
    char *report = NULL;
    tenon_status status =
        tenon_evaluation_new(&evaluation, request, "labels.csv", labels, strlen(labels), NULL);
    if (status == TENON_OK)
        status = tenon_evaluation_add_baseline(evaluation, "old", baseline, strlen(baseline), NULL);
    if (status == TENON_OK)
        status = tenon_evaluation_add_results(evaluation, "new", results, strlen(results), NULL);
    if (status == TENON_OK)
        status = tenon_evaluation_report(&report, evaluation, 0.5, 0.9, NULL);
    if (status == TENON_OK) {
        assert_holds(report, "{\"model\":\"big\",\"rows\":2,\"valid\":2,\"right\":1,");
        assert_holds(report, "{\"path\":\"/items/*/name\",\"right\":2,");
        assert_holds(report, "{\"path\":\"/total\",\"right\":1,");
    }
    tenon_text_free(report);
    tenon_evaluation_free(evaluation);
    return status;
}

static void an_evaluation_survives_every_failed_allocation(void **state)
{
    (void)state;
    tenon_contract *contract;
    tenon_request *request;
    assert_int_equal(
        tenon_contract_parse(&contract, "c.yaml", contract_text, strlen(contract_text), NULL),
        TENON_OK);
    assert_int_equal(tenon_request_new(&request, contract, NULL), TENON_OK);
    fail_each_allocation(evaluate, request);
    tenon_request_free(request);
    tenon_contract_free(contract);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_evaluation_survives_every_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
