#include "gateway/fields.h"

#include "base/base64.h"
#include "config/files.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    SHOWN_BYTES = 60
};

static const gw_field *find_field(const gw_field *fields, const tenon_json *key)
{
    for (; fields && fields->name; fields++) {
        if (tenon_json_is_text(key, fields->name))
            return fields;
    }
    return NULL;
}

bool gw_check_fields(gw_exchange *exchange, const tenon_json *object, const gw_field *fields,
                     const gw_field *more)
{
    tenon_arena *arena = &exchange->arena;
    for (size_t i = 0; object && i < object->len; i++) {
        const tenon_json_member *member = &object->members[i];
        const gw_field *field = find_field(fields, &member->key);
        field = field ? field : find_field(more, &member->key);
        if (member->value.type == TENON_JSON_NULL || (field && !field->only))
            continue;
        if (!field)
            return gw_refuse_param(exchange, "unsupported_parameter", member->key.text,
                                   "tenon cannot honour the parameter %s; leave it out",
                                   tenon_json_excerpt(arena, &member->key, SHOWN_BYTES));
        tenon_json only = tenon_json_parse_or_null(arena, tenon_str_of(field->only));
        if (!tenon_json_equal(&only, &member->value, arena))
            return gw_refuse_param(exchange, "unsupported_parameter", field->name,
                                   "tenon cannot honour %s unless it is %s; leave it out",
                                   field->name, field->only);
    }
    return true;
}

bool gw_read_field(const tenon_json **out, gw_exchange *exchange, const tenon_json *object,
                   const char *path, tenon_json_type type)
{
    const tenon_json wanted = {.type = (uint8_t)type};
    *out = tenon_json_at_path(object, path);
    return !*out || (*out)->type == type ||
           gw_refuse_param(exchange, "invalid_type", path, "%s must be a JSON %s, not %s", path,
                           tenon_json_type_name(&wanted),
                           tenon_json_excerpt(&exchange->arena, *out, SHOWN_BYTES));
}

bool gw_read_common(gw_request *req)
{
    const tenon_json *stream;
    const tenon_json *vars;
    const tenon_json *context = tenon_json_at_path(&req->body, "context");
    if (!gw_read_field(&stream, req->exchange, &req->body, "stream", TENON_JSON_BOOLEAN) ||
        !gw_read_field(&vars, req->exchange, &req->body, "vars", TENON_JSON_OBJECT))
        return false;
    req->stream = tenon_json_is_true(stream);
    if (vars)
        req->spec.vars = tenon_json_merge(req->arena, &req->spec.vars, vars);
    /* The operator's --context wins, since rules may trust it. */
    if (context)
        req->spec.context = req->spec.context ? req->spec.context : context;
    return true;
}

bool gw_attach(gw_request *req, const char *param, const tenon_json *name, const tenon_json *data)
{
    static const tenon_str marker = {";base64,", sizeof ";base64," - 1};
    tenon_str text = tenon_json_text(data);
    const char *at = tenon_str_starts_with(text, "data:") ? tenon_str_find(text, marker) : NULL;
    if (at)
        text = tenon_str_skip(text, (size_t)(at - text.ptr) + marker.len);
    tenon_str bytes = tenon_base64_decode(req->arena, text);
    const char *media_type = tenon_media_type(bytes);
    if (!media_type)
        return gw_refuse_param(
            req->exchange, "invalid_attachment", param,
            "a file must be a PNG, JPEG, GIF, WebP or PDF, sent inline as base64 "
            "or a data: URL; tenon fetches no URL, path or file id");
    const char *given = tenon_json_cstr(name);
    tenon_attachment *slot = TENON_PUSH(req->arena, &req->spec.attachments);
    if (slot)
        *slot = (tenon_attachment){given && *given ? given : "attachment", media_type, bytes, NULL};
    return slot != NULL;
}
