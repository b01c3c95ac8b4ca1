#include <stdlib.h>

#include <tenon/tenon.h>

#include "json/number.h"
#include "json/pointer.h"
#include "json/reader.h"

/* A tenon_value is really a tenon_json. A root is stored with its arena, so that it can be
 * freed. */
typedef struct parsed {
    tenon_json root;
    tenon_arena arena;
} parsed;

static const tenon_json *node_of(const tenon_value *value)
{
    return (const tenon_json *)value;
}

tenon_status tenon_value_parse(tenon_value **out, const char *json, size_t len, tenon_error *err)
{
    const tenon_source source = {"JSON", {json, len}};
    tenon_error syntax;
    parsed *made = calloc(1, sizeof *made);
    *out = NULL;
    if (!made)
        return tenon_fail_nomem(err);
    tenon_status status =
        tenon_json_read(&made->root, &made->arena, source.text, &tenon_limits_default, &syntax);
    if (status != TENON_OK) {
        tenon_value_free((tenon_value *)made);
        return tenon_fail_at(err, status, &source, syntax.offset, "%s", syntax.message);
    }
    *out = (tenon_value *)made;
    return TENON_OK;
}

void tenon_value_free(tenon_value *value)
{
    if (value)
        tenon_arena_release(&((parsed *)value)->arena);
    free(value);
}

const tenon_value *tenon_value_find(const tenon_value *value, const char *pointer)
{
    return (const tenon_value *)tenon_json_pointer_resolve(node_of(value), tenon_str_of(pointer));
}

size_t tenon_value_count(const tenon_value *array)
{
    return tenon_json_count(node_of(array));
}

const tenon_value *tenon_value_at(const tenon_value *array, size_t index)
{
    return (const tenon_value *)tenon_json_at(node_of(array), index);
}

const char *tenon_value_text(const tenon_value *value, size_t *len)
{
    const char *text = tenon_json_cstr(node_of(value));
    if (len)
        *len = text ? node_of(value)->len : 0;
    return text;
}

double tenon_value_number(const tenon_value *value, double absent)
{
    double number;
    return tenon_json_to_double(&number, node_of(value)) ? number : absent;
}

int tenon_value_is_true(const tenon_value *value)
{
    return tenon_json_is_true(node_of(value));
}
