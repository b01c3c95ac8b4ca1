/* Finds the signs that a valid answer is not what the model meant: the schema echoed back, and
 * control characters that come from a backslash which was not escaped. */
#ifndef TENON_ANSWER_SUSPECT_H
#define TENON_ANSWER_SUSPECT_H

#include "answer/options.h"

/** Add a note for the first few places in `value` that show such a sign. */
void tenon_find_suspect(tenon_notes *notes, tenon_arena *arena, const tenon_answer_options *options,
                        const tenon_json *value);

#endif
