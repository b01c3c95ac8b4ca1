#include "support/unit.h"

#include "support/decoding.h"
#include "support/folder.h"
#include "support/nomem.h"
#include "support/small_catalog.h"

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

static void the_catalog_survives_each_fault(void **state)
{
    (void)state;
    tenon_arena arena = TENON_ARENA_INIT;
    catalog_files files = {
        .data = small_catalog_data(&arena),
        .overrides = yaml_of(&arena, "providers: {acme: {base_url: 'http://a', headers: {A: 1},\n"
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
