/* Text in and out: decoded, escaped, or written as JSON. */
#include <tenon/tenon.h>

#include "base/visible.h"
#include "client/client.h"
#include "config/files.h"
#include "convert/table.h"
#include "json/writer.h"

static tenon_status copy_out(char **out, tenon_str text, tenon_error *err)
{
    *out = strndup(text.ptr, text.len);
    return *out ? TENON_OK : tenon_fail_nomem(err);
}

static tenon_status hand_over(char **out, tenon_buf *text, tenon_error *err)
{
    *out = NULL;
    tenon_status status = tenon_buf_check(text, "the text", err);
    if (status == TENON_OK)
        status = copy_out(out, tenon_buf_str(text), err);
    tenon_buf_release(text);
    return status;
}

tenon_status tenon_value_json(char **out, const tenon_value *value, int indented, tenon_error *err)
{
    tenon_buf text = TENON_BUF_INIT;
    (indented ? tenon_json_write_pretty : tenon_json_write)(&text, (const tenon_json *)value);
    return hand_over(out, &text, err);
}

tenon_status tenon_text_decode(char **out, const char *name, const void *bytes, size_t len,
                               tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_str text;
    *out = NULL;
    tenon_status status = tenon_text_from_bytes(&text, &arena, name, (tenon_str){bytes, len}, err);
    if (status == TENON_OK)
        status = copy_out(out, text, err);
    tenon_arena_release(&arena);
    return status;
}

tenon_status tenon_client_read_rows(char **out, tenon_client *client, const char *name,
                                    const void *bytes, size_t len, const char *sheet,
                                    const char *encoding, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_table_source source = {
        .config = tenon_client_config(client), .name = name, .encoding = encoding, .sheet = sheet};
    tenon_str text;
    *out = NULL;
    tenon_status status = tenon_table_text(&text, &arena, &source, (tenon_str){bytes, len}, err);
    if (source.notice)
        tenon_client_notify(client, source.notice);
    if (status == TENON_OK)
        status = tenon_text_from_bytes(&text, &arena, name, text, err);
    if (status == TENON_OK)
        status = copy_out(out, text, err);
    tenon_arena_release(&arena);
    return status;
}

tenon_status tenon_text_escape(char **out, tenon_escape how, const char *text, size_t len,
                               tenon_error *err)
{
    tenon_buf safe = TENON_BUF_INIT;
    if (how == TENON_ESCAPE_JSON)
        tenon_json_write_string(&safe, (tenon_str){text, len});
    else
        tenon_buf_add_visible(&safe, (tenon_str){text, len}, how == TENON_ESCAPE_TEXT);
    return hand_over(out, &safe, err);
}
