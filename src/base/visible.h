/* Text made safe to show: control characters, direction overrides and bytes that are not UTF-8
 * become escapes. */
#ifndef TENON_BASE_VISIBLE_H
#define TENON_BASE_VISIBLE_H

#include "base/buf.h"

/** Append `text` made safe, and give its width in columns. `keep_layout` spares newlines and tabs.
 */
size_t tenon_buf_add_visible(tenon_buf *out, tenon_str text, bool keep_layout);

#endif
