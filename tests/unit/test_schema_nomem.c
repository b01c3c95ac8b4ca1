/* Compiling and evaluating survive the failure of any one allocation, and never call an invalid
 * value valid for it. */
#include "support/nomem.h"
#include "support/schema.h"

static const char schema_text[] =
    "{'$id':'http://x.test/root','$dynamicAnchor':'node','required':['a','gone'],"
    "'properties':{'a':{'$ref':'other#/$defs/list'},'b':{'$dynamicRef':'#node'},"
    "'c':{'enum':[1,{'k':2}]},'d':{'multipleOf':7},'e':{'format':'regex'},"
    "'f':{'oneOf':[{'const':'x'},{'const':'y'}]},'g':{'$ref':'#/$defs/q'}},"
    "'$defs':{'a':{},'b':{},'c':{},'d':{},'e':{},'f':{},'g':{},'h':{},'i':{},'j':{},'k':{},'l':{},"
    "'m':{},'n':{},'o':{},'p':{},'q':{'not':{'pattern':'^(a|b)+$'}}},"
    "'patternProperties':{'^x':{'type':'null'}},'dependentRequired':{'a':['z']},"
    "'unevaluatedProperties':false}";
static const char other_text[] = "{\"$defs\":{\"list\":{\"uniqueItems\":true,\"anyOf\":[{"
                                 "\"contains\":{}}],\"unevaluatedItems\":false}}}";

static tenon_status read_other(tenon_str *out, tenon_arena *arena, const tenon_loader *self,
                               const char *path, size_t limit, const char *limit_name,
                               tenon_error *err)
{
    (void)self, (void)path, (void)limit, (void)limit_name;
    *out = tenon_arena_copy(arena, tenon_str_of(other_text));
    return tenon_arena_check(arena, err);
}

static const tenon_schema_options options = {
    .refs = &(const tenon_schema_ref){"http://x.test/", "folder"},
    .ref_count = 1,
    .loader = &(const tenon_loader){.read = read_other},
};

typedef struct trial {
    const tenon_schema *schema;
    tenon_json value;
    size_t error_count;
} trial;

static tenon_status evaluate(void *data)
{
    const trial *given = data;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_notes errors = {0};
    tenon_verdict verdict =
        tenon_schema_validate(&errors, &arena, given->schema, given->schema->root, &given->value);
    tenon_status status = tenon_arena_check(&arena, NULL);
    assert_int_equal(verdict, status == TENON_OK ? TENON_VERDICT_INVALID : TENON_VERDICT_LIMIT);
    if (status == TENON_OK)
        assert_int_equal(errors.count, given->error_count);
    tenon_arena_release(&arena);
    return status;
}

static tenon_status compile_again(void *data)
{
    trial again = *(const trial *)data;
    const tenon_schema_node *root = again.schema->root;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_status status =
        tenon_schema_compile(&again.schema, &arena, root->json, root->source, &options, NULL);
    if (status == TENON_OK)
        status = evaluate(&again);
    tenon_arena_release(&arena);
    return status;
}

static void with_most_keywords(void **state)
{
    trial given = {.error_count = 8};
    assert_int_equal(compile_schema(&given.schema, *state, schema_text, &options, NULL), TENON_OK);
    const char *value = tenon_arena_printf(
        *state,
        "{'a':[%s],'c':{'k':3},'d':123456789012345678901234567891,'e':'a+','f':'z','g':'%s',"
        "'x0':null,'x1':null,'x2':null,'x3':null,'x4':null,'x5':null,'x6':null,'x7':null,"
        "'x8':null,'x9':null,'more':1}",
        nested(*state, "[1],", "2", "", 70), nested(*state, "ab", "", "", 100));
    given.value = json_of(*state, requoted(*state, value));
    fail_each_allocation(compile_again, &given);
}

static void when_verdicts_are_remembered(void **state)
{
    trial given = {.error_count = 2};
    const char *text = "{'type':'array','anyOf':[{'items':{'$ref':'#'}},{'items':{'$ref':'#'}}]}";
    assert_int_equal(compile_schema(&given.schema, *state, text, NULL, NULL), TENON_OK);
    given.value = json_of(*state, nested(*state, "[", "1", "]", 30));
    fail_each_allocation(evaluate, &given);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(with_most_keywords),
        arena_test(when_verdicts_are_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
