/* One contract on one model, as a request would reach it. */
#ifndef TENON_QUALIFY_SUBJECT_H
#define TENON_QUALIFY_SUBJECT_H

#include "config/config.h"
#include "request/request.h"
#include "store/basis.h"

typedef struct tenon_subject {
    const tenon_prepared *prepared;
    const tenon_endpoint *endpoint; /* NULL when its key or URL is missing */
    const char *obstacle;           /* then, what to set */
    tenon_basis basis;              /* with a null endpoint if there is none */
    tenon_json params;
} tenon_subject;

/** It lives in `arena`, and borrows `config` and `request`. */
tenon_status tenon_subject_of(tenon_subject *out, tenon_arena *arena, const tenon_config *config,
                              const tenon_request *request, const tenon_model_entry *entry,
                              tenon_error *err);

#endif
