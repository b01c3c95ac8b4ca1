/* An error as each API writes it. */
#ifndef TENON_GATEWAY_ERRORS_H
#define TENON_GATEWAY_ERRORS_H

#include "base/buf.h"
#include "json/value.h"

typedef enum gw_error_style {
    GW_ERRORS_OPENAI,
    GW_ERRORS_RESPONSES, /* the same, except in a stream */
    GW_ERRORS_ANTHROPIC,
} gw_error_style;

typedef struct gw_error {
    int status;
    const char *code;
    const char *param; /* or NULL */
    const char *message;
    const tenon_json *more; /* further members, or NULL */
} gw_error;

/** `events` counts those that a stream has sent before the error. */
void gw_write_error(tenon_buf *out, gw_error_style style, int64_t events, const gw_error *error);

/** The same for a person: a page that loads nothing and has no script. */
void gw_write_error_page(tenon_buf *out, const gw_error *error);

#endif
