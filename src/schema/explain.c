#include "schema/explain.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "json/pointer.h"
#include "json/writer.h"

#define VALUE_EXCERPT 60
#define KEYWORD_EXCERPT 200
#define LIST_EXCERPT 400
#define RECENT_ERRORS 32

static void add_path(tenon_buf *path, const tenon_eval_location *location)
{
    if (!location)
        return;
    add_path(path, location->up);
    if (location->container->type == TENON_JSON_ARRAY)
        tenon_json_pointer_add_index(path, location->index);
    else
        tenon_json_pointer_add_key(
            path, tenon_json_text(&location->container->members[location->index].key));
}

/* Two subschemas often find the same fault. */
static bool is_repeat(const tenon_notes *errors, const tenon_note *note)
{
    for (size_t back = 1; back <= errors->count && back <= RECENT_ERRORS; back++) {
        const tenon_note *said = &errors->items[errors->count - back];
        if (strcmp(said->message, note->message) == 0 && tenon_str_equal(said->path, note->path))
            return true;
    }
    return false;
}

bool tenon_explain(tenon_eval *run, const char *code, const char *format, ...)
{
    if (!run->errors)
        return false;
    tenon_buf path = TENON_BUF_INIT;
    add_path(&path, run->location);
    va_list args;
    va_start(args, format);
    tenon_note note = {code, tenon_json_pointer_finish(&path, run->arena),
                       tenon_arena_vprintf(run->arena, format, args)};
    va_end(args);
    bool repeat = is_repeat(run->errors, &note);
    tenon_note *slot = repeat ? NULL : TENON_PUSH(run->arena, run->errors);
    if (slot)
        *slot = note;
    if (--*(repeat ? &run->repeats_left : &run->errors_left) == 0)
        run->errors = NULL;
    return false;
}

const char *tenon_explain_value(tenon_eval *run, const tenon_json *value)
{
    return tenon_json_excerpt(run->arena, value, VALUE_EXCERPT);
}

const char *tenon_explain_keyword(tenon_eval *run, const tenon_json *keyword)
{
    return tenon_json_excerpt(run->arena, keyword, KEYWORD_EXCERPT);
}

static const char *describe_types(tenon_eval *run, unsigned types)
{
    static const struct {
        unsigned bits;
        const char *words;
    } kinds[] = {
        {TENON_TYPE_OBJECT, "an object"},   {TENON_TYPE_ARRAY, "an array"},
        {TENON_TYPE_STRING, "a string"},    {TENON_TYPE_NUMBER, "a number"},
        {TENON_TYPE_INTEGER, "an integer"}, {TENON_TYPE_BOOLEAN, "a boolean"},
        {TENON_TYPE_NULL, "null"},
    };
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < TENON_COUNT(kinds); i++) {
        if ((types & kinds[i].bits) != kinds[i].bits)
            continue;
        types &= ~kinds[i].bits;
        if (text.len > 0)
            tenon_buf_puts(&text, types ? ", " : " or ");
        tenon_buf_puts(&text, kinds[i].words);
    }
    return tenon_buf_finish(&text, run->arena).ptr;
}

bool tenon_explain_type(tenon_eval *run, unsigned types, const tenon_json *value)
{
    if (!run->errors)
        return false;
    if (types == 0)
        return tenon_explain(run, "forbidden_value", "no value is allowed here");
    const char *found;
    if (value->type == TENON_JSON_ARRAY || value->type == TENON_JSON_OBJECT)
        found = describe_types(run, tenon_schema_type_of(value));
    else if (value->type == TENON_JSON_STRING || value->type == TENON_JSON_NUMBER)
        found = tenon_arena_printf(run->arena, "the %s %s", tenon_json_type_name(value),
                                   tenon_explain_value(run, value));
    else
        found = tenon_explain_value(run, value);
    return tenon_explain(run, "type_mismatch", "must be %s, not %s", describe_types(run, types),
                         found);
}

/* Append one of `count` values. If the list is full, say how many are left out and give false. */
static bool add_to_list(tenon_buf *list, tenon_eval *run, const tenon_json *value, size_t index,
                        size_t count)
{
    if (list->len > LIST_EXCERPT) {
        tenon_buf_printf(list, " and %zu more", count - index);
        return false;
    }
    tenon_buf_printf(list, "%s%s", index > 0 ? ", " : "", tenon_explain_keyword(run, value));
    return true;
}

/* The string with its accents composed, or NULL unless `value` is a short string. */
static char *composed(const tenon_json *value)
{
    if (value->type != TENON_JSON_STRING || value->len > KEYWORD_EXCERPT ||
        strlen(value->text) != value->len)
        return NULL;
    return (char *)utf8proc_NFC((const utf8proc_uint8_t *)value->text);
}

/* Whether `value` differs from an allowed one only in its Unicode form. The message must say so, or
 * it would seem to refuse "é" for not being "é". */
static bool looks_listed(const tenon_json *allowed, size_t shown, const tenon_json *value)
{
    char *given = composed(value);
    bool alike = false;
    for (size_t i = 0; given && i < shown && !alike; i++) {
        char *listed = composed(&allowed->items[i]);
        alike = listed && strcmp(listed, given) == 0;
        free(listed);
    }
    free(given);
    return alike;
}

bool tenon_explain_enum(tenon_eval *run, const tenon_json *allowed, const tenon_json *value)
{
    if (!run->errors)
        return false;
    if (allowed->len == 0)
        return tenon_explain(run, "invalid_enum", "no value is allowed here: the enum is empty");
    tenon_buf list = TENON_BUF_INIT;
    size_t shown = 0;
    while (shown < allowed->len &&
           add_to_list(&list, run, &allowed->items[shown], shown, allowed->len))
        shown++;
    const char *hint = looks_listed(allowed, shown, value)
                           ? ", which looks alike but is in another Unicode normal form"
                           : "";
    return tenon_explain(run, "invalid_enum", "must be %s%s, not %s%s",
                         allowed->len > 1 ? "one of " : "", tenon_buf_finish(&list, run->arena).ptr,
                         tenon_explain_value(run, value), hint);
}

/* The absent property of which `key` may be a misspelling, or NULL. */
static const tenon_json *intended_key(tenon_eval *run, const tenon_schema_node *owner,
                                      const tenon_json *object, const tenon_json *key)
{
    tenon_suggestion suggestion = {.typed = tenon_json_text(key)};
    for (size_t i = 0; i < owner->properties.count && tenon_eval_spend(run, 1); i++)
        tenon_suggestion_offer(&suggestion, owner->properties.items[i].key->text);
    if (!suggestion.best || tenon_json_get(object, suggestion.best))
        return NULL;
    const tenon_schema_entry *entry =
        tenon_schema_node_property(owner, tenon_str_of(suggestion.best));
    return entry ? entry->key : NULL;
}

bool tenon_explain_unexpected(tenon_eval *run, const tenon_schema_node *owner)
{
    const tenon_json *container = run->location->container;
    if (container->type == TENON_JSON_ARRAY)
        return tenon_explain(run, "unexpected_item", "no item is allowed at index %zu",
                             run->location->index);
    const tenon_json *key = &container->members[run->location->index].key;
    const tenon_json *intended = intended_key(run, owner, container, key);
    if (intended)
        return tenon_explain(run, "unexpected_property",
                             "the property %s is not allowed; did you mean %s?",
                             tenon_explain_value(run, key), tenon_explain_value(run, intended));
    return tenon_explain(run, "unexpected_property", "the property %s is not allowed",
                         tenon_explain_value(run, key));
}

void tenon_explain_halt(tenon_notes *errors, const tenon_eval *run)
{
    static const char *const causes[] = {
        [TENON_HALT_STEPS] = "the schema takes more work than limits.steps allows",
        [TENON_HALT_PATTERN] = "a pattern takes more work than limits.steps allows",
        [TENON_HALT_DIGITS] =
            "a number has too many digits to check multipleOf within limits.steps",
        [TENON_HALT_DEPTH] = "references and nesting together pass the limit on evaluation depth",
        [TENON_HALT_MEMORY] = "out of memory",
    };
    tenon_notes_add(errors, run->arena, "limit_exceeded", TENON_STR(""),
                    "validation was given up: %s", causes[run->halt]);
}
