/* Shorthands for the JSON that adapters build and read. */
#ifndef TENON_WIRE_TREE_H
#define TENON_WIRE_TREE_H

#include "json/value.h"

typedef struct tenon_wire_member {
    const char *key;
    tenon_json value;
} tenon_wire_member;

/** An object of {key, value} pairs, leaving out those whose value is null. */
#define TENON_OBJECT(arena, ...)                                                                   \
    tenon_wire_object((arena), (const tenon_wire_member[]){__VA_ARGS__, {0}}, false)
/** The same, keeping them. */
#define TENON_WHOLE_OBJECT(arena, ...)                                                             \
    tenon_wire_object((arena), (const tenon_wire_member[]){__VA_ARGS__, {0}}, true)
tenon_json tenon_wire_object(tenon_arena *arena, const tenon_wire_member *members,
                             bool keeps_nulls);

/** Set a member, unless `value` is null. */
void tenon_wire_put(tenon_arena *arena, tenon_json *object, const char *key, tenon_json value);

/** An array of one item. */
tenon_json tenon_wire_list(tenon_arena *arena, tenon_json item);

/** `*node`, or null for NULL. */
static inline tenon_json tenon_wire_or_null(const tenon_json *node)
{
    return node ? *node : tenon_json_null();
}

/** The value at a dotted path of keys, such as "usage.total"; NULL when it is missing or null. */
const tenon_json *tenon_wire_at(const tenon_json *node, const char *path);

/** Whether an array holds this string. */
bool tenon_wire_lists(const tenon_json *array, const char *text);

/** The value of a JSON text, or null when it is not JSON. */
tenon_json tenon_wire_parse(tenon_arena *arena, tenon_str text);

#endif
