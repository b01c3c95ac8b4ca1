#include "config/converters.h"

#include "json/builder.h"
#include "json/document.h"

static bool is_command(const tenon_json *value)
{
    bool all_words = value->type == TENON_JSON_ARRAY;
    for (size_t i = 0; all_words && i < value->len; i++)
        all_words =
            value->items[i].type == TENON_JSON_STRING || value->items[i].type == TENON_JSON_NUMBER;
    return all_words || value->type == TENON_JSON_STRING;
}

static tenon_status read_converter(tenon_converter_setting *out, tenon_arena *arena,
                                   const tenon_json *value, const char *kind,
                                   const tenon_source *source, tenon_error *err)
{
    const char *setting = tenon_arena_printf(arena, "converters.%s", kind);
    tenon_error cause;
    out->off = value->type == TENON_JSON_BOOLEAN && !tenon_json_is_true(value);
    if (out->off)
        return TENON_OK;
    if (!is_command(value))
        return tenon_fail_at(err, TENON_ERR_CONFIG, source, value->offset,
                             "%s must be a command, as text or a list of words, or false", setting);
    tenon_status status = tenon_command_read(&out->command, arena, value, setting, &cause);
    if (status != TENON_OK)
        return tenon_fail_at(err, status, source, value->offset, "%s", cause.message);
    /* A relative path must not find a program among the documents. */
    const char *slash = strrchr(source->name, '/');
    if (slash)
        out->command.folder =
            tenon_arena_printf(arena, "%.*s/", (int)(slash - source->name), source->name);
    return tenon_arena_check(arena, err);
}

tenon_status tenon_config_converters(tenon_converter_setting *out, tenon_arena *arena,
                                     const tenon_json *section, const tenon_source *source,
                                     tenon_error *err)
{
    if (!section || section->type == TENON_JSON_NULL)
        return TENON_OK;
    if (section->type != TENON_JSON_OBJECT)
        return tenon_fail_at(err, TENON_ERR_CONFIG, source, section->offset,
                             "converters must be a map from kinds of file to commands");
    const char *keys[TENON_FILE_KINDS] = {0};
    tenon_status status = TENON_OK;
    for (int kind = TENON_FILE_PDF; status == TENON_OK && kind < TENON_FILE_KINDS; kind++) {
        const char *name = keys[kind - TENON_FILE_PDF] =
            tenon_file_kind_name((tenon_file_kind)kind);
        const tenon_json *value = tenon_json_at_path(section, name);
        if (value)
            status = read_converter(&out[kind], arena, value, name, source, err);
    }
    return status == TENON_OK ? tenon_document_check_keys(section, keys, "converters", source,
                                                          TENON_ERR_CONFIG, err)
                              : status;
}
