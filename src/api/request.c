#include <stdlib.h>

#include "config/files.h"
#include "convert/documents.h"
#include "json/reader.h"

enum {
    LONGEST_TENANT = 128
};

tenon_status tenon_request_new(tenon_request **out, const tenon_contract *contract,
                               tenon_error *err)
{
    tenon_request *request = *out = calloc(1, sizeof *request);
    if (!request)
        return tenon_fail_nomem(err);
    request->contract = tenon_contract_retain(contract);
    request->policy = contract->policy;
    request->vars = tenon_json_object();
    request->params = tenon_json_object();
    return TENON_OK;
}

void tenon_request_free(tenon_request *request)
{
    if (!request)
        return;
    tenon_arena_release(&request->arena);
    tenon_contract_release(request->contract);
    free(request);
}

static const char *keep(tenon_request *request, const char *text)
{
    return tenon_arena_strdup(&request->arena, text);
}

static tenon_status check_size(const tenon_request *request, const char *what, size_t len,
                               tenon_error *err)
{
    size_t limit = request->contract->schema->limits.input_bytes;
    if (len > limit)
        return tenon_fail(err, TENON_ERR_LIMIT, "%s is over %zu bytes (limits.input_bytes)", what,
                          limit);
    return TENON_OK;
}

static tenon_status set_text(tenon_request *request, const char *name, tenon_str given,
                             tenon_error *err)
{
    tenon_status status = check_size(request, name, given.len, err);
    if (status != TENON_OK)
        return status;
    status = tenon_text_from_bytes(&request->input, &request->arena, name, given, err);
    bool differs = request->contract->evidence && !tenon_str_equal(request->input, given);
    request->input_as_given = differs ? tenon_arena_copy(&request->arena, given) : (tenon_str){0};
    return status == TENON_OK ? tenon_arena_check(&request->arena, err) : status;
}

tenon_status tenon_request_set_input(tenon_request *request, const char *text, size_t len,
                                     tenon_error *err)
{
    return set_text(request, "the input", (tenon_str){text, len}, err);
}

tenon_status tenon_request_attach(tenon_request *request, const char *name, const void *bytes,
                                  size_t len, tenon_error *err)
{
    const char *media_type = tenon_media_type((tenon_str){bytes, len});
    if (len == 0 ||
        (!media_type && tenon_file_kind_of(name, (tenon_str){bytes, len}) == TENON_FILE_OTHER))
        return tenon_fail(
            err, TENON_ERR_INPUT,
            "%s is %s, so it cannot be attached; give text as the input instead", name,
            len == 0 ? "empty"
                     : "not a PNG, JPEG, GIF, WebP or PDF, nor a document that tenon converts");
    tenon_status status = check_size(request, name, len, err);
    if (status != TENON_OK)
        return status;
    /* The name may be sent to a provider, so leave out the user's folders. */
    const char *slash = strrchr(name, '/');
    tenon_attachment attachment = {.name = keep(request, slash ? slash + 1 : name),
                                   .media_type = media_type,
                                   .bytes =
                                       tenon_arena_copy(&request->arena, (tenon_str){bytes, len})};
    tenon_attachment *slot =
        TENON_PUSH(&request->arena, media_type ? &request->attachments : &request->documents);
    if (slot)
        *slot = attachment;
    return tenon_arena_check(&request->arena, err);
}

tenon_status tenon_request_set_file(tenon_request *request, const char *name, const void *bytes,
                                    size_t len, const char *encoding, unsigned flags,
                                    tenon_error *err)
{
    const tenon_file_options options = {encoding, flags & TENON_FILE_CONVERT};
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_input_file file = {0};
    tenon_error cause;
    tenon_status status = check_size(request, name, len, &cause);
    if (status == TENON_OK)
        status =
            tenon_input_file_read(&file, &scratch, name, (tenon_str){bytes, len}, &options, &cause);
    if (status == TENON_OK)
        status = file.is_attached
                     ? tenon_request_attach(request, name, file.bytes.ptr, file.bytes.len, &cause)
                     : set_text(request, name, file.bytes, &cause);
    const char *notice = tenon_input_file_notice(&scratch, name, &file);
    if (notice)
        tenon_notes_add(&request->file_warnings, &request->arena, "not_converted", TENON_STR(""),
                        "%s", notice);
    tenon_arena_release(&scratch);
    return status == TENON_OK ? tenon_arena_check(&request->arena, err)
                              : tenon_fail(err, status, "%s%s", cause.message,
                                           tenon_encoding_advice(cause.message));
}

tenon_status tenon_request_set_var(tenon_request *request, const char *name, const char *value,
                                   tenon_error *err)
{
    tenon_arena *arena = &request->arena;
    tenon_str text;
    tenon_status status = tenon_text_from_bytes(
        &text, arena, tenon_arena_printf(arena, "the variable %s", name), tenon_str_of(value), err);
    if (status != TENON_OK)
        return status;
    tenon_json_set(arena, &request->vars, keep(request, name), tenon_json_string(arena, text));
    return tenon_arena_check(arena, err);
}

tenon_status tenon_request_set_context(tenon_request *request, const char *json, size_t len,
                                       tenon_error *err)
{
    const tenon_source source = {"context", {json, len}};
    tenon_error syntax;
    tenon_json *context = tenon_arena_alloc(&request->arena, sizeof *context);
    tenon_status status =
        context ? check_size(request, "the context", len, err) : tenon_fail_nomem(err);
    if (status != TENON_OK)
        return status;
    status = tenon_json_read(context, &request->arena, source.text,
                             &request->contract->schema->limits, &syntax);
    if (status != TENON_OK)
        return tenon_fail_at(err, status, &source, syntax.offset, "%s", syntax.message);
    request->context = context;
    return TENON_OK;
}

tenon_status tenon_request_add_model(tenon_request *request, const char *model, tenon_error *err)
{
    const char **slot = TENON_PUSH(&request->arena, &request->models);
    if (slot)
        *slot = keep(request, model);
    return tenon_arena_check(&request->arena, err);
}

tenon_status tenon_request_set_base_url(tenon_request *request, const char *url, tenon_error *err)
{
    /* An unset shell variable must not send the request to the vendor's own host instead. */
    if (tenon_str_trim(tenon_str_of(url)).len == 0)
        return tenon_fail(err, TENON_ERR_USAGE, "the base URL is empty");
    request->base_url = keep(request, url);
    return tenon_arena_check(&request->arena, err);
}

tenon_status tenon_request_set_api_key(tenon_request *request, const char *key, tenon_error *err)
{
    /* A missing key must not bill the account of the environment's key instead. */
    if (tenon_str_trim(tenon_str_of(key)).len == 0)
        return tenon_fail(err, TENON_ERR_USAGE, "the API key is empty");
    request->api_key = keep(request, key);
    return tenon_arena_check(&request->arena, err);
}

tenon_status tenon_request_set_param(tenon_request *request, const char *name, const char *value,
                                     tenon_error *err)
{
    tenon_arena *arena = &request->arena;
    tenon_json json;
    if (tenon_json_read(&json, arena, tenon_str_of(value), &tenon_limits_default, NULL) != TENON_OK)
        json = tenon_json_string(arena, tenon_str_of(value));
    tenon_status status = tenon_arena_check(arena, err);
    if (status == TENON_OK)
        status = tenon_param_check(tenon_str_of(name), &json, err);
    if (status != TENON_OK)
        return status;
    tenon_json_set(arena, &request->params, keep(request, name), json);
    return tenon_arena_check(arena, err);
}

tenon_status tenon_request_set_policy(tenon_request *request, const char *key, const char *value,
                                      tenon_error *err)
{
    return tenon_policy_set(&request->policy, &request->arena, key, value, err);
}

tenon_status tenon_request_set_tenant(tenon_request *request, const char *tenant, tenon_error *err)
{
    tenon_str name = tenon_str_of(tenant);
    /* An unset shell variable must not put one tenant's answers in everyone's cache. */
    if (name.len == 0 || name.len > LONGEST_TENANT || tenon_str_utf8_prefix(name) < name.len)
        return tenon_fail(err, TENON_ERR_USAGE, "a tenant's name is 1 to %d bytes of UTF-8",
                          LONGEST_TENANT);
    request->tenant = keep(request, tenant);
    return tenon_arena_check(&request->arena, err);
}

tenon_status tenon_request_set_cache(tenon_request *request, const char *use, tenon_error *err)
{
    static const char *const names[] = {
        [TENON_CACHE_ON] = "on",   [TENON_CACHE_VALID] = "valid", [TENON_CACHE_REFRESH] = "refresh",
        [TENON_CACHE_OFF] = "off", [TENON_CACHE_ONLY] = "only",
    };
    for (size_t i = 0; i < TENON_COUNT(names); i++) {
        if (strcmp(use, names[i]) == 0) {
            request->cache = (tenon_cache_use)i;
            return TENON_OK;
        }
    }
    return tenon_fail(err, TENON_ERR_USAGE,
                      "cache takes one of only, on, valid, refresh or off, not \"%s\"", use);
}

tenon_status tenon_request_set_trace(tenon_request *request, const char *traceparent,
                                     const char *tracestate, tenon_error *err)
{
    request->traceparent = keep(request, traceparent);
    request->tracestate = tracestate ? keep(request, tracestate) : NULL;
    return tenon_arena_check(&request->arena, err);
}

tenon_status tenon_request_add_rule(tenon_request *request, const char *name, unsigned flags,
                                    tenon_rule_callback callback, void *data, tenon_error *err)
{
    const unsigned known = TENON_RULE_ADVISORY | TENON_RULE_NOT_REPAIRABLE | TENON_RULE_DEFERRED |
                           TENON_RULE_TOOL_CALLS | TENON_RULE_NEXT_MODEL;
    if (!callback || flags & ~known)
        return tenon_fail(err, TENON_ERR_USAGE, "rule %s needs a callback and only known flags",
                          name);
    if (flags & TENON_RULE_NEXT_MODEL && flags & (TENON_RULE_ADVISORY | TENON_RULE_NOT_REPAIRABLE))
        return tenon_fail(
            err, TENON_ERR_USAGE,
            "rule %s cannot lead to the next model if it is advisory or not repairable", name);
    tenon_callback_rule *slot = TENON_PUSH(&request->arena, &request->callbacks);
    if (slot)
        *slot = (tenon_callback_rule){keep(request, name), flags, callback, data};
    return tenon_arena_check(&request->arena, err);
}

const char *tenon_request_input(const tenon_request *request, size_t *len)
{
    tenon_str input = tenon_request_text(request);
    if (len)
        *len = input.len;
    return input.ptr ? input.ptr : "";
}

void tenon_request_stream(tenon_request *request, tenon_event_callback callback, void *data)
{
    request->stream = true;
    request->on_event = callback;
    request->event_data = data;
}

void tenon_request_stream_changes(tenon_request *request)
{
    request->streams_changes = true;
}

tenon_status tenon_request_stream_items(tenon_request *request, const char *pointer,
                                        tenon_error *err)
{
    if (*pointer && *pointer != '/')
        return tenon_fail(err, TENON_ERR_USAGE,
                          "the path of a list is a JSON Pointer, such as \"/%s\"", pointer);
    request->streamed_list = keep(request, pointer);
    return tenon_arena_check(&request->arena, err);
}

void tenon_request_log_attempts(tenon_request *request, void (*tell)(void *data, const char *line),
                                void *data)
{
    request->attempt_log.tell = tell;
    request->attempt_log.data = data;
}

void tenon_request_wait_out_rate_limits(tenon_request *request)
{
    request->waits_out_rate_limits = true;
}

void tenon_request_log_later(tenon_request *request)
{
    request->log_later = true;
}
