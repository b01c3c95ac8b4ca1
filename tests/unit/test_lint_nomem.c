#include "lint/diff.h"
#include "lint/report.h"
#include "support/nomem.h"
#include "support/unit.h"

typedef struct fixture {
    const tenon_catalog *catalog;
    tenon_contract *before;
    tenon_contract *after;
    size_t count; /* of findings or changes, as the first whole run gave them */
} fixture;

static tenon_contract *read_contract(const char *text)
{
    tenon_source source = {"c.yaml", tenon_str_of(text)};
    tenon_contract *contract = NULL;
    assert_int_equal(tenon_contract_read(&contract, &source, NULL, NULL), TENON_OK);
    return contract;
}

static tenon_status finish(fixture *f, tenon_arena *arena, tenon_status status, size_t count)
{
    if (status == TENON_OK)
        status = tenon_arena_check(arena, NULL);
    if (status == TENON_OK && f->count == 0)
        f->count = count;
    if (status == TENON_OK)
        assert_int_equal(count, f->count);
    tenon_arena_release(arena);
    return status;
}

static tenon_status lint(void *data)
{
    fixture *f = data;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_findings findings = {0};
    tenon_json sentences = tenon_json_array();
    tenon_json limitations = tenon_json_object();
    tenon_json_append(&arena, &sentences,
                      tenon_json_literal("max depth 0; max schema size 1 byte"));
    tenon_json_set(&arena, &limitations, "ollama/m", sentences);
    const tenon_lint_options options = {.catalog = f->catalog, .limitations = &limitations};
    tenon_status status = tenon_lint(&findings, &arena, f->after, &options, NULL);
    if (status == TENON_OK) {
        tenon_findings_json(&arena, &findings);
        tenon_findings_sarif(&arena, &findings);
    }
    return finish(f, &arena, status, findings.count);
}

static tenon_status diff(void *data)
{
    fixture *f = data;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_changes changes;
    tenon_status status = tenon_diff(&changes, &arena, f->before, f->after, NULL);
    return finish(f, &arena, status, changes.count);
}

static void a_failed_allocation_never_loses_a_finding(void **state)
{
    (void)state;
    tenon_arena arena = TENON_ARENA_INIT;
    fixture f = {
        .before = read_contract("schema: {required: [a], properties: {a: {enum: [x]}, c: {}}}\n"
                                "rules: [{check: output.a == 'x'}]"),
        .after = read_contract("properties:\n"
                               "  a: {enum: [x, X]}\n"
                               "  b: {anyOf: [{type: string}, {items: {$ref: '#'}}]}\n"),
    };
    assert_int_equal(tenon_catalog_load(&f.catalog, &arena, NULL, NULL, NULL), TENON_OK);
    tenon_status (*const scenarios[])(void *) = {lint, diff};
    for (size_t i = 0; i < TENON_COUNT(scenarios); i++) {
        f.count = 0;
        assert_int_equal(scenarios[i](&f), TENON_OK);
        assert_true(f.count >= 4);
        fail_each_allocation(scenarios[i], &f);
    }
    tenon_contract_release(f.before);
    tenon_contract_release(f.after);
    tenon_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_allocation_never_loses_a_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
