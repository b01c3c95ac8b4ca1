/* Text made safe to show: control characters, direction overrides and bytes that are not UTF-8
 * become escapes. */
#ifndef TENON_BASE_VISIBLE_H
#define TENON_BASE_VISIBLE_H

#include "base/buf.h"

/** Append the escaped `text`, and give its width in columns. With `keep_layout`, newlines and tabs
 * are not escaped. */
size_t tenon_buf_add_visible(tenon_buf *out, tenon_str text, bool keep_layout);

#endif
