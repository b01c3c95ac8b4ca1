/* From a request's `model` and schema to the contract that it runs under. */
#include "base/join.h"
#include "catalog/aliases.h"
#include "gateway/tools.h"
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
    if (!req->schema && !req->wants_object)
        name = req->tools.len > 0 ? "tools" : "chat";
    bool taken = false;
    for (size_t i = 0; i < contracts->count; i++)
        taken |= strcmp(contracts->items[i].prototype->contract->name, name) == 0;
    return TENON_JOIN(req->arena, taken ? "direct_" : "", name, ".json");
}

/* The position that the message starts with is in a text that the client never saw. */
static bool refuse_schema(gw_request *req, const tenon_source *source, size_t tools_offset,
                          const tenon_error *error)
{
    const char *message = error->message;
    if (tenon_str_starts_with(tenon_str_of(message), source->name)) {
        message += strlen(source->name);
        message += strspn(message, ":0123456789 ");
    }
    req->arena->failed |= error->status == TENON_ERR_NOMEM;
    const char *code = error->status == TENON_ERR_LIMIT ? "limit_exceeded" : "invalid_schema";
    bool blames_tools = !req->schema || (req->tools.len > 0 && error->offset >= tools_offset);
    return gw_refuse_param(req->exchange, code, blames_tools ? "tools" : req->schema_param,
                           "%s cannot be used: %s", blames_tools ? "a tool" : "the schema",
                           message);
}

/* Append the text of a contract, and give the offset in it of its tools. The schema is wrapped, so
 * that none of its keys can be taken for a contract's models or policy. */
static size_t write_document(tenon_buf *out, gw_request *req)
{
    const char *output = req->wants_object ? "json_object" : "text";
    size_t start = out->len;
    tenon_json document = TENON_OBJECT(req->arena, {"schema", tenon_json_or_null(req->schema)},
                                       {"instructions", tenon_json_or_null(req->description)},
                                       {"output", tenon_json_literal(req->schema ? NULL : output)});
    tenon_json_write(out, &document);
    size_t tools_offset = out->len - start;
    if (req->tools.len > 0 && out->status == TENON_OK) {
        tenon_buf_truncate(out, out->len - 1);
        tenon_buf_puts(out, ",\"tools\":");
        tenon_json_write(out, &req->tools);
        tenon_buf_putc(out, '}');
    }
    return tools_offset;
}

static bool look_up(gw_schema **out, gw_request *req, tenon_buf *key)
{
    gw_gateway *gateway = req->exchange->gateway;
    const tenon_limits *limits = &req->exchange->contracts->config->limits;
    const tenon_contract *served = req->served ? req->served->prototype->contract : NULL;
    tenon_source source = {.name = file_name(req)};
    const char *const parts[] = {req->exchange->caller->tenant, source.name,
                                 served ? served->sha256.hex : req->model};
    for (size_t i = 0; i < TENON_COUNT(parts); i++)
        tenon_buf_add(key, (tenon_str){parts[i], strlen(parts[i]) + 1});
    size_t start = key->len;
    size_t tools_offset = write_document(key, req);
    req->arena->failed |= key->status != TENON_OK;
    if (req->arena->failed)
        return false;
    source.text = tenon_str_skip(tenon_buf_str(key), start);
    if (source.text.len > limits->request_schema_bytes)
        return gw_refuse_param(
            req->exchange, "limit_exceeded", req->schema ? req->schema_param : "tools",
            "%s over %zu bytes (limits.request_schema_bytes)",
            req->tools.len > 0 ? "the tools and the schema are" : "the schema is",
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
        return refuse_schema(req, &source, tools_offset, &error);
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
    bool sends_any = req->schema || req->tools.len > 0;
    const gw_schema *sent = sends_any ? compiled_schema(req) : NULL;
    if (sends_any && !sent)
        return false;
    if (sent && sent->mismatched_tool)
        return gw_refuse_param(req->exchange, "schema_mismatch", "tools",
                               "the parameters of %s do not admit every call that the contract %s "
                               "does. Going from these to the contract's: %s",
                               sent->mismatched_tool, req->served->id, sent->mismatch);
    if (sent && sent->mismatch)
        return gw_refuse_param(req->exchange, "schema_mismatch", req->schema_param,
                               "this schema does not admit every answer of the contract %s. Going "
                               "from this schema to the contract's: %s. Send the contract's own, "
                               "which GET /v1/models/%s gives, or none",
                               req->served->id, sent->mismatch, req->served->id);
    if (req->wants_object && !req->function && prototype->contract->output == TENON_OUTPUT_TEXT)
        return gw_refuse_param(req->exchange, "schema_mismatch", req->schema_param,
                               "the contract %s answers in plain text, not in JSON",
                               req->served->id);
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

static bool check_model(gw_request *req)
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
    return true;
}

static bool resolve_model(gw_request *req)
{
    const gw_exchange *exchange = req->exchange;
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
    /* No contract names the candidate here, so only the key can allow it. */
    const char *candidate = request->policy.shadow.model;
    if (candidate && !gw_caller_may_call(exchange->caller, candidate))
        request->policy.shadow.model = NULL;
    if (request->base_url && !gw_contracts_use_base_url(exchange->contracts, req->model))
        request->base_url = NULL;
    req->weight = schema->weight;
    /* A cached answer is validated again, on the loop. */
    if (req->weight == SIZE_MAX)
        request->policy.cache_seconds = 0;
    return true;
}

/* A client that was written for one vendor names no provider, and some clients strip `openai/`. */
static bool add_usual_provider(gw_request *req, const tenon_catalog *catalog)
{
    const tenon_model *model;
    if (strlen(req->model) > LONGEST_MODEL)
        return false;
    const char *id = TENON_JOIN(req->arena, req->usual_provider, "/", req->model);
    if (tenon_catalog_model(&model, req->arena, catalog, id, NULL) != TENON_OK || !model->known)
        return false;
    req->model = id;
    return true;
}

static bool names_model(gw_request *req)
{
    const tenon_catalog *catalog = req->exchange->contracts->config->catalog;
    tenon_str provider = {req->model, strcspn(req->model, "/")};
    if (req->model[provider.len] && tenon_catalog_provider(catalog, provider))
        return true;
    return tenon_catalog_alias(catalog, req->model) || add_usual_provider(req, catalog);
}

bool gw_request_identify(gw_request *req)
{
    const gw_exchange *exchange = req->exchange;
    const gw_served *served = gw_contracts_find(exchange->contracts, req->model);
    /* Another tenant's contract looks like none at all. */
    req->served = served && gw_caller_may_use(exchange->caller, served) ? served : NULL;
    if (!req->served && (req->format->contracts_only || !names_model(req)))
        return refuse_unknown(req);
    return (req->served || check_model(req)) && gw_choose_tools(req);
}

bool gw_request_resolve(gw_request *req)
{
    return req->served ? resolve_contract(req) : resolve_model(req);
}
