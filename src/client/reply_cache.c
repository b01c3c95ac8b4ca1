#include "client/reply_cache.h"

#include <stdio.h>

#include "client/cached_turn.h"
#include "client/failover.h"
#include "request/call.h"
#include "request/input.h"
#include "request/redact.h"
#include "store/table.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/writer.h"

/* Part of the key, so that an entry is only ever read by a release that understands it. */
#define ENTRY_FORMAT "2"
#define VALID_FORMAT "json"
#define DEGRADED_FORMAT "markdown-fallback"

/* The policy without the keys that cannot change what a model says. */
static tenon_json policy_part(tenon_arena *arena, const tenon_request *request)
{
    tenon_policy policy = request->policy;
    policy.cache_seconds = tenon_policy_default.cache_seconds;
    policy.timeout_seconds = tenon_policy_default.timeout_seconds;
    policy.attempt_timeout_seconds = tenon_policy_default.attempt_timeout_seconds;
    policy.retries = tenon_policy_default.retries;
    policy.on_failure = tenon_policy_default.on_failure;
    policy.audit_share = tenon_policy_default.audit_share;
    policy.max_record_days = tenon_policy_default.max_record_days;
    policy.on_model_change = tenon_policy_default.on_model_change;
    policy.shadow = tenon_policy_default.shadow;
    return tenon_policy_changes(arena, &policy);
}

static tenon_json callbacks_part(tenon_arena *arena, const tenon_request *request)
{
    tenon_json rules = tenon_json_array();
    for (size_t i = 0; i < request->callbacks.count; i++) {
        const tenon_callback_rule *rule = &request->callbacks.items[i];
        tenon_json_append(arena, &rules, tenon_json_literal(rule->name));
        tenon_json_append(arena, &rules, tenon_json_integer(arena, rule->flags));
    }
    return rules;
}

static void add_headers(tenon_arena *arena, tenon_json *list, const tenon_headers *headers)
{
    for (size_t i = 0; i < headers->count; i++) {
        tenon_json_append(arena, list, tenon_json_literal(headers->items[i].name));
        tenon_json_append(arena, list, tenon_json_literal(headers->items[i].value));
    }
}

/* A header or a query may pick the model behind a proxy. A new key changes nothing. */
static tenon_json endpoint_part(tenon_arena *arena, const tenon_endpoint *endpoint)
{
    tenon_json part = tenon_json_array_of_one(arena, tenon_json_literal(endpoint->query));
    add_headers(arena, &part, &endpoint->headers);
    if (endpoint->credentials->fixed)
        add_headers(arena, &part, &endpoint->credentials->fixed->headers);
    part = tenon_redact_json(arena, &part, endpoint->secrets);
    tenon_json_append(arena, &part, tenon_json_literal(endpoint->base_url));
    return part;
}

/* Stored keys were made with the longer words before every schema. Both ask for the same answer, so
 * a key always uses those, and the entries of earlier releases are still found. */
static tenon_str system_for_key(tenon_arena *arena, tenon_str system)
{
    const tenon_str shorter = TENON_STR(TENON_ENFORCED_SCHEMA_INTRO);
    const char *found = tenon_str_find(system, shorter);
    if (!found)
        return system;
    size_t at = (size_t)(found - system.ptr);
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_add(&text, (tenon_str){system.ptr, at});
    tenon_buf_puts(&text, TENON_SCHEMA_INTRO);
    tenon_buf_add(&text, tenon_str_skip(system, at + shorter.len));
    return tenon_buf_finish(&text, arena);
}

/* The first request as it would be sent, which covers the prompt, attachments, parameters, lowered
 * schema and catalog at once. */
static tenon_status digest_request(tenon_digest *out, const tenon_chain_setup *setup,
                                   const tenon_target *target, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_notes warnings = {0};
    tenon_http_request http = {0};
    tenon_conversation conversation = tenon_setup_conversation(
        &arena, setup, target->prepared, tenon_target_turns(setup, target), setup->turn_count);
    conversation.system = system_for_key(&arena, conversation.system);
    conversation.params = target->params;
    conversation.max_output_tokens = target->max_output_tokens;
    tenon_status status = tenon_arena_check(&arena, err);
    if (status == TENON_OK)
        status = tenon_wire_encode(&http, &warnings, &arena, target->prepared->adapter,
                                   &conversation, err);
    if (status == TENON_OK)
        status = tenon_request_digest(out, &http, err);
    tenon_arena_release(&arena);
    return status;
}

tenon_status tenon_reply_cache_key(tenon_digest *out, const tenon_summary *summary,
                                   tenon_error *err)
{
    const tenon_chain_setup *setup = summary->setup;
    const tenon_request *request = setup->request;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json targets = tenon_json_array();
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < setup->target_count; i++) {
        const tenon_target *target = &setup->targets[i];
        tenon_digest sent = {{0}};
        status = digest_request(&sent, setup, target, err);
        tenon_json part = TENON_OBJECT(
            &arena, {"model", tenon_json_literal(target->prepared->model->id)},
            {"adapter", tenon_json_literal(tenon_adapter_version(target->prepared->adapter))},
            {"endpoint", endpoint_part(&arena, summary->endpoints[i])}, {"params", *target->params},
            {"request", tenon_json_string(&arena, tenon_str_of(sent.hex))});
        /* A threshold decides which model answers, and may come from outside the contract. */
        if (target->min_confidence > 0)
            tenon_json_set(&arena, &part, "min_confidence",
                           tenon_json_decimal(&arena, target->min_confidence, 9));
        tenon_json_append(&arena, &targets, part);
    }
    tenon_json parts = TENON_OBJECT(
        &arena, {"format", tenon_json_literal(ENTRY_FORMAT)},
        /* Stored keys hold this. It never changes, as each request's digest covers the lowering. */
        {"compiler", tenon_json_literal("1")},
        {"tenant", tenon_json_literal(request->tenant ? request->tenant : "")},
        {"workflow", tenon_json_literal(request->contract->name)},
        {"contract", tenon_json_literal(request->contract->sha256.hex)},
        {"policy", policy_part(&arena, request)}, {"context", tenon_json_or_null(request->context)},
        {"callbacks", callbacks_part(&arena, request)}, {"targets", targets},
        {"tools", tenon_cached_turn_key(&arena, request)});
    tenon_str text = tenon_json_dump(&arena, &parts);
    if (status == TENON_OK)
        status = tenon_arena_check(&arena, err);
    if (status == TENON_OK)
        status = tenon_digest_of(out, text, err);
    tenon_arena_release(&arena);
    return status;
}

/* Whether an outage, or the time and calls that it used up, may be why there is no valid answer. */
static bool may_be_transient(const tenon_result *result)
{
    for (size_t i = 0; i < result->attempts.count; i++) {
        const tenon_attempt *attempt = &result->attempts.items[i];
        bool tried_again = i + 1 < result->attempts.count && attempt[1].target == attempt->target &&
                           attempt[1].kind != TENON_ATTEMPT_VOTE;
        if (attempt->outcome == TENON_OUTCOME_PROVIDER_ERROR && !tried_again)
            return true;
        if (attempt->outcome == TENON_OUTCOME_TRUNCATED && !attempt->reply->hit_token_limit)
            return true;
    }
    for (size_t i = 0; i < result->warnings.count; i++) {
        if (strcmp(result->warnings.items[i].code, "budget_exhausted") == 0)
            return true;
    }
    return false;
}

/* Warnings of advisory rules are left out, because the rules are run again on a hit. So are those
 * of breakers, which say nothing of a later request. */
static tenon_json warnings_to_cache(tenon_arena *arena, const tenon_notes *all, size_t first)
{
    tenon_notes kept = {0};
    for (size_t i = first; i < all->count; i++) {
        const char *code = all->items[i].code;
        if (strcmp(code, "semantic_rule_failed") != 0 && strcmp(code, TENON_BREAKER_WARNING) != 0)
            tenon_notes_merge(&kept, arena, &(tenon_notes){&all->items[i], 1, 1});
    }
    return tenon_notes_to_json(arena, &kept);
}

void tenon_reply_cache_make_entry(tenon_cache_entry *entry, tenon_arena *arena,
                                  const tenon_summary *summary, const tenon_digest *key,
                                  size_t first_warning)
{
    const tenon_result *result = summary->result;
    const tenon_request *request = summary->setup->request;
    /* A doubtful answer is not kept, since the next one may well be sure. */
    bool is_fallback = result->degraded && result->answer->outcome == TENON_OUTCOME_INVALID &&
                       !result->answer->doubt;
    bool valid = result->answer->outcome == TENON_OUTCOME_OK;
    if (result->cached || !(valid || (is_fallback && !may_be_transient(result))) ||
        (request->may_cache && !request->may_cache(result)))
        return;
    tenon_arena scratch = TENON_ARENA_INIT;
    const tenon_target *answered = &summary->setup->targets[result->answer->target];
    tenon_json kept = tenon_result_to_json(&scratch, result);
    tenon_json_set(&scratch, &kept, "attempts", tenon_json_array());
    tenon_json_set(&scratch, &kept, "warnings",
                   warnings_to_cache(&scratch, &result->warnings, first_warning));
    tenon_json_set(&scratch, &kept, "target",
                   tenon_json_integer(&scratch, (int64_t)answered->place_in_key));
    tenon_json clean = tenon_redact_json(&scratch, &kept, summary->secrets);
    int64_t now_ms = summary->started_unix_ms + result->latency_ms;
    /* An answer with a key in it may be neither stored nor altered. */
    if (tenon_json_equal(&kept, &clean, &scratch) && !scratch.failed)
        *entry = (tenon_cache_entry){
            .key = tenon_arena_strdup(arena, key->hex),
            .time = now_ms,
            .expires = now_ms + request->policy.cache_seconds * 1000,
            .tenant = tenon_arena_strdup(arena, request->tenant),
            .workflow = tenon_arena_strdup(arena, result->contract->workflow),
            .format = valid ? VALID_FORMAT : DEGRADED_FORMAT,
            .reply = tenon_json_dump(arena, &kept).ptr,
        };
    tenon_arena_release(&scratch);
}

static tenon_notes read_notes(tenon_arena *arena, const tenon_json *list)
{
    tenon_notes notes = {0};
    for (size_t i = 0; i < tenon_json_count(list); i++) {
        const tenon_json *note = tenon_json_at(list, i);
        tenon_notes_add(&notes, arena, tenon_json_text(tenon_json_get(note, "code")).ptr,
                        tenon_json_text(tenon_json_get(note, "path")), "%.*s",
                        TENON_STR_ARG(tenon_json_text(tenon_json_get(note, "message"))));
    }
    return notes;
}

static bool read_attempt(tenon_attempt *out, tenon_arena *arena, const tenon_json *kept,
                         const tenon_chain_setup *setup)
{
    int64_t target;
    if (!tenon_json_to_int64(&target, tenon_json_get(kept, "target")) || target < 0 ||
        (size_t)target >= setup->target_count)
        return false;
    const tenon_prepared *prepared = setup->targets[target].prepared;
    const tenon_json *status = tenon_json_get(kept, "status");
    const tenon_json *confidence = tenon_json_get(kept, "confidence");
    *out = (tenon_attempt){
        .target = (size_t)target,
        .provider = tenon_arena_strdup(arena, prepared->model->provider->name),
        .model = tenon_arena_strdup(arena, prepared->model->name),
        .response_model = tenon_json_cstr(tenon_json_get(kept, "response_model")),
        .finish_reason = tenon_json_cstr(tenon_json_get(kept, "finish_reason")),
        .adapter_version = tenon_adapter_version(prepared->adapter),
        .outcome = tenon_json_is_text(status, "ok") ? TENON_OUTCOME_OK : TENON_OUTCOME_INVALID,
        .retry_after_ms = -1,
        .errors = read_notes(arena, tenon_json_get(kept, "errors")),
        .recoveries = read_notes(arena, tenon_json_get(kept, "recoveries")),
        .text = tenon_json_text(tenon_json_get(kept, "text")),
        .raw = tenon_json_text(tenon_json_get(kept, "raw_response")),
        .confidence = tenon_json_is(confidence, TENON_JSON_OBJECT) ? confidence : NULL,
    };
    snprintf(out->request_sha256.hex, sizeof out->request_sha256.hex, "%.*s",
             TENON_STR_ARG(tenon_json_text(tenon_json_get(kept, "request_sha256"))));
    out->mode = tenon_prepared_mode(prepared);
    return out->mode == TENON_MODE_TEXT ||
           tenon_mode_parse(&out->mode, tenon_json_text(tenon_json_get(kept, "mode")));
}

static bool has_code(const tenon_notes *notes, const char *code)
{
    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->items[i].code, code) == 0)
            return true;
    }
    return false;
}

/* The model's text is judged as a new reply would be, and must give the output that was kept. */
static bool passes_again(tenon_notes *warnings, tenon_json *evidence, tenon_arena *arena,
                         const tenon_attempt *kept, const tenon_json *output,
                         const tenon_chain_setup *setup)
{
    const tenon_request *request = setup->request;
    const tenon_prepared *prepared = setup->targets[kept->target].prepared;
    tenon_arena scratch = TENON_ARENA_INIT;
    bool passes = prepared->compiled->mode == kept->mode ||
                  tenon_prepare_with_tools(&prepared, &scratch, prepared->contract,
                                           prepared->toolset, prepared->model, TENON_MODE_AUTO,
                                           (unsigned)kept->mode - 1, NULL) == TENON_OK;
    tenon_answer answer = {0};
    if (passes) {
        tenon_conversation conversation =
            tenon_setup_conversation(&scratch, setup, prepared, setup->turns, setup->turn_count);
        tenon_answer_options options = tenon_prepared_answer_options(prepared, &request->policy);
        options.context = request->context;
        options.input = tenon_input_of(&scratch, request);
        options.conversation = &conversation;
        bool was_text = has_code(&kept->recoveries, "tool_call_as_text");
        answer = was_text ? tenon_answer_of(&scratch, &options, &(tenon_reply){.text = kept->text})
                          : tenon_answer_of_text(&scratch, &options, kept->text);
        passes =
            answer.outcome == TENON_OUTCOME_OK && tenon_json_equal(&answer.value, output, &scratch);
    }
    /* A suspect answer that was kept without its warning has not had its repair. */
    for (size_t i = 0; i < answer.validation.advice.count; i++) {
        const char *code = answer.validation.advice.items[i].code;
        passes &= strcmp(code, "semantic_rule_failed") == 0 || has_code(warnings, code);
    }
    tenon_notes_merge(warnings, arena, &answer.validation.advice);
    tenon_notes_merge(warnings, arena, &answer.validation.silent_advice);
    *evidence = tenon_json_copy(arena, &answer.validation.evidence);
    arena->failed |= scratch.failed;
    tenon_arena_release(&scratch);
    return passes;
}

static bool accepts_degraded(const tenon_request *request)
{
    return (request->cache == TENON_CACHE_ON || request->cache == TENON_CACHE_ONLY) &&
           request->policy.on_failure == TENON_ON_FAILURE_DEGRADE;
}

bool tenon_reply_cache_use_entry(tenon_result *result, const tenon_cache_entry *entry,
                                 const tenon_chain_setup *setup, int64_t now_unix_ms)
{
    const tenon_request *request = setup->request;
    tenon_arena *arena = &result->arena;
    /* It may have been written for longer than this request allows. */
    if (!entry->reply || entry->time <= now_unix_ms - request->policy.cache_seconds * 1000)
        return false;
    tenon_json kept;
    tenon_attempt *answer = tenon_arena_alloc(arena, sizeof *answer);
    if (!answer || tenon_store_read_json(&kept, arena, entry->reply, NULL) != TENON_OK ||
        !read_attempt(answer, arena, &kept, setup))
        return false;
    bool valid = answer->outcome == TENON_OUTCOME_OK;
    const tenon_json *output = tenon_json_get(&kept, "parsed_output");
    tenon_notes warnings = read_notes(arena, tenon_json_get(&kept, "warnings"));
    const tenon_json *calls = valid ? tenon_json_at_path(&kept, "tool_calls") : NULL;
    bool has_output = valid && !calls && request->contract->output != TENON_OUTPUT_TEXT;
    tenon_json evidence = tenon_json_null();
    if ((has_output &&
         !(output && passes_again(&warnings, &evidence, arena, answer, output, setup))) ||
        (calls && !tenon_cached_calls_pass(&warnings, arena, request, calls)) ||
        (!valid && !accepts_degraded(request)))
        return false;
    tenon_json about =
        TENON_OBJECT(arena, {"created", tenon_store_table_time_json(arena, entry->time)},
                     {"format", tenon_json_literal(valid ? VALID_FORMAT : DEGRADED_FORMAT)},
                     {"usage", tenon_json_or_null(tenon_json_get(&kept, "usage"))});
    tenon_json_set(arena, &about, "cost_usd",
                   tenon_json_or_null(tenon_json_get(&kept, "cost_usd")));
    tenon_notes_merge(&result->warnings, arena, &warnings);
    if (arena->failed)
        return false;
    result->answer = answer;
    result->output = has_output ? output : NULL;
    result->evidence = evidence;
    tenon_cached_turn_restore(result, request, &kept);
    result->degraded = !valid;
    result->first_text = tenon_json_text(tenon_json_get(&kept, "first_text"));
    result->cached = true;
    result->cache_entry = about;
    return true;
}
