/* Finding the one JSON value in a reply that has other text around it. */
#ifndef TENON_REQUEST_EXTRACT_H
#define TENON_REQUEST_EXTRACT_H

#include "base/limits.h"
#include "base/notes.h"
#include "json/value.h"

/** Take the value out of a think block, a fence or prose, noting each in `recoveries`. `types` is
 * the TENON_TYPE_* bits that it may have. False unless the text admits exactly one reading. */
bool tenon_extract_value(tenon_json *out, tenon_notes *recoveries, tenon_arena *arena,
                         tenon_str text, unsigned types, const tenon_limits *limits);

/** How far the opening of a reply has been read. Zeroed, it is at the start. */
typedef struct tenon_opening {
    size_t at;
    const char *awaited; /* what ends the think block or the fence's line that `at` is in */
} tenon_opening;

/** Read on through the whitespace, think blocks and fence line that `text` opens with. True once
 * `opening->at` is at a byte that is none of those; false when more text is needed. */
bool tenon_skip_opening(tenon_opening *opening, tenon_str text);

/** Whether it is {} or [], which means too little to be taken out of anything but a fence. */
bool tenon_is_empty_container(const tenon_json *value);

#endif
