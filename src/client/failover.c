#include "client/failover.h"

#include "client/model_order.h"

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

void tenon_failover_order(tenon_plan *plan)
{
    size_t count = plan->setup.target_count;
    if (count == 1)
        return;
    for (size_t i = 0; i < count; i++)
        plan->targets[i].place_in_key = i;
    for (size_t i = 0; i < count; i++) {
        if (plan->candidates[i].alias.group)
            draw_within_alias(plan, i);
    }
}
