#include "qualify/offline.h"
#include "support/unit.h"
#include "wire/adapter.h"
#include "json/builder.h"
#include "json/writer.h"

static const char triage[] = "schema:\n"
                             "  type: object\n"
                             "  additionalProperties: false\n"
                             "  required: [note, kind]\n"
                             "  properties:\n"
                             "    note: {type: string, maxLength: 30}\n"
                             "    kind: {enum: [a, b]}\n"
                             "    tags: {type: array, maxItems: 2, items: {type: integer}}\n"
                             "rules: [{check: output.kind == 'a'}]\n";

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

static const tenon_contract *read_contract(tenon_arena *arena, const char *text)
{
    tenon_contract *contract = NULL;
    tenon_error err;
    if (tenon_contract_read(&contract, &(tenon_source){"c.yaml", tenon_str_of(text)}, NULL, &err))
        fail_msg("%s", err.message);
    assert_true(tenon_arena_defer(arena, release_contract, contract));
    return contract;
}

/* The names of the offline cases that fail once `damage` is done to a model's adapter. */
static void assert_caught(const char *model_id, tenon_mode mode, void (*damage)(tenon_adapter *),
                          const char *expected)
{
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_contract *contract = read_contract(&arena, triage);
    const tenon_catalog *catalog;
    const tenon_model *model;
    const tenon_prepared *sound;
    tenon_test_outputs outputs;
    assert_int_equal(tenon_catalog_load(&catalog, &arena, NULL, NULL, NULL), TENON_OK);
    assert_int_equal(tenon_catalog_model(&model, &arena, catalog, model_id, NULL), TENON_OK);
    assert_int_equal(tenon_prepare(&sound, &arena, contract, model, mode, 0, NULL), TENON_OK);
    assert_int_equal(tenon_test_outputs_make(&outputs, &arena, contract, NULL, NULL), TENON_OK);
    tenon_adapter adapter = *sound->adapter;
    tenon_prepared prepared = *sound;
    prepared.adapter = &adapter;
    if (damage)
        damage(&adapter);
    tenon_test_cases cases = {0};
    assert_int_equal(tenon_offline_run(&cases, &arena, &prepared, &outputs, NULL), TENON_OK);
    const char *caught = "";
    for (size_t i = 0; i < cases.count; i++) {
        if (cases.items[i].wrong > 0)
            caught = tenon_arena_printf(&arena, "%s%s ", caught, cases.items[i].name);
    }
    assert_string_equal(caught, expected);
    tenon_arena_release(&arena);
}

/* As a hurried adapter might edit an event before reading it. */
static tenon_json with_text(tenon_arena *arena, const tenon_json *event, const char *from,
                            const char *to)
{
    tenon_buf edited = TENON_BUF_INIT;
    tenon_str text = tenon_json_dump(arena, event);
    for (const char *at; (at = tenon_str_find(text, tenon_str_of(from)));) {
        tenon_buf_printf(&edited, "%.*s%s", (int)(at - text.ptr), text.ptr, to);
        text = tenon_str_skip(text, (size_t)(at - text.ptr) + strlen(from));
    }
    tenon_buf_add(&edited, text);
    return tenon_json_parse_or_null(arena, tenon_buf_finish(&edited, arena));
}

static void decode_every_finish_as_normal(tenon_decoder *decoder, const tenon_json *event)
{
    tenon_json edited = with_text(decoder->arena, event, "max_tokens", "end_turn");
    edited = with_text(decoder->arena, &edited, "refusal", "end_turn");
    tenon_adapter_anthropic.decode(decoder, &edited);
}

static void ignore_finish_reasons(tenon_adapter *adapter)
{
    adapter->decode = decode_every_finish_as_normal;
}

static void decode_as_ascii(tenon_decoder *decoder, const tenon_json *event)
{
    tenon_json edited = with_text(decoder->arena, event, "\xC3\xA9", "?");
    tenon_adapter_openai_chat.decode(decoder, &edited);
}

static void lose_accents(tenon_adapter *adapter)
{
    adapter->decode = decode_as_ascii;
}

static void decode_any_tool(tenon_decoder *decoder, const tenon_json *event)
{
    tenon_json edited = with_text(decoder->arena, event, "not_", "");
    tenon_adapter_openai_chat.decode(decoder, &edited);
}

static void trust_tool_names(tenon_adapter *adapter)
{
    adapter->decode = decode_any_tool;
}

static void decode_whole_refusals(tenon_decoder *decoder, const tenon_json *event)
{
    bool streamed = tenon_json_is_text(tenon_json_get(event, "object"), "chat.completion.chunk");
    tenon_json edited = streamed ? with_text(decoder->arena, event, "refusal", "content") : *event;
    tenon_adapter_openai_chat.decode(decoder, &edited);
}

static void miss_streamed_refusals(tenon_adapter *adapter)
{
    adapter->decode = decode_whole_refusals;
}

static void a_broken_adapter_fails_the_offline_layer(void **state)
{
    (void)state;
    assert_caught("anthropic/m", TENON_MODE_SCHEMA, NULL, "");
    assert_caught("openai/m", TENON_MODE_TOOL, NULL, "");
    assert_caught("anthropic/m", TENON_MODE_SCHEMA, ignore_finish_reasons, "refusal truncation ");
    assert_caught("openai/m", TENON_MODE_SCHEMA, lose_accents, "valid_output ");
    assert_caught("openai/m", TENON_MODE_TOOL, trust_tool_names, "mismatched_tool_call ");
    assert_caught("openai/m", TENON_MODE_SCHEMA, miss_streamed_refusals, "refusal ");
}

static void a_valid_output_is_found_for_each_kind_of_schema(void **state)
{
    (void)state;
    static const char *const schemas[] = {
        "{type: string, pattern: '^(?:[A-Z]{2}|\\d{3})-[^a-z]+\\.(json|ya?ml)$'}",
        "{type: string, pattern: '^\\p{Lu}\\u00e9[\\x41-\\x43]*$', minLength: 9}",
        "{type: string, minLength: 200, maxLength: 200}",
        "{type: string, format: uuid}",
        "{type: number, exclusiveMinimum: 0.001, exclusiveMaximum: 0.002}",
        "{type: integer, maximum: -500, multipleOf: 7}",
        "{type: integer, minimum: 123456789012345678901234567890}",
        "{type: array, minItems: 3, uniqueItems: true, items: {type: string}}",
        "{type: array, contains: {const: 5}, minContains: 2, items: {type: integer}}",
        "{type: array, prefixItems: [{const: a}, {type: boolean}], items: false, minItems: 2}",
        ("{type: object, minProperties: 2, patternProperties: {'^x-[a-z]+$': {type: integer}},"
         " additionalProperties: false}"),
        "{type: object, minProperties: 1, propertyNames: {format: date}}",
        ("{allOf: [{required: [a]}, {properties: {a: {enum: [1, 2]}}}, {properties: {a: {not: "
         "{const: 1}}}}]}"),
        "{oneOf: [{type: object, required: [a]}, {type: object, required: [b]}]}",
        "{type: object, required: [a], if: {required: [a]}, then: {required: [b]}}",
        ("{type: object, required: [next], properties: {next: {anyOf: [{$ref: '#'}, {type: "
         "'null'}]}}}"),
    };
    for (size_t i = 0; i < TENON_COUNT(schemas); i++) {
        tenon_arena arena = TENON_ARENA_INIT;
        const tenon_contract *contract = read_contract(&arena, schemas[i]);
        const tenon_schema *schema = contract->schema;
        tenon_test_outputs found;
        assert_int_equal(tenon_test_outputs_make(&found, &arena, contract, NULL, NULL), TENON_OK);
        if (!found.valid)
            fail_msg("nothing was found for %s", schemas[i]);
        assert_int_equal(tenon_schema_validate(NULL, &arena, schema, schema->root, found.valid),
                         TENON_VERDICT_VALID);
        tenon_arena_release(&arena);
    }
}

static void a_schema_that_nothing_satisfies_gives_no_sample(void **state)
{
    (void)state;
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_contract *endless = read_contract(
        &arena, "{type: object, required: [a, b], properties: {a: {$ref: '#'}, b: {$ref: '#'}}}");
    tenon_test_outputs found;
    assert_int_equal(tenon_test_outputs_make(&found, &arena, endless, NULL, NULL), TENON_OK);
    assert_null(found.valid);
    assert_non_null(found.faults[TENON_FAULT_MISSING_FIELD].skip_reason);
    tenon_arena_release(&arena);
}

static void a_change_that_the_schema_accepts_is_no_fault(void **state)
{
    (void)state;
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_contract *open = read_contract(&arena, "{anyOf: [{enum: [a]}, {type: string}]}");
    tenon_test_outputs found;
    assert_int_equal(tenon_test_outputs_make(&found, &arena, open, NULL, NULL), TENON_OK);
    assert_non_null(found.faults[TENON_FAULT_ENUM].skip_reason);
    open = read_contract(&arena, "{patternProperties: {'^[a-z_]+$': {}}, additionalProperties: "
                                 "false, type: object}");
    assert_int_equal(tenon_test_outputs_make(&found, &arena, open, NULL, NULL), TENON_OK);
    assert_non_null(found.faults[TENON_FAULT_EXTRA_PROPERTY].skip_reason);
    tenon_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_broken_adapter_fails_the_offline_layer),
        cmocka_unit_test(a_valid_output_is_found_for_each_kind_of_schema),
        cmocka_unit_test(a_schema_that_nothing_satisfies_gives_no_sample),
        cmocka_unit_test(a_change_that_the_schema_accepts_is_no_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
