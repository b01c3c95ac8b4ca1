#include "client/runner.h"

#include <event2/event.h>

#include "base/spares.h"
#include "net/clock.h"

struct tenon_runner {
    LIST_ENTRY(tenon_runner) link;
    tenon_chain *chain;
    const tenon_endpoint *const *endpoints;
    tenon_runner_hooks hooks;
    tenon_sender sender;
    struct event *timer;
    size_t target; /* of the latest send */
    size_t reply_bytes;
    bool awaits_verdict; /* of a deferred rule */
    tenon_action judged; /* what tenon_runner_resume() is to do */
};

static void perform(tenon_runner *runner, tenon_action action);

static void on_credentials(void *data, const tenon_credentials *credentials)
{
    tenon_runner *runner = data;
    tenon_chain_on_credentials(runner->chain, credentials->secrets, credentials->origin);
    if (runner->hooks.on_send)
        runner->hooks.on_send(runner->hooks.data, runner->target, credentials);
}

static void on_head(void *data, const tenon_http_head *head)
{
    tenon_chain_on_head(((tenon_runner *)data)->chain, head);
}

static tenon_flow on_body(void *data, tenon_str bytes)
{
    tenon_runner *runner = data;
    runner->reply_bytes += bytes.len;
    return tenon_chain_on_bytes(runner->chain, bytes);
}

static void on_transfer_done(void *data, const tenon_transport_failure *failure)
{
    tenon_runner *runner = data;
    const tenon_runner_hooks *hooks = &runner->hooks;
    if (failure || !hooks->defer_reply || !hooks->defer_reply(hooks->data, runner->reply_bytes))
        perform(runner, tenon_chain_on_end(runner->chain, tenon_clock_steady_ms(), failure));
}

static void on_timer(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_runner *runner = data;
    tenon_memory_account *previous = tenon_memory_enter(runner->sender.account);
    perform(runner, tenon_chain_on_wake(runner->chain, tenon_clock_steady_ms()));
    tenon_memory_leave(previous);
}

static tenon_status send_request(tenon_runner *runner, const tenon_action *action, tenon_error *err)
{
    runner->target = action->target;
    runner->reply_bytes = 0;
    return tenon_send(&runner->sender, runner->endpoints[action->target], action->http, action->ms,
                      err);
}

static tenon_status wait_for(tenon_runner *runner, int64_t ms, tenon_error *err)
{
    struct timeval interval = tenon_clock_interval(ms);
    if (!runner->timer)
        runner->timer = evtimer_new(runner->sender.base, on_timer, runner);
    /* The loop's cached time may be old, and a provider's delay must not be cut short. */
    event_base_update_cache_time(runner->sender.base);
    return runner->timer && evtimer_add(runner->timer, &interval) == 0 ? TENON_OK
                                                                       : tenon_fail_nomem(err);
}

static void perform(tenon_runner *runner, tenon_action action)
{
    const tenon_runner_hooks *hooks = &runner->hooks;
    while (action.kind == TENON_ACTION_CALLBACK) {
        const tenon_callback_rule *rule = action.rule;
        const char *objection = rule->callback(action.output, action.context, rule->data);
        runner->awaits_verdict = rule->flags & TENON_RULE_DEFERRED;
        if (runner->awaits_verdict)
            return;
        action = tenon_chain_on_verdict(runner->chain, tenon_clock_steady_ms(), objection);
    }
    if (hooks->on_progress)
        hooks->on_progress(hooks->data);
    tenon_error error; /* on the stack, since `on_done` may free the chain that holds its own */
    if (action.kind == TENON_ACTION_SEND && send_request(runner, &action, &error) == TENON_OK)
        return;
    if (action.kind == TENON_ACTION_WAIT && wait_for(runner, action.ms, &error) == TENON_OK)
        return;
    if (action.kind == TENON_ACTION_FAIL)
        error = *tenon_chain_error(runner->chain);
    hooks->on_done(hooks->data, action.kind == TENON_ACTION_DONE ? NULL : &error);
}

tenon_runner *tenon_runner_new(tenon_runner_group *group, const tenon_chain_setup *setup,
                               const tenon_endpoint *const *endpoints, tenon_result *result,
                               const tenon_runner_hooks *hooks)
{
    tenon_runner *runner = tenon_calloc(1, sizeof *runner);
    if (!runner)
        return NULL;
    runner->chain = tenon_chain_new(setup, &group->budget, result);
    if (!runner->chain) {
        tenon_free(runner);
        return NULL;
    }
    runner->endpoints = endpoints;
    runner->hooks = *hooks;
    runner->sender = (tenon_sender){
        .base = group->base,
        .http = group->http,
        .handler = {on_head, on_body, on_transfer_done, runner},
        .account = group->account,
        .on_credentials = on_credentials,
    };
    LIST_INSERT_HEAD(&group->runners, runner, link);
    return runner;
}

void tenon_runner_start(tenon_runner *runner)
{
    perform(runner, tenon_chain_start(runner->chain, tenon_clock_steady_ms()));
}

void tenon_runner_answer(tenon_runner *runner, const char *objection)
{
    if (!runner->awaits_verdict)
        return;
    runner->awaits_verdict = false;
    perform(runner, tenon_chain_on_verdict(runner->chain, tenon_clock_steady_ms(), objection));
}

void tenon_runner_judge(tenon_runner *runner)
{
    runner->judged = tenon_chain_on_end(runner->chain, tenon_clock_steady_ms(), NULL);
}

void tenon_runner_resume(tenon_runner *runner)
{
    perform(runner, runner->judged);
}

void tenon_runner_free(tenon_runner *runner)
{
    LIST_REMOVE(runner, link);
    tenon_send_cancel(&runner->sender);
    if (runner->timer)
        event_free(runner->timer);
    tenon_chain_free(runner->chain);
    tenon_free(runner);
}

void tenon_runner_group_pause(tenon_runner_group *group, bool paused)
{
    for (tenon_runner *runner = LIST_FIRST(&group->runners); runner;
         runner = LIST_NEXT(runner, link))
        tenon_send_pause(&runner->sender, paused);
}

void tenon_runner_group_release(tenon_runner_group *group)
{
    for (tenon_runner *runner = LIST_FIRST(&group->runners), *next; runner; runner = next) {
        next = LIST_NEXT(runner, link);
        tenon_runner_free(runner);
    }
}
