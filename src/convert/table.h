/* Rows from a workbook, or from a file in another encoding. It blocks while a converter runs. */
#ifndef TENON_CONVERT_TABLE_H
#define TENON_CONVERT_TABLE_H

#include "config/config.h"

/** The caller sets the first four members. */
typedef struct tenon_table_source {
    const tenon_config *config;
    const char *name;
    const char *encoding; /* this and the next may be NULL */
    const char *sheet;

    bool is_workbook;   /* so the text is CSV with commas */
    const char *notice; /* for the user, or NULL */
} tenon_table_source;

/** The rows in `bytes`, as UTF-8 text that lives in `arena` or is `bytes` itself. */
tenon_status tenon_table_text(tenon_str *out, tenon_arena *arena, tenon_table_source *source,
                              tenon_str bytes, tenon_error *err);

#endif
