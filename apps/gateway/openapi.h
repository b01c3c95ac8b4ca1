/* The OpenAPI document: data/openapi.yaml, and a typed route for each contract. */
#ifndef TENON_GATEWAY_OPENAPI_H
#define TENON_GATEWAY_OPENAPI_H

#include "gateway/contracts.h"

/** Fill the `openapi` of the contracts, and the `paths` and `schemas` of each one. */
tenon_status gw_openapi_prepare(gw_contracts *contracts, tenon_error *err);

#endif
