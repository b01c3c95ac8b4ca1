/* One budget of memory for all requests, with a share of it for each tenant. Threads may share it.
 *
 * A tenant may grow only while it holds no more than is still free. One tenant can therefore take
 * half of the budget, two a third each, and some is always left for a tenant that holds little. */
#ifndef TENON_GATEWAY_BUDGET_H
#define TENON_GATEWAY_BUDGET_H

#include "base/buf.h"
#include "base/memory.h"

typedef struct gw_budget gw_budget;
typedef struct gw_share gw_share;

/** The memory of one request, or of one server's connections. */
typedef struct gw_account gw_account;

/** The budget is what is left of `process_bytes` after the program itself and the allocator's
 * waste. NULL when memory has run out. */
gw_budget *gw_budget_new(size_t process_bytes);

/** After every block that was charged to it has been freed. NULL is allowed. */
void gw_budget_free(gw_budget *budget);

size_t gw_budget_limit(const gw_budget *budget);

/** What the cache of schemas may keep now, and those of routes again. SIZE_MAX if memory is ample.
 */
size_t gw_budget_cache_bytes(const gw_budget *budget);

/** Return freed memory to the system if there is much of it. Call it about once a second. */
void gw_budget_release_freed(gw_budget *budget);

/** A tenant's share. "" is the only user of a gateway without keys, who may take nearly all. NULL
 * is every client whose key is not known, who together may take a fifth. It fails with NULL. */
gw_share *gw_budget_share(gw_budget *budget, const char *tenant);

/** The share of all shadow requests, which may take a fifth. */
gw_share *gw_budget_shadows(gw_budget *budget);

/** Where the tenant's connections are counted, for gw_capacity_authorize(). */
size_t *gw_share_connections(gw_share *share);

/** The most that it can hold, when nobody else holds anything. */
size_t gw_share_limit(const gw_share *share);

/** Open an account that holds `fixed` bytes, for memory that is not allocated through it. It also
 * sets `reserved` bytes aside for its allocations, so those cannot be refused. NULL if the share
 * has no room for that now, unless it is `forced`. */
gw_account *gw_account_open(gw_share *share, size_t fixed, size_t reserved, bool forced);

/** Blocks that are still allocated stay in its share until they are freed. NULL is allowed. */
void gw_account_close(gw_account *account);

/** For tenon_memory_enter(). NULL gives NULL. */
tenon_memory_account *gw_account_memory(gw_account *account);

typedef enum gw_shortage {
    GW_NO_SHORTAGE,
    GW_SHORT_FOR_NOW, /* an allocation was refused, and might not be later */
    GW_NEVER_FITS,    /* the account alone asked for about all that its share can hold */
} gw_shortage;

/** NULL is allowed. */
gw_shortage gw_account_shortage(const gw_account *account);

/** For the metrics: a request had to wait for memory, or got an error for lack of it. */
void gw_share_count_wait(gw_share *share);
void gw_share_count_refusal(gw_share *share);

/** Append the metrics of `tenant`, or all of them if that is NULL. */
void gw_budget_write_metrics(tenon_buf *out, gw_budget *budget, const char *tenant);

#endif
