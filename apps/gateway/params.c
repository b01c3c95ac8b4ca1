#include "gateway/params.h"

#include "base/join.h"
#include "gateway/fields.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    SHOWN_BYTES = 60,
    MOST_WARNINGS = 32,
};

#define NO_OTHER_HOST "only the gateway's operator chooses where a request goes"

const gw_param gw_common_params[] = {
    {.name = "model"},
    {.name = "stream"},
    {.name = "temperature", .treatment = GW_SENT},
    {.name = "top_p", .treatment = GW_SENT},
    {.name = "top_k", .treatment = GW_SENT},
    {.name = "tools"},
    {.name = "tool_choice"},
    {.name = "cache_control"},
    {.name = "context"},
    {.name = "vars"},
    {.name = "provisional"},
    {.name = "base_url", .treatment = GW_REFUSED, .why = NO_OTHER_HOST},
    {.name = "api_base", .treatment = GW_REFUSED, .why = NO_OTHER_HOST},
    {0},
};

const gw_param gw_openai_params[] = {
    {.name = "stream_options"},
    {.name = "parallel_tool_calls"},
    {.name = "user", .treatment = GW_LABEL},
    {.name = "metadata", .treatment = GW_LABEL, .neutral = "{}"},
    {.name = "top_logprobs", .treatment = GW_SENT, .neutral = "0"},
    {.name = "seed", .treatment = GW_SENT},
    {.name = "safety_identifier", .treatment = GW_LABEL},
    {.name = "prompt_cache_key", .treatment = GW_LABEL},
    {.name = "prompt_cache_retention", .treatment = GW_SENT},
    {.name = "prompt_cache_options", .treatment = GW_SENT},
    {.name = "store", .treatment = GW_SENT, .neutral = "false"},
    {.name = "service_tier", .treatment = GW_SENT, .neutral = "\"auto\""},
    {.name = "moderation", .treatment = GW_REFUSED, .why = "tenon runs no moderation model"},
    {.members = gw_common_params},
};

static const gw_param *find_param(const gw_param *params, const tenon_json *key)
{
    while (params) {
        if (params->name && params->name[0] == key->text[0] &&
            tenon_json_is_text(key, params->name))
            return params;
        params = params->name ? params + 1 : params->members;
    }
    return NULL;
}

static bool is_neutral(tenon_arena *arena, const gw_param *param, const tenon_json *value)
{
    if (!param->neutral)
        return false;
    tenon_json neutral = tenon_json_parse_or_null(arena, tenon_str_of(param->neutral));
    return tenon_json_equal(&neutral, value, arena);
}

void gw_leave_out(gw_request *req, const char *path, const char *why)
{
    tenon_notes warning = {0};
    if (req->warnings.count < MOST_WARNINGS)
        tenon_notes_add(&warning, req->arena, "param_ignored", TENON_STR(""),
                        "%.*s was left out: %s",
                        TENON_STR_ARG(tenon_str_clip(tenon_str_of(path), SHOWN_BYTES)), why);
    tenon_notes_merge(&req->warnings, req->arena, &warning);
}

/* Whether every model of the contract gets this value anyway. */
static bool is_tested(gw_request *req, const char *name, const tenon_json *value)
{
    const tenon_request *request = &req->spec;
    tenon_model_list models =
        tenon_request_models(req->arena, request, req->exchange->contracts->config->catalog, NULL);
    for (size_t i = 0; i < models.count || i == 0; i++) {
        tenon_model_entry entry = models.count > 0 ? models.items[i] : (tenon_model_entry){0};
        tenon_json params = tenon_request_params_for(req->arena, request, &entry);
        const tenon_json *tested = tenon_json_get(&params, name);
        if (!tested || !tenon_json_equal(tested, value, req->arena))
            return false;
    }
    return true;
}

/* The catalog has only the standard prices, so a dearer tier would be charged too little. */
static bool escapes_budget(const gw_request *req, const char *name, const tenon_json *value)
{
    return req->exchange->caller->balance && strcmp(name, "service_tier") == 0 &&
           !tenon_json_is_text(value, "default") && !tenon_json_is_text(value, "flex") &&
           !tenon_json_is_text(value, "standard_only") && !tenon_json_is_text(value, "on_demand");
}

static bool send_param(gw_request *req, const char *path, const gw_param *param,
                       const tenon_json *value)
{
    tenon_error error;
    const char *name = param->as ? param->as : param->name;
    bool is_valid = tenon_param_check(tenon_str_of(name), value, &error) == TENON_OK;
    if (!is_valid && param->treatment == GW_SENT)
        return gw_refuse_param(req->exchange, "invalid_value", path, "%s", error.message);
    if (!is_valid)
        gw_leave_out(req, path, error.message);
    else if (escapes_budget(req, name, value))
        gw_leave_out(req, path, "this key has a budget, and that tier has no price");
    else if (!req->spec.policy.qualified_only)
        tenon_json_set(req->arena, &req->spec.params, name, *value);
    else if (!is_tested(req, name, value))
        gw_leave_out(req, path,
                     "a gated contract runs with the parameters that it was tested with");
    return true;
}

static bool set_token_cap(gw_request *req, const char *path, const tenon_json *value)
{
    tenon_error error;
    tenon_policy policy = req->spec.policy;
    if (tenon_policy_set_json(&policy, TENON_STR("max_output_tokens"), value, &error) != TENON_OK)
        return gw_refuse_param(req->exchange, "invalid_value", path, "%s", error.message);
    if (policy.qualified_only)
        req->spec.asked_token_cap = policy.max_output_tokens;
    else
        req->spec.policy = policy;
    return true;
}

static bool read_members(gw_request *req, const char *parent, const tenon_json *object,
                         const gw_param *params);

static bool treat(gw_request *req, const char *path, const gw_param *param, const tenon_json *value)
{
    const tenon_json *object;
    switch (param->treatment) {
    case GW_SENT:
    case GW_LABEL:
        return send_param(req, path, param, value);
    case GW_TOKEN_CAP:
        return set_token_cap(req, path, value);
    case GW_LEFT_OUT:
        gw_leave_out(req, path, GW_NOT_SENT_ON);
        return true;
    case GW_REFUSED:
        return gw_refuse_param(req->exchange, "unsupported_parameter", path,
                               "tenon cannot honour %s%s%s: %s", path,
                               param->neutral ? " unless it is " : "",
                               param->neutral ? param->neutral : "", param->why);
    case GW_NESTED:
        return gw_read_field(&object, req->exchange, &req->body, path, TENON_JSON_OBJECT) &&
               read_members(req, path, object, param->members);
    default:
        return true;
    }
}

static bool read_members(gw_request *req, const char *parent, const tenon_json *object,
                         const gw_param *params)
{
    static const gw_param unlisted = {.treatment = GW_LEFT_OUT};
    for (size_t i = 0; object && i < object->len; i++) {
        const tenon_json_member *member = &object->members[i];
        const gw_param *param = find_param(params, &member->key);
        param = param ? param : &unlisted;
        if (param->treatment == GW_READ || member->value.type == TENON_JSON_NULL ||
            is_neutral(req->arena, param, &member->value))
            continue;
        const char *name = member->key.text;
        if (!treat(req, parent ? TENON_JOIN(req->arena, parent, ".", name) : name, param,
                   &member->value))
            return false;
    }
    return true;
}

bool gw_read_params(gw_request *req, const gw_param *params)
{
    static const gw_param logprobs = {.name = "logprobs", .treatment = GW_SENT};
    const tenon_json yes = tenon_json_boolean(true);
    if (req->wants_logprobs)
        req->spec.policy.cache_seconds = 0; /* the cache keeps no tokens */
    return read_members(req, NULL, &req->body, params) &&
           (!req->wants_logprobs || send_param(req, "logprobs", &logprobs, &yes));
}
