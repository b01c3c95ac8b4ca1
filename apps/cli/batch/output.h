/* The output file: locked while the batch runs, and changed only by adding a line or by replacing
 * it whole. */
#ifndef TENON_CLI_BATCH_OUTPUT_H
#define TENON_CLI_BATCH_OUTPUT_H

#include "cli/batch/rows.h"

#define BATCH_REWRITE_SUFFIX ".tenon-rewrite"

typedef struct batch_output {
    const char *name; /* as the user gave it */
    char *path;       /* without links, so that a rewrite replaces the file and not a link to it */
    FILE *file;
    bool created;
    off_t size;
    int64_t synced_ms;
    bool broken;  /* a write has failed */
    bool untidy;  /* it holds something that must go before a line is added */
    bool restamp; /* its lines were written for an earlier state of the input */
} batch_output;

/** Open or create the file, and lock it. Close `output` whatever this gives. */
tenon_status batch_output_open(batch_output *output, const char *name, tenon_error *err);

/** Write `line` as the result of `entry`. Once this returns, killing the process cannot lose it. */
tenon_status batch_output_add(batch_output *output, batch_rows *rows, batch_entry *entry,
                              tenon_arena *scratch, tenon_json line, tenon_error *err);

/** Leave on disk the results that `rows` has, in the order of the input. */
tenon_status batch_output_finish(batch_output *output, batch_rows *rows, tenon_error *err);

/** A file that this run made and left empty is removed. */
void batch_output_close(batch_output *output);

#endif
