/* The output file. It is locked while the batch runs, and changes in only two ways: a line is
 * appended, or the whole file is replaced by a rename. So a kill never damages an earlier line.
 *
 * Every line is also kept in an unnamed backup, from which the file is rewritten. That is how the
 * results survive when another program truncates, replaces or deletes the output.
 *
 * A retried row's new line cannot be appended, because no row may have two. It goes to a journal
 * beside the output, which the next rewrite merges. */
#ifndef TENON_BATCH_OUTPUT_H
#define TENON_BATCH_OUTPUT_H

#include <time.h>

#include "batch/rows.h"

/* Of a file that is being written, to be renamed over another. */
#define TENON_BATCH_REWRITE_SUFFIX ".tenon-rewrite"

typedef struct tenon_batch_output {
    tenon_arena arena;
    tenon_batch_rows *rows;
    const char *name; /* as the user gave it */
    const char *path; /* without links, so that a rewrite replaces the file and not a link to it */
    FILE *file;
    FILE *journal; /* NULL while there is none */
    FILE *backup;
    off_t backup_size;
    bool created;

    /* What the file should look like, if no other program has changed it. */
    off_t size;
    struct timespec modified;
    uint64_t checksum;

    bool needs_cleanup; /* it holds something that must go before a line is added */
    bool has_old_lines; /* the backup has newer lines for some rows */
    bool out_of_order;
    const tenon_batch_entry *last_entry; /* the row of its last line */
    int64_t synced_ms;
    int64_t next_merge_ms;
} tenon_batch_output;

/** Open or create the file for `rows`, and lock it. Close `output` even if this fails. */
tenon_status tenon_batch_output_open(tenon_batch_output *output, tenon_batch_rows *rows,
                                     tenon_error *err);

/** Make `text`, which an earlier run wrote, the line of `entry`. The file does not change. */
tenon_status tenon_batch_output_keep(tenon_batch_output *output, tenon_batch_entry *entry,
                                     tenon_str text, tenon_error *err);

/** Write `line` as the result of `entry`, in place of any that it has. Once this has succeeded,
 * killing the process cannot lose the line. */
tenon_status tenon_batch_output_write(tenon_batch_output *output, tenon_batch_entry *entry,
                                      tenon_arena *scratch, tenon_json *line, tenon_error *err);

/** The line of `entry`, which must have one. */
tenon_status tenon_batch_output_read(tenon_json *out, tenon_arena *arena,
                                     const tenon_batch_output *output,
                                     const tenon_batch_entry *entry, tenon_error *err);

/** Call it often. It restores a file that another program has changed, and merges the journal when
 * that is due. */
tenon_status tenon_batch_output_maintain(tenon_batch_output *output, tenon_error *err);

/** Flush the lines written so far to the disk. */
tenon_status tenon_batch_output_sync(tenon_batch_output *output, tenon_error *err);

/** Leave each row's line in the file, in the order of the input. */
tenon_status tenon_batch_output_finish(tenon_batch_output *output, tenon_error *err);

/** A file that this run created and left empty is removed. */
void tenon_batch_output_close(tenon_batch_output *output);

/** Whether a file of this name is one that a batch writes beside its output. */
bool tenon_batch_is_side_file(tenon_str name);

#endif
