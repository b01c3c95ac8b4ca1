/* The contracts that a gateway serves, as of one loading. */
#ifndef TENON_GATEWAY_CONTRACTS_H
#define TENON_GATEWAY_CONTRACTS_H

#include "config/config.h"
#include "gateway/shared.h"
#include "request/request.h"

typedef struct gw_served {
    const char *id;                 /* name@version */
    const tenon_request *prototype; /* its contract, under the command's options */
    size_t weight;                  /* gateway/schemas.h */
    bool is_default;                /* the bare name means this version */
} gw_served;

typedef struct gw_contracts {
    tenon_shared shared;
    gw_served *items;
    size_t count;
    size_t capacity;
    const tenon_request *direct;   /* the prototype of provider/model requests */
    const char *base_url_provider; /* the one that --base-url stands for, or NULL */
} gw_contracts;

typedef struct gw_strings {
    const char *const *items;
    size_t count;
} gw_strings;

typedef struct gw_contract_options {
    gw_strings paths;
    gw_strings defaults; /* each as name@version */
    gw_strings models;   /* that replace every contract's own */
    bool sets_gate;      /* the operator chose `qualified_only` for every contract */
    /* Makes a request of `contract` with the operator's settings. */
    tenon_status (*new_request)(tenon_request **out, void *data, const tenon_contract *contract,
                                tenon_error *err);
    void *data;
} gw_contract_options;

/** Load all of them or none. Lint errors are printed. The caller owns one reference. */
tenon_status gw_contracts_load(gw_contracts **out, const gw_contract_options *options,
                               const tenon_config *config, tenon_error *err);

/** By name or name@version; or NULL. */
const gw_served *gw_contracts_find(const gw_contracts *contracts, const char *name);

#endif
