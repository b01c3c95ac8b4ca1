/* What the official suite's required cases for 2020-12 and draft-07 leave out. */
#include "schema/lookahead.h"
#include "support/schema.h"

#define DRAFT_4 "'$schema':'http://json-schema.org/draft-04/schema#',"
#define DRAFT_6 "'$schema':'http://json-schema.org/draft-06/schema#',"
#define DRAFT_2019 "'$schema':'https://json-schema.org/draft/2019-09/schema',"
#define DRAFT_2020 "'$schema':'https://json-schema.org/draft/2020-12/schema',"

typedef struct row {
    const char *schema;
    const char *valid;
    const char *invalid;
} row;

static void check_rows(tenon_arena *arena, const row *rows, size_t count)
{
    for (const row *at = rows; at < rows + count; at++) {
        const char *errors = errors_of(arena, at->schema, at->valid, NULL);
        if (*errors)
            fail_msg("%.300s refuses %.300s: %s", at->schema, at->valid, errors);
        errors = errors_of(arena, at->schema, at->invalid, NULL);
        if (!*errors || strstr(errors, "limit_exceeded"))
            fail_msg("%.300s does not refuse %.300s: %s", at->schema, at->invalid, errors);
    }
}

static void each_draft_keeps_its_own_meaning(void **state)
{
    static const row rows[] = {
        {"{" DRAFT_4 "'minimum':1,'exclusiveMinimum':true}", "1.1", "1"},
        {"{" DRAFT_4 "'maximum':1,'exclusiveMaximum':false}", "1", "1.1"},
        {"{" DRAFT_4 "'const':1,'type':'number'}", "2", "null"},
        {"{" DRAFT_4 "'items':[{}],'additionalItems':false}", "[1]", "[1,2]"},
        {"{" DRAFT_4 "'dependencies':{'a':['b'],'b':{'required':['c']}}}", "{'b':1,'c':1}",
         "{'a':1,'b':1}"},
        {"{" DRAFT_4 "'id':'http://x.test/"
         "a','items':{'$ref':'b#n','maximum':0},'definitions':{'b':{'id':'b','not':{'"
         "id':'#n','type':'number'}}}}",
         "[1]", "[null]"},
        {"{" DRAFT_6 "'if':{},'then':false,'contains':{'const':1}}", "[1]", "[2]"},
        {"{" DRAFT_2019 "'$defs':{'n':{'$anchor':'n','type':'number'}},'$ref':'#n','maximum':0}",
         "0", "1"},
        {"{" DRAFT_2019 "'items':[{}],'contains':{},'unevaluatedItems':false}", "[1]", "[1,2]"},
        {"{" DRAFT_2019 "'$id':'http://x.test/"
         "strict','$recursiveAnchor':true,'$ref':'tree','unevaluatedProperties':false,"
         "'$defs':{'t':{'$id':'tree','$recursiveAnchor':true,'properties':{'kid':{'$recursiveRef':'"
         "#'}}}}}",
         "{'kid':{'kid':{}}}", "{'kid':{'kdi':{}}}"},
        {"{'type':'string','nullable':true}", "null", "1"},
        {"{'type':'string','nullable':false}", "''", "null"},
        {"{'type':'string','enum':['a'],'nullable':true}", "'a'", "null"},
        {"{'minimum':1,'exclusiveMinimum':true}", "2", "1"},
        {"{'items':[{'type':'null'}]}", "[null,1]", "[1]"},
        {"{'$ref':'http://json-schema.org/draft-07/schema#'}", "{'items':{'type':'null'}}",
         "{'items':{'type':'nil'}}"},
        {"{'$ref':'https://json-schema.org/draft/2020-12/schema'}", "{'not':{'minItems':0}}",
         "{'not':{'minItems':-1}}"},
    };
    check_rows(*state, rows, TENON_COUNT(rows));
}

static void numbers_are_exact(void **state)
{
    static const row rows[] = {
        {"{'multipleOf':0.01}", "19.99", "19.990000000000000001"},
        {"{'maximum':9007199254740992}", "9007199254740992.0", "9007199254740993"},
        {"{'exclusiveMinimum':0}", "1e-999999999", "-0.0"},
        {"{'type':'integer','maximum':999999999999999999}", "999999999999999999",
         "1000000000000000000"},
        {"{'type':'integer','exclusiveMinimum':-1,'exclusiveMaximum':1}", "-0", "-1"},
        {"{'type':'integer'}", "1.5e1", "1.0000000000000000000001"},
        {"{'multipleOf':7}", "864197523086419752308641975230", "864197523086419752308641975231"},
        {"{'enum':[100,'a']}", "1e2", "100.00000000000000001"},
        {"{'uniqueItems':true}", "[9007199254740992,9007199254740993]",
         "[{'a':10,'b':0},{'b':-0,'a':1e1}]"},
    };
    check_rows(*state, rows, TENON_COUNT(rows));
}

static void patterns_follow_ecma_262(void **state)
{
    static const row rows[] = {
        {"{'pattern':'^a$'}", "'a'", "'a\\n'"},
        {"{'pattern':'^.$'}", "'😀'", "'\\u2028'"},
        {"{'pattern':'^\\\\d\\\\w$'}", "'1a'", "'١é'"},
        {"{'pattern':'^\\\\s[\\\\S]$'}", "'\\ufeff\\u0085'", "'\\u0085a'"},
        {"{'pattern':'^\\\\p{Letter}\\\\u{1F600}\\\\ud83d\\\\ude00$'}", "'é😀😀'", "'1😀😀'"},
        {"{'pattern':'^[^]$|[]'}", "'\\n'", "'ab'"},
        {"{'pattern':'^(?<x>.)\\\\k<x>$'}", "'aa'", "'ab'"},
        {"{'pattern':'^[\\\\w-.]+\\\\@$'}", "'a-.@'", "'a,@'"},
        {"{'pattern':'b$'}", "'\\u0000b'", "'b\\u0000'"},
    };
    check_rows(*state, rows, TENON_COUNT(rows));
}

static void formats_are_asserted_unless_turned_off(void **state)
{
    static const row rows[] = {
        {"{'format':'date'}", "'2000-02-29'", "'1900-02-29'"},
        {"{'format':'time'}", "'15:59:60-08:00'", "'09:30:00'"},
        {"{'format':'date-time'}", "'2026-01-31t09:30:00.5z'", "'2026-01-31 09:30:00Z'"},
        {"{'format':'duration'}", "'P1Y2MT3H'", "'PT'"},
        {"{'format':'email'}", "'a.b+c@example.com'", "'a..b@example.com'"},
        {"{'format':'hostname'}", "'a-1.example'", "'-a.example'"},
        {"{'format':'ipv4'}", "'192.0.2.255'", "'192.0.2.256'"},
        {"{'format':'ipv6'}", "'::ffff:192.0.2.1'", "'1::2::3'"},
        {"{'format':'uri'}", "'https://example.com/a%20b?c#d'", "'example.com/a'"},
        {"{'format':'iri'}", "'https://例え.example/é'", "'https://a b'"},
        {"{'format':'uuid'}", "'2EB8AA08-aa98-11ea-b4aa-73b441d16380'",
         "'2eb8aa08aa9811eab4aa73b441d16380'"},
        {"{'format':'regex'}", "'^[a-z]+$'", "'(a'"},
    };
    check_rows(*state, rows, TENON_COUNT(rows));
    for (size_t i = 0; i < TENON_COUNT(rows); i++)
        assert_string_equal(errors_of(*state, rows[i].schema, rows[i].invalid,
                                      &(tenon_schema_options){.no_formats = true}),
                            "");
    assert_string_equal(errors_of(*state, "{'format':'shoe-size'}", "'x'", NULL), "");
}

/* 'n0' up to `count`, or down from it, each followed by `suffix`. */
static const char *names(tenon_arena *arena, size_t count, bool down, const char *suffix)
{
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < count; i++)
        tenon_buf_printf(&text, "%s'n%zu'%s", i > 0 ? "," : "", down ? count - 1 - i : i, suffix);
    return tenon_buf_finish(&text, arena).ptr;
}

static void tables_large_enough_for_lookahead_give_the_same_answers(void **state)
{
    tenon_arena *arena = *state;
    const size_t count = TENON_LOOKAHEAD_FROM;
    const char *listed = names(arena, count, false, "");
    const char *reversed = names(arena, count, true, "");
    const char *members = names(arena, count, true, ":1");
    const char *wide = tenon_arena_printf(
        arena,
        "{'properties':{%s,'z':{'type':'null'}},'required':[%s],'additionalProperties':false}",
        names(arena, count, false, ":{'minimum':1}"), listed);
    const char *whole = tenon_arena_printf(arena, "{%s}", members);
    const char *long_enum = tenon_arena_printf(arena, "{'items':{'enum':[%s,0]}}", listed);
    const char *items = tenon_arena_printf(arena, "[%s,0.0]", reversed);
    const row rows[] = {
        {wide, whole, tenon_arena_printf(arena, "{%s,'z':1}", members)},
        {wide, whole, tenon_arena_printf(arena, "{'other':1,%s}", members)},
        {wide, whole, tenon_arena_printf(arena, "{%s}", strchr(members, ',') + 1)},
        {long_enum, items, tenon_arena_printf(arena, "[%s,'n']", reversed)},
        {long_enum, items, tenon_arena_printf(arena, "[10,%s]", reversed)},
        {tenon_arena_printf(arena, "{'items':{'enum':[%s],'minLength':3}}", listed), "['n10']",
         tenon_arena_printf(arena, "[%s]", reversed)},
        {"{'uniqueItems':true}", items, tenon_arena_printf(arena, "[%s,'n7']", reversed)},
    };
    check_rows(arena, rows, TENON_COUNT(rows));
}

static bool asserts_nothing(tenon_arena *arena, const char *text)
{
    const tenon_schema *schema;
    assert_int_equal(compile_schema(&schema, arena, text, NULL, NULL), TENON_OK);
    return tenon_schema_asserts_nothing(schema->root);
}

static void a_schema_that_could_refuse_a_value_asserts_something(void **state)
{
    assert_true(asserts_nothing(*state, "{'title':'a','properties':{'a':{'$ref':'#'}}}"));
    assert_false(asserts_nothing(*state, "{'properties':{'a':{'items':false}}}"));
    assert_false(asserts_nothing(
        *state, "{'$ref':'list','$defs':{'n':{'$dynamicAnchor':'item','type':'number'},"
                "'list':{'$id':'list','items':{'$dynamicRef':'#item'},"
                "'$defs':{'any':{'$dynamicAnchor':'item'}}}}}"));
}

static void a_malformed_schema_is_refused_with_its_position(void **state)
{
    static const char *const rows[][2] = {
        {"[]", "s.json:1:1: a schema must be an object, true or false"},
        {"{'items':\n {'type':'str'}}", "s.json:2:10: 'str' is not a type"},
        {"{'type':['string',null]}",
         "1:19: a type is missing here; the type 'null' needs its quotes"},
        {"{'required':true}", "name this property in the 'required' of the object that holds it"},
        {"{'required':['a',1]}", "1:18: 'required' must be a list of property names, but holds 1"},
        {"{'maxLength':'5'}", "1:14: 'maxLength' must be a whole number, 0 or more, but is '5'"},
        {"{'multipleOf':0}", "'multipleOf' must be a number above 0"},
        {"{'anyOf':[]}", "'anyOf' must be a list of one or more schemas"},
        {"{'properties':{'a':'string'}}", "1:20: a schema must be an object"},
        {"{" DRAFT_2020 "'items':[{}]}", "a tuple is written with prefixItems"},
        {"{" DRAFT_2020 "'exclusiveMinimum':true}", "'exclusiveMinimum' must be a number"},
        {"{'pattern':'[a'}", "1:12: the pattern '[a' is malformed: a [ is never closed"},
        {"{'$ref':'#/$defs/a'}", "1:9: the reference '#/$defs/a' points to nothing"},
        {"{'$ref':'other.json'}", "files cannot be read here"},
        {"{'$ref':'https://x.test/s'}", "references are never fetched"},
        {"{'$ref':'#a','$defs':{'a':{'$anchor':'a'},'b':{'$anchor':'a'}}}", "is ambiguous"},
        {"{'anyOf':[{'$ref':'#'}]}", "1:19: reference cycle"},
        {"{'$schema':'http://json-schema.org/draft-03/schema#'}",
         "is not a draft that tenon reads"},
    };
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        const tenon_schema *schema;
        tenon_error err;
        assert_int_equal(compile_schema(&schema, *state, rows[i][0], NULL, &err),
                         TENON_ERR_CONTRACT);
        assert_holds(err.message, requoted(*state, rows[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(each_draft_keeps_its_own_meaning),
        arena_test(numbers_are_exact),
        arena_test(patterns_follow_ecma_262),
        arena_test(formats_are_asserted_unless_turned_off),
        arena_test(tables_large_enough_for_lookahead_give_the_same_answers),
        arena_test(a_schema_that_could_refuse_a_value_asserts_something),
        arena_test(a_malformed_schema_is_refused_with_its_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
