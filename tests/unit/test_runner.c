/* Chains on a real event loop: several under one budget, and with credentials that expire. */
#include <stdio.h>
#include <stdlib.h>

#include <event2/event.h>

#include "client/runner.h"
#include "net/clock.h"
#include "support/server.h"
#include "support/unit.h"

#define VALID "{\"n\":1}"
#define INVALID "{}"
#define ANSWERS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    MOST_CHAINS = 3
};

static const char *const no_secrets[] = {NULL};

/* One chain, with a server of its own. */
typedef struct subject {
    test_server server;
    const char *answers[3]; /* they must outlive the test function, as the server does */
    tenon_endpoint endpoint;
    const tenon_endpoint *endpoints[1];
    tenon_runner *runner;
    tenon_result *result;
    bool done;
    tenon_error error;
} subject;

typedef struct fixture {
    tenon_arena arena;
    tenon_request request;
    tenon_json params;
    tenon_turn turn;
    tenon_target target;
    tenon_chain_setup setup;
    tenon_runner_group group;
    subject chains[MOST_CHAINS];
    size_t count;
} fixture;

static int set_up(void **state)
{
    static fixture f;
    const tenon_source source = {"n.yaml", TENON_STR("{type: object, required: [n]}")};
    const tenon_catalog *catalog;
    const tenon_model *model;
    f = (fixture){
        .request = {.policy = tenon_policy_default},
        .params = tenon_json_object(),
        .turn = {.text = TENON_STR("Go.")},
        .target = {.params = &f.params, .max_output_tokens = 100, .secrets = no_secrets},
        .setup = {.request = &f.request,
                  .turns = &f.turn,
                  .turn_count = 1,
                  .targets = &f.target,
                  .target_count = 1,
                  .limits = &tenon_limits_default},
        .group = {.base = event_base_new()},
    };
    assert_int_equal(
        tenon_contract_read(&f.request.contract, &source, &(tenon_schema_options){0}, NULL), 0);
    assert_int_equal(tenon_catalog_load(&catalog, &f.arena, NULL, NULL, NULL), 0);
    assert_int_equal(tenon_catalog_model(&model, &f.arena, catalog, "openai-compatible/m", NULL),
                     0);
    assert_int_equal(tenon_prepare(&f.target.prepared, &f.arena, f.request.contract, model,
                                   TENON_MODE_JSON, 0, NULL),
                     0);
    assert_int_equal(tenon_http_new(&f.group.http, f.group.base, NULL), 0);
    *state = &f;
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    tenon_runner_group_release(&f->group);
    tenon_http_free(f->group.http);
    event_base_free(f->group.base);
    for (size_t i = 0; i < f->count; i++) {
        test_server_stop(&f->chains[i].server);
        tenon_result_release(f->chains[i].result);
    }
    tenon_contract_release(f->request.contract);
    tenon_arena_release(&f->arena);
    return 0;
}

static void on_done(void *data, const tenon_error *error)
{
    subject *chain = data;
    assert_false(chain->done);
    chain->done = true;
    if (error)
        chain->error = *error;
    else
        assert_int_equal(tenon_result_seal(chain->result, NULL), TENON_OK);
}

/* The first call also starts the budget. `source` may be NULL for no credentials. */
static subject *start(fixture *f, const char *const *answers, tenon_credential_source *source)
{
    if (f->count == 0)
        tenon_budget_init(&f->group.budget, &f->request.policy, tenon_clock_steady_ms());
    subject *chain = &f->chains[f->count++];
    for (size_t i = 0; answers[i]; i++)
        chain->answers[i] = answers[i];
    test_server_start(&chain->server, chain->answers);
    if (!source)
        source = tenon_fixed_credentials(&f->arena, (tenon_credentials){.secrets = no_secrets});
    chain->endpoint = (tenon_endpoint){
        .base_url = chain->server.url, .shown_url = chain->server.url, .credentials = source};
    chain->endpoints[0] = &chain->endpoint;
    chain->result = tenon_result_create(f->request.contract);
    chain->runner = tenon_runner_new(&f->group, &f->setup, chain->endpoints, chain->result,
                                     &(tenon_runner_hooks){.on_done = on_done, .data = chain});
    tenon_runner_start(chain->runner);
    return chain;
}

static void run_until_done(fixture *f, const subject *chain)
{
    while (!chain->done)
        assert_int_equal(event_base_loop(f->group.base, EVLOOP_ONCE), 0);
}

static const char *error_code(const subject *chain)
{
    return chain->result->answer->errors.items[0].code;
}

static void chains_share_the_calls(void **state)
{
    fixture *f = *state;
    f->request.policy.max_calls = 3;
    const char *const *answers = ANSWERS(INVALID, VALID);
    subject *a = start(f, answers, NULL);
    subject *b = start(f, answers, NULL);
    run_until_done(f, a);
    run_until_done(f, b);
    subject *repaired = a->result->output ? a : b;
    subject *other = repaired == a ? b : a;
    assert_string_equal(repaired->result->output_json.ptr, VALID);
    assert_int_equal(repaired->server.calls, 2);
    assert_int_equal(other->server.calls, 1);
    assert_string_equal(other->result->warnings.items[0].code, "budget_exhausted");

    subject *late = start(f, answers, NULL);
    assert_int_equal(late->error.status, TENON_ERR_LIMIT);
    assert_int_equal(late->server.calls, 0);
}

static void chains_share_the_deadline(void **state)
{
    fixture *f = *state;
    f->request.policy.timeout_seconds = 0.2;
    f->request.policy.retries = 0;
    subject *hanging = start(f, ANSWERS(""), NULL);
    run_until_done(f, hanging);
    assert_int_equal(hanging->result->answer->outcome, TENON_OUTCOME_PROVIDER_ERROR);
    while (tenon_clock_steady_ms() < f->group.budget.deadline_ms)
        continue;
    subject *late = start(f, ANSWERS(VALID), NULL);
    assert_non_null(strstr(late->error.message, "timeout_seconds"));
}

static void a_hanging_or_cancelled_chain_holds_up_no_other(void **state)
{
    fixture *f = *state;
    subject *hanging = start(f, ANSWERS(""), NULL);
    subject *cancelled = start(f, ANSWERS(""), NULL);
    subject *quick = start(f, ANSWERS(INVALID, VALID), NULL);
    tenon_runner_free(cancelled->runner);
    run_until_done(f, quick);
    assert_string_equal(quick->result->output_json.ptr, VALID);
    assert_false(hanging->done || cancelled->done);
}

static tenon_action reply_busy(tenon_chain *chain)
{
    tenon_chain_on_head(chain, &(tenon_http_head){.status = 503});
    return tenon_chain_on_end(chain, 0, NULL);
}

static void a_retry_is_dropped_when_another_chain_took_its_call(void **state)
{
    fixture *f = *state;
    tenon_result *results[2];
    tenon_chain *chains[2];
    f->request.policy.max_calls = 3;
    tenon_budget_init(&f->group.budget, &f->request.policy, 0);
    for (size_t i = 0; i < 2; i++) {
        results[i] = tenon_result_create(f->request.contract);
        chains[i] = tenon_chain_new(&f->setup, &f->group.budget, results[i]);
        assert_int_equal(tenon_chain_start(chains[i], 0).kind, TENON_ACTION_SEND);
        assert_int_equal(reply_busy(chains[i]).kind, TENON_ACTION_WAIT);
    }
    assert_int_equal(tenon_chain_on_wake(chains[0], 500).kind, TENON_ACTION_SEND);
    assert_int_equal(tenon_chain_on_wake(chains[1], 500).kind, TENON_ACTION_DONE);
    assert_int_equal(results[1]->answer->http_status, 503);
    for (size_t i = 0; i < 2; i++) {
        tenon_chain_free(chains[i]);
        tenon_result_release(results[i]);
    }
}

static void calls_reserved_for_a_fallback_return_when_a_chain_ends(void **state)
{
    fixture *f = *state;
    tenon_share a = {.budget = &f->group.budget};
    tenon_share b = a;
    f->request.policy.max_calls = 3;
    tenon_budget_init(&f->group.budget, &f->request.policy, 0);
    assert_true(tenon_share_open(&a, 0, 1) && tenon_budget_take_call(a.budget));
    assert_true(tenon_share_open(&b, 0, 0) && tenon_budget_take_call(b.budget));
    assert_string_equal(tenon_share_limit_reached(&b, 0), "max_calls");
    tenon_share_close(&a);
    assert_null(tenon_share_limit_reached(&b, 0));
}

/* Tokens that serve one call each. A refresh takes a turn of the loop, or for ever. */
typedef struct token_source {
    tenon_credential_source source;
    int issued;
    bool fresh;
    bool hangs;
    const char *failure; /* of the next refresh */
    int cancelled;
    tenon_refresh_wait *wait;
} token_source;

static const tenon_credentials *current_token(tenon_credential_source *source, tenon_arena *holder,
                                              int64_t now_unix_ms)
{
    (void)now_unix_ms;
    token_source *tokens = (token_source *)source;
    if (!tokens->fresh)
        return NULL;
    tokens->fresh = false;
    tenon_credentials *made = tenon_arena_zalloc(holder, sizeof *made);
    const char **secrets = tenon_arena_array(holder, 2, sizeof *secrets);
    secrets[0] = tenon_arena_printf(holder, "%d-short-lived-secret-token", tokens->issued);
    secrets[1] = NULL;
    made->secrets = secrets;
    *(tenon_header *)TENON_PUSH(holder, &made->headers) = (tenon_header){"X-Token", secrets[0]};
    return made;
}

static void finish_refresh(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    token_source *tokens = data;
    const char *failure = tokens->failure;
    tokens->failure = NULL;
    tokens->fresh = !failure;
    tokens->issued += tokens->fresh;
    tokens->wait->done(tokens->wait->data, failure, true);
}

static void refresh_token(tenon_credential_source *source, tenon_refresh_wait *wait)
{
    token_source *tokens = (token_source *)source;
    tokens->wait = wait;
    if (!tokens->hangs)
        event_base_once(wait->base, -1, EV_TIMEOUT, finish_refresh, tokens, NULL);
}

static void cancel_refresh(tenon_credential_source *source, tenon_refresh_wait *wait)
{
    token_source *tokens = (token_source *)source;
    assert_ptr_equal(wait, tokens->wait);
    tokens->cancelled++;
}

static tenon_status sign(const tenon_credentials *credentials, tenon_arena *arena,
                         const tenon_unsigned_request *request, tenon_error *err)
{
    (void)err;
    *(tenon_header *)TENON_PUSH(arena, request->headers) = (tenon_header){
        "X-Signature", tenon_arena_printf(arena, "%c %s %zu", credentials->secrets[0][0],
                                          request->url, request->body.len)};
    return TENON_OK;
}

static const tenon_credential_hooks token_hooks = {
    .current = current_token, .refresh = refresh_token, .cancel = cancel_refresh, .sign = sign};

static void assert_signed_with(const subject *chain, size_t call, int token)
{
    char line[200];
    const char *head = chain->server.heads[call];
    const char *length = strstr(head, "Content-Length: ") + strlen("Content-Length: ");
    snprintf(line, sizeof line, "X-Token: %d-short-lived-secret-token\r\n", token);
    assert_non_null(strstr(head, line));
    snprintf(line, sizeof line, "X-Signature: %d %s/chat/completions %.*s\r\n", token,
             chain->server.url, (int)strcspn(length, "\r"), length);
    assert_non_null(strstr(head, line));
}

static void each_call_gets_fresh_credentials_and_a_signature(void **state)
{
    token_source tokens = {.source = {.hooks = &token_hooks}};
    subject *chain = start(*state, ANSWERS(INVALID, VALID), &tokens.source);
    run_until_done(*state, chain);
    assert_string_equal(chain->result->output_json.ptr, VALID);
    assert_signed_with(chain, 0, 1);
    assert_signed_with(chain, 1, 2);
}

static void every_token_that_was_used_is_redacted(void **state)
{
    token_source tokens = {.source = {.hooks = &token_hooks}};
    subject *chain = start(*state,
                           ANSWERS("I got 1-short-lived-secret-token",
                                   "I got 1-short-lived-secret-token, 2-short-lived-secret-token"),
                           &tokens.source);
    run_until_done(*state, chain);
    assert_string_equal(chain->result->answer->text.ptr, "I got [redacted], [redacted]");
    assert_null(strstr(chain->result->json.ptr, "secret-token"));
}

static void a_failed_refresh_is_an_attempt_that_is_retried(void **state)
{
    token_source tokens = {.source = {.hooks = &token_hooks}, .failure = "the issuer is busy"};
    subject *chain = start(*state, ANSWERS(VALID), &tokens.source);
    run_until_done(*state, chain);
    const tenon_attempt *first = &chain->result->attempts.items[0];
    assert_string_equal(first->errors.items[0].code, "credentials_unavailable");
    assert_non_null(strstr(first->errors.items[0].message, "the issuer is busy"));
    assert_true(first->usage_complete);
    assert_string_equal(chain->result->output_json.ptr, VALID);
    assert_int_equal(chain->server.calls, 1);
}

static void the_deadline_or_a_cancellation_ends_a_refresh(void **state)
{
    fixture *f = *state;
    token_source tokens = {.source = {.hooks = &token_hooks}, .hangs = true};
    const char *const *answers = ANSWERS(VALID);
    f->request.policy.timeout_seconds = 1;
    tenon_runner_free(start(f, answers, &tokens.source)->runner);
    assert_int_equal(tokens.cancelled, 1);
    tenon_budget_init(&f->group.budget, &f->request.policy, tenon_clock_steady_ms());
    subject *chain = start(f, answers, &tokens.source);
    run_until_done(f, chain);
    assert_string_equal(error_code(chain), "credentials_unavailable");
    assert_int_equal(tokens.cancelled, 2);
    assert_int_equal(chain->server.calls, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(chains_share_the_calls),
        TEST(chains_share_the_deadline),
        TEST(a_hanging_or_cancelled_chain_holds_up_no_other),
        TEST(a_retry_is_dropped_when_another_chain_took_its_call),
        TEST(calls_reserved_for_a_fallback_return_when_a_chain_ends),
        TEST(each_call_gets_fresh_credentials_and_a_signature),
        TEST(every_token_that_was_used_is_redacted),
        TEST(a_failed_refresh_is_an_attempt_that_is_retried),
        TEST(the_deadline_or_a_cancellation_ends_a_refresh),
    };
    setenv("no_proxy", "127.0.0.1", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
