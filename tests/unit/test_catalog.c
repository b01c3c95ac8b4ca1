#include "support/unit.h"

#include "catalog/dialect.h"
#include "catalog/internal.h"
#include "wire/adapter.h"
#include "json/document.h"

static tenon_arena arena;
static tenon_error err;

static int tear_down(void **state)
{
    (void)state;
    tenon_arena_release(&arena);
    return 0;
}

/* NULL, with `err` filled, when the overrides are refused. */
static const tenon_catalog *catalog_with(const char *yaml)
{
    tenon_source *source = tenon_arena_alloc(&arena, sizeof *source);
    tenon_json *overrides = tenon_arena_alloc(&arena, sizeof *overrides);
    *source = (tenon_source){"tenon.yaml", tenon_str_of(yaml)};
    assert_int_equal(tenon_document_read(overrides, &arena, source, &tenon_limits_default, &err),
                     TENON_OK);
    const tenon_catalog *catalog;
    tenon_status status = tenon_catalog_load(&catalog, &arena, overrides, source, &err);
    assert_int_equal(status, catalog ? TENON_OK : TENON_ERR_CONFIG);
    return catalog;
}

static const tenon_model *model_in(const tenon_catalog *catalog, const char *id)
{
    const tenon_model *model = NULL;
    if (!catalog || tenon_catalog_model(&model, &arena, catalog, id, &err) != TENON_OK)
        fail_msg("%s", err.message);
    return model;
}

/* In millionths of a dollar, or -1 when it is unknown. */
static int64_t cost_of(const tenon_model *model, tenon_usage usage)
{
    double cost;
    usage.reported = true;
    return tenon_model_cost(&cost, model, &usage) ? (int64_t)(cost * 1e6 + 0.5) : -1;
}

static void the_built_in_data_is_sound(void **state)
{
    (void)state;
    const tenon_catalog *catalog = catalog_with("");
    tenon_settings_reader reader = {&arena, catalog, NULL, &err};
    if (tenon_models_check(&reader, catalog->models) != TENON_OK ||
        tenon_models_check(&reader, catalog->prices) != TENON_OK)
        fail_msg("%s", err.message);
    assert_int_equal(strlen(tenon_catalog_date(catalog)), strlen("YYYY-MM-DD"));

    const tenon_provider *provider;
    for (size_t i = 0; (provider = tenon_catalog_provider_at(catalog, i)); i++) {
        const tenon_adapter *adapter = tenon_adapter_find(provider->wire);
        const tenon_model *model =
            model_in(catalog, tenon_arena_printf(&arena, "%s/unheard-of", provider->name));
        assert_true(adapter && (model->modes & adapter->modes) == model->modes);
        assert_true(model->schema_dialect && model->tool_dialect);
        assert_true(model->auto_modes & TENON_MODE_PROMPT);
        assert_false(model->known || model->price.known);
    }
}

static void an_unknown_model_gets_what_every_model_of_its_provider_takes(void **state)
{
    (void)state;
    const tenon_catalog *catalog = catalog_with("");
    const tenon_model *claude = model_in(catalog, "anthropic/claude-next");
    assert_false(claude->forces_tool);
    assert_false(tenon_json_array_has_text(claude->quirks.params, "temperature"));
    const tenon_model *gpt = model_in(catalog, "openai/gpt-next");
    assert_false(tenon_json_array_has_text(gpt->quirks.params, "temperature"));
    assert_string_equal(gpt->quirks.max_tokens_field, "max_completion_tokens");
    assert_int_equal(cost_of(gpt, (tenon_usage){.input_tokens = 1}), -1);
    const tenon_model *local = model_in(catalog, "ollama/some/model:1b");
    assert_string_equal(local->name, "some/model:1b");
    assert_true(local->modes & ~local->auto_modes & TENON_MODE_TOOL);
}

static void names_match_by_snapshot_wildcard_and_wire(void **state)
{
    (void)state;
    const tenon_catalog *catalog = catalog_with("");
    assert_true(model_in(catalog, "anthropic/claude-haiku-4-5-20251001")->forces_tool);
    assert_true(model_in(catalog, "openai/gpt-4.1-2025-04-14")->price.known);
    const tenon_model *sibling = model_in(catalog, "openai/gpt-4.1-unlisted");
    assert_true(sibling->known && !sibling->price.known);
    assert_false(model_in(catalog, "openai/gpt-6.2-astra")->modes & TENON_MODE_TOOL);
    const tenon_model *responses = model_in(catalog, "openai-responses/gpt-6.2-astra");
    assert_true((responses->modes & TENON_MODE_TOOL) && responses->price.known);
    const tenon_model *azure = model_in(catalog, "azure/gpt-4.1");
    assert_true(azure->known && !azure->price.known);
}

static void the_users_entries_win_and_the_closest_of_them_wins(void **state)
{
    (void)state;
    const tenon_catalog *catalog =
        catalog_with("models:\n"
                     "  openai/gpt-4.1: {max_output_tokens: 10, price: {input: 1, output: 3}}\n"
                     "  openai/gpt-*: {max_output_tokens: 20, takes_images: false}\n"
                     "  openai/gpt-5.5: {price: null}\n"
                     "  gemini/*: {schema_dialect: gemini-openapi}\n"
                     "  azure/prod: {family: gpt-6.2-astra}\n");
    const tenon_model *model = model_in(catalog, "openai/gpt-4.1");
    assert_int_equal(model->quirks.max_output_tokens, 10);
    assert_true(model->takes_pdfs && !model->takes_images);
    assert_int_equal(cost_of(model, (tenon_usage){.input_tokens = 10, .output_tokens = 10}), 40);
    /* The built-in price of a cache read went with the rest of that price. */
    assert_int_equal(cost_of(model, (tenon_usage){.input_tokens = 1, .cached_input_tokens = 1}),
                     -1);
    assert_false(model_in(catalog, "openai/gpt-5.5")->price.known);
    assert_true(model_in(catalog, "gemini/any")->schema_dialect->openapi);
    const tenon_model *deployment = model_in(catalog, "azure/prod");
    assert_false((deployment->modes & TENON_MODE_TOOL) || deployment->price.known);
}

static void a_cost_follows_the_kinds_of_token(void **state)
{
    (void)state;
    const tenon_catalog *catalog =
        catalog_with("models:\n  openai/m:\n    price: {input: 2, cache_read: 0.5, cache_write: 3, "
                     "output: 8, long_prompt_tokens: 1000, long_input_factor: 2, "
                     "long_output_factor: 1.5}");
    const tenon_model *model = model_in(catalog, "openai/m");
    tenon_usage usage = {.input_tokens = 1000,
                         .cached_input_tokens = 200,
                         .cache_write_tokens = 100,
                         .output_tokens = 50};
    assert_int_equal(cost_of(model, usage), 1400 + 100 + 300 + 400);
    usage.input_tokens++;
    assert_int_equal(cost_of(model, usage), 2 * (1402 + 100 + 300) + 600);
    usage.has_billed_tokens = true;
    usage.billed_input_tokens = usage.billed_output_tokens = 10;
    assert_int_equal(cost_of(model, usage), 100);

    double cost;
    assert_false(tenon_model_cost(&cost, model, &(tenon_usage){0}));
    const tenon_model *routed = model_in(catalog, "openrouter/a/b");
    assert_int_equal(cost_of(routed, (tenon_usage){.has_cost = true, .cost_usd = 0.25}), 250000);
}

static void a_mistake_is_refused_with_its_place(void **state)
{
    static const char *const rows[][2] = {
        {"providers: [a]", ":1:12: providers must be a map"},
        {"providers:\n  opnai: {api_key_env: K}", ":2:3: the new provider \"opnai\" needs a "
                                                  "base_url; or did you mean \"openai\"?"},
        {"providers:\n  openai: {baseurl: x}", "did you mean \"base_url\"?"},
        {"providers:\n  a: {base_url: x, wire: soap}", ":2:26: wire must be one of openai-chat, "},
        {"providers:\n  a/b: {base_url: x}", "one word with no slash"},
        {"providers:\n  openai: {api_key_env: sk-secret-1}", "and never its value"},
        {"providers:\n  openai: {headers: {A: \"b\\nc\"}}", "must be one line"},
        {"providers:\n  openai: {defaults: {modes: [jsn]}}", "modes takes schema, tool, json"},
        {"providers:\n  openai: {models_of: nobody}", "unknown provider \"nobody\""},
        {"models:\n  gpt: {}", ":2:3: a key of models is provider/model"},
        {"models:\n  openai/m: {price: {input: 1}}", "a price needs input and output"},
        {"models:\n  openai/m: {price: {input: $1, output: 2}}", "input must be a number"},
        {"models:\n  openai/m: {takes_pdfs: 1}", "must be true or false"},
        {"models:\n  openai/m: {schema_dialect: opnai}", "did you mean \"openai\"?"},
        {"models:\n  azure/m: {family: gpt-0}", "the catalog has no model \"gpt-0\" of openai"},
    };
    (void)state;
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        if (catalog_with(rows[i][0]) || !strstr(err.message, rows[i][1]))
            fail_msg("%s gives %s", rows[i][0], err.message);
        assert_non_null(strstr(err.message, "tenon.yaml:"));
        assert_null(strstr(err.message, "sk-secret"));
    }
}

static void a_model_needs_a_known_provider(void **state)
{
    static const char *const rows[][2] = {
        {"gpt-4.1", "write provider/model"},
        {"openai/", "write provider/model"},
        {"antropic/x", "did you mean \"anthropic\"?"},
        {"zzz/x", "use one of anthropic, openai, "},
    };
    (void)state;
    const tenon_catalog *catalog = catalog_with("");
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        const tenon_model *model;
        assert_int_equal(tenon_catalog_model(&model, &arena, catalog, rows[i][0], &err),
                         TENON_ERR_CONFIG);
        assert_non_null(strstr(err.message, rows[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_built_in_data_is_sound),
        cmocka_unit_test(an_unknown_model_gets_what_every_model_of_its_provider_takes),
        cmocka_unit_test(names_match_by_snapshot_wildcard_and_wire),
        cmocka_unit_test(the_users_entries_win_and_the_closest_of_them_wins),
        cmocka_unit_test(a_cost_follows_the_kinds_of_token),
        cmocka_unit_test(a_mistake_is_refused_with_its_place),
        cmocka_unit_test(a_model_needs_a_known_provider),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
