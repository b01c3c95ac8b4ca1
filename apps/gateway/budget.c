#include "gateway/budget.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "gateway/metrics.h"
#include "net/clock.h"

enum {
    PROGRAM_BYTES = 24 << 20, /* code, libraries, the catalog, stacks and the store's caches */
    WASTE_PERCENT = 20,
    /* Accounts take from the budget in units, so most allocations need no lock. */
    UNIT_BYTES = 4096,
    MAPPED_FROM_BYTES = 512 << 10,
    HEAP_SLACK_BYTES = 2 << 20,
    SMALL_CACHES_MS = 3000, /* long enough for every worker to trim its own */
};

typedef enum tenant_metric {
    HELD,
    WAITS,
    REFUSALS,
    TENANT_METRICS,
} tenant_metric;

struct gw_share {
    gw_share *next;
    gw_budget *budget;
    size_t quarters; /* it may hold this many quarters of what is free */
    size_t connections;
    atomic_size_t values[TENANT_METRICS];
    char tenant[];
};

struct gw_budget {
    size_t limit;
    atomic_size_t used;
    atomic_size_t peak;
    _Atomic int64_t small_caches_until_ms;
    pthread_mutex_t lock; /* for changing the above and what shares hold, and for the rest */
    size_t peak_since_release;
    gw_share *shares;
    gw_share *anonymous;
    gw_share *shadows;
};

struct gw_account {
    tenon_memory_account memory;
    gw_share *share;
    size_t fixed;
    atomic_size_t held;  /* it is freed when this reaches 0 */
    atomic_size_t floor; /* it counts as holding at least this */
    size_t counted;      /* in its share; under the budget's lock */
    _Atomic gw_shortage shortage;
};

static gw_share *new_share(gw_budget *budget, const char *tenant, size_t quarters)
{
    size_t size = strlen(tenant) + 1;
    gw_share *share = calloc(1, sizeof *share + size);
    if (share) {
        share->budget = budget;
        share->quarters = quarters;
        memcpy(share->tenant, tenant, size);
    }
    return share;
}

gw_budget *gw_budget_new(size_t process_bytes)
{
#ifdef __GLIBC__
    /* By default glibc learns to keep freed blocks of up to 32 MB, in each thread's own heap. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_FROM_BYTES);
    mallopt(M_TRIM_THRESHOLD, HEAP_SLACK_BYTES);
#endif
    gw_budget *budget = calloc(1, sizeof *budget);
    if (!budget)
        return NULL;
    budget->limit = (process_bytes - PROGRAM_BYTES) / 100 * (100 - WASTE_PERCENT);
    pthread_mutex_init(&budget->lock, NULL);
    budget->anonymous = new_share(budget, "", 1);
    budget->shadows = new_share(budget, "", 1);
    if (budget->anonymous && budget->shadows)
        return budget;
    gw_budget_free(budget);
    return NULL;
}

void gw_budget_free(gw_budget *budget)
{
    if (!budget)
        return;
    for (gw_share *share = budget->shares, *next; share; share = next) {
        next = share->next;
        free(share);
    }
    free(budget->anonymous);
    free(budget->shadows);
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

size_t gw_budget_limit(const gw_budget *budget)
{
    return budget->limit;
}

size_t gw_budget_cache_bytes(const gw_budget *budget)
{
    if (tenon_clock_steady_ms() < budget->small_caches_until_ms)
        return budget->limit / 64;
    return budget->used > budget->limit / 4 ? budget->limit / 16 : SIZE_MAX;
}

void gw_budget_release_freed(gw_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    bool is_much = budget->peak_since_release - budget->used > budget->limit / 16;
    if (is_much)
        budget->peak_since_release = budget->used;
    pthread_mutex_unlock(&budget->lock);
#ifdef __GLIBC__
    if (is_much)
        malloc_trim(0);
#endif
}

gw_share *gw_budget_share(gw_budget *budget, const char *tenant)
{
    if (!tenant)
        return budget->anonymous;
    pthread_mutex_lock(&budget->lock);
    gw_share *share = budget->shares;
    while (share && strcmp(share->tenant, tenant) != 0)
        share = share->next;
    if (!share && (share = new_share(budget, tenant, *tenant ? 4 : 36))) {
        share->next = budget->shares;
        budget->shares = share;
    }
    pthread_mutex_unlock(&budget->lock);
    return share;
}

gw_share *gw_budget_shadows(gw_budget *budget)
{
    return budget->shadows;
}

size_t *gw_share_connections(gw_share *share)
{
    return &share->connections;
}

size_t gw_share_limit(const gw_share *share)
{
    return share->budget->limit / (share->quarters + 4) * share->quarters;
}

static bool has_room(const gw_share *share, size_t more)
{
    const gw_budget *budget = share->budget;
    size_t used = budget->used + more;
    return used <= budget->limit &&
           (share->values[HELD] + more) / share->quarters <= (budget->limit - used) / 4;
}

/* An account was refused `wanted` bytes in all. Cached schemas stay in their tenants' shares, and
 * could keep a large request out of an idle gateway for ever, so they make way for it. */
static gw_shortage note_shortage(gw_share *share, size_t wanted)
{
    size_t limit = gw_share_limit(share);
    if (wanted > limit / 8 * 7) /* no share is ever quite empty */
        return GW_NEVER_FITS;
    if (wanted > limit / 4 && share != share->budget->anonymous && share != share->budget->shadows)
        share->budget->small_caches_until_ms = tenon_clock_steady_ms() + SMALL_CACHES_MS;
    return GW_SHORT_FOR_NOW;
}

static size_t counted_for(const gw_account *account, size_t held)
{
    size_t floor = account->floor;
    return held <= floor ? floor : (held + UNIT_BYTES - 1) / UNIT_BYTES * UNIT_BYTES;
}

/* Under the lock. */
static void set_counted(gw_account *account, size_t counted)
{
    gw_budget *budget = account->share->budget;
    size_t change = counted - account->counted; /* it wraps around for a decrease */
    size_t used = atomic_fetch_add(&budget->used, change) + change;
    account->share->values[HELD] += change;
    account->counted = counted;
    if (used > budget->peak)
        budget->peak = used;
    if (used > budget->peak_since_release)
        budget->peak_since_release = used;
}

/* Add `change`, which may wrap around, if that does not alter what the budget counts. */
static bool change_without_lock(gw_account *account, size_t change)
{
    size_t held = account->held;
    while (counted_for(account, held) == counted_for(account, held + change)) {
        if (atomic_compare_exchange_weak(&account->held, &held, held + change))
            return true;
    }
    return false;
}

static bool charge(tenon_memory_account *memory, size_t bytes, bool forced)
{
    gw_account *account = (gw_account *)memory;
    gw_share *share = account->share;
    if (change_without_lock(account, bytes))
        return true;
    pthread_mutex_lock(&share->budget->lock);
    size_t wanted = counted_for(account, account->held + bytes);
    bool granted =
        forced || wanted <= account->counted || has_room(share, wanted - account->counted);
    if (granted)
        set_counted(account, counted_for(account, atomic_fetch_add(&account->held, bytes) + bytes));
    else if (account->shortage != GW_NEVER_FITS)
        account->shortage = note_shortage(share, wanted);
    pthread_mutex_unlock(&share->budget->lock);
    return granted;
}

static void refund_under_lock(gw_account *account, size_t bytes)
{
    gw_budget *budget = account->share->budget;
    pthread_mutex_lock(&budget->lock);
    size_t held = atomic_fetch_sub(&account->held, bytes) - bytes;
    set_counted(account, counted_for(account, held));
    pthread_mutex_unlock(&budget->lock);
    if (held == 0)
        free(account);
}

static void refund(tenon_memory_account *memory, size_t bytes)
{
    gw_account *account = (gw_account *)memory;
    if (!change_without_lock(account, 0 - bytes))
        refund_under_lock(account, bytes);
}

gw_account *gw_account_open(gw_share *share, size_t fixed, size_t reserved, bool forced)
{
    gw_account *account = malloc(sizeof *account);
    if (!account)
        return NULL;
    fixed += sizeof *account;
    *account = (gw_account){.memory = {charge, refund},
                            .share = share,
                            .fixed = fixed,
                            .held = fixed,
                            .floor = fixed + reserved};
    pthread_mutex_lock(&share->budget->lock);
    bool granted = forced || has_room(share, fixed + reserved);
    if (granted)
        set_counted(account, fixed + reserved);
    pthread_mutex_unlock(&share->budget->lock);
    if (granted)
        return account;
    note_shortage(share, fixed + reserved);
    free(account);
    return NULL;
}

void gw_account_close(gw_account *account)
{
    if (!account)
        return;
    account->floor = 0;
    refund_under_lock(account, account->fixed);
}

tenon_memory_account *gw_account_memory(gw_account *account)
{
    return account ? &account->memory : NULL;
}

gw_shortage gw_account_shortage(const gw_account *account)
{
    return account ? account->shortage : GW_NO_SHORTAGE;
}

void gw_share_count_wait(gw_share *share)
{
    share->values[WAITS]++;
}

void gw_share_count_refusal(gw_share *share)
{
    share->values[REFUSALS]++;
}

void gw_budget_write_metrics(tenon_buf *out, gw_budget *budget, const char *tenant)
{
    static const struct {
        const char *name;
        const char *help;
    } families[TENANT_METRICS] = {
        [HELD] = {"tenon_tenant_memory_bytes", "The part of the budget that a tenant holds."},
        [WAITS] = {"tenon_memory_waits_total", "Requests that had to wait for memory."},
        [REFUSALS] = {"tenon_memory_refusals_total",
                      "Requests that were refused for lack of memory."},
    };
    /* Shares are only added, at the front. Writing allocates, which must not be under the lock. */
    pthread_mutex_lock(&budget->lock);
    const gw_share *first = budget->shares;
    pthread_mutex_unlock(&budget->lock);
    for (size_t i = 0; i < TENANT_METRICS; i++) {
        gw_metrics_write_head(out, families[i].name, families[i].help);
        for (const gw_share *share = first; share; share = share->next) {
            if (!tenant || strcmp(share->tenant, tenant) == 0)
                gw_metrics_write_labelled(out, families[i].name, "tenant", share->tenant,
                                          share->values[i]);
        }
    }
    if (tenant)
        return;
    gw_metrics_write_one(out, "tenon_memory_limit_bytes",
                         "The budget for requests: --max-memory, less the program's own needs.",
                         budget->limit);
    gw_metrics_write_one(out, "tenon_memory_used_bytes",
                         "The part of the budget that is held or reserved.", budget->used);
    gw_metrics_write_one(out, "tenon_memory_peak_bytes",
                         "The most of the budget that was ever in use.", budget->peak);
}
