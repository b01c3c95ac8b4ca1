#include "compile/compile.h"
#include "config/files.h"
#include "support/arena.h"
#include "support/nomem.h"
#include "json/writer.h"

typedef struct scenario {
    const tenon_schema *schema;
    const tenon_model *model;
    tenon_mode mode;
    tenon_json value;
    tenon_str expected; /* the schema sent, when nothing fails */
} scenario;

static tenon_status compile_and_go_round(void *data)
{
    const scenario *given = data;
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_compiled *compiled = NULL;
    tenon_status status =
        tenon_compile(&compiled, &arena, given->schema, given->model, given->mode, 0, NULL);
    if (status == TENON_OK) {
        tenon_json sent;
        tenon_str text = tenon_json_dump(&arena, compiled->schema);
        bool sayable = tenon_lower_value(&sent, &arena, compiled, &given->value);
        status = tenon_arena_check(&arena, NULL);
        assert_true(status != TENON_OK || (sayable && tenon_str_equal(text, given->expected)));
    }
    tenon_arena_release(&arena);
    return status;
}

static void each_allocation_may_fail(void **state)
{
    static const struct {
        const char *schema;
        const char *model;
        tenon_mode mode;
        const char *value;
    } cases[] = {
        {"values", "ollama/test", TENON_MODE_AUTO,
         "{\"code\":\"AB1234\",\"guarded\":\"\",\"note\":\"n\",\"grams\":1,\"size\":[1],"
         "\"version\":2,\"tags\":[\"a\",\"b\"]}"},
        {"containers", "openai/gpt-4.1", TENON_MODE_AUTO,
         "{\"stock\":{\"a\":1},\"headers\":{\"x-a\":\"\"},\"point\":[1,2],\"row\":[\"\",1],"
         "\"grid\":[],\"nothing\":{},\"settings\":{\"a\":[]},\"anything\":[1]}"},
        {"unions", "openai/gpt-4.1", TENON_MODE_AUTO, "[\"a\",{}]"},
        {"unions", "openai-compatible/test", TENON_MODE_TOOL, "{\"kind\":\"open\"}"},
        {"recursion", "anthropic/claude-haiku-5-5", TENON_MODE_AUTO, "{\"weight\":1,\"parts\":[]}"},
        {"recursion", "gemini/test", TENON_MODE_SCHEMA, "{\"weight\":1,\"parts\":[]}"},
    };
    tenon_arena *arena = *state;
    tenon_source source = {.name = TENON_SOURCE_DIR "/tests/golden/schemas.json"};
    const tenon_catalog *catalog = NULL;
    assert_int_equal(tenon_file_read(&source.text, arena, source.name, SIZE_MAX / 2, "", NULL), 0);
    assert_int_equal(tenon_catalog_load(&catalog, arena, NULL, NULL, NULL), TENON_OK);
    tenon_json schemas = json_of(arena, tenon_arena_copy(arena, source.text).ptr);
    for (size_t i = 0; i < TENON_COUNT(cases); i++) {
        scenario given = {.mode = cases[i].mode, .value = json_of(arena, cases[i].value)};
        const tenon_compiled *compiled = NULL;
        assert_int_equal(tenon_schema_compile(&given.schema, arena,
                                              tenon_json_get(&schemas, cases[i].schema), &source,
                                              &(tenon_schema_options){0}, NULL),
                         TENON_OK);
        assert_int_equal(tenon_catalog_model(&given.model, arena, catalog, cases[i].model, NULL),
                         0);
        assert_int_equal(
            tenon_compile(&compiled, arena, given.schema, given.model, given.mode, 0, NULL), 0);
        given.expected = tenon_json_dump(arena, compiled->schema);
        fail_each_allocation(compile_and_go_round, &given);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {arena_test(each_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
