#include "convert/converter.h"

#include "base/buf.h"
#include "config/files.h"
#include "net/clock.h"
#include "process/process.h"

enum {
    LONGEST_REASON = 200
};

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* pandoc's runtime maps its memory in a way that the system's limit does not count. */
#define PANDOC(format)                                                                             \
    {                                                                                              \
        WORDS("pandoc", "--sandbox", "--from", format, "--to", "plain", "--wrap=none"), "pandoc",  \
            .takes_heap_size = true                                                                \
    }

typedef struct program {
    const char *const *words;
    const char *package; /* Debian's; NULL for the user's own command */
    bool takes_heap_size;
    bool prints_file; /* rather than text */
} program;

static const program defaults[TENON_FILE_KINDS] = {
    [TENON_FILE_PDF] = {WORDS("pdftotext", "-layout", "-enc", "UTF-8", "-", "-"),
                        .package = "poppler-utils"},
    [TENON_FILE_DOCX] = PANDOC("docx"),
    [TENON_FILE_ODT] = PANDOC("odt"),
    /* With native_divs, pandoc drops all that lies outside <main>. */
    [TENON_FILE_HTML] = PANDOC("html-native_divs"),
    [TENON_FILE_EML] = {WORDS("mshow", "-h", "from:to:cc:date:subject", "/dev/stdin"),
                        .package = "mblaze"},
};

/* in2csv prints each sheet by name, with every digit and with ISO dates. But it trusts the size
 * that a sheet claims, leaves a formula with no saved value blank, and cannot read .ods. So
 * ssconvert first writes each workbook anew. Both lose the dates of an .xls file, which therefore
 * has no default. */
static const program rewrite_workbook = {
    WORDS("ssconvert", "--export-type=Gnumeric_Excel:xlsx2", "fd://0", "fd://1"), "gnumeric",
    .prints_file = true};
static const program list_sheets = {WORDS("in2csv", "--format=xlsx", "--names"),
                                    .package = "csvkit"};

static const char *variable(tenon_arena *arena, const char *name, const char *otherwise)
{
    const char *value = tenon_config_variable(arena, name);
    return tenon_arena_printf(arena, "%s=%s", name, value ? value : otherwise);
}

/* The last line that it printed there, which is where programs say why they gave up. */
static const char *reason_in(tenon_arena *arena, tenon_str errors)
{
    tenon_str last = TENON_STR("it gave no reason");
    for (tenon_str line; tenon_str_take_line(&line, &errors);) {
        if (tenon_str_trim(line).len > 0)
            last = tenon_str_trim(line);
    }
    last.len = tenon_str_utf8_prefix(last);
    return tenon_arena_copy(arena, tenon_str_clip(last, LONGEST_REASON)).ptr;
}

static tenon_status explain(const tenon_conversion *file, const program *tool,
                            const tenon_process_result *result, tenon_error *err)
{
    const char *name = tool->words[0];
    const tenon_limits *limits = &file->config->limits;
    const char *kind = tenon_file_kind_name(file->kind);
    switch (result->end) {
    case TENON_PROCESS_NOT_STARTED:
        return tenon_fail(err, TENON_ERR_INPUT,
                          "cannot run %s to convert %s: %s; install %s%s, or set converters.%s",
                          name, file->name, strerror(result->code),
                          tool->package ? "the package " : "it", tool->package ? tool->package : "",
                          kind);
    case TENON_PROCESS_TIMED_OUT:
        return tenon_fail(err, TENON_ERR_LIMIT,
                          "%s did not convert %s in %zu s (limits.convert_seconds)", name,
                          file->name, limits->convert_seconds);
    case TENON_PROCESS_PRINTED_TOO_MUCH:
        return tenon_fail(err, TENON_ERR_LIMIT,
                          "%s printed over %zu bytes for %s (limits.input_bytes)", name,
                          limits->input_bytes, file->name);
    default:
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s cannot convert %s, which may be damaged, encrypted or too large "
                          "(%s %d: %s)",
                          name, file->name,
                          result->end == TENON_PROCESS_EXITED ? "status" : "signal", result->code,
                          reason_in(file->arena, result->errors));
    }
}

static const tenon_converter_setting *setting_of(const tenon_conversion *file)
{
    return &file->config->converters[file->kind];
}

/* The file is the program's standard input, so its name is never an argument. */
static tenon_status run(tenon_str *out, const tenon_conversion *file, const program *tool,
                        tenon_str input, tenon_error *err)
{
    tenon_arena *arena = file->arena;
    const tenon_limits *limits = &file->config->limits;
    /* A formula can read a variable, so a default converter sees no keys. */
    const char *environment[] = {
        variable(arena, "PATH", "/usr/bin:/bin"),
        variable(arena, "HOME", "/"),
        variable(arena, "TMPDIR", "/tmp"),
        "LC_ALL=C.UTF-8",
        "MAILFILTER=/dev/null",
        tool->takes_heap_size ? tenon_arena_printf(arena, "GHCRTS=-M%zu", limits->convert_bytes)
                              : NULL,
        NULL};
    int64_t left_ms = file->deadline_ms - tenon_clock_steady_ms();
    const tenon_process process = {
        .command = tool->package ? (tenon_command){.words = tool->words, .environment = environment}
                                 : setting_of(file)->command,
        .input = input,
        .output_limit = limits->input_bytes,
        .seeks_output = tool->prints_file,
        .keeps_errors = true,
        .timeout_ms = left_ms > 0 ? left_ms : 1,
        .memory_limit = limits->convert_bytes,
        .stop = file->stop};
    if (arena->failed)
        return tenon_fail_nomem(err);
    tenon_process_result result = tenon_process_run(arena, &process);
    *out = result.output;
    if (arena->failed)
        return tenon_fail_nomem(err);
    if (!tenon_process_succeeded(&result))
        return explain(file, tool, &result, err);
    if (tool->prints_file)
        return TENON_OK;
    const char *what =
        tenon_arena_printf(arena, "the text that %s made of %s", tool->words[0], file->name);
    return tenon_text_from_bytes(out, arena, what, result.output, err);
}

static tenon_status begin(tenon_conversion *file, tenon_error *err)
{
    const tenon_converter_setting *setting = setting_of(file);
    const char *kind = tenon_file_kind_name(file->kind);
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
    if (!defaults[file->kind].words && file->kind != TENON_FILE_XLSX &&
        file->kind != TENON_FILE_ODS)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s is a .%s file, which has no default converter; save it as %s, "
                          "or set converters.%s",
                          file->name, kind,
                          file->kind == TENON_FILE_XLS ? ".xlsx" : ".docx, a PDF or text", kind);
    return TENON_OK;
}

static tenon_status run_own_command(tenon_str *out, const tenon_conversion *file, tenon_error *err)
{
    return run(out, file, &(program){.words = setting_of(file)->command.words}, file->bytes, err);
}

static bool has_only(tenon_str text, const char *characters)
{
    return text.len == 0 || strspn(text.ptr, characters) >= text.len;
}

typedef struct workbook {
    tenon_str bytes;
    tenon_str names; /* of its sheets, one a line */
} workbook;

static tenon_status open_workbook(workbook *out, const tenon_conversion *file, tenon_error *err)
{
    tenon_status status = run(&out->bytes, file, &rewrite_workbook, file->bytes, err);
    return status == TENON_OK ? run(&out->names, file, &list_sheets, out->bytes, err) : status;
}

/* A sheet with no values is empty. */
static tenon_status read_sheet(tenon_str *out, const tenon_conversion *file, const workbook *book,
                               tenon_str name, tenon_error *err)
{
    const char *sheet = tenon_arena_printf(file->arena, "--sheet=%.*s", TENON_STR_ARG(name));
    const program print = {
        WORDS("in2csv", "--format=xlsx", "--no-inference", "--no-header-row", "--blanks", sheet),
        .package = list_sheets.package};
    tenon_str letters; /* with which in2csv heads the columns */
    tenon_status status = run(out, file, &print, book->bytes, err);
    if (status == TENON_OK && (!tenon_str_take_line(&letters, out) || has_only(*out, ",\" \n")))
        *out = TENON_STR("");
    return status;
}

/* A sheet is printed as far as any cell has a style, which can be far past its values. */
static void add_without_padding(tenon_buf *out, tenon_str csv)
{
    size_t commas = 0;
    size_t newlines = 0;
    bool quoted = false;
    for (size_t i = 0; i < csv.len; i++) {
        char c = csv.ptr[i];
        quoted ^= c == '"';
        if (!quoted && (c == ',' || c == '\n')) {
            newlines += c == '\n';
            commas = c == ',' ? commas + 1 : 0;
            continue;
        }
        for (; newlines > 0; newlines--)
            tenon_buf_putc(out, '\n');
        for (; commas > 0; commas--)
            tenon_buf_putc(out, ',');
        tenon_buf_putc(out, c);
    }
    tenon_buf_putc(out, '\n');
}

static tenon_status read_all_sheets(tenon_str *out, const tenon_conversion *file, tenon_error *err)
{
    workbook book;
    tenon_buf text = TENON_BUF(file->config->limits.input_bytes);
    tenon_status status = open_workbook(&book, file, err);
    for (tenon_str name, csv; status == TENON_OK && tenon_str_take_line(&name, &book.names);) {
        status = read_sheet(&csv, file, &book, name, err);
        if (status == TENON_OK && csv.len > 0) {
            tenon_buf_printf(&text, "%sSheet: %.*s\n", text.len > 0 ? "\n" : "",
                             TENON_STR_ARG(name));
            add_without_padding(&text, csv);
        }
        if (status == TENON_OK)
            status = tenon_buf_check(&text, file->name, err);
    }
    if (status == TENON_OK)
        *out = tenon_buf_finish(&text, file->arena);
    tenon_buf_release(&text);
    return status == TENON_OK ? tenon_arena_check(file->arena, err) : status;
}

/* mshow follows the date with its age, which would change the input from day to day. */
static tenon_str without_age(tenon_arena *arena, tenon_str mail)
{
    tenon_str rest = mail;
    for (tenon_str line; tenon_str_take_line(&line, &rest) && line.len > 0;) {
        const char *age = tenon_str_find(line, TENON_STR(" ("));
        if (age && tenon_str_starts_with(line, "Date: "))
            return tenon_str_of(tenon_arena_printf(arena, "%.*s\n%.*s", (int)(age - mail.ptr),
                                                   mail.ptr, TENON_STR_ARG(rest)));
    }
    return mail;
}

static tenon_status run_default(tenon_str *out, const tenon_conversion *file, tenon_error *err)
{
    if (tenon_file_is_workbook(file->kind))
        return read_all_sheets(out, file, err);
    tenon_status status = run(out, file, &defaults[file->kind], file->bytes, err);
    if (status == TENON_OK && file->kind == TENON_FILE_EML)
        *out = without_age(file->arena, *out);
    return status == TENON_OK ? tenon_arena_check(file->arena, err) : status;
}

tenon_status tenon_convert_to_text(tenon_str *out, tenon_conversion *file, tenon_error *err)
{
    tenon_status status = begin(file, err);
    if (status == TENON_OK)
        status = (setting_of(file)->command.words ? run_own_command : run_default)(out, file, err);
    /* pandoc prints a picture that has no description as []. */
    if (status == TENON_OK && has_only(*out, " \t\r\n\f[]"))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s has no text; if it is a scan, it needs OCR or a model that takes %s",
                          file->name, file->kind == TENON_FILE_PDF ? "PDFs" : "it as an image");
    return status;
}

static tenon_status choose_sheet(tenon_sheet *out, const tenon_conversion *file, const char *wanted,
                                 tenon_error *err)
{
    workbook book;
    const char *listed = "";
    tenon_status status = open_workbook(&book, file, err);
    for (tenon_str name; status == TENON_OK && tenon_str_take_line(&name, &book.names);) {
        listed = tenon_arena_printf(file->arena, "%s%s\"%.*s\"", listed,
                                    out->sheet_count++ > 0 ? ", " : "", TENON_STR_ARG(name));
        if (wanted ? tenon_str_is(name, wanted) : out->csv.len == 0) {
            out->name = tenon_arena_copy(file->arena, name).ptr;
            status = read_sheet(&out->csv, file, &book, name, err);
        }
    }
    if (status == TENON_OK && wanted && !out->name)
        return tenon_fail(err, TENON_ERR_INPUT, "%s has no sheet \"%s\"; it has %s", file->name,
                          wanted, listed);
    return status == TENON_OK ? tenon_arena_check(file->arena, err) : status;
}

tenon_status tenon_convert_sheet(tenon_sheet *out, tenon_conversion *file, const char *name,
                                 tenon_error *err)
{
    *out = (tenon_sheet){0};
    tenon_status status = begin(file, err);
    if (status != TENON_OK)
        return status;
    if (!setting_of(file)->command.words)
        return choose_sheet(out, file, name, err);
    if (name)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "the command in converters.%s chooses the sheet, so leave out --sheet",
                          tenon_file_kind_name(file->kind));
    return run_own_command(&out->csv, file, err);
}
