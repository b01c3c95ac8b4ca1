#include "compile/emit.h"

#include "compile/bounds.h"
#include "compile/describe.h"
#include "compile/gather.h"
#include "compile/restate.h"

enum {
    /* Room, in rough bytes. */
    ROOM_BASE = 256 * 1024,
    ROOM_PER_NODE = 512,
    ROOM_PER_SOURCE_BYTE = 4,
    NODE_BYTES = 32,
    LITERAL_BYTES = 8,

    MOST_DEPTH = 48,     /* of forms written inside each other */
    SHARED_LITERALS = 8, /* a list as long as this is worth a definition */
    SHARED_DESCRIPTION = 200,
};

typedef struct form_state {
    size_t uses;
    bool open;         /* it is being written, so meeting it again is recursion */
    const char *name;  /* under $defs */
    tenon_place place; /* the words that its definition carries */
    tenon_str hint;
} form_state;

typedef struct emitting {
    tenon_arena *arena;
    const tenon_dialect *dialect;
    form_state *forms;
    tenon_map names;
    struct {
        const tenon_form **items;
        size_t count;
        size_t capacity;
    } definitions;
    size_t room;
    size_t depth;
    bool inlining;
} emitting;

/* A schema whose title and description are kept apart until it is known where they may go. */
typedef struct draft {
    tenon_json json;
    const tenon_json *title;
    tenon_str description;
    tenon_str hint;
} draft;

typedef struct drafts {
    draft *items;
    size_t count;
    size_t capacity;
} drafts;

static void spend(emitting *state, size_t bytes)
{
    state->room -= bytes < state->room && !state->arena->failed ? bytes : state->room;
}

static void set(emitting *state, tenon_json *object, const char *key, tenon_json value)
{
    tenon_json_set(state->arena, object, key, value);
}

static tenon_json object_with(emitting *state, const char *key, tenon_json value)
{
    tenon_json out = tenon_json_object();
    set(state, &out, key, value);
    return out;
}

static tenon_json list_of(emitting *state, tenon_json item)
{
    tenon_json out = tenon_json_array();
    tenon_json_append(state->arena, &out, item);
    return out;
}

/* `types` has one name. */
static tenon_json typed(emitting *state, unsigned types)
{
    tenon_json name = tenon_type_names(state->arena, types);
    char capitals[sizeof "boolean"] = {0};
    tenon_str text = tenon_json_text(&name);
    for (size_t i = 0; state->dialect->openapi && i < text.len; i++)
        capitals[i] = (char)(text.ptr[i] - 'a' + 'A');
    spend(state, NODE_BYTES);
    return object_with(state, "type",
                       *capitals ? tenon_json_string(state->arena, tenon_str_of(capitals)) : name);
}

/* The title and description go right after the type, so that the model reads them first. */
static tenon_json finish(emitting *state, draft from)
{
    tenon_str text = tenon_paragraphs(state->arena, from.description, from.hint);
    spend(state, text.len + (from.title ? from.title->len : 0));
    if ((!text.len && !from.title) || !state->room)
        return from.json;
    if (tenon_json_get(&from.json, "$ref") && !state->dialect->ref_siblings)
        from.json = object_with(state, "anyOf", list_of(state, from.json));
    const tenon_json *type = tenon_json_get(&from.json, "type");
    tenon_json out = type ? object_with(state, "type", *type) : tenon_json_object();
    if (from.title)
        set(state, &out, "title", *from.title);
    if (text.len)
        set(state, &out, "description", tenon_json_string(state->arena, text));
    for (size_t i = 0; i < from.json.len; i++)
        if (&from.json.members[i].value != type)
            tenon_json_add(state->arena, &out, from.json.members[i].key,
                           from.json.members[i].value);
    return out;
}

static draft slot_draft(emitting *state, const tenon_slot *slot, bool is_root);

static tenon_json slot_schema(emitting *state, const tenon_slot *slot)
{
    return finish(state, slot_draft(state, slot, false));
}

typedef struct members {
    tenon_json properties;
    tenon_json required;
} members;

static void add_member(emitting *state, members *list, tenon_json name, tenon_json schema,
                       bool required)
{
    spend(state, name.len);
    tenon_json_add(state->arena, &list->properties, name, schema);
    if (required)
        tenon_json_append(state->arena, &list->required, name);
}

static members no_members(void)
{
    return (members){tenon_json_object(), tenon_json_array()};
}

static tenon_json object_schema(emitting *state, members list, tenon_json others)
{
    tenon_json out = typed(state, TENON_TYPE_OBJECT);
    if (list.properties.len || others.type == TENON_JSON_BOOLEAN)
        set(state, &out, "properties", list.properties);
    if (list.required.len || !state->dialect->optional_properties)
        set(state, &out, "required", list.required);
    if (!state->dialect->openapi)
        set(state, &out, "additionalProperties", others);
    if (state->dialect->property_ordering && list.properties.len > 1) {
        tenon_json order = tenon_json_array();
        for (size_t i = 0; i < list.properties.len; i++)
            tenon_json_append(state->arena, &order, list.properties.members[i].key);
        set(state, &out, "propertyOrdering", order);
    }
    return out;
}

static tenon_json array_schema(emitting *state, const char *keyword, tenon_json items)
{
    tenon_json out = typed(state, TENON_TYPE_ARRAY);
    set(state, &out, keyword, items);
    return out;
}

static tenon_json any_of(emitting *state, tenon_json schemas)
{
    return schemas.len == 1 ? schemas.items[0] : object_with(state, "anyOf", schemas);
}

static tenon_json literals(emitting *state, tenon_json list)
{
    for (size_t i = 0; i < list.len; i++)
        spend(state, LITERAL_BYTES + tenon_json_text(&list.items[i]).len);
    list.capacity = 0;
    return list;
}

static tenon_json entry_schema(emitting *state, const tenon_form *form, const tenon_slot *slot)
{
    draft key = {.json = typed(state, TENON_TYPE_STRING),
                 .hint = tenon_describe_class(state->arena, form, slot)};
    if (slot->name.type == TENON_JSON_STRING)
        set(state, &key.json, "pattern", slot->name);
    if (form->keys.len)
        set(state, &key.json, "enum", literals(state, form->keys));
    members list = no_members();
    add_member(state, &list, tenon_json_literal(TENON_KEY_KEY), finish(state, key), true);
    add_member(state, &list, tenon_json_literal(TENON_VALUE_KEY), slot_schema(state, slot), true);
    return object_schema(state, list, tenon_json_boolean(false));
}

static tenon_json entries_schema(emitting *state, const tenon_form *form)
{
    tenon_json entries = tenon_json_array();
    for (size_t i = form->named; i < form->count; i++)
        tenon_json_append(state->arena, &entries, entry_schema(state, form, &form->slots[i]));
    return array_schema(state, "items", any_of(state, entries));
}

static tenon_json further_values(emitting *state, const tenon_form *form)
{
    tenon_json values = tenon_json_array();
    for (size_t i = form->named; i < form->count; i++) {
        draft value = slot_draft(state, &form->slots[i], false);
        value.hint = tenon_paragraphs(
            state->arena, tenon_describe_class(state->arena, form, &form->slots[i]), value.hint);
        tenon_json_append(state->arena, &values, finish(state, value));
    }
    return any_of(state, values);
}

static tenon_json members_schema(emitting *state, const tenon_form *form)
{
    members list = no_members();
    for (size_t i = 0; i < form->named && state->room; i++) {
        const tenon_slot *slot = &form->slots[i];
        draft value = slot_draft(state, slot, false);
        if (tenon_title_echoes(value.title, tenon_json_text(slot->key)))
            value.title = NULL;
        value.hint =
            tenon_paragraphs(state->arena, value.hint, tenon_describe_slot(state->arena, slot));
        add_member(state, &list, slot->name, finish(state, value), tenon_slot_is_always_sent(slot));
    }
    if (form->spill) {
        draft further = {.hint = TENON_STR("Any further items.")};
        if (form->kind == TENON_FORM_RECORD) {
            further.json = array_schema(state, "items", further_values(state, form));
        } else {
            further.json = entries_schema(state, form);
            further.hint = TENON_STR("Any further properties. No key may repeat.");
        }
        add_member(state, &list, tenon_json_literal(form->spill), finish(state, further), true);
    }
    bool open = form->count > form->named && !form->spill;
    return object_schema(state, list,
                         open ? further_values(state, form) : tenon_json_boolean(false));
}

static tenon_json free_schema(emitting *state, unsigned types)
{
    if (types == TENON_TYPE_ANY)
        return tenon_json_object();
    tenon_json object = typed(state, TENON_TYPE_OBJECT);
    set(state, &object, "additionalProperties", tenon_json_boolean(true));
    if (types == TENON_TYPE_OBJECT)
        return object;
    if (state->dialect->type_lists)
        return object_with(state, "type", tenon_type_names(state->arena, types));
    tenon_json both = list_of(state, object);
    tenon_json_append(state->arena, &both, array_schema(state, "items", tenon_json_object()));
    return any_of(state, both);
}

static tenon_json literals_schema(emitting *state, const tenon_form *form)
{
    tenon_json out = typed(state, tenon_form_wire_types(form));
    tenon_json spellings = literals(state, form->spellings);
    if (spellings.len == 1 && tenon_dialect_takes(state->dialect, TENON_KEYWORD_CONST))
        set(state, &out, "const", spellings.items[0]);
    else
        set(state, &out, "enum", spellings);
    return out;
}

static tenon_json structure_of(emitting *state, const tenon_form *form)
{
    tenon_json positions = tenon_json_array();
    switch (form->kind) {
    case TENON_FORM_SCALAR:
    case TENON_FORM_TEXT:
        return typed(state, tenon_form_wire_types(form));
    case TENON_FORM_LITERALS:
        return literals_schema(state, form);
    case TENON_FORM_FREE:
        return free_schema(state, form->types);
    case TENON_FORM_MAP:
        return entries_schema(state, form);
    case TENON_FORM_LIST:
        return array_schema(state, "items", slot_schema(state, form->slots));
    case TENON_FORM_TUPLE:
        for (size_t i = 0; i < form->count; i++)
            tenon_json_append(state->arena, &positions, slot_schema(state, &form->slots[i]));
        return array_schema(state, "prefixItems", positions);
    default:
        return members_schema(state, form);
    }
}

static tenon_str hint_of(emitting *state, const tenon_form *form)
{
    tenon_str *hint = &state->forms[form->index].hint;
    if (!hint->ptr)
        *hint = tenon_describe_form(state->arena, form);
    return *hint;
}

static draft written_out(emitting *state, const tenon_form *form)
{
    if (state->depth > MOST_DEPTH)
        state->room = 0;
    if (!state->room)
        return (draft){.json = tenon_json_object()};
    state->depth++;
    state->forms[form->index].open = true;
    draft out = {.json = structure_of(state, form), .hint = hint_of(state, form)};
    state->forms[form->index].open = false;
    state->depth--;
    for (size_t i = 0; i < form->rules.len; i++)
        tenon_json_add(state->arena, &out.json, form->rules.members[i].key,
                       form->rules.members[i].value);
    return out;
}

static bool is_defined(emitting *state, const tenon_form *form)
{
    const form_state *known = &state->forms[form->index];
    bool shared = state->inlining ? known->open || known->name : known->uses > 1;
    if (!state->dialect->refs || (state->dialect->inline_refs && !form->count))
        return false;
    if (form->count)
        return shared || state->depth == MOST_DEPTH;
    return shared && (form->spellings.len >= SHARED_LITERALS ||
                      hint_of(state, form).len >= SHARED_DESCRIPTION);
}

/* A definition takes the description of its first use, so that later uses need not repeat it. */
static draft reference_to(emitting *state, const tenon_form *form, tenon_place *place)
{
    form_state *known = &state->forms[form->index];
    if (!known->name) {
        known->name = tenon_definition_name(state->arena, &state->names, form->node);
        known->place.description = place->description;
        known->place.title =
            place->title == tenon_json_get(form->node ? form->node->json : NULL, "title")
                ? place->title
                : NULL;
        const tenon_form **added = TENON_PUSH(state->arena, &state->definitions);
        if (added)
            *added = form;
    }
    if (tenon_str_equal(place->description, known->place.description))
        place->description = TENON_STR("");
    if (place->title == known->place.title)
        place->title = NULL;
    spend(state, NODE_BYTES);
    const char *target = tenon_arena_printf(state->arena, "#/$defs/%s", known->name);
    return (draft){.json = object_with(state, "$ref", tenon_json_literal(target))};
}

static void add_words(emitting *state, draft *to, tenon_place place)
{
    tenon_str words = tenon_paragraphs(state->arena, place.remark, place.description);
    to->description = tenon_paragraphs(state->arena, words, to->description);
    to->title = place.title ? place.title : to->title;
}

static void add_draft(emitting *state, drafts *list, draft item)
{
    draft *added = TENON_PUSH(state->arena, list);
    if (added)
        *added = item;
}

static draft absence_marker(emitting *state)
{
    tenon_json flag = typed(state, TENON_TYPE_BOOLEAN);
    if (state->dialect->boolean_enums)
        set(state, &flag, "enum", list_of(state, tenon_json_boolean(true)));
    members list = no_members();
    add_member(state, &list, tenon_json_literal(TENON_ABSENT_KEY), flag, true);
    return (draft){.json = object_schema(state, list, tenon_json_boolean(false)),
                   .hint = TENON_STR("Leaves the property out.")};
}

static bool is_bare_null(const draft *item)
{
    const tenon_json *type = tenon_json_get(&item->json, "type");
    return (tenon_json_is_text(type, "null") || tenon_json_is_text(type, "NULL")) &&
           !item->description.len && !item->title;
}

/* Whether the alternatives are no more than names of types, of which at most one has words. */
static bool fit_type_list(const drafts *list)
{
    size_t worded = 0;
    for (size_t i = 0; i < list->count; i++) {
        const draft *item = &list->items[i];
        if (item->json.len != 1 || !tenon_json_get(&item->json, "type"))
            return false;
        worded += item->description.len || item->hint.len || item->title;
    }
    return !worded ||
           (list->count == 2 && (is_bare_null(list->items) || is_bare_null(list->items + 1)));
}

static tenon_json type_list(emitting *state, const drafts *list)
{
    tenon_json names = tenon_json_array();
    for (size_t i = 0; i < list->count; i++) {
        const tenon_json *type = &list->items[i].json.members[0].value;
        for (size_t n = 0; n < (type->type == TENON_JSON_ARRAY ? type->len : 1); n++) {
            const tenon_json *name = type->type == TENON_JSON_ARRAY ? &type->items[n] : type;
            if (tenon_literal_index(state->arena, &names, name) == names.len)
                tenon_json_append(state->arena, &names, *name);
        }
    }
    return object_with(state, "type", names.len == 1 ? names.items[0] : names);
}

static draft combine(emitting *state, drafts list)
{
    if (list.count == 1)
        return list.items[0];
    size_t null_at = 0;
    while (null_at < list.count && !is_bare_null(&list.items[null_at]))
        null_at++;
    bool merged = state->dialect->type_lists && fit_type_list(&list);
    /* In a union with null alone, the other alternative's description moves to the union. */
    draft out = {0};
    if (list.count == 2 && null_at < 2) {
        out = list.items[1 - null_at];
        list.items[1 - null_at] = (draft){.json = out.json};
    }
    if (merged) {
        out.json = type_list(state, &list);
        return out;
    }
    bool as_flag = state->dialect->openapi && null_at < list.count;
    tenon_json schemas = tenon_json_array();
    for (size_t i = 0; i < list.count; i++)
        if (!as_flag || i != null_at)
            tenon_json_append(state->arena, &schemas, finish(state, list.items[i]));
    out.json = any_of(state, schemas);
    if (as_flag)
        set(state, &out.json, "nullable", tenon_json_boolean(true));
    return out;
}

static draft slot_draft(emitting *state, const tenon_slot *slot, bool is_root)
{
    const tenon_shape *shape = slot->shape;
    tenon_place outer = slot->place;
    drafts list = {0};
    for (size_t i = 0; i < shape->count && state->room; i++) {
        const tenon_form *form = shape->items[i].form;
        tenon_place branch = shape->items[i].place;
        /* A branch with several types gives its description only once. */
        if (i && branch.view == shape->items[i - 1].place.view)
            branch = (tenon_place){0};
        tenon_place *nearest = shape->count == 1 && !branch.node ? &outer : &branch;
        bool referred = is_defined(state, form) && !(is_root && shape->count == 1);
        draft item = referred ? reference_to(state, form, nearest) : written_out(state, form);
        add_words(state, &item, branch);
        add_draft(state, &list, item);
    }
    if (slot->presence == TENON_PRESENCE_NULLABLE)
        add_draft(state, &list, (draft){.json = typed(state, TENON_TYPE_NULL)});
    if (slot->presence == TENON_PRESENCE_MARKED)
        add_draft(state, &list, absence_marker(state));
    if (!state->room || state->arena->failed)
        return (draft){.json = tenon_json_object()};
    draft out = combine(state, list);
    add_words(state, &out, outer);
    if (shape->overlapping)
        out.hint = tenon_paragraphs(state->arena, out.hint,
                                    TENON_STR("Must match exactly one alternative."));
    return out;
}

static void count_uses(emitting *state, const tenon_shape *shape)
{
    for (size_t i = 0; i < shape->count; i++)
        state->forms[shape->items[i].form->index].uses++;
}

static bool emit(tenon_json *out, tenon_arena *arena, const tenon_lift_plan *plan,
                 const tenon_dialect *dialect, const tenon_schema *schema, bool inlining)
{
    emitting state = {.arena = arena,
                      .dialect = dialect,
                      .inlining = inlining,
                      .forms = tenon_arena_array(arena, plan->forms.count, sizeof *state.forms),
                      .room = ROOM_BASE + ROOM_PER_NODE * schema->node_count};
    if (!state.forms || arena->failed)
        return false;
    for (size_t i = 0; i <= schema->document_count; i++) {
        const tenon_source *source = i ? schema->documents[i - 1] : schema->root->source;
        state.room += source ? ROOM_PER_SOURCE_BYTE * source->text.len : 0;
    }
    count_uses(&state, plan->root.shape);
    for (size_t i = 0; i < plan->forms.count; i++)
        for (size_t s = 0; s < plan->forms.items[i]->count; s++)
            count_uses(&state, plan->forms.items[i]->slots[s].shape);

    *out = finish(&state, slot_draft(&state, &plan->root, true));
    tenon_json definitions = tenon_json_object();
    for (size_t i = 0; i < state.definitions.count; i++) {
        const tenon_form *form = state.definitions.items[i];
        const form_state *known = &state.forms[form->index];
        draft definition = written_out(&state, form);
        add_words(&state, &definition, known->place);
        if (tenon_title_echoes(definition.title, tenon_str_of(known->name)))
            definition.title = NULL;
        tenon_json_add(arena, &definitions, tenon_json_literal(known->name),
                       finish(&state, definition));
    }
    if (definitions.len)
        set(&state, out, "$defs", definitions);
    return state.room && !arena->failed;
}

bool tenon_emit(tenon_json *out, tenon_arena *arena, const tenon_lift_plan *plan,
                const tenon_dialect *dialect, const tenon_schema *schema)
{
    return (dialect->inline_refs && emit(out, arena, plan, dialect, schema, true)) ||
           emit(out, arena, plan, dialect, schema, false);
}
