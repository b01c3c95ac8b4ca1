#include "base/file_kind.h"

#include <strings.h>

#define ZIP_START "PK\x03\x04"
#define COMPOUND_START "\xD0\xCF\x11\xE0"

static const struct {
    const char *name;
    const char *other_extension;
    const char *start; /* of the container that it comes in, if it has one */
    const char *mark;  /* what such a container holds, if it is of this kind */
} kinds[TENON_FILE_KINDS] = {
    [TENON_FILE_OTHER] = {.name = ""},
    [TENON_FILE_PDF] = {"pdf", NULL, "%PDF-", NULL},
    [TENON_FILE_DOCX] = {"docx", "docm", ZIP_START, "word/document"},
    [TENON_FILE_ODT] = {"odt", NULL, ZIP_START, "application/vnd.oasis.opendocument.text"},
    [TENON_FILE_XLSX] = {"xlsx", "xlsm", ZIP_START, "xl/workbook.xml"},
    [TENON_FILE_XLS] = {"xls", NULL, COMPOUND_START, NULL},
    [TENON_FILE_ODS] = {"ods", NULL, ZIP_START, "application/vnd.oasis.opendocument.spreadsheet"},
    [TENON_FILE_DOC] = {"doc", NULL, COMPOUND_START, NULL},
    [TENON_FILE_PPTX] = {"pptx", NULL, ZIP_START, "ppt/presentation.xml"},
    [TENON_FILE_MSG] = {"msg", NULL, COMPOUND_START, NULL},
    [TENON_FILE_HTML] = {.name = "html", .other_extension = "htm"},
    [TENON_FILE_EML] = {.name = "eml"},
    [TENON_FILE_RTF] = {.name = "rtf"},
};

const char *tenon_file_kind_name(tenon_file_kind kind)
{
    return kinds[kind].name;
}

bool tenon_file_is_container(tenon_str start)
{
    return tenon_str_starts_with(start, ZIP_START) || tenon_str_starts_with(start, COMPOUND_START);
}

/* A compound file names its parts in UTF-16. */
static bool has_part(tenon_str bytes, tenon_str name)
{
    return tenon_str_starts_with(bytes, COMPOUND_START) && tenon_str_find(bytes, name);
}

bool tenon_file_is_encrypted(tenon_str bytes)
{
    return has_part(bytes, TENON_STR("E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e\0"));
}

static tenon_file_kind kind_by_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    for (int kind = TENON_FILE_PDF; dot && kind < TENON_FILE_KINDS; kind++) {
        const char *other = kinds[kind].other_extension;
        if (strcasecmp(dot + 1, kinds[kind].name) == 0 ||
            (other && strcasecmp(dot + 1, other) == 0))
            return (tenon_file_kind)kind;
    }
    return TENON_FILE_OTHER;
}

static bool has_mark(tenon_file_kind kind, tenon_str bytes)
{
    return kinds[kind].mark && tenon_str_find(bytes, tenon_str_of(kinds[kind].mark));
}

/* One document may hold another, so the name decides if the bytes allow it. */
static tenon_file_kind kind_of_zip(tenon_file_kind named, tenon_str bytes)
{
    for (int kind = TENON_FILE_PDF; !has_mark(named, bytes) && kind < TENON_FILE_KINDS; kind++) {
        if (has_mark((tenon_file_kind)kind, bytes))
            return (tenon_file_kind)kind;
    }
    return kinds[named].mark ? named : TENON_FILE_OTHER;
}

static tenon_file_kind kind_of_compound(tenon_file_kind named, tenon_str bytes)
{
    if (tenon_str_is(tenon_str_of(kinds[named].start), COMPOUND_START))
        return named;
    if (tenon_file_is_encrypted(bytes))
        return kinds[named].mark ? named : TENON_FILE_DOCX;
    if (has_part(bytes, TENON_STR("W\0o\0r\0d\0D\0o\0c\0u\0m\0e\0n\0t\0")))
        return TENON_FILE_DOC;
    return has_part(bytes, TENON_STR("W\0o\0r\0k\0b\0o\0o\0k\0")) ? TENON_FILE_XLS
                                                                  : TENON_FILE_OTHER;
}

static bool starts_like(tenon_str bytes, const char *start)
{
    size_t len = strlen(start);
    return bytes.len >= len && strncasecmp(bytes.ptr, start, len) == 0;
}

tenon_file_kind tenon_file_kind_of(const char *name, tenon_str bytes)
{
    tenon_file_kind named = kind_by_name(name);
    if (tenon_str_starts_with(bytes, kinds[TENON_FILE_PDF].start))
        return TENON_FILE_PDF;
    if (tenon_str_starts_with(bytes, ZIP_START))
        return kind_of_zip(named, bytes);
    if (tenon_str_starts_with(bytes, COMPOUND_START))
        return kind_of_compound(named, bytes);
    if (tenon_str_starts_with(bytes, "{\\rtf"))
        return TENON_FILE_RTF;
    if (tenon_file_is_markup(named))
        return named;
    tenon_str text = tenon_str_trim(tenon_str_without_bom(bytes));
    return starts_like(text, "<!doctype html") || starts_like(text, "<html") ? TENON_FILE_HTML
                                                                             : TENON_FILE_OTHER;
}
