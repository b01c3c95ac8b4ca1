/* What --dry-run prints. */
#ifndef TENON_REVIEW_DRY_RUN_H
#define TENON_REVIEW_DRY_RUN_H

#include "review/cost.h"
#include "review/input.h"

/** As text for a person, or as one JSON object. */
void review_write_dry_run(FILE *out, tenon_arena *arena, const review_input *input,
                          const review_calls *calls, const review_cost *cost, bool as_json);

#endif
