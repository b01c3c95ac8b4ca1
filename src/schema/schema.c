#include "schema/build.h"

#include "json/writer.h"

tenon_status tenon_build_check(const tenon_build *build)
{
    return build->arena->failed || build->scratch.failed ? tenon_fail_nomem(build->err) : TENON_OK;
}

const char *tenon_build_quote(tenon_build *build, const tenon_json *json)
{
    return tenon_json_excerpt(&build->scratch, json, 160);
}

static tenon_status run_stages(tenon_build *build, const tenon_json *json,
                               const tenon_source *source)
{
    tenon_schema *schema = build->schema;
    tenon_schema_node *root = NULL;
    tenon_schema_dialect dialect = {build->options->draft, TENON_VOCABULARY_STANDARD, false};
    const char *base = tenon_build_default_base(build, source);
    tenon_status status = tenon_build_document(&root, build, json, source, base, dialect);
    if (status == TENON_OK)
        status = tenon_build_link(build);
    if (status == TENON_OK)
        status = tenon_build_plan(build);
    schema->root = root;
    schema->nodes = (const tenon_schema_node *const *)build->nodes.items;
    schema->node_count = build->nodes.count;
    schema->documents = build->documents.items;
    schema->document_count = build->documents.count;
    return status;
}

tenon_status tenon_schema_compile(const tenon_schema **out, tenon_arena *arena,
                                  const tenon_json *json, const tenon_source *source,
                                  const tenon_schema_options *options, tenon_error *err)
{
    static const tenon_schema_options defaults = {0};
    tenon_build build = {.arena = arena,
                         .options = options ? options : &defaults,
                         .schema = tenon_arena_zalloc(arena, sizeof(tenon_schema)),
                         .err = err};
    *out = NULL;
    if (!build.schema)
        return tenon_fail_nomem(err);
    build.schema->limits = build.options->limits ? *build.options->limits : tenon_limits_default;
    tenon_status status = run_stages(&build, json, source);
    /* Report a lack of memory first, because it may have caused any other failure. */
    if (tenon_build_check(&build) != TENON_OK)
        status = TENON_ERR_NOMEM;
    tenon_arena_release(&build.scratch);
    if (status == TENON_OK)
        *out = build.schema;
    return status;
}
