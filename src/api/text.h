/* JSON that leaves the library as text that the caller owns. */
#ifndef TENON_API_TEXT_H
#define TENON_API_TEXT_H

#include "base/error.h"
#include "json/value.h"

/** The end of a function with `char **out`: if `status` and `arena` are well, write `json` to it.
 * It releases `arena` either way. */
tenon_status tenon_text_hand_over(char **out, tenon_status status, tenon_arena *arena,
                                  const tenon_json *json, tenon_error *err);

#endif
