/* The one JSON reader: strict RFC 8259 over strict UTF-8, resumable at any byte. A repeated key
 * is an error. Trees copy what they need, so the bytes given are borrowed for the call only. */
#ifndef TENON_JSON_READER_H
#define TENON_JSON_READER_H

#include "base/limits.h"
#include "json/value.h"

/** Read exactly one value; a leading BOM is skipped. Fails with TENON_ERR_SYNTAX, TENON_ERR_LIMIT
 * (nesting) or TENON_ERR_NOMEM. The message says what is wrong but not where: err->offset does. */
tenon_status tenon_json_read(tenon_json *out, tenon_arena *arena, tenon_str text,
                             const tenon_limits *limits, tenon_error *err);

/** The room that tenon_json_read_in_place() needs on each side of its text. */
#define TENON_JSON_PADDING ((size_t)16)

/** As tenon_json_read(), but with no copy: `text` is overwritten, and the tree borrows from it.
 * `unwanted` names members of the root object, and ends with NULL. The array or object of such a
 * member is read as empty if its text is over 64 KiB, so that its tree takes no memory. */
tenon_status tenon_json_read_in_place(tenon_json *out, tenon_arena *arena, char *text, size_t len,
                                      const char *const *unwanted, const tenon_limits *limits,
                                      tenon_error *err);

/** Read the value that `text` starts with, ignoring what follows; `*end` is the offset after it.
 * The cost follows the bytes read, not the length of `text`. */
tenon_status tenon_json_read_prefix(tenon_json *out, size_t *end, tenon_arena *arena,
                                    tenon_str text, const tenon_limits *limits, tenon_error *err);

/** A value that arrives in pieces. It lives in its arena. */
typedef struct tenon_json_reader tenon_json_reader;

tenon_json_reader *tenon_json_reader_new(tenon_arena *arena, const tenon_limits *limits);

/** Fails as tenon_json_read() does, as soon as no continuation could be JSON, and then stays
 * failed. A repeated key is found when its object closes. */
tenon_status tenon_json_reader_feed(tenon_json_reader *reader, tenon_str bytes, tenon_error *err);

/** The input has ended: give the value, or fail if it is unfinished. */
tenon_status tenon_json_reader_finish(tenon_json *out, tenon_json_reader *reader, tenon_error *err);

/* A view of the unfinished value, borrowed until the next feed. */

/** The whole value once it has closed, else NULL. */
const tenon_json *tenon_json_reader_root(const tenon_json_reader *reader);

/** How many arrays and objects are open. */
size_t tenon_json_reader_depth(const tenon_json_reader *reader);

typedef struct tenon_json_open {
    tenon_json container;  /* holds the children that are finished */
    const tenon_json *key; /* in an object, the key whose value is being read; else NULL */
} tenon_json_open;

/** The open container at `level`, where 0 is the outermost. */
tenon_json_open tenon_json_reader_open(const tenon_json_reader *reader, size_t level);

/** Whether a string value (not a key) is being read; `*out` is its whole characters so far. */
bool tenon_json_reader_string(tenon_str *out, const tenon_json_reader *reader);

#endif
