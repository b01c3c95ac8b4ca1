#include "convert/converter.h"

#include "convert/mail.h"
#include "convert/program.h"
#include "convert/workbook.h"
#include "net/clock.h"
#include "process/process.h"

/* pandoc takes the paragraphs that open a Word file, such as its title, for metadata, which it does
 * not print. This puts them back, and keeps small capitals from changing a name's case. */
static const char pandoc_filter[] =
    "function SmallCaps(text) return text.content end\n"
    "function Pandoc(document)\n"
    "  local top = pandoc.List()\n"
    "  local function add(value)\n"
    "    if type(value) == 'table' and (type(value[1]) ~= 'userdata' or value[1].t == 'Para') "
    "then\n"
    "      for _, part in ipairs(value) do add(part) end\n"
    "    elseif value then\n"
    "      top:insert(pandoc.Para{pandoc.Str(pandoc.utils.stringify(value))})\n"
    "    end\n"
    "  end\n"
    "  for _, key in ipairs{'title', 'subtitle', 'author', 'date', 'abstract'} do\n"
    "    add(document.meta[key])\n"
    "  end\n"
    "  return pandoc.Pandoc(top .. document.blocks)\n"
    "end\n";

/* pandoc's runtime maps its memory in a way that the system's limit does not count. */
#define PANDOC(format)                                                                             \
    {                                                                                              \
        TENON_WORDS("pandoc", "--sandbox", "--from", format, "--to", "plain", "--wrap=none",       \
                    "--lua-filter", TENON_PROCESS_SCRIPT),                                         \
            "pandoc", pandoc_filter, .takes_heap_size = true                                       \
    }

static const tenon_converter_program defaults[TENON_FILE_KINDS] = {
    [TENON_FILE_PDF] = {TENON_WORDS("pdftotext", "-layout", "-enc", "UTF-8", "-", "-"),
                        .package = "poppler-utils"},
    [TENON_FILE_DOCX] = PANDOC("docx"),
    [TENON_FILE_ODT] = PANDOC("odt"),
    /* With native_divs, pandoc drops all that lies outside <main>. */
    [TENON_FILE_HTML] = PANDOC("html-native_divs"),
};

static const tenon_converter_setting *setting_of(const tenon_conversion *file)
{
    return &file->config->converters[file->kind];
}

static tenon_status begin(tenon_conversion *file, tenon_error *err)
{
    const tenon_converter_setting *setting = setting_of(file);
    const char *kind = tenon_file_kind_name(file->kind);
    if (file->deadline_ms == 0)
        file->deadline_ms =
            tenon_clock_steady_ms() + (int64_t)file->config->limits.convert_seconds * 1000;
    if (setting->off)
        return tenon_fail(err, TENON_ERR_INPUT, "%s is not converted, as converters.%s is false",
                          file->name, kind);
    if (setting->command.words)
        return TENON_OK;
    if (tenon_file_is_encrypted(file->bytes))
        return tenon_fail(err, TENON_ERR_INPUT, "%s is encrypted; save it without a password",
                          file->name);
    if (!defaults[file->kind].words && file->kind != TENON_FILE_EML &&
        file->kind != TENON_FILE_XLSX && file->kind != TENON_FILE_ODS)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s is a .%s file, which has no default converter; save it as %s, "
                          "or set converters.%s",
                          file->name, kind,
                          file->kind == TENON_FILE_XLS ? ".xlsx" : ".docx, a PDF or text", kind);
    return TENON_OK;
}

static tenon_status run_own_command(tenon_str *out, tenon_conversion *file, tenon_error *err)
{
    return tenon_converter_run(out, file,
                               &(tenon_converter_program){.words = setting_of(file)->command.words},
                               file->bytes, err);
}

static tenon_status run_default(tenon_str *out, tenon_conversion *file, tenon_error *err)
{
    if (tenon_file_is_workbook(file->kind))
        return tenon_workbook_to_text(out, file, err);
    if (file->kind == TENON_FILE_EML)
        return tenon_mail_to_text(out, file, err);
    return tenon_converter_run(out, file, &defaults[file->kind], file->bytes, err);
}

tenon_status tenon_convert_to_text(tenon_str *out, tenon_conversion *file, tenon_error *err)
{
    tenon_status status = begin(file, err);
    if (status == TENON_OK)
        status = (setting_of(file)->command.words ? run_own_command : run_default)(out, file, err);
    /* pandoc prints a picture that has no description as []. */
    if (status == TENON_OK && (out->len == 0 || strspn(out->ptr, " \t\r\n\f[]") >= out->len))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s has no text; if it is a scan, it needs OCR or a model that takes %s",
                          file->name, file->kind == TENON_FILE_PDF ? "PDFs" : "it as an image");
    return status;
}

tenon_status tenon_convert_sheet(tenon_sheet *out, tenon_conversion *file, const char *name,
                                 tenon_error *err)
{
    *out = (tenon_sheet){0};
    tenon_status status = begin(file, err);
    if (status != TENON_OK)
        return status;
    if (!setting_of(file)->command.words)
        return tenon_workbook_sheet(out, file, name, err);
    if (name)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "the command in converters.%s chooses the sheet, so leave out --sheet",
                          tenon_file_kind_name(file->kind));
    return run_own_command(&out->csv, file, err);
}
