/* Shorthands for the JSON that code builds and reads. */
#ifndef TENON_JSON_BUILDER_H
#define TENON_JSON_BUILDER_H

#include "json/value.h"

typedef struct tenon_json_field {
    const char *key;
    tenon_json value;
} tenon_json_field;

/** An object of {key, value} pairs, leaving out those whose value is null. */
#define TENON_OBJECT(arena, ...)                                                                   \
    tenon_json_object_of((arena), (const tenon_json_field[]){__VA_ARGS__, {0}}, false)
/** The same, keeping them. */
#define TENON_WHOLE_OBJECT(arena, ...)                                                             \
    tenon_json_object_of((arena), (const tenon_json_field[]){__VA_ARGS__, {0}}, true)
tenon_json tenon_json_object_of(tenon_arena *arena, const tenon_json_field *members,
                                bool keeps_nulls);

/** Set a member, unless `value` is null. */
void tenon_json_put_unless_null(tenon_arena *arena, tenon_json *object, const char *key,
                                tenon_json value);

/** An array of one item. */
tenon_json tenon_json_array_of_one(tenon_arena *arena, tenon_json item);

/** A string that borrows `text`. If that lacks a final NUL, the string is only for writing. */
static inline tenon_json tenon_json_borrow(tenon_str text)
{
    return (tenon_json){
        .type = TENON_JSON_STRING, .len = (uint32_t)text.len, .text = text.len ? text.ptr : ""};
}

static inline tenon_json tenon_json_size(tenon_arena *arena, size_t count)
{
    return tenon_json_integer(arena, (int64_t)count);
}

/** `*node`, or null for NULL. */
static inline tenon_json tenon_json_or_null(const tenon_json *node)
{
    return node ? *node : tenon_json_null();
}

/** The value at a dotted path of keys, such as "usage.total"; NULL when it is missing or null. */
const tenon_json *tenon_json_at_path(const tenon_json *node, const char *path);

/** Whether an array holds this string. */
bool tenon_json_array_has_text(const tenon_json *array, const char *text);

/** Whether `node` is one of the strings in `texts`, which ends with NULL. */
bool tenon_json_is_among(const tenon_json *node, const char *const *texts);

/** A member's text, as tenon_json_text() gives it. */
static inline const char *tenon_json_text_at(const tenon_json *object, const char *key)
{
    return tenon_json_text(tenon_json_get(object, key)).ptr;
}

/** `absent` unless `node` is a number. */
double tenon_json_double_or(const tenon_json *node, double absent);

/** The value of a JSON text, or null when it is not JSON. */
tenon_json tenon_json_parse_or_null(tenon_arena *arena, tenon_str text);

#endif
