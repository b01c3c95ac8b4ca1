/* JSON Pointers (RFC 6901). */
#ifndef TENON_JSON_POINTER_H
#define TENON_JSON_POINTER_H

#include "base/buf.h"
#include "json/value.h"

/** Append "/" and the escaped key, or the index. */
void tenon_json_pointer_add_key(tenon_buf *pointer, tenon_str key);
void tenon_json_pointer_add_index(tenon_buf *pointer, size_t index);

/** The most of a pointer that a list of findings repeats in each row. */
#define TENON_LONGEST_LISTED_POINTER 1024

/** Append `pointer`, or if it is longer than `room`, an ellipsis and as much of its end. */
void tenon_json_pointer_add_end(tenon_buf *out, tenon_str pointer, size_t room);

/** As tenon_buf_finish(), keeping only the end of a pointer that is too long to be listed. */
tenon_str tenon_json_pointer_finish(tenon_buf *pointer, tenon_arena *arena);

/** What `pointer` names under `root`, or NULL. */
const tenon_json *tenon_json_pointer_resolve(const tenon_json *root, tenon_str pointer);

#endif
