/* The first line of the input is a schema, and each line is then a value for it. A verdict may not
 * depend on whether errors are collected, and the errors must be well-formed. */
#include "require.h"
#include "schema/schema.h"
#include "json/pointer.h"
#include "json/reader.h"

static const tenon_limits limits = {
    .contract_bytes = 1 << 16, .nesting = 64, .steps = 20000, .errors = 5};

static bool is_utf8(tenon_str text)
{
    return tenon_str_utf8_prefix(text) == text.len;
}

static void evaluate(tenon_arena *arena, const tenon_schema *schema, const tenon_json *value)
{
    tenon_notes errors = {0};
    tenon_verdict quiet = tenon_schema_validate(NULL, arena, schema, schema->root, value);
    tenon_verdict verdict = tenon_schema_validate(&errors, arena, schema, schema->root, value);
    /* Finding every fault is more work than finding one. */
    REQUIRE(verdict == quiet || (quiet == TENON_VERDICT_INVALID && verdict == TENON_VERDICT_LIMIT));
    REQUIRE((errors.count == 0) == (verdict == TENON_VERDICT_VALID));
    REQUIRE(errors.count <= (verdict == TENON_VERDICT_LIMIT ? 1 : limits.errors));
    REQUIRE(verdict != TENON_VERDICT_INVALID || !tenon_schema_asserts_nothing(schema->root));
    for (size_t i = 0; i < errors.count; i++) {
        REQUIRE(tenon_json_pointer_resolve(value, errors.items[i].path));
        REQUIRE(is_utf8(tenon_str_of(errors.items[i].message)));
        REQUIRE(!strchr(errors.items[i].message, '\n'));
    }
}

static tenon_str take_line(tenon_str *text)
{
    const char *end = tenon_str_find(*text, TENON_STR("\n"));
    tenon_str line = {text->ptr, end ? (size_t)(end - text->ptr) : text->len};
    *text = tenon_str_skip(*text, line.len + (end != NULL));
    return line;
}

static void try_schema(tenon_arena *arena, const tenon_json *json, const tenon_source *source,
                       tenon_str values, tenon_draft draft)
{
    const tenon_schema *schema;
    tenon_schema_options options = {.draft = draft, .limits = &limits};
    tenon_error err;
    if (tenon_schema_compile(&schema, arena, json, source, &options, &err) != TENON_OK) {
        REQUIRE(err.status == TENON_ERR_CONTRACT || err.status == TENON_ERR_LIMIT);
        return;
    }
    for (int count = 0; values.len > 0 && count < 16; count++) {
        tenon_json value;
        if (tenon_json_read(&value, arena, take_line(&values), &limits, NULL) == TENON_OK)
            evaluate(arena, schema, &value);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tenon_str input = {(const char *)data, size};
    tenon_str rest = input;
    tenon_source source = {"s.json", take_line(&rest)};
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json json;
    bool is_json = tenon_json_read(&json, &arena, source.text, &limits, NULL) == TENON_OK;
    if (is_json)
        try_schema(&arena, &json, &source, input, (tenon_draft)(size % (TENON_DRAFT_4 + 1)));
    tenon_arena_release(&arena);
    return is_json ? 0 : -1;
}
