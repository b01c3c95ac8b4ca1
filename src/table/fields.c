#include "table/fields.h"

#include "evidence/evidence.h"
#include "score/field.h"
#include "json/pointer.h"

enum {
    /* Past these, objects stay closed. References can make a short schema describe millions. */
    DEEPEST_OPENED = 16,
    MOST_FIELDS = 2000,
};

typedef struct builder {
    tenon_arena *arena;
    tenon_scorer scorer;
    const char *explode;
    bool found;
    tenon_buf lists; /* the names of those that could be exploded */
    const tenon_field *parents[DEEPEST_OPENED];
    size_t depth;
    size_t count;
    tenon_table_field *last;
} builder;

static bool is_list(const tenon_field *field)
{
    for (size_t i = 0; i < field->nodes.count; i++) {
        const tenon_schema_node *node = field->nodes.items[i];
        if (node->items || (node->types != TENON_TYPE_ANY && node->types & TENON_TYPE_ARRAY))
            return true;
    }
    return false;
}

static bool has_evidence(const tenon_field *field)
{
    for (size_t i = 0; i < field->nodes.count; i++) {
        if (tenon_json_is_true(tenon_evidence_mark(field->nodes.items[i])))
            return true;
    }
    return false;
}

static bool has_node(const tenon_field *field, const tenon_schema_node *node)
{
    for (size_t i = 0; i < field->nodes.count; i++) {
        if (field->nodes.items[i] == node)
            return true;
    }
    return false;
}

static bool is_recursive(const builder *state, const tenon_field *field)
{
    for (size_t i = 0; i < field->nodes.count; i++) {
        const tenon_schema_node *node = field->nodes.items[i];
        for (size_t up = 0; node->properties.count > 0 && up < state->depth; up++) {
            if (has_node(state->parents[up], node))
                return true;
        }
    }
    return false;
}

static bool wants_exploded(builder *state, const tenon_table_field *made, const tenon_field *field)
{
    const char *name = *made->name ? made->name : TENON_TABLE_OUTPUT;
    if (!state->explode || state->found || !is_list(field))
        return false;
    tenon_buf_printf(&state->lists, "%s%s", state->lists.len > 0 ? ", " : "", name);
    state->found = strcmp(state->explode, name) == 0 || strcmp(state->explode, field->path) == 0;
    return state->found;
}

static tenon_table_field *new_child(builder *state, tenon_table_field *parent, tenon_str key)
{
    tenon_table_field **end = &parent->child;
    for (; *end; end = &(*end)->sibling) {
        if (tenon_str_equal((*end)->key, key))
            return NULL;
    }
    tenon_table_field *child = tenon_arena_zalloc(state->arena, sizeof *child);
    if (!child)
        return NULL;
    tenon_buf step = TENON_BUF_INIT;
    tenon_json_pointer_add_key(&step, key);
    child->key = key;
    child->step = tenon_buf_finish(&step, state->arena);
    child->name = tenon_arena_printf(state->arena, "%s%s%.*s", parent->name,
                                     *parent->name ? "." : "", TENON_STR_ARG(key));
    *end = state->last = state->last->next = child;
    state->count++;
    return child;
}

static void describe(builder *state, tenon_table_field *made, tenon_field *field);

/* The branches of a union each add their properties. */
static void open_object(builder *state, tenon_table_field *made, tenon_field *field)
{
    state->parents[state->depth++] = field;
    for (size_t i = 0; i < field->nodes.count; i++) {
        const tenon_schema_entries *properties = &field->nodes.items[i]->properties;
        for (size_t at = 0; at < properties->count; at++) {
            tenon_str key = tenon_json_text(properties->items[at].key);
            tenon_table_field *child = new_child(state, made, key);
            if (child)
                describe(state, child, tenon_field_member(&state->scorer, field, key));
        }
    }
    state->depth--;
}

static void describe(builder *state, tenon_table_field *made, tenon_field *field)
{
    made->is_exploded = field && wants_exploded(state, made, field);
    if (made->is_exploded)
        field = tenon_field_item(&state->scorer, field, field->tuple_count);
    if (!field)
        return;
    if (state->depth < DEEPEST_OPENED && state->count < MOST_FIELDS &&
        (made->is_exploded || !is_recursive(state, field)))
        open_object(state, made, field);
    made->is_shown[TENON_PART_VALUE] = !made->child;
    made->is_shown[TENON_PART_EVIDENCE] = !made->child && has_evidence(field);
    made->is_shown[TENON_PART_EVIDENCE_START] = made->is_shown[TENON_PART_EVIDENCE];
}

tenon_status tenon_table_fields(tenon_table_field **out, tenon_arena *arena,
                                const tenon_schema *schema, const char *explode, tenon_error *err)
{
    builder state = {.arena = arena, .explode = explode, .lists = TENON_BUF_INIT};
    *out = state.last = tenon_arena_zalloc(arena, sizeof **out);
    if (!*out)
        return tenon_fail_nomem(err);
    (*out)->name = "";
    tenon_scorer_open(&state.scorer, arena, schema);
    describe(&state, *out, state.scorer.root);
    tenon_str lists = tenon_buf_finish(&state.lists, arena);
    tenon_status status = tenon_arena_check(arena, err);
    if (status != TENON_OK || !explode || state.found)
        return status;
    return tenon_fail(err, TENON_ERR_USAGE,
                      "cannot explode \"%s\", as the answer has no list of that name; %s%s",
                      explode, lists.len > 0 ? "choose from: " : "it has none at all", lists.ptr);
}
