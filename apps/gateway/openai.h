/* What OpenAI's Chat Completions and Responses formats share. */
#ifndef TENON_GATEWAY_OPENAI_H
#define TENON_GATEWAY_OPENAI_H

#include "gateway/fields.h"
#include "json/builder.h"

/** The parameters that both take. */
extern const gw_field gw_openai_fields[];

/** Read `model`, and the schema from the format at `format_path` or from one forced function. */
bool gw_openai_read_target(gw_request *req, const char *format_path);

/** Read the sampling parameters, the effort at `effort_path`, and what gw_read_common() does. */
bool gw_openai_read_params(gw_request *req, const char *effort_path);
bool gw_openai_read_token_limit(gw_request *req, const char *name);

/** A result that those formats can carry. At most one of the first three is set. */
typedef struct gw_answer {
    tenon_json output; /* as JSON text; else null */
    tenon_json refusal;
    bool truncated;
    const char *id; /* unique; it wants a prefix */
    tenon_json created;
    tenon_json model;
    tenon_usage usage;
    tenon_json tenon; /* what the formats have no place for */
} gw_answer;

/** False, after a refusal, for the outcomes that are errors in these formats. */
bool gw_openai_answer(gw_answer *out, gw_request *req, const tenon_result *result);

tenon_json gw_openai_id(gw_request *req, const char *prefix, const gw_answer *answer);

/** The names of a format's token counts. */
typedef struct gw_usage_keys {
    const char *input;
    const char *input_details;
    const char *output;
    const char *output_details;
} gw_usage_keys;

tenon_json gw_openai_usage(gw_request *req, const gw_usage_keys *keys, const gw_answer *answer);

#endif
