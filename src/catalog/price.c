/* Prices, and what a call cost. */
#include "catalog/internal.h"
#include "schema/format.h"
#include "json/number.h"

#define PRICE(field, kind)                                                                         \
    {                                                                                              \
        .key = #field, .read = tenon_setting_##kind, .offset = offsetof(tenon_price, field)        \
    }

static tenon_status read_factors(void *field, const tenon_settings_reader *reader,
                                 const tenon_setting *setting, const tenon_json *value)
{
    double factor;
    tenon_status status = tenon_settings_check_map(reader, value, setting->key);
    for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(value); i++)
        status = tenon_setting_amount(&factor, reader, setting, &value->members[i].value);
    *(const tenon_json **)field = value;
    return status;
}

static const tenon_setting price_settings[] = {
    PRICE(input, amount),
    PRICE(cache_read, amount),
    PRICE(cache_write, amount),
    PRICE(output, amount),
    PRICE(long_prompt_tokens, count),
    PRICE(long_input_factor, amount),
    PRICE(long_output_factor, amount),
    {.key = "factors", .read = read_factors, .offset = offsetof(tenon_price, factors)},
    {.key = "from"},
    {0},
};

/* `from` maps days to announced prices. The latest that has begun replaces `price`. */
static tenon_status read_changes(tenon_price *price, const tenon_settings_reader *reader,
                                 const tenon_setting *setting, const tenon_json *changes)
{
    const char *today = reader->catalog->today;
    const char *latest = "";
    tenon_status status = tenon_settings_check_map(reader, changes, "from");
    for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(changes); i++) {
        const tenon_json *day = &changes->members[i].key;
        if (!tenon_is_date(tenon_json_text(day)))
            return tenon_settings_fail(reader, day, "a key of from is a date, such as 2027-01-31");
        tenon_price changed;
        status = tenon_setting_price(&changed, reader, setting, &changes->members[i].value);
        if (today && strcmp(day->text, today) <= 0 && strcmp(day->text, latest) > 0) {
            latest = day->text;
            *price = changed;
        }
    }
    return status;
}

/* A price replaces the earlier one whole, since a mix of two would be one that nobody charges. */
tenon_status tenon_setting_price(void *field, const tenon_settings_reader *reader,
                                 const tenon_setting *setting, const tenon_json *value)
{
    tenon_price *price = field;
    *price = (tenon_price){.known = value->type != TENON_JSON_NULL,
                           .input = -1,
                           .cache_read = -1,
                           .cache_write = -1,
                           .output = -1,
                           .long_input_factor = 1,
                           .long_output_factor = 1};
    tenon_status status = tenon_settings_read(price, reader, price_settings, value, setting->key);
    if (status == TENON_OK && price->known && (price->input < 0 || price->output < 0))
        return tenon_settings_fail(
            reader, value, "a price needs input and output, in US dollars for a million tokens");
    return status == TENON_OK ? read_changes(price, reader, setting, tenon_json_get(value, "from"))
                              : status;
}

void tenon_price_apply_factors(tenon_price *price, const tenon_model_names *names)
{
    double factor = 1;
    for (size_t i = 0; i < tenon_settings_size(price->factors); i++) {
        const tenon_json_member *entry = &price->factors->members[i];
        if (tenon_names_match(tenon_json_text(&entry->key), names) != TENON_NAME_MATCH_NONE)
            (void)tenon_json_to_double(&factor, &entry->value);
    }
    price->input *= factor;
    price->cache_read *= factor;
    price->cache_write *= factor;
    price->output *= factor;
}

static bool add(double *sum, int64_t tokens, double price)
{
    if (tokens > 0)
        *sum += (double)tokens * price;
    return tokens <= 0 || price >= 0;
}

bool tenon_model_cost(double *out, const tenon_model *model, const tenon_usage *usage)
{
    const tenon_price *price = &model->price;
    if (!price->known) {
        *out = usage->cost_usd;
        return usage->has_cost;
    }
    tenon_usage billed = *usage;
    if (usage->has_billed_tokens)
        billed = (tenon_usage){.input_tokens = usage->billed_input_tokens,
                               .output_tokens = usage->billed_output_tokens};
    int64_t fresh = billed.input_tokens - billed.cached_input_tokens - billed.cache_write_tokens;
    double input = 0;
    double output = 0;
    if (!usage->reported || !add(&input, fresh, price->input) ||
        !add(&input, billed.cached_input_tokens, price->cache_read) ||
        !add(&input, billed.cache_write_tokens, price->cache_write) ||
        !add(&output, billed.output_tokens, price->output))
        return false;
    if (price->long_prompt_tokens > 0 && billed.input_tokens > price->long_prompt_tokens) {
        input *= price->long_input_factor;
        output *= price->long_output_factor;
    }
    *out = (input + output) / 1e6;
    return true;
}
