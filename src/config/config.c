#include "config/config.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "base/timestamp.h"
#include "config/files.h"
#include "config/url.h"
#include "schema/format.h"
#include "json/document.h"
#include "json/number.h"

enum {
    DEFAULT_STORE_WAIT_MS = 5000
};

const char *tenon_config_variable(tenon_arena *arena, const char *name)
{
    tenon_str value = tenon_str_trim(tenon_str_of(getenv(name)));
    return value.len > 0 ? tenon_arena_copy(arena, value).ptr : NULL;
}

/* A relative folder is ignored, as XDG says: it would start from the working folder. */
static const char *xdg_file(tenon_arena *arena, const char *variable, const char *under_home,
                            const char *file)
{
    const char *folder = getenv(variable);
    if (folder && folder[0] == '/')
        return tenon_arena_printf(arena, "%s/tenon/%s", folder, file);
    const char *home = getenv("HOME");
    if (home && home[0] == '/')
        return tenon_arena_printf(arena, "%s/%s/tenon/%s", home, under_home, file);
    return NULL;
}

static const char *find_file(tenon_arena *arena, const char *path)
{
    if (path)
        return tenon_arena_strdup(arena, path);
    path = tenon_config_variable(arena, "TENON_CONFIG");
    if (path)
        return path;
    path = xdg_file(arena, "XDG_CONFIG_HOME", ".config", "tenon.yaml");
    /* A file that cannot be read is an error. Ignoring it could send requests to the wrong host. */
    bool missing = !path || (access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR));
    return missing ? NULL : path;
}

static tenon_status read_limits(tenon_limits *out, tenon_arena *arena, const tenon_json *limits,
                                const tenon_source *source, tenon_error *err)
{
    if (!limits || limits->type == TENON_JSON_NULL)
        return TENON_OK;
    if (limits->type != TENON_JSON_OBJECT)
        return tenon_fail_at(err, TENON_ERR_CONFIG, source, limits->offset, "limits must be a map");
    const char **known = tenon_arena_array(arena, sizeof *out / sizeof(size_t) + 1, sizeof *known);
    if (!known)
        return tenon_fail_nomem(err);
    for (size_t i = 0; tenon_limit_table[i].name; i++) {
        const tenon_limit *limit = &tenon_limit_table[i];
        const tenon_json *value = tenon_json_get(limits, limit->name);
        int64_t number;
        known[i] = limit->name;
        if (!value)
            continue;
        if (!tenon_json_to_int64(&number, value) || number < 1 || (uint64_t)number > limit->most)
            return tenon_fail_at(err, TENON_ERR_CONFIG, source, value->offset,
                                 "limits.%s must be a whole number from 1 to %zu", limit->name,
                                 limit->most);
        *(size_t *)((char *)out + limit->offset) = (size_t)number;
    }
    return tenon_document_check_keys(limits, known, "limits", source, TENON_ERR_CONFIG, err);
}

typedef struct config_file {
    tenon_source source; /* its name is NULL when there is no file */
    tenon_json document;
    tenon_limits limits;
} config_file;

static tenon_status read_file(config_file *file, tenon_arena *arena, const char *path,
                              tenon_error *err)
{
    static const char *const keys[] = {"providers",  "models", "aliases", "dialects",
                                       "signals",    "limits", "gateway", "circuit_breaker",
                                       "converters", NULL};
    tenon_source *source = &file->source;
    *file = (config_file){.source.name = path, .limits = tenon_limits_default};
    if (!source->name || arena->failed)
        return tenon_arena_check(arena, err);
    tenon_status status =
        tenon_file_loader.read(&source->text, arena, &tenon_file_loader, source->name,
                               tenon_limits_default.contract_bytes, "contract_bytes", err);
    if (status == TENON_OK)
        status = tenon_document_read(&file->document, arena, source, &tenon_limits_default, err);
    if (status != TENON_OK)
        return status == TENON_ERR_NOMEM
                   ? status
                   : tenon_fail(err, TENON_ERR_CONFIG, "%s", tenon_error_message(err));
    if (file->document.type == TENON_JSON_NULL)
        return TENON_OK;
    if (file->document.type != TENON_JSON_OBJECT)
        return tenon_fail_at(err, TENON_ERR_CONFIG, source, file->document.offset,
                             "the configuration must be a map with keys such as \"providers\"");
    status = tenon_document_check_keys(&file->document, keys, "the configuration", source,
                                       TENON_ERR_CONFIG, err);
    if (status != TENON_OK)
        return status;
    return read_limits(&file->limits, arena, tenon_json_get(&file->document, "limits"), source,
                       err);
}

static tenon_status find_store(tenon_config *config, tenon_error *err)
{
    tenon_arena *arena = &config->arena;
    /* Some readers of .env files keep the quotes. */
    tenon_str named = tenon_unquoted(tenon_str_of(tenon_config_variable(arena, "TENON_STORE")));
    config->store = named.len > 0 ? tenon_arena_copy(arena, named).ptr : NULL;
    if (!config->store)
        config->store = xdg_file(arena, "XDG_STATE_HOME", ".local/state", "tenon.db");
    else if (strcasecmp(config->store, "off") == 0)
        config->store = NULL;

    const char *wait = tenon_config_variable(arena, "TENON_STORE_WAIT_MS");
    char *end = NULL;
    config->store_wait_ms = wait ? strtoll(wait, &end, 10) : DEFAULT_STORE_WAIT_MS;
    if (config->store_wait_ms < 0 || config->store_wait_ms > INT32_MAX || (end && *end))
        return tenon_fail(err, TENON_ERR_CONFIG,
                          "TENON_STORE_WAIT_MS must be a whole number of milliseconds");
    return TENON_OK;
}

static tenon_status date_catalog(tenon_config *config, tenon_error *err)
{
    tenon_arena *arena = &config->arena;
    const char *today = tenon_config_variable(arena, "TENON_TODAY");
    if (today && !tenon_is_date(tenon_str_of(today)))
        return tenon_fail(err, TENON_ERR_CONFIG, "TENON_TODAY must be a date, such as 2027-01-31");
    time_t now = time(NULL);
    struct tm utc;
    if (!today && tenon_timestamp_to_utc(&utc, now))
        today = tenon_arena_printf(arena, "%04d-%02d-%02d", utc.tm_year + 1900, utc.tm_mon + 1,
                                   utc.tm_mday);
    config->catalog = tenon_catalog_on(arena, config->catalog, today);
    return tenon_arena_check(arena, err);
}

static void release_token_caches(void *caches)
{
    tenon_lru_release(caches);
}

static bool open_token_caches(tenon_config *config)
{
    config->token_caches = tenon_arena_alloc(&config->arena, sizeof *config->token_caches);
    if (!config->token_caches)
        return false;
    /* There is at most one for each provider. */
    tenon_lru_init(config->token_caches, (tenon_lru_limits){SIZE_MAX, SIZE_MAX, 0});
    return tenon_arena_defer(&config->arena, release_token_caches, config->token_caches);
}

static tenon_status fill(tenon_config *config, const char *path, tenon_error *err)
{
    tenon_arena *arena = &config->arena;
    config_file *file = tenon_arena_alloc(arena, sizeof *file);
    if (!file || !open_token_caches(config))
        return tenon_fail_nomem(err);
    bool is_fake = config->fake.reply != NULL;
    tenon_status status =
        read_file(file, arena, is_fake && !path ? NULL : find_file(arena, path), err);
    if (status != TENON_OK)
        return status;
    config->path = file->source.name;
    config->limits = file->limits;
    config->default_model = is_fake ? "fake/model" : tenon_config_variable(arena, "TENON_MODEL");
    if (!is_fake)
        tenon_config_telemetry(&config->telemetry, arena);
    status = tenon_config_gateway(&config->gateway, tenon_json_get(&file->document, "gateway"),
                                  &file->source, err);
    if (status == TENON_OK)
        status = tenon_config_breaker(&config->breaker,
                                      tenon_json_get(&file->document, "circuit_breaker"),
                                      &file->source, err);
    if (status == TENON_OK)
        status = tenon_config_converters(config->converters, arena,
                                         tenon_json_get(&file->document, "converters"),
                                         &file->source, err);
    if (is_fake) /* so that one request's failures do not reorder the models of the next */
        config->breaker.failures = 0;
    else if (status == TENON_OK)
        status = find_store(config, err);
    if (status != TENON_OK)
        return status;
    bool overrides = file->document.type == TENON_JSON_OBJECT;
    status = tenon_catalog_load(&config->catalog, arena, overrides ? &file->document : NULL,
                                overrides ? &file->source : NULL, err);
    return status == TENON_OK ? date_catalog(config, err) : status;
}

tenon_status tenon_config_load(tenon_config **out, const char *path, tenon_error *err)
{
    return tenon_config_load_with(out, path, (tenon_fake){0}, err);
}

tenon_status tenon_config_load_with(tenon_config **out, const char *path, tenon_fake fake,
                                    tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_config *config = tenon_arena_zalloc(&arena, sizeof *config);
    *out = NULL;
    if (!config)
        return tenon_fail_nomem(err);
    config->arena = tenon_arena_take(&arena);
    config->fake = fake;
    tenon_status status = fill(config, path, err);
    if (status == TENON_OK)
        *out = config;
    else
        tenon_config_free(config);
    return status;
}

tenon_status tenon_config_load_limits(tenon_limits *out, const char *path, tenon_error *err)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    config_file file;
    tenon_status status = read_file(&file, &scratch, find_file(&scratch, path), err);
    *out = file.limits;
    tenon_arena_release(&scratch);
    return status;
}

void tenon_config_free(tenon_config *config)
{
    if (config)
        tenon_arena_release(&config->arena);
}
