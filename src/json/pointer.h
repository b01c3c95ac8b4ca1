/* JSON Pointers (RFC 6901). */
#ifndef TENON_JSON_POINTER_H
#define TENON_JSON_POINTER_H

#include "base/buf.h"
#include "json/value.h"

/** Append "/" and the escaped key, or the index. */
void tenon_json_pointer_add_key(tenon_buf *pointer, tenon_str key);
void tenon_json_pointer_add_index(tenon_buf *pointer, size_t index);

/** What `pointer` names under `root`, or NULL. */
const tenon_json *tenon_json_pointer_resolve(const tenon_json *root, tenon_str pointer);

#endif
