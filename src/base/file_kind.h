/* The kinds of file that a converter can turn into text. */
#ifndef TENON_BASE_FILE_KIND_H
#define TENON_BASE_FILE_KIND_H

#include "base/str.h"

typedef enum tenon_file_kind {
    TENON_FILE_OTHER,
    TENON_FILE_PDF,
    TENON_FILE_DOCX,
    TENON_FILE_ODT,
    TENON_FILE_XLSX,
    TENON_FILE_XLS,
    TENON_FILE_ODS,
    TENON_FILE_DOC,
    TENON_FILE_PPTX,
    TENON_FILE_MSG,
    TENON_FILE_HTML, /* the last three are also text */
    TENON_FILE_EML,
    TENON_FILE_RTF,
    TENON_FILE_KINDS,
} tenon_file_kind;

/** By the bytes where they show it, and otherwise by the extension of `name`. */
tenon_file_kind tenon_file_kind_of(const char *name, tenon_str bytes);

/** Its usual extension, which is its key under `converters`. */
const char *tenon_file_kind_name(tenon_file_kind kind);

/** Whether the first bytes are those of a ZIP or compound file, as of every Office document. */
bool tenon_file_is_container(tenon_str start);

/** Whether it is an Office file that needs a password. */
bool tenon_file_is_encrypted(tenon_str bytes);

static inline bool tenon_file_is_markup(tenon_file_kind kind)
{
    return kind >= TENON_FILE_HTML;
}

static inline bool tenon_file_is_workbook(tenon_file_kind kind)
{
    return kind == TENON_FILE_XLSX || kind == TENON_FILE_XLS || kind == TENON_FILE_ODS;
}

#endif
