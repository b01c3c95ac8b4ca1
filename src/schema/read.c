/* JSON to nodes: each keyword is stored, and older spellings are translated. */
#include "schema/build.h"
#include "schema/format.h"
#include "schema/pattern.h"
#include "json/number.h"
#include "json/pointer.h"

/* A node takes several hundred bytes. Limit their number, or a file full of "{}," would take a
 * hundred times its size in memory. */
#define CONTRACT_BYTES_PER_NODE 64
#define FEWEST_NODES_ALLOWED 1024
/* Likewise a pattern of a few bytes compiles to several thousand. */
#define PATTERN_BYTES_PER_CONTRACT_BYTE 4
#define FEWEST_PATTERN_BYTES_ALLOWED ((size_t)16 << 20)

tenon_schema_node *tenon_build_node_of(const tenon_build *build, const tenon_json *json)
{
    tenon_hash_index_search search = {.hash = tenon_hash_word((uintptr_t)json)};
    while (tenon_hash_index_next(&build->nodes.table, &search))
        if (build->nodes.items[search.position]->json == json)
            return build->nodes.items[search.position];
    return NULL;
}

static tenon_str keyword_step(tenon_build *build, const char *keyword)
{
    return tenon_str_of(tenon_arena_printf(build->arena, "/%s", keyword));
}

static tenon_status read_list(tenon_schema_list *out, tenon_build *build,
                              const tenon_schema_node *node, const char *keyword,
                              const tenon_json *value)
{
    out->items = tenon_arena_array(build->arena, value->len, sizeof *out->items);
    out->count = value->len;
    tenon_status status = tenon_build_check(build);
    for (size_t i = 0; status == TENON_OK && i < value->len; i++) {
        tenon_str step = tenon_str_of(tenon_arena_printf(build->arena, "/%s/%zu", keyword, i));
        status = tenon_build_subschema(&out->items[i], build, node, step, &value->items[i]);
    }
    return status;
}

/* Adds to `out` the members of `value` that are lists of names, or else those that are not. */
static tenon_status read_entries(tenon_schema_entries *out, tenon_build *build,
                                 const tenon_schema_node *node, const tenon_schema_keyword *keyword,
                                 const tenon_json *value, bool names)
{
    size_t capacity = out->count;
    for (size_t i = 0; i < value->len; i++) {
        const tenon_json_member *member = &value->members[i];
        if (keyword->shape == TENON_SHAPE_DEPENDENCIES &&
            (member->value.type == TENON_JSON_ARRAY) != names)
            continue;
        tenon_schema_entry *entry =
            tenon_arena_push(build->arena, &out->items, &out->count, &capacity, sizeof *entry);
        if (!entry)
            return tenon_build_check(build);
        entry->key = &member->key;
        if (names) {
            entry->names = &member->value;
            continue;
        }
        tenon_buf step = TENON_BUF_INIT;
        tenon_json_pointer_add_key(&step, tenon_str_of(keyword->name));
        tenon_json_pointer_add_key(&step, tenon_json_text(&member->key));
        tenon_status status = tenon_build_subschema(
            &entry->schema, build, node, tenon_buf_finish(&step, build->arena), &member->value);
        if (status != TENON_OK)
            return status;
    }
    return TENON_OK;
}

static unsigned read_types(const tenon_json *value)
{
    unsigned types = tenon_type_of_name(value);
    for (size_t i = 0; i < tenon_json_count(value); i++)
        types |= tenon_type_of_name(&value->items[i]);
    return types;
}

static size_t read_count(const tenon_json *value)
{
    int64_t count;
    return tenon_json_to_int64(&count, value) && (uint64_t)count < SIZE_MAX ? (size_t)count
                                                                            : SIZE_MAX - 1;
}

static tenon_status read_keyword(tenon_build *build, tenon_schema_node *node,
                                 const tenon_schema_keyword *keyword, const tenon_json *value)
{
    union {
        const tenon_json *json;
        const tenon_schema_node *schema;
        tenon_schema_entries entries;
    } unstored = {.entries = {0}};
    void *field = keyword->field ? (char *)node + keyword->field : (void *)&unstored;
    tenon_status status = tenon_build_check_shape(build, node, keyword, value);
    if (status != TENON_OK)
        return status;
    switch (keyword->shape) {
    case TENON_SHAPE_FLAG:
        *(bool *)field = tenon_json_is_true(value);
        return TENON_OK;
    case TENON_SHAPE_COUNT:
        *(size_t *)field = read_count(value);
        return TENON_OK;
    case TENON_SHAPE_TYPE:
        node->types = read_types(value);
        return TENON_OK;
    case TENON_SHAPE_ITEMS:
    case TENON_SHAPE_SCHEMA:
        if (keyword->shape == TENON_SHAPE_ITEMS && value->type == TENON_JSON_ARRAY)
            return read_list(&node->prefix_items, build, node, keyword->name, value);
        return tenon_build_subschema(field, build, node, keyword_step(build, keyword->name), value);
    case TENON_SHAPE_SCHEMA_LIST:
        return read_list(field, build, node, keyword->name, value);
    case TENON_SHAPE_SCHEMA_MAP:
    case TENON_SHAPE_NAMES_MAP:
        return read_entries(field, build, node, keyword, value,
                            keyword->shape == TENON_SHAPE_NAMES_MAP);
    case TENON_SHAPE_DEPENDENCIES:
        status = read_entries(&node->dependent_required, build, node, keyword, value, true);
        if (status != TENON_OK)
            return status;
        return read_entries(&node->dependent_schemas, build, node, keyword, value, false);
    default:
        *(const tenon_json **)field = value;
        return TENON_OK;
    }
}

/* Generated schemas repeat a few patterns many times, so each text is compiled once. */
static tenon_status read_pattern(const tenon_pattern **out, tenon_build *build,
                                 const tenon_schema_node *node, const tenon_json *text)
{
    bool unicode = tenon_json_is_true(tenon_json_get(node->json, "x-tenon-unicode"));
    tenon_hash_index_search search = {.hash = tenon_hash_text(tenon_json_text(text))};
    while (tenon_hash_index_next(&build->patterns.table, &search)) {
        const tenon_schema_entry *known = &build->patterns.items[search.position];
        if (tenon_str_equal(tenon_json_text(known->key), tenon_json_text(text)) &&
            tenon_pattern_is_unicode(known->pattern) == unicode) {
            *out = known->pattern;
            return TENON_OK;
        }
    }
    tenon_error cause;
    tenon_status status =
        tenon_pattern_compile(out, build->arena, tenon_json_text(text), unicode, &cause);
    if (status != TENON_OK)
        return tenon_fail_at(build->err, status, node->source, text->offset, "%s", cause.message);
    build->schema->pattern_bytes += tenon_pattern_bytes(*out);
    if (build->schema->pattern_bytes > FEWEST_PATTERN_BYTES_ALLOWED &&
        build->schema->pattern_bytes / PATTERN_BYTES_PER_CONTRACT_BYTE >
            build->schema->limits.contract_bytes)
        return tenon_fail_at(build->err, TENON_ERR_LIMIT, node->source, text->offset,
                             "the patterns up to here compile to more than limits.contract_bytes "
                             "allows");
    tenon_schema_entry *known = TENON_PUSH(&build->scratch, &build->patterns);
    if (known) {
        *known = (tenon_schema_entry){.key = text, .pattern = *out};
        tenon_hash_index_add(&build->patterns.table, &build->scratch, search.hash,
                             build->patterns.count - 1);
    }
    return tenon_build_check(build);
}

static tenon_status read_patterns(tenon_build *build, tenon_schema_node *node)
{
    tenon_status status = TENON_OK;
    if (node->pattern)
        status = read_pattern(&node->plan.pattern, build, node, node->pattern);
    for (size_t i = 0; status == TENON_OK && i < node->pattern_properties.count; i++) {
        tenon_schema_entry *entry = &node->pattern_properties.items[i];
        status = read_pattern(&entry->pattern, build, node, entry->key);
    }
    return status;
}

static void translate_bound(const tenon_json **exclusive, const tenon_json **inclusive)
{
    if (!tenon_json_is(*exclusive, TENON_JSON_BOOLEAN))
        return;
    *exclusive = tenon_json_is_true(*exclusive) ? *inclusive : NULL;
    if (*exclusive)
        *inclusive = NULL;
}

/* Resolves the keywords whose meaning depends on other keywords of the node. */
static void translate(const tenon_build *build, tenon_schema_node *node)
{
    unsigned vocabularies = node->plan.resource->dialect.vocabularies;
    if (tenon_json_is_true(tenon_json_get(node->json, "nullable")))
        node->types |= TENON_TYPE_NULL;
    translate_bound(&node->exclusive_minimum, &node->minimum);
    translate_bound(&node->exclusive_maximum, &node->maximum);
    if (tenon_json_is(tenon_json_get(node->json, "items"), TENON_JSON_ARRAY))
        node->items = tenon_build_node_of(build, tenon_json_get(node->json, "additionalItems"));
    if (!node->condition)
        node->then = node->otherwise = NULL;
    if (!node->contains)
        node->contains_count = (tenon_schema_range){1, SIZE_MAX};
    if (node->format &&
        (!build->options->no_formats || (vocabularies & TENON_VOCABULARY_FORMAT_ASSERTION)))
        node->plan.format = tenon_format_find(tenon_json_text(node->format));
    if (!node->plan.format)
        node->format = NULL;
}

static void note_reference(tenon_build *build, tenon_schema_node *node, const char *keyword,
                           const tenon_json *text)
{
    bool dynamic = strcmp(keyword, "$dynamicRef") == 0 || strcmp(keyword, "$recursiveRef") == 0;
    if (!dynamic && strcmp(keyword, "$ref") != 0)
        return;
    tenon_reference *reference = TENON_PUSH(&build->scratch, &build->references);
    if (reference)
        *reference = (tenon_reference){node, text, dynamic};
}

static tenon_status read_keywords(tenon_build *build, tenon_schema_node *node)
{
    bool lone_ref = tenon_build_is_lone_ref(node);
    for (size_t i = 0; i < node->json->len; i++) {
        const tenon_json_member *member = &node->json->members[i];
        const tenon_schema_keyword *keyword =
            tenon_schema_keyword_find(tenon_json_text(&member->key), &node->plan.resource->dialect);
        /* An annotation changes no verdict, so an odd one is no reason to refuse a schema. */
        if (!keyword || keyword->vocabulary == TENON_VOCABULARY_ANNOTATION ||
            (lone_ref && keyword->vocabulary != TENON_VOCABULARY_CORE))
            continue;
        tenon_status status = read_keyword(build, node, keyword, &member->value);
        if (status != TENON_OK)
            return status;
        note_reference(build, node, keyword->name, &member->value);
    }
    translate(build, node);
    return read_patterns(build, node);
}

static tenon_status add_node(tenon_schema_node **out, tenon_build *build,
                             const tenon_resource *resource, const tenon_json *json)
{
    static const tenon_schema_range any = {0, SIZE_MAX};
    if (json->type != TENON_JSON_OBJECT && json->type != TENON_JSON_BOOLEAN)
        return tenon_build_fail(build, resource, json,
                                "a schema must be an object, true or false, but this is %s",
                                tenon_build_quote(build, json));
    size_t most = build->schema->limits.contract_bytes / CONTRACT_BYTES_PER_NODE;
    if (build->nodes.count >= most && build->nodes.count >= FEWEST_NODES_ALLOWED)
        return tenon_fail_at(build->err, TENON_ERR_LIMIT, resource->source, json->offset,
                             "more than %zu subschemas, which is all that limits.contract_bytes "
                             "allows",
                             build->nodes.count);
    tenon_schema_node *node = tenon_arena_alloc(build->arena, sizeof *node);
    tenon_schema_node **slot = node ? TENON_PUSH(build->arena, &build->nodes) : NULL;
    if (!slot)
        return tenon_fail_nomem(build->err);
    bool refuses_all = json->type == TENON_JSON_BOOLEAN && !tenon_json_is_true(json);
    *node = (tenon_schema_node){.plan.resource = resource,
                                .json = json,
                                .source = resource->source,
                                .index = build->nodes.count - 1,
                                .types = refuses_all ? 0 : TENON_TYPE_ANY,
                                .length = any,
                                .contains_count = {1, SIZE_MAX},
                                .item_count = any,
                                .property_count = any};
    *out = *slot = node;
    tenon_hash_index_add(&build->nodes.table, &build->scratch, tenon_hash_word((uintptr_t)json),
                         node->index);
    return tenon_build_check(build);
}

static tenon_status read_node(tenon_build *build, tenon_schema_node *node)
{
    if (node->json->type == TENON_JSON_BOOLEAN)
        return TENON_OK;
    tenon_status status = tenon_build_identify(build, node);
    return status == TENON_OK ? read_keywords(build, node) : status;
}

tenon_status tenon_build_subschema(const tenon_schema_node **out, tenon_build *build,
                                   const tenon_schema_node *parent, tenon_str step,
                                   const tenon_json *json)
{
    /* This JSON may already have been read, through a reference or a YAML alias. */
    tenon_schema_node *node = tenon_build_node_of(build, json);
    *out = node;
    if (node)
        return TENON_OK;
    tenon_status status = add_node(&node, build, parent->plan.resource, json);
    if (status != TENON_OK)
        return status;
    node->parent = parent;
    node->step = step;
    *out = node;
    return read_node(build, node);
}

tenon_status tenon_build_document(tenon_schema_node **out, tenon_build *build,
                                  const tenon_json *json, const tenon_source *source,
                                  const char *uri, tenon_schema_dialect dialect)
{
    tenon_resource *resource = tenon_arena_alloc(build->arena, sizeof *resource);
    if (!resource)
        return tenon_fail_nomem(build->err);
    *resource = (tenon_resource){.uri = uri, .source = source, .dialect = dialect};
    tenon_status status = add_node(out, build, resource, json);
    if (status != TENON_OK)
        return status;
    resource->root = *out;
    tenon_build_add_name(build, uri, *out);
    return read_node(build, *out);
}
