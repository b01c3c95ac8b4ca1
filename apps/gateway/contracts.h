/* The contracts that a gateway serves and the configuration that they run under, as of one loading.
 * A reload makes a new set, and each request holds the one that it started with. */
#ifndef TENON_GATEWAY_CONTRACTS_H
#define TENON_GATEWAY_CONTRACTS_H

#include "client/plan.h"
#include "config/contract_files.h"
#include "gateway/shared.h"

/** Whether one model of a served contract is drifting. */
typedef struct gw_model_drift {
    const char *model;
    atomic_bool drifting;  /* for every tenant */
    atomic_size_t tenants; /* for which it drifts by their own traffic */
} gw_model_drift;

typedef struct gw_served {
    const char *id;                 /* name@version */
    const tenon_request *prototype; /* its contract, under the command's options */
    size_t weight;                  /* gateway/schemas.h */
    bool is_default;                /* the bare name means this version */
    bool is_kept_default;           /* and only because it did so before a reload */
    tenon_json schema;              /* as one document */
    tenon_json paths;               /* this and the next are its part of the OpenAPI document */
    tenon_json schemas;

    /* These belong to gateway/readiness.c, and any thread may read the first two. */
    atomic_bool usable;
    gw_model_drift *_Atomic models; /* NULL, or ending with a NULL model */
    tenon_plan plan;
    int64_t checked_ms;
} gw_served;

/** A configuration that can outlive its contracts. */
typedef struct gw_config {
    tenon_shared shared;
    tenon_config *loaded;
} gw_config;

/** As tenon_config_load(). The caller owns one reference, also after a failure. */
tenon_status gw_config_load(gw_config **out, const char *path, tenon_error *err);

typedef struct gw_contracts {
    tenon_shared shared;
    const tenon_config *config;
    tenon_router **routers; /* one for each worker, so that they share no lock */
    tenon_router *readiness_router;
    gw_served *items;
    size_t count;
    size_t capacity;
    const tenon_request *direct;   /* the prototype of provider/model requests */
    const char *base_url_provider; /* the one that --base-url stands for, or NULL */
    tenon_json openapi;            /* without the contracts' parts */
} gw_contracts;

typedef struct gw_strings {
    const char *const *items;
    size_t count;
} gw_strings;

typedef struct gw_contract_options {
    gw_strings paths;
    tenon_contract_opener open; /* for each of those, and nothing else */
    gw_strings defaults;        /* each as name@version */
    gw_strings models;          /* that replace every contract's own */
    bool sets_gate;             /* the operator chose `qualified_only` for every contract */
    /* Makes a request of `contract` with the operator's settings. */
    tenon_status (*new_request)(tenon_request **out, void *data, const tenon_contract *contract,
                                tenon_error *err);
    void *data;
} gw_contract_options;

/** Load all of them or none. Lint errors are printed. A bare name keeps the version that it has in
 * `previous`, which may be NULL, unless another is chosen. The caller owns one reference. */
tenon_status gw_contracts_load(gw_contracts **out, const gw_contract_options *options,
                               gw_config *config, size_t workers, const gw_contracts *previous,
                               tenon_error *err);

/** Whether --base-url stands for the provider of `model`, or of a deployment of that alias. */
bool gw_contracts_use_base_url(const gw_contracts *contracts, const char *model);

/** By name or name@version; or NULL. */
const gw_served *gw_contracts_find(const gw_contracts *contracts, const char *name);

#endif
