/* JSON text from a tree. Bytes that are not UTF-8 are written as U+FFFD, and every control
 * character (C0, DEL and C1) is escaped, so the output is valid and safe for a terminal. */
#ifndef TENON_JSON_WRITER_H
#define TENON_JSON_WRITER_H

#include "base/buf.h"
#include "json/value.h"

/** Compact, on one line. NULL is written as null. */
void tenon_json_write(tenon_buf *out, const tenon_json *node);

/** Indented by two spaces, with no final newline. */
void tenon_json_write_pretty(tenon_buf *out, const tenon_json *node);

void tenon_json_write_string(tenon_buf *out, tenon_str text);

/** Compact text in `arena`, NUL-terminated. */
tenon_str tenon_json_dump(tenon_arena *arena, const tenon_json *node);

/** For messages: compact text, cut with "..." past about `max` bytes. Cheap on a huge value. */
const char *tenon_json_excerpt(tenon_arena *arena, const tenon_json *node, size_t max);

#endif
