/* From a request's `model` and schema to the contract that it runs under. */
#include "base/join.h"
#include "gateway/request.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    LONGEST_MODEL = 200
};

static bool move_to_pool(gw_request *req)
{
    req->needs_pool = true;
    return false;
}

static void copy_prototype(gw_request *req, const tenon_request *prototype)
{
    req->spec = *prototype;
    req->spec.arena = TENON_ARENA_INIT;
    req->spec.params.capacity = 0; /* so that a change copies them first */
}

/* A served contract's name would mix this traffic into that contract's reports. */
static const char *file_name(const gw_request *req)
{
    const gw_contracts *contracts = req->exchange->contracts;
    const char *name = req->schema_name ? req->schema_name : "output";
    bool taken = false;
    for (size_t i = 0; i < contracts->count; i++)
        taken |= strcmp(contracts->items[i].prototype->contract->name, name) == 0;
    return TENON_JOIN(req->arena, taken ? "direct_" : "", name, ".json");
}

/* The position that the message starts with is in a text that the client never saw. */
static bool refuse_schema(gw_request *req, const tenon_source *source, const tenon_error *error)
{
    const char *message = error->message;
    if (tenon_str_starts_with(tenon_str_of(message), source->name)) {
        message += strlen(source->name);
        message += strspn(message, ":0123456789 ");
    }
    req->arena->failed |= error->status == TENON_ERR_NOMEM;
    const char *code = error->status == TENON_ERR_LIMIT ? "limit_exceeded" : "invalid_schema";
    return gw_refuse_param(req->exchange, code, req->schema_param, "the schema cannot be used: %s",
                           message);
}

static bool look_up(gw_schema **out, gw_request *req, tenon_buf *key)
{
    gw_gateway *gateway = req->exchange->gateway;
    const tenon_limits *limits = &req->exchange->contracts->config->limits;
    const tenon_contract *served = req->served ? req->served->prototype->contract : NULL;
    /* Wrapped, so that no key of the schema can be taken for a contract's models or policy. */
    tenon_json document = TENON_OBJECT(req->arena, {"schema", *req->schema},
                                       {"instructions", tenon_json_or_null(req->description)});
    tenon_source source = {.name = file_name(req)};
    const char *const parts[] = {req->exchange->caller->tenant, source.name,
                                 served ? served->sha256.hex : req->model};
    for (size_t i = 0; i < TENON_COUNT(parts); i++)
        tenon_buf_add(key, (tenon_str){parts[i], strlen(parts[i]) + 1});
    size_t start = key->len;
    tenon_json_write(key, &document);
    req->arena->failed |= key->status != TENON_OK;
    if (req->arena->failed)
        return false;
    source.text = tenon_str_skip(tenon_buf_str(key), start);
    if (source.text.len > limits->request_schema_bytes)
        return gw_refuse_param(req->exchange, "limit_exceeded", req->schema_param,
                               "the schema is over %zu bytes (limits.request_schema_bytes)",
                               limits->request_schema_bytes);
    *out = gw_schemas_find(&gateway->schemas, req->arena, tenon_buf_str(key));
    req->subject = *out ? (*out)->entry.hash : tenon_hash_bytes(tenon_buf_str(key));
    if (*out)
        return true;
    if (req->on_loop)
        return move_to_pool(req);
    tenon_error error;
    if (gw_schemas_add(out, &gateway->schemas, req->arena, tenon_buf_str(key), &source, limits,
                       req->served, &error) != TENON_OK)
        return refuse_schema(req, &source, &error);
    req->compiled = *out;
    return true;
}

static gw_schema *compiled_schema(gw_request *req)
{
    tenon_buf key = TENON_BUF_INIT;
    gw_schema *schema = NULL;
    bool found = look_up(&schema, req, &key);
    tenon_buf_release(&key);
    return found ? schema : NULL;
}

static bool refuse_unknown(gw_request *req)
{
    const gw_contracts *contracts = req->exchange->contracts;
    tenon_buf versions = TENON_BUF_INIT;
    for (size_t i = 0; i < contracts->count; i++) {
        const gw_served *served = &contracts->items[i];
        if (!served->is_default && strcmp(served->prototype->contract->name, req->model) == 0 &&
            gw_caller_may_use(req->exchange->caller, served))
            tenon_buf_printf(&versions, "%s%s", versions.len ? ", " : "", served->id);
    }
    tenon_str listed = tenon_buf_finish(&versions, req->arena);
    if (listed.len > 0)
        return gw_refuse_param(req->exchange, "ambiguous_version", "model",
                               "%s has several versions; name one of %s", req->model, listed.ptr);
    const char *message = tenon_arena_printf(
        req->arena, "%.*s is no contract that you may use%s; GET /v1/models lists the contracts",
        TENON_STR_ARG(tenon_str_clip(tenon_str_of(req->model), LONGEST_MODEL)),
        req->format->contracts_only ? "" : ", nor provider/model such as openai/gpt-6-luna");
    return gw_refuse_with(req->exchange,
                          &(gw_error){404, "model_not_found", "model", message, NULL});
}

static bool resolve_contract(gw_request *req)
{
    const tenon_request *prototype = req->served->prototype;
    const gw_schema *sent = req->schema ? compiled_schema(req) : NULL;
    if (req->schema && !sent)
        return false;
    if (sent && sent->mismatch)
        return gw_refuse_param(req->exchange, "schema_mismatch", req->schema_param,
                               "this schema does not admit every answer of the contract %s. Going "
                               "from this schema to the contract's: %s. Send the contract's own, "
                               "which GET /v1/models/%s gives, or none",
                               req->served->id, sent->mismatch, req->served->id);
    /* Finding a default model may wait for a local server, and picking examples is a search. */
    if (req->on_loop && (tenon_request_model_count(prototype) == 0 || prototype->contract->nearest))
        return move_to_pool(req);
    copy_prototype(req, prototype);
    req->weight = req->served->weight;
    req->subject = (uintptr_t)req->served;
    return true;
}

/* Some providers take the model in the URL's path. */
static bool is_plain_name(const char *model)
{
    size_t len = strspn(model, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                               "._-+:/@~");
    return !model[len] && len <= LONGEST_MODEL && !strstr(model, "..") && !strstr(model, "//") &&
           model[len - 1] != '/';
}

static bool resolve_model(gw_request *req, tenon_str provider)
{
    gw_exchange *exchange = req->exchange;
    if (!is_plain_name(req->model))
        return gw_refuse_param(exchange, "invalid_value", "model",
                               "a model's name has only letters, digits and \"._-+:/@~\", and is "
                               "no path or URL");
    if (!gw_caller_may_call(exchange->caller, req->model))
        return gw_refuse(exchange, 403, "model_not_allowed",
                         "this key may not call %s; name a contract, or ask for a key that may",
                         req->model);
    if (!req->schema)
        return gw_refuse_param(exchange, "schema_required", req->schema_param,
                               "tenon answers only to a schema: send a JSON Schema as %s, force "
                               "one function, or name a contract as the model",
                               req->schema_param);
    const gw_schema *schema = compiled_schema(req);
    if (!schema)
        return false;
    if (req->on_loop && !schema->quick)
        return move_to_pool(req);
    tenon_request *request = &req->spec;
    copy_prototype(req, exchange->contracts->direct);
    request->contract = schema->contract;
    request->models.items = &req->model;
    request->models.count = 1;
    request->one_off = !schema->kept;
    if (!tenon_str_is(provider, exchange->contracts->base_url_provider))
        request->base_url = NULL;
    req->weight = schema->weight;
    /* A cached answer is validated again, on the loop. */
    if (req->weight == SIZE_MAX)
        request->cache = TENON_CACHE_OFF;
    return true;
}

bool gw_request_resolve(gw_request *req)
{
    const gw_exchange *exchange = req->exchange;
    const gw_served *served = gw_contracts_find(exchange->contracts, req->model);
    tenon_str provider = {req->model, strcspn(req->model, "/")};
    /* Another tenant's contract looks like none at all. */
    req->served = served && gw_caller_may_use(exchange->caller, served) ? served : NULL;
    if (req->served)
        return resolve_contract(req);
    if (req->format->contracts_only || !req->model[provider.len] ||
        !tenon_catalog_provider(exchange->contracts->config->catalog, provider))
        return refuse_unknown(req);
    return resolve_model(req, provider);
}
