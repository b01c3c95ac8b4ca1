/* What is refused when a rule is loaded: its syntax, and the fields that the schema lacks. */
#include "rules/rules.h"
#include "support/arena.h"
#include "json/document.h"

static const char schema_text[] =
    "properties:\n"
    "  priority: {type: string}\n"
    "  lines: {type: array, items: {$ref: '#/$defs/line'}}\n"
    "  owner: {anyOf: [{$ref: '#/$defs/line'}, {type: 'null'}]}\n"
    "  pet: {oneOf: [{properties: {bark: {}}}, {properties: {purr: {}}}]}\n"
    "  both: {allOf: [{properties: {a: {}}}, {required: [b]}], if: {}, then: {properties: {c: "
    "{}}}}\n"
    "  counts: {additionalProperties: {$ref: '#/$defs/line'}}\n"
    "  coded: {patternProperties: {'^x_': {}}, additionalProperties: false}\n"
    "  free: {type: object}\n"
    "  tree: {$ref: '#'}\n"
    "$defs: {line: {type: object, properties: {amount: {type: number}}}}\n";

/* The message that refuses the `check` of the YAML text `file`, or "". */
static const char *load_file(tenon_arena *arena, const char *file)
{
    tenon_source sources[] = {{"s", tenon_str_of(schema_text)}, {"f", tenon_str_of(file)}};
    tenon_json json[2];
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(tenon_document_read(&json[i], arena, &sources[i], NULL, NULL), TENON_OK);
    const tenon_schema *schema;
    assert_int_equal(
        tenon_schema_compile(&schema, arena, json, sources, &(tenon_schema_options){0}, NULL),
        TENON_OK);
    const tenon_expression *expression;
    tenon_error err;
    if (tenon_expression_compile(&expression, arena, tenon_json_get(&json[1], "check"), &sources[1],
                                 schema, &err) == TENON_OK)
        return "";
    assert_int_equal(err.status, TENON_ERR_CONTRACT);
    return tenon_arena_printf(arena, "%s", err.message);
}

static const char *load(tenon_arena *arena, const char *check)
{
    return load_file(arena, tenon_arena_printf(arena, "check: |\n %s\n", check));
}

static void syntax_errors_name_the_fix(void **state)
{
    static const char *const rows[][2] = {
        {"output.priority = 'a'", "f:2:18: write == instead of ="},
        {"1 === 1", "write == to compare"},
        {"true and false", "found 'and'; did you mean &&?"},
        {"not true", "did you mean !?"},
        {"len(output.lines) > 0", "unknown function len; did you mean size?"},
        {"output.priority.startswith('a')", "did you mean startsWith?"},
        {"priority == 'a'", "a field is output.priority"},
        {"ouput.priority == 'a'", "did you mean output?"},
        {"output.lines.all(x, true) && x", "unknown name x"},
        {"output.lines.all(true)", "write list.all(x, condition)"},
        {"size(1, 2) == 1", "write size(value)"},
        {"has(output)", "write has(output.field)"},
        {"4 / 2 == 2", "multiply the other side"},
        {"'a' == \u201Ca\u201D", "curly quote"},
        {"'a' == 'a", "no closing quote"},
        {"'a'.matches('\\d')", "raw string"},
        {"'a'.matches('(')", "f:2:14: "},
        {"'\\ud800' == ''", "not the code of a character"},
        {"1e == 1", "malformed number"},
        {"(true", "expected ')', but the rule ends"},
        {"true true", "expected an operator"},
        {"", "expected a value"},
    };
    for (size_t i = 0; i < TENON_COUNT(rows); i++)
        assert_holds(load(*state, rows[i][0]), rows[i][1]);
}

static void depth_is_bounded_but_long_conditions_are_not(void **state)
{
    static const char *const shapes[][2] = {{"(", ")"},         {"[", "]"}, {"!", ""},
                                            {"", " + 1"},       {"", ".a"}, {"true ? 1 : ", ""},
                                            {"[].all(x, ", ")"}};
    for (size_t i = 0; i < TENON_COUNT(shapes); i++)
        assert_holds(load(*state, nested(*state, shapes[i][0], "context", shapes[i][1], 100000)),
                     "limit of 100 levels");
    assert_string_equal(
        load(*state, nested(*state, "output.priority == 'a' || ", "false", "", 1000)), "");
}

static void a_misspelt_field_is_found_wherever_the_schema_describes_it(void **state)
{
    static const char *const rows[][2] = {
        {"output.priorty == 'a'",
         "f:2:9: the schema gives output no field \"priorty\"; did you mean \"priority\"?"},
        {"has(output['zzz'])", "its fields are \"priority\", \"lines\""},
        {"output.lines[0].amont > 0", "did you mean \"amount\"?"},
        {"output.lines.all(l, l.amont > 0)", "did you mean \"amount\"?"},
        {"output.lines.filter(l, true).map(l, l).exists(l, l.amont > 0)",
         "did you mean \"amount\"?"},
        {"(output.lines + output.lines)[0].amont > 0", "did you mean \"amount\"?"},
        {"output.owner.amont > 0", "did you mean \"amount\"?"},
        {"output.counts.anything.amont > 0", "did you mean \"amount\"?"},
        {"output.tree.tree.pet.bork", "did you mean \"bark\"?"},
        {"output.coded.y", "no field \"y\""},
        {"output.lines.amount > 0", "it is a list"},
        {"output.lines.length > 0", "write size(value)"},
        {"output.priority.name == ''", "it is not an object"},
    };
    for (size_t i = 0; i < TENON_COUNT(rows); i++)
        assert_holds(load(*state, rows[i][0]), rows[i][1]);
}

static void a_field_that_the_schema_may_hold_is_accepted(void **state)
{
    static const char *const checks[] = {
        "output.pet.bark && output.pet.purr",
        "output.both.a && output.both.b && output.both.c",
        "output.counts.all(k, output.counts[k].amount > 0)",
        "output.coded.x_1 && output.free.any.thing && context.any.thing",
        "output.lines.map(l, {'n': l.amount}).all(m, m.n > 0)",
        "(true ? output.owner : context.owner).name == ''",
    };
    for (size_t i = 0; i < TENON_COUNT(checks); i++)
        assert_string_equal(load(*state, checks[i]), "");
}

static void a_fault_is_placed_in_any_style_of_string(void **state)
{
    static const char *const rows[][2] = {
        {"check: output.zzz", "f:1:15: "},
        {"check: '''é'' == output.zzz'", "f:1:25: "},
        {"{\"check\": \"\\\"a\\\" == output.zzz\"}", "f:1:28: "},
        {"check: >-\r\n  true &&\r\n  output.zzz\r\n", "f:3:10: "},
    };
    for (size_t i = 0; i < TENON_COUNT(rows); i++)
        assert_holds(load_file(*state, rows[i][0]), rows[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(syntax_errors_name_the_fix),
        arena_test(depth_is_bounded_but_long_conditions_are_not),
        arena_test(a_misspelt_field_is_found_wherever_the_schema_describes_it),
        arena_test(a_field_that_the_schema_may_hold_is_accepted),
        arena_test(a_fault_is_placed_in_any_style_of_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
