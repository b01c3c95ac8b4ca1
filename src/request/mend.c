#include "request/mend.h"

#include <utf8proc.h>

#include "schema/pattern.h"
#include "json/reader.h"
#include "json/writer.h"

/* Of subschemas within subschemas, for the stack's sake. */
enum {
    DEEPEST_WALK = 2048
};

typedef struct mender {
    tenon_arena *arena;
    const tenon_schema *schema;
    tenon_notes *recoveries;
    tenon_path path;
    size_t steps_left;
    size_t depth;
    bool gave_up;

    const tenon_json *candidate; /* what may_hold() asks about; NULL for any string */
    bool collecting;             /* the enum members met on the way go to `members` */
    tenon_json members;
} mender;

static bool spend(mender *state, size_t steps)
{
    state->gave_up |= steps > state->steps_left || state->depth > DEEPEST_WALK;
    if (!state->gave_up)
        state->steps_left -= steps;
    return !state->gave_up;
}

static bool is_among(mender *state, const tenon_json *members, size_t count)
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

static bool admits_here(mender *state, const tenon_schema_node *node)
{
    unsigned type = state->candidate ? tenon_schema_type_of(state->candidate) : TENON_TYPE_STRING;
    return (node->types & type) && (!node->constant || is_among(state, node->constant, 1)) &&
           (!node->enumeration ||
            is_among(state, node->enumeration->items, node->enumeration->len));
}

static bool may_hold(mender *state, const tenon_schema_node *node, size_t level);

static bool matches(mender *state, const tenon_schema_entry *entry, tenon_str key)
{
    bool matched = false;
    if (tenon_pattern_match(&matched, &state->steps_left, entry->pattern, key) != TENON_OK)
        state->gave_up = true;
    return matched;
}

static bool member_may_hold(mender *state, const tenon_schema_node *node, size_t level)
{
    tenon_str key = tenon_json_text(state->path.items[level].key);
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

static bool admits_below(mender *state, const tenon_schema_node *node, size_t level)
{
    const tenon_step *next = &state->path.items[level];
    if (next->key)
        return (node->types & TENON_TYPE_OBJECT) && member_may_hold(state, node, level);
    const tenon_schema_node *item = next->index < node->prefix_items.count
                                        ? node->prefix_items.items[next->index]
                                        : node->items;
    return (node->types & TENON_TYPE_ARRAY) && may_hold(state, item, level + 1);
}

static bool any_may_hold(mender *state, const tenon_schema_list *branches, size_t level)
{
    bool holds = branches->count == 0;
    for (size_t i = 0; i < branches->count; i++)
        holds |= may_hold(state, branches->items[i], level);
    return holds;
}

/* Whether the candidate could stand at the end of the path, judged by type, enum and const alone.
 * It errs towards yes, which only ever withholds a correction or leaves it to the validator. */
static bool may_hold(mender *state, const tenon_schema_node *node, size_t level)
{
    if (!node || !spend(state, 1))
        return true;
    state->depth++;
    bool holds =
        level == state->path.count ? admits_here(state, node) : admits_below(state, node, level);
    holds = holds && may_hold(state, node->ref, level) &&
            any_may_hold(state, &node->any_of, level) && any_may_hold(state, &node->one_of, level);
    for (size_t i = 0; holds && i < node->all_of.count; i++)
        holds = may_hold(state, node->all_of.items[i], level);
    if (holds && node->condition) {
        bool then = may_hold(state, node->then, level);
        holds = may_hold(state, node->otherwise, level) || then;
    }
    state->depth--;
    return holds;
}

static bool admits(mender *state, const tenon_json *candidate)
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
static const tenon_json *find_member(mender *state, const tenon_json *string)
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

static void note(mender *state, const char *code, const char *message)
{
    tenon_notes_add(state->recoveries, state->arena, code,
                    tenon_path_pointer(state->arena, &state->path), "%s", message);
}

static bool mend_value(mender *state, tenon_json *value);

static bool decode_string(mender *state, tenon_json *string)
{
    tenon_json decoded;
    tenon_limits limits = state->schema->limits;
    tenon_str text = tenon_json_text(string);
    limits.nesting -= state->path.count < limits.nesting ? state->path.count : limits.nesting;
    if (tenon_json_read(&decoded, state->arena, text, &limits, NULL) != TENON_OK)
        return false;
    bool is_container = decoded.type == TENON_JSON_OBJECT || decoded.type == TENON_JSON_ARRAY;
    if (!is_container && !(decoded.type == TENON_JSON_NUMBER && decoded.len == text.len))
        return false;
    note(state, "stringified_value",
         tenon_arena_printf(state->arena, "the %s came as a string, and was decoded",
                            tenon_json_type_name(&decoded)));
    mend_value(state, &decoded);
    *string = decoded;
    return true;
}

static bool mend_string(mender *state, tenon_json *string)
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
    note(state, "enum_case",
         tenon_arena_printf(state->arena, "%s was read as %s",
                            tenon_json_excerpt(state->arena, string, 80),
                            tenon_json_excerpt(state->arena, member, 80)));
    *string = *member;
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

static bool mend_value(mender *state, tenon_json *value)
{
    bool is_object = value->type == TENON_JSON_OBJECT;
    bool changed = false;
    if (value->type == TENON_JSON_STRING)
        return mend_string(state, value);
    if ((!is_object && value->type != TENON_JSON_ARRAY) || !TENON_PUSH(state->arena, &state->path))
        return false;
    size_t level = state->path.count - 1;
    for (size_t i = 0; i < value->len && !state->gave_up; i++) {
        tenon_json child = is_object ? value->members[i].value : value->items[i];
        state->path.items[level] = (tenon_step){is_object ? &value->members[i].key : NULL, i};
        if (!mend_value(state, &child) || (!changed && !own_children(state->arena, value)))
            continue;
        changed = true;
        *(is_object ? &value->members[i].value : &value->items[i]) = child;
    }
    state->path.count = level;
    return changed;
}

bool tenon_mend(tenon_json *out, tenon_notes *recoveries, tenon_arena *arena,
                const tenon_schema *schema, const tenon_json *value)
{
    mender state = {
        .arena = arena,
        .schema = schema,
        .recoveries = recoveries,
        .steps_left = schema->limits.steps,
        .members = tenon_json_array(),
    };
    *out = *value;
    return mend_value(&state, out) && !state.gave_up;
}

bool tenon_may_mend(tenon_arena *arena, const tenon_schema *schema, const tenon_path *path,
                    const tenon_json *string)
{
    tenon_notes unused = {0};
    mender state = {
        .arena = arena,
        .schema = schema,
        .recoveries = &unused,
        .path = {path->items, path->count, path->count}, /* full, so that it grows into a copy */
        .steps_left = schema->limits.steps,
        .members = tenon_json_array(),
    };
    tenon_json mended = string ? *string : tenon_json_null();
    return (string ? mend_string(&state, &mended) : !admits(&state, NULL)) || state.gave_up;
}

static bool knows_key(mender *state, const tenon_schema_node *node, tenon_str key)
{
    if (!node || !(node->types & TENON_TYPE_OBJECT))
        return false;
    /* In a map, every key is data. */
    const tenon_schema_node *others = node->additional_properties;
    bool knows = !spend(state, 1) || tenon_schema_node_property(node, key) ||
                 (others && others->types != 0 && !tenon_schema_asserts_nothing(others));
    for (size_t i = 0; !knows && i < node->pattern_properties.count; i++)
        knows = matches(state, &node->pattern_properties.items[i], key);
    state->depth++;
    const tenon_schema_list *lists[] = {&node->all_of, &node->any_of, &node->one_of};
    for (size_t list = 0; list < TENON_COUNT(lists); list++) {
        for (size_t i = 0; !knows && i < lists[list]->count; i++)
            knows = knows_key(state, lists[list]->items[i], key);
    }
    knows = knows || knows_key(state, node->ref, key) || knows_key(state, node->then, key) ||
            knows_key(state, node->otherwise, key);
    state->depth--;
    return knows;
}

bool tenon_schema_knows_key(const tenon_schema *schema, tenon_str key)
{
    mender state = {.schema = schema, .steps_left = schema->limits.steps};
    return knows_key(&state, schema->root, key) || state.gave_up;
}
