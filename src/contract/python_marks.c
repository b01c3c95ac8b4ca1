#include "contract/python_marks.h"

/* python/tenon/_schema.py writes all of these. CHANGED names the keyword that it changed. */
#define CHANGED "x-tenon-changed"
#define NUMERAL "^[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([eE][+-]?[0-9]+)?$"
#define LONGEST_DURATION "64"

static bool is_numeral(const tenon_json *node)
{
    return node->len == 3 && tenon_json_is_true(tenon_json_get(node, "x-tenon-decimal")) &&
           tenon_json_is_text(tenon_json_get(node, "pattern"), NUMERAL);
}

static bool is_added(const tenon_json *node, tenon_str key, const tenon_json *value)
{
    if (tenon_str_is(key, "x-tenon-default"))
        return tenon_json_is_true(value) || (value->type >= TENON_JSON_ARRAY && value->len == 0);
    if (tenon_str_is(key, "x-tenon-unicode"))
        return tenon_json_is_true(value);
    if (tenon_str_is(key, "maxLength"))
        return tenon_json_is_text(tenon_json_get(node, CHANGED), "maxLength") &&
               tenon_str_is(tenon_json_text(value), LONGEST_DURATION);
    if (tenon_str_is(key, "pattern") || tenon_str_is(key, "x-tenon-decimal"))
        return is_numeral(node);
    return tenon_str_is(key, CHANGED) && value->type == TENON_JSON_STRING;
}

/* The flags of a compiled pattern are written at its start, as in "(?im)". */
static tenon_json without_flags(const tenon_json *pattern)
{
    const char *text = tenon_json_cstr(pattern);
    if (!text || strncmp(text, "(?", 2) != 0)
        return *pattern;
    size_t end = 2 + strspn(text + 2, "ims");
    tenon_json rest = tenon_json_literal(text[end] == ')' ? text + end + 1 : text);
    rest.len = pattern->len - (uint32_t)(rest.text - text);
    return rest;
}

/* `member` is part of a copy, so it may be written to. */
static void undo_change(tenon_json_member *member)
{
    tenon_json *value = &member->value;
    uint32_t count = value->type == TENON_JSON_OBJECT ? value->len : 0;
    if (tenon_json_is_text(&member->key, "anyOf")) {
        member->key = tenon_json_literal("oneOf");
    } else if (tenon_json_is_text(&member->key, "pattern")) {
        *value = without_flags(value);
    } else if (tenon_json_is_text(&member->key, "patternProperties")) {
        for (uint32_t i = 0; i < count; i++)
            value->members[i].key = without_flags(&value->members[i].key);
    } else if (tenon_json_is_text(&member->key, "properties")) {
        /* The other names of the fields come last, and are forbidden. */
        for (; count > 0; value->len = --count) {
            const tenon_json *last = &value->members[count - 1].value;
            if (last->type != TENON_JSON_BOOLEAN || tenon_json_is_true(last))
                break;
        }
    }
}

tenon_json tenon_without_python_marks(tenon_arena *arena, const tenon_json *node)
{
    if (node->type < TENON_JSON_ARRAY)
        return *node;
    tenon_json copy = {.type = node->type};
    for (size_t i = 0; i < tenon_json_count(node); i++)
        tenon_json_append(arena, &copy, tenon_without_python_marks(arena, &node->items[i]));
    if (node->type == TENON_JSON_ARRAY)
        return copy;
    const char *changed = tenon_json_cstr(tenon_json_get(node, CHANGED));
    for (size_t i = 0; i < node->len; i++) {
        tenon_json_member member = node->members[i];
        if (is_added(node, tenon_json_text(&member.key), &member.value))
            continue;
        member.value = tenon_without_python_marks(arena, &member.value);
        if (changed && tenon_json_is_text(&member.key, changed))
            undo_change(&member);
        tenon_json_add(arena, &copy, member.key, member.value);
    }
    return copy;
}
