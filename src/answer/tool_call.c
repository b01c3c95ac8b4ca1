#include "answer/tool_call.h"

#include "answer/lenient.h"
#include "answer/scope.h"
#include "base/ascii.h"
#include "json/builder.h"

bool tenon_names_tool(tenon_str name, const char *tool)
{
    name = tenon_str_trim(name);
    while (name.len > 0 && tenon_ascii_is_in(name.ptr[0], "<[")) {
        const char *end = memchr(name.ptr, name.ptr[0] == '<' ? '>' : ']', name.len);
        if (!end)
            return false;
        name = tenon_str_trim(tenon_str_skip(name, (size_t)(end - name.ptr) + 1));
    }
    size_t len = 0;
    while (len < name.len && !tenon_ascii_is_in(name.ptr[len], "<["))
        len++;
    name = tenon_str_trim((tenon_str){name.ptr, len});
    /* Some templates number their calls, as in functions.NAME:0. */
    for (len = name.len; len > 0 && tenon_ascii_is_digit(name.ptr[len - 1]);)
        len--;
    if (len > 0 && len < name.len && name.ptr[len - 1] == ':')
        name.len = len - 1;
    if (!tenon_str_ends_with(name, tool))
        return false;
    name.len -= strlen(tool);
    return name.len == 0 || tenon_ascii_is_in(name.ptr[name.len - 1], ".:/") ||
           tenon_str_ends_with(name, "__");
}

/* An id, or a type such as "function", says nothing about the answer. */
static bool is_bookkeeping(const tenon_json_member *member)
{
    static const char *const ids[] = {"id", "call_id", "tool_call_id", NULL};
    static const char *const types[] = {"function", "function_call", "tool_use", "tool_call", NULL};
    if (tenon_json_is_text(&member->key, "type"))
        return tenon_json_is_among(&member->value, types);
    return tenon_json_is_among(&member->key, ids) && member->value.type == TENON_JSON_STRING;
}

static bool read_call(tenon_written_call *out, const tenon_json **key, const tenon_json *value)
{
    static const char *const names[] = {"name", "tool", "tool_name", "function", NULL};
    static const char *const arguments[] = {"arguments", "parameters", "args", "input", NULL};
    static const char *const holders[] = {"function", "function_call", "tool_call", "tool_calls",
                                          NULL};
    if (value->type == TENON_JSON_ARRAY && value->len == 1)
        value = value->items;
    if (value->type != TENON_JSON_OBJECT)
        return false;
    const size_t none = value->len;
    size_t inner_at = none;
    size_t name_at = none;
    for (size_t i = 0; i < value->len; i++) {
        const tenon_json_member *member = &value->members[i];
        if (name_at == none && tenon_json_is_among(&member->key, names) &&
            member->value.type == TENON_JSON_STRING)
            name_at = i;
        else if (inner_at == none && (tenon_json_is_among(&member->key, arguments) ||
                                      tenon_json_is_among(&member->key, holders)))
            inner_at = i;
        else if (!is_bookkeeping(member))
            return false;
    }
    if (inner_at == none)
        return false;
    const tenon_json_member *inner = &value->members[inner_at];
    if (!*key)
        *key = &inner->key;
    if (name_at == none)
        return tenon_json_is_among(&inner->key, holders) && read_call(out, key, &inner->value);
    *out = (tenon_written_call){tenon_json_text(&value->members[name_at].value), &inner->value};
    return tenon_json_is_among(&inner->key, arguments);
}

bool tenon_read_written_call(tenon_written_call *out, const tenon_schema *schema,
                             const tenon_json *value)
{
    const tenon_json *outer_key = NULL;
    if (!read_call(out, &outer_key, value))
        return false;
    size_t steps = schema->limits.steps;
    tenon_scope scope = tenon_scope_of_root(schema);
    tenon_scope items = tenon_scope_below(&scope, (tenon_step){0});
    return tenon_scope_key_role(&steps, &scope, tenon_json_text(outer_key)) != TENON_KEY_DECLARED &&
           tenon_scope_key_role(&steps, &items, tenon_json_text(outer_key)) != TENON_KEY_DECLARED;
}
