#include "contract/policy.h"

#include "contract/setting.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/reader.h"

const tenon_policy tenon_policy_default = {
    .mode = TENON_MODE_AUTO,
    .repair = 1,
    .recover = true,
    .on_failure = TENON_ON_FAILURE_FAIL,
    .retries = 2,
    .fallback_on = 1U << TENON_OUTCOME_PROVIDER_ERROR | 1U << TENON_OUTCOME_TRUNCATED |
                   1U << TENON_OUTCOME_INVALID,
    .max_calls = 6,
    .timeout_seconds = 300,
    .max_output_tokens = TENON_DEFAULT_TOKEN_CAP,
    .cache_seconds = 0,
    .min_pass_rate = 0.95,
    .min_samples = 20,
    .votes = 3,
};

const char *const tenon_outcome_names[] = {
    [TENON_OUTCOME_OK] = "ok",
    [TENON_OUTCOME_INVALID] = "invalid",
    [TENON_OUTCOME_REFUSAL] = "refusal",
    [TENON_OUTCOME_TRUNCATED] = "truncated",
    [TENON_OUTCOME_PROVIDER_ERROR] = "provider_error",
    NULL,
};

static const char *const on_failure_names[] = {
    [TENON_ON_FAILURE_FAIL] = "fail",
    [TENON_ON_FAILURE_REVIEW] = "review",
    [TENON_ON_FAILURE_DEGRADE] = "degrade",
    NULL,
};

static const char *const routing_names[] = {
    [TENON_ROUTING_LISTED] = "listed",
    [TENON_ROUTING_CHEAPEST] = "cheapest",
    [TENON_ROUTING_FASTEST] = "fastest",
    NULL,
};

static const char *const confidence_names[] = {
    [TENON_CONFIDENCE_OFF] = "off",
    [TENON_CONFIDENCE_AUTO] = "auto",
    [TENON_CONFIDENCE_LOGPROBS] = "logprobs",
    [TENON_CONFIDENCE_VOTES] = "votes",
    NULL,
};

static const char *const on_model_change_names[] = {
    [TENON_ON_MODEL_CHANGE_WARN] = "warn",
    [TENON_ON_MODEL_CHANGE_DEMOTE] = "demote",
    NULL,
};

/* The type of the field. */
typedef enum kind {
    KIND_INTEGER,
    KIND_REAL,
    KIND_BOOLEAN,
    KIND_MODE,
    KIND_ON_FAILURE,
    KIND_ROUTING,
    KIND_CONFIDENCE,
    KIND_ON_MODEL_CHANGE,
    KIND_OUTCOMES,
    KIND_SHADOW,
} kind;

typedef struct policy_row {
    tenon_policy_key key;
    size_t offset;
    kind kind;
    const char *least;
    const char *most;
} policy_row;

#define FIELD(field, argument, help)                                                               \
    .key = {#field, argument, help}, .offset = offsetof(tenon_policy, field)

static const policy_row rows[] = {
    {FIELD(mode, "MODE",
           "choose how the schema reaches the model: auto (the default), schema, tool, json or "
           "prompt"),
     .kind = KIND_MODE},
    {FIELD(repair, "N",
           "ask the model to correct an invalid answer at most N times in all, from 0 to 2 "
           "(default 1)"),
     .kind = KIND_INTEGER, .least = "0", .most = "2"},
    {FIELD(
         recover, NULL,
         "fix slips such as a code fence without another call, if no data is lost (default true)"),
     .kind = KIND_BOOLEAN},
    {FIELD(on_failure, "ACTION",
           "choose what happens when no model gives a valid answer: fail (the default), review or "
           "degrade"),
     .kind = KIND_ON_FAILURE},
    {FIELD(retries, "N", "retry a temporary failure at most N times (default 2)"),
     .kind = KIND_INTEGER, .least = "0", .most = "1000"},
    {FIELD(fallback_on, "LIST",
           "try the next model after these statuses: any of provider_error,truncated,invalid, or "
           "none (default all)"),
     .kind = KIND_OUTCOMES},
    {FIELD(max_calls, "N", "make at most N calls for one request, over all models (default 6)"),
     .kind = KIND_INTEGER, .least = "1", .most = "1000"},
    {FIELD(timeout_seconds, "S", "give up on a request after S seconds (default 300)"),
     .kind = KIND_REAL, .least = "0.001", .most = "604800"},
    {FIELD(attempt_timeout_seconds, "S",
           "give up on a call after S seconds with no answer, or no more of its stream (default 0, "
           "for no limit)"),
     .kind = KIND_REAL, .least = "0", .most = "604800"},
    {FIELD(max_output_tokens, "N",
           "limit each reply to N tokens (default 4096, or more for a reasoning model)"),
     .kind = KIND_INTEGER, .least = "1", .most = "18446744073709551615"},
    {FIELD(cache_seconds, "S", "reuse a valid answer for S seconds (default 0)"),
     .kind = KIND_INTEGER, .least = "0", .most = "4294967295"},
    {FIELD(min_pass_rate, "RATE",
           "require a model to pass this share of its test runs (default 0.95)"),
     .kind = KIND_REAL, .least = "0", .most = "1"},
    {FIELD(min_samples, "N", "require N test runs before a model can qualify (default 20)"),
     .kind = KIND_INTEGER, .least = "1", .most = "1000000"},
    {FIELD(qualified_only, NULL, "call only models that passed `tenon test` (default false)"),
     .kind = KIND_BOOLEAN},
    {FIELD(route, "ORDER",
           "try qualified models in this order: listed (the default), cheapest or fastest"),
     .kind = KIND_ROUTING},
    {FIELD(review_cost_usd, "USD",
           "count this cost for each case that goes to a person (default 0)"),
     .kind = KIND_REAL, .least = "0", .most = "1000000"},
    {FIELD(confidence, "METHOD",
           "score each answer and its fields: off (the default), auto, logprobs or votes"),
     .kind = KIND_CONFIDENCE},
    {FIELD(votes, "N", "make N calls at once when confidence comes from votes (default 3)"),
     .kind = KIND_INTEGER, .least = "2", .most = "25"},
    {FIELD(min_confidence, "SCORE",
           "send an answer that scores less to the next model, with no repair (default 0)"),
     .kind = KIND_REAL, .least = "0", .most = "1"},
    {FIELD(
         audit_share, "SHARE",
         "also queue this share of valid answers, for a person to confirm or correct (default 0)"),
     .kind = KIND_REAL, .least = "0", .most = "1"},
    {FIELD(max_record_days, "DAYS",
           "treat a test record as stale once it is this old (default 0, for no limit)"),
     .kind = KIND_REAL, .least = "0", .most = "36500"},
    {FIELD(on_model_change, "ACTION",
           "choose what happens to a model that answers under another name than in its test: warn "
           "(the default) or demote"),
     .kind = KIND_ON_MODEL_CHANGE},
    {FIELD(shadow, "MODEL=SHARE",
           "also send this share of requests to a candidate model, for `tenon report` to compare; "
           "or off (the default)"),
     .kind = KIND_SHADOW},
};

const char *tenon_outcome_name(tenon_outcome outcome)
{
    return tenon_outcome_names[outcome];
}

const char *tenon_confidence_method_name(tenon_confidence_method method)
{
    return confidence_names[method];
}

tenon_status tenon_policy_check_threshold(const tenon_policy *policy, double min_confidence,
                                          tenon_error *err)
{
    if (min_confidence > 0 && policy->confidence == TENON_CONFIDENCE_OFF)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "min_confidence needs a score, but confidence is off; set the policy's "
                          "`confidence` to auto, logprobs or votes");
    return TENON_OK;
}

const tenon_policy_key *tenon_policy_key_at(size_t index)
{
    return index < TENON_COUNT(rows) ? &rows[index].key : NULL;
}

static const policy_row *find_row(tenon_str key, tenon_error *err)
{
    const char *known[TENON_COUNT(rows) + 1] = {0};
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        if (tenon_str_is(key, rows[i].key.name))
            return &rows[i];
        known[i] = rows[i].key.name;
    }
    tenon_setting_unknown("policy key", key, known, err);
    return NULL;
}

static tenon_status set_number(void *field, const policy_row *row, const tenon_json *value,
                               tenon_error *err)
{
    tenon_bounds bounds = {row->least, row->most, row->kind == KIND_INTEGER};
    tenon_status status = tenon_setting_number(row->key.name, bounds, value, err);
    if (status != TENON_OK)
        return status;
    if (row->kind == KIND_REAL)
        return tenon_json_to_double(field, value) ? TENON_OK : tenon_fail_nomem(err);
    /* Only a token limit can be this large, and every adapter lowers it further. */
    if (!tenon_json_to_int64(field, value))
        *(int64_t *)field = INT64_MAX;
    return TENON_OK;
}

static tenon_status set_outcomes(unsigned *field, const char *name, const tenon_json *list,
                                 tenon_error *err)
{
    if (!tenon_json_is(list, TENON_JSON_ARRAY))
        return tenon_setting_refuse(name, "a list such as [provider_error, invalid]", list, err);
    unsigned outcomes = 0;
    for (size_t i = 0; i < list->len; i++) {
        size_t outcome;
        if (tenon_setting_choice(&outcome, name, tenon_outcome_names, &list->items[i], NULL) !=
                TENON_OK ||
            !(tenon_policy_default.fallback_on & 1U << outcome))
            return tenon_setting_refuse(name, "chosen from provider_error, truncated and invalid",
                                        &list->items[i], err);
        outcomes |= 1U << outcome;
    }
    *field = outcomes;
    return TENON_OK;
}

static tenon_status set_shadow(tenon_shadow_policy *field, const tenon_json *value,
                               tenon_error *err)
{
    static const char *const keys[] = {"model", "share", NULL};
    if (value->type == TENON_JSON_NULL || tenon_json_is_text(value, "off")) {
        *field = (tenon_shadow_policy){0};
        return TENON_OK;
    }
    for (size_t i = 0; value->type == TENON_JSON_OBJECT && i < value->len; i++) {
        tenon_str key = tenon_json_text(&value->members[i].key);
        if (!tenon_str_is(key, keys[0]) && !tenon_str_is(key, keys[1])) {
            tenon_setting_unknown("key of shadow", key, keys, err);
            return TENON_ERR_USAGE;
        }
    }
    const tenon_json *model = tenon_json_get(value, "model");
    const tenon_json *share = tenon_json_get(value, "share");
    if (!model || !share)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "shadow needs a model and a share, as in {model: PROVIDER/MODEL, share: "
                          "0.1} or --shadow PROVIDER/MODEL=0.1");
    const char *name = tenon_json_cstr(model);
    if (!name || !*name || strpbrk(name, " \t\r\n"))
        return tenon_setting_refuse("shadow's model", "PROVIDER/MODEL or an alias", model, err);
    tenon_status status =
        tenon_setting_number("shadow's share", (tenon_bounds){"0", "1", false}, share, err);
    if (status != TENON_OK)
        return status;
    field->model = name;
    return tenon_json_to_double(&field->share, share) ? TENON_OK : tenon_fail_nomem(err);
}

static tenon_status set_field(tenon_policy *policy, const policy_row *row, const tenon_json *value,
                              tenon_error *err)
{
    void *field = (char *)policy + row->offset;
    const char *name = row->key.name;
    size_t choice;
    switch (row->kind) {
    case KIND_INTEGER:
    case KIND_REAL: {
        tenon_status status = set_number(field, row, value, err);
        policy->max_output_tokens_given |=
            status == TENON_OK && field == &policy->max_output_tokens;
        policy->min_confidence_given |= status == TENON_OK && field == &policy->min_confidence;
        return status;
    }
    case KIND_OUTCOMES:
        return set_outcomes(field, name, value, err);
    case KIND_SHADOW:
        return set_shadow(field, value, err);
    case KIND_ON_MODEL_CHANGE:
        if (tenon_setting_choice(&choice, name, on_model_change_names, value, err) != TENON_OK)
            return TENON_ERR_USAGE;
        *(tenon_on_model_change *)field = (tenon_on_model_change)choice;
        break;
    case KIND_MODE:
        if (!tenon_mode_parse(field, tenon_json_text(value)))
            return tenon_setting_refuse(name, "auto, schema, tool, json or prompt", value, err);
        break;
    case KIND_ON_FAILURE:
        if (tenon_setting_choice(&choice, name, on_failure_names, value, err) != TENON_OK)
            return TENON_ERR_USAGE;
        *(tenon_on_failure *)field = (tenon_on_failure)choice;
        break;
    case KIND_ROUTING:
        if (tenon_setting_choice(&choice, name, routing_names, value, err) != TENON_OK)
            return TENON_ERR_USAGE;
        *(tenon_routing *)field = (tenon_routing)choice;
        break;
    case KIND_CONFIDENCE:
        if (tenon_setting_choice(&choice, name, confidence_names, value, err) != TENON_OK)
            return TENON_ERR_USAGE;
        *(tenon_confidence_method *)field = (tenon_confidence_method)choice;
        break;
    case KIND_BOOLEAN:
        if (!tenon_json_is(value, TENON_JSON_BOOLEAN))
            return tenon_setting_refuse(name, "true or false", value, err);
        *(bool *)field = tenon_json_is_true(value);
        break;
    }
    return TENON_OK;
}

tenon_status tenon_policy_set_json(tenon_policy *policy, tenon_str key, const tenon_json *value,
                                   tenon_error *err)
{
    const policy_row *row = find_row(key, err);
    return row ? set_field(policy, row, value, err) : TENON_ERR_USAGE;
}

static tenon_json split_list(tenon_arena *arena, const char *text)
{
    tenon_json list = tenon_json_array();
    if (strcmp(text, "none") == 0)
        return list;
    while (*text) {
        tenon_str item = {text, strcspn(text, ",")};
        tenon_json_append(arena, &list, tenon_json_string(arena, tenon_str_trim(item)));
        text += item.len + (text[item.len] == ',');
    }
    return list;
}

/* Text that is not JSON is a string. */
static tenon_json read_text(tenon_arena *arena, const char *text)
{
    tenon_json value;
    tenon_str kept = tenon_arena_copy(arena, tenon_str_of(text));
    tenon_status status = tenon_json_read(&value, arena, kept, &tenon_limits_default, NULL);
    arena->failed |= status == TENON_ERR_NOMEM;
    return status == TENON_OK ? value : tenon_json_literal(kept.ptr);
}

static tenon_json read_shadow(tenon_arena *arena, const char *text)
{
    const char *equals = strrchr(text, '=');
    if (!equals || *text == '{')
        return read_text(arena, text);
    tenon_str model = tenon_str_trim((tenon_str){text, (size_t)(equals - text)});
    return TENON_OBJECT(arena, {"model", tenon_json_string(arena, model)},
                        {"share", read_text(arena, equals + 1)});
}

tenon_status tenon_policy_set(tenon_policy *policy, tenon_arena *arena, const char *key,
                              const char *text, tenon_error *err)
{
    const policy_row *row = find_row(tenon_str_of(key), err);
    if (!row)
        return TENON_ERR_USAGE;
    tenon_json value = row->kind == KIND_OUTCOMES ? split_list(arena, text)
                       : row->kind == KIND_SHADOW ? read_shadow(arena, text)
                                                  : read_text(arena, text);
    tenon_status status = tenon_arena_check(arena, err);
    return status == TENON_OK ? set_field(policy, row, &value, err) : status;
}

static tenon_json field_value(tenon_arena *arena, const tenon_policy *policy, const policy_row *row)
{
    const void *field = (const char *)policy + row->offset;
    switch (row->kind) {
    case KIND_INTEGER:
        return tenon_json_integer(arena, *(const int64_t *)field);
    case KIND_REAL:
        return tenon_json_decimal(arena, *(const double *)field, 9);
    case KIND_BOOLEAN:
        return tenon_json_boolean(*(const bool *)field);
    case KIND_MODE:
        return tenon_json_literal(tenon_mode_name(*(const tenon_mode *)field));
    case KIND_ON_FAILURE:
        return tenon_json_literal(on_failure_names[*(const tenon_on_failure *)field]);
    case KIND_ROUTING:
        return tenon_json_literal(routing_names[*(const tenon_routing *)field]);
    case KIND_CONFIDENCE:
        return tenon_json_literal(confidence_names[*(const tenon_confidence_method *)field]);
    case KIND_ON_MODEL_CHANGE:
        return tenon_json_literal(on_model_change_names[*(const tenon_on_model_change *)field]);
    case KIND_SHADOW:
        return policy->shadow.model
                   ? TENON_OBJECT(arena, {"model", tenon_json_literal(policy->shadow.model)},
                                  {"share", tenon_json_decimal(arena, policy->shadow.share, 9)})
                   : tenon_json_null();
    case KIND_OUTCOMES:
        break;
    }
    tenon_json list = tenon_json_array();
    for (size_t outcome = 0; tenon_outcome_names[outcome]; outcome++)
        if (*(const unsigned *)field & 1U << outcome)
            tenon_json_append(arena, &list, tenon_json_literal(tenon_outcome_names[outcome]));
    return list;
}

bool tenon_policy_sets_token_cap(const tenon_policy *policy)
{
    return policy->max_output_tokens_given ||
           policy->max_output_tokens != tenon_policy_default.max_output_tokens;
}

tenon_json tenon_policy_changes(tenon_arena *arena, const tenon_policy *policy)
{
    tenon_json changes = tenon_json_object();
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        tenon_json value = field_value(arena, policy, &rows[i]);
        tenon_json usual = field_value(arena, &tenon_policy_default, &rows[i]);
        if (!tenon_json_equal(&value, &usual, arena))
            tenon_json_set(arena, &changes, rows[i].key.name, value);
    }
    return changes;
}
