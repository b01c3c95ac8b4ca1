#include "qualify/model_test.h"
#include "report/report.h"
#include "support/nomem.h"
#include "support/unit.h"

typedef struct fixture {
    tenon_config config;
    tenon_request *request;
} fixture;

/* The offline layer, the record that it gives, and that record on the page. */
static tenon_status test_and_show(void *data)
{
    const fixture *f = data;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_buf page = TENON_BUF_INIT;
    tenon_test_outputs outputs;
    tenon_model_test model_test;
    tenon_status status =
        tenon_test_outputs_make(&outputs, &arena, f->request->contract, NULL, NULL);
    if (status == TENON_OK)
        status = tenon_model_test_open(&model_test, &arena, &f->config, f->request,
                                       (tenon_model_entry){.id = "ollama/m"}, &outputs,
                                       (tenon_test_runs){0}, NULL);
    if (status == TENON_OK) {
        tenon_json record;
        tenon_json matrix = tenon_json_array();
        tenon_json report = tenon_json_object();
        assert_int_equal(tenon_model_test_conclude(&record, &model_test, 1), TENON_TEST_UNPROVEN);
        tenon_json_append(&arena, &matrix, record);
        tenon_json_set(&arena, &report, "matrix", matrix);
        tenon_json_set(&arena, &report, "workflows", tenon_json_array());
        status = arena.failed ? TENON_ERR_NOMEM : tenon_report_page(&page, &report, NULL);
    }
    if (status == TENON_OK)
        assert_non_null(strstr(page.data, "ollama/m"));
    tenon_buf_release(&page);
    tenon_arena_release(&arena);
    return status;
}

static void running_out_of_memory_is_never_a_verdict(void **state)
{
    (void)state;
    fixture f = {.config.limits = tenon_limits_default};
    tenon_arena *arena = &f.config.arena;
    tenon_str text = TENON_STR("{type: object, required: [a], properties: {a: {pattern: '^x+$', "
                               "maxLength: 2}}}");
    tenon_contract *contract;
    assert_int_equal(tenon_catalog_load(&f.config.catalog, arena, NULL, NULL, NULL), TENON_OK);
    assert_int_equal(tenon_contract_parse(&contract, "c.yaml", text.ptr, text.len, NULL), TENON_OK);
    assert_int_equal(tenon_request_new(&f.request, contract, NULL), TENON_OK);
    fail_each_allocation(test_and_show, &f);
    tenon_request_free(f.request);
    tenon_contract_free(contract);
    tenon_arena_release(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(running_out_of_memory_is_never_a_verdict)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
