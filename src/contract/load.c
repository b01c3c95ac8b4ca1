#include "contract/load.h"

#include <stdlib.h>

#include "base/ascii.h"
#include "contract/setting.h"
#include "json/document.h"
#include "json/writer.h"

bool tenon_load_ok(tenon_load *load)
{
    if (load->arena->failed)
        load->status = tenon_fail_nomem(load->err);
    return load->status == TENON_OK;
}

bool tenon_load_try(tenon_load *load, tenon_status status)
{
    if (load->status == TENON_OK)
        load->status = status;
    return tenon_load_ok(load);
}

void tenon_load_fail(tenon_load *load, const tenon_json *at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *message = tenon_arena_vprintf(load->arena, format, args);
    va_end(args);
    if (tenon_load_ok(load))
        load->status =
            tenon_fail_at(load->err, TENON_ERR_CONTRACT, load->source, at->offset, "%s", message);
}

bool tenon_load_try_at(tenon_load *load, const tenon_json *at, tenon_status status)
{
    if (status != TENON_OK && status != TENON_ERR_NOMEM) {
        tenon_status kept = status == TENON_ERR_LIMIT ? status : TENON_ERR_CONTRACT;
        status = tenon_fail_at(load->err, kept, load->source, at->offset, "%s",
                               tenon_error_message(load->err));
    }
    return tenon_load_try(load, status);
}

const tenon_json *tenon_load_get(const tenon_json *object, const char *key)
{
    const tenon_json *value = tenon_json_get(object, key);
    return tenon_json_is(value, TENON_JSON_NULL) ? NULL : value;
}

const tenon_json *tenon_load_typed(tenon_load *load, const tenon_json *object, const char *key,
                                   tenon_json_type type)
{
    static const char *const expected[] = {
        [TENON_JSON_BOOLEAN] = "true or false",
        [TENON_JSON_STRING] = "text (in YAML, quote it if it starts with { or [)",
        [TENON_JSON_ARRAY] = "a list",
        [TENON_JSON_OBJECT] = "a map",
    };
    const tenon_json *value = tenon_load_ok(load) ? tenon_load_get(object, key) : NULL;
    if (!value || value->type == type)
        return value;
    tenon_load_try_at(load, value, tenon_setting_refuse(key, expected[type], value, load->err));
    return NULL;
}

bool tenon_load_flag(tenon_load *load, const tenon_json *object, const char *key, bool absent)
{
    const tenon_json *value = tenon_load_typed(load, object, key, TENON_JSON_BOOLEAN);
    return value ? tenon_json_is_true(value) : absent;
}

tenon_str tenon_load_text(tenon_load *load, const tenon_json *value)
{
    if (!value || value->type == TENON_JSON_STRING)
        return tenon_json_text(value);
    if (value->type == TENON_JSON_NUMBER) {
        /* The tree has it in JSON's spelling, where YAML's 007 is 7. */
        const char *typed = load->source->text.ptr + value->offset;
        size_t len = strspn(typed, "0123456789abcdefABCDEFox+-.");
        if (len > 0)
            return tenon_arena_copy(load->arena, (tenon_str){typed, len});
    }
    return tenon_json_dump(load->arena, value);
}

static bool is_label(tenon_str text)
{
    return tenon_is_one_line(text) && tenon_str_trim(text).len > 0;
}

const char *tenon_load_label(tenon_load *load, const tenon_json *object, const char *key)
{
    const tenon_json *value = tenon_load_get(object, key);
    tenon_str text = tenon_load_text(load, value);
    if (!value || !tenon_load_ok(load))
        return NULL;
    if (tenon_json_text(value).len > 0 && is_label(text))
        return text.ptr;
    tenon_load_try_at(load, value, tenon_setting_refuse(key, "one line of text", value, load->err));
    return NULL;
}

bool tenon_load_entry(tenon_load *load, tenon_json *meaning, const tenon_json *entry,
                      const char *const *keys, const char *what)
{
    if (entry->type != TENON_JSON_OBJECT)
        tenon_load_fail(load, entry, "%s must be a map with keys such as \"%s\", not %s", what,
                        keys[0], tenon_json_excerpt(load->arena, entry, 60));
    if (!tenon_load_ok(load) ||
        !tenon_load_try(load, tenon_document_check_keys(entry, keys, what, load->source,
                                                        TENON_ERR_CONTRACT, load->err)))
        return false;
    tenon_json ordered = tenon_json_object();
    for (; *keys; keys++) {
        const tenon_json *value = tenon_json_get(entry, *keys);
        if (value)
            tenon_json_set(load->arena, &ordered, *keys, *value);
    }
    tenon_json_append(load->arena, meaning, ordered);
    return tenon_load_ok(load);
}

static int compare_text(const tenon_json *a, const tenon_json *b)
{
    return a->len != b->len ? (a->len < b->len ? -1 : 1) : memcmp(a->text, b->text, a->len);
}

static int compare_names(const void *left, const void *right)
{
    const tenon_json *a = left;
    const tenon_json *b = right;
    int order = compare_text(a, b);
    return order != 0 ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

void tenon_load_unique_names(tenon_load *load, const tenon_json *list, const char *what)
{
    tenon_json names = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(list); i++) {
        const tenon_json *name = tenon_json_get(&list->items[i], "name");
        if (tenon_json_text(name).len > 0)
            tenon_json_append(load->arena, &names, *name);
    }
    if (names.len < 2)
        return;
    qsort(names.items, names.len, sizeof *names.items, compare_names);
    for (size_t i = 1; i < names.len && tenon_load_ok(load); i++)
        if (compare_text(&names.items[i - 1], &names.items[i]) == 0)
            tenon_load_fail(load, &names.items[i], "another %s is already named %s", what,
                            tenon_json_excerpt(load->arena, &names.items[i], 60));
}

const tenon_source *tenon_load_file(tenon_load *load, const tenon_json *path)
{
    const tenon_loader *loader = load->options.loader;
    tenon_str name = tenon_json_text(path);
    if (!is_label(name) || tenon_str_starts_with(name, "{"))
        tenon_load_fail(load, path,
                        "text here is the path of a file; write the content itself "
                        "without quotes or \"|\"");
    else if (strstr(name.ptr, "://"))
        tenon_load_fail(load, path, "files are never fetched; save a copy and give its path");
    else if (!loader)
        tenon_load_fail(load, path, "this contract may not read files; write the content in place");
    tenon_source *file = tenon_arena_zalloc(load->arena, sizeof *file);
    const char *beside = tenon_path_beside(load->arena, load->contract->source->name, name.ptr);
    if (!tenon_load_ok(load) || !file || !loader)
        return NULL;
    file->name = beside;
    tenon_status status =
        loader->read(&file->text, load->arena, loader, beside, load->options.limits->contract_bytes,
                     "contract_bytes", load->err);
    return tenon_load_try_at(load, path, status) ? file : NULL;
}

const tenon_expression *tenon_load_expression(tenon_load *load, const tenon_json *text)
{
    /* A parsed expression is some sixty times the size of its text. */
    size_t most = load->options.limits->contract_bytes / 8;
    const tenon_expression *expression = NULL;
    if (!text || !tenon_load_ok(load))
        return NULL;
    load->expression_bytes += text->len;
    if (load->expression_bytes > most)
        load->status = tenon_fail_at(
            load->err, TENON_ERR_LIMIT, load->source, text->offset,
            "the expressions are over %zu bytes in all, an eighth of limits.contract_bytes", most);
    else
        tenon_load_try(load, tenon_expression_compile(&expression, load->arena, text, load->source,
                                                      load->contract->schema, load->err));
    return expression;
}

void tenon_load_means(tenon_load *load, const char *key, const tenon_json *value)
{
    if (value && (value->type < TENON_JSON_ARRAY || value->len > 0))
        tenon_json_set(load->arena, &load->meaning, key, *value);
}
