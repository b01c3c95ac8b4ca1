#include "gateway/ledger.h"

#include <math.h>
#include <stdlib.h>

#include <openssl/rand.h>

#include "base/hash.h"
#include "gateway/notice.h"
#include "gateway/periodic.h"
#include "net/clock.h"
#include "store/spend.h"

enum {
    SYNC_MS = 1000,
    EARLY_SYNC_MS = 25, /* how soon it comes when a request needs it */
    UNSHARED_PARTS = 20,
    SLOTS = 256,
    DEAREST_CALL_USD = 1000000, /* so that no count from a provider overflows a sum */
};

typedef struct amounts {
    int64_t spent;
    int64_t reserved;
} amounts;

struct gw_balance {
    gw_ledger *ledger;
    gw_balance *next;
    gw_balance *next_in_slot;
    const char *key_id;
    int64_t budget;

    amounts own;    /* this process's, today */
    amounts others; /* the rest of the key's period, as last read */
    int64_t shared; /* the sum of `own`, as it was written before that reading */
    bool was_read;
    bool changed;

    /* The thread's, during a sync. */
    bool is_written;
    amounts written;
    amounts read;
};

struct gw_ledger {
    const tenon_config *config;
    gw_periodic thread;
    tenon_arena arena; /* for the thread that adds balances */

    /* The thread's. */
    tenon_store *store;
    const char *writer;
    int64_t now_ms; /* Unix time of the latest sync; it never goes back */
    int64_t synced_ms;

    pthread_mutex_t lock; /* over the rest, and the balances */
    gw_balance *slots[SLOTS];
    gw_balance *balances;
    bool sync_is_wanted;
    bool sync_failed;
    int64_t day_end_ms; /* of the day that the balances were last read for */
};

static int64_t nanos_of(double usd)
{
    return llround(fmin(usd, DEAREST_CALL_USD) * TENON_NANOS_PER_USD);
}

static int64_t sum_of(amounts both)
{
    return both.spent + both.reserved;
}

static gw_balance **slot_of(gw_ledger *ledger, const char *key_id)
{
    return &ledger->slots[tenon_hash_bytes(tenon_str_of(key_id)) % SLOTS];
}

static gw_balance *find(gw_ledger *ledger, const char *key_id)
{
    pthread_mutex_lock(&ledger->lock);
    gw_balance *found = *slot_of(ledger, key_id);
    while (found && strcmp(found->key_id, key_id) != 0)
        found = found->next_in_slot;
    pthread_mutex_unlock(&ledger->lock);
    return found;
}

/* It gives the balances that take part, as more may be added in front of them meanwhile. */
static gw_balance *begin_sync(gw_ledger *ledger, bool *has_writes, bool ends_day)
{
    pthread_mutex_lock(&ledger->lock);
    gw_balance *first = ledger->balances;
    ledger->sync_is_wanted = false;
    for (gw_balance *balance = first; balance; balance = balance->next) {
        balance->is_written = balance->changed || balance->own.reserved > 0;
        balance->changed = false;
        balance->written = (amounts){balance->own.spent, ends_day ? 0 : balance->own.reserved};
        balance->read = (amounts){0};
        /* The store may show the lower sum from now on, even if the sync fails. */
        if (sum_of(balance->written) < balance->shared)
            balance->shared = sum_of(balance->written);
        *has_writes |= balance->is_written;
    }
    pthread_mutex_unlock(&ledger->lock);
    return first;
}

static tenon_status write_own(gw_ledger *ledger, const gw_balance *first, int64_t day,
                              int64_t now_ms, tenon_error *err)
{
    tenon_status status = tenon_store_begin(ledger->store, TENON_SURVIVES_KILL, err);
    if (status != TENON_OK)
        return status;
    for (const gw_balance *balance = first; balance && status == TENON_OK;
         balance = balance->next) {
        const tenon_spend row = {day,    balance->key_id,        ledger->writer,
                                 now_ms, balance->written.spent, balance->written.reserved};
        if (balance->is_written)
            status = tenon_spend_write(ledger->store, &row, err);
    }
    return tenon_store_end(ledger->store, status, err);
}

static void keep_total(void *ledger, const tenon_spend *total)
{
    gw_balance *balance = find(ledger, total->key_id);
    if (balance)
        balance->read = (amounts){total->spent, total->reserved};
}

/* It gives whether the outcome differs from that of the sync before. */
static bool end_sync(gw_ledger *ledger, gw_balance *first, bool succeeded, bool ends_day)
{
    pthread_mutex_lock(&ledger->lock);
    for (gw_balance *balance = first; balance; balance = balance->next) {
        balance->changed |= balance->is_written && (!succeeded || ends_day);
        if (!succeeded)
            continue;
        balance->was_read = true;
        balance->others = balance->read;
        balance->shared = ends_day ? 0 : sum_of(balance->written);
        balance->own.spent -= ends_day ? balance->written.spent : 0;
    }
    bool is_news = ledger->sync_failed == succeeded;
    ledger->sync_failed = !succeeded;
    ledger->day_end_ms = tenon_period_at(ledger->now_ms, false).end_ms;
    pthread_mutex_unlock(&ledger->lock);
    return is_news;
}

/* The write comes before the read, so of two replicas at least one sees the other's. */
static void sync_with_store(gw_ledger *ledger)
{
    const tenon_store_options options = {ledger->config->store, ledger->config->store_wait_ms};
    int64_t clock_ms = tenon_clock_unix_ms();
    int64_t now_ms = clock_ms > ledger->now_ms ? clock_ms : ledger->now_ms;
    tenon_period day = tenon_period_at(ledger->now_ms, false);
    bool ends_day = now_ms >= day.end_ms;
    bool has_writes = false;
    tenon_error error;
    gw_balance *first = begin_sync(ledger, &has_writes, ends_day);
    tenon_status status =
        ledger->store ? TENON_OK : tenon_store_open(&ledger->store, &options, &error);
    if (status == TENON_OK && has_writes)
        status = write_own(ledger, first, day.start_ms, now_ms, &error);
    if (status == TENON_OK)
        status =
            tenon_spend_totals(ledger->store, now_ms, ledger->writer, keep_total, ledger, &error);
    if (status == TENON_OK)
        ledger->now_ms = now_ms;
    ledger->synced_ms = tenon_clock_steady_ms();
    if (!end_sync(ledger, first, status == TENON_OK, ends_day))
        return;
    if (status == TENON_OK)
        gw_notice("keys' spending is recorded again");
    else
        gw_notice("keys' spending cannot be recorded, so each may use only a twentieth more of its "
                  "budget: %s",
                  error.message);
}

static void sync_if_due(void *data)
{
    gw_ledger *ledger = data;
    pthread_mutex_lock(&ledger->lock);
    bool is_wanted = ledger->sync_is_wanted && !ledger->sync_failed;
    pthread_mutex_unlock(&ledger->lock);
    if (is_wanted || tenon_clock_steady_ms() - ledger->synced_ms >= SYNC_MS)
        sync_with_store(ledger);
}

gw_ledger *gw_ledger_new(const tenon_config *config)
{
    gw_ledger *ledger = malloc(sizeof *ledger);
    if (ledger)
        *ledger = (gw_ledger){
            .config = config,
            .thread = {.work = sync_if_due, .data = ledger, .pause_ms = EARLY_SYNC_MS},
            .lock = PTHREAD_MUTEX_INITIALIZER,
        };
    return ledger;
}

void gw_ledger_free(gw_ledger *ledger)
{
    if (!ledger)
        return;
    gw_periodic_stop(&ledger->thread);
    if (ledger->balances)
        sync_with_store(ledger);
    tenon_store_close(ledger->store);
    tenon_arena_release(&ledger->arena);
    free(ledger);
}

static tenon_status start(gw_ledger *ledger, tenon_error *err)
{
    unsigned long long random;
    if (RAND_bytes((unsigned char *)&random, sizeof random) != 1)
        return tenon_fail(err, TENON_ERR_IO, "the system gives no random bytes");
    ledger->writer = tenon_arena_printf(&ledger->arena, "%016llx", random);
    ledger->now_ms = tenon_clock_unix_ms();
    return ledger->arena.failed ? tenon_fail_nomem(err) : gw_periodic_start(&ledger->thread, err);
}

tenon_status gw_ledger_balance(gw_balance **out, gw_ledger *ledger, const tenon_api_key *key,
                               tenon_error *err)
{
    *out = find(ledger, key->id);
    if (*out)
        return TENON_OK;
    tenon_status status = ledger->thread.running ? TENON_OK : start(ledger, err);
    if (status != TENON_OK)
        return status;
    gw_balance *made = tenon_arena_alloc(&ledger->arena, sizeof *made);
    const char *key_id = tenon_arena_strdup(&ledger->arena, key->id);
    if (!made || ledger->arena.failed)
        return tenon_fail_nomem(err);
    pthread_mutex_lock(&ledger->lock);
    gw_balance **slot = slot_of(ledger, key_id);
    *made = (gw_balance){.ledger = ledger,
                         .next = ledger->balances,
                         .next_in_slot = *slot,
                         .key_id = key_id,
                         .budget = llround(key->budget_usd * TENON_NANOS_PER_USD)};
    *out = *slot = ledger->balances = made;
    ledger->sync_is_wanted = true;
    pthread_mutex_unlock(&ledger->lock);
    return TENON_OK;
}

static gw_balance_state state_of(const gw_balance *balance)
{
    bool is_spent = balance->own.spent + balance->others.spent >= balance->budget;
    /* A client that comes back at midnight, as it was told, must not be sent away for a day. */
    if (is_spent && tenon_clock_unix_ms() < balance->ledger->day_end_ms)
        return GW_BALANCE_SPENT;
    if (is_spent || !balance->was_read ||
        sum_of(balance->own) - balance->shared > balance->budget / UNSHARED_PARTS)
        return balance->ledger->sync_failed ? GW_BALANCE_UNREACHABLE : GW_BALANCE_UNSHARED;
    return sum_of(balance->own) + sum_of(balance->others) >= balance->budget ? GW_BALANCE_RESERVED
                                                                             : GW_BALANCE_AVAILABLE;
}

gw_balance_state gw_balance_look(gw_balance *balance)
{
    pthread_mutex_lock(&balance->ledger->lock);
    gw_balance_state state = state_of(balance);
    pthread_mutex_unlock(&balance->ledger->lock);
    return state;
}

/* The sync comes at half of the allowance, so that steady traffic never waits for it. It also comes
 * when the store shows far more than there is, which would hold up the other replicas. */
static void note_change(gw_balance *balance)
{
    balance->changed = true;
    balance->ledger->sync_is_wanted |=
        llabs(sum_of(balance->own) - balance->shared) > balance->budget / UNSHARED_PARTS / 2;
}

gw_balance_state gw_balance_reserve(gw_balance *balance, double usd)
{
    gw_ledger *ledger = balance->ledger;
    pthread_mutex_lock(&ledger->lock);
    gw_balance_state state = state_of(balance);
    if (state == GW_BALANCE_AVAILABLE) {
        balance->own.reserved += nanos_of(usd);
        note_change(balance);
    }
    ledger->sync_is_wanted |= state == GW_BALANCE_UNSHARED ||
                              (state == GW_BALANCE_RESERVED && balance->others.reserved > 0);
    pthread_mutex_unlock(&ledger->lock);
    return state;
}

void gw_balance_settle(gw_balance *balance, double reserved_usd, double charged_usd)
{
    pthread_mutex_lock(&balance->ledger->lock);
    balance->own.reserved -= nanos_of(reserved_usd);
    balance->own.spent += nanos_of(charged_usd);
    note_change(balance);
    pthread_mutex_unlock(&balance->ledger->lock);
}
