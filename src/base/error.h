/* Failures: a status, and one line that names the cause and the fix. */
#ifndef TENON_BASE_ERROR_H
#define TENON_BASE_ERROR_H

#include <tenon/status.h>

#include "base/str.h"

struct tenon_error {
    tenon_status status;
    size_t offset; /* of the byte at fault, where the failure has a place in a text */
    char message[1024];
};

/** A text that users wrote, for errors that point into it. */
typedef struct tenon_source {
    const char *name;
    tenon_str text;
} tenon_source;

/** Both count from 1; columns count characters. */
typedef struct tenon_position {
    size_t line;
    size_t column;
} tenon_position;

tenon_position tenon_source_position(const tenon_source *source, size_t offset);

void tenon_error_set(tenon_error *err, tenon_status status, const char *format, ...)
    TENON_PRINTF(3, 4);
void tenon_error_set_at(tenon_error *err, tenon_status status, const tenon_source *source,
                        size_t offset, const char *format, ...) TENON_PRINTF(5, 6);

/* These fill `err`, which may be NULL, and give `status`; they are macros so that static analysis
 * sees that. The arguments may quote err->message, to add context to it. */
#define tenon_fail(err, status, ...) (tenon_error_set((err), (status), __VA_ARGS__), (status))
#define tenon_fail_nomem(err) tenon_fail((err), TENON_ERR_NOMEM, "out of memory")
/* The message starts "name:line:column: ", unless `source` is NULL. */
#define tenon_fail_at(err, status, source, offset, ...)                                            \
    (tenon_error_set_at((err), (status), (source), (offset), __VA_ARGS__), (status))

#endif
