/* Reads $schema, $id and the anchors, which set a subschema's draft and URIs. */
#include "schema/build.h"
#include "schema/uri.h"

tenon_name *tenon_build_find_name(const tenon_build *build, const char *uri)
{
    tenon_hash_index_search search = {.hash = tenon_hash_text(tenon_str_of(uri))};
    while (tenon_hash_index_next(&build->names.table, &search))
        if (strcmp(build->names.items[search.position].uri, uri) == 0)
            return &build->names.items[search.position];
    return NULL;
}

/* Generators often give many subschemas the same id. That matters only if a reference uses it. */
void tenon_build_add_name(tenon_build *build, const char *uri, tenon_schema_node *node)
{
    tenon_name *name = tenon_build_find_name(build, uri);
    if (name) {
        name->ambiguous |= name->node != node && name->node->parent;
        return;
    }
    name = TENON_PUSH(&build->scratch, &build->names);
    if (!name)
        return;
    *name = (tenon_name){uri, node, false};
    tenon_hash_index_add(&build->names.table, &build->scratch, tenon_hash_text(tenon_str_of(uri)),
                         build->names.count - 1);
}

static bool is_before_2019(tenon_draft draft)
{
    return draft != TENON_DRAFT_2020_12 && draft != TENON_DRAFT_2019_09;
}

bool tenon_build_is_lone_ref(const tenon_schema_node *node)
{
    return is_before_2019(node->plan.resource->dialect.draft) && tenon_json_get(node->json, "$ref");
}

static tenon_status read_vocabularies(tenon_schema_dialect *dialect, tenon_build *build,
                                      const tenon_json *listed, const tenon_source *source)
{
    if (!tenon_json_is(listed, TENON_JSON_OBJECT) || is_before_2019(dialect->draft))
        return TENON_OK;
    dialect->vocabularies = TENON_VOCABULARY_CORE;
    for (size_t i = 0; i < listed->len; i++) {
        const tenon_json_member *member = &listed->members[i];
        unsigned bits = tenon_vocabulary_of_uri(tenon_json_text(&member->key));
        if (bits == 0 && tenon_json_is_true(&member->value))
            return tenon_fail_at(build->err, TENON_ERR_CONTRACT, source, member->key.offset,
                                 "the vocabulary %s is required, and tenon does not know it",
                                 tenon_build_quote(build, &member->key));
        dialect->vocabularies |= bits;
    }
    return TENON_OK;
}

/* A $schema that is neither standard nor mapped to a file is ignored. */
static tenon_status read_dialect(tenon_schema_dialect *dialect, tenon_build *build,
                                 const tenon_schema_node *node)
{
    const tenon_json *named = tenon_json_get(node->json, "$schema");
    if (!tenon_json_is(named, TENON_JSON_STRING))
        return TENON_OK;
    tenon_str uri = tenon_json_text(named);
    tenon_draft draft = dialect->draft;
    if (tenon_draft_of_uri(&draft, uri)) {
        *dialect = (tenon_schema_dialect){draft, TENON_VOCABULARY_STANDARD, true};
        return TENON_OK;
    }
    if (tenon_str_find(uri, TENON_STR("//json-schema.org/draft")))
        return tenon_build_fail(build, node, named,
                                "%s is not a draft that tenon reads; it reads draft-04, draft-06, "
                                "draft-07, 2019-09 and 2020-12",
                                tenon_build_quote(build, named));
    tenon_uri_take_fragment(&uri);
    const char *path = tenon_build_mapped_path(build, tenon_arena_copy(&build->scratch, uri).ptr);
    if (!path)
        return TENON_OK;
    const tenon_json *metaschema;
    const tenon_source *source;
    tenon_status status = tenon_build_read_file(&metaschema, &source, build, path, node, named);
    if (status != TENON_OK)
        return status;
    tenon_draft_of_uri(&draft, tenon_json_text(tenon_json_get(metaschema, "$schema")));
    *dialect = (tenon_schema_dialect){draft, TENON_VOCABULARY_STANDARD, true};
    return read_vocabularies(dialect, build, tenon_json_get(metaschema, "$vocabulary"), source);
}

static void add_anchor(tenon_build *build, tenon_schema_node *node, tenon_str name)
{
    if (name.len == 0 || name.ptr[0] == '/')
        return;
    const char *uri = tenon_arena_printf(&build->scratch, "%s#%.*s", node->plan.resource->uri,
                                         TENON_STR_ARG(name));
    tenon_build_add_name(build, uri, node);
}

static void read_anchors(tenon_build *build, tenon_schema_node *node, tenon_resource *resource)
{
    const char *dynamic = NULL;
    if (is_before_2019(resource->dialect.draft))
        return;
    add_anchor(build, node, tenon_json_text(tenon_json_get(node->json, "$anchor")));
    if (resource->dialect.draft == TENON_DRAFT_2020_12)
        dynamic = tenon_json_cstr(tenon_json_get(node->json, "$dynamicAnchor"));
    else if (resource->root == node &&
             tenon_json_is_true(tenon_json_get(node->json, "$recursiveAnchor")))
        dynamic = "";
    if (!dynamic)
        return;
    add_anchor(build, node, tenon_str_of(dynamic));
    tenon_anchor *anchor = TENON_PUSH(build->arena, &resource->dynamic_anchors);
    if (anchor)
        *anchor = (tenon_anchor){dynamic, node};
}

static const tenon_json *id_of(const tenon_schema_node *node, tenon_draft draft)
{
    /* The old drafts ignore an id beside a $ref. A root's id is kept, since its author clearly
     * meant it. */
    if (is_before_2019(draft) && node->parent && tenon_json_get(node->json, "$ref"))
        return NULL;
    const tenon_json *id = tenon_json_get(node->json, draft == TENON_DRAFT_4 ? "id" : "$id");
    return tenon_json_is(id, TENON_JSON_STRING) ? id : NULL;
}

tenon_status tenon_build_identify(tenon_build *build, tenon_schema_node *node)
{
    /* Resources stay writable until the build ends. */
    tenon_resource *resource = (tenon_resource *)node->plan.resource;
    tenon_schema_dialect dialect = resource->dialect;
    tenon_status status = TENON_OK;
    if (!node->parent || tenon_json_get(node->json, "$id") || tenon_json_get(node->json, "id"))
        status = read_dialect(&dialect, build, node);
    if (status != TENON_OK)
        return status;
    const tenon_json *id = id_of(node, dialect.draft);
    tenon_str address = tenon_json_text(id);
    tenon_str fragment = tenon_uri_take_fragment(&address);
    const char *uri = resource->uri;
    if (id && address.len > 0 && !(uri = tenon_uri_resolve(build->arena, uri, address)))
        return tenon_build_fail(build, node, id, "the id %s is not a URI",
                                tenon_build_quote(build, id));
    if (node->parent && strcmp(uri, resource->uri) != 0) {
        const tenon_resource *outer = resource;
        resource = tenon_arena_alloc(build->arena, sizeof *resource);
        if (!resource)
            return tenon_fail_nomem(build->err);
        *resource = (tenon_resource){.source = outer->source, .root = node, .outer = outer};
        node->plan.resource = resource;
    }
    if (resource->root == node) {
        resource->uri = uri;
        resource->dialect = dialect;
        tenon_build_add_name(build, uri, node);
    }
    add_anchor(build, node, fragment);
    read_anchors(build, node, resource);
    return tenon_build_check(build);
}
