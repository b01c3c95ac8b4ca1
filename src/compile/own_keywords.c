#include "compile/own_keywords.h"

static bool is_own(const tenon_json *key)
{
    static const char *const own[] = {"x-tenon-changed",  "x-tenon-decimal", "x-tenon-default",
                                      "x-tenon-evidence", "x-tenon-match",   "x-tenon-unicode"};
    for (size_t i = 0; i < TENON_COUNT(own); i++)
        if (tenon_json_is_text(key, own[i]))
            return true;
    return false;
}

static bool holds_own(const tenon_json *node)
{
    for (size_t i = 0; i < tenon_json_count(node); i++)
        if (holds_own(&node->items[i]))
            return true;
    for (size_t i = 0; node->type == TENON_JSON_OBJECT && i < node->len; i++)
        if (is_own(&node->members[i].key) || holds_own(&node->members[i].value))
            return true;
    return false;
}

static tenon_json stripped(tenon_arena *arena, const tenon_json *node)
{
    if (node->type < TENON_JSON_ARRAY)
        return *node;
    tenon_json copy = {.type = node->type};
    for (size_t i = 0; i < node->len; i++) {
        if (node->type == TENON_JSON_ARRAY)
            tenon_json_append(arena, &copy, stripped(arena, &node->items[i]));
        else if (!is_own(&node->members[i].key))
            tenon_json_add(arena, &copy, node->members[i].key,
                           stripped(arena, &node->members[i].value));
    }
    return copy;
}

const tenon_json *tenon_without_own_keywords(tenon_arena *arena, const tenon_json *schema)
{
    tenon_json *copy = holds_own(schema) ? tenon_arena_alloc(arena, sizeof *copy) : NULL;
    if (!copy)
        return schema;
    *copy = stripped(arena, schema);
    return copy;
}
