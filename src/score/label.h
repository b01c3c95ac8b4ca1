/* A label is the right output for one input, or a part of it. */
#ifndef TENON_SCORE_LABEL_H
#define TENON_SCORE_LABEL_H

#include "score/field.h"

/** Fail with TENON_ERR_INPUT if no valid output could match `label`, or if every output would. A
 * label may leave out any member, and may give null for an optional one that should be absent. The
 * message names the field, but not the file. */
tenon_status tenon_label_check(tenon_scorer *scorer, const tenon_json *label, tenon_arena *scratch,
                               tenon_error *err);

/** The value that a table's cell, which is not blank, stands for in `field`. Fails with
 * TENON_ERR_INPUT if the cell could be read in two ways, as 1,234 always can, and 1.234 can with
 * `may_group_by_points`. */
tenon_status tenon_label_from_cell(tenon_json *out, tenon_arena *arena, const tenon_scorer *scorer,
                                   const tenon_field *field, tenon_str cell,
                                   bool may_group_by_points, tenon_error *err);

#endif
