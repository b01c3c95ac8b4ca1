/* A bundle keeps every keyword, and survives the failure of any one allocation. */
#include "schema/bundle.h"
#include "support/nomem.h"
#include "support/schema.h"
#include "json/writer.h"

typedef struct trial {
    const tenon_schema *schema;
    tenon_json expected;
} trial;

static tenon_status bundle(void *data)
{
    const trial *given = data;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json made = tenon_schema_bundle(&arena, given->schema);
    bool same = tenon_json_equal(&made, &given->expected, &arena);
    tenon_status status = tenon_arena_check(&arena, NULL);
    if (status == TENON_OK && !same)
        fail_msg("the bundle is %s", tenon_json_dump(&arena, &made).ptr);
    tenon_arena_release(&arena);
    return status;
}

static void check(tenon_arena *arena, const char *written, const char *expected)
{
    trial given = {.expected = json_of(arena, requoted(arena, expected))};
    assert_int_equal(compile_schema(&given.schema, arena, written, NULL, NULL), TENON_OK);
    fail_each_allocation(bundle, &given);
}

static void keeps_every_keyword(void **state)
{
    const char *text =
        "{'title':'t','description':'d','type':'object','required':['n'],'minProperties':1,"
        "'maxProperties':9,'propertyNames':{'minLength':1,'maxLength':4},'properties':{"
        "'n':{'type':['number','null'],'minimum':1,'maximum':9,'exclusiveMinimum':0,"
        "'exclusiveMaximum':10,'multipleOf':0.5},'c':{'const':null},'e':{'enum':[1,'a']},"
        "'s':{'type':'string','pattern':'^2','format':'date'},'self':{'$ref':'#'},"
        "'a':{'prefixItems':[true],'items':{'$ref':'#/$defs/i'},'contains':{},'minContains':0,"
        "'maxContains':2,'minItems':1,'maxItems':3,'uniqueItems':true,'unevaluatedItems':false}},"
        "'patternProperties':{'^x':false},'additionalProperties':{},'unevaluatedProperties':false,"
        "'dependentRequired':{'a':['s']},'dependentSchemas':{'s':{'not':{'required':['c']}}},"
        "'allOf':[{}],'anyOf':[true],'oneOf':[true],'if':{},'then':true,'else':false,"
        "'$defs':{'i':{'type':'integer'}}}";
    check(*state, text, text);
}

static void translates_an_old_draft(void **state)
{
    check(*state,
          "{'$schema':'http://json-schema.org/draft-04/schema#','additionalItems':false,"
          "'items':[{'minimum':1,'exclusiveMinimum':true,'default':2},{'type':'object'}]}",
          "{'prefixItems':[{'exclusiveMinimum':1},{'type':'object','additionalProperties':true}],"
          "'items':false}");
}

static void keeps_definitions_of_one_name_apart(void **state)
{
    check(*state,
          "{'anyOf':[{'$ref':'#/$defs/a.b'},{'$ref':'#/$defs/a_b'}],"
          "'$defs':{'a.b':{'const':1},'a_b':{'const':2},'unused':{}}}",
          "{'anyOf':[{'$ref':'#/$defs/a_b'},{'$ref':'#/$defs/a_b-1'}],"
          "'$defs':{'a_b':{'const':1},'a_b-1':{'const':2}}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(keeps_every_keyword),
        arena_test(translates_an_old_draft),
        arena_test(keeps_definitions_of_one_name_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
