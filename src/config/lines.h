/* A file read a line at a time, in memory that follows its longest line. */
#ifndef TENON_CONFIG_LINES_H
#define TENON_CONFIG_LINES_H

#include "base/buf.h"

typedef struct tenon_lines {
    const char *name; /* for messages */
    size_t number;    /* of the line last given or refused, from 1; blank lines count */
    size_t limit;
    int descriptor;
    bool ended;
    bool skipping; /* the rest of a line that was refused */
    tenon_buf held;
    size_t start;    /* of what has not been given yet */
    size_t searched; /* no newline lies between `start` and this */
} tenon_lines;

/** The path "-" is standard input; `path` is borrowed. `limit` is limits.input_bytes. After
 * success the caller must call tenon_lines_close(). */
tenon_status tenon_lines_open(tenon_lines *out, const char *path, size_t limit, tenon_error *err);

/** The next line that is not blank, without a BOM or its line end, and borrowed until the next
 * call. At the end of the file it is empty. A line past the limit gives TENON_ERR_LIMIT as soon as
 * that is known, and the next call goes on after it. */
tenon_status tenon_lines_next(tenon_str *out, tenon_lines *lines, tenon_error *err);

/** Whether the next call may have to wait for input: the moment to flush output. */
bool tenon_lines_may_wait(const tenon_lines *lines);

void tenon_lines_close(tenon_lines *lines);

#endif
