/* Loading a contract and judging by its rules survive the failure of any one allocation. */
#include "contract/contract.h"
#include "support/arena.h"
#include "support/nomem.h"

static const char contract_text[] =
    "prompt: '{{vars.v}} {{input}}'\n"
    "schema: {properties: {s: {}, l: {items: {properties: {n: {}}}}}}\n"
    "examples: [{input: a, vars: {v: 1}, output: {s: ab, l: [{n: 0.3}]}}]\n"
    "policy: {repair: 2, timeout_seconds: 1.5}\n"
    "models: [a/b, {model: c/d, params: {seed: 1}}]\n"
    "tests: [{name: t, input: a, expect: 'size(output.l) > 0'}]\n"
    "rules:\n"
    "  - check: sum(output.l.map(x, x.n)) + 1e30 - 1e30 == 0.3 && size(output.s + 'c') == 3\n"
    "  - check: \"{'a': [output.s]}.a[0].matches('^a') && 'ab'.matches(output.s)\"\n"
    "  - check: output.l.all(x, x.n * 2 > 0.3)\n"
    "  - {check: context.none, advisory: true}\n";

static tenon_status load_and_validate(void *output)
{
    tenon_contract *contract;
    tenon_status status = tenon_contract_read(
        &contract, &(tenon_source){"c.yaml", tenon_str_of(contract_text)}, NULL, NULL);
    if (status != TENON_OK)
        return status;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_validation validation;
    tenon_contract_validate(&validation, &arena, contract, output, NULL, NULL);
    assert_int_not_equal(validation.verdict, TENON_VERDICT_VALID);
    status = tenon_arena_check(&arena, NULL);
    if (status == TENON_OK) {
        assert_int_equal(validation.errors.count, 1);
        assert_string_equal(validation.errors.items[0].path.ptr, "/l/0");
        assert_holds(validation.errors.items[0].message, "x.n * 2 is 0.2");
        assert_int_equal(validation.advice.count, 1);
    }
    tenon_arena_release(&arena);
    tenon_contract_release(contract);
    return status;
}

static void a_contract_with_every_part(void **state)
{
    tenon_json output = json_of(*state, "{\"s\":\"ab\",\"l\":[{\"n\":0.1},{\"n\":0.2}]}");
    fail_each_allocation(load_and_validate, &output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(a_contract_with_every_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
