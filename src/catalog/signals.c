/* Reads data/signals.yaml and the `signals` of the user's file. */
#include "catalog/signals.h"

#include "catalog/internal.h"
#include "contract/setting.h"
#include "json/builder.h"
#include "json/number.h"

static tenon_status read_text(void *field, const tenon_settings_reader *reader,
                              const tenon_setting *setting, const tenon_json *value)
{
    tenon_status status = tenon_setting_text(field, reader, setting, value);
    if (status == TENON_OK && tenon_str_trim(tenon_json_text(value)).len == 0)
        return tenon_settings_fail(reader, value, "%s must not be empty", setting->key);
    if (status == TENON_OK && strspn(value->text, "* ") == value->len)
        return tenon_settings_fail(reader, value, "this would match any text; add some words");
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

/* Hosts' codes are often numbers, which YAML does not read as text. */
static tenon_status add_codes(void *field, const tenon_settings_reader *reader,
                              const tenon_setting *setting, const tenon_json *value)
{
    tenon_json list = as_list(reader->arena, value);
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < list.len; i++) {
        tenon_json code = list.items[i];
        if (code.type == TENON_JSON_NUMBER)
            code = tenon_json_string(reader->arena, tenon_json_text(&code));
        status = add_texts(field, reader, setting, &code);
    }
    return status;
}

static tenon_status read_statuses(void *field, const tenon_settings_reader *reader,
                                  const tenon_setting *setting, const tenon_json *value)
{
    tenon_json list = *(tenon_json *)field = as_list(reader->arena, value);
    for (size_t i = 0; i < list.len; i++) {
        int64_t status;
        if (!tenon_json_to_int64(&status, &list.items[i]) || status < 200 || status > 599)
            return tenon_settings_fail(
                reader, &list.items[i],
                "%s must be an HTTP status from 200 to 599, or a list of them", setting->key);
    }
    return TENON_OK;
}

/* Stores the table's own copy of the word, which outlives the catalog. */
static tenon_status read_choice(void *field, const tenon_settings_reader *reader,
                                const tenon_setting *setting, const tenon_json *value)
{
    for (const char *const *choice = setting->choices; *choice; choice++) {
        if (tenon_json_is_text(value, *choice)) {
            *(const char **)field = *choice;
            return TENON_OK;
        }
    }
    return tenon_setting_text(field, reader, setting, value);
}

#define REPLY_MEANINGS                                                                             \
    "refused", "content_filtered", "token_limit", "cut_off", "malformed_json",                     \
        "tool_call_mismatch", "schema_enforcement_failed", "permission_denied", "overloaded",      \
        "provider_timeout", "server_error"

static const char *const finish_meanings[] = {"normal", REPLY_MEANINGS, "unexpected_finish", NULL};
static const char *const error_meanings[] = {REPLY_MEANINGS,
                                             "authentication_failed",
                                             "quota_exceeded",
                                             "rate_limited",
                                             "model_not_found",
                                             "not_found",
                                             "context_length_exceeded",
                                             "request_too_large",
                                             "bad_request",
                                             NULL};
static const char *const request_parts[] = {"schema",
                                            "param_or_schema",
                                            "system_role",
                                            "token_cap",
                                            "token_cap_field",
                                            "temperature",
                                            "top_p",
                                            "seed",
                                            "reasoning_effort",
                                            "num_ctx",
                                            "stream",
                                            "stream_options",
                                            "parallel_tool_calls",
                                            "logprobs",
                                            "reasoning_state",
                                            TENON_MAPPED_PARAMS,
                                            NULL};

#define RULE(field) .key = #field, .offset = offsetof(tenon_signal_rule, field)

static const tenon_setting finish_rule_settings[] = {
    {RULE(means), .read = read_choice, .choices = finish_meanings},
    {RULE(codes), .read = add_codes},
    {RULE(phrases), .read = add_texts},
    {RULE(provider), .read = add_texts},
    {RULE(wire), .read = add_texts},
    {0},
};

static const tenon_setting error_rule_settings[] = {
    {RULE(means), .read = read_choice, .choices = error_meanings},
    {RULE(rejects), .read = read_choice, .choices = request_parts},
    {RULE(codes), .read = add_codes},
    {RULE(phrases), .read = add_texts},
    {RULE(and_phrases), .read = add_texts},
    {RULE(status), .read = read_statuses},
    {RULE(provider), .read = add_texts},
    {RULE(wire), .read = add_texts},
    {0},
};

static tenon_status check_rule(const tenon_settings_reader *reader, const tenon_signal_rule *rule,
                               const tenon_json *json)
{
    if (rule->means && rule->rejects)
        return tenon_settings_fail(reader, json, "a rule takes means or rejects, not both");
    if (!rule->means && !rule->rejects)
        return tenon_settings_fail(reader, json,
                                   "this rule needs means, to say what it stands for");
    if (rule->codes.len == 0 && rule->phrases.len == 0)
        return tenon_settings_fail(reader, json, "this rule needs codes or phrases to look for");
    for (size_t i = 0; i < rule->provider.len; i++) {
        tenon_str name = tenon_json_text(&rule->provider.items[i]);
        if (!tenon_catalog_provider(reader->catalog, name))
            return tenon_settings_fail(
                reader, &rule->provider.items[i], "%s",
                tenon_providers_unknown(reader->arena, reader->catalog, name));
    }
    for (size_t i = 0; i < rule->wire.len; i++) {
        if (!tenon_json_find(reader->catalog->wires, tenon_json_text(&rule->wire.items[i])))
            return tenon_settings_fail(reader, &rule->wire.items[i],
                                       "this is not the name of a wire format");
    }
    return TENON_OK;
}

static tenon_status add_rules(void *field, const tenon_settings_reader *reader,
                              const tenon_setting *setting, const tenon_json *value)
{
    bool of_errors = setting->offset == offsetof(tenon_signals, errors);
    tenon_signal_rules *rules = field;
    tenon_json list = as_list(reader->arena, value);
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < list.len; i++) {
        tenon_signal_rule *rule = TENON_PUSH(reader->arena, rules);
        if (!rule)
            return tenon_fail_nomem(reader->err);
        status = tenon_settings_read(rule, reader,
                                     of_errors ? error_rule_settings : finish_rule_settings,
                                     &list.items[i], "a rule");
        if (status == TENON_OK)
            status = check_rule(reader, rule, &list.items[i]);
    }
    return status;
}

static tenon_status add_number_phrases(void *field, const tenon_settings_reader *reader,
                                       const tenon_setting *setting, const tenon_json *value)
{
    const tenon_json *all = field;
    size_t first = all->len;
    tenon_status status = add_texts(field, reader, setting, value);
    for (size_t i = first; status == TENON_OK && i < all->len; i++) {
        if (!strchr(all->items[i].text, '#'))
            return tenon_settings_fail(
                reader, &all->items[i],
                "this phrase needs a # where the number is; put it in quotes, "
                "or YAML takes the # for a comment");
    }
    return status;
}

#define COUNT(field) .key = #field, .offset = offsetof(tenon_token_counts, field)

static tenon_status add_token_counts(void *field, const tenon_settings_reader *reader,
                                     const tenon_setting *setting, const tenon_json *value)
{
    static const tenon_setting keys[] = {
        {COUNT(limit), .read = add_number_phrases},
        {COUNT(prompt), .read = add_number_phrases},
        {COUNT(total), .read = add_number_phrases},
        {COUNT(room), .read = add_number_phrases},
        {COUNT(exclusive_maximum), .read = add_number_phrases},
        {COUNT(lower_bound), .read = add_texts},
        {COUNT(cap_was_counted), .read = add_texts},
        {COUNT(affordable), .read = add_texts},
        {0},
    };
    return tenon_settings_read(field, reader, keys, value, setting->key);
}

#define SIGNAL(field) .key = #field, .offset = offsetof(tenon_signals, field)

static const tenon_setting signal_settings[] = {
    {SIGNAL(reasoning_markers), .read = add_markers},
    {SIGNAL(control_tokens), .read = add_texts},
    {SIGNAL(tool_call_prefixes), .read = add_texts},
    {SIGNAL(neutral_keys), .read = add_texts},
    {SIGNAL(meaningful_words), .read = add_texts},
    {SIGNAL(refusal_phrases), .read = add_texts},
    {SIGNAL(refusal_openers), .read = add_texts},
    {SIGNAL(refusal_acts), .read = add_texts},
    {SIGNAL(refusal_exceptions), .read = add_texts},
    {SIGNAL(finish_reasons), .read = add_rules},
    {SIGNAL(errors), .read = add_rules},
    {SIGNAL(token_counts), .read = add_token_counts},
    {0},
};

tenon_status tenon_signals_read(tenon_signals *signals, const tenon_settings_reader *reader,
                                const tenon_json *built_in, const tenon_json *user)
{
    tenon_status status = tenon_settings_read(signals, reader, signal_settings, user, "signals");
    return status ? status
                  : tenon_settings_read(signals, reader, signal_settings, built_in, "signals");
}

bool tenon_signal_rule_applies(const tenon_signal_rule *rule, const tenon_provider *provider)
{
    bool is_named = rule->provider.len == 0;
    for (size_t i = 0; !is_named && i < rule->provider.len; i++)
        is_named = tenon_provider_is(provider, tenon_json_text(&rule->provider.items[i]));
    return is_named &&
           (rule->wire.len == 0 || tenon_json_array_has_text(&rule->wire, provider->wire));
}
