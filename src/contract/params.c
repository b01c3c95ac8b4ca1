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
};

static const char *const names[] = {"temperature", "top_p",      "seed", "reasoning_effort",
                                    "num_ctx",     "extra_body", NULL};

static const char *const efforts[] = {"none", "minimal", "low", "medium",
                                      "high", "xhigh",   "max", NULL};

tenon_status tenon_param_check(tenon_str name, const tenon_json *value, tenon_error *err)
{
    for (size_t i = 0; i < TENON_COUNT(numbers); i++)
        if (tenon_str_is(name, numbers[i].name))
            return tenon_setting_number(numbers[i].name, numbers[i].bounds, value, err);
    if (tenon_str_is(name, "reasoning_effort")) {
        size_t effort;
        return tenon_setting_choice(&effort, "reasoning_effort", efforts, value, err);
    }
    if (tenon_str_is(name, "extra_body"))
        return tenon_json_is(value, TENON_JSON_OBJECT)
                   ? TENON_OK
                   : tenon_setting_refuse("extra_body", "a map of request fields", value, err);
    if (tenon_str_starts_with(name, "max_") && tenon_str_ends_with(name, "_tokens"))
        return tenon_fail(
            err, TENON_ERR_USAGE,
            "the token limit is not a parameter; set max_output_tokens in the policy");
    return tenon_setting_unknown("parameter", name, names, err);
}
