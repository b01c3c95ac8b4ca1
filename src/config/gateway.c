#include "config/gateway.h"

#include "json/builder.h"
#include "json/document.h"
#include "json/number.h"

enum {
    MOST_DAYS = 10000
};

/* A section that is absent or empty passes. `keys` is NULL if it may have any. */
static tenon_status check_map(const tenon_json *map, const char *name, const char *const *keys,
                              const tenon_source *source, tenon_error *err)
{
    if (!map || map->type == TENON_JSON_NULL)
        return TENON_OK;
    if (map->type != TENON_JSON_OBJECT)
        return tenon_fail_at(err, TENON_ERR_CONFIG, source, map->offset, "%s must be a map", name);
    return keys ? tenon_document_check_keys(map, keys, name, source, TENON_ERR_CONFIG, err)
                : TENON_OK;
}

static tenon_status read_days(int64_t *out, const tenon_json *retention, const char *key,
                              const tenon_source *source, tenon_error *err)
{
    const tenon_json *value = tenon_json_at_path(retention, key);
    if (!value || (tenon_json_to_int64(out, value) && *out >= 1 && *out <= MOST_DAYS))
        return TENON_OK;
    return tenon_fail_at(err, TENON_ERR_CONFIG, source, value->offset,
                         "gateway.retention.%s must be a whole number from 1 to %d; leave it out "
                         "to keep everything",
                         key, MOST_DAYS);
}

static tenon_status check_versions(const tenon_json *versions, const tenon_source *source,
                                   tenon_error *err)
{
    tenon_status status = check_map(versions, "gateway.default_versions", NULL, source, err);
    for (size_t i = 0; status == TENON_OK && i < versions->len; i++) {
        const tenon_json_member *member = &versions->members[i];
        if (tenon_json_text(&member->value).len == 0)
            return tenon_fail_at(err, TENON_ERR_CONFIG, source, member->value.offset,
                                 "gateway.default_versions.%s must be a version, such as 2",
                                 member->key.text);
    }
    return status;
}

tenon_status tenon_config_gateway(tenon_gateway_settings *out, const tenon_json *section,
                                  const tenon_source *source, tenon_error *err)
{
    static const char *const keys[] = {"default_versions", "retention", "convert", NULL};
    static const char *const retention_keys[] = {"log_days", "cache_days", NULL};
    const tenon_json *retention = tenon_json_get(section, "retention");
    *out = (tenon_gateway_settings){
        .default_versions = tenon_json_or_null(tenon_json_get(section, "default_versions"))};
    tenon_status status = check_map(section, "gateway", keys, source, err);
    const tenon_json *convert = tenon_json_at_path(section, "convert");
    if (convert && convert->type != TENON_JSON_BOOLEAN)
        return tenon_fail_at(err, TENON_ERR_CONFIG, source, convert->offset,
                             "gateway.convert must be true or false");
    out->convert = tenon_json_is_true(convert);
    if (status == TENON_OK)
        status = check_versions(&out->default_versions, source, err);
    if (status == TENON_OK)
        status = check_map(retention, "gateway.retention", retention_keys, source, err);
    if (status == TENON_OK)
        status = read_days(&out->retention.log_days, retention, "log_days", source, err);
    if (status == TENON_OK)
        status = read_days(&out->retention.cache_days, retention, "cache_days", source, err);
    return status;
}
