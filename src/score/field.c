#include "score/field.h"

#include "schema/merge.h"
#include "schema/pattern.h"
#include "json/number.h"
#include "json/pointer.h"
#include "json/writer.h"

enum {
    /* Past this many members, those that the schema does not name share the field "*". */
    MOST_UNDECLARED_MEMBERS = 256,
    LONGEST_VALUE_SHOWN = 60,
};

static const char *const match_names[] = {
    [TENON_MATCH_EXACT] = "exact",
    [TENON_MATCH_TEXT] = "text",
    [TENON_MATCH_IGNORE] = "ignore",
    [TENON_MATCH_UNORDERED] = "unordered",
};

/* TENON_MATCH_DEFAULT if `written` is NULL or malformed. */
static tenon_match parse_match(const tenon_json *written)
{
    for (size_t i = 0; i < TENON_COUNT(match_names); i++) {
        if (match_names[i] && tenon_json_is_text(written, match_names[i]))
            return (tenon_match)i;
    }
    const tenon_json *tolerance = tenon_json_get(written, "tolerance");
    bool is_tolerance = tenon_json_is(tolerance, TENON_JSON_NUMBER) && written->len == 1 &&
                        tenon_number_compare(tenon_json_text(tolerance), TENON_STR("0")) >= 0;
    return is_tolerance ? TENON_MATCH_TOLERANCE : TENON_MATCH_DEFAULT;
}

static bool is_decimal(const tenon_schema_node *node)
{
    return tenon_json_is_true(tenon_json_get(node->json, "x-tenon-decimal"));
}

/* What the node would have to admit for `match` to apply, or NULL if it does. */
static const char *lacking_type(const tenon_schema_node *node, tenon_match match)
{
    const unsigned containers = TENON_TYPE_ARRAY | TENON_TYPE_OBJECT;
    unsigned types = node->types & (node->ref ? node->ref->types : TENON_TYPE_ANY);
    if (match == TENON_MATCH_UNORDERED && !(types & TENON_TYPE_ARRAY))
        return "a list";
    if (match == TENON_MATCH_TEXT && !(types & (TENON_TYPE_STRING | containers)))
        return "a string";
    if (match == TENON_MATCH_TOLERANCE && !(types & (TENON_TYPE_NUMBER | containers)) &&
        !is_decimal(node))
        return "a number";
    return NULL;
}

tenon_status tenon_match_check(const tenon_schema *schema, tenon_arena *arena, tenon_error *err)
{
    for (size_t i = 0; i < schema->node_count; i++) {
        const tenon_schema_node *node = schema->nodes[i];
        const tenon_json *written = tenon_json_get(node->json, TENON_MATCH_KEYWORD);
        if (!written)
            continue;
        tenon_match match = parse_match(written);
        if (match == TENON_MATCH_DEFAULT)
            return tenon_fail_at(err, TENON_ERR_CONTRACT, node->source, written->offset,
                                 TENON_MATCH_KEYWORD
                                 " is exact, text, ignore, unordered or {tolerance: N} with a "
                                 "number from 0 up, not %s",
                                 tenon_json_excerpt(arena, written, LONGEST_VALUE_SHOWN));
        if (lacking_type(node, match))
            return tenon_fail_at(err, TENON_ERR_CONTRACT, node->source, written->offset,
                                 TENON_MATCH_KEYWORD " %s is for %s, which this field cannot be",
                                 tenon_json_excerpt(arena, written, LONGEST_VALUE_SHOWN),
                                 lacking_type(node, match));
    }
    return TENON_OK;
}

const tenon_schema_node *tenon_member_schema(const tenon_schema_node *node, tenon_str name)
{
    const tenon_schema_entry *entry = tenon_schema_node_property(node, name);
    for (size_t i = 0; !entry && i < node->pattern_properties.count; i++) {
        size_t steps = tenon_limits_default.steps;
        bool matches = false;
        if (tenon_pattern_match(&matches, &steps, node->pattern_properties.items[i].pattern,
                                name) == TENON_OK &&
            matches)
            entry = &node->pattern_properties.items[i];
    }
    return entry ? entry->schema : node->additional_properties;
}

static void add_node(tenon_scorer *scorer, tenon_field *field, const tenon_schema_node *node)
{
    for (size_t i = 0; node && i < field->nodes.count; i++) {
        if (field->nodes.items[i] == node)
            return;
    }
    const tenon_schema_node **slot = node ? TENON_PUSH(scorer->arena, &field->nodes) : NULL;
    if (slot)
        *slot = node;
}

/* The list grows while it is walked, so the nodes nearest to the field come first. */
static void add_applied_nodes(tenon_scorer *scorer, tenon_field *field)
{
    for (size_t i = 0; i < field->nodes.count; i++) {
        const tenon_schema_node *node = field->nodes.items[i];
        const tenon_schema_node *single[] = {node->ref, node->dynamic_ref, node->then,
                                             node->otherwise};
        const tenon_schema_list lists[] = {node->all_of, node->any_of, node->one_of};
        for (size_t k = 0; k < TENON_COUNT(single); k++)
            add_node(scorer, field, single[k]);
        for (size_t k = 0; k < TENON_COUNT(lists); k++) {
            for (size_t at = 0; at < lists[k].count; at++)
                add_node(scorer, field, lists[k].items[at]);
        }
        for (size_t k = 0; k < node->dependent_schemas.count; k++)
            add_node(scorer, field, node->dependent_schemas.items[k].schema);
    }
}

/* The nodes are read last to first, so that the nearest x-tenon-match wins. */
static tenon_field *describe(tenon_scorer *scorer, tenon_field *field)
{
    field->declaration_count = field->nodes.count;
    add_applied_nodes(scorer, field);
    for (size_t i = field->nodes.count; i-- > 0;) {
        const tenon_schema_node *node = field->nodes.items[i];
        const tenon_json *written = tenon_json_get(node->json, TENON_MATCH_KEYWORD);
        tenon_match match = parse_match(written);
        if (match == TENON_MATCH_UNORDERED) {
            field->unordered = true;
        } else if (match != TENON_MATCH_DEFAULT) {
            field->match = match;
            field->tolerance = tenon_json_get(written, "tolerance");
        }
        field->is_choice |= node->enumeration || node->constant;
        field->has_syntax |= node->pattern || tenon_json_get(node->json, "format");
        field->is_decimal |= is_decimal(node);
        if (node->prefix_items.count > field->tuple_count)
            field->tuple_count = node->prefix_items.count;
    }
    return field;
}

static tenon_field *new_field(tenon_scorer *scorer, const tenon_field *parent, tenon_str name)
{
    tenon_field *field = tenon_arena_zalloc(scorer->arena, sizeof *field);
    tenon_field **slot = field ? TENON_PUSH(scorer->arena, &scorer->fields) : NULL;
    if (!slot)
        return NULL;
    *slot = field;
    field->index = scorer->fields.count - 1;
    field->name = tenon_arena_copy(scorer->arena, name);
    field->path = "";
    if (parent) {
        tenon_buf path = TENON_BUF_INIT;
        tenon_buf_puts(&path, parent->path);
        tenon_json_pointer_add_key(&path, name);
        field->path = tenon_buf_finish(&path, scorer->arena).ptr;
        field->match = parent->match;
        field->tolerance = parent->tolerance;
    }
    return field;
}

void tenon_scorer_open(tenon_scorer *scorer, tenon_arena *arena, const tenon_schema *schema)
{
    *scorer = (tenon_scorer){.arena = arena, .schema = schema};
    scorer->root = new_field(scorer, NULL, TENON_STR(""));
    if (scorer->root) {
        add_node(scorer, scorer->root, schema->root);
        describe(scorer, scorer->root);
    }
}

/* Whether `name` is one of many keys of a map, which are all scored as one field. */
static bool is_key_of_map(const tenon_field *field, tenon_str name)
{
    bool has_values = false;
    bool has_patterns = false;
    for (size_t i = 0; i < field->nodes.count; i++) {
        const tenon_schema_node *node = field->nodes.items[i];
        const tenon_schema_node *values = node->additional_properties;
        if (tenon_schema_node_property(node, name))
            return false;
        has_values |= values && values->json->type == TENON_JSON_OBJECT && values->json->len > 0;
        has_patterns |= node->pattern_properties.count > 0;
    }
    return (has_values && !has_patterns) || field->members.count >= MOST_UNDECLARED_MEMBERS;
}

static tenon_field *new_member(tenon_scorer *scorer, const tenon_field *field, tenon_str name,
                               tenon_str shown)
{
    tenon_field *member = new_field(scorer, field, shown);
    for (size_t i = 0; member && i < field->nodes.count; i++)
        add_node(scorer, member, tenon_member_schema(field->nodes.items[i], name));
    return member ? describe(scorer, member) : NULL;
}

tenon_field *tenon_field_member(tenon_scorer *scorer, tenon_field *field, tenon_str name)
{
    if (!field)
        return NULL;
    tenon_hash_index_search search = {.hash = tenon_hash_text(name)};
    while (tenon_hash_index_next(&field->member_index, &search)) {
        if (tenon_str_equal(field->members.items[search.position]->name, name))
            return field->members.items[search.position];
    }
    if (is_key_of_map(field, name)) {
        if (!field->any_member)
            field->any_member = new_member(scorer, field, name, TENON_STR("*"));
        return field->any_member;
    }
    tenon_field *member = new_member(scorer, field, name, name);
    tenon_field **slot = member ? TENON_PUSH(scorer->arena, &field->members) : NULL;
    if (!slot)
        return NULL;
    *slot = member;
    tenon_hash_index_add(&field->member_index, scorer->arena, search.hash,
                         field->members.count - 1);
    return member;
}

static tenon_field *new_item(tenon_scorer *scorer, const tenon_field *field, size_t index)
{
    const char *name =
        index < field->tuple_count ? tenon_arena_printf(scorer->arena, "%zu", index) : "*";
    tenon_field *item = new_field(scorer, field, tenon_str_of(name));
    for (size_t i = 0; item && i < field->nodes.count; i++)
        add_node(scorer, item, tenon_schema_item(field->nodes.items[i], index));
    return item ? describe(scorer, item) : NULL;
}

tenon_field *tenon_field_item(tenon_scorer *scorer, tenon_field *field, size_t index)
{
    if (!field)
        return NULL;
    if (index >= field->tuple_count) {
        if (!field->any_item)
            field->any_item = new_item(scorer, field, index);
        return field->any_item;
    }
    while (field->tuple.count <= index) {
        tenon_field *item = new_item(scorer, field, field->tuple.count);
        tenon_field **slot = item ? TENON_PUSH(scorer->arena, &field->tuple) : NULL;
        if (!slot)
            return NULL;
        *slot = item;
    }
    return field->tuple.items[index];
}
