#include "answer/coerce.h"

#include <utf8proc.h>

#include "answer/lenient.h"
#include "answer/scope.h"
#include "schema/merge.h"
#include "schema/pattern.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    LISTED_CHANGES = 50, /* the rest are only counted */
    SHOWN_BYTES = 80,
    KEY_BYTES_PER_STEP = 64,
};

typedef struct coercion {
    tenon_arena *arena;
    const tenon_schema *schema;
    tenon_notes *recoveries; /* or NULL */
    size_t changes;
    tenon_path path;
    size_t steps_left;
    size_t depth;
    bool gave_up;

    const tenon_json *candidate; /* what may_hold() asks about; NULL for any string */
    bool collecting;             /* the enum members met on the way go to `members` */
    tenon_json members;
} coercion;

static bool spend(coercion *state, size_t steps)
{
    state->gave_up |= steps > state->steps_left || state->depth > TENON_DEEPEST_SCHEMA_WALK;
    if (!state->gave_up)
        state->steps_left -= steps;
    return !state->gave_up;
}

static bool is_among(coercion *state, const tenon_json *members, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count && spend(state, 1); i++) {
        bool is_string = members[i].type == TENON_JSON_STRING;
        found |= state->candidate ? tenon_json_equal(state->candidate, &members[i], state->arena)
                                  : is_string;
        if (state->collecting && is_string)
            tenon_json_append(state->arena, &state->members, members[i]);
    }
    return found;
}

static bool admits_here(coercion *state, const tenon_schema_node *node)
{
    unsigned type = state->candidate ? tenon_schema_type_of(state->candidate) : TENON_TYPE_STRING;
    return (node->types & type) && (!node->constant || is_among(state, node->constant, 1)) &&
           (!node->enumeration ||
            is_among(state, node->enumeration->items, node->enumeration->len));
}

static bool may_hold(coercion *state, const tenon_schema_node *node, size_t level);

static bool matches(coercion *state, const tenon_schema_entry *entry, tenon_str key)
{
    bool matched = false;
    if (tenon_pattern_match(&matched, &state->steps_left, entry->pattern, key) != TENON_OK)
        state->gave_up = true;
    return matched;
}

static bool member_may_hold(coercion *state, const tenon_schema_node *node, size_t level)
{
    tenon_str key = tenon_json_text(state->path.items[level].key);
    if (!spend(state, key.len / KEY_BYTES_PER_STEP))
        return true;
    const tenon_schema_entry *property = tenon_schema_node_property(node, key);
    bool named = property != NULL;
    bool holds = !property || may_hold(state, property->schema, level + 1);
    for (size_t i = 0; i < node->pattern_properties.count; i++) {
        if (matches(state, &node->pattern_properties.items[i], key)) {
            named = true;
            holds &= may_hold(state, node->pattern_properties.items[i].schema, level + 1);
        }
    }
    return named ? holds : may_hold(state, node->additional_properties, level + 1);
}

static bool admits_below(coercion *state, const tenon_schema_node *node, size_t level)
{
    const tenon_step *next = &state->path.items[level];
    if (next->key)
        return (node->types & TENON_TYPE_OBJECT) && member_may_hold(state, node, level);
    return (node->types & TENON_TYPE_ARRAY) &&
           may_hold(state, tenon_schema_item(node, next->index), level + 1);
}

static bool any_may_hold(coercion *state, const tenon_schema_list *branches, size_t level)
{
    bool holds = branches->count == 0;
    for (size_t i = 0; i < branches->count; i++)
        holds |= may_hold(state, branches->items[i], level);
    return holds;
}

/* Whether the candidate could stand at the end of the path, judged by type, enum and const alone.
 * In doubt the answer is yes, which at worst withholds a correction. */
static bool may_hold(coercion *state, const tenon_schema_node *node, size_t level)
{
    if (!node || !spend(state, 1))
        return true;
    state->depth++;
    bool holds =
        level == state->path.count ? admits_here(state, node) : admits_below(state, node, level);
    holds = holds && any_may_hold(state, &node->any_of, level) &&
            any_may_hold(state, &node->one_of, level);
    for (size_t i = 0; holds && tenon_schema_conjunct(node, i); i++)
        holds = may_hold(state, tenon_schema_conjunct(node, i), level);
    if (holds && node->condition) {
        bool then = may_hold(state, node->then, level);
        holds = may_hold(state, node->otherwise, level) || then;
    }
    state->depth--;
    return holds;
}

static bool admits(coercion *state, const tenon_json *candidate)
{
    state->candidate = candidate;
    return may_hold(state, state->schema->root, 0);
}

/* Lowercase, one character at a time: folding would also make "ß" equal "ss". */
static bool equal_but_for_case(tenon_str a, tenon_str b)
{
    while (a.len > 0 && b.len > 0) {
        utf8proc_int32_t left;
        utf8proc_int32_t right;
        utf8proc_ssize_t a_len =
            utf8proc_iterate((const utf8proc_uint8_t *)a.ptr, (utf8proc_ssize_t)a.len, &left);
        utf8proc_ssize_t b_len =
            utf8proc_iterate((const utf8proc_uint8_t *)b.ptr, (utf8proc_ssize_t)b.len, &right);
        if (a_len < 0 || b_len < 0 || utf8proc_tolower(left) != utf8proc_tolower(right))
            return false;
        a = tenon_str_skip(a, (size_t)a_len);
        b = tenon_str_skip(b, (size_t)b_len);
    }
    return a.len == b.len;
}

/* The one enum member that `string` spells in another case, or NULL. */
static const tenon_json *find_member(coercion *state, const tenon_json *string)
{
    const tenon_json *found = NULL;
    for (size_t i = 0; i < state->members.len; i++) {
        const tenon_json *member = &state->members.items[i];
        if (!equal_but_for_case(tenon_json_text(member), tenon_json_text(string)) ||
            !admits(state, member))
            continue;
        if (found && !tenon_str_equal(tenon_json_text(found), tenon_json_text(member)))
            return NULL;
        found = member;
    }
    return found;
}

static void note(coercion *state, const char *code, const tenon_json *from, const tenon_json *to)
{
    tenon_arena *arena = state->arena;
    if (++state->changes > LISTED_CHANGES || !state->recoveries)
        return;
    tenon_str path = tenon_path_pointer(arena, &state->path);
    if (to->type == TENON_JSON_STRING)
        tenon_notes_add(state->recoveries, arena, code, path, "%s was read as %s",
                        tenon_json_excerpt(arena, from, SHOWN_BYTES),
                        tenon_json_excerpt(arena, to, SHOWN_BYTES));
    else
        tenon_notes_add(state->recoveries, arena, code, path,
                        "the %s came as a string, and was decoded", tenon_json_type_name(to));
}

static bool coerce_value(coercion *state, tenon_json *value);

static bool decode_string(coercion *state, tenon_json *string)
{
    tenon_json decoded;
    tenon_limits limits = state->schema->limits;
    limits.nesting -= state->path.count < limits.nesting ? state->path.count : limits.nesting;
    if (!tenon_decode_string(&decoded, state->arena, string, &limits))
        return false;
    note(state, "stringified_value", string, &decoded);
    coerce_value(state, &decoded);
    decoded.offset = string->offset;
    *string = decoded;
    return true;
}

static bool coerce_string(coercion *state, tenon_json *string)
{
    if (admits(state, string))
        return false;
    state->members.len = 0;
    state->collecting = true;
    bool admits_strings = admits(state, NULL);
    state->collecting = false;
    if (!admits_strings)
        return decode_string(state, string);
    const tenon_json *member = find_member(state, string);
    if (!member)
        return false;
    note(state, "enum_case", string, member);
    uint32_t offset = string->offset;
    *string = *member;
    string->offset = offset;
    return true;
}

/* Give `container` children of its own, so that one can be replaced. */
static bool own_children(tenon_arena *arena, tenon_json *container)
{
    bool is_object = container->type == TENON_JSON_OBJECT;
    size_t size = container->len * (is_object ? sizeof *container->members : sizeof(tenon_json));
    void *children = tenon_arena_alloc(arena, size);
    if (!children)
        return false;
    if (is_object)
        container->members = memcpy(children, container->members, size);
    else
        container->items = memcpy(children, container->items, size);
    container->capacity = 0;
    return true;
}

static bool coerce_value(coercion *state, tenon_json *value)
{
    bool is_object = value->type == TENON_JSON_OBJECT;
    bool changed = false;
    if (value->type == TENON_JSON_STRING)
        return coerce_string(state, value);
    if ((!is_object && value->type != TENON_JSON_ARRAY) || !TENON_PUSH(state->arena, &state->path))
        return false;
    size_t level = state->path.count - 1;
    for (size_t i = 0; i < value->len && !state->gave_up; i++) {
        tenon_json child = is_object ? value->members[i].value : value->items[i];
        state->path.items[level] = (tenon_step){is_object ? &value->members[i].key : NULL, i};
        if (!coerce_value(state, &child) || (!changed && !own_children(state->arena, value)))
            continue;
        changed = true;
        *(is_object ? &value->members[i].value : &value->items[i]) = child;
    }
    state->path.count = level;
    return changed;
}

bool tenon_coerce(tenon_json *out, tenon_notes *recoveries, tenon_arena *arena,
                  const tenon_schema *schema, const tenon_json *value)
{
    coercion state = {
        .arena = arena,
        .schema = schema,
        .recoveries = recoveries,
        .steps_left = schema->limits.steps,
        .members = tenon_json_array(),
    };
    *out = *value;
    bool changed = coerce_value(&state, out) && !state.gave_up;
    if (state.changes > LISTED_CHANGES)
        tenon_notes_add(recoveries, arena, "more_recoveries", TENON_STR(""),
                        "%zu more strings were decoded or put in another letter case",
                        state.changes - LISTED_CHANGES);
    return changed;
}

bool tenon_may_coerce(size_t *steps, tenon_arena *arena, const tenon_schema *schema,
                      const tenon_path *path, const tenon_json *string)
{
    coercion state = {
        .arena = arena,
        .schema = schema,
        .path = {path->items, path->count, path->count}, /* full, so that it grows into a copy */
        .steps_left = *steps,
        .members = tenon_json_array(),
    };
    tenon_json coerced = tenon_json_or_null(string);
    bool may = string ? coerce_string(&state, &coerced) : !admits(&state, NULL);
    *steps = state.steps_left;
    return may || state.gave_up;
}

bool tenon_schema_may_hold(tenon_arena *arena, const tenon_schema *schema, const tenon_path *path,
                           const tenon_json *value)
{
    coercion state = {
        .arena = arena, .schema = schema, .path = *path, .steps_left = schema->limits.steps};
    return admits(&state, value);
}
