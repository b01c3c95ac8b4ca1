#include "gateway/tenant_view.h"

#include <strings.h>

#include "wire/failure.h"
#include "json/builder.h"

#define SEE_OPERATOR "; the gateway's operator has the details"

static bool is_one_of(const char *code, const char *const *codes)
{
    while (*codes && strcmp(code, *codes) != 0)
        codes++;
    return *codes != NULL;
}

bool gw_blames_caller(const char *code, bool chose_model)
{
    static const char *const about_input[] = {"bad_request", "context_length_exceeded",
                                              "request_too_large", "key_in_reply", NULL};
    /* For a contract, the operator chose these. */
    static const char *const about_model[] = {"model_not_found", "schema_rejected", NULL};
    return is_one_of(code, about_input) || (chose_model && is_one_of(code, about_model));
}

static bool is_variable(const tenon_catalog *catalog, tenon_str word)
{
    const tenon_provider *provider;
    for (size_t i = 0; (provider = tenon_catalog_provider_at(catalog, i)); i++) {
        const tenon_json *headers = provider->header_env;
        bool found =
            tenon_str_is(word, provider->base_url_env) || tenon_str_is(word, provider->token_env);
        for (size_t k = 0; k < tenon_json_count(provider->api_key_env); k++)
            found |= tenon_str_equal(word, tenon_json_text(&provider->api_key_env->items[k]));
        for (size_t k = 0; tenon_json_is(headers, TENON_JSON_OBJECT) && k < headers->len; k++)
            found |= tenon_str_equal(word, tenon_json_text(&headers->members[k].value));
        if (found)
            return true;
    }
    return false;
}

static bool names_upstream(const tenon_plan *plan, tenon_str word)
{
    for (size_t i = 0; plan && i < plan->setup.target_count; i++) {
        const char *host = strstr(plan->endpoints[i]->shown_url, "://") + strlen("://");
        size_t len = strcspn(host, *host == '[' ? "]" : ":/");
        if (word.len >= len && strncasecmp(word.ptr, host, len) == 0 &&
            (word.len == len || strchr(":/].", word.ptr[len])))
            return true;
    }
    return false;
}

/* `plan` may be NULL. */
static const char *mask(tenon_arena *arena, const tenon_catalog *catalog, const tenon_plan *plan,
                        const char *message)
{
    static const char separators[] = " \"'`(){}<>,;=\\";
    tenon_buf text = TENON_BUF_INIT;
    while (*message) {
        if (strncmp(message, TENON_NO_CREDENTIALS, strlen(TENON_NO_CREDENTIALS)) == 0) {
            tenon_buf_puts(&text, TENON_NO_CREDENTIALS "the provider" SEE_OPERATOR);
            break;
        }
        size_t len = strcspn(message, separators);
        while (len > 1 && strchr(".:", message[len - 1]))
            len--;
        tenon_str word = {message, len > 0 ? len : 1};
        bool hidden = tenon_str_find(word, TENON_STR("://")) || names_upstream(plan, word) ||
                      is_variable(catalog, word);
        tenon_buf_add(&text, hidden ? TENON_STR("[hidden]") : word);
        message += word.len;
    }
    return tenon_buf_finish(&text, arena).ptr;
}

const char *gw_hide_in_message(gw_exchange *exchange, const char *message)
{
    return exchange->caller->key
               ? mask(&exchange->arena, exchange->contracts->config->catalog, NULL, message)
               : message;
}

/* A provider's own words can hold its address, the account's name or a part of the key. */
static const char *plain_failure(tenon_arena *arena, const char *code)
{
    const char *words = tenon_failure_words(tenon_failure_named(code));
    if (!words)
        words = strcmp(code, "timeout") == 0 ? "the provider did not answer in time"
                                             : "the provider could not be reached";
    /* What follows a semicolon is advice for the operator. */
    return tenon_arena_printf(arena, "%.*s" SEE_OPERATOR, (int)strcspn(words, ";"), words);
}

static void hide_in_attempt(gw_exchange *exchange, tenon_arena *arena, tenon_attempt *attempt,
                            const tenon_plan *plan, bool chose_model)
{
    if (attempt->outcome != TENON_OUTCOME_PROVIDER_ERROR)
        return;
    attempt->raw = TENON_STR("");
    for (size_t i = 0; i < attempt->errors.count; i++) {
        tenon_note *error = &attempt->errors.items[i];
        const char *shown =
            gw_blames_caller(error->code, chose_model)
                ? mask(arena, exchange->contracts->config->catalog, plan, error->message)
                : plain_failure(arena, error->code);
        if (strcmp(shown, error->message) != 0)
            gw_warn_operator(exchange, tenon_arena_printf(arena, "%s/%s: %s", attempt->provider,
                                                          attempt->model, error->message));
        error->message = shown;
    }
}

static void hide_in_warning(gw_exchange *exchange, tenon_arena *arena, tenon_note *warning,
                            const tenon_plan *plan)
{
    static const char *const about_store[] = {"cache_unavailable", "not_logged",
                                              "review_not_queued", NULL};
    const char *message = warning->message;
    if (is_one_of(warning->code, about_store)) {
        gw_warn_operator(exchange, message);
        warning->message = tenon_arena_printf(arena, "%.*s: the gateway's store is unavailable",
                                              (int)strcspn(message, ":"), message);
    } else if (strcmp(warning->code, "telemetry_setting") == 0) {
        gw_warn_operator(exchange, message);
        warning->message = "a setting of the gateway's telemetry is wrong" SEE_OPERATOR;
    } else if (strcmp(warning->code, "model_skipped") == 0 ||
               strcmp(warning->code, "default_model") == 0) {
        warning->message = mask(arena, exchange->contracts->config->catalog, plan, message);
    }
}

void gw_hide_in_result(gw_exchange *exchange, tenon_result *result, const tenon_plan *plan,
                       bool chose_model)
{
    if (!exchange->caller->key)
        return;
    for (size_t i = 0; i < result->attempts.count; i++)
        hide_in_attempt(exchange, &result->arena, &result->attempts.items[i], plan, chose_model);
    for (size_t i = 0; i < result->warnings.count; i++)
        hide_in_warning(exchange, &result->arena, &result->warnings.items[i], plan);
}

void gw_hide_in_case(gw_exchange *exchange, tenon_json *shown)
{
    tenon_arena *arena = &exchange->arena;
    const tenon_json *replies = tenon_json_get(shown, "replies");
    const char *failed = tenon_outcome_name(TENON_OUTCOME_PROVIDER_ERROR);
    for (size_t i = 0; exchange->caller->key && i < tenon_json_count(replies); i++) {
        const tenon_json *errors = tenon_json_get(&replies->items[i], "errors");
        if (!tenon_json_is_text(tenon_json_get(&replies->items[i], "status"), failed))
            continue;
        for (size_t k = 0; k < tenon_json_count(errors); k++) {
            const char *code = tenon_json_text(tenon_json_get(&errors->items[k], "code")).ptr;
            tenon_json_set(arena, &errors->items[k], "message",
                           tenon_json_literal(plain_failure(arena, code)));
        }
    }
}
