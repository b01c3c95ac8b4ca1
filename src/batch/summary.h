/* What the lines of an output add up to, in all and for each model. */
#ifndef TENON_BATCH_SUMMARY_H
#define TENON_BATCH_SUMMARY_H

#include <tenon/status.h>

#include "json/value.h"

enum {
    TENON_BATCH_OUTCOMES = TENON_OUTCOME_PROVIDER_ERROR + 1
};

typedef struct tenon_batch_model_total {
    const char *id;
    size_t rows[TENON_BATCH_OUTCOMES]; /* those whose result came from this model */
    size_t calls;
    double input_tokens;
    double output_tokens;
    double cost_usd;
    bool cost_unknown; /* some call's cost is missing from `cost_usd` */
} tenon_batch_model_total;

/** A zeroed summary is empty. */
typedef struct tenon_batch_summary {
    tenon_arena arena;
    size_t passed;
    size_t failed;
    size_t bad_rows; /* these are counted in `failed` too */
    struct {
        tenon_batch_model_total *items;
        size_t count;
        size_t capacity;
    } models;
} tenon_batch_summary;

void tenon_batch_summary_add(tenon_batch_summary *summary, const tenon_json *line);

/** A list of the models, in the summary's arena. */
tenon_json tenon_batch_summary_models(tenon_batch_summary *summary);

#endif
