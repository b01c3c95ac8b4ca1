#include "gateway/readiness.h"

#include "client/matrix_cache.h"
#include "client/model_order.h"
#include "gateway/notice.h"
#include "net/clock.h"
#include "store/drift.h"

enum {
    RECHECK_MS = 1000
};

/* One pass over the contracts. */
typedef struct check {
    gw_contracts *contracts;
    tenon_store **store;     /* opened when it is first needed */
    tenon_error store_error; /* after one failure, the pass does not wait for the store again */
    tenon_arena scratch;
} check;

/* A plan that succeeds is kept, because making it lowers the schema for each model. */
static tenon_status make_plan(check *pass, gw_served *served, tenon_error *err)
{
    gw_contracts *contracts = pass->contracts;
    tenon_router *router = contracts->readiness_router;
    tenon_plan plan;
    tenon_status status = tenon_plan_models(&plan, &pass->scratch, router, served->prototype, err);
    if (status != TENON_OK)
        return status;
    status = tenon_plan_models(&plan, &contracts->shared.arena, router, served->prototype, err);
    if (status != TENON_OK)
        return status;
    gw_model_drift *models =
        tenon_arena_array(&contracts->shared.arena, plan.setup.target_count + 1, sizeof *models);
    if (!models)
        return tenon_fail_nomem(err);
    for (size_t i = 0; i < plan.setup.target_count; i++) {
        const char *id = plan.targets[i].prepared->model->id;
        gw_model_drift *slot = models;
        while (slot->model && strcmp(slot->model, id) != 0)
            slot++;
        slot->model = id;
    }
    served->plan = plan;
    served->models = models;
    return TENON_OK;
}

/* A model may be listed twice, with different parameters and so with two records. */
static void note_drift(check *pass, const gw_served *served, const tenon_matrix *matrix,
                       gw_model_drift *shown)
{
    const tenon_matrix_record *record = NULL;
    const tenon_drift_flag *flag = NULL;
    size_t tenants = 0;
    for (size_t i = 0; !flag && i < served->plan.setup.target_count; i++) {
        if (strcmp(served->plan.targets[i].prepared->model->id, shown->model) != 0)
            continue;
        record = tenon_model_order_record(&served->plan, &pass->scratch, matrix, i);
        if (record && record->drift) {
            flag = tenon_drift_of(record, &served->prototype->policy, NULL);
            tenants += record->drift->tenants.count;
        }
    }
    if (flag && !shown->drifting)
        gw_notice("warning: %s is drifting for %s (%s)", shown->model, served->id,
                  tenon_drift_reason(&pass->scratch, record, flag));
    else if (!flag && shown->drifting)
        gw_notice("%s is no longer drifting for %s", shown->model, served->id);
    shown->drifting = flag != NULL;
    shown->tenants = tenants;
}

static tenon_status read_matrix(tenon_matrix *out, check *pass, const char *workflow)
{
    const tenon_config *config = pass->contracts->config;
    tenon_error *err = &pass->store_error;
    tenon_status status = err->status;
    if (status == TENON_OK && !*pass->store)
        status = tenon_store_open(
            pass->store, &(tenon_store_options){config->store, config->store_wait_ms}, err);
    if (status == TENON_OK)
        status = tenon_matrix_list(out, &pass->scratch, *pass->store, workflow, err);
    return err->status = status;
}

/* TENON_ERR_STORE means that it cannot be told. */
static tenon_status find_usable_model(check *pass, gw_served *served, tenon_error *err)
{
    tenon_status status = served->plan.targets ? TENON_OK : make_plan(pass, served, err);
    if (status != TENON_OK || !tenon_model_order_is_watched(&served->plan))
        return status;
    bool is_gated = served->prototype->policy.qualified_only;
    tenon_matrix matrix;
    if (read_matrix(&matrix, pass, served->prototype->contract->name) != TENON_OK)
        return is_gated ? tenon_fail(err, TENON_ERR_STORE, "the matrix cannot be read: %s",
                                     pass->store_error.message)
                        : TENON_OK;
    served->checked_ms = tenon_clock_steady_ms();
    for (gw_model_drift *shown = served->models; shown->model; shown++)
        note_drift(pass, served, &matrix, shown);
    if (!is_gated || tenon_model_order_has_qualified(&served->plan, &pass->scratch, &matrix))
        return TENON_OK;
    /* With no model to keep, the gate changes only the warnings, so the copy gets its own. */
    tenon_plan copy = served->plan;
    copy.warnings = (tenon_notes){0};
    tenon_notes_merge(&copy.warnings, &pass->scratch, &served->plan.warnings);
    return tenon_model_order_apply(&copy, &pass->scratch, pass->contracts->readiness_router,
                                   &matrix, err);
}

/* Whether the callers of a contract are being refused already, so that a reload does no harm. */
static bool was_unusable(const gw_served *served, const gw_contracts *previous)
{
    const gw_served *by_id = gw_contracts_find(previous, served->id);
    const gw_served *by_name = gw_contracts_find(previous, served->prototype->contract->name);
    if (served->is_default && by_name && by_name->usable)
        return false;
    return by_id ? !by_id->usable : by_name && !by_name->usable;
}

static void warn_unusable(const gw_served *served, const tenon_error *cause)
{
    gw_notice("warning: %s has no usable model, so its requests and /readyz get 503: %s",
              served->id, cause->message);
}

tenon_status gw_readiness_check(gw_contracts *contracts, const gw_contracts *previous,
                                tenon_error *err)
{
    tenon_store *store = NULL;
    check pass = {.contracts = contracts, .store = &store};
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < contracts->count; i++) {
        gw_served *served = &contracts->items[i];
        tenon_error cause;
        served->usable = find_usable_model(&pass, served, &cause) == TENON_OK;
        tenon_arena_reset(&pass.scratch);
        if (served->usable)
            continue;
        if (previous && !was_unusable(served, previous))
            status = tenon_fail(err, TENON_ERR_CONFIG, "%s would have no usable model: %s",
                                served->id, cause.message);
        else
            warn_unusable(served, &cause);
    }
    tenon_arena_release(&pass.scratch);
    tenon_store_close(store);
    return status;
}

static void recheck_contract(check *pass, gw_served *served)
{
    tenon_error cause;
    tenon_status status = find_usable_model(pass, served, &cause);
    /* While the store is down, the gate goes on for a while with its copy of the matrix. */
    bool has_copy = tenon_clock_steady_ms() - served->checked_ms < TENON_CACHED_MATRIX_TTL_MS;
    if (status == TENON_ERR_NOMEM || (status == TENON_ERR_STORE && has_copy) ||
        served->usable == (status == TENON_OK))
        return;
    served->usable = status == TENON_OK;
    if (served->usable)
        gw_notice("%s now has a usable model", served->id);
    else
        warn_unusable(served, &cause);
}

static void recheck(void *data)
{
    gw_readiness *readiness = data;
    tenon_arena holder = TENON_ARENA_INIT;
    check pass = {.contracts = gw_slot_hold(readiness->contracts, &holder),
                  .store = &readiness->store};
    for (size_t i = 0; pass.contracts && i < pass.contracts->count; i++) {
        recheck_contract(&pass, &pass.contracts->items[i]);
        tenon_arena_reset(&pass.scratch);
    }
    tenon_arena_release(&pass.scratch);
    tenon_arena_release(&holder);
}

tenon_status gw_readiness_start(gw_readiness *out, gw_slot *contracts, tenon_error *err)
{
    *out = (gw_readiness){.contracts = contracts,
                          .thread = {.work = recheck, .data = out, .pause_ms = RECHECK_MS}};
    return gw_periodic_start(&out->thread, err);
}

void gw_readiness_stop(gw_readiness *readiness)
{
    gw_periodic_stop(&readiness->thread);
    tenon_store_close(readiness->store);
}
