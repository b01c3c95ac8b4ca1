/* HTML and XML in which users' and models' text stays text. */
#ifndef TENON_REPORT_MARKUP_H
#define TENON_REPORT_MARKUP_H

#include "base/buf.h"

/** Append `format`, which is markup and takes only %s, %zu, %.2f and %%. Every %s is escaped, for
 * content or for a quoted attribute. Control characters, direction overrides and bytes that are not
 * UTF-8 become U+FFFD. */
void tenon_markup(tenon_buf *out, const char *format, ...) TENON_PRINTF(2, 3);

#endif
