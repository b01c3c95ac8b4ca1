#include "gateway/openai.h"

enum {
    LONGEST_NAME = 64
};

/* Those from `user` to `parallel_tool_calls` cannot change the answer, and go no further. */
const gw_field gw_openai_fields[] = {
    {"model", NULL},
    {"stream", NULL},
    {"stream_options", NULL},
    {"temperature", NULL},
    {"top_p", NULL},
    {"seed", NULL},
    {"tools", NULL},
    {"tool_choice", NULL},
    {"context", NULL},
    {"vars", NULL},
    {"user", NULL},
    {"metadata", NULL},
    {"safety_identifier", NULL},
    {"prompt_cache_key", NULL},
    {"parallel_tool_calls", NULL},
    {"store", "false"},
    {"service_tier", "\"auto\""},
    {"top_logprobs", "0"},
    {0},
};

/* Chat Completions nests what Responses keeps flat. */
static const tenon_json *inside(const tenon_json *object, const char *key)
{
    const tenon_json *inner = tenon_json_at_path(object, key);
    return inner ? inner : object;
}

static bool is_fit_name(tenon_str name)
{
    return name.len <= LONGEST_NAME &&
           strspn(name.ptr, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") ==
               name.len;
}

static bool take_schema(gw_request *req, const tenon_json *owner, const char *key)
{
    const tenon_json *name = tenon_json_get(owner, "name");
    req->schema = tenon_json_get(owner, key);
    if (!tenon_json_is(req->schema, TENON_JSON_OBJECT))
        return gw_refuse_param(req->exchange, "schema_required", req->schema_param,
                               "%s needs `%s`, a JSON Schema object", req->schema_param, key);
    bool named = tenon_json_cstr(name) && name->len > 0;
    /* The name is only a label, so one that providers would refuse is not sent on. */
    if (named && is_fit_name(tenon_json_text(name)))
        req->schema_name = name->text;
    return gw_read_field(&req->description, req->exchange, owner, "description", TENON_JSON_STRING);
}

static bool read_function(gw_request *req, const tenon_json *tools)
{
    const tenon_json *choice = tenon_json_get(&req->body, "tool_choice");
    const tenon_json *name = tenon_json_get(inside(choice, "function"), "name");
    bool only = tenon_json_is_text(choice, "required") && tenon_json_count(tools) == 1;
    req->schema_param = "tools";
    for (size_t i = 0; i < tenon_json_count(tools); i++) {
        const tenon_json *function = inside(&tools->items[i], "function");
        req->function = tenon_json_get(function, "name");
        if (tenon_json_is_text(tenon_json_get(&tools->items[i], "type"), "function") &&
            tenon_json_cstr(req->function) &&
            (only || (name && tenon_json_equal(req->function, name, req->arena))))
            return take_schema(req, function, "parameters");
    }
    return gw_refuse_param(req->exchange, "unsupported_parameter", "tool_choice",
                           "tenon answers to one schema, so tool_choice must force one function "
                           "of `tools`");
}

bool gw_openai_read_target(gw_request *req, const char *format_path)
{
    gw_exchange *exchange = req->exchange;
    const tenon_json *model = tenon_json_get(&req->body, "model");
    const tenon_json *format;
    const tenon_json *tools;
    req->model = tenon_json_cstr(model);
    req->schema_param = format_path;
    if (!req->model || model->len == 0 || strlen(req->model) != model->len)
        return gw_refuse_param(exchange, "invalid_value", "model",
                               "model must be provider/model, or the name of a contract");
    if (!gw_read_field(&format, exchange, &req->body, format_path, TENON_JSON_OBJECT) ||
        !gw_read_field(&tools, exchange, &req->body, "tools", TENON_JSON_ARRAY))
        return false;
    const tenon_json *type = tenon_json_get(format, "type");
    const tenon_json *choice = tenon_json_at_path(&req->body, "tool_choice");
    bool has_schema = tenon_json_is_text(type, "json_schema");
    bool forces =
        tenon_json_is(choice, TENON_JSON_OBJECT) || tenon_json_is_text(choice, "required");
    bool has_tools = forces || (tenon_json_count(tools) > 0 && !tenon_json_is_text(choice, "none"));
    if (format && !has_schema && !tenon_json_is_text(type, "text") &&
        !tenon_json_is_text(type, "json_object"))
        return gw_refuse_param(exchange, "invalid_value", format_path,
                               "the type of %s must be json_schema", format_path);
    if (has_schema && has_tools)
        return gw_refuse_param(exchange, "unsupported_parameter", "tools",
                               "tenon answers to one schema: send %s or a function, not both",
                               format_path);
    if (has_tools)
        return read_function(req, tools);
    return !has_schema || take_schema(req, inside(format, "json_schema"), "schema");
}

static bool read_param(gw_request *req, const char *path, const char *name)
{
    tenon_error error;
    const tenon_json *value = tenon_json_at_path(&req->body, path);
    if (!value)
        return true;
    if (tenon_param_check(tenon_str_of(name), value, &error) != TENON_OK)
        return gw_refuse_param(req->exchange, "invalid_value", path, "%s", error.message);
    const tenon_json *usual = tenon_json_get(req->spec.contract->params, name);
    if (!usual || !tenon_json_equal(usual, value, req->arena))
        req->override = path;
    tenon_json_set(req->arena, &req->spec.params, name, *value);
    return true;
}

bool gw_openai_read_params(gw_request *req, const char *effort_path)
{
    return read_param(req, "temperature", "temperature") && read_param(req, "top_p", "top_p") &&
           read_param(req, "seed", "seed") && read_param(req, effort_path, "reasoning_effort") &&
           gw_read_common(req);
}

bool gw_openai_read_token_limit(gw_request *req, const char *name)
{
    tenon_error error;
    tenon_policy *policy = &req->spec.policy;
    int64_t usual = policy->max_output_tokens;
    const tenon_json *value = tenon_json_at_path(&req->body, name);
    if (value &&
        tenon_policy_set_json(policy, TENON_STR("max_output_tokens"), value, &error) != TENON_OK)
        return gw_refuse_param(req->exchange, "invalid_value", name, "%s", error.message);
    if (policy->max_output_tokens != usual)
        req->override = name;
    return true;
}
