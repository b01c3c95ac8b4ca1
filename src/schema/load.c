/* Finding the other documents that a schema refers to. Nothing is ever fetched. */
#include "schema/build.h"
#include "schema/uri.h"
#include "json/document.h"

#define MOST_DOCUMENTS 4096

/* A schema without $id gets a made-up base URI with many levels, so that each "../" in its
 * references gives a different URI. That URI only identifies documents; files are found by their
 * paths. */
#define DEFAULT_SCHEME "tenon:"
#define DEFAULT_FOLDER DEFAULT_SCHEME "/_/_/_/_/_/_/_/_/_/_/_/_/"

const char *tenon_build_default_base(tenon_build *build, const tenon_source *source)
{
    const char *name = source ? source->name : "";
    if (strrchr(name, '/'))
        name = strrchr(name, '/') + 1;
    tenon_str plain = {name, strcspn(name, "#?")};
    const char *uri = tenon_uri_resolve(build->arena, DEFAULT_FOLDER, plain);
    return uri && tenon_str_starts_with(tenon_str_of(uri), DEFAULT_FOLDER) ? uri : DEFAULT_FOLDER;
}

static bool is_plain_path(tenon_str path)
{
    return strlen(path.ptr) == path.len;
}

static bool climbs(tenon_str path)
{
    return tenon_str_starts_with(path, "../") || tenon_str_find(path, TENON_STR("/../"));
}

const char *tenon_build_mapped_path(tenon_build *build, const char *uri)
{
    const char *path = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < build->options->ref_count; i++) {
        const tenon_schema_ref *ref = &build->options->refs[i];
        size_t len = strcspn(ref->uri, "#");
        if (len <= longest || strncmp(uri, ref->uri, len) != 0)
            continue;
        if (uri[len] == '\0')
            return ref->path;
        tenon_str rest = tenon_uri_decode(&build->scratch, tenon_str_of(uri + len));
        bool at_boundary = uri[len] == '/' || uri[len - 1] == '/' || uri[len - 1] == ':';
        if (!at_boundary || !is_plain_path(rest) || climbs(rest))
            continue;
        bool has_slash = uri[len] == '/' || tenon_str_ends_with(tenon_str_of(ref->path), "/");
        path = tenon_arena_printf(&build->scratch, "%s%s%s", ref->path, has_slash ? "" : "/",
                                  rest.ptr);
        longest = len;
    }
    return path;
}

/* The path of the file that a relative reference names, starting from the folder of `source`. */
static const char *neighbour_path(tenon_build *build, const tenon_source *source, tenon_str written)
{
    tenon_str path = tenon_uri_decode(&build->scratch, written);
    if (!source || path.ptr[0] == '/' || path.ptr[strcspn(path.ptr, ":/")] == ':' ||
        !is_plain_path(path))
        return NULL;
    if (tenon_str_starts_with(path, "./"))
        path = tenon_str_skip(path, 2);
    return tenon_path_beside(&build->scratch, source->name, path.ptr);
}

static tenon_status parse(const tenon_json **json, const tenon_source **source, tenon_build *build,
                          const char *name, tenon_str text)
{
    tenon_json *root = tenon_arena_alloc(build->arena, sizeof *root);
    tenon_source *kept = tenon_arena_alloc(build->arena, sizeof *kept);
    if (!root || !kept)
        return tenon_fail_nomem(build->err);
    *kept = (tenon_source){tenon_arena_strdup(build->arena, name), text};
    *json = root;
    *source = kept;
    return tenon_document_read(root, build->arena, kept, &build->schema->limits, build->err);
}

tenon_status tenon_build_read_file(const tenon_json **json, const tenon_source **source,
                                   tenon_build *build, const char *path,
                                   const tenon_schema_node *node, const tenon_json *at)
{
    const tenon_loader *loader = build->options->loader;
    size_t limit = build->schema->limits.contract_bytes;
    if (!loader)
        return tenon_build_fail(build, node, at,
                                "%s is in another file, and files cannot be read here; put that "
                                "schema under $defs",
                                tenon_build_quote(build, at));
    tenon_str text;
    tenon_error cause;
    tenon_status status =
        loader->read(&text, build->arena, loader, path, limit, "contract_bytes", &cause);
    if (status != TENON_OK) {
        status =
            status == TENON_ERR_NOMEM || status == TENON_ERR_LIMIT ? status : TENON_ERR_CONTRACT;
        return tenon_fail_at(build->err, status, node->source, at->offset, "cannot follow %s: %s",
                             tenon_build_quote(build, at), cause.message);
    }
    build->bytes_loaded += text.len;
    if (build->bytes_loaded > limit || build->documents.count == MOST_DOCUMENTS)
        return tenon_fail_at(build->err, TENON_ERR_LIMIT, node->source, at->offset,
                             "references bring in more than %d files or %zu bytes "
                             "(limits.contract_bytes)",
                             MOST_DOCUMENTS, limit);
    status = parse(json, source, build, path, text);
    if (status != TENON_OK)
        return status;
    const tenon_source **slot = TENON_PUSH(build->arena, &build->documents);
    if (slot)
        *slot = *source;
    return tenon_build_check(build);
}

tenon_status tenon_build_load(tenon_schema_node **out, tenon_build *build,
                              const tenon_reference *reference, tenon_str written, const char *uri)
{
    const tenon_schema_node *from = reference->from;
    tenon_schema_dialect dialect = from->plan.resource->dialect;
    const char *shown = tenon_str_starts_with(tenon_str_of(uri), DEFAULT_SCHEME)
                            ? tenon_arena_copy(&build->scratch, written).ptr
                            : uri;
    const char *path = tenon_build_mapped_path(build, shown);
    const tenon_json *json;
    const tenon_source *source;
    tenon_status status;
    if (!path && tenon_draft_of_uri(&dialect.draft, tenon_str_of(uri)))
        status = parse(&json, &source, build, tenon_arena_printf(&build->scratch, "%s.json", uri),
                       tenon_metaschema_text(build->arena, dialect.draft));
    else if (path || (path = neighbour_path(build, from->source, written)))
        status = tenon_build_read_file(&json, &source, build, path, from, reference->text);
    else
        return tenon_build_fail(
            build, from, reference->text,
            "cannot follow %s: references are never fetched; save that schema "
            "and refer to it by a relative path, or give the command --ref URI=PATH",
            tenon_build_quote(build, reference->text));
    if (status != TENON_OK)
        return status;
    dialect.vocabularies = TENON_VOCABULARY_STANDARD;
    return tenon_build_document(out, build, json, source, uri, dialect);
}
