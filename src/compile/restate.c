#include "compile/restate.h"

#include "compile/gather.h"
#include "compile/regex.h"
#include "json/writer.h"

enum {
    BRIEF_NODES = 48,
    BRIEF_DEPTH = 8,
    BRIEF_WIDTH = 200,
    LONGEST_NAME = 40,
    /* Past either of these, a reference stays a reference. */
    INLINE_DEPTH = 64,
    INLINE_BYTES = 256 * 1024,
    NODE_BYTES = 32,
};

typedef struct definition {
    const tenon_schema_node *node;
    const char *name;
} definition;

typedef struct restating {
    tenon_arena *arena;
    const tenon_dialect *dialect; /* NULL when only the model reads the result */
    bool brief;
    size_t nodes;
    size_t inline_room; /* in rough bytes; 0 when references are kept */
    const tenon_schema_node *ancestors[INLINE_DEPTH]; /* the nodes that are being written */
    size_t depth;
    tenon_map names;
    tenon_map by_node;
    struct {
        definition *items;
        size_t count;
        size_t capacity;
    } definitions;
} restating;

const char *tenon_definition_name(tenon_arena *arena, tenon_map *taken,
                                  const tenon_schema_node *node)
{
    tenon_buf pointer = TENON_BUF_INIT;
    if (node)
        tenon_schema_node_pointer(&pointer, node);
    tenon_str path = tenon_buf_finish(&pointer, arena);
    size_t start = path.len;
    while (start && path.ptr[start - 1] != '/')
        start--;
    char stem[LONGEST_NAME + 1] = {0};
    size_t len = 0;
    bool capital = true;
    for (size_t i = start; i < path.len && len < LONGEST_NAME; i++) {
        char c = path.ptr[i];
        bool lower = c >= 'a' && c <= 'z';
        bool kept = lower || (c >= 'A' && c <= 'Z') || (len && c >= '0' && c <= '9');
        if (kept)
            stem[len++] = (char)(lower && capital ? c - 'a' + 'A' : c);
        capital = !kept;
    }
    const char *base = len ? stem : path.len || !node ? "Value" : "Root";
    const char *name = tenon_arena_printf(arena, "%s", base);
    /* Counting from the table's size finds a free name at once, however many share a stem. */
    for (size_t n = taken->count + 1; tenon_map_get(taken, tenon_str_of(name)); n++) {
        name = tenon_arena_printf(arena, "%s%zu", base, n);
        if (arena->failed)
            return name;
    }
    tenon_map_put(taken, arena, tenon_str_of(name), name);
    return name;
}

static tenon_json reference_to(restating *state, const tenon_schema_node *node)
{
    const char *name = tenon_map_get(&state->by_node, TENON_MAP_KEY(node->index));
    if (!name) {
        name = tenon_definition_name(state->arena, &state->names, node);
        tenon_map_put(&state->by_node, state->arena, TENON_MAP_KEY(node->index), name);
        definition *added = TENON_PUSH(state->arena, &state->definitions);
        if (added)
            *added = (definition){node, name};
    }
    return tenon_json_literal(tenon_arena_printf(state->arena, "#/$defs/%s", name));
}

static tenon_json subschema(restating *state, const tenon_schema_node *node);

static bool is_too_wide(const restating *state, size_t written)
{
    return state->brief && written >= BRIEF_WIDTH;
}

static tenon_json entries_value(restating *state, const tenon_schema_entries *entries)
{
    tenon_json out = tenon_json_object();
    for (size_t i = 0; i < entries->count && !is_too_wide(state, i); i++) {
        const tenon_schema_entry *entry = &entries->items[i];
        tenon_json_add(state->arena, &out, *entry->key,
                       entry->schema ? subschema(state, entry->schema) : *entry->names);
    }
    return out;
}

static tenon_json list_value(restating *state, const tenon_schema_node *node, tenon_keyword keyword)
{
    tenon_json out = tenon_json_array();
    const tenon_schema_node *item = NULL;
    for (size_t i = 0; (item = tenon_keyword_subschema(node, keyword, i)); i++)
        if (!is_too_wide(state, i))
            tenon_json_append(state->arena, &out, subschema(state, item));
    return out;
}

static tenon_json plain_value(restating *state, const tenon_schema_node *node,
                              tenon_keyword keyword)
{
    const tenon_json *const written[TENON_KEYWORD_COUNT] = {
        [TENON_KEYWORD_ENUM] = node->enumeration,
        [TENON_KEYWORD_CONST] = node->constant,
        [TENON_KEYWORD_MINIMUM] = node->minimum,
        [TENON_KEYWORD_EXCLUSIVE_MINIMUM] = node->exclusive_minimum,
        [TENON_KEYWORD_MAXIMUM] = node->maximum,
        [TENON_KEYWORD_EXCLUSIVE_MAXIMUM] = node->exclusive_maximum,
        [TENON_KEYWORD_MULTIPLE_OF] = node->multiple_of,
        [TENON_KEYWORD_PATTERN] = node->pattern,
        [TENON_KEYWORD_FORMAT] = node->format,
        [TENON_KEYWORD_REQUIRED] = node->required,
    };
    /* The counts and uniqueItems are spelt alike in every draft. */
    const tenon_json *value = written[keyword]
                                  ? written[keyword]
                                  : tenon_json_get(node->json, tenon_keyword_names[keyword]);
    if (keyword == TENON_KEYWORD_TYPE)
        return tenon_type_names(state->arena, node->types);
    return value ? *value : tenon_json_null();
}

static tenon_json keyword_value(restating *state, const tenon_schema_node *node,
                                tenon_keyword keyword)
{
    const tenon_schema_node *only = tenon_keyword_subschema(node, keyword, 0);
    switch (keyword) {
    case TENON_KEYWORD_PROPERTIES:
        return entries_value(state, &node->properties);
    case TENON_KEYWORD_PATTERN_PROPERTIES:
        return entries_value(state, &node->pattern_properties);
    case TENON_KEYWORD_DEPENDENT_REQUIRED:
        return entries_value(state, &node->dependent_required);
    case TENON_KEYWORD_DEPENDENT_SCHEMAS:
        return entries_value(state, &node->dependent_schemas);
    case TENON_KEYWORD_PREFIX_ITEMS:
    case TENON_KEYWORD_ALL_OF:
    case TENON_KEYWORD_ANY_OF:
    case TENON_KEYWORD_ONE_OF:
        return list_value(state, node, keyword);
    case TENON_KEYWORD_REF:
    case TENON_KEYWORD_DYNAMIC_REF:
        return state->brief ? subschema(state, only) : reference_to(state, only);
    default:
        return only ? subschema(state, only) : plain_value(state, node, keyword);
    }
}

static void add_keywords(restating *state, tenon_json *out, const tenon_schema_node *node,
                         tenon_keywords keywords)
{
    for (unsigned keyword = 0; keywords >> keyword; keyword++) {
        if (!(keywords & TENON_KEYWORD_BIT(keyword)))
            continue;
        const char *name = tenon_keyword_names[keyword];
        if (keyword == TENON_KEYWORD_DYNAMIC_REF && !node->ref)
            name = "$ref";
        tenon_json_set(state->arena, out, name, keyword_value(state, node, keyword));
    }
}

static void add_annotations(restating *state, tenon_json *out, const tenon_schema_node *node)
{
    static const struct {
        const char *name;
        int type; /* or -1 for any */
    } annotations[] = {
        {"title", TENON_JSON_STRING},       {"description", TENON_JSON_STRING},
        {"format", TENON_JSON_STRING},      {"examples", TENON_JSON_ARRAY},
        {"deprecated", TENON_JSON_BOOLEAN}, {"default", -1},
    };
    for (size_t i = 0; i < TENON_COUNT(annotations); i++) {
        const tenon_json *value = tenon_json_get(node->json, annotations[i].name);
        if (value && (annotations[i].type < 0 || value->type == annotations[i].type))
            tenon_json_set(state->arena, out, annotations[i].name, *value);
    }
}

static bool is_ancestor(const restating *state, const tenon_schema_node *node)
{
    for (size_t i = 0; i < state->depth; i++)
        if (state->ancestors[i] == node)
            return true;
    return false;
}

static tenon_json brief_subschema(restating *state, const tenon_schema_node *node)
{
    if (state->depth == BRIEF_DEPTH || ++state->nodes > BRIEF_NODES || is_ancestor(state, node))
        return tenon_json_literal("...");
    tenon_json out = tenon_json_object();
    tenon_keywords keywords = tenon_keywords_of(node);
    state->ancestors[state->depth++] = node;
    if (keywords == TENON_KW(REF))
        out = subschema(state, node->ref);
    else
        add_keywords(state, &out, node, keywords);
    state->depth--;
    return out;
}

static bool may_inline(const restating *state, const tenon_schema_node *target)
{
    return target && state->inline_room > 0 && state->depth < INLINE_DEPTH &&
           !is_ancestor(state, target) &&
           !tenon_map_get(&state->by_node, TENON_MAP_KEY(target->index));
}

/* Count what a copy of `node` adds, apart from its subschemas. */
static void spend_inline_room(restating *state, const tenon_schema_node *node)
{
    size_t bytes = NODE_BYTES * (1 + tenon_json_count(node->enumeration)) +
                   tenon_json_text(tenon_json_get(node->json, "description")).len;
    state->inline_room -= bytes < state->inline_room ? bytes : state->inline_room;
}

static void add_description(restating *state, tenon_json *out, tenon_str text)
{
    text =
        tenon_paragraphs(state->arena, tenon_json_text(tenon_json_get(out, "description")), text);
    if (text.len > 0)
        tenon_json_set(state->arena, out, "description", tenon_json_string(state->arena, text));
}

static bool is_refused(const restating *state, const tenon_json *pattern,
                       const tenon_pattern *compiled)
{
    return state->dialect && pattern &&
           tenon_regex_for(state->arena, state->dialect, tenon_json_text(pattern), compiled).type ==
               TENON_JSON_NULL;
}

/* The keywords that cannot be sent: hosts compile a tool's patterns even if they enforce none. */
static tenon_keywords refused_keywords(const restating *state, const tenon_schema_node *node)
{
    tenon_keywords refused =
        is_refused(state, node->pattern, tenon_pattern_of(node)) ? TENON_KW(PATTERN) : 0;
    for (size_t i = 0; i < node->pattern_properties.count; i++)
        if (is_refused(state, node->pattern_properties.items[i].key,
                       node->pattern_properties.items[i].pattern))
            refused |= TENON_KW(PATTERN_PROPERTIES) | TENON_KW(ADDITIONAL_PROPERTIES) |
                       TENON_KW(UNEVALUATED_PROPERTIES);
    return refused & tenon_keywords_of(node);
}

static void describe_keywords(restating *state, tenon_json *out, const tenon_schema_node *node,
                              tenon_keywords keywords)
{
    tenon_json brief = tenon_restate_briefly(state->arena, node, keywords);
    add_description(state, out,
                    tenon_str_of(tenon_arena_printf(state->arena, "Must satisfy %s",
                                                    tenon_json_dump(state->arena, &brief).ptr)));
}

/* Put the target of `node`'s reference into `out`, which holds the node's other keywords. */
static void add_target(restating *state, tenon_json *out, const tenon_schema_node *node)
{
    tenon_json target = subschema(state, node->ref);
    if (tenon_keywords_of(node) == TENON_KW(REF) && target.type == TENON_JSON_OBJECT) {
        tenon_str described = tenon_json_text(tenon_json_get(&target, "description"));
        add_annotations(state, &target, node);
        add_description(state, &target, described);
        *out = target;
        return;
    }
    const tenon_json *written = tenon_json_get(out, "allOf");
    tenon_json parts = written ? *written : tenon_json_array();
    tenon_json_append(state->arena, &parts, target);
    tenon_json_set(state->arena, out, "allOf", parts);
}

static tenon_json subschema(restating *state, const tenon_schema_node *node)
{
    if (!node->types || tenon_json_is(node->json, TENON_JSON_BOOLEAN))
        return tenon_json_boolean(node->types != 0);
    if (state->brief)
        return brief_subschema(state, node);
    tenon_json out = tenon_json_object();
    tenon_keywords keywords = tenon_keywords_of(node);
    bool tracked = state->depth < INLINE_DEPTH;
    if (tracked)
        state->ancestors[state->depth++] = node;
    spend_inline_room(state, node);
    bool inlined = may_inline(state, node->ref);
    if (inlined)
        keywords &= ~TENON_KW(REF);
    add_keywords(state, &out, node, keywords & TENON_KW(TYPE));
    add_annotations(state, &out, node);
    tenon_keywords refused = refused_keywords(state, node);
    if (refused)
        describe_keywords(state, &out, node, refused);
    add_keywords(state, &out, node, keywords & ~TENON_KW(TYPE) & ~refused);
    if (inlined)
        add_target(state, &out, node);
    state->depth -= tracked;
    return out;
}

tenon_json tenon_restate_briefly(tenon_arena *arena, const tenon_schema_node *node,
                                 tenon_keywords keywords)
{
    restating state = {.arena = arena, .brief = true, .ancestors = {node}, .depth = 1};
    tenon_json out = tenon_json_object();
    add_keywords(&state, &out, node, keywords);
    return out;
}

static tenon_json wrapped(tenon_arena *arena, tenon_json inner, const char *key)
{
    tenon_json properties = tenon_json_object();
    tenon_json required = tenon_json_array();
    tenon_json out = tenon_json_object();
    tenon_json_set(arena, &properties, key, tenon_json_is_true(&inner) ? out : inner);
    tenon_json_append(arena, &required, tenon_json_literal(key));
    tenon_json_set(arena, &out, "type", tenon_json_literal("object"));
    tenon_json_set(arena, &out, "properties", properties);
    tenon_json_set(arena, &out, "required", required);
    tenon_json_set(arena, &out, "additionalProperties", tenon_json_boolean(false));
    return out;
}

tenon_json tenon_restate(tenon_arena *arena, const tenon_schema *schema, const char *wrapper,
                         const tenon_dialect *dialect)
{
    restating state = {.arena = arena,
                       .dialect = dialect,
                       .inline_room = dialect && dialect->inline_refs ? INLINE_BYTES : 0};
    tenon_json out = subschema(&state, schema->root);
    if (wrapper)
        out = wrapped(arena, out, wrapper);
    tenon_json definitions = tenon_json_object();
    for (size_t i = 0; i < state.definitions.count; i++) {
        definition next = state.definitions.items[i];
        tenon_json_add(arena, &definitions, tenon_json_literal(next.name),
                       subschema(&state, next.node));
    }
    if (definitions.len)
        tenon_json_set(arena, &out, "$defs", definitions);
    return out;
}
