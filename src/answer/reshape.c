#include "answer/reshape.h"

#include "answer/coerce.h"
#include "answer/key_meaning.h"
#include "answer/lenient.h"
#include "answer/scope.h"
#include "compile/partial.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    SHOWN_KEY_BYTES = 100
};

/* Each of these changes is made at most once to a value. */
enum {
    UNWRAP_KEY = 1,
    CHANGE_LIST = 2,
};

typedef struct reshaper {
    tenon_arena *arena;
    const tenon_answer_options *options;
    const tenon_schema *schema;
    tenon_scope root;
    size_t steps;
} reshaper;

static tenon_reading read_value(reshaper *state, const tenon_json *sent, unsigned allowed);

static void judge(reshaper *state, tenon_reading *reading)
{
    tenon_contract_validate(&reading->validation, state->arena, state->options->contract,
                            &reading->value, state->options->context, state->options->input);
}

/* Nothing more is worth trying once the schema passes, or a limit has ended the evaluation. */
static bool is_final(const tenon_reading *reading)
{
    return reading->validation.schema_passed || reading->validation.verdict == TENON_VERDICT_LIMIT;
}

static tenon_reading read_in_place(reshaper *state, const tenon_json *sent)
{
    tenon_reading as_sent = {0};
    tenon_reading coerced = {0};
    as_sent.validation.verdict = tenon_lift(&as_sent.value, &as_sent.validation.errors,
                                            state->arena, state->options->compiled, sent);
    if (as_sent.validation.verdict != TENON_VERDICT_VALID)
        return as_sent;
    judge(state, &as_sent);
    if (is_final(&as_sent) || !state->options->recover ||
        !tenon_coerce(&coerced.value, &coerced.recoveries, state->arena, state->schema,
                      &as_sent.value))
        return as_sent;
    judge(state, &coerced);
    return coerced.validation.schema_passed ? coerced : as_sent;
}

/* The reading of `changed`, with the change listed before its own recoveries. */
static tenon_reading read_changed(reshaper *state, const tenon_json *changed, unsigned allowed,
                                  const char *code, const char *message)
{
    tenon_reading reading = read_value(state, changed, allowed);
    tenon_notes all = {0};
    tenon_notes_add(&all, state->arena, code, TENON_STR(""), "%s", message);
    tenon_notes_merge(&all, state->arena, &reading.recoveries);
    reading.recoveries = all;
    return reading;
}

bool tenon_answers_nothing(const tenon_schema *schema, const tenon_json *value)
{
    if (value->type != TENON_JSON_OBJECT || value->len == 0)
        return tenon_is_empty_container(value);
    tenon_scope root = tenon_scope_of_root(schema);
    size_t steps = schema->limits.steps;
    bool has_properties = false;
    for (size_t i = 0; i < root.count; i++)
        has_properties |= root.nodes[i]->properties.count > 0;
    for (size_t i = 0; has_properties && i < value->len; i++) {
        if (tenon_scope_key_role(&steps, &root, tenon_json_text(&value->members[i].key)) !=
            TENON_KEY_UNKNOWN)
            return false;
    }
    return has_properties;
}

static tenon_reading read_unwrapped(reshaper *state, const tenon_json *inner, unsigned allowed,
                                    const char *code, const char *message)
{
    if (tenon_is_empty_container(inner))
        return (tenon_reading){0};
    tenon_reading reading = read_changed(state, inner, allowed, code, message);
    return tenon_answers_nothing(state->schema, &reading.value) ? (tenon_reading){0} : reading;
}

/* What the key of `member` means at the root, under the name that it has in the contract. */
static tenon_key_role role_of(reshaper *state, const tenon_json_member *member)
{
    tenon_placement place =
        tenon_place_child(&state->steps, state->arena, tenon_root_layout(state->options->compiled),
                          &(tenon_child){.key = &member->key, .value = &member->value});
    if (place.kind == TENON_PLACE_OF_PARENT || place.kind == TENON_PLACE_ITEM)
        return TENON_KEY_OF_MAP;
    return tenon_scope_key_role(&state->steps, &state->root,
                                tenon_json_text(place.key ? place.key : &member->key));
}

/* Such an object shows by its own keys that it is the answer, whatever the key above it is. */
static bool has_declared_property(reshaper *state, const tenon_json *value)
{
    tenon_json decoded;
    if (tenon_decode_string(&decoded, state->arena, value, &state->schema->limits))
        value = &decoded;
    for (size_t i = 0; value->type == TENON_JSON_OBJECT && i < value->len; i++) {
        if (role_of(state, &value->members[i]) == TENON_KEY_DECLARED)
            return true;
    }
    return false;
}

static bool is_wrapper(reshaper *state, const tenon_json_member *member)
{
    tenon_key_meaning meaning = tenon_key_meaning_of(
        state->options->signals, state->options->contract->name, tenon_json_text(&member->key));
    if (meaning == TENON_KEY_MEANINGFUL || role_of(state, member) != TENON_KEY_UNKNOWN)
        return false;
    return meaning == TENON_KEY_NEUTRAL || has_declared_property(state, &member->value);
}

static tenon_reading unwrap_key(reshaper *state, const tenon_json *sent, unsigned allowed)
{
    if (sent->len != 1 || !is_wrapper(state, sent->members))
        return (tenon_reading){0};
    return read_unwrapped(
        state, &sent->members->value, allowed & ~(unsigned)UNWRAP_KEY, "wrapper_key",
        tenon_arena_printf(state->arena, "the value was taken out of the unknown key %s",
                           tenon_json_excerpt(state->arena, &sent->members->key, SHOWN_KEY_BYTES)));
}

static bool root_may_hold(reshaper *state, const tenon_json *value)
{
    return tenon_schema_may_hold(state->arena, state->schema, &(tenon_path){0}, value);
}

/* A list where an object belongs holds either that object, or the object's only property. */
static tenon_reading change_list(reshaper *state, const tenon_json *list, unsigned allowed)
{
    tenon_reading item = {0};
    tenon_reading member = {0};
    if ((tenon_compiled_root_types(state->options->compiled) & TENON_TYPE_ARRAY) ||
        root_may_hold(state, list))
        return item;
    if (list->len == 1 && list->items->type == TENON_JSON_OBJECT)
        item = read_unwrapped(state, list->items, allowed & ~(unsigned)CHANGE_LIST, "list_of_one",
                              "the object was taken out of a list that held nothing else");
    if (item.value.type != TENON_JSON_OBJECT)
        item = (tenon_reading){0};
    const tenon_json *key = tenon_scope_only_property(&state->root);
    tenon_scope below = tenon_scope_below(&state->root, (tenon_step){key, 0});
    /* A property that takes any value at all is not declared to be a list. */
    bool is_declared = false;
    for (size_t i = 0; key && i < below.count; i++)
        is_declared |= below.branches || below.nodes[i]->types != TENON_TYPE_ANY;
    if (is_declared) {
        tenon_json object = tenon_json_object();
        tenon_json_add(state->arena, &object, *key, *list);
        object.offset = list->offset;
        member = read_changed(
            state, &object, 0, "bare_list",
            tenon_arena_printf(state->arena, "the list was put under its property, %s",
                               tenon_json_excerpt(state->arena, key, SHOWN_KEY_BYTES)));
    }
    if (item.validation.schema_passed && member.validation.schema_passed)
        return (tenon_reading){0};
    return item.validation.schema_passed ? item : member;
}

static tenon_reading decode_root(reshaper *state, const tenon_json *string, unsigned allowed)
{
    tenon_json decoded;
    if (root_may_hold(state, NULL) ||
        (tenon_compiled_root_types(state->options->compiled) & TENON_TYPE_STRING) ||
        !tenon_decode_string(&decoded, state->arena, string, &state->schema->limits) ||
        !tenon_is_container(&decoded) || tenon_is_empty_container(&decoded))
        return (tenon_reading){0};
    decoded.offset = string->offset;
    return read_changed(state, &decoded, allowed, "stringified_value",
                        tenon_arena_printf(state->arena, "the %s came as a string, and was decoded",
                                           tenon_json_type_name(&decoded)));
}

static tenon_reading read_value(reshaper *state, const tenon_json *sent, unsigned allowed)
{
    tenon_reading as_sent = read_in_place(state, sent);
    tenon_reading other = {0};
    if (is_final(&as_sent) || !state->options->recover)
        return as_sent;
    if (sent->type == TENON_JSON_STRING)
        other = decode_root(state, sent, allowed);
    else if (sent->type == TENON_JSON_OBJECT && (allowed & UNWRAP_KEY))
        other = unwrap_key(state, sent, allowed);
    else if (sent->type == TENON_JSON_ARRAY && (allowed & CHANGE_LIST))
        other = change_list(state, sent, allowed);
    return other.validation.schema_passed ? other : as_sent;
}

tenon_reading tenon_judge_value(tenon_arena *arena, const tenon_answer_options *options,
                                const tenon_json *sent)
{
    const tenon_schema *schema = options->contract->schema;
    reshaper state = {arena, options, schema, tenon_scope_of_root(schema), schema->limits.steps};
    return read_value(&state, sent, UNWRAP_KEY | CHANGE_LIST);
}
