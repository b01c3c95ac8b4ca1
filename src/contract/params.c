#include "contract/contract.h"
#include "contract/setting.h"

static const struct {
    const char *name;
    tenon_bounds bounds;
} numbers[] = {
    {"temperature", {"0", "2", false}},
    {"top_p", {"0", "1", false}},
    {"seed", {"-9223372036854775808", "9223372036854775807", true}},
    {"num_ctx", {"1", "2147483647", true}},
    {"top_k", {"-1", "2147483647", true}},
    {"frequency_penalty", {"-2", "2", false}},
    {"presence_penalty", {"-2", "2", false}},
    {"top_logprobs", {"0", "20", true}},
};

/* Providers differ in the values that they take for these, so only the type is checked. */
static const struct {
    const char *name;
    tenon_json_type type;
    const char *expected;
} others[] = {
    {"extra_body", TENON_JSON_OBJECT, "a map of request fields"},
    {"logit_bias", TENON_JSON_OBJECT, "a map of token ids to numbers"},
    {"metadata", TENON_JSON_OBJECT, "a map"},
    {"prompt_cache_options", TENON_JSON_OBJECT, "a map"},
    {"cache_control", TENON_JSON_OBJECT, "a map, such as {type: ephemeral}"},
    {"thinking", TENON_JSON_OBJECT, "a map, such as {type: adaptive}"},
    {"logprobs", TENON_JSON_BOOLEAN, "true or false"},
    {"store", TENON_JSON_BOOLEAN, "true or false"},
    {"user", TENON_JSON_STRING, "text"},
    {"safety_identifier", TENON_JSON_STRING, "text"},
    {"service_tier", TENON_JSON_STRING, "text"},
    {"verbosity", TENON_JSON_STRING, "text"},
    {"prompt_cache_key", TENON_JSON_STRING, "text"},
    {"prompt_cache_retention", TENON_JSON_STRING, "text"},
};

static const char *const names[] = {
    "temperature", "top_p",    "seed",         "reasoning_effort",  "num_ctx",
    "extra_body",  "logprobs", "top_logprobs", TENON_MAPPED_PARAMS, NULL};

static const char *const efforts[] = {"none", "minimal", "low", "medium",
                                      "high", "xhigh",   "max", NULL};

static tenon_status check_stop(const tenon_json *value, tenon_error *err)
{
    bool fits = value->type == TENON_JSON_STRING || value->type == TENON_JSON_ARRAY;
    for (size_t i = 0; i < tenon_json_count(value); i++)
        fits &= value->items[i].type == TENON_JSON_STRING;
    return fits ? TENON_OK : tenon_setting_refuse("stop", "a text or a list of texts", value, err);
}

tenon_status tenon_param_check(tenon_str name, const tenon_json *value, tenon_error *err)
{
    for (size_t i = 0; i < TENON_COUNT(numbers); i++)
        if (tenon_str_is(name, numbers[i].name))
            return tenon_setting_number(numbers[i].name, numbers[i].bounds, value, err);
    for (size_t i = 0; i < TENON_COUNT(others); i++)
        if (tenon_str_is(name, others[i].name))
            return tenon_json_is(value, others[i].type)
                       ? TENON_OK
                       : tenon_setting_refuse(others[i].name, others[i].expected, value, err);
    if (tenon_str_is(name, "reasoning_effort")) {
        size_t effort;
        return tenon_setting_choice(&effort, "reasoning_effort", efforts, value, err);
    }
    if (tenon_str_is(name, "stop"))
        return check_stop(value, err);
    if (tenon_str_starts_with(name, "max_") && tenon_str_ends_with(name, "_tokens"))
        return tenon_fail(
            err, TENON_ERR_USAGE,
            "the token limit is not a parameter; set max_output_tokens in the policy");
    return tenon_setting_unknown("parameter", name, names, err);
}
