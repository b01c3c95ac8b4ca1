/* The rows of a batch. The input, of whatever kind, is read once into an unnamed working file. So
 * its faults are known before anything is paid for, and memory holds only an index. */
#ifndef TENON_BATCH_ROWS_H
#define TENON_BATCH_ROWS_H

#include <stdio.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/digest.h"
#include "base/limits.h"
#include "batch/options.h"
#include "schema/hash_index.h"

enum {
    TENON_BATCH_CASE_ID_LEN = 16,
    TENON_BATCH_KEY_LEN = 32,
};

/* A row with this key has its first attachment as its input, as the rows of a folder have. */
#define TENON_BATCH_FILE_IS_INPUT "file_is_input"

/** A range of bytes in a working file. */
typedef struct tenon_batch_extent {
    off_t offset;
    size_t len;
} tenon_batch_extent;

/** What is known of one row. */
typedef struct tenon_batch_entry {
    char key[TENON_BATCH_KEY_LEN + 1];         /* a hash of the row, its files and its model */
    char case_id[TENON_BATCH_CASE_ID_LEN + 1]; /* empty unless it is known to have had a case */
    bool ok;                                   /* its line's status */
    bool bad;                                  /* its line says that it could not be sent */
    bool lacks_case;                           /* its line says that its case was not queued */
    bool has_label;
    bool to_run;
    bool rejected;       /* its line is ok, but fails a rule of this run */
    uint16_t model;      /* an index into the options' `models`, if there are any */
    uint64_t content;    /* tenon_row_content_hash(), if it has a label */
    uint32_t line;       /* in the input; 0 for a file of a folder */
    uint32_t others_len; /* of its other columns, which follow `row` and are in no hash */
    const char *id;
    tenon_batch_extent row;
    tenon_batch_extent result; /* its line, in the output's backup; empty while it has none */
} tenon_batch_entry;

/** The caller sets the first two members. */
typedef struct tenon_batch_rows {
    const tenon_batch_options *options;
    const tenon_limits *limits;

    const char *name;    /* of the input */
    const char *folder;  /* where relative attachments are; "" or with a final slash */
    bool files_are_rows; /* the input is a folder, so its files' bytes count towards `digest` */
    bool told_of_markup; /* that a folder's HTML or e-mail is not converted */
    tenon_json vars;     /* those that every row is given */
    tenon_str shared;    /* those and the shared context as JSON, which counts towards each key */
    tenon_digest digest; /* of all rows, however the input spelled them */
    size_t count;

    tenon_arena arena;
    FILE *file;
    off_t size;
    tenon_buf entries;
    tenon_hash_index by_id;
    tenon_hash_index by_key;
} tenon_batch_rows;

/** Make the working file next to the path `beside`. `common` has the settings that all rows share.
 * Close `rows` even if this fails. */
tenon_status tenon_batch_rows_open(tenon_batch_rows *rows, const char *beside,
                                   const tenon_request *common, tenon_error *err);
void tenon_batch_rows_close(tenon_batch_rows *rows);

/** An id that is taken fails, naming both lines. */
tenon_status tenon_batch_rows_add(tenon_batch_rows *rows, tenon_arena *scratch,
                                  const tenon_row *added, tenon_error *err);

/** After the last row: if the options have `models`, give each row an entry for each of them. */
tenon_status tenon_batch_rows_repeat(tenon_batch_rows *rows, tenon_error *err);

/** The one model that `entry` is for, or NULL. */
const char *tenon_batch_model_of(const tenon_batch_rows *rows, const tenon_batch_entry *entry);

/** Set `key` to that of `entry`, from the hash of its row and files. `key` has the size of an
 * entry's. */
tenon_status tenon_batch_key_of(char *key, const tenon_batch_rows *rows,
                                const tenon_batch_entry *entry, const char *row_hash,
                                tenon_error *err);

/** The pointer is valid until the next row is added. */
tenon_batch_entry *tenon_batch_rows_at(const tenon_batch_rows *rows, size_t index);

/** NULL when no row has that key. */
tenon_batch_entry *tenon_batch_rows_find(const tenon_batch_rows *rows, tenon_str key);

/** The row as it was added, with its id. */
tenon_status tenon_batch_rows_read(tenon_json *out, tenon_arena *arena,
                                   const tenon_batch_rows *rows, const tenon_batch_entry *entry,
                                   tenon_error *err);

/** The row's `others`, or null if none were kept. */
tenon_status tenon_batch_rows_others(tenon_json *out, tenon_arena *arena,
                                     const tenon_batch_rows *rows, const tenon_batch_entry *entry,
                                     tenon_error *err);

/** The bytes of the file that one element of a row's `attachments` names. */
tenon_status tenon_batch_rows_attachment(tenon_str *out, tenon_arena *arena,
                                         const tenon_batch_rows *rows, const tenon_json *path,
                                         tenon_error *err);

/** The hash of a row without its attached files. Extended by each file in turn, it is the row's
 * key.
 */
tenon_status tenon_batch_row_digest(tenon_digest *out, tenon_arena *scratch,
                                    const tenon_batch_rows *rows, const tenon_json *row,
                                    tenon_error *err);
tenon_status tenon_batch_digest_extend(tenon_digest *digest, tenon_str bytes, tenon_error *err);

/** Make a file with no name next to the path `beside`. It disappears when it is closed. */
tenon_status tenon_batch_open_working_file(FILE **out, const char *beside, tenon_error *err);

tenon_status tenon_batch_read_extent(tenon_str *out, tenon_arena *arena, FILE *working_file,
                                     tenon_batch_extent extent, tenon_error *err);

/** Read a row or a line. It may nest deeper than the limit, because it wraps a user's value. */
tenon_status tenon_batch_read_json(tenon_json *out, tenon_arena *arena,
                                   const tenon_batch_rows *rows, tenon_str text, tenon_error *err);

#endif
