#include "gateway/tools.h"

#include "client/messages.h"
#include "gateway/fields.h"
#include "gateway/params.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    LONGEST_NAME = 64,
    SHOWN_BYTES = 60,
};

const tenon_json *gw_function_of(const tenon_json *object)
{
    const tenon_json *inner = tenon_json_get(object, "function");
    return inner ? inner : object;
}

static const tenon_json *name_of(const tenon_json *object)
{
    return tenon_json_get(gw_function_of(object), "name");
}

static const tenon_json *find_tool(const tenon_json *tools, const tenon_json *name)
{
    for (size_t i = 0; i < tools->len; i++) {
        if (tenon_str_equal(tenon_json_text(&tools->items[i].members[0].value),
                            tenon_json_text(name)))
            return &tools->items[i];
    }
    return NULL;
}

static const char *shown(gw_request *req, const tenon_json *value)
{
    return tenon_json_excerpt(req->arena, value, SHOWN_BYTES);
}

/* Only these members go on, so that no client can give a tool the other keys of a contract's. */
static bool read_tool(gw_request *req, const tenon_json *tool, size_t index)
{
    const tenon_json *type = tenon_json_get(tool, "type");
    const tenon_json *function = gw_function_of(tool);
    const tenon_json *name = tenon_json_get(function, "name");
    const tenon_json *input_schema = tenon_json_get(function, "input_schema");
    const tenon_json *schema = input_schema ? input_schema : tenon_json_get(function, "parameters");
    const tenon_json *cache_control = tenon_json_get(tool, "cache_control");
    if (tenon_json_cstr(type) && !tenon_json_is_text(type, "function") && !input_schema)
        return gw_refuse_param(req->exchange, "unsupported_parameter", "tools",
                               "tools[%zu] has the type %s; tenon offers a model only functions "
                               "that have a JSON Schema, and runs no tool itself",
                               index, shown(req, type));
    if (!tenon_json_cstr(name) || name->len == 0)
        return gw_refuse_param(req->exchange, "invalid_value", "tools", "tools[%zu] has no name",
                               index);
    if (schema && schema->type != TENON_JSON_OBJECT && schema->type != TENON_JSON_NULL)
        return gw_refuse_param(req->exchange, "schema_required", "tools",
                               "the parameters of tools[%zu] must be a JSON Schema object", index);
    if (find_tool(&req->tools, name))
        return gw_refuse_param(req->exchange, "duplicate_tool_name", "tools",
                               "tools[%zu] repeats the name %s; each tool needs a name of its own",
                               index, shown(req, name));
    /* On a contract's own route, a name is enough to choose one of its tools. */
    tenon_json parameters = tenon_json_or_null(schema);
    if (!schema && req->format->contracts_only)
        parameters = TENON_OBJECT(req->arena, {"type", tenon_json_literal("object")});
    tenon_json read = TENON_OBJECT(
        req->arena, {"name", *name},
        {"description", tenon_json_or_null(tenon_json_get(function, "description"))},
        {"parameters", parameters},
        {"cache_control",
         tenon_json_or_null(cache_control ? cache_control
                                          : tenon_json_get(function, "cache_control"))});
    if (!req->arena->failed)
        tenon_json_append(req->arena, &req->tools, read);
    return !req->arena->failed;
}

bool gw_read_tools(gw_request *req)
{
    const tenon_json *list;
    if (!gw_read_field(&list, req->exchange, &req->body, "tools", TENON_JSON_ARRAY))
        return false;
    size_t count = tenon_json_count(list);
    req->tools = tenon_json_array();
    if (count > TENON_MOST_TOOLS)
        return gw_refuse_param(req->exchange, "too_many_tools", "tools",
                               "too many tools: there are %zu, and a request may have %d", count,
                               TENON_MOST_TOOLS);
    for (size_t i = 0; i < count; i++) {
        if (!read_tool(req, &list->items[i], i))
            return false;
    }
    return true;
}

bool gw_read_openai_tools(gw_request *req)
{
    req->tool_choice = tenon_json_at_path(&req->body, "tool_choice");
    return gw_read_field(&req->parallel_calls, req->exchange, &req->body, "parallel_tool_calls",
                         TENON_JSON_BOOLEAN) &&
           gw_read_tools(req);
}

static bool is_fit_name(tenon_str name)
{
    return name.len <= LONGEST_NAME &&
           strspn(name.ptr, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") ==
               name.len;
}

bool gw_take_schema(gw_request *req, const tenon_json *owner, const char *key)
{
    const tenon_json *name = tenon_json_get(owner, "name");
    req->schema = tenon_json_get(owner, key);
    if (!tenon_json_is(req->schema, TENON_JSON_OBJECT))
        return gw_refuse_param(req->exchange, "schema_required", req->schema_param,
                               "%s needs `%s`, a JSON Schema object", req->schema_param, key);
    /* The name is only a label, so one that providers would refuse is not sent on. */
    bool is_usable = tenon_json_cstr(name) && name->len > 0 && is_fit_name(tenon_json_text(name));
    req->schema_name = is_usable ? name->text : NULL;
    return gw_read_field(&req->description, req->exchange, owner, "description", TENON_JSON_STRING);
}

static bool answer_as(gw_request *req, const tenon_json *tool)
{
    req->function = tenon_json_cstr(name_of(tool));
    req->schema_param = "tools";
    req->tool_choice = NULL;
    return gw_take_schema(req, tool, "parameters");
}

static bool has_called_another(const gw_request *req, const tenon_json *tool)
{
    for (size_t i = 0; i < tenon_json_count(req->messages); i++) {
        const tenon_json *calls = tenon_json_get(&req->messages->items[i], "tool_calls");
        for (size_t k = 0; k < tenon_json_count(calls); k++) {
            if (!tenon_str_equal(tenon_json_text(name_of(&calls->items[k])),
                                 tenon_json_text(name_of(tool))))
                return true;
        }
    }
    return false;
}

static bool has_unfit_name(const tenon_json *tools)
{
    for (size_t i = 0; i < tools->len; i++) {
        if (!is_fit_name(tenon_json_text(name_of(&tools->items[i]))))
            return true;
    }
    return false;
}

static bool takes_arguments(const tenon_json *tool)
{
    const tenon_json *parameters = tenon_json_get(tool, "parameters");
    const tenon_json *properties = tenon_json_get(parameters, "properties");
    return parameters && parameters->len > 0 && (!properties || properties->len > 0);
}

/* In an agent's loop the list of tools must stay as it is, since providers bind their caches and
 * their reasoning to it. A list with a name that providers refuse cannot be sent in any case. */
static bool may_be_answer(const gw_request *req, const tenon_json *tool)
{
    if (has_unfit_name(&req->tools))
        return true;
    return req->tools.len == 1 && takes_arguments(tool) && !tenon_json_get(tool, "cache_control") &&
           !has_called_another(req, tool);
}

static bool is_of_contract(const gw_request *req, const tenon_json *tool)
{
    const tenon_contract *contract = req->served->prototype->contract;
    for (size_t i = 0; i < contract->tool_count; i++) {
        if (tenon_json_is_text(name_of(tool), contract->tools[i].contract->name))
            return true;
    }
    return false;
}

static bool refuse_foreign(gw_request *req, const tenon_json *tool)
{
    return gw_refuse_param(
        req->exchange, "tool_not_in_contract", "tools",
        "the contract %s has no tool %s, and a request that names a contract "
        "gets only that contract's tools; add it there, or name a provider/model",
        req->served->id, shown(req, name_of(tool)));
}

/* The one function that the contract lacks may stand for its answer, if the client insists on a
 * call. Where the choice rules a tool out, it does no harm. */
static bool choose_for_contract(gw_request *req, const tenon_json *named, bool is_required)
{
    const tenon_json sent = req->tools;
    const tenon_json *answer = named && !is_of_contract(req, named) ? named : NULL;
    bool is_ruled_out = named || tenon_json_is_text(req->tool_choice, "none");
    req->lists_tools = sent.len > 0;
    req->tools = tenon_json_array();
    for (size_t i = 0; i < sent.len && !(answer && named); i++) {
        const tenon_json *tool = &sent.items[i];
        if (is_of_contract(req, tool))
            tenon_json_append(req->arena, &req->tools, *tool);
        else if (is_required && !answer && !req->schema)
            answer = tool;
        else if (!is_ruled_out)
            return refuse_foreign(req, tool);
    }
    if (answer && req->format->contracts_only)
        return refuse_foreign(req, answer);
    return !answer || answer_as(req, answer);
}

bool gw_choose_tools(gw_request *req)
{
    const tenon_json *name = name_of(req->tool_choice);
    const tenon_json *named = name ? find_tool(&req->tools, name) : NULL;
    bool is_required = tenon_json_is_text(req->tool_choice, "required");
    bool uses_all_of_contract =
        req->tools.len == 0 && req->served && req->served->prototype->contract->tool_count > 0;
    if (name && !named && !uses_all_of_contract)
        return gw_refuse_param(req->exchange, "unsupported_parameter", "tool_choice",
                               "tool_choice names %s, which is not among the tools",
                               shown(req, name));
    /* LlamaIndex sends this with a prompt that asks for the answer as text. */
    if (is_required && req->tools.len == 0 && !uses_all_of_contract) {
        gw_leave_out(req, "tool_choice", "it requires a call, but there are no tools");
        req->tool_choice = NULL;
    }
    if (req->served)
        return choose_for_contract(req, named, is_required);
    const tenon_json *forced = named;
    if (is_required && req->tools.len == 1 && !tenon_json_is_true(req->parallel_calls))
        forced = req->tools.items;
    if (!forced || !may_be_answer(req, forced))
        return true;
    req->tools = tenon_json_array();
    return answer_as(req, forced);
}

bool gw_offer_tools(gw_request *req)
{
    tenon_error error;
    tenon_request *request = &req->spec;
    if (req->tool_choice &&
        tenon_tool_choice_read(request, req->arena, req->tool_choice, &error) != TENON_OK)
        return gw_refuse_param(req->exchange, "invalid_value", "tool_choice", "%s", error.message);
    request->tool_choice.single_call =
        req->parallel_calls && !tenon_json_is_true(req->parallel_calls);
    if (!req->lists_tools || request->allowed_tools || request->contract->tool_count == 0)
        return true;
    /* A client can run only the tools that it lists. */
    req->tool_names = tenon_json_array();
    for (size_t i = 0; i < req->tools.len; i++)
        tenon_json_append(req->arena, &req->tool_names, *name_of(&req->tools.items[i]));
    request->allowed_tools = &req->tool_names;
    return true;
}
