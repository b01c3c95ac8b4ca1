/* From a request's `model` and schema to the contract that it runs under. */
#include "gateway/ask.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    LONGEST_MODEL = 200
};

static bool wait_for_helper(gw_ask *ask)
{
    ask->needs_helper = true;
    return false;
}

static void copy_prototype(gw_ask *ask, const tenon_request *prototype)
{
    ask->request = *prototype;
    ask->request.arena = TENON_ARENA_INIT;
    ask->request.params.capacity = 0; /* so that a change copies them first */
}

/* A served contract's name would mix this traffic into that contract's reports. */
static const char *file_name(const gw_ask *ask)
{
    const gw_contracts *contracts = ask->exchange->contracts;
    const char *name = ask->schema_name ? ask->schema_name : "output";
    bool taken = false;
    for (size_t i = 0; i < contracts->count; i++)
        taken |= strcmp(contracts->items[i].prototype->contract->name, name) == 0;
    return tenon_arena_printf(ask->arena, "%s%s.json", taken ? "direct_" : "", name);
}

/* The position that the message starts with is in a text that the client never saw. */
static bool refuse_schema(gw_ask *ask, const tenon_source *source, const tenon_error *error)
{
    const char *message = error->message;
    if (tenon_str_starts_with(tenon_str_of(message), source->name)) {
        message += strlen(source->name);
        message += strspn(message, ":0123456789 ");
    }
    ask->arena->failed |= error->status == TENON_ERR_NOMEM;
    const char *code = error->status == TENON_ERR_LIMIT ? "limit_exceeded" : "invalid_schema";
    return gw_refuse_param(ask->exchange, code, ask->schema_param, "the schema cannot be used: %s",
                           message);
}

static bool look_up(gw_schema **out, gw_ask *ask, tenon_buf *key)
{
    gw_gateway *gateway = ask->exchange->gateway;
    const tenon_limits *limits = &gateway->config->limits;
    const tenon_contract *served = ask->served ? ask->served->prototype->contract : NULL;
    /* Wrapped, so that no key of the schema can be taken for a contract's models or policy. */
    tenon_json document = TENON_OBJECT(ask->arena, {"schema", *ask->schema},
                                       {"instructions", tenon_json_or_null(ask->description)});
    tenon_source source = {.name = file_name(ask)};
    const char *const parts[] = {ask->exchange->caller->tenant, source.name,
                                 served ? served->sha256.hex : ask->model};
    for (size_t i = 0; i < TENON_COUNT(parts); i++)
        tenon_buf_add(key, (tenon_str){parts[i], strlen(parts[i]) + 1});
    size_t start = key->len;
    tenon_json_write(key, &document);
    ask->arena->failed |= key->status != TENON_OK;
    if (ask->arena->failed)
        return false;
    source.text = tenon_str_skip(tenon_buf_str(key), start);
    if (source.text.len > limits->request_schema_bytes)
        return gw_refuse_param(ask->exchange, "limit_exceeded", ask->schema_param,
                               "the schema is over %zu bytes (limits.request_schema_bytes)",
                               limits->request_schema_bytes);
    *out = gw_schemas_find(&gateway->schemas, ask->arena, tenon_buf_str(key));
    ask->subject = *out ? (*out)->hash : gw_hash(tenon_buf_str(key));
    if (*out)
        return true;
    if (ask->on_loop)
        return wait_for_helper(ask);
    tenon_error error;
    if (gw_schemas_add(out, &gateway->schemas, ask->arena, tenon_buf_str(key), &source, limits,
                       served, &error) != TENON_OK)
        return refuse_schema(ask, &source, &error);
    ask->compiled = *out;
    return true;
}

static gw_schema *compiled_schema(gw_ask *ask)
{
    tenon_buf key = TENON_BUF_INIT;
    gw_schema *schema = NULL;
    bool found = look_up(&schema, ask, &key);
    tenon_buf_release(&key);
    return found ? schema : NULL;
}

static bool refuse_unknown(gw_ask *ask)
{
    const gw_contracts *contracts = ask->exchange->contracts;
    tenon_buf versions = TENON_BUF_INIT;
    for (size_t i = 0; i < contracts->count; i++) {
        const gw_served *served = &contracts->items[i];
        if (!served->is_default && strcmp(served->prototype->contract->name, ask->model) == 0 &&
            gw_caller_may_use(ask->exchange->caller, served))
            tenon_buf_printf(&versions, "%s%s", versions.len ? ", " : "", served->id);
    }
    tenon_str listed = tenon_buf_finish(&versions, ask->arena);
    if (listed.len > 0)
        return gw_refuse_param(ask->exchange, "ambiguous_version", "model",
                               "%s has several versions; name one of %s", ask->model, listed.ptr);
    const char *message = tenon_arena_printf(
        ask->arena, "%.*s is no contract that you may use%s; GET /v1/models lists the contracts",
        TENON_STR_ARG(tenon_str_clip(tenon_str_of(ask->model), LONGEST_MODEL)),
        ask->format->contracts_only ? "" : ", nor provider/model such as openai/gpt-4.1");
    return gw_refuse_with(ask->exchange,
                          &(gw_error){404, "model_not_found", "model", message, NULL});
}

static bool resolve_contract(gw_ask *ask)
{
    const tenon_request *prototype = ask->served->prototype;
    const gw_schema *sent = ask->schema ? compiled_schema(ask) : NULL;
    if (ask->schema && !sent)
        return false;
    if (sent && !sent->matches)
        return gw_refuse_param(ask->exchange, "schema_mismatch", ask->schema_param,
                               "this schema differs from that of the contract %s; send the "
                               "contract's own, which GET /v1/models/%s gives, or none",
                               ask->served->id, ask->served->id);
    /* Finding a default model may wait for a local server. */
    if (ask->on_loop && tenon_request_model_count(prototype) == 0)
        return wait_for_helper(ask);
    copy_prototype(ask, prototype);
    ask->weight = ask->served->weight;
    ask->subject = (uintptr_t)ask->served;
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

static bool resolve_model(gw_ask *ask, tenon_str provider)
{
    gw_exchange *exchange = ask->exchange;
    if (!is_plain_name(ask->model))
        return gw_refuse_param(exchange, "invalid_value", "model",
                               "a model's name has only letters, digits and \"._-+:/@~\", and is "
                               "no path or URL");
    if (!gw_caller_may_call(exchange->caller, ask->model))
        return gw_refuse(exchange, 403, "model_not_allowed",
                         "this key may not call %s; name a contract, or ask for a key that may",
                         ask->model);
    if (!ask->schema)
        return gw_refuse_param(exchange, "schema_required", ask->schema_param,
                               "tenon answers only to a schema: send a JSON Schema as %s, force "
                               "one function, or name a contract as the model",
                               ask->schema_param);
    const gw_schema *schema = compiled_schema(ask);
    if (!schema)
        return false;
    if (ask->on_loop && !schema->quick)
        return wait_for_helper(ask);
    tenon_request *request = &ask->request;
    copy_prototype(ask, exchange->contracts->direct);
    request->contract = schema->contract;
    request->models.items = &ask->model;
    request->models.count = 1;
    request->one_off = !schema->kept;
    if (!tenon_str_is(provider, exchange->contracts->base_url_provider))
        request->base_url = NULL;
    ask->weight = schema->weight;
    /* A cached answer is validated again, on the loop. */
    if (ask->weight == SIZE_MAX)
        request->cache = TENON_CACHE_OFF;
    return true;
}

bool gw_ask_resolve(gw_ask *ask)
{
    const gw_exchange *exchange = ask->exchange;
    const gw_served *served = gw_contracts_find(exchange->contracts, ask->model);
    tenon_str provider = {ask->model, strcspn(ask->model, "/")};
    /* Another tenant's contract looks like none at all. */
    ask->served = served && gw_caller_may_use(exchange->caller, served) ? served : NULL;
    if (ask->served)
        return resolve_contract(ask);
    if (ask->format->contracts_only || !ask->model[provider.len] ||
        !tenon_catalog_provider(exchange->gateway->config->catalog, provider))
        return refuse_unknown(ask);
    return resolve_model(ask, provider);
}
