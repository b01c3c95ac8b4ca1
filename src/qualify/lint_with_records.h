/* Lint as users run it: with their default model, and with the limits in their test records. */
#ifndef TENON_QUALIFY_LINT_WITH_RECORDS_H
#define TENON_QUALIFY_LINT_WITH_RECORDS_H

#include "config/config.h"
#include "lint/lint.h"
#include "store/matrix.h"

/** Read the matrix of the configured store into `arena`. A store that does not exist is not
 * created, and gives an empty matrix. So does a failure. */
tenon_status tenon_lint_read_records(tenon_matrix *out, tenon_arena *arena,
                                     const tenon_config *config, tenon_error *err);

/** As tenon_lint(), with the limitations that people wrote into this workflow's `records`. */
tenon_status tenon_lint_with_records(tenon_findings *findings, tenon_arena *arena,
                                     const tenon_contract *contract, const tenon_config *config,
                                     const tenon_matrix *records, const char *const *models,
                                     size_t model_count, tenon_error *err);

#endif
