#include "gateway/openapi.h"

#include "gateway/routes.h"
#include "schema/bundle.h"
#include "json/builder.h"
#include "json/document.h"

#define SCHEMAS "#/components/schemas/"
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

extern const tenon_str tenon_data_openapi;

/* Each byte that is not in `plain` becomes `mark` and two hexadecimal digits. */
static const char *escaped(tenon_arena *arena, const char *text, const char *plain, char mark)
{
    tenon_buf out = TENON_BUF_INIT;
    for (; *text; text++) {
        if (strchr(plain, *text))
            tenon_buf_putc(&out, *text);
        else
            tenon_buf_printf(&out, "%c%02X", mark, (unsigned char)*text);
    }
    return tenon_buf_finish(&out, arena).ptr;
}

static tenon_json reference(tenon_arena *arena, const char *name)
{
    return TENON_OBJECT(
        arena, {"$ref", tenon_json_literal(tenon_arena_printf(arena, SCHEMAS "%s", name))});
}

static tenon_json pair(tenon_arena *arena, tenon_json first, tenon_json second)
{
    tenon_json list = tenon_json_array_of_one(arena, first);
    tenon_json_append(arena, &list, second);
    return list;
}

/* The general request, with the variables that the prompt needs and the operator has not set. */
static tenon_json request_schema(tenon_arena *arena, const tenon_json *general,
                                 const tenon_request *prototype)
{
    tenon_json properties = tenon_json_object();
    tenon_json required = tenon_json_array();
    tenon_str name;
    for (size_t i = 0; (name = tenon_contract_variable(prototype->contract, i)).len > 0; i++) {
        tenon_json key = tenon_json_string(arena, name);
        if (tenon_json_find(&properties, name))
            continue;
        tenon_json_add(arena, &properties, key, tenon_json_object());
        if (!tenon_json_find(&prototype->vars, name))
            tenon_json_append(arena, &required, key);
    }
    if (required.len == 0)
        return reference(arena, "RunRequest");
    tenon_json vars = TENON_OBJECT(arena, {"required", required}, {"properties", properties});
    tenon_json own = TENON_OBJECT(
        arena, {"required", tenon_json_array_of_one(arena, tenon_json_literal("vars"))},
        {"properties", TENON_OBJECT(arena, {"vars", vars})});
    return tenon_json_merge(arena, general, &own);
}

/* A union on `status`, so a client must check it before it can read the output. */
static tenon_json result_schema(tenon_arena *arena, const tenon_contract *contract,
                                const char *output_name)
{
    tenon_json value = reference(arena, output_name);
    if (contract->tool_count > 0) {
        tenon_json while_calling = TENON_OBJECT(arena, {"type", tenon_json_literal("null")});
        value = TENON_OBJECT(arena, {"anyOf", pair(arena, value, while_calling)});
    }
    tenon_json output = TENON_OBJECT(arena, {"parsed_output", value});
    tenon_json required = tenon_json_array_of_one(arena, tenon_json_literal("parsed_output"));
    tenon_json typed = TENON_OBJECT(arena, {"type", tenon_json_literal("object")},
                                    {"required", required}, {"properties", output});
    tenon_json valid =
        TENON_OBJECT(arena, {"allOf", pair(arena, reference(arena, "ValidResult"), typed)});
    return TENON_OBJECT(arena, {"oneOf", pair(arena, valid, reference(arena, "FailedResult"))});
}

static tenon_json json_content(tenon_arena *arena, tenon_json schema)
{
    return TENON_OBJECT(
        arena, {"content", TENON_OBJECT(arena, {"application/json",
                                                TENON_OBJECT(arena, {"schema", schema})})});
}

static void add_path(gw_served *served, tenon_arena *arena, const char *operand,
                     const char *operation_id, tenon_json operation)
{
    tenon_json own = TENON_OBJECT(
        arena,
        {"operationId", tenon_json_literal(tenon_arena_printf(arena, "run_%s", operation_id))});
    const char *path = tenon_arena_printf(arena, "/v1/contracts/%s/run",
                                          escaped(arena, operand, ALPHANUMERIC "-._~@", '%'));
    tenon_json_set(arena, &served->paths, path,
                   TENON_OBJECT(arena, {"post", tenon_json_merge(arena, &operation, &own)}));
}

static void describe(gw_served *served, tenon_arena *arena, const tenon_json *document)
{
    const tenon_contract *contract = served->prototype->contract;
    /* A name has no "." and an escaped version has no "-", so no two contracts share these. */
    const char *label = tenon_arena_printf(
        arena, "%s.%s", contract->name, escaped(arena, contract->version, ALPHANUMERIC ".", '_'));
    const char *output = tenon_arena_printf(arena, "%s-Output", label);
    const char *result = tenon_arena_printf(arena, "%s-Result", label);
    const char *request = tenon_arena_printf(arena, "%s-Request", label);
    served->paths = tenon_json_object();
    served->schemas = tenon_schema_definitions(arena, contract->schema, SCHEMAS, output);
    tenon_json_set(arena, &served->schemas, result, result_schema(arena, contract, output));
    tenon_json_set(arena, &served->schemas, request,
                   request_schema(arena,
                                  tenon_json_at_path(document, "components.schemas.RunRequest"),
                                  served->prototype));

    tenon_json body = json_content(arena, reference(arena, request));
    tenon_json_set(arena, &body, "required", tenon_json_boolean(true));
    tenon_json success = json_content(arena, reference(arena, result));
    tenon_json_set(arena, &success, "description",
                   tenon_json_literal("The result. With `stream`, it is the last of the events"));
    const tenon_json *general = tenon_json_at_path(document, "paths./v1/contracts/{name}/run.post");
    tenon_json traceparent =
        TENON_OBJECT(arena, {"$ref", tenon_json_literal("#/components/parameters/traceparent")});
    tenon_json operation = TENON_OBJECT(
        arena, {"summary", tenon_json_literal(tenon_arena_printf(arena, "Run %s", served->id))},
        {"parameters", tenon_json_array_of_one(arena, traceparent)}, {"requestBody", body},
        {"responses", TENON_OBJECT(arena, {"200", success},
                                   {"default", tenon_json_or_null(tenon_json_at_path(
                                                   general, "responses.default"))})});
    if (served->is_default)
        add_path(served, arena, contract->name, contract->name, operation);
    add_path(served, arena, served->id, label, operation);
}

tenon_status gw_openapi_prepare(gw_contracts *contracts, tenon_error *err)
{
    tenon_arena *arena = &contracts->shared.arena;
    const tenon_source source = {"openapi.yaml", tenon_data_openapi};
    tenon_status status =
        tenon_document_read(&contracts->openapi, arena, &source, &tenon_limits_default, err);
    for (size_t i = 0; status == TENON_OK && i < contracts->count; i++)
        describe(&contracts->items[i], arena, &contracts->openapi);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

static void add_members(tenon_arena *arena, tenon_json *object, const tenon_json *more)
{
    for (size_t i = 0; i < more->len; i++)
        tenon_json_add(arena, object, more->members[i].key, more->members[i].value);
}

/* Other threads read `shared`, so nothing may be added to its own members. */
static tenon_json shallow_copy(tenon_arena *arena, const tenon_json *shared)
{
    tenon_json copy = tenon_json_object();
    add_members(arena, &copy, shared);
    return copy;
}

void gw_serve_openapi(gw_exchange *exchange)
{
    tenon_arena *arena = &exchange->arena;
    const gw_contracts *contracts = exchange->contracts;
    tenon_json document = shallow_copy(arena, &contracts->openapi);
    tenon_json paths = shallow_copy(arena, tenon_json_get(&contracts->openapi, "paths"));
    const tenon_json *general = tenon_json_get(&contracts->openapi, "components");
    tenon_json components = shallow_copy(arena, general);
    tenon_json schemas = shallow_copy(arena, tenon_json_get(general, "schemas"));
    for (size_t i = 0; exchange->authorized && i < contracts->count; i++) {
        const gw_served *served = &contracts->items[i];
        if (gw_caller_may_use(exchange->caller, served)) {
            add_members(arena, &paths, &served->paths);
            add_members(arena, &schemas, &served->schemas);
        }
    }
    tenon_json_set(arena, &components, "schemas", schemas);
    tenon_json_set(arena, &document, "paths", paths);
    tenon_json_set(arena, &document, "components", components);
    gw_connection_set_header(exchange->connection, "Vary", "Authorization");
    gw_reply_json(exchange, &document);
    gw_exchange_finish(exchange);
}
