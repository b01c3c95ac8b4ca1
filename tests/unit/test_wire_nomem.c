#include "support/unit.h"

#include "catalog/internal.h"
#include "support/decoding.h"
#include "support/folder.h"
#include "support/nomem.h"
#include "json/document.h"

static const tenon_catalog *catalog;

typedef struct round_trip {
    script script;
    const char *expected;
} round_trip;

/* The reply, and the request that would repair it. */
static const char *outcome_of(tenon_arena *arena, const script *s)
{
    const tenon_reply *reply = script_decode(arena, s, 100, 100);
    tenon_http_request request;
    if (!reply || script_repair(&request, arena, s, reply) != TENON_OK)
        return NULL;
    const char *outcome = tenon_arena_printf(arena, "%s %s %s", reply_describe(arena, reply),
                                             request.path, request.body.ptr);
    return arena->failed ? NULL : outcome;
}

static tenon_status decode_and_repair(void *data)
{
    const round_trip *trip = data;
    tenon_arena arena = TENON_ARENA_INIT;
    const char *outcome = outcome_of(&arena, &trip->script);
    if (outcome)
        assert_string_equal(outcome, trip->expected);
    tenon_arena_release(&arena);
    return outcome ? TENON_OK : TENON_ERR_NOMEM;
}

static void starve_seed(tenon_arena *arena, const char *path, tenon_str bytes)
{
    (void)path;
    round_trip trip = {0};
    if (script_read(&trip.script, arena, catalog, bytes))
        trip.expected = outcome_of(arena, &trip.script);
    if (trip.expected)
        fail_each_allocation(decode_and_repair, &trip);
    assert_non_null(trip.expected);
}

static void decoding_and_encoding_survive_each_fault(void **state)
{
    (void)state;
    tenon_arena arena = TENON_ARENA_INIT;
    assert_int_equal(tenon_catalog_load(&catalog, &arena, NULL, NULL, NULL), TENON_OK);
    assert_true(each_project_file("fuzz/corpus/stream/*", starve_seed) > 0);
    tenon_arena_release(&arena);
}

typedef struct catalog_files {
    tenon_catalog_data data;
    tenon_json overrides;
} catalog_files;

static tenon_status build_catalog(void *given)
{
    const catalog_files *files = given;
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_catalog *built;
    const tenon_model *model;
    tenon_status status =
        tenon_catalog_build(&built, &arena, &files->data, &files->overrides, NULL, NULL);
    if (status == TENON_OK)
        status = tenon_catalog_model(&model, &arena, built, "acme/big", NULL);
    if (status == TENON_OK) {
        assert_true(model->price.known && model->modes == TENON_MODE_JSON);
        status = tenon_catalog_model(&model, &arena, built, "cloud/eu.small", NULL);
    }
    if (status == TENON_OK)
        assert_true(model->price.input == 2 && model->takes_pdfs && model->quirks.body->len == 2);
    tenon_arena_release(&arena);
    return status;
}

static tenon_json yaml_of(tenon_arena *arena, const char *text)
{
    const tenon_source source = {"test.yaml", tenon_str_of(text)};
    tenon_json tree;
    assert_int_equal(tenon_document_read(&tree, arena, &source, &tenon_limits_default, NULL),
                     TENON_OK);
    return tree;
}

/* Each fault costs a whole run, so the real files would take time in the square of their size.
 * These small ones have each kind of entry. */
static void the_catalog_survives_each_fault(void **state)
{
    (void)state;
    tenon_arena arena = TENON_ARENA_INIT;
    catalog_files files = {
        .data.dialects = yaml_of(&arena, "plain: {enforced: [const], formats: [date]}"),
        .data.providers = yaml_of(
            &arena, "wires: {chat: {defaults: {modes: [json, prompt], schema_dialect: plain,\n"
                    "  tool_dialect: plain, params: seed, param_fields: {stop: stop}}}}\n"
                    "providers: {cloud: {base_url: 'http://c', api_key_env: [A, B],\n"
                    "  header_env: {H: C}, name_forms: 'eu.{model}', defaults: {body: {a: 1}},\n"
                    "  by_model: {'*small': {defaults: {takes_pdfs: true}}}}}"),
        .data.models = yaml_of(
            &arena, "models: {cloud/small: {by_wire: {openai-chat: {body: {b: 2}}}}}\n"
                    "prices: {cloud/small: {price: {input: 1, output: 1, factors: {eu.*: 2}}}}"),
        .data.signals = yaml_of(
            &arena, "reasoning_markers: [{open: <a>, close: </a>}]\n"
                    "neutral_keys: [value]\n"
                    "finish_reasons: [{means: normal, codes: stop}]\n"
                    "errors: [{rejects: seed, status: 400, phrases: seed, and_phrases: [bad]}]\n"
                    "token_counts: {limit: ['limit #']}"),
        .overrides = yaml_of(
            &arena, "providers: {acme: {base_url: 'http://a', headers: {A: 1},\n"
                    "  defaults: {modes: json}}, second: {extends: cloud}}\n"
                    "models: {acme/big: {price: {input: 1, output: 2}}}\n"
                    "dialects: {own: {strict: true}}\n"
                    "signals: {neutral_keys: [reply]}"),
    };
    fail_each_allocation(build_catalog, &files);
    tenon_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decoding_and_encoding_survive_each_fault),
        cmocka_unit_test(the_catalog_survives_each_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
