/* Whether two strings, numbers or booleans count as the same under a field's match. */
#ifndef TENON_SCORE_SCALAR_H
#define TENON_SCORE_SCALAR_H

#include "score/field.h"

/** If memory runs out, the scorer's arena fails. */
bool tenon_scalars_match(tenon_scorer *scorer, const tenon_field *field, const tenon_json *a,
                         const tenon_json *b);

#endif
