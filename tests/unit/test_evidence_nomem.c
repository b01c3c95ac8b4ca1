/* Evidence and nearest examples survive the failure of any one allocation. */
#include "contract/nearest.h"
#include "support/arena.h"
#include "support/nomem.h"

static const char contract_text[] =
    "schema:\n"
    "  properties:\n"
    "    l: {items: {anyOf: [{type: number}, {type: string}], x-tenon-evidence: true}}\n"
    "rules: [{check: \"input.trim().lowerAscii() != ''\"}]\n"
    "nearest_examples: {from: rows.jsonl}\n";

static tenon_status read_rows(tenon_str *out, tenon_arena *arena, const tenon_loader *self,
                              const char *path, size_t limit, const char *limit_name,
                              tenon_error *err)
{
    (void)self;
    (void)path;
    (void)limit;
    (void)limit_name;
    *out = tenon_arena_copy(arena, TENON_STR("{\"input\":\"tea\",\"expected\":{\"l\":[1]}}\n"
                                             "{\"input\":\"北京 cafe\",\"expected\":{\"l\":[2]}}"));
    return tenon_arena_check(arena, err);
}

static tenon_status pick_and_find(void *output)
{
    const tenon_input input = {.text = TENON_STR("Café Noir: 1,234.50")};
    const tenon_schema_options options = {.loader = &(tenon_loader){.read = read_rows}};
    tenon_contract *contract;
    tenon_status status = tenon_contract_read(
        &contract, &(tenon_source){"c.yaml", tenon_str_of(contract_text)}, &options, NULL);
    if (status != TENON_OK)
        return status;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_validation validation;
    tenon_examples examples = tenon_nearest_examples(&arena, contract, input.text, NULL, true);
    tenon_contract_validate(&validation, &arena, contract, output, NULL, &input);
    assert_int_not_equal(validation.verdict, TENON_VERDICT_VALID);
    status = tenon_arena_check(&arena, NULL);
    if (status == TENON_OK) {
        assert_int_equal(examples.count, 1);
        assert_int_equal(validation.evidence.len, 2);
        assert_int_equal(validation.errors.count, 1);
        assert_string_equal(validation.errors.items[0].path.ptr, "/l/2");
    }
    tenon_arena_release(&arena);
    tenon_contract_release(contract);
    return status;
}

static void a_contract_with_both(void **state)
{
    tenon_json output = json_of(*state, "{\"l\":[\"café noir\",1234.5,\"234\"]}");
    fail_each_allocation(pick_and_find, &output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(a_contract_with_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
