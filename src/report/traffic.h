/* The request log, summed up by workflow, version and model. docs/reference/report.md defines each
 * figure. */
#ifndef TENON_REPORT_TRAFFIC_H
#define TENON_REPORT_TRAFFIC_H

#include "report/figures.h"
#include "report/name_set.h"
#include "report/report.h"
#include "report/timeline.h"

typedef struct tenon_fault_count {
    const char *path;
    const char *code;
    int64_t count;
    int64_t last_ms;
} tenon_fault_count;

typedef struct tenon_fault_counts {
    tenon_fault_count *items;
    size_t count;
    size_t capacity;
} tenon_fault_counts;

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
    int64_t unpriced;
    int64_t rejected; /* this and the next are not among the requests */
    int64_t cancelled;
    double cost; /* in picodollars, with what the cancelled ones are known to have spent */
} tenon_tally;

typedef struct tenon_series {
    tenon_tally tally;
    tenon_latencies latencies;
    tenon_timeline timeline;
} tenon_series;

typedef struct tenon_model_traffic {
    const char *provider;
    const char *model;
    tenon_series series;
    tenon_fault_counts fields;
} tenon_model_traffic;

typedef struct tenon_workflow_traffic {
    const char *workflow;
    const char *schema_version;
    int64_t last_ms;
    int64_t cached;      /* these reached no model, and are in no tally */
    int64_t review_cost; /* of its latest case, in picodollars; or negative */
    int64_t review_cost_ms;
    tenon_series series;
    tenon_fault_counts rejections;
    struct {
        tenon_model_traffic *items;
        size_t count;
        size_t capacity;
    } models;
} tenon_workflow_traffic;

typedef struct tenon_traffic {
    int64_t first_ms; /* this and the next are 0 for an empty log */
    int64_t last_ms;
    tenon_periods periods;
    int64_t cached;
    /* These two include the requests that were rejected before they named a contract. */
    tenon_tally tally;
    tenon_fault_counts rejections;
    tenon_workflow_traffic **items;
    size_t count;
    size_t capacity;
    tenon_name_set workflow_names; /* this and the next are the report's `choices` */
    tenon_name_set tenant_names;
} tenon_traffic;

/** In `arena`. Contract tests and evaluations are left out. */
tenon_status tenon_traffic_read(tenon_traffic *out, tenon_arena *arena, tenon_store *store,
                                const tenon_report_options *options, tenon_error *err);

typedef struct tenon_known_version {
    const char *workflow;
    const char *version;
    bool visible;
    bool is_choice; /* its workflow is among the report's choices */
    tenon_workflow_traffic *traffic;
} tenon_known_version;

/** The versions of workflows that a scan has met, since asking whether one is visible is slow. */
typedef struct tenon_known_versions {
    tenon_arena *arena;
    const tenon_visibility *visibility;
    tenon_known_version *items;
    size_t count;
    size_t capacity;
    tenon_hash_index index;
} tenon_known_versions;

/** The row's version, if the row is traffic that the reader may see. Otherwise NULL. */
tenon_known_version *tenon_traffic_version_of(tenon_known_versions *known,
                                              const tenon_facts *facts);

#endif
