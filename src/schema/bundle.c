#include "schema/bundle.h"

#include "json/builder.h"

typedef struct bundler {
    tenon_arena *arena;
    const tenon_schema *schema;
    const char *location; /* of the definitions */
    const char *prefix;   /* of their names */
    const char **uris;    /* by node index; NULL until something refers to the node */
    bool has_unevaluated;
    tenon_json definitions;     /* null values until they are written */
    tenon_schema_list referred; /* the node of each definition */
} bundler;

/* From the last step of its pointer, or from the name of its file. */
static const char *plain_name(const bundler *state, const tenon_schema_node *node)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    tenon_str path = node->parent ? node->step : tenon_str_of(node->source->name);
    size_t start = path.len;
    while (start > 0 && path.ptr[start - 1] != '/')
        start--;
    tenon_buf name = TENON_BUF_INIT;
    tenon_buf_puts(&name, state->prefix);
    for (size_t i = start; i < path.len && (node->parent || path.ptr[i] != '.'); i++)
        tenon_buf_putc(&name,
                       (char)(path.ptr[i] && strchr(plain, path.ptr[i]) ? path.ptr[i] : '_'));
    return tenon_buf_finish(&name, state->arena).ptr;
}

static void define(bundler *state, const tenon_schema_node *node, const char *name)
{
    state->uris[node->index] = tenon_arena_printf(state->arena, "%s%s", state->location, name);
    state->referred.items[state->referred.count++] = node;
    tenon_json_add(state->arena, &state->definitions, tenon_json_literal(name), tenon_json_null());
}

static tenon_json reference_to(bundler *state, const tenon_schema_node *node)
{
    if (!state->uris[node->index]) {
        const char *name = plain_name(state, node);
        if (!*name || tenon_json_get(&state->definitions, name))
            name = tenon_arena_printf(state->arena, "%s-%zu", name, state->referred.count);
        define(state, node, name);
    }
    return tenon_json_literal(state->uris[node->index]);
}

static tenon_json write_node(bundler *state, const tenon_schema_node *node);

static tenon_json write_list(bundler *state, const tenon_schema_list *list)
{
    tenon_json items = list->count > 0 ? tenon_json_array() : tenon_json_null();
    for (size_t i = 0; i < list->count; i++)
        tenon_json_append(state->arena, &items, write_node(state, list->items[i]));
    return items;
}

static tenon_json write_entries(bundler *state, const tenon_schema_entries *entries)
{
    tenon_json members = entries->count > 0 ? tenon_json_object() : tenon_json_null();
    for (size_t i = 0; i < entries->count; i++) {
        const tenon_schema_entry *entry = &entries->items[i];
        tenon_json_add(state->arena, &members, *entry->key,
                       entry->schema ? write_node(state, entry->schema)
                                     : tenon_json_or_null(entry->names));
    }
    return members;
}

static tenon_json write_types(tenon_arena *arena, unsigned types)
{
    static const struct {
        unsigned bits;
        const char *name;
    } known[] = {{TENON_TYPE_OBJECT, "object"},   {TENON_TYPE_ARRAY, "array"},
                 {TENON_TYPE_STRING, "string"},   {TENON_TYPE_NUMBER, "number"},
                 {TENON_TYPE_INTEGER, "integer"}, {TENON_TYPE_BOOLEAN, "boolean"},
                 {TENON_TYPE_NULL, "null"}};
    if (types == TENON_TYPE_ANY)
        return tenon_json_null();
    tenon_json names = tenon_json_array();
    for (size_t i = 0; i < TENON_COUNT(known); i++) {
        if ((types & known[i].bits) == known[i].bits) {
            tenon_json_append(arena, &names, tenon_json_literal(known[i].name));
            types &= ~known[i].bits;
        }
    }
    return names.len == 1 ? names.items[0] : names;
}

static void put(bundler *state, tenon_json *out, const char *keyword, tenon_json value)
{
    tenon_json_put_unless_null(state->arena, out, keyword, value);
}

static void put_range(bundler *state, tenon_json *out, const char *noun, tenon_schema_range range,
                      size_t default_min)
{
    tenon_arena *arena = state->arena;
    if (range.min != default_min)
        put(state, out, tenon_arena_printf(arena, "min%s", noun),
            tenon_json_number(arena, tenon_str_of(tenon_arena_printf(arena, "%zu", range.min))));
    if (range.max != SIZE_MAX)
        put(state, out, tenon_arena_printf(arena, "max%s", noun),
            tenon_json_number(arena, tenon_str_of(tenon_arena_printf(arena, "%zu", range.max))));
}

/* `default` is not kept: tenon never fills one in, but code generators take it for a promise. */
static void put_values(bundler *state, tenon_json *out, const tenon_schema_node *node)
{
    const struct {
        const char *keyword;
        const tenon_json *value;
    } values[] = {
        {"title", tenon_json_at_path(node->json, "title")},
        {"description", tenon_json_at_path(node->json, "description")},
        {"enum", node->enumeration},
        {"const", node->constant},
        {"minimum", node->minimum},
        {"maximum", node->maximum},
        {"exclusiveMinimum", node->exclusive_minimum},
        {"exclusiveMaximum", node->exclusive_maximum},
        {"multipleOf", node->multiple_of},
        {"pattern", node->pattern},
        {"format", node->format},
        {"required", node->required},
    };
    put(state, out, "type", write_types(state->arena, node->types));
    for (size_t i = 0; i < TENON_COUNT(values); i++) {
        if (values[i].value)
            tenon_json_set(state->arena, out, values[i].keyword, *values[i].value);
    }
    put_range(state, out, "Length", node->length, 0);
    put_range(state, out, "Items", node->item_count, 0);
    put_range(state, out, "Properties", node->property_count, 0);
    if (node->contains)
        put_range(state, out, "Contains", node->contains_count, 1);
    if (node->unique_items)
        put(state, out, "uniqueItems", tenon_json_boolean(true));
}

static void put_subschemas(bundler *state, tenon_json *out, const tenon_schema_node *node)
{
    const struct {
        const char *keyword;
        const tenon_schema_node *node;
    } single[] = {
        {"items", node->items},
        {"unevaluatedItems", node->unevaluated_items},
        {"contains", node->contains},
        {"additionalProperties", node->additional_properties},
        {"unevaluatedProperties", node->unevaluated_properties},
        {"propertyNames", node->property_names},
        {"not", node->negated},
        {"if", node->condition},
        {"then", node->then},
        {"else", node->otherwise},
    };
    put(state, out, "properties", write_entries(state, &node->properties));
    put(state, out, "patternProperties", write_entries(state, &node->pattern_properties));
    put(state, out, "dependentRequired", write_entries(state, &node->dependent_required));
    put(state, out, "dependentSchemas", write_entries(state, &node->dependent_schemas));
    put(state, out, "prefixItems", write_list(state, &node->prefix_items));
    for (size_t i = 0; i < TENON_COUNT(single); i++) {
        if (single[i].node)
            put(state, out, single[i].keyword, write_node(state, single[i].node));
    }
    tenon_json all_of = write_list(state, &node->all_of);
    if (node->dynamic_ref && !state->schema->dynamic) {
        all_of = node->all_of.count > 0 ? all_of : tenon_json_array();
        tenon_json_append(
            state->arena, &all_of,
            TENON_OBJECT(state->arena, {"$ref", reference_to(state, node->dynamic_ref)}));
    }
    put(state, out, "allOf", all_of);
    put(state, out, "anyOf", write_list(state, &node->any_of));
    put(state, out, "oneOf", write_list(state, &node->one_of));
    if (node->ref)
        put(state, out, "$ref", reference_to(state, node->ref));
}

/* Code generators read an object with no properties as an empty one, unless it says otherwise. */
static bool is_open_map(const bundler *state, const tenon_schema_node *node)
{
    return (node->types & TENON_TYPE_OBJECT) && node->types != TENON_TYPE_ANY &&
           node->properties.count == 0 && !node->additional_properties && !node->ref &&
           node->all_of.count + node->any_of.count + node->one_of.count == 0 &&
           !state->has_unevaluated;
}

static tenon_json write_node(bundler *state, const tenon_schema_node *node)
{
    if (node->types == 0 || tenon_json_is(node->json, TENON_JSON_BOOLEAN))
        return tenon_json_boolean(node->types != 0);
    tenon_json out = tenon_json_object();
    put_values(state, &out, node);
    put_subschemas(state, &out, node);
    if (is_open_map(state, node))
        put(state, &out, "additionalProperties", tenon_json_boolean(true));
    return out;
}

static bool begin(bundler *state)
{
    size_t count = state->schema->node_count;
    state->definitions = tenon_json_object();
    state->uris = tenon_arena_array(state->arena, count, sizeof *state->uris);
    state->referred.items = tenon_arena_array(state->arena, count, sizeof *state->referred.items);
    for (size_t i = 0; i < count; i++)
        state->has_unevaluated |= state->schema->nodes[i]->unevaluated_properties != NULL;
    return state->uris && state->referred.items;
}

/* Writing one definition may add more. */
static void write_definitions(bundler *state)
{
    for (size_t i = 0; i < state->referred.count && !state->arena->failed; i++) {
        tenon_json written = write_node(state, state->referred.items[i]);
        state->definitions.members[i].value = written;
    }
}

tenon_json tenon_schema_bundle(tenon_arena *arena, const tenon_schema *schema)
{
    bundler state = {.arena = arena, .schema = schema, .location = "#/$defs/", .prefix = ""};
    if (!begin(&state))
        return tenon_json_null();
    state.uris[schema->root->index] = "#";
    tenon_json root = write_node(&state, schema->root);
    write_definitions(&state);
    if (state.definitions.len > 0)
        tenon_json_set(arena, &root, "$defs", state.definitions);
    return root;
}

tenon_json tenon_schema_definitions(tenon_arena *arena, const tenon_schema *schema,
                                    const char *location, const char *name)
{
    bundler state = {.arena = arena,
                     .schema = schema,
                     .location = location,
                     .prefix = tenon_arena_printf(arena, "%s-", name)};
    if (begin(&state))
        define(&state, schema->root, name);
    write_definitions(&state);
    return state.definitions;
}
