/* JSON that leaves the library as text that the caller owns. */
#ifndef TENON_API_TEXT_H
#define TENON_API_TEXT_H

#include "base/error.h"
#include "json/value.h"

/** Ends a function that has a `char **out`. If `status` is TENON_OK and `arena` has not failed, it
 * writes `json` to `*out`. It releases `arena` either way. */
tenon_status tenon_text_finish(char **out, tenon_status status, tenon_arena *arena,
                               const tenon_json *json, tenon_error *err);

#endif
