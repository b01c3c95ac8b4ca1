/* A contract's generated cases: they must end, and a sound adapter must pass them. */
#include "qualify/offline.h"
#include "require.h"

static void test_offline(tenon_arena *arena, const tenon_contract *contract, const char *model_id,
                         const tenon_test_outputs *outputs)
{
    static tenon_arena lasting;
    static const tenon_catalog *catalog;
    const tenon_model *model;
    const tenon_prepared *prepared;
    tenon_test_cases cases = {0};
    if (!catalog)
        REQUIRE(tenon_catalog_load(&catalog, &lasting, NULL, NULL, NULL) == TENON_OK);
    REQUIRE(tenon_catalog_model(&model, arena, catalog, model_id, NULL) == TENON_OK);
    if (tenon_prepare(&prepared, arena, contract, model, TENON_MODE_AUTO, 0, NULL) != TENON_OK)
        return;
    REQUIRE(tenon_offline_run(&cases, arena, prepared, outputs, NULL) == TENON_OK);
    for (size_t i = 0; i < cases.count; i++) {
        if (cases.items[i].wrong > 0)
            fprintf(stderr, "%s, %s: %s\n", model_id, cases.items[i].name, cases.items[i].detail);
        REQUIRE(cases.items[i].wrong == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tenon_limits limits = tenon_limits_default;
    limits.steps = 100000;
    const tenon_source source = {"c.yaml", {(const char *)data, size}};
    tenon_contract *contract = NULL;
    if (tenon_contract_read(&contract, &source, &(tenon_schema_options){.limits = &limits}, NULL))
        return 0;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_test_outputs outputs;
    REQUIRE(tenon_test_outputs_make(&outputs, &arena, contract, NULL, NULL) == TENON_OK);
    test_offline(&arena, contract, "openai/m", &outputs);
    test_offline(&arena, contract, "anthropic/m", &outputs);
    tenon_arena_release(&arena);
    tenon_contract_release(contract);
    return 0;
}
