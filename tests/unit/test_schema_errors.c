/* What a person or a repairing model is told about an invalid value. */
#include "support/schema.h"

typedef struct row {
    const char *schema;
    const char *value;
    const char *errors;
} row;

static void check_rows(tenon_arena *arena, const row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_string_equal(errors_of(arena, rows[i].schema, rows[i].value, NULL),
                            requoted(arena, rows[i].errors));
}

static void each_keyword_has_a_code_and_says_what_would_pass(void **state)
{
    static const row rows[] = {
        {"{'type':['string','null']}", "4",
         "type_mismatch : must be a string or null, not the number 4"},
        {"{'type':'integer'}", "1.5", "type_mismatch : must be an integer, not the number 1.5"},
        {"{'type':'object'}", "[]", "type_mismatch : must be an object, not an array"},
        {"false", "1", "forbidden_value : no value is allowed here"},
        {"{'enum':['a','b']}", "'A'", "invalid_enum : must be one of 'a', 'b', not 'A'"},
        {"{'enum':['\u00e9']}", "'e\u0301'",
         "invalid_enum : must be '\u00e9', not 'e\u0301', which looks alike but is in another "
         "Unicode normal form"},
        {"{'const':[1]}", "[2]", "invalid_const : must be [1], not [2]"},
        {"{'minimum':1}", "0", "number_too_small : must be at least 1, not 0"},
        {"{'exclusiveMaximum':1}", "1.0", "number_too_large : must be less than 1, not 1.0"},
        {"{'multipleOf':0.01}", "0.015", "not_multiple_of : must be a multiple of 0.01, not 0.015"},
        {"{'maxLength':1}", "'é😀'", "string_too_long : must have at most 1 character, but has 2"},
        {"{'minLength':2}", "'😀'", "string_too_short : must have at least 2 characters, but has 1"},
        {"{'pattern':'^a'}", "'ba'", "pattern_mismatch : must match the pattern '^a', but is 'ba'"},
        {"{'format':'date'}", "'2026-02-30'",
         "invalid_format : must be a date like 2026-01-31, not '2026-02-30'"},
        {"{'maxItems':1}", "[1,2]", "array_too_long : must have at most 1 item, but has 2"},
        {"{'minItems':2}", "[1]", "array_too_short : must have at least 2 items, but has 1"},
        {"{'uniqueItems':true}", "[1,2,1.0]",
         "duplicate_items : items must be unique, but those at 0 and 2 are both 1.0"},
        {"{'prefixItems':[{}],'items':false}", "[1,2]",
         "unexpected_item /1: no item is allowed at index 1"},
        {"{'contains':{'const':1}}", "[2]",
         "too_few_matches : must have at least 1 item matching {'const':1}, but has 0"},
        {"{'contains':{},'maxContains':1}", "[1,2]",
         "too_many_matches : must have at most 1 item matching {}, but has 2"},
        {"{'required':['a','b']}", "{'b':1}",
         "missing_required_field : the required property 'a' is missing"},
        {"{'additionalProperties':false}", "{'a/~':1}",
         "unexpected_property /a~1~0: the property 'a/~' is not allowed"},
        {"{'allOf':[{'properties':{'a':{}}}],'unevaluatedProperties':false}", "{'a':1,'b':1}",
         "unexpected_property /b: the property 'b' is not allowed"},
        {"{'properties':{'summary':{}},'additionalProperties':false}", "{'sumary':1}",
         "unexpected_property /sumary: the property 'sumary' is not allowed; did you mean "
         "'summary'?"},
        {"{'propertyNames':{'maxLength':1}}", "{'ab':1}",
         "invalid_property_name /ab: the property name 'ab' must match {'maxLength':1}"},
        {"{'minProperties':1}", "{}",
         "too_few_properties : must have at least 1 property, but has 0"},
        {"{'maxProperties':0}", "{'a':1}",
         "too_many_properties : must have at most 0 properties, but has 1"},
        {"{'dependentRequired':{'a':['b']}}", "{'a':1}",
         "missing_dependent_field : the property 'b' is required because 'a' is present"},
        {"{'not':{'const':1}}", "1", "forbidden_value : must not match {'const':1}"},
        {"{'oneOf':[{'minimum':0},{'maximum':2}]}", "1",
         "ambiguous_variant : must match exactly one alternative, but matches both {'minimum':0} "
         "and {'maximum':2}"},
        {"{'if':{'minimum':5},'then':{'const':5}}", "6", "invalid_const : must be 5, not 6"},
    };
    check_rows(*state, rows, TENON_COUNT(rows));
}

static void every_fault_is_reported_once_at_its_own_path(void **state)
{
    static const row rows[] = {
        {"{'items':{'required':['b'],'properties':{'a':{'items':{'maximum':1}}}}}",
         "[{'b':0},{'a':[1,2]}]",
         "number_too_large /1/a/1: must be at most 1, not 2\n"
         "missing_required_field /1: the required property 'b' is missing"},
        {"{'type':'string','enum':['a'],'minLength':1}", "null",
         "type_mismatch : must be a string, not null"},
        {"{'allOf':[{'minimum':1},{'minimum':1}]}", "0",
         "number_too_small : must be at least 1, not 0"},
    };
    check_rows(*state, rows, TENON_COUNT(rows));
}

#define PET(kind, field)                                                                           \
    "{'properties':{'kind':{'const':'" kind "'},'" field                                           \
    "':{'type':'integer'}},'required':['kind','" field "']}"
#define PETS "'oneOf':[" PET("cat", "lives") "," PET("dog", "tricks") "]"
#define REFERRED                                                                                   \
    "'$defs':{'Cat':{'required':['lives']},'Dog':{'required':['tricks']}},'oneOf':[{'$ref':'#/"    \
    "$defs/Cat'},{'$ref':'#/$defs/Dog'}]"

static void a_failed_union_reports_the_branch_that_was_meant(void **state)
{
    static const row rows[] = {
        {"{" PETS "}", "{'kind':'dog','lives':9}",
         "missing_required_field : the required property 'tricks' is missing"},
        {"{" PETS "}", "{'kind':'fox'}",
         "invalid_enum /kind: must be one of 'cat', 'dog', not 'fox'"},
        {"{" PETS "}", "{'tricks':1}",
         "missing_required_field : the required property 'kind' is missing"},
        {"{" PETS ",'unevaluatedProperties':false}", "{'kind':'dog','tricks':true}",
         "type_mismatch /tricks: must be an integer, not true"},
        {"{'anyOf':[{'type':'null'},{" PETS "}]}", "{'kind':'cat'}",
         "missing_required_field : the required property 'lives' is missing"},
        {"{'anyOf':[{'items':" PET("cat", "lives") "},{'items':" PET("dog", "tricks") "}]}",
         "[{'kind':'dog'}]",
         "missing_required_field /0: the required property 'tricks' is missing"},
        {"{" REFERRED ",'discriminator':{'propertyName':'t'}}", "{'t':'Dog'}",
         "missing_required_field : the required property 'tricks' is missing"},
        {"{" REFERRED ",'discriminator':{'propertyName':'t','mapping':{'d':'#/$defs/Dog'}}}",
         "{'t':'d'}", "missing_required_field : the required property 'tricks' is missing"},
        {"{'anyOf':[{'type':'null'},{'type':'string','maxLength':1}]}", "'ab'",
         "string_too_long : must have at most 1 character, but has 2"},
        {"{'anyOf':[{'type':'null'},{'type':'string'}]}", "true",
         "type_mismatch : must be a string or null, not true"},
        {"{'anyOf':[{'type':'integer'},{'type':'string'}]}", "0.5",
         "type_mismatch : must be an integer, not the number 0.5"},
        {"{'oneOf':[{'const':'a'},{'enum':['b','c']}]}", "'d'",
         "invalid_enum : must be one of 'a', 'b', 'c', not 'd'"},
        {"{'anyOf':[{'anyOf':[{'minimum':1},{'minimum':2}]},{'minimum':3}]}", "0",
         "no_matching_variant : must match one of 2 alternatives, but matches none; the errors "
         "after this one are for alternative 1\n"
         "number_too_small : must be at least 1, not 0"},
    };
    check_rows(*state, rows, TENON_COUNT(rows));
}

static size_t count_lines(const char *text)
{
    size_t count = 1;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void errors_are_capped_and_repeats_use_none_of_the_cap(void **state)
{
    const char *schema = "{'items':{'allOf':[{'type':'null'},{'type':'null'}]}}";
    const char *value = tenon_arena_printf(*state, "[%s]", nested(*state, "1,", "1", "", 99));
    assert_int_equal(count_lines(errors_of(*state, schema, value, NULL)), 20);

    tenon_limits limits = tenon_limits_default;
    limits.errors = 1;
    tenon_schema_options options = {.limits = &limits};
    assert_string_equal(errors_of(*state, "{'anyOf':[{'minimum':1},{'minimum':2}]}", "0", &options),
                        "number_too_small : must be at least 1, not 0");
}

static void a_message_is_one_short_line_whatever_it_quotes(void **state)
{
    const char *schema =
        tenon_arena_printf(*state, "{'enum':[%s]}", nested(*state, "'member',", "1", "", 999));
    const char *value =
        tenon_arena_printf(*state, "'\\n\\u001b%s'", nested(*state, "é", "", "", 9999));
    const char *errors = errors_of(*state, schema, value, NULL);
    assert_in_range(strlen(errors), 100, 600);
    assert_holds(errors, " more, not \"\\n\\u001bé");
    assert_int_equal(tenon_str_utf8_prefix(tenon_str_of(errors)), strlen(errors));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(each_keyword_has_a_code_and_says_what_would_pass),
        arena_test(every_fault_is_reported_once_at_its_own_path),
        arena_test(a_failed_union_reports_the_branch_that_was_meant),
        arena_test(errors_are_capped_and_repeats_use_none_of_the_cap),
        arena_test(a_message_is_one_short_line_whatever_it_quotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
