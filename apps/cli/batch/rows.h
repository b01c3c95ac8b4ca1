/* The rows of a batch. Every kind of input is read once, into one form in an unnamed file, so that
 * its faults are known before anything is paid for and memory holds only an index. */
#ifndef TENON_CLI_BATCH_ROWS_H
#define TENON_CLI_BATCH_ROWS_H

#include <stdio.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/digest.h"
#include "base/limits.h"
#include "schema/hash_index.h"

typedef struct batch_extent {
    off_t offset;
    size_t len;
} batch_extent;

typedef struct batch_entry {
    char key[33]; /* a hash of the row and of the files that it attaches */
    uint32_t line;
    const char *id;
    batch_extent row;
    batch_extent result; /* in the output; empty while the row has none */
} batch_entry;

typedef struct batch_rows {
    const char *name;    /* of the input */
    const char *folder;  /* where relative attachments are; "" or with a final slash */
    bool files_are_rows; /* so that their bytes count towards `digest` */
    const tenon_limits *limits;
    tenon_json shared;   /* what every row is given besides; it counts towards each key */
    tenon_digest digest; /* of all rows, however the input spelled them */
    size_t count;

    tenon_arena arena;
    FILE *file;
    off_t size;
    tenon_buf entries;
    tenon_hash_index by_id;
    tenon_hash_index by_key;
} batch_rows;

/** Make the unnamed file next to the path `beside`. Close `rows` whatever this gives. */
tenon_status batch_rows_open(batch_rows *rows, const char *beside, tenon_error *err);
void batch_rows_close(batch_rows *rows);

/** Add an object with any of id, input, vars, context and attachments, or with a `fault` that says
 * why it cannot be run. An id that is taken fails, naming both lines. */
tenon_status batch_rows_add(batch_rows *rows, tenon_arena *scratch, tenon_json row, size_t line,
                            tenon_error *err);

/** Moves when a row is added. */
batch_entry *batch_rows_at(const batch_rows *rows, size_t index);

/** NULL when no row has that key. */
batch_entry *batch_rows_find(const batch_rows *rows, tenon_str key);

/** The row as it was added, with its id. */
tenon_status batch_rows_read(tenon_json *out, tenon_arena *arena, const batch_rows *rows,
                             const batch_entry *entry, tenon_error *err);

/** The bytes of the file that one element of a row's `attachments` names. */
tenon_status batch_rows_attachment(tenon_str *out, tenon_arena *arena, const batch_rows *rows,
                                   const tenon_json *path, tenon_error *err);

/** `name` is the file's, for the message. */
tenon_status batch_read_extent(tenon_str *out, tenon_arena *arena, int descriptor,
                               batch_extent extent, const char *name, tenon_error *err);

/** Read JSON in which a batch has wrapped a value that may itself nest to the limit. */
tenon_status batch_read_json(tenon_json *out, tenon_arena *arena, const batch_rows *rows,
                             tenon_str text, tenon_error *err);

#endif
