/* The request log, summed up by workflow, version and model. docs/reference/report.md defines each
 * figure. */
#ifndef TENON_REPORT_TRAFFIC_H
#define TENON_REPORT_TRAFFIC_H

#include "report/figures.h"
#include "report/matrix_status.h"
#include "request/request.h"
#include "schema/hash_index.h"
#include "store/table.h"

/** The log's rows of production traffic, within a store's filter. */
#define TENON_FROM_TRAFFIC_SQL                                                                     \
    " FROM log WHERE" TENON_FILTER_SQL "AND coalesce(origin, '') NOT IN ('" TENON_ORIGIN_TEST      \
    "', '" TENON_ORIGIN_EVAL "') "

enum {
    TENON_MOST_PERIODS = 60,
    TENON_OUTCOMES = TENON_OUTCOME_PROVIDER_ERROR + 1,
};

enum {
    TENON_DOUBTS = 3
};

/** The reasons for which a well-formed answer is turned down, as the log names them. */
extern const char *const tenon_doubt_names[TENON_DOUBTS];

typedef struct tenon_field_failures {
    const char *path;
    const char *code;
    int64_t count;
} tenon_field_failures;

/** Counts of whole requests, or of one model's parts in them. */
typedef struct tenon_tally {
    int64_t requests;
    int64_t outcomes[TENON_OUTCOMES];
    int64_t doubts[TENON_DOUBTS]; /* among the invalid */
    int64_t plain_chats;          /* these have nothing to be valid against */
    int64_t plain_chats_ok;
    int64_t first_pass_valid;
    int64_t repaired; /* a repair was tried */
    int64_t reviewed;
    /* A request with no known cost is left out of all four. */
    int64_t priced;
    int64_t priced_valid;
    int64_t priced_reviewed;
    double cost_usd;
    tenon_latencies latencies;
} tenon_tally;

typedef struct tenon_model_traffic {
    const char *provider;
    const char *model;
    tenon_tally tally;
    struct {
        tenon_field_failures *items;
        size_t count;
        size_t capacity;
    } fields;
} tenon_model_traffic;

typedef struct tenon_workflow_traffic {
    const char *workflow;
    const char *schema_version;
    int64_t last_ms;
    int64_t cached; /* these reached no model, and are in no tally */
    tenon_tally tally;
    uint32_t periods[TENON_MOST_PERIODS][TENON_OUTCOMES];
    struct {
        tenon_model_traffic *items;
        size_t count;
        size_t capacity;
    } models;
} tenon_workflow_traffic;

typedef struct tenon_traffic {
    int64_t first_ms; /* this and the next are 0 for an empty log */
    int64_t last_ms;
    int64_t start_ms; /* of the first period */
    int64_t period_ms;
    tenon_workflow_traffic **items;
    size_t count;
    size_t capacity;
} tenon_traffic;

/** In `arena`. Contract tests and cancelled requests are left out. */
tenon_status tenon_traffic_read(tenon_traffic *out, tenon_arena *arena, tenon_store *store,
                                const tenon_store_filter *filter,
                                const tenon_visibility *visibility, tenon_error *err);

#endif
