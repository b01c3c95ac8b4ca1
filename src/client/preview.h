/* What a request would send to each of its models, worked out offline and without keys. */
#ifndef TENON_CLIENT_PREVIEW_H
#define TENON_CLIENT_PREVIEW_H

#include "config/config.h"
#include "request/prepare.h"
#include "request/request.h"

typedef struct tenon_preview {
    const tenon_prepared *prepared;
    tenon_http_request http;
    tenon_json body;
    tenon_digest digest;
    tenon_notes warnings;
} tenon_preview;

/** With a NULL `input`, the prompt keeps its {{input}}. */
tenon_status tenon_preview_at(tenon_preview *out, tenon_arena *arena, const tenon_config *config,
                              const tenon_request *request, const tenon_model_entry *entry,
                              const char *input, tenon_error *err);

/* Check `arena` after these two. */
tenon_json tenon_preview_json(tenon_arena *arena, const tenon_preview *made);
tenon_json tenon_ledger_rows(tenon_arena *arena, const tenon_compiled *compiled, bool for_people);

#endif
