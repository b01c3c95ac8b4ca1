/* How a request of one contract would reach one model. Contract tests run against this, and their
 * records are compared with it. */
#ifndef TENON_CLIENT_TEST_TARGET_H
#define TENON_CLIENT_TEST_TARGET_H

#include "auth/endpoint.h"
#include "request/request.h"
#include "store/basis.h"

typedef struct tenon_test_target {
    const tenon_prepared *prepared;
    const tenon_endpoint *endpoint; /* NULL when its key or URL is missing */
    const char *access_error;       /* if so, a message that says what to set */
    tenon_basis basis;              /* with a null endpoint if there is none */
    tenon_json params;
} tenon_test_target;

/** It lives in `arena`, and borrows `config` and `request`. */
tenon_status tenon_test_target_of(tenon_test_target *out, tenon_arena *arena,
                                  const tenon_config *config, const tenon_request *request,
                                  const tenon_model_entry *entry, tenon_error *err);

#endif
