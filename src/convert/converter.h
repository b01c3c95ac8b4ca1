/* Running the converter of one file. It blocks, so keep it off event loops. */
#ifndef TENON_CONVERT_CONVERTER_H
#define TENON_CONVERT_CONVERTER_H

#include "config/config.h"

/** The caller sets the first five members. A fault of the file or of its converter gives
 * TENON_ERR_INPUT or TENON_ERR_LIMIT, so that in a batch it costs only one row. */
typedef struct tenon_conversion {
    const tenon_config *config;
    tenon_arena *arena;
    const char *name; /* for messages; no converter gets it */
    tenon_file_kind kind;
    tenon_str bytes;

    const int *stop; /* optional, as for tenon_process */

    int64_t deadline_ms;  /* of all its programs together */
    const char *left_out; /* why one of an e-mail's attachments gave no text */
} tenon_conversion;

/** The text of the whole file, which is never blank. */
tenon_status tenon_convert_to_text(tenon_str *out, tenon_conversion *file, tenon_error *err);

typedef struct tenon_sheet {
    tenon_str csv;
    const char *name; /* NULL if the user's own converter printed it */
    size_t sheet_count;
} tenon_sheet;

/** The sheet `name` of a workbook or, if that is NULL, the first that is not empty. */
tenon_status tenon_convert_sheet(tenon_sheet *out, tenon_conversion *file, const char *name,
                                 tenon_error *err);

#endif
