/* The kinds of input that a batch takes. A fault of one row becomes that row's `fault`; a fault of
 * the whole input is a failure. */
#ifndef TENON_CLI_BATCH_INPUT_H
#define TENON_CLI_BATCH_INPUT_H

#include "cli/batch/rows.h"
#include "request/request.h"

typedef struct batch_input {
    const char *path;            /* "-" is standard input */
    const char *output_path;     /* not a row, though it may lie in the folder */
    const tenon_request *common; /* what the command line gives every row */
    const char *input_column;    /* these three are NULL unless given */
    const char *id_column;
    const char *delimiter;
} batch_input;

/** Fill `rows`, which is open and has its limits, from whichever kind `input` is. */
tenon_status batch_read_input(batch_rows *rows, const batch_input *input, tenon_error *err);

tenon_status batch_read_jsonl(batch_rows *rows, const batch_input *input, tenon_error *err);
tenon_status batch_read_csv(batch_rows *rows, const batch_input *input, tenon_error *err);
tenon_status batch_read_folder(batch_rows *rows, const batch_input *input, tenon_error *err);

/** Fail, naming the cause, if the first bytes of an input show that it is not UTF-8 text. */
tenon_status batch_check_start(const char *name, tenon_str bytes, tenon_error *err);

/** Whether both paths lead to one file that exists. */
bool batch_is_same_file(const char *path, const char *other);

#endif
