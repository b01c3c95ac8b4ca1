#include "gateway/usage.h"

#include "report/users.h"
#include "store/spend.h"

/* A key sees its own budget, and a monitor's key those of the other live keys too. */
static void keep_visible(tenon_api_keys *keys, const gw_caller *caller)
{
    size_t kept = 0;
    for (size_t i = 0; i < keys->count; i++) {
        const tenon_api_key *key = &keys->items[i];
        if (key->per && !key->revoked &&
            (!gw_caller_view(caller) || strcmp(key->id, caller->key->id) == 0))
            keys->items[kept++] = *key;
    }
    keys->count = kept;
}

tenon_status gw_usage_add_spending(tenon_json *report, gw_exchange *exchange, tenon_store *store,
                                   const tenon_report_options *options, tenon_error *err)
{
    tenon_arena *arena = &exchange->arena;
    tenon_api_keys keys;
    tenon_json part;
    tenon_status status = tenon_api_keys_read(&keys, arena, store, options->matrix.tenant, err);
    if (status != TENON_OK)
        return status;
    keep_visible(&keys, exchange->caller);
    status = tenon_spend_keys_json(&part, arena, store, &keys, options->now_ms, err);
    tenon_json_set(arena, report, "budgets", part);
    if (status != TENON_OK || !gw_head_query(exchange->head, arena, "by"))
        return status;
    status = tenon_report_users(&part, arena, store, options, err);
    tenon_json_set(arena, report, "users", part);
    return status;
}
