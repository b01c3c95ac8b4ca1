/* Reads a model's `param_fields`: where each ordinary parameter goes in a request's body. */
#include "catalog/internal.h"
#include "contract/setting.h"
#include "json/builder.h"

static bool is_path(const tenon_json *value)
{
    return tenon_json_is(value, TENON_JSON_STRING) && value->len > 0;
}

static bool is_entry(const tenon_json *entry)
{
    if (entry->type != TENON_JSON_OBJECT)
        return entry->type == TENON_JSON_NULL || is_path(entry);
    const tenon_json *values = tenon_json_get(entry, "values");
    const tenon_json *needs = tenon_json_get(entry, "needs");
    return is_path(tenon_json_get(entry, "field")) &&
           (!values || values->type == TENON_JSON_ARRAY) && (!needs || is_path(needs)) &&
           entry->len == 1U + (values != NULL) + (needs != NULL);
}

tenon_status tenon_setting_param_fields(void *field, const tenon_settings_reader *reader,
                                        const tenon_setting *setting, const tenon_json *value)
{
    static const char *const names[] = {TENON_MAPPED_PARAMS, NULL};
    for (size_t i = 0; value->type == TENON_JSON_OBJECT && i < value->len; i++) {
        const tenon_json_member *member = &value->members[i];
        tenon_error unknown;
        if (!tenon_json_is_among(&member->key, names)) {
            (void)tenon_setting_unknown("parameter", tenon_json_text(&member->key), names,
                                        &unknown);
            return tenon_settings_fail(reader, &member->key, "%s", unknown.message);
        }
        if (!is_entry(&member->value))
            return tenon_settings_fail(reader, &member->value,
                                       "%s must be the name of a field, null, or a map of `field` "
                                       "and optionally `values` and `needs`",
                                       member->key.text);
    }
    return tenon_setting_body(field, reader, setting, value);
}
