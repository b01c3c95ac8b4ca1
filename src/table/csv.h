/* A table as comma-separated text that a spreadsheet opens safely. */
#ifndef TENON_TABLE_CSV_H
#define TENON_TABLE_CSV_H

#include "table/table.h"

/* Without the BOM, Excel reads the file in the system's legacy encoding. */
#define TENON_CSV_BOM "\xEF\xBB\xBF"

/** Append the BOM and the names of the settled columns. */
void tenon_table_write_header(tenon_buf *out, const tenon_table *table);

/** Append the row that was last made. Check `scratch`. */
void tenon_table_write_row(tenon_buf *out, tenon_arena *scratch, const tenon_table *table);

/** Whether `line` is a header that tenon_table_write_header() could have written. */
bool tenon_table_is_header(tenon_str line);

#endif
