#include "answer/suspect.h"

#include <stdio.h>

#include "answer/lenient.h"
#include "answer/scope.h"

enum {
    MOST_NOTES = 5,
    CONTROL_CODES = 0xA0, /* every control character is below this */
};

typedef enum presence {
    NOT_SOUGHT,
    IN_INPUT,
    NOT_IN_INPUT
} presence;

typedef struct search {
    tenon_arena *arena;
    const tenon_answer_options *options;
    tenon_notes *notes;
    size_t notes_left;
    size_t steps;
    tenon_path path;
    bool in_declared_member; /* the path starts with a property that the root declares */
    unsigned char controls[CONTROL_CODES]; /* a `presence` for each */
} search;

static void add_note(search *state, const char *code, const char *message)
{
    state->notes_left--;
    tenon_notes_add(state->notes, state->arena, code,
                    tenon_path_pointer(state->arena, &state->path), "%s", message);
}

/* The input may hold the character itself, or JSON's escape for it. */
static bool holds_control(tenon_str text, unsigned code)
{
    const char utf8[] = {'\xC2', (char)code};
    char lower[8];
    char upper[8];
    snprintf(lower, sizeof lower, "\\u%04x", code);
    snprintf(upper, sizeof upper, "\\u%04X", code);
    return tenon_str_find(text, code < 0x80 ? (tenon_str){utf8 + 1, 1} : (tenon_str){utf8, 2}) ||
           tenon_str_find(text, tenon_str_of(lower)) || tenon_str_find(text, tenon_str_of(upper));
}

static bool turn_holds_control(const tenon_turn *turn, unsigned code)
{
    bool found = holds_control(turn->text, code);
    for (size_t i = 0; !found && i < turn->result_count; i++)
        found = holds_control(turn->results[i].text, code);
    return found && turn->kind != TENON_TURN_REPAIR;
}

static bool is_in_input(search *state, unsigned code)
{
    const tenon_conversation *conversation = state->options->conversation;
    if (state->controls[code] == NOT_SOUGHT) {
        bool found = conversation && holds_control(conversation->system, code);
        for (size_t i = 0; conversation && !found && i < conversation->turn_count; i++)
            found = turn_holds_control(&conversation->turns[i], code);
        state->controls[code] = found ? IN_INPUT : NOT_IN_INPUT;
    }
    return state->controls[code] == IN_INPUT;
}

/* The first control character of `text` that the input lacks, or -1. */
static int find_new_control(search *state, tenon_str text)
{
    const unsigned char *bytes = (const unsigned char *)text.ptr;
    for (size_t i = 0; i < text.len; i++) {
        unsigned code = bytes[i];
        if (code >= ' ' && code != 0x7F && code != 0xC2)
            continue;
        if (code == 0xC2 && i + 1 < text.len)
            code = bytes[++i];
        if (code < CONTROL_CODES && code != '\t' && code != '\n' && code != '\r' &&
            !is_in_input(state, code))
            return (int)code;
    }
    return -1;
}

static bool is_fixed_by_schema(const tenon_scope *scope)
{
    for (size_t i = 0; i < scope->count; i++) {
        if (scope->nodes[i]->constant)
            return true;
    }
    return scope->members != NULL;
}

static void note_control(search *state, int code)
{
    add_note(state, "control_character",
             tenon_arena_printf(state->arena,
                                "the text holds the control character U+%04X, which the input "
                                "lacks; if a backslash was meant, write it as \\\\",
                                (unsigned)code));
}

static bool is_declared(search *state, const tenon_scope *scope, const tenon_json *key)
{
    return tenon_scope_key_role(&state->steps, scope, tenon_json_text(key)) == TENON_KEY_DECLARED;
}

/* Whether `object` is a part of `schema` that has its type, its properties or its reference. */
static bool repeats(search *state, const tenon_scope *scope, const tenon_json *schema,
                    const tenon_json *object)
{
    bool telling = false;
    for (size_t i = 0; i < object->len; i++) {
        const tenon_json_member *member = &object->members[i];
        const tenon_json *written = tenon_json_find(schema, tenon_json_text(&member->key));
        if (!written || !tenon_json_equal(written, &member->value, state->arena))
            return false;
        telling |= tenon_is_container(written) ? written->len > 0
                                               : !is_declared(state, scope, &member->key);
    }
    return telling;
}

static void check_echo(search *state, const tenon_scope *scope, const tenon_json *object)
{
    /* The whole schema may come back in an envelope, such as {"name": ..., "schema": ...}. */
    bool may_be_whole = state->path.count == 0 ||
                        (!state->in_declared_member && tenon_json_get(object, "properties"));
    bool echoed = may_be_whole && repeats(state, scope, state->options->compiled->shown, object);
    for (size_t i = 0; !echoed && i < scope->count; i++)
        echoed = repeats(state, scope, scope->nodes[i]->json, object);
    const tenon_json name = tenon_json_literal("properties");
    const tenon_json *inner = tenon_json_get(object, name.text);
    bool nested = false;
    if (!echoed && tenon_json_is(inner, TENON_JSON_OBJECT) && !is_declared(state, scope, &name)) {
        for (size_t i = 0; !nested && i < inner->len; i++)
            nested = is_declared(state, scope, &inner->members[i].key);
    }
    if (echoed)
        add_note(state, "schema_echoed", "this repeats the schema; give a value that meets it");
    else if (nested)
        add_note(state, "schema_echoed",
                 "this has the form of a schema; put the answer's members directly in the object, "
                 "not under \"properties\"");
}

static void search_value(search *state, const tenon_scope *scope, const tenon_json *value)
{
    bool is_object = value->type == TENON_JSON_OBJECT;
    if (is_fixed_by_schema(scope))
        return;
    if (value->type == TENON_JSON_STRING) {
        int code = find_new_control(state, tenon_json_text(value));
        if (code >= 0)
            note_control(state, code);
    }
    if (is_object)
        check_echo(state, scope, value);
    if (!tenon_is_container(value) || !TENON_PUSH(state->arena, &state->path))
        return;
    size_t level = state->path.count - 1;
    for (size_t i = 0; i < value->len && state->notes_left > 0; i++) {
        const tenon_json *child = is_object ? &value->members[i].value : &value->items[i];
        tenon_step step = {is_object ? &value->members[i].key : NULL, i};
        state->path.items[level] = step;
        if (level == 0 && tenon_is_container(child))
            state->in_declared_member = is_object && is_declared(state, scope, step.key);
        int code = is_object ? find_new_control(state, tenon_json_text(step.key)) : -1;
        if (code >= 0 && !is_declared(state, scope, step.key)) {
            note_control(state, code);
        } else if (tenon_is_container(child) ||
                   (child->type == TENON_JSON_STRING &&
                    find_new_control(state, (tenon_str){child->text, child->len}) >= 0)) {
            tenon_scope below = tenon_scope_below(scope, step);
            search_value(state, &below, child);
        }
    }
    state->path.count = level;
}

void tenon_find_suspect(tenon_notes *notes, tenon_arena *arena, const tenon_answer_options *options,
                        const tenon_json *value)
{
    const tenon_schema *schema = options->contract->schema;
    search state = {.arena = arena,
                    .options = options,
                    .notes = notes,
                    .notes_left = MOST_NOTES,
                    .steps = schema->limits.steps};
    tenon_scope root = tenon_scope_of_root(schema);
    search_value(&state, &root, value);
}
