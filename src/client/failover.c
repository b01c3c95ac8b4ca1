#include "client/failover.h"

#include "base/hash.h"
#include "client/drift_monitor.h"
#include "client/model_order.h"
#include "net/clock.h"

enum {
    SHORT_DELAY_MS = 1000
};

/* The breakers' side of one request. */
typedef struct failover {
    tenon_plan *plan;
    const tenon_breaker_settings *settings;
    tenon_breaker_caller caller;
    bool may_move; /* the policy allows another model after a provider's error */
    int64_t began_ms;
    tenon_breaker *probed; /* or NULL */
    uint64_t probe;
} failover;

/* Where a deployment goes in the order. A rate limit is likelier to be over than an outage. */
typedef enum standing {
    HEALTHY,
    RATE_LIMITED,
    FAILING,
} standing;

static tenon_breaker_view look_at(const failover *self, size_t index, int64_t now_ms)
{
    tenon_breaker *breaker = self->plan->candidates[index].breaker;
    return breaker ? tenon_breaker_look(breaker, &self->caller, now_ms) : (tenon_breaker_view){0};
}

static standing standing_of(const tenon_breaker_view *view)
{
    if (view->state == TENON_BREAKER_CLOSED)
        return HEALTHY;
    return view->rate_limited ? RATE_LIMITED : FAILING;
}

/* The targets between the two places keep their order. */
static void move_up(tenon_plan *plan, size_t from, size_t to)
{
    tenon_target target = plan->targets[from];
    tenon_candidate candidate = plan->candidates[from];
    const tenon_endpoint *endpoint = plan->endpoints[from];
    for (; from > to; from--) {
        plan->targets[from] = plan->targets[from - 1];
        plan->candidates[from] = plan->candidates[from - 1];
        plan->endpoints[from] = plan->endpoints[from - 1];
    }
    plan->targets[to] = target;
    plan->candidates[to] = candidate;
    plan->endpoints[to] = endpoint;
}

static double weight_in(const tenon_plan *plan, size_t index, size_t group)
{
    const tenon_alias_place *place = &plan->candidates[index].alias;
    return place->group == group ? place->weight : 0;
}

static void draw_within_alias(tenon_plan *plan, size_t first)
{
    size_t group = plan->candidates[first].alias.group;
    double total = 0;
    for (size_t i = 0; i < plan->setup.target_count; i++) {
        if (i < first && plan->candidates[i].alias.group == group)
            return;
        total += weight_in(plan, i, group);
    }
    double point = total * tenon_next_fraction(TENON_DRAW_DEPLOYMENT, plan->setup.seed);
    for (size_t i = first; total > 0 && i < plan->setup.target_count; i++) {
        point -= weight_in(plan, i, group);
        if (point < 0) {
            move_up(plan, i, first);
            return;
        }
    }
}

/* Only the deployment that is called first can be probed, since a later one may never be called. */
static standing standing_with_probe(failover *self, size_t index, const tenon_breaker_view *view,
                                    bool would_be_first)
{
    tenon_breaker *breaker = self->plan->candidates[index].breaker;
    if (view->state != TENON_BREAKER_HALF_OPEN || !would_be_first)
        return standing_of(view);
    self->probe = tenon_breaker_begin_probe(breaker);
    self->probed = self->probe ? breaker : NULL;
    return self->probed ? HEALTHY : standing_of(view);
}

static void put_open_last(failover *self, tenon_result *result)
{
    tenon_plan *plan = self->plan;
    size_t ends[] = {[HEALTHY] = 0, [RATE_LIMITED] = 0, [FAILING] = 0};
    for (size_t i = 0; i < plan->setup.target_count; i++) {
        tenon_breaker_view view = look_at(self, i, self->began_ms);
        standing place = standing_with_probe(self, i, &view, ends[HEALTHY] == 0);
        /* A spare that is due for a probe stays so until it is needed, which is no news. */
        if (place != HEALTHY && view.state == TENON_BREAKER_OPEN)
            tenon_notes_add(&result->warnings, &result->arena, TENON_BREAKER_WARNING, TENON_STR(""),
                            "the circuit breaker of %s is open (%s), so it is a last resort",
                            view.model, view.cause);
        move_up(plan, i, ends[place]);
        for (size_t later = place; later < TENON_COUNT(ends); later++)
            ends[later]++;
    }
}

static bool is_drifting(const tenon_candidate *candidate)
{
    return candidate->tested && candidate->tested->drift_flag;
}

/* One that would be first stays so now and then, to show whether it has recovered. */
static void put_drifting_last(tenon_plan *plan, tenon_engine *engine)
{
    size_t count = plan->setup.target_count;
    size_t first_healthy = 0;
    while (first_healthy < count && is_drifting(&plan->candidates[first_healthy]))
        first_healthy++;
    for (size_t i = 0, placed = 0; first_healthy < count && i < count; i++) {
        if (!is_drifting(&plan->candidates[i]) ||
            (placed == 0 && tenon_drift_take_turn(engine, plan, i)))
            move_up(plan, i, placed++);
    }
}

static void end_probe(void *data)
{
    const failover *self = data;
    if (self->probed)
        tenon_breaker_end_probe(self->probed, self->probe);
}

/* The deployments of an alias stand in for each other, so a healthy one is better than a retry.
 * Any other model is a second choice, which is taken early only if this one's breaker is open, and
 * not for a moment alone. */
static bool has_better_than_retry(const failover *self, const tenon_attempt *attempt, standing own,
                                  int64_t now_ms)
{
    size_t index = attempt->target;
    if (attempt->retry_after_ms >= 0 && attempt->retry_after_ms < SHORT_DELAY_MS)
        own = HEALTHY;
    const tenon_candidate *candidates = self->plan->candidates;
    size_t group = candidates[index].alias.group;
    for (size_t i = index + 1; i < self->plan->setup.target_count; i++) {
        bool is_peer = group && candidates[i].alias.group == group;
        if (own == FAILING || ((is_peer || own == RATE_LIMITED) &&
                               look_at(self, i, now_ms).state != TENON_BREAKER_OPEN))
            return true;
    }
    return false;
}

static bool after_call(void *data, tenon_attempt *attempt, int64_t now_ms)
{
    failover *self = data;
    tenon_breaker *breaker = self->plan->candidates[attempt->target].breaker;
    if (breaker)
        tenon_breaker_count(breaker, self->settings, &self->caller, attempt, now_ms);
    if (breaker == self->probed)
        end_probe(self);
    if (self->plan->setup.target_count == 1)
        return false;
    tenon_breaker_view view = look_at(self, attempt->target, now_ms);
    if (breaker)
        attempt->breaker = view.state == TENON_BREAKER_CLOSED ? "closed" : "open";
    return attempt->outcome == TENON_OUTCOME_PROVIDER_ERROR && self->may_move &&
           has_better_than_retry(self, attempt, standing_of(&view), now_ms);
}

static tenon_breaker_caller caller_of(const tenon_request *request)
{
    double seconds = request->policy.attempt_timeout_seconds;
    if (seconds <= 0 || seconds > request->policy.timeout_seconds)
        seconds = request->policy.timeout_seconds;
    return (tenon_breaker_caller){tenon_hash_bytes(tenon_str_of(request->tenant)),
                                  (int64_t)(seconds * 1000), request->waits_out_rate_limits};
}

static void find_breakers(const failover *self, tenon_breakers *breakers)
{
    tenon_plan *plan = self->plan;
    /* What happens to a caller's own key says nothing about the deployment. */
    if (plan->setup.request->api_key)
        return;
    for (size_t i = 0; self->settings->failures > 0 && i < plan->setup.target_count; i++) {
        plan->candidates[i].breaker = tenon_breakers_find(
            breakers, plan->targets[i].prepared->model->id, plan->endpoints[i]->shown_url);
        /* The others then divide its share by their own weights. */
        if (self->may_move && look_at(self, i, self->began_ms).state == TENON_BREAKER_OPEN)
            plan->candidates[i].alias.weight = 0;
    }
}

void tenon_failover_order(tenon_plan *plan, tenon_arena *arena, tenon_engine *engine,
                          tenon_result *result)
{
    const tenon_request *request = plan->setup.request;
    size_t count = plan->setup.target_count;
    /* A lone model's calls count too, unless a client may have made its name up. */
    bool is_tracked = count > 1 || (request->models.count == 0 && !request->test);
    failover *self = is_tracked ? tenon_arena_alloc(arena, sizeof *self) : NULL;
    if (!self)
        return;
    *self = (failover){
        .plan = plan,
        .settings = &tenon_router_config(plan->router)->breaker,
        .caller = caller_of(request),
        .may_move = count > 1 && request->policy.fallback_on & 1U << TENON_OUTCOME_PROVIDER_ERROR,
        .began_ms = tenon_clock_steady_ms(),
    };
    plan->setup.health = (tenon_health_hook){after_call, self};
    find_breakers(self, engine->breakers);
    for (size_t i = 0; i < count; i++)
        plan->targets[i].place_in_key = i;
    for (size_t i = 0; i + 1 < count; i++) {
        if (plan->candidates[i].alias.group)
            draw_within_alias(plan, i);
    }
    put_drifting_last(plan, engine);
    /* A request that is cancelled says nothing, but must hand its probe on. */
    if (self->may_move && tenon_arena_defer(arena, end_probe, self))
        put_open_last(self, result);
}
