#include "json/document.h"

#include <strings.h>

#include "base/buf.h"
#include "json/keys.h"
#include "json/reader.h"
#include "json/writer.h"
#include "json/yaml_reader.h"

static bool named_json(const char *name)
{
    const char *extension = name ? strrchr(name, '.') : NULL;
    return extension && strcasecmp(extension, ".json") == 0;
}

static tenon_status check_encoding(const tenon_source *source, tenon_error *err)
{
    tenon_str text = source->text;
    if (tenon_str_starts_with(text, "\xFF\xFE") || tenon_str_starts_with(text, "\xFE\xFF") ||
        (text.len >= 2 && (text.ptr[0] == '\0' || text.ptr[1] == '\0')))
        return tenon_fail_at(err, TENON_ERR_SYNTAX, source, 0,
                             "the file looks like UTF-16: save it as UTF-8");
    size_t valid = tenon_str_utf8_prefix(text);
    if (valid < text.len)
        return tenon_fail_at(err, TENON_ERR_SYNTAX, source, valid,
                             "the file is not valid UTF-8 (byte 0x%02X): save it as UTF-8",
                             (unsigned char)text.ptr[valid]);
    return TENON_OK;
}

tenon_status tenon_document_read(tenon_json *out, tenon_arena *arena, const tenon_source *source,
                                 const tenon_limits *limits, tenon_error *err)
{
    *out = tenon_json_null();
    limits = limits ? limits : &tenon_limits_default;
    tenon_status status = check_encoding(source, err);
    tenon_str content = tenon_str_trim(tenon_str_without_bom(source->text));
    if (status != TENON_OK || content.len == 0)
        return status;

    /* libyaml refuses some JSON (long keys, surrogate pairs), so JSON is tried first. */
    tenon_error fault;
    status = tenon_json_read(out, arena, source->text, limits, &fault);
    if (status == TENON_OK)
        return TENON_OK;
    if (status == TENON_ERR_NOMEM)
        return tenon_fail_nomem(err);
    if (status == TENON_ERR_SYNTAX && !named_json(source->name))
        return tenon_yaml_read(out, arena, source, limits, err);
    return tenon_fail_at(err, status, source, fault.offset, "%s", fault.message);
}

static bool is_known(tenon_str key, const char *const *known)
{
    while (*known && !tenon_str_is(key, *known))
        known++;
    return *known != NULL;
}

static void advise(tenon_buf *out, tenon_str key, const char *const *known)
{
    tenon_suggestion suggestion = {.typed = key};
    for (size_t i = 0; known[i]; i++)
        tenon_suggestion_offer(&suggestion, known[i]);
    if (suggestion.best) {
        tenon_buf_printf(out, "; did you mean \"%s\"?", suggestion.best);
        return;
    }
    for (size_t i = 0; known[i]; i++)
        tenon_buf_printf(out, "%s%s", i == 0 ? "; the keys are " : ", ", known[i]);
}

tenon_status tenon_document_check_keys(const tenon_json *object, const char *const *known,
                                       const char *what, const tenon_source *source,
                                       tenon_status status, tenon_error *err)
{
    for (size_t i = 0; tenon_json_is(object, TENON_JSON_OBJECT) && i < object->len; i++) {
        tenon_str key = tenon_json_key(&object->members[i]);
        if (is_known(key, known))
            continue;
        tenon_buf message = TENON_BUF_INIT;
        tenon_json_write_string(&message, tenon_str_clip(key, 80));
        tenon_buf_printf(&message, " in %s", what);
        advise(&message, key, known);
        tenon_error_set_at(err, status, source, object->members[i].key.offset, "unknown key %s",
                           tenon_buf_str(&message).ptr);
        tenon_buf_release(&message);
        return status;
    }
    return TENON_OK;
}
