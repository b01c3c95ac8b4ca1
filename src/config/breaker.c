#include "config/breaker.h"

#include "contract/setting.h"
#include "json/document.h"
#include "json/number.h"

enum {
    DEFAULT_FAILURES = 3,
    DEFAULT_OPEN_SECONDS = 5,
};

static tenon_status read_number(double *out, const tenon_json *section, const char *key,
                                tenon_bounds bounds, const tenon_source *source, tenon_error *err)
{
    const tenon_json *value = tenon_json_get(section, key);
    tenon_error why;
    if (!value)
        return TENON_OK;
    if (tenon_setting_number(key, bounds, value, &why) != TENON_OK)
        return tenon_fail_at(err, TENON_ERR_CONFIG, source, value->offset, "circuit_breaker.%s",
                             why.message);
    tenon_json_to_double(out, value);
    return TENON_OK;
}

tenon_status tenon_config_breaker(tenon_breaker_settings *out, const tenon_json *section,
                                  const tenon_source *source, tenon_error *err)
{
    static const char *const keys[] = {"failures", "open_seconds", NULL};
    double failures = DEFAULT_FAILURES;
    double seconds = DEFAULT_OPEN_SECONDS;
    tenon_status status = TENON_OK;
    if (tenon_json_is(section, TENON_JSON_OBJECT))
        status = tenon_document_check_keys(section, keys, "circuit_breaker", source,
                                           TENON_ERR_CONFIG, err);
    else if (section && section->type != TENON_JSON_NULL)
        status = tenon_fail_at(err, TENON_ERR_CONFIG, source, section->offset,
                               "circuit_breaker must be a map; {failures: 0} turns it off");
    if (status == TENON_OK)
        status = read_number(&failures, section, "failures", (tenon_bounds){"0", "1000", true},
                             source, err);
    if (status == TENON_OK)
        status = read_number(&seconds, section, "open_seconds",
                             (tenon_bounds){"0.01", "3600", false}, source, err);
    *out = (tenon_breaker_settings){(int64_t)failures, (int64_t)(seconds * 1000)};
    return status;
}
