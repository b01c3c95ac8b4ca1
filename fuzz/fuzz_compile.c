/* [schema, value] through each kind of dialect. The value is lifted as if it were a reply; if it is
 * valid, then either it can be lowered, or the ledger reports a narrowing. */
#include "compile/compile.h"
#include "require.h"
#include "json/reader.h"

static const char *const dialects[] = {"openai",         "anthropic", "gemini",
                                       "gemini-openapi", "ollama",    "plain-tool"};

static void go_round(tenon_arena *arena, const tenon_schema *schema, const tenon_dialect *dialect,
                     const tenon_json *value)
{
    tenon_model model = {.id = "fuzz", .modes = TENON_MODE_TOOL, .tool_dialect = dialect};
    const tenon_compiled *compiled = NULL;
    REQUIRE(tenon_compile(&compiled, arena, schema, &model, TENON_MODE_TOOL, 0, NULL) == TENON_OK);
    tenon_json out;
    tenon_notes errors = {0};
    tenon_verdict verdict = tenon_lift(&out, &errors, arena, compiled, value);
    REQUIRE((verdict == TENON_VERDICT_VALID) == (errors.count == 0));

    bool accounted_for = tenon_lower_value(&out, arena, compiled, value);
    for (size_t i = 0; i < compiled->constraint_count; i++)
        accounted_for |= compiled->constraints[i].narrowed;
    REQUIRE(accounted_for ||
            tenon_schema_validate(NULL, arena, schema, schema->root, value) != TENON_VERDICT_VALID);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tenon_arena lasting;
    static const tenon_catalog *catalog;
    if (!catalog)
        REQUIRE(tenon_catalog_load(&catalog, &lasting, NULL, NULL, NULL) == TENON_OK);
    tenon_source source = {"fuzz", {(const char *)data, size}};
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json pair;
    const tenon_schema *schema = NULL;
    if (tenon_json_read(&pair, &arena, source.text, NULL, NULL) == TENON_OK &&
        tenon_json_count(&pair) == 2 &&
        tenon_schema_compile(&schema, &arena, pair.items, &source, &(tenon_schema_options){0},
                             NULL) == TENON_OK)
        for (size_t i = 0; i < TENON_COUNT(dialects); i++)
            go_round(&arena, schema, tenon_catalog_dialect(catalog, dialects[i]), pair.items + 1);
    tenon_arena_release(&arena);
    return 0;
}
