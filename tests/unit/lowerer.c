/* The compiler alone, for tests/e2e/test_compile_properties.py. Each line of input is
 * {"schema", "values", "replies"}; each line of output maps the dialects named as arguments to the
 * schema sent, the ledger, each value as sent and lifted again, and each reply lifted. */
#include <stdio.h>
#include <stdlib.h>

#include "compile/compile.h"
#include "json/reader.h"
#include "json/writer.h"

static tenon_error err;

static void require(bool holds)
{
    if (holds)
        return;
    fprintf(stderr, "lowerer: %s\n", err.message);
    abort();
}

static tenon_json lifted(tenon_arena *arena, const tenon_compiled *compiled, const tenon_json *sent)
{
    tenon_json out = tenon_json_object();
    tenon_json value;
    tenon_notes errors = {0};
    tenon_json_set(arena, &out, "sent", *sent);
    if (tenon_lift(&value, &errors, arena, compiled, sent) == TENON_VERDICT_VALID)
        tenon_json_set(arena, &out, "lifted", value);
    else
        tenon_json_set(arena, &out, "error", tenon_json_literal(errors.items[0].code));
    return out;
}

static void add_ledger(tenon_arena *arena, tenon_json *out, const tenon_compiled *compiled)
{
    tenon_json local = tenon_json_array();
    tenon_json narrowed = tenon_json_array();
    for (size_t i = 0; i < compiled->constraint_count; i++) {
        const tenon_constraint *row = &compiled->constraints[i];
        tenon_json place = tenon_json_literal(
            tenon_arena_printf(arena, "%.*s/%s", TENON_STR_ARG(row->path), row->keyword));
        if (!row->by_provider)
            tenon_json_append(arena, &local, place);
        if (row->narrowed)
            tenon_json_append(arena, &narrowed, place);
    }
    tenon_json_set(arena, out, "local", local);
    tenon_json_set(arena, out, "narrowed", narrowed);
}

static tenon_json lowered(tenon_arena *arena, const tenon_schema *schema,
                          const tenon_dialect *dialect, const tenon_json *job)
{
    tenon_model model = {.id = "test", .modes = TENON_MODE_TOOL, .tool_dialect = dialect};
    const tenon_compiled *compiled = NULL;
    require(dialect &&
            tenon_compile(&compiled, arena, schema, &model, TENON_MODE_TOOL, 0, &err) == TENON_OK);
    tenon_json out = tenon_json_object();
    tenon_json_set(arena, &out, "schema", *compiled->schema);
    tenon_json_set(arena, &out, "excess", tenon_json_literal(compiled->excess));
    add_ledger(arena, &out, compiled);

    const tenon_json *values = tenon_json_get(job, "values");
    tenon_json trips = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(values); i++) {
        tenon_json sent;
        bool sayable = tenon_lower_value(&sent, arena, compiled, tenon_json_at(values, i));
        tenon_json_append(arena, &trips,
                          sayable ? lifted(arena, compiled, &sent) : tenon_json_null());
    }
    tenon_json_set(arena, &out, "values", trips);

    const tenon_json *replies = tenon_json_get(job, "replies");
    tenon_json readings = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(replies); i++)
        tenon_json_append(arena, &readings, lifted(arena, compiled, tenon_json_at(replies, i)));
    tenon_json_set(arena, &out, "replies", readings);
    return out;
}

int main(int argc, char **argv)
{
    tenon_arena lasting = TENON_ARENA_INIT;
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_catalog *catalog = NULL;
    require(tenon_catalog_load(&catalog, &lasting, NULL, NULL, &err) == TENON_OK);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        tenon_source source = {"stdin", tenon_str_of(line)};
        tenon_json job;
        const tenon_schema *schema = NULL;
        require(tenon_json_read(&job, &arena, source.text, NULL, &err) == TENON_OK);
        require(tenon_schema_compile(&schema, &arena, tenon_json_get(&job, "schema"), &source,
                                     &(tenon_schema_options){0}, &err) == TENON_OK);
        tenon_json out = tenon_json_object();
        for (int i = 1; i < argc; i++)
            tenon_json_set(&arena, &out, argv[i],
                           lowered(&arena, schema, tenon_catalog_dialect(catalog, argv[i]), &job));
        puts(tenon_json_dump(&arena, &out).ptr);
        tenon_arena_reset(&arena);
    }
    free(line);
    tenon_arena_release(&arena);
    tenon_arena_release(&lasting);
    return 0;
}
