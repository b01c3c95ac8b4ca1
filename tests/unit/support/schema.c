#include "support/schema.h"

const char *requoted(tenon_arena *arena, const char *text)
{
    tenon_buf out = TENON_BUF_INIT;
    for (; *text; text++)
        tenon_buf_add(&out, *text == '\'' ? TENON_STR("\"") : (tenon_str){text, 1});
    return tenon_buf_finish(&out, arena).ptr;
}

tenon_status compile_schema(const tenon_schema **out, tenon_arena *arena, const char *text,
                            const tenon_schema_options *options, tenon_error *err)
{
    tenon_source *source = tenon_arena_alloc(arena, sizeof *source);
    tenon_json *json = tenon_arena_alloc(arena, sizeof *json);
    *source = (tenon_source){"s.json", tenon_str_of(requoted(arena, text))};
    *json = json_of(arena, source->text.ptr);
    return tenon_schema_compile(out, arena, json, source, options, err);
}

const char *errors_of(tenon_arena *arena, const char *schema, const char *value,
                      const tenon_schema_options *options)
{
    const tenon_schema *plan;
    tenon_error err;
    if (compile_schema(&plan, arena, schema, options, &err) != TENON_OK)
        fail_msg("%.300s: %s", schema, err.message);
    tenon_json json = json_of(arena, requoted(arena, value));
    tenon_notes errors = {0};
    tenon_verdict verdict = tenon_schema_validate(&errors, arena, plan, plan->root, &json);
    assert_int_equal(verdict, tenon_schema_validate(NULL, arena, plan, plan->root, &json));
    assert_int_equal(verdict == TENON_VERDICT_VALID, errors.count == 0);
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < errors.count; i++)
        tenon_buf_printf(&text, "%s%s %.*s: %s", i > 0 ? "\n" : "", errors.items[i].code,
                         TENON_STR_ARG(errors.items[i].path), errors.items[i].message);
    return tenon_buf_finish(&text, arena).ptr;
}
