/* Finding the one JSON value in a reply that has other text around it. */
#ifndef TENON_CALL_EXTRACT_H
#define TENON_CALL_EXTRACT_H

#include "base/limits.h"
#include "base/notes.h"
#include "json/value.h"

/** Take the value out of a think block, a fence or prose, noting each in `recoveries`. `types` is
 * the TENON_TYPE_* bits that it may have. False unless the text admits exactly one reading. */
bool tenon_extract_value(tenon_json *out, tenon_notes *recoveries, tenon_arena *arena,
                         tenon_str text, unsigned types, const tenon_limits *limits);

/** Whether it is {} or [], which means too little to be taken out of anything but a fence. */
bool tenon_is_empty_container(const tenon_json *value);

#endif
