/* Reads data/signals.yaml and the `signals` of the user's file. */
#include "catalog/signals.h"

#include "catalog/internal.h"

static tenon_status read_text(void *field, const tenon_settings_reader *reader,
                              const tenon_setting *setting, const tenon_json *value)
{
    tenon_status status = tenon_setting_text(field, reader, setting, value);
    if (status == TENON_OK && tenon_str_trim(tenon_json_text(value)).len == 0)
        return tenon_settings_fail(reader, value, "%s must not be empty", setting->key);
    return status;
}

/* A lone value stands for a list of one, and a key left empty for a list of none. */
static tenon_json as_list(tenon_arena *arena, const tenon_json *value)
{
    tenon_json list = value->type == TENON_JSON_ARRAY ? *value : tenon_json_array();
    if (value->type != TENON_JSON_ARRAY && value->type != TENON_JSON_NULL)
        tenon_json_append(arena, &list, *value);
    return list;
}

/* Appends to the array in `field`. */
static tenon_status add_texts(void *field, const tenon_settings_reader *reader,
                              const tenon_setting *setting, const tenon_json *value)
{
    tenon_json *all = field;
    tenon_json list = as_list(reader->arena, value);
    tenon_status status = TENON_OK;
    all->type = TENON_JSON_ARRAY;
    for (size_t i = 0; status == TENON_OK && i < list.len; i++) {
        const char *text;
        status = read_text(&text, reader, setting, &list.items[i]);
        tenon_json_append(reader->arena, all, list.items[i]);
    }
    return status;
}

static tenon_status add_markers(void *field, const tenon_settings_reader *reader,
                                const tenon_setting *setting, const tenon_json *value)
{
    static const tenon_setting keys[] = {
        {.key = "open", .read = read_text, .offset = offsetof(tenon_reasoning_marker, open)},
        {.key = "close", .read = read_text, .offset = offsetof(tenon_reasoning_marker, close)},
        {0},
    };
    tenon_reasoning_markers *markers = field;
    tenon_json list = as_list(reader->arena, value);
    for (size_t i = 0; i < list.len; i++) {
        tenon_reasoning_marker *marker = TENON_PUSH(reader->arena, markers);
        if (!marker)
            return tenon_fail_nomem(reader->err);
        tenon_status status =
            tenon_settings_read(marker, reader, keys, &list.items[i], "a reasoning marker");
        if (status != TENON_OK)
            return status;
        if (!marker->open || !marker->close)
            return tenon_settings_fail(reader, &list.items[i],
                                       "each of %s needs both open and close", setting->key);
    }
    return TENON_OK;
}

#define SIGNAL(field) .key = #field, .offset = offsetof(tenon_signals, field)

static const tenon_setting signal_settings[] = {
    {SIGNAL(reasoning_markers), .read = add_markers},
    {SIGNAL(control_tokens), .read = add_texts},
    {SIGNAL(refusal_phrases), .read = add_texts},
    {0},
};

tenon_status tenon_signals_read(tenon_signals *signals, const tenon_settings_reader *reader,
                                const tenon_json *built_in, const tenon_json *user)
{
    tenon_status status = tenon_settings_read(signals, reader, signal_settings, user, "signals");
    return status ? status
                  : tenon_settings_read(signals, reader, signal_settings, built_in, "signals");
}
