#include "json/builder.h"

#include "json/number.h"
#include "json/reader.h"

tenon_json tenon_json_object_of(tenon_arena *arena, const tenon_json_field *members,
                                bool keeps_nulls)
{
    tenon_json object = tenon_json_object();
    size_t count = 0;
    while (members[count].key)
        count++;
    object.members = tenon_arena_alloc(arena, count * sizeof *object.members);
    object.capacity = object.members ? (uint32_t)count : 0;
    for (size_t i = 0; i < object.capacity; i++) {
        if (keeps_nulls || members[i].value.type != TENON_JSON_NULL)
            object.members[object.len++] =
                (tenon_json_member){tenon_json_literal(members[i].key), members[i].value};
    }
    return object;
}

void tenon_json_put_unless_null(tenon_arena *arena, tenon_json *object, const char *key,
                                tenon_json value)
{
    if (value.type != TENON_JSON_NULL)
        tenon_json_set(arena, object, key, value);
}

tenon_json tenon_json_array_of_one(tenon_arena *arena, tenon_json item)
{
    tenon_json list = tenon_json_array();
    tenon_json_append(arena, &list, item);
    return list;
}

const tenon_json *tenon_json_at_path(const tenon_json *node, const char *path)
{
    while (node && *path) {
        size_t len = strcspn(path, ".");
        node = tenon_json_find(node, (tenon_str){path, len});
        path += path[len] ? len + 1 : len;
    }
    return tenon_json_is(node, TENON_JSON_NULL) ? NULL : node;
}

bool tenon_json_array_has_text(const tenon_json *array, const char *text)
{
    for (size_t i = 0; i < tenon_json_count(array); i++) {
        if (tenon_json_is_text(tenon_json_at(array, i), text))
            return true;
    }
    return false;
}

bool tenon_json_is_among(const tenon_json *node, const char *const *texts)
{
    while (*texts && !tenon_json_is_text(node, *texts))
        texts++;
    return *texts != NULL;
}

double tenon_json_double_or(const tenon_json *node, double absent)
{
    double number;
    return tenon_json_to_double(&number, node) ? number : absent;
}

tenon_json tenon_json_parse_or_null(tenon_arena *arena, tenon_str text)
{
    tenon_json value;
    tenon_status status = tenon_json_read(&value, arena, text, &tenon_limits_default, NULL);
    if (status == TENON_ERR_NOMEM)
        arena->failed = true;
    return status == TENON_OK ? value : tenon_json_null();
}
