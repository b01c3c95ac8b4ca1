#include "convert/documents.h"

#include "config/files.h"
#include "convert/converter.h"
#include "json/builder.h"
#include "json/writer.h"

tenon_status tenon_input_file_read(tenon_input_file *out, tenon_arena *arena, const char *name,
                                   tenon_str bytes, const tenon_file_options *options,
                                   tenon_error *err)
{
    tenon_file_kind kind = tenon_file_kind_of(name, bytes);
    *out = (tenon_input_file){.kind = kind, .bytes = bytes, .is_attached = true};
    if (tenon_media_type(bytes) || (kind != TENON_FILE_OTHER && !tenon_file_is_markup(kind)))
        return TENON_OK;
    /* An e-mail names its own encodings, and cannot go as it is unless it is UTF-8. */
    bool is_unreadable = !options->encoding && tenon_str_utf8_prefix(bytes) < bytes.len;
    if (kind == TENON_FILE_EML && (options->convert || is_unreadable))
        return TENON_OK;
    tenon_status status =
        tenon_text_recode(&out->bytes, arena, name, bytes, options->encoding, err);
    out->is_attached = options->convert && kind != TENON_FILE_OTHER &&
                       tenon_str_utf8_prefix(out->bytes) == out->bytes.len;
    return status;
}

const char *tenon_input_file_notice(tenon_arena *arena, const char *name,
                                    const tenon_input_file *file)
{
    if (file->is_attached || (file->kind != TENON_FILE_HTML && file->kind != TENON_FILE_EML))
        return NULL;
    return tenon_arena_printf(arena,
                              "%s is sent as it is, with its markup; to send only the text of HTML "
                              "and e-mail, use --convert (convert in code)",
                              name);
}

/* The input, as it grows by the text of each file. */
typedef struct joined_input {
    tenon_request *request;
    tenon_arena *arena;
    const tenon_config *config;
    tenon_input_text result;
    bool is_alone; /* the input is one file and nothing else, so it needs no heading */
} joined_input;

static tenon_str concatenate(tenon_arena *arena, tenon_str first, tenon_str second)
{
    if (first.len == 0)
        return second;
    tenon_buf both = TENON_BUF_INIT;
    tenon_buf_add(&both, first);
    tenon_buf_add(&both, second);
    return tenon_buf_finish(&both, arena);
}

static void append(joined_input *input, tenon_str more)
{
    tenon_input_text *result = &input->result;
    result->text = concatenate(input->arena, result->text, more);
    if (result->as_given.len > 0)
        result->as_given = concatenate(input->arena, result->as_given, more);
}

/* A form feed ends each page. */
static void add_pages(joined_input *input, const char *name, tenon_str text)
{
    tenon_input_text *result = &input->result;
    size_t start = tenon_str_characters(result->as_given.len > 0 ? result->as_given : result->text);
    size_t blank_count = 0;
    size_t first_blank = 0;
    for (size_t number = 1; text.len > 0; number++) {
        const char *end = memchr(text.ptr, '\f', text.len);
        tenon_str page = {text.ptr, end ? (size_t)(end - text.ptr) : text.len};
        tenon_pdf_page *slot = end || number > 1 ? TENON_PUSH(input->arena, &result->pages) : NULL;
        if (slot)
            *slot = (tenon_pdf_page){start, start + tenon_str_characters(page), number,
                                     input->is_alone ? NULL : name};
        if (end && tenon_str_trim(page).len == 0 && blank_count++ == 0)
            first_blank = number;
        start += tenon_str_characters(page) + 1;
        text = tenon_str_skip(text, page.len + (end != NULL));
    }
    if (blank_count > 0)
        tenon_notes_add(&input->request->file_warnings, input->arena, "pages_without_text",
                        TENON_STR(""),
                        "%s has no text on %zu of its pages, first on page %zu; what is scanned "
                        "there is missing from its text",
                        name, blank_count, first_blank);
}

static tenon_status add_file(joined_input *input, const tenon_attachment *file, tenon_error *err)
{
    tenon_arena *arena = input->arena;
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_conversion conversion = {.config = input->config,
                                   .arena = &scratch,
                                   .name = file->name,
                                   .kind = tenon_file_kind_of(file->name, file->bytes),
                                   .bytes = file->bytes,
                                   .stop = input->request->stop_converters};
    tenon_str text;
    tenon_status status = tenon_convert_to_text(&text, &conversion, err);
    if (status == TENON_OK)
        text = tenon_arena_copy(arena, text);
    if (status == TENON_OK && conversion.left_out)
        tenon_notes_add(&input->request->file_warnings, arena, "attachment_left_out", TENON_STR(""),
                        "%s is sent without an attachment: %s", file->name, conversion.left_out);
    tenon_arena_release(&scratch);
    if (status != TENON_OK)
        return status;
    tenon_str name = tenon_str_of(file->name);
    name = tenon_arena_copy(arena, (tenon_str){name.ptr, tenon_str_utf8_prefix(name)});
    if (!input->is_alone) {
        tenon_json shown = tenon_json_string(arena, name);
        append(input, tenon_str_of(tenon_arena_printf(arena, "%sThe attached file %s:\n\n",
                                                      input->result.text.len > 0 ? "\n\n" : "",
                                                      tenon_json_dump(arena, &shown).ptr)));
    }
    if (conversion.kind == TENON_FILE_PDF)
        add_pages(input, name.ptr, text);
    append(input, text);
    size_t limit = input->config->limits.input_bytes;
    if (input->result.text.len > limit)
        return tenon_fail(err, TENON_ERR_LIMIT,
                          "the input with the text of %s is over %zu bytes (limits.input_bytes)",
                          file->name, limit);
    return tenon_arena_check(arena, err);
}

/* A PDF with no text can still go to a model that takes PDFs, so its fault is kept for later. */
static tenon_status add_pdfs(joined_input *input, tenon_error *err)
{
    tenon_request *request = input->request;
    tenon_status status = TENON_OK;
    tenon_error fault;
    for (size_t i = 0; status == TENON_OK && i < request->attachments.count; i++) {
        if (tenon_file_kind_of("", request->attachments.items[i].bytes) == TENON_FILE_PDF)
            status = add_file(input, &request->attachments.items[i], &fault);
    }
    if (status == TENON_OK)
        request->with_pdfs = input->result;
    else
        request->pdf_fault = tenon_arena_copy(input->arena, tenon_str_of(fault.message)).ptr;
    if (status != TENON_OK && request->contract->evidence)
        tenon_notes_add(&request->file_warnings, input->arena, "pdf_not_searched", TENON_STR(""),
                        "evidence cannot be looked for in a PDF: %s", fault.message);
    return status == TENON_ERR_NOMEM ? tenon_fail_nomem(err) : tenon_arena_check(input->arena, err);
}

tenon_status tenon_documents_convert(tenon_request *request, tenon_arena *arena,
                                     const tenon_config *config, bool with_pdfs, tenon_error *err)
{
    joined_input input = {.request = request,
                          .arena = arena,
                          .config = config,
                          .result = {.text = request->input, .as_given = request->input_as_given},
                          .is_alone = request->input.len == 0 &&
                                      request->documents.count + request->attachments.count == 1};
    bool was_blank = tenon_str_trim(request->input).len == 0;
    for (size_t i = 0; i < request->documents.count; i++) {
        tenon_status status = add_file(&input, &request->documents.items[i], err);
        if (status != TENON_OK)
            return status;
    }
    request->input = input.result.text;
    request->input_as_given = input.result.as_given;
    request->input_is_files = was_blank;
    request->documents.count = 0;
    request->is_converted = true;
    return with_pdfs ? add_pdfs(&input, err) : TENON_OK;
}
