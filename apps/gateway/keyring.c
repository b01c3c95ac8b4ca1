#include "gateway/keyring.h"

#include <math.h>
#include <stdlib.h>

#include "gateway/notice.h"
#include "gateway/periodic.h"
#include "net/clock.h"

enum {
    REREAD_MS = 1000,
    MINUTE_MS = 60000,
};

typedef struct key_set {
    tenon_shared shared;
    tenon_api_keys keys;
    gw_caller *callers; /* of each key */
} key_set;

/* A leaking bucket: it holds a minute's requests, and empties in a minute. */
typedef struct bucket {
    const char *tenant;
    int64_t rate;
    double level;
    int64_t as_of_ms;
} bucket;

struct gw_keyring {
    const tenon_config *config;
    gw_slot current;
    gw_ledger *ledger;
    atomic_bool in_use;
    _Atomic tenon_status store_status;
    tenon_store *store; /* the thread's, once it runs */
    gw_periodic thread;

    pthread_mutex_t lock; /* guards the rest */
    tenon_arena arena;
    struct {
        bucket *items;
        size_t count;
        size_t capacity;
    } buckets;
};

static tenon_status read_key_set(key_set *read, gw_keyring *keyring, tenon_error *err)
{
    tenon_arena *arena = &read->shared.arena;
    tenon_status status = tenon_api_keys_read(&read->keys, arena, keyring->store, NULL, err);
    read->callers = tenon_arena_array(arena, read->keys.count + 1, sizeof *read->callers);
    for (size_t i = 0; status == TENON_OK && read->callers && i < read->keys.count; i++) {
        gw_caller *caller = &read->callers[i];
        caller->key = &read->keys.items[i];
        caller->tenant = caller->key->tenant;
        status = tenon_store_read_json(&caller->contracts, arena, caller->key->contracts, err);
        if (status == TENON_OK)
            status = tenon_store_read_json(&caller->models, arena, caller->key->models, err);
        if (status == TENON_OK && caller->key->per && !caller->key->revoked)
            status = gw_ledger_balance(&caller->balance, keyring->ledger, caller->key, err);
    }
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

static tenon_status refresh(gw_keyring *keyring, tenon_error *err)
{
    key_set *read = tenon_shared_new(sizeof *read);
    tenon_status status = read ? read_key_set(read, keyring, err) : tenon_fail_nomem(err);
    if (status != TENON_OK) {
        tenon_shared_release(read);
        return status;
    }
    bool any = read->keys.count > 0;
    gw_slot_put(&keyring->current, read);
    if (any)
        keyring->in_use = true;
    return TENON_OK;
}

static void read_again(void *data)
{
    gw_keyring *keyring = data;
    tenon_error error;
    tenon_status status = tenon_store_check_format(keyring->store, &error);
    /* A store that is too new may still give the keys, and a revoked one must stop working. */
    if (status == TENON_ERR_STORE_TOO_NEW)
        (void)refresh(keyring, NULL);
    else if (status == TENON_OK)
        status = refresh(keyring, &error);
    if (atomic_exchange(&keyring->store_status, status) == status)
        return;
    if (status == TENON_OK)
        gw_notice("the store answers again");
    else if (status == TENON_ERR_STORE_TOO_NEW)
        gw_notice(
            "this replica can no longer log requests or queue cases, so /readyz gives 503: %s",
            error.message);
    else
        gw_notice("the keys that were last read stay in force: %s", error.message);
}

static tenon_status start(gw_keyring *keyring, tenon_error *err)
{
    const tenon_store_options options = {keyring->config->store, keyring->config->store_wait_ms};
    keyring->ledger = gw_ledger_new(keyring->config);
    tenon_status status =
        keyring->ledger ? tenon_store_open(&keyring->store, &options, err) : tenon_fail_nomem(err);
    if (status == TENON_OK)
        status = refresh(keyring, err);
    return status == TENON_OK ? gw_periodic_start(&keyring->thread, err) : status;
}

tenon_status gw_keyring_open(gw_keyring **out, const tenon_config *config, tenon_error *err)
{
    gw_keyring *keyring = *out = malloc(sizeof *keyring);
    if (!keyring)
        return tenon_fail_nomem(err);
    *keyring = (gw_keyring){.config = config,
                            .current = GW_SLOT_INIT,
                            .thread = {.work = read_again, .data = keyring, .pause_ms = REREAD_MS},
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    tenon_status status = config->store ? start(keyring, err) : TENON_OK;
    if (status != TENON_OK) {
        gw_keyring_close(keyring);
        *out = NULL;
    }
    return status;
}

void gw_keyring_close(gw_keyring *keyring)
{
    if (!keyring)
        return;
    gw_periodic_stop(&keyring->thread);
    gw_ledger_free(keyring->ledger);
    tenon_store_close(keyring->store);
    gw_slot_put(&keyring->current, NULL);
    tenon_arena_release(&keyring->arena);
    free(keyring);
}

bool gw_keyring_is_in_use(const gw_keyring *keyring)
{
    return keyring->in_use;
}

tenon_status gw_keyring_store_status(const gw_keyring *keyring)
{
    return keyring->store_status;
}

static const gw_caller *holder_of(const key_set *held, const tenon_api_key *key)
{
    if (!key || key->revoked || (key->expires && key->expires <= tenon_clock_unix_ms()))
        return NULL;
    return &held->callers[key - held->keys.items];
}

const gw_caller *gw_keyring_identify(gw_keyring *keyring, tenon_arena *arena, tenon_str secret)
{
    const key_set *held = gw_slot_hold(&keyring->current, arena);
    return held ? holder_of(held, tenon_api_keys_find(&held->keys, secret)) : NULL;
}

const gw_caller *gw_keyring_find(gw_keyring *keyring, tenon_arena *arena, tenon_str id)
{
    const key_set *held = gw_slot_hold(&keyring->current, arena);
    for (size_t i = 0; held && i < held->keys.count; i++) {
        if (tenon_str_is(id, held->keys.items[i].id))
            return holder_of(held, &held->keys.items[i]);
    }
    return NULL;
}

/* A tenant's keys of one rate share it, so a key that replaces another does not double it. */
static bucket *bucket_of(gw_keyring *keyring, const tenon_api_key *key)
{
    for (size_t i = 0; i < keyring->buckets.count; i++) {
        bucket *found = &keyring->buckets.items[i];
        if (found->rate == key->rate && strcmp(found->tenant, key->tenant) == 0)
            return found;
    }
    bucket *made = TENON_PUSH(&keyring->arena, &keyring->buckets);
    if (made) {
        made->tenant = tenon_arena_strdup(&keyring->arena, key->tenant);
        made->rate = key->rate;
    }
    return made;
}

int64_t gw_keyring_admit(gw_keyring *keyring, const gw_caller *caller)
{
    if (!caller->key || caller->key->rate < 1)
        return 0;
    double rate = (double)caller->key->rate;
    double excess = 1;
    pthread_mutex_lock(&keyring->lock);
    int64_t now_ms = tenon_clock_steady_ms();
    bucket *own = bucket_of(keyring, caller->key);
    if (own) {
        own->level = fmax(0, own->level - (double)(now_ms - own->as_of_ms) * rate / MINUTE_MS);
        own->as_of_ms = now_ms;
        excess = own->level + 1 - rate;
        own->level += excess <= 0;
    }
    pthread_mutex_unlock(&keyring->lock);
    return excess <= 0 ? 0 : (int64_t)ceil(excess * MINUTE_MS / rate);
}

bool gw_caller_may_use(const gw_caller *caller, const gw_served *served)
{
    return !caller->key ||
           tenon_api_key_patterns_match(&caller->contracts, served->prototype->contract->name) ||
           tenon_api_key_patterns_match(&caller->contracts, served->id);
}

bool gw_caller_may_call(const gw_caller *caller, const char *model)
{
    return !caller->key || tenon_api_key_patterns_match(&caller->models, model);
}

/* A provider/model request is stored under its schema's name, which is never that of a served
 * contract, and under the version that a contract without one takes from its hash. */
static bool is_direct(const gw_contracts *contracts, const char *workflow, const char *version)
{
    for (size_t i = 0; i < contracts->count; i++) {
        if (tenon_contract_has_workflow(contracts->items[i].prototype->contract, workflow))
            return false;
    }
    return strlen(version) == strlen(contracts->direct->contract->version) &&
           strspn(version, "0123456789abcdef") == strlen(version);
}

bool gw_caller_may_see(const gw_caller *caller, const gw_contracts *contracts, const char *workflow,
                       const char *version)
{
    return !caller->key || tenon_api_key_patterns_allow(&caller->contracts, workflow, version) ||
           (tenon_json_count(&caller->models) > 0 && is_direct(contracts, workflow, version));
}

bool gw_caller_may_see_series(const gw_caller *caller, const char *contract)
{
    if (!*contract)
        return tenon_json_count(&caller->models) > 0;
    tenon_arena arena = TENON_ARENA_INIT;
    const char *name = tenon_arena_copy(&arena, (tenon_str){contract, strcspn(contract, "@")}).ptr;
    bool allowed = tenon_api_key_patterns_match(&caller->contracts, name) ||
                   tenon_api_key_patterns_match(&caller->contracts, contract);
    tenon_arena_release(&arena);
    return allowed;
}

const char *gw_caller_view(const gw_caller *caller)
{
    return caller->key && !caller->key->monitor ? caller->tenant : NULL;
}
