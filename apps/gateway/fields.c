#include "gateway/fields.h"

#include <stdlib.h>

#include "base/base64.h"
#include "client/messages.h"
#include "config/files.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    SHOWN_BYTES = 60
};

bool gw_check_fields(gw_exchange *exchange, const tenon_json *object, const char *const *names)
{
    for (size_t i = 0; object && i < object->len; i++) {
        const tenon_json_member *member = &object->members[i];
        if (member->value.type != TENON_JSON_NULL && !tenon_json_is_among(&member->key, names))
            return gw_refuse_param(exchange, "unsupported_parameter", member->key.text,
                                   "tenon cannot honour the parameter %s; leave it out",
                                   tenon_json_excerpt(&exchange->arena, &member->key, SHOWN_BYTES));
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

bool gw_read_messages(gw_request *req, const char *param, const size_t *origins)
{
    tenon_error error;
    tenon_status status = tenon_messages_read(&req->spec, req->arena, param, req->messages, &error);
    req->arena->failed |= status == TENON_ERR_NOMEM;
    if (status == TENON_OK || req->arena->failed)
        return !req->arena->failed;
    const char *code =
        tenon_json_is(req->messages, TENON_JSON_ARRAY) ? "invalid_value" : "invalid_type";
    char *rest = error.message + strlen(param);
    if (*rest != '[')
        return gw_refuse_param(req->exchange, code, param, "%s", error.message);
    size_t index = strtoul(rest + 1, &rest, 10);
    if (tenon_str_starts_with(tenon_str_of(rest), "] has a file that cannot"))
        code = "invalid_attachment";
    return gw_refuse_param(req->exchange, code, param, "%s[%zu%s", param,
                           origins ? origins[index] : index, rest);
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
    const char *given = tenon_json_cstr(name);
    bool is_document = !media_type && bytes.len > 0 &&
                       req->exchange->contracts->config->gateway.convert &&
                       tenon_file_kind_of(given ? given : "", bytes) != TENON_FILE_OTHER;
    if (!media_type && !is_document)
        return gw_refuse_param(
            req->exchange, "invalid_attachment", param,
            "a file must be a PNG, JPEG, GIF, WebP or PDF, sent inline as base64 "
            "or a data: URL; tenon fetches no URL, path or file id");
    tenon_attachment *slot =
        TENON_PUSH(req->arena, is_document ? &req->spec.documents : &req->spec.attachments);
    if (slot)
        *slot = (tenon_attachment){.name = given && *given ? given : "attachment",
                                   .media_type = media_type,
                                   .bytes = bytes};
    return slot != NULL;
}
