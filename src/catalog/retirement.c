/* The day on which a provider stops serving a model. */
#include <stdlib.h>

#include "catalog/internal.h"
#include "schema/format.h"

enum {
    NOTICE_DAYS = 90
};

tenon_status tenon_setting_date(void *field, const tenon_settings_reader *reader,
                                const tenon_setting *setting, const tenon_json *value)
{
    *(const char **)field = tenon_json_cstr(value);
    if (value->type == TENON_JSON_NULL ||
        (value->type == TENON_JSON_STRING && tenon_is_date(tenon_json_text(value))))
        return TENON_OK;
    return tenon_settings_fail(reader, value, "%s must be a date, such as 2027-01-31",
                               setting->key);
}

static long day_number(const char *date)
{
    long year = strtol(date, NULL, 10);
    long month = strtol(date + strlen("YYYY-"), NULL, 10);
    long day = strtol(date + strlen("YYYY-MM-"), NULL, 10);
    /* Years are counted from March, so that a leap day is the last of its year. */
    year -= month <= 2;
    month = (month + 9) % 12;
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
}

long tenon_catalog_age_days(const tenon_catalog *catalog)
{
    return catalog->today ? day_number(catalog->today) - day_number(catalog->date) : 0;
}

const char *tenon_model_retirement(tenon_arena *arena, const tenon_catalog *catalog,
                                   const tenon_model *model)
{
    if (!model->retires || !catalog->today)
        return NULL;
    long days = day_number(model->retires) - day_number(catalog->today);
    if (days > NOTICE_DAYS)
        return NULL;
    return tenon_arena_printf(arena, "%s %s on %s", model->id, days < 0 ? "was retired" : "retires",
                              model->retires);
}
