/* Reading `extends` and `aliases`, and expanding an alias, while each allocation fails in turn. */
#include "support/arena.h"
#include "support/nomem.h"
#include "support/small_catalog.h"

#include "catalog/aliases.h"

static tenon_catalog_data data;

static tenon_status load_and_expand(void *overrides)
{
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_source source = {.name = "tenon.yaml", .text = TENON_STR("")};
    const tenon_catalog *catalog = NULL;
    tenon_error error;
    tenon_status status = tenon_catalog_build(&catalog, &arena, &data, overrides, &source, &error);
    tenon_model_list models = {0};
    if (status == TENON_OK) {
        models = tenon_named_models(&arena, catalog, (const char *[]){"outer"}, 1);
        status = tenon_arena_check(&arena, &error);
    }
    if (status == TENON_OK) {
        assert_int_equal(models.count, 3);
        assert_string_equal(models.items[1].id, "west/m");
        assert_true(models.items[1].alias.weight == 0.75);
        assert_int_equal(models.items[1].params->len, 2);
    }
    tenon_arena_release(&arena);
    return status;
}

static void each_allocation_may_fail(void **state)
{
    tenon_json overrides = json_of(
        *state, "{\"providers\": {\"east\": {\"extends\": \"openai\", \"headers\": {\"A\": \"1\"}},"
                "                 \"west\": {\"extends\": \"east\", \"headers\": {\"B\": \"2\"}}},"
                " \"aliases\": {\"outer\": [{\"model\": \"inner\", \"params\": {\"seed\": 1}}, "
                "\"openai/m\"],"
                "  \"inner\": [{\"model\": \"east/m\", \"weight\": 1},"
                "   {\"model\": \"west/m\", \"weight\": 3, \"params\": {\"top_p\": 1}}]}}");
    data = small_catalog_data(*state);
    fail_each_allocation(load_and_expand, &overrides);
}

int main(void)
{
    const struct CMUnitTest tests[] = {arena_test(each_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
