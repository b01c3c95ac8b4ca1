/* What the lines of an output add up to, in all and for each model. */
#ifndef TENON_CLI_BATCH_SUMMARY_H
#define TENON_CLI_BATCH_SUMMARY_H

#include <tenon/status.h>

#include "json/value.h"

enum {
    BATCH_OUTCOMES = TENON_OUTCOME_PROVIDER_ERROR + 1
};

typedef struct batch_model_total {
    const char *id;
    size_t rows[BATCH_OUTCOMES]; /* those that ended on it */
    size_t calls;
    double input_tokens;
    double output_tokens;
    double cost_usd;
    bool cost_unknown; /* of some call */
} batch_model_total;

/** A zeroed summary is empty. */
typedef struct batch_summary {
    tenon_arena arena;
    size_t passed;
    size_t failed;
    size_t bad_rows; /* of the failed */
    struct {
        batch_model_total *items;
        size_t count;
        size_t capacity;
    } models;
} batch_summary;

void batch_summary_add(batch_summary *summary, const tenon_json *line);

/** A line for each model, on stderr. */
void batch_summary_print(batch_summary *summary);

/** A list of the models, in the summary's arena. */
tenon_json batch_summary_models(batch_summary *summary);

#endif
