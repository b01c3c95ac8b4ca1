/* What rules mean, and what they say when they fail. */
#include "rules/rules.h"

#include "support/arena.h"

static const char output_text[] =
    "{\"s\":\"café\",\"n\":12.50,\"yes\":true,\"z\":null,\"a-b\":1,\"vast\":1e999999999,"
    "\"lines\":[{\"amount\":0.1},{\"amount\":0.2},{\"amount\":12.2,\"note\":\"x\"}],"
    "\"m\":{\"k/\":1,\"j\":2}}";
static const char context_text[] = "{\"key\":\"hunter2\",\"ids\":[1,2],\"field\":\"lines\"}";

typedef struct outcome {
    tenon_verdict verdict;
    const char *message;
    const char *path;
} outcome;

static outcome run_with(tenon_arena *arena, const char *check, const char *context, size_t steps)
{
    tenon_json text = tenon_json_literal(check);
    tenon_json output = json_of(arena, output_text);
    tenon_json given = context ? json_of(arena, context) : tenon_json_null();
    tenon_rule rule = {.name = "r", .message = "No."};
    tenon_error err;
    if (tenon_expression_compile(&rule.check, arena, &text, NULL, NULL, &err) != TENON_OK)
        fail_msg("%s: %s", check, err.message);
    tenon_notes errors = {0};
    tenon_verdict verdict = tenon_rule_check(&errors, &steps, arena, &rule, &output,
                                             context ? &given : NULL, (tenon_str){0});
    assert_int_equal(errors.count, verdict != TENON_VERDICT_VALID);
    if (errors.count == 0)
        return (outcome){verdict, "", ""};
    assert_string_equal(errors.items[0].code,
                        verdict == TENON_VERDICT_LIMIT ? "limit_exceeded" : "semantic_rule_failed");
    return (outcome){verdict, errors.items[0].message, errors.items[0].path.ptr};
}

static outcome run(tenon_arena *arena, const char *check)
{
    return run_with(arena, check, context_text, 100000);
}

/* Each holds, and its negation is false rather than impossible to evaluate. */
static void assert_truths(tenon_arena *arena, const char *const *checks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        outcome found = run(arena, checks[i]);
        if (found.verdict != TENON_VERDICT_VALID)
            fail_msg("%s: %s", checks[i], found.message);
        found = run(arena, tenon_arena_printf(arena, "!(%s\n)", checks[i]));
        assert_int_equal(found.verdict, TENON_VERDICT_INVALID);
        assert_null(strstr(found.message, "cannot be evaluated"));
    }
}

static void the_whole_language(void **state)
{
    static const char *const checks[] = {
        "output.yes && output.z == null && output['a-b'] == 1",
        "output.lines[2].note == 'x' && output[context.field][1.0]['amount'] == 0.2",
        "has(output.z) && !has(output.none) && has(output.lines[2]) && !has(output.lines[3])",
        "size(output.s) == 4 && output.lines.size() == 3 && size(output.m) == 2 && size('') == 0",
        "2.0 in context.ids && !(3 in context.ids) && 'j' in output.m",
        "!('1' in [1]) && !(1 in [])",
        "1 < 2 && !(2 < 2) && 2 <= 2 && !(3 <= 2) && 3 > 2 && !(2 > 2) && 2 >= 2 && !(1 >= 2)",
        "'2026-01-31' < '2026-02-01' && 'a' < 'ab' && 'z' < 'é'",
        "1 != '1' && null != false && [1, [2]] == [1.0, [2]] && [1, 2] != [2, 1]",
        "output.m == {'j': 2, 'k/': 1} && {'a': 1}.a == 1 && [1, 2,] == [1, 2]",
        "'a' + 'é' == 'aé' && [1] + [] + [2] == [1, 2] && size('a' + 'é') == 2",
        "1 + 2 * 3 == 7 && (1 + 2) * 3 == 9 && 5 - 2 - 1 == 2 && -2 * -3 == 6 && --1 == 1",
        "true || false && false",
        "(false ? 1 : true ? 2 : 3) == 2 && (true ? true : output.none)",
        "output.lines.all(l, l.amount > 0) && !output.lines.all(l, l.amount > 0.1)",
        "output.lines.exists(l, has(l.note)) && [].all(x, false) && ![].exists(x, true)",
        "[1, 2].exists_one(x, x > 1) && ![1, 2].exists_one(x, x > 0)",
        "[1, 2, 3].filter(x, x != 2).map(x, x * x) == [1, 9] && [1].filter(x, false) == []",
        "output.m.map(k, k) == ['k/', 'j'] && output.m.all(k, output.m[k] > 0)",
        "[1, 2].map(x, [10, 20].map(y, x + y)) == [[11, 21], [12, 22]]",
        "[[1, 2]].all(x, x.all(x, x > 0) && size(x) == 2)",
        "[1, 2].map(x, [5].map(y, y + 1).map(z, z + x)[0]) == [7, 8]",
        "output.s.contains('af') && output.s.contains('') && !output.s.contains('F')",
        "output.s.startsWith('ca') && output.s.endsWith('é') && !output.s.endsWith('a café')",
        "output.s.matches('^caf.$') && 'a12'.matches(r'\\d{2}') && !'a\\n'.matches('^a$')",
        "'hunter22'.matches(context.key) && !'a\\x00b'.endsWith('a')",
        "\"\\u00e9\\t\\\"\" == '''é\t\"''' && '\\U0001F950' == '🥐' // a comment",
        /* A side that decides the answer outweighs one that cannot be evaluated. */
        "(output.none > 1 || true) && (true || output.none > 1) && !(output.none && false)",
        "output.lines.exists(l, l.note == 'x') && !output.lines.all(l, l.note == 'y')",
    };
    assert_truths(*state, checks, TENON_COUNT(checks));
}

static void arithmetic_is_decimal(void **state)
{
    static const char *const checks[] = {
        "0.1 + 0.2 == 0.3 && 1.1 * 1.1 == 1.21 && 1 - 0.9 == .1 && 19.99 * 3 == 59.97",
        "sum(output.lines.map(l, l.amount)) == output.n && sum([]) == 0 && sum([5, -5]) == -0",
        "9007199254740992 + 1 == 9007199254740993 && 9007199254740993 != 9007199254740992",
        "999999999999999999 + 999999999999999999 == 1999999999999999998",
        "-999999999999999999 - 999999999999999999 == -1999999999999999998",
        "9999999999 * 9999999999 == 99999999980000000001",
        "1e30 + 1e-30 - 1e30 == 1e-30 && 1e-30 * 1e-30 > 0",
        "output.vast > 1e999999998 && output.vast * 2 == 2e999999999 && output.vast + 0 > 0",
        "-output.vast < 0 && output.vast - output.vast == 0 && output.vast * 0 == 0",
    };
    assert_truths(*state, checks, TENON_COUNT(checks));
}

static void a_rule_that_cannot_be_evaluated_fails_negated_or_not(void **state)
{
    static const char *const rows[][2] = {
        {"output.none == 1", "output.none is absent"},
        {"output.lines[3] == 1", "output.lines[3] is absent"},
        {"output.lines[-1] == 1", "is absent"},
        {"output.lines[0.5] == 1", "is absent"},
        {"output.z.a == 1", "output.z is null, not an object"},
        {"has(output.none.a)", "output.none is absent"},
        {"output.s > 1", "output.s is a string, not a number"},
        {"output.n + '1' == 1", "'1' is a string, not a number"},
        {"output.n", "output.n is a number, not true or false"},
        {"output.s ? true : true", "not true or false"},
        {"size(output.z) == 0", "output.z is null"},
        {"sum(output.lines) == 0", "has an item that is not a number"},
        {"'a' in output.s", "not a list"},
        {"output.z.all(x, true)", "not a list"},
        {"output.s.matches(output.s + '(')", "is not a valid pattern"},
        {"output.none || false", "is absent"},
        {"output.lines.all(l, l.note == 'x')", "l.note is absent"},
        {"size(output.lines.filter(l, l.note == 'x')) == 1", "l.note is absent"},
        {"{'a': 1, 'a': 2} == {}", "repeats a key"},
    };
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        assert_holds(run(*state, rows[i][0]).message, rows[i][1]);
        assert_holds(run(*state, tenon_arena_printf(*state, "!(%s)", rows[i][0])).message,
                     rows[i][1]);
    }
}

static void a_failure_shows_the_values_and_the_item_at_fault(void **state)
{
    static const char *const rows[][3] = {
        {"output.s != 'café' || !output.yes", "(output.s is \"café\"; output.yes is true)", ""},
        {"output.yes && output.n + 0.25 < 1", "(output.n + 0.25 is 12.75)", ""},
        {"output.lines.all(l, l.amount < 1)", "(l.amount is 12.2)", "/lines/2"},
        {"!output.m.exists(k, output.m[k] == 1)", "(output.m[k] is 1)", "/m/k~1"},
        {"output.n in context.ids", "(output.n is 12.50)", ""},
    };
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        outcome found = run(*state, rows[i][0]);
        assert_string_equal(found.message,
                            tenon_arena_printf(*state, "rule r failed: No. %s", rows[i][1]));
        assert_string_equal(found.path, rows[i][2]);
    }
}

static void a_failure_shows_nothing_of_the_context(void **state)
{
    static const char *const checks[] = {
        "output.s == context.key",       "output.s + context.key == ''",
        "[context.key].all(k, k == '')", "[1].map(x, context.key)[0] == ''",
        "output.m[context.key] == 1",    "[1].all(x, [context.key].all(k, [x].all(y, k == y)))",
    };
    for (size_t i = 0; i < TENON_COUNT(checks); i++) {
        outcome found = run(*state, checks[i]);
        assert_int_equal(found.verdict, TENON_VERDICT_INVALID);
        assert_null(strstr(found.message, "hunter2"));
    }
}

static void a_rule_may_ask_whether_there_is_a_context(void **state)
{
    assert_holds(run_with(*state, "context.key != ''", NULL, 100).message, "context was not given");
    assert_int_equal(run_with(*state, "!has(context.key)", NULL, 100).verdict, TENON_VERDICT_VALID);
}

static void nothing_absorbs_a_limit(void **state)
{
    const char *const costly[][2] = {
        {nested(*state, "[1, 2, 3].all(x, ", "true", ")", 30), "limits.steps"},
        {tenon_arena_printf(*state, "['ab']%s == []", nested(*state, ".map(x, x + x)", "", "", 60)),
         "limits.steps"},
        {tenon_arena_printf(*state, "[[1]%s].all(y, y == y)",
                            nested(*state, ".map(x, [x, x])", "", "", 60)),
         "limits.steps"},
        {tenon_arena_printf(*state, "'%s!b'.matches('^(a+)+b$')", nested(*state, "a", "", "", 60)),
         "limits.steps"},
        {"output.vast + 1 > 0", "limit of exact arithmetic"},
        {tenon_arena_printf(*state, "[7]%s == []", nested(*state, ".map(x, x * x)", "", "", 20)),
         "limit of exact arithmetic"},
    };
    static const char *const around[][2] = {
        {"(", ") || true"},
        {"!((", ") && false)"},
        {"(", ") ? true : true"},
        {"[1, 2].exists(i, i == 2 || (", "))"},
    };
    for (size_t i = 0; i < TENON_COUNT(costly); i++) {
        for (size_t j = 0; j < TENON_COUNT(around); j++) {
            outcome found =
                run(*state, nested(*state, around[j][0], costly[i][0], around[j][1], 1));
            assert_int_equal(found.verdict, TENON_VERDICT_LIMIT);
            assert_holds(found.message, costly[i][1]);
        }
    }
}

static void a_vast_value_is_quoted_briefly(void **state)
{
    outcome found = run(*state, tenon_arena_printf(*state, "[output.n]%s == []",
                                                   nested(*state, ".map(x, [x, x])", "", "", 60)));
    assert_int_equal(found.verdict, TENON_VERDICT_INVALID);
    assert_in_range(strlen(found.message), 100, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(the_whole_language),
        arena_test(arithmetic_is_decimal),
        arena_test(a_rule_that_cannot_be_evaluated_fails_negated_or_not),
        arena_test(a_failure_shows_the_values_and_the_item_at_fault),
        arena_test(a_failure_shows_nothing_of_the_context),
        arena_test(a_rule_may_ask_whether_there_is_a_context),
        arena_test(nothing_absorbs_a_limit),
        arena_test(a_vast_value_is_quoted_briefly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
