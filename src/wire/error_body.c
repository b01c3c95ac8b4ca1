/* Reads providers' error bodies. Their shapes overlap and gateways mix them, so one reader takes
 * them all. It collects the status, the codes and the message, and data/signals.yaml says what
 * those mean. */
#include "wire/failure.h"
#include "wire/rejection.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    LONGEST_SEARCHED = 4096,
    LONGEST_CODE = 200,
    MAX_CODES = 32,
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FAILED_DEPENDENCY = 424,
};

/* What the rules are matched against. */
typedef struct error_facts {
    int status; /* 200 for an error inside a successful response that gives no status of its own */
    tenon_json codes;
    tenon_str text;
} error_facts;

static bool applies_to_status(const tenon_signal_rule *rule, int status)
{
    bool like_400 = tenon_failure_of_status(status) == TENON_FAILURE_BAD_REQUEST;
    for (size_t i = 0; i < rule->status.len; i++) {
        int64_t listed;
        if (tenon_json_to_int64(&listed, &rule->status.items[i]) &&
            (listed == status || (listed == HTTP_BAD_REQUEST && like_400)))
            return true;
    }
    return rule->status.len == 0;
}

/* False when the rule names a part that the request did not hold. */
static bool apply_rule(tenon_provider_error *out, tenon_arena *arena,
                       const tenon_conversation *conversation, const tenon_signal_rule *rule,
                       tenon_str text)
{
    if (rule->rejects) {
        out->rejection = tenon_rejection_of_part(arena, conversation, rule->rejects, text);
        tenon_rejection_kind kind = out->rejection.kind;
        bool of_schema = kind == TENON_REJECTED_SCHEMA || kind == TENON_REJECTED_PARAM_OR_SCHEMA;
        out->failure = of_schema && conversation->mode != TENON_MODE_PROMPT
                           ? TENON_FAILURE_SCHEMA_REJECTED
                           : TENON_FAILURE_BAD_REQUEST;
        return kind != TENON_REJECTED_NOTHING;
    }
    out->failure = tenon_failure_named(rule->means);
    if (out->failure == TENON_FAILURE_CONTEXT_LENGTH)
        out->rejection = tenon_rejection_of_context(conversation, text);
    return true;
}

/* However it is worded, no wait helps when the figures show one request above the limit itself. */
static bool is_over_whole_allowance(const tenon_conversation *conversation, tenon_str text)
{
    const tenon_token_counts *phrases = &conversation->model->signals->token_counts;
    int64_t limit = tenon_signals_number(&phrases->limit, text);
    return limit > 0 && tenon_signals_number(&phrases->total, text) > limit;
}

static void classify(tenon_provider_error *out, tenon_arena *arena,
                     const tenon_conversation *conversation, const error_facts *facts)
{
    const tenon_signal_rules *rules = &conversation->model->signals->errors;
    bool matched = false;
    for (size_t i = 0; !matched && i < rules->count; i++) {
        const tenon_signal_rule *rule = &rules->items[i];
        matched = applies_to_status(rule, facts->status) &&
                  tenon_signal_rule_applies(rule, conversation->model->provider) &&
                  tenon_signal_rule_matches(rule, &facts->codes, facts->text) &&
                  apply_rule(out, arena, conversation, rule, facts->text);
    }
    if (!matched)
        out->failure = facts->status == HTTP_OK ? TENON_FAILURE_SERVER
                                                : tenon_failure_of_status(facts->status);
    if (!matched && out->failure == TENON_FAILURE_BAD_REQUEST)
        out->rejection.kind = TENON_REJECTED_UNNAMED;
    if (!matched && out->failure == TENON_FAILURE_RATE_LIMITED &&
        is_over_whole_allowance(conversation, facts->text))
        out->failure = TENON_FAILURE_REQUEST_TOO_LARGE;
    if (out->failure == TENON_FAILURE_REQUEST_TOO_LARGE)
        out->rejection = tenon_rejection_of_allowance(arena, conversation, facts->text);
    if (out->failure == TENON_FAILURE_QUOTA)
        out->rejection = tenon_rejection_of_credit(conversation, facts->text);
    /* The code has shown that this is a 400 in all but its status, so the rules for one apply. */
    if (facts->status == HTTP_OK && out->failure == TENON_FAILURE_BAD_REQUEST &&
        !out->rejection.kind)
        classify(out, arena, conversation,
                 &(error_facts){HTTP_BAD_REQUEST, facts->codes, facts->text});
}

static void add_code(error_facts *facts, tenon_arena *arena, const tenon_json *code)
{
    size_t len = tenon_json_text(code).len;
    if (len > 0 && len <= LONGEST_CODE && facts->codes.len < MAX_CODES)
        tenon_json_append(arena, &facts->codes, *code);
}

/* Google's errors carry a list of typed details. */
static void read_details(tenon_provider_error *out, error_facts *facts, tenon_arena *arena,
                         const tenon_json *details)
{
    for (size_t i = 0; i < tenon_json_count(details); i++) {
        const tenon_json *detail = tenon_json_at(details, i);
        tenon_str delay = tenon_json_text(tenon_json_get(detail, "retryDelay"));
        if (tenon_str_ends_with(delay, "s"))
            out->retry_after_ms = tenon_delay_read((tenon_str){delay.ptr, delay.len - 1}, 1000);
        add_code(facts, arena, tenon_json_get(detail, "reason"));
        const tenon_json *violations = tenon_json_get(detail, "violations");
        for (size_t j = 0; j < tenon_json_count(violations); j++)
            add_code(facts, arena, tenon_json_get(tenon_json_at(violations, j), "quotaId"));
    }
}

/* A Pydantic server lists its validation errors with the input that it refused, which may be the
 * whole prompt. Only their places and words are kept, so that the prompt is never taken for a
 * cause. */
static const char *describe_validation_errors(tenon_arena *arena, const tenon_json *list)
{
    tenon_json kept = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(list); i++) {
        const tenon_json *item = tenon_json_at(list, i);
        if (!tenon_json_get(item, "loc"))
            return NULL;
        tenon_json_append(arena, &kept,
                          TENON_OBJECT(arena,
                                       {"type", tenon_json_or_null(tenon_json_get(item, "type"))},
                                       {"loc", *tenon_json_get(item, "loc")},
                                       {"msg", tenon_json_or_null(tenon_json_get(item, "msg"))}));
    }
    return kept.len > 0 ? tenon_json_excerpt(arena, &kept, LONGEST_SEARCHED) : NULL;
}

static const char *message_of(tenon_arena *arena, const tenon_json *error)
{
    static const char *const places[] = {"message.detail", "message", "Message", "detail"};
    const tenon_json *message = NULL;
    for (size_t i = 0; !message && i < TENON_COUNT(places); i++)
        message = tenon_json_at_path(error, places[i]);
    if (!message && tenon_json_get(error, "failed_generation"))
        return ""; /* the whole error would quote the model's output */
    if (!message)
        message = error;
    const char *text = tenon_json_cstr(message);
    if (!text)
        text = describe_validation_errors(arena, message);
    return text ? text : tenon_json_excerpt(arena, message, LONGEST_SEARCHED);
}

static const tenon_json *error_in(const tenon_json *body)
{
    const tenon_json *error = tenon_json_at_path(body, "error");
    if (!error || (error->type != TENON_JSON_OBJECT && tenon_json_at_path(body, "message")))
        return body;
    return error;
}

/* Adds what one error says, which is the host's own or the one that a router passes on. */
static void read_error(tenon_provider_error *out, error_facts *facts, tenon_arena *arena,
                       const tenon_json *body)
{
    static const char *const code_places[] = {
        "details.error_code", "code", "type", "status", "innererror.code", "metadata.error_type"};
    const tenon_json *error = error_in(body);
    const tenon_json *fields = error->type == TENON_JSON_OBJECT ? error : body;
    for (size_t i = 0; i < TENON_COUNT(code_places); i++)
        add_code(facts, arena, tenon_json_at_path(fields, code_places[i]));
    read_details(out, facts, arena, tenon_json_get(fields, "details"));
    if (tenon_json_cstr(tenon_json_get(fields, "failed_generation")))
        out->generation = tenon_json_text(tenon_json_get(fields, "failed_generation"));
    const char *message = message_of(arena, error);
    out->message =
        out->message ? tenon_arena_printf(arena, "%s: %s", out->message, message) : message;
    /* Groq can put a sentence of its own where the output would be. */
    tenon_str sentence = tenon_str_clip(out->generation, LONGEST_CODE);
    if (out->generation.len > 0 && strpbrk(out->generation.ptr, "{[<\""))
        sentence.len = 0;
    tenon_str param = tenon_json_text(tenon_json_get(fields, "param"));
    facts->text = tenon_str_of(tenon_arena_printf(
        arena, "%.*s\n%.*s\n%.*s",
        TENON_STR_ARG(tenon_str_clip(tenon_str_of(out->message), LONGEST_SEARCHED)),
        TENON_STR_ARG(tenon_str_clip(param, LONGEST_CODE)), TENON_STR_ARG(sentence)));
}

static int status_of(const tenon_response *response, const tenon_json *error)
{
    static const char *const places[] = {"code", "status_code", "originalStatusCode"};
    /* With a 424, Bedrock passes on the status that the model's host gave. */
    if (!tenon_response_is_success(response) && response->status != HTTP_FAILED_DEPENDENCY)
        return response->status;
    for (size_t i = 0; i < TENON_COUNT(places); i++) {
        int64_t status;
        if (tenon_json_to_int64(&status, tenon_json_get(error, places[i])) && status >= 400 &&
            status < 600)
            return (int)status;
    }
    return tenon_response_is_success(response) ? HTTP_OK : response->status;
}

tenon_provider_error tenon_failure_read(tenon_arena *arena, const tenon_response *response,
                                        const tenon_conversation *conversation,
                                        const tenon_json *body)
{
    tenon_provider_error out = {.retry_after_ms = -1};
    error_facts facts = {.status = status_of(response, error_in(body)),
                         .codes = tenon_json_array()};
    const tenon_json aws_error_type = tenon_json_literal(response->aws_error_type);
    add_code(&facts, arena, &aws_error_type);
    add_code(&facts, arena, tenon_json_get(body, "__type"));
    read_error(&out, &facts, arena, body);
    /* A router's own message says only that the model's host failed. */
    const tenon_json *raw = tenon_json_at_path(error_in(body), "metadata.raw");
    if (raw) {
        tenon_json upstream = tenon_json_parse_or_null(arena, tenon_json_text(raw));
        read_error(&out, &facts, arena, upstream.type == TENON_JSON_OBJECT ? &upstream : raw);
    }
    classify(&out, arena, conversation, &facts);
    if (out.failure == TENON_FAILURE_TOKEN_LIMIT)
        out.generation = TENON_STR("");
    return out;
}

bool tenon_wire_rejects_key(tenon_arena *arena, const tenon_provider *provider, int status,
                            tenon_str body)
{
    const tenon_model model = {.provider = provider, .signals = provider->signals};
    const tenon_conversation nothing_asked = {.model = &model, .mode = TENON_MODE_PROMPT};
    const tenon_response response = {.status = status};
    tenon_json error = tenon_json_parse_or_null(arena, body);
    return tenon_failure_read(arena, &response, &nothing_asked, &error).failure ==
           TENON_FAILURE_AUTHENTICATION;
}
