/* What reports need to know of one row of the log, with its attempts summed up by model. */
#ifndef TENON_REPORT_FACTS_H
#define TENON_REPORT_FACTS_H

#include "request/request.h"
#include "store/driver.h"

/** A row's status is a tenon_outcome or one of the last three. */
enum {
    TENON_OUTCOMES = TENON_OUTCOME_PROVIDER_ERROR + 1,
    TENON_ROW_REJECTED = TENON_OUTCOMES,
    TENON_ROW_CANCELLED,
    TENON_ROW_UNKNOWN, /* from a later release */
};

enum {
    TENON_DOUBTS = 3
};

/** The reasons for which a well-formed answer is turned down, as the log names them. */
extern const char *const tenon_doubt_names[TENON_DOUBTS];

/** Money is counted in these, which is as exact as the log is. */
#define TENON_PICODOLLARS 1e12

typedef struct tenon_field_fault {
    const char *path;
    const char *code;
} tenon_field_fault;

/** A whole request, or one model's part in it. */
typedef struct tenon_model_turn {
    const char *provider;
    const char *model;
    uint8_t status;
    uint8_t doubt; /* an index of tenon_doubt_names, plus one; or 0 */
    bool is_plain_chat;
    bool first_pass_valid;
    bool repaired; /* a repair was tried */
    bool reviewed;
    bool unpriced;      /* it may have cost more than `cost` */
    int64_t cost;       /* what is known to have been spent */
    int64_t latency_ms; /* negative when unknown */
    /* Once for each reply that had it. A whole request has none, unless it is its own only turn. */
    tenon_field_fault *faults;
    size_t fault_count;
} tenon_model_turn;

/** No text in it is NULL. */
typedef struct tenon_facts {
    int64_t seq;
    int64_t time;
    const char *tenant;
    const char *origin;
    const char *workflow;
    const char *version;
    const char *response_model;
    const char *rejection; /* the error's code, if it was rejected */
    bool cached;
    int64_t review_cost; /* negative unless the row has it */
    tenon_model_turn whole;
    /* May point at `whole`. There is none for a cache hit or a rejected request. */
    tenon_model_turn *turns;
    size_t turn_count;
} tenon_facts;

#define TENON_FACTS_SQL                                                                            \
    "SELECT seq, time, tenant, origin, workflow, schema_version, provider, model, "                \
    "response_model, mode, status, failure_type, first_pass_valid, repair_count, cached, "         \
    "review_id, input_tokens, cost_usd, latency_ms, attempts, review_cost_usd FROM log "

/** From a row of TENON_FACTS_SQL. It borrows from `columns` and `arena`. */
void tenon_facts_read(tenon_facts *out, tenon_arena *arena, const tenon_sql_value *columns);

/** The dollars that the attempts in this JSON text are known to have cost. */
double tenon_attempts_known_cost(tenon_arena *arena, const char *attempts);

/** As TENON_FILTER_SQL. */
bool tenon_facts_match(const tenon_facts *facts, const tenon_store_filter *filter);

/** Whether it is not that of a test or an evaluation. */
bool tenon_origin_is_traffic(const char *origin);

/** The log's name for a status below TENON_ROW_UNKNOWN. */
const char *tenon_row_status_name(int status);
int tenon_row_status_named(const char *name);

/** Whether `id` is the turn's provider/model. */
bool tenon_model_turn_is(const tenon_model_turn *turn, const char *id);

#endif
