#include "json/value.h"

#include "json/keys.h"

const char *tenon_json_cstr(const tenon_json *node)
{
    return tenon_json_is(node, TENON_JSON_STRING) ? node->text : NULL;
}

bool tenon_json_is_text(const tenon_json *node, const char *text)
{
    return tenon_json_is(node, TENON_JSON_STRING) && tenon_str_is(tenon_json_text(node), text);
}

bool tenon_json_is_true(const tenon_json *node)
{
    return tenon_json_is(node, TENON_JSON_BOOLEAN) && node->len != 0;
}

size_t tenon_json_count(const tenon_json *array)
{
    return tenon_json_is(array, TENON_JSON_ARRAY) ? array->len : 0;
}

const tenon_json *tenon_json_at(const tenon_json *array, size_t index)
{
    return index < tenon_json_count(array) ? &array->items[index] : NULL;
}

const tenon_json *tenon_json_get(const tenon_json *object, const char *key)
{
    return tenon_json_find(object, tenon_str_of(key));
}

/* The index of the key, or the number of members if the object has no such key. */
static size_t index_of(const tenon_json *object, tenon_str key)
{
    size_t i = 0;
    while (i < object->len && !tenon_str_equal(tenon_json_key(&object->members[i]), key))
        i++;
    return i;
}

const tenon_json *tenon_json_find(const tenon_json *object, tenon_str key)
{
    if (!tenon_json_is(object, TENON_JSON_OBJECT))
        return NULL;
    size_t index = index_of(object, key);
    return index < object->len ? &object->members[index].value : NULL;
}

const char *tenon_json_type_name(const tenon_json *node)
{
    static const char *const names[] = {
        [TENON_JSON_NULL] = "null",     [TENON_JSON_BOOLEAN] = "boolean",
        [TENON_JSON_NUMBER] = "number", [TENON_JSON_STRING] = "string",
        [TENON_JSON_ARRAY] = "array",   [TENON_JSON_OBJECT] = "object",
    };
    return names[node ? node->type : TENON_JSON_NULL];
}

static tenon_json with_text(tenon_json_type type, tenon_str text)
{
    return (tenon_json){.type = (uint8_t)type, .len = (uint32_t)text.len, .text = text.ptr};
}

/* A failed allocation leaves the text empty. That is not valid JSON, so use 0. */
static tenon_json number_or_zero(tenon_str text)
{
    return with_text(TENON_JSON_NUMBER, text.len > 0 ? text : TENON_STR("0"));
}

tenon_json tenon_json_integer(tenon_arena *arena, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    size_t start = sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do
        digits[--start] = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    if (value < 0)
        digits[--start] = '-';
    return tenon_json_number(arena, (tenon_str){digits + start, sizeof digits - start});
}

tenon_json tenon_json_number(tenon_arena *arena, tenon_str text)
{
    return number_or_zero(tenon_arena_copy(arena, text));
}

tenon_json tenon_json_string(tenon_arena *arena, tenon_str text)
{
    return with_text(TENON_JSON_STRING, tenon_arena_copy(arena, text));
}

/* Make `container` own its children, with room for `extra` more. */
static bool reserve(tenon_arena *arena, tenon_json *container, size_t extra)
{
    size_t count = container->len;
    if (container->capacity > 0 && count + extra <= container->capacity)
        return true;
    size_t size =
        container->type == TENON_JSON_OBJECT ? sizeof(tenon_json_member) : sizeof(tenon_json);
    size_t capacity = count < 4 ? 4 : count + count / 2 + extra;
    tenon_json *children = tenon_arena_alloc(arena, capacity * size);
    if (!children)
        return false;
    if (count > 0)
        memcpy(children, container->items, count * size);
    container->items = children;
    container->capacity = (uint32_t)capacity;
    return true;
}

void tenon_json_append(tenon_arena *arena, tenon_json *array, tenon_json item)
{
    if (reserve(arena, array, 1))
        array->items[array->len++] = item;
}

void tenon_json_add(tenon_arena *arena, tenon_json *object, tenon_json key, tenon_json value)
{
    if (reserve(arena, object, 1))
        object->members[object->len++] = (tenon_json_member){key, value};
}

void tenon_json_set(tenon_arena *arena, tenon_json *object, const char *key, tenon_json value)
{
    size_t index = index_of(object, tenon_str_of(key));
    if (index == object->len)
        tenon_json_add(arena, object, tenon_json_literal(key), value);
    else if (reserve(arena, object, 0))
        object->members[index].value = value;
}

static tenon_json copy_container(tenon_arena *arena, const tenon_json *node)
{
    tenon_json copy = {.type = node->type};
    if (node->len == 0)
        return copy;
    if (node->type == TENON_JSON_ARRAY) {
        copy.items = tenon_arena_alloc(arena, node->len * sizeof *copy.items);
        for (; copy.items && copy.len < node->len; copy.len++)
            copy.items[copy.len] = tenon_json_copy(arena, &node->items[copy.len]);
        return copy;
    }
    copy.members = tenon_arena_alloc(arena, node->len * sizeof *copy.members);
    for (; copy.members && copy.len < node->len; copy.len++) {
        copy.members[copy.len].key = tenon_json_copy(arena, &node->members[copy.len].key);
        copy.members[copy.len].value = tenon_json_copy(arena, &node->members[copy.len].value);
    }
    return copy;
}

tenon_json tenon_json_copy(tenon_arena *arena, const tenon_json *node)
{
    if (!node)
        return tenon_json_null();
    tenon_json copy = *node;
    if (node->type == TENON_JSON_STRING)
        copy = tenon_json_string(arena, tenon_json_text(node));
    else if (node->type == TENON_JSON_NUMBER)
        copy = tenon_json_number(arena, tenon_json_text(node));
    else if (node->type == TENON_JSON_ARRAY || node->type == TENON_JSON_OBJECT)
        copy = copy_container(arena, node);
    copy.offset = node->offset;
    copy.flags = node->flags & (uint8_t)~TENON_JSON_PADDED;
    return copy;
}

static tenon_json shared(const tenon_json *node)
{
    tenon_json view = node ? *node : tenon_json_null();
    view.capacity = 0;
    return view;
}

tenon_json tenon_json_merge(tenon_arena *arena, const tenon_json *base, const tenon_json *over)
{
    if (!tenon_json_is(base, TENON_JSON_OBJECT) || !tenon_json_is(over, TENON_JSON_OBJECT))
        return shared(over ? over : base);
    tenon_json merged = shared(base);
    for (size_t i = 0; i < over->len; i++) {
        const tenon_json_member *member = &over->members[i];
        size_t index = index_of(base, tenon_json_key(member));
        if (index == base->len)
            tenon_json_add(arena, &merged, member->key, shared(&member->value));
        else if (reserve(arena, &merged, 0))
            merged.members[index].value =
                tenon_json_merge(arena, &base->members[index].value, &member->value);
    }
    return merged;
}
