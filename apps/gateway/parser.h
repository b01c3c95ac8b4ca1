/* Reads the head and the chunks of one HTTP/1.1 request. A library does the parsing, and this
 * refuses what the libraries let through. It does no I/O. */
#ifndef TENON_GATEWAY_PARSER_H
#define TENON_GATEWAY_PARSER_H

#include <stdint.h>

#include "base/buf.h"

#define GW_HEAD_BYTES 65536

typedef struct gw_header {
    tenon_str name; /* both are NUL-terminated */
    tenon_str value;
} gw_header;

/** The request line and the headers. */
typedef struct gw_head {
    const char *method;
    tenon_str path; /* this and the next are still percent-encoded */
    tenon_str query;
    struct {
        gw_header *items;
        size_t count;
        size_t capacity;
    } headers;
    uint64_t length; /* of the body; 0 if it is chunked */
    bool chunked;
    bool is_http_1_0;
    bool keep_alive;
    bool expects_continue;
} gw_head;

typedef enum gw_parse_status {
    GW_PARSE_MORE, /* call again with the bytes that were left, and more */
    GW_PARSE_DONE,
    GW_PARSE_MALFORMED,
    GW_PARSE_NO_ROOM, /* the arena or the body's buffer failed */
} gw_parse_status;

typedef struct gw_parser gw_parser;

/** It lives in `arena`, as does what it reads. NULL when memory has run out. */
gw_parser *gw_parser_new(tenon_arena *arena);

/* These two remove what they have read from the front of `input`. */

/** `out` starts zeroed. */
gw_parse_status gw_parser_read_head(gw_head *out, gw_parser *parser, tenon_str *input);

/** After a head that says `chunked`: append the chunks' data to `out`. */
gw_parse_status gw_parser_read_chunks(tenon_buf *out, gw_parser *parser, tenon_str *input);

/** The sum of the sizes that the chunks have declared so far. */
uint64_t gw_parser_declared_bytes(const gw_parser *parser);

/** What was wrong, after GW_PARSE_MALFORMED. */
const char *gw_parser_problem(const gw_parser *parser);

/** The value of the first header with that name, in any case; or NULL. */
const char *gw_head_header(const gw_head *head, const char *name);

/** The decoded path, which may hold any byte. */
tenon_str gw_head_path(const gw_head *head, tenon_arena *arena);

/** The decoded value of a query parameter, or NULL. */
const char *gw_head_query(const gw_head *head, tenon_arena *arena, const char *name);

#endif
