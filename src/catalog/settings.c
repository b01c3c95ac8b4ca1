/* Maps of settings into structs, driven by tables, with a position for each mistake. */
#include <float.h>
#include <limits.h>

#include "base/ascii.h"
#include "base/buf.h"
#include "catalog/internal.h"
#include "json/document.h"
#include "json/number.h"

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

enum {
    MOST_SETTINGS = 64,
    SHORTEST_KEY = 32, /* of the API keys that could pass for a variable's name */
};

static bool made_of(tenon_str text, const char *characters)
{
    return text.len > 0 && strspn(text.ptr, characters) == text.len;
}

static bool is_cleared(const tenon_setting *setting, const tenon_json *value)
{
    return setting->nullable && value->type == TENON_JSON_NULL;
}

static tenon_status keep(void *field, const tenon_settings_reader *reader, tenon_json value)
{
    tenon_json *kept = tenon_arena_alloc(reader->arena, sizeof *kept);
    if (!kept)
        return tenon_fail_nomem(reader->err);
    *kept = value;
    *(const tenon_json **)field = kept;
    return TENON_OK;
}

tenon_status tenon_setting_flag(void *field, const tenon_settings_reader *reader,
                                const tenon_setting *setting, const tenon_json *value)
{
    if (value->type != TENON_JSON_BOOLEAN)
        return tenon_settings_fail(reader, value, "%s must be true or false", setting->key);
    *(bool *)field = tenon_json_is_true(value);
    return TENON_OK;
}

tenon_status tenon_setting_count(void *field, const tenon_settings_reader *reader,
                                 const tenon_setting *setting, const tenon_json *value)
{
    int64_t count;
    if (!tenon_json_to_int64(&count, value) || count < 0 || count > INT_MAX)
        return tenon_settings_fail(reader, value, "%s must be a whole number from 0 to %d",
                                   setting->key, INT_MAX);
    *(int *)field = (int)count;
    return TENON_OK;
}

tenon_status tenon_setting_amount(void *field, const tenon_settings_reader *reader,
                                  const tenon_setting *setting, const tenon_json *value)
{
    double amount;
    if (!tenon_json_to_double(&amount, value) || amount < 0 || amount > FLT_MAX)
        return tenon_settings_fail(reader, value, "%s must be a number, 0 or more, such as 0.25",
                                   setting->key);
    *(double *)field = amount;
    return TENON_OK;
}

static tenon_status check_choice(const tenon_settings_reader *reader, const tenon_setting *setting,
                                 const tenon_json *value)
{
    for (const char *const *choice = setting->choices; *choice; choice++) {
        if (tenon_json_is_text(value, *choice))
            return TENON_OK;
    }
    tenon_buf list = TENON_BUF_INIT;
    for (const char *const *choice = setting->choices; *choice; choice++)
        tenon_buf_printf(&list, "%s%s", choice == setting->choices ? "" : ", ", *choice);
    const char *choices = tenon_buf_finish(&list, reader->arena).ptr;
    return tenon_settings_fail(reader, value, "%s takes %s, not \"%s\"", setting->key, choices,
                               value->text);
}

static tenon_status check_text(const tenon_settings_reader *reader, const tenon_setting *setting,
                               const tenon_json *value)
{
    if (value->type != TENON_JSON_STRING)
        return tenon_settings_fail(reader, value, "%s must be text, but this is of type %s",
                                   setting->key, tenon_json_type_name(value));
    if (!tenon_is_one_line(tenon_json_text(value)))
        return tenon_settings_fail(reader, value, "%s must be one line of text", setting->key);
    return setting->choices ? check_choice(reader, setting, value) : TENON_OK;
}

tenon_status tenon_setting_text(void *field, const tenon_settings_reader *reader,
                                const tenon_setting *setting, const tenon_json *value)
{
    *(const char **)field = tenon_json_cstr(value);
    return is_cleared(setting, value) ? TENON_OK : check_text(reader, setting, value);
}

tenon_status tenon_setting_texts(void *field, const tenon_settings_reader *reader,
                                 const tenon_setting *setting, const tenon_json *value)
{
    if (is_cleared(setting, value)) {
        *(const tenon_json **)field = NULL;
        return TENON_OK;
    }
    tenon_json list = *value;
    if (value->type != TENON_JSON_ARRAY) {
        list = tenon_json_array();
        tenon_json_append(reader->arena, &list, *value);
    }
    tenon_status status = keep(field, reader, list);
    for (size_t i = 0; status == TENON_OK && i < list.len; i++)
        status = check_text(reader, setting, &list.items[i]);
    return status;
}

tenon_status tenon_setting_body(void *field, const tenon_settings_reader *reader,
                                const tenon_setting *setting, const tenon_json *value)
{
    const tenon_json **body = field;
    if (value->type == TENON_JSON_NULL) {
        *body = NULL;
        return TENON_OK;
    }
    tenon_status status = tenon_settings_check_map(reader, value, setting->key);
    return status ? status : keep(field, reader, tenon_json_merge(reader->arena, *body, value));
}

/* The message never repeats the value, which may be a key pasted in the wrong place. */
static tenon_status check_variable(const tenon_settings_reader *reader,
                                   const tenon_setting *setting, const tenon_json *value)
{
    tenon_str name = tenon_json_text(value);
    if (value->type == TENON_JSON_STRING && made_of(name, UPPER LOWER DIGITS "_") &&
        (name.len < SHORTEST_KEY || !strpbrk(name.ptr, LOWER)))
        return TENON_OK;
    return tenon_settings_fail(reader, value,
                               "%s must be the name of an environment variable, such as "
                               "ACME_API_KEY, with no \"$\", and never its value",
                               setting->key);
}

tenon_status tenon_setting_variable(void *field, const tenon_settings_reader *reader,
                                    const tenon_setting *setting, const tenon_json *value)
{
    *(const char **)field = tenon_json_cstr(value);
    return is_cleared(setting, value) ? TENON_OK : check_variable(reader, setting, value);
}

tenon_status tenon_setting_variables(void *field, const tenon_settings_reader *reader,
                                     const tenon_setting *setting, const tenon_json *value)
{
    tenon_status status = tenon_setting_texts(field, reader, setting, value);
    const tenon_json *names = *(const tenon_json **)field;
    for (size_t i = 0; status == TENON_OK && i < tenon_json_count(names); i++)
        status = check_variable(reader, setting, tenon_json_at(names, i));
    return status;
}

tenon_status tenon_setting_headers(void *field, const tenon_settings_reader *reader,
                                   const tenon_setting *setting, const tenon_json *value)
{
    tenon_json headers = tenon_json_object();
    tenon_status status = tenon_settings_check_map(reader, value, setting->key);
    for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(value); i++) {
        const tenon_json *name = &value->members[i].key;
        tenon_json text = value->members[i].value;
        if (!made_of(tenon_json_text(name), UPPER LOWER DIGITS "!#$%&'*+-.^_`|~"))
            return tenon_settings_fail(reader, name, "this is not the name of an HTTP header");
        if (text.type == TENON_JSON_NUMBER)
            text = tenon_json_string(reader->arena, tenon_json_text(&text));
        else if (text.type == TENON_JSON_BOOLEAN)
            text = tenon_json_literal(tenon_json_is_true(&text) ? "true" : "false");
        else if (text.type != TENON_JSON_STRING || !tenon_is_one_line(tenon_json_text(&text)))
            return tenon_settings_fail(reader, &text, "the header %s must be one line of text",
                                       name->text);
        tenon_json_add(reader->arena, &headers, *name, text);
    }
    return status ? status : keep(field, reader, headers);
}

tenon_status tenon_settings_check_map(const tenon_settings_reader *reader, const tenon_json *json,
                                      const char *what)
{
    if (!json || json->type == TENON_JSON_OBJECT || json->type == TENON_JSON_NULL)
        return TENON_OK;
    return tenon_settings_fail(reader, json,
                               "%s must be a map of \"key: value\" lines, but this is of type %s",
                               what, tenon_json_type_name(json));
}

static tenon_status refuse_unknown_key(const tenon_settings_reader *reader,
                                       const tenon_setting *table, const tenon_json *json,
                                       const char *what)
{
    const char *known[MOST_SETTINGS + 1] = {0};
    for (size_t i = 0; i < MOST_SETTINGS && table[i].key; i++)
        known[i] = table[i].key;
    return tenon_document_check_keys(json, known, what, reader->source, TENON_ERR_CONFIG,
                                     reader->err);
}

tenon_status tenon_settings_read(void *target, const tenon_settings_reader *reader,
                                 const tenon_setting *table, const tenon_json *json,
                                 const char *what)
{
    tenon_status status = tenon_settings_check_map(reader, json, what);
    for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(json); i++) {
        const tenon_json_member *member = &json->members[i];
        const tenon_setting *setting = table;
        while (setting->key && !tenon_json_is_text(&member->key, setting->key))
            setting++;
        if (!setting->key)
            return refuse_unknown_key(reader, table, json, what);
        if (setting->read)
            status =
                setting->read((char *)target + setting->offset, reader, setting, &member->value);
    }
    return status;
}
