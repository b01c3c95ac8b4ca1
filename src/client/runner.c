#include "client/runner.h"

#include <event2/event.h>

#include "base/spares.h"
#include "client/attempt_timer.h"
#include "net/clock.h"

/* What a chain is to be told next. */
typedef enum step {
    STEP_START,
    STEP_END_OF_REPLY,
    STEP_WAKE,
    STEP_VOTES,
} step;

struct tenon_runner {
    LIST_ENTRY(tenon_runner) link;
    tenon_chain *chain;
    const tenon_endpoint *const *endpoints;
    tenon_runner_hooks hooks;
    tenon_sender sender;
    struct event *timer;
    tenon_attempt_timer attempt_timer;
    size_t target; /* of the latest send */
    size_t reply_bytes;
    step step;
    bool queued;                     /* its step waits for the runner that is busy */
    tenon_transport_failure failure; /* of a queued reply; else it has no code */
    char *failure_message;
    tenon_action judged; /* what tenon_runner_resume() is to do */

    /* The runners of a chain's voters belong to that chain's runner, their leader. */
    tenon_runner *leader; /* itself, unless it only votes */
    tenon_runner *next_voter;
    /* The rest is the leader's. A front takes one deferred reply or rule at a time, so while one of
     * these runners is busy with that, the others only read their replies. */
    tenon_runner *busy;
    bool awaits_verdict; /* the busy one does, of a deferred rule */
    bool awaits_votes;
    size_t open_votes;
    int64_t skipped_ms; /* the waits for a fake model, which pass only on the chains' clock */
};

static void perform(tenon_runner *runner, tenon_action action);

static int64_t chain_clock_ms(const tenon_runner *runner)
{
    return tenon_clock_steady_ms() + runner->leader->skipped_ms;
}

static void on_credentials(void *data, const tenon_credentials *credentials)
{
    tenon_runner *runner = data;
    tenon_chain_on_credentials(runner->chain, credentials->secrets, credentials->origin);
    if (runner->hooks.on_send)
        runner->hooks.on_send(runner->hooks.data, runner->target, credentials);
}

static void on_head(void *data, const tenon_http_head *head)
{
    tenon_runner *runner = data;
    tenon_chain_on_head(runner->chain, head);
    if (runner->sender.credentials_renewed)
        tenon_chain_on_credentials_renewed(runner->chain);
}

static tenon_flow on_body(void *data, tenon_str bytes)
{
    tenon_runner *runner = data;
    runner->reply_bytes += bytes.len;
    tenon_flow flow = tenon_chain_on_bytes(runner->chain, bytes);
    if (runner->attempt_timer.event)
        tenon_attempt_timer_note(&runner->attempt_timer, tenon_chain_progress(runner->chain), flow);
    return flow;
}

static void stop(tenon_runner *runner)
{
    tenon_send_cancel(&runner->sender);
    tenon_attempt_timer_stop(&runner->attempt_timer);
    if (runner->timer)
        event_del(runner->timer);
}

/* `error` must not be in a chain, since `on_done` may free it. */
static void end_request(tenon_runner *runner, const tenon_error *error)
{
    tenon_runner *leader = runner->leader;
    if (leader != runner)
        stop(leader);
    for (tenon_runner *other = leader->next_voter; other; other = other->next_voter) {
        if (other != runner)
            stop(other);
    }
    leader->hooks.on_done(leader->hooks.data, error);
}

static tenon_action tell_chain(tenon_runner *runner, const tenon_transport_failure *failure)
{
    int64_t now_ms = chain_clock_ms(runner);
    switch (runner->step) {
    case STEP_START:
        return tenon_chain_start(runner->chain, now_ms);
    case STEP_END_OF_REPLY:
        return tenon_chain_on_end(runner->chain, now_ms, failure);
    case STEP_VOTES:
        return tenon_chain_on_votes(runner->chain, now_ms);
    default:
        return tenon_chain_on_wake(runner->chain, now_ms);
    }
}

static void take_step(tenon_runner *runner, const tenon_transport_failure *failure)
{
    const tenon_runner_hooks *hooks = &runner->hooks;
    bool is_costly = runner->step == STEP_VOTES || (runner->step == STEP_END_OF_REPLY && !failure);
    /* Aligning the lists of even short votes can take long, so counting them is always large. */
    size_t bytes = runner->step == STEP_VOTES ? UINT32_MAX / 2 : runner->reply_bytes;
    runner->leader->busy = runner;
    if (!is_costly || !hooks->defer_reply || !hooks->defer_reply(hooks->data, bytes))
        perform(runner, tell_chain(runner, failure));
}

/* The failure is borrowed only for its callback. Without memory, its code stands for its message.
 */
static void keep_failure(tenon_runner *runner, const tenon_transport_failure *failure)
{
    size_t size = strlen(failure->message) + 1;
    runner->failure = *failure;
    runner->failure_message = tenon_calloc(1, size);
    runner->failure.message = runner->failure_message
                                  ? memcpy(runner->failure_message, failure->message, size)
                                  : failure->code;
}

static void on_transfer_done(void *data, const tenon_transport_failure *failure)
{
    tenon_runner *runner = data;
    tenon_attempt_timer_stop(&runner->attempt_timer);
    runner->step = STEP_END_OF_REPLY;
    runner->queued = runner->leader->busy != NULL;
    if (!runner->queued)
        take_step(runner, failure);
    else if (failure)
        keep_failure(runner, failure);
}

static void on_timer(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_runner *runner = data;
    runner->queued = runner->leader->busy != NULL;
    if (runner->queued)
        return;
    tenon_memory_account *previous = tenon_memory_enter(runner->sender.account);
    take_step(runner, runner->failure.code ? &runner->failure : NULL);
    tenon_memory_leave(previous);
}

static tenon_status send_request(tenon_runner *runner, const tenon_action *action, tenon_error *err)
{
    runner->target = action->target;
    runner->reply_bytes = 0;
    if (tenon_attempt_timer_start(&runner->attempt_timer, &runner->sender,
                                  runner->endpoints[action->target]->shown_url, action->attempt_ms,
                                  err) != TENON_OK)
        return TENON_ERR_NOMEM;
    return tenon_send(&runner->sender, runner->endpoints[action->target], action->http, action->ms,
                      err);
}

static tenon_status schedule(tenon_runner *runner, step next, int64_t ms, tenon_error *err)
{
    runner->step = next;
    runner->queued = false;
    struct timeval interval = tenon_clock_interval(ms);
    if (!runner->timer)
        runner->timer = evtimer_new(runner->sender.base, on_timer, runner);
    /* The loop's cached time may be old, and a provider's delay must not be cut short. */
    event_base_update_cache_time(runner->sender.base);
    return runner->timer && evtimer_add(runner->timer, &interval) == 0 ? TENON_OK
                                                                       : tenon_fail_nomem(err);
}

static void connect_sender(tenon_runner *runner, struct event_base *base, tenon_http *http,
                           tenon_memory_account *account)
{
    runner->sender = (tenon_sender){
        .base = base,
        .http = http,
        .handler = {on_head, on_body, on_transfer_done, runner},
        .account = account,
        .on_credentials = on_credentials,
    };
}

static tenon_status add_voter(tenon_runner *leader, tenon_chain *chain, tenon_error *err)
{
    tenon_runner *voter = tenon_calloc(1, sizeof *voter);
    if (!voter)
        return tenon_fail_nomem(err);
    *voter = (tenon_runner){
        .chain = chain, .endpoints = leader->endpoints, .hooks = leader->hooks, .leader = leader};
    connect_sender(voter, leader->sender.base, leader->sender.http, leader->sender.account);
    tenon_runner **end = &leader->next_voter;
    while (*end)
        end = &(*end)->next_voter;
    *end = voter;
    leader->open_votes++;
    return schedule(voter, STEP_START, 0, err);
}

static tenon_status carry_out(tenon_runner *runner, const tenon_action *action, tenon_error *err)
{
    tenon_runner *leader = runner->leader;
    if (action->kind == TENON_ACTION_SEND)
        return send_request(runner, action, err);
    if (action->kind == TENON_ACTION_WAIT && runner->endpoints[0]->fake) {
        leader->skipped_ms += action->ms;
        return schedule(runner, STEP_WAKE, 0, err);
    }
    if (action->kind == TENON_ACTION_WAIT)
        return schedule(runner, STEP_WAKE, action->ms, err);
    if (action->kind == TENON_ACTION_FAIL) {
        *err = *tenon_chain_error(runner->chain);
        return err->status;
    }
    /* The leader waits for votes, or a voter is done. */
    leader->awaits_votes |= runner == leader;
    leader->open_votes -= runner != leader;
    if (!leader->awaits_votes || leader->open_votes > 0)
        return TENON_OK;
    leader->awaits_votes = false;
    return schedule(leader, STEP_VOTES, 0, err);
}

static void perform(tenon_runner *runner, tenon_action action)
{
    tenon_runner *leader = runner->leader;
    runner->failure.code = NULL;
    tenon_free(runner->failure_message);
    runner->failure_message = NULL;
    while (action.kind == TENON_ACTION_CALLBACK) {
        const tenon_callback_rule *rule = action.rule;
        const char *objection = rule->callback(action.output, action.context, rule->data);
        leader->awaits_verdict = rule->flags & TENON_RULE_DEFERRED;
        if (leader->awaits_verdict)
            return;
        action = tenon_chain_on_verdict(runner->chain, chain_clock_ms(runner), objection);
    }
    leader->busy = NULL;
    if (runner == leader && runner->hooks.on_progress)
        runner->hooks.on_progress(runner->hooks.data);
    if (runner == leader && action.kind == TENON_ACTION_DONE) {
        end_request(runner, NULL);
        return;
    }
    tenon_error error;
    tenon_status status = leader->queued ? schedule(leader, leader->step, 0, &error) : TENON_OK;
    for (tenon_runner *other = leader->next_voter; other && status == TENON_OK;
         other = other->next_voter)
        status = other->queued ? schedule(other, other->step, 0, &error) : TENON_OK;
    for (size_t i = 0; i < action.voter_count && status == TENON_OK; i++)
        status = add_voter(leader, action.voters[i], &error);
    if (status != TENON_OK || carry_out(runner, &action, &error) != TENON_OK)
        end_request(runner, &error);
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
    runner->leader = runner;
    runner->endpoints = endpoints;
    runner->hooks = *hooks;
    connect_sender(runner, group->base, group->http, group->account);
    LIST_INSERT_HEAD(&group->runners, runner, link);
    return runner;
}

void tenon_runner_start(tenon_runner *runner)
{
    runner->step = STEP_START;
    take_step(runner, NULL);
}

void tenon_runner_answer(tenon_runner *runner, const char *objection)
{
    if (!runner->awaits_verdict)
        return;
    runner->awaits_verdict = false;
    perform(runner->busy,
            tenon_chain_on_verdict(runner->busy->chain, chain_clock_ms(runner), objection));
}

void tenon_runner_judge(tenon_runner *runner)
{
    runner->busy->judged = tell_chain(runner->busy, NULL);
}

void tenon_runner_resume(tenon_runner *runner)
{
    perform(runner->busy, runner->busy->judged);
}

void tenon_runner_abandon(tenon_runner *runner)
{
    tenon_chain_abandon(runner->chain);
}

void tenon_runner_free(tenon_runner *runner)
{
    tenon_chain *chain = runner->chain;
    LIST_REMOVE(runner, link);
    for (tenon_runner *next; runner; runner = next) {
        next = runner->next_voter;
        tenon_send_cancel(&runner->sender);
        tenon_attempt_timer_stop(&runner->attempt_timer);
        if (runner->timer)
            event_free(runner->timer);
        tenon_free(runner->failure_message);
        tenon_free(runner);
    }
    tenon_chain_free(chain);
}

void tenon_runner_group_pause(tenon_runner_group *group, bool paused)
{
    for (tenon_runner *runner = LIST_FIRST(&group->runners); runner;
         runner = LIST_NEXT(runner, link)) {
        if (runner->sender.paused)
            tenon_attempt_timer_restart(&runner->attempt_timer);
        tenon_send_pause(&runner->sender, paused);
    }
}

void tenon_runner_group_release(tenon_runner_group *group)
{
    for (tenon_runner *runner = LIST_FIRST(&group->runners), *next; runner; runner = next) {
        next = LIST_NEXT(runner, link);
        tenon_runner_free(runner);
    }
}
