/* Any text as a rule: parsed, checked against a schema, and evaluated. Explaining a failure may not
 * change the verdict, nor show anything of the context. */
#include "require.h"
#include "rules/rules.h"
#include "json/reader.h"

#define SECRET "q7Zk2pWx"

static const char schema_text[] =
    "{\"properties\":{\"s\":{\"type\":\"string\"},\"n\":{},\"b\":{},\"z\":{},"
    "\"l\":{\"items\":{\"$ref\":\"#/$defs/line\"}},\"m\":{\"patternProperties\":{\"^k\":{}}}},"
    "\"$defs\":{\"line\":{\"anyOf\":[{\"properties\":{\"a\":{}}},{\"$ref\":\"#\"}]}}}";
static const char output_text[] =
    "{\"s\":\"caf\\u00e9\",\"n\":12.50,\"b\":true,\"z\":null,\"l\":[{\"a\":0.1},{\"a\":-2e30}],"
    "\"m\":{\"k\":[1,2,3],\"k/\":1e999999999}}";
static const char context_text[] =
    "{\"s\":\"" SECRET "\",\"l\":[\"" SECRET "\",1],\"" SECRET "\":0}";

static struct {
    tenon_arena arena;
    tenon_json json;
    tenon_json output;
    tenon_json context;
    const tenon_schema *schema;
} given;

static void prepare(void)
{
    static const tenon_source source = {"schema", {schema_text, sizeof schema_text - 1}};
    tenon_arena *arena = &given.arena;
    REQUIRE(tenon_json_read(&given.json, arena, source.text, NULL, NULL) == TENON_OK);
    REQUIRE(tenon_json_read(&given.output, arena, tenon_str_of(output_text), NULL, NULL) ==
            TENON_OK);
    REQUIRE(tenon_json_read(&given.context, arena, tenon_str_of(context_text), NULL, NULL) ==
            TENON_OK);
    REQUIRE(tenon_schema_compile(&given.schema, arena, &given.json, &source,
                                 &(tenon_schema_options){0}, NULL) == TENON_OK);
}

static void evaluate(tenon_arena *arena, const tenon_rule *rule, const tenon_json *context)
{
    size_t steps[] = {20000, 20000};
    tenon_notes errors = {0};
    tenon_verdict verdict = tenon_rule_check(&errors, &steps[0], arena, rule, &given.output,
                                             context, TENON_STR(" An input "));
    REQUIRE(verdict == tenon_rule_check(NULL, &steps[1], arena, rule, &given.output, context,
                                        TENON_STR(" An input ")));
    REQUIRE(steps[0] == steps[1]);
    REQUIRE(errors.count == (verdict != TENON_VERDICT_VALID));
    if (errors.count > 0 && !tenon_str_find(tenon_json_text(rule->text), TENON_STR("q7"))) {
        REQUIRE(!strstr(errors.items[0].message, SECRET));
        REQUIRE(!tenon_str_find(errors.items[0].path, TENON_STR(SECRET)));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tenon_source source = {"rule", {(const char *)data, size}};
    if (tenon_str_utf8_prefix(source.text) < size)
        return -1; /* no reader gives such a string */
    if (!given.schema)
        prepare();
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json text = tenon_json_string(&arena, source.text);
    tenon_rule rule = {.name = "r", .text = &text};
    tenon_error err;
    if (tenon_expression_compile(&rule.check, &arena, &text, &source, given.schema, &err) !=
        TENON_OK)
        REQUIRE(err.status == TENON_ERR_CONTRACT && err.offset <= size);
    if (rule.check ||
        tenon_expression_compile(&rule.check, &arena, &text, &source, NULL, NULL) == TENON_OK) {
        evaluate(&arena, &rule, &given.context);
        evaluate(&arena, &rule, NULL);
    }
    tenon_arena_release(&arena);
    return 0;
}
