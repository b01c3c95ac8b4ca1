/* The default converters of .xlsx and .ods. */
#ifndef TENON_CONVERT_WORKBOOK_H
#define TENON_CONVERT_WORKBOOK_H

#include "convert/converter.h"

/** Each sheet that has values, as CSV under its name. */
tenon_status tenon_workbook_to_text(tenon_str *out, const tenon_conversion *file, tenon_error *err);

/** The sheet `wanted` or, if that is NULL, the first that has values. `*out` starts as zeros. */
tenon_status tenon_workbook_sheet(tenon_sheet *out, const tenon_conversion *file,
                                  const char *wanted, tenon_error *err);

#endif
