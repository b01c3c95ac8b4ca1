/* mshow decodes a message and shows its parts that are text. The other parts go to the converters
 * of their kinds. */
#include "convert/mail.h"

#include <stdlib.h>

#include "base/buf.h"
#include "config/files.h"
#include "convert/program.h"

#define MSHOW(...)                                                                                 \
    (&(tenon_converter_program){TENON_WORDS("mshow", __VA_ARGS__), .package = "mblaze"})

/* As mshow describes one: 4: application/pdf size=1354 name="bill.pdf" */
typedef struct mail_part {
    unsigned long number;
    tenon_str type; /* and all after it */
} mail_part;

static bool read_part(mail_part *out, tenon_str line)
{
    char *end;
    if (line.len == 0 || line.ptr[0] < '1' || line.ptr[0] > '9')
        return false;
    out->number = strtoul(line.ptr, &end, 10);
    out->type = tenon_str_skip(line, (size_t)(end - line.ptr));
    return tenon_str_take_prefix(&out->type, ": ") && tenon_str_find(line, TENON_STR(" size="));
}

/* The line that heads a part is its description between dashes. */
static bool read_heading(mail_part *out, tenon_str line)
{
    if (!tenon_str_starts_with(line, "--- ") || !tenon_str_ends_with(line, " ---"))
        return false;
    line.len -= strlen(" ---");
    while (tenon_str_take_prefix(&line, "--- "))
        continue;
    return read_part(out, line);
}

static const char *name_of(tenon_arena *arena, const mail_part *part)
{
    const char *at = tenon_str_find(part->type, TENON_STR(" name=\""));
    tenon_str name = at ? tenon_str_skip(part->type, (size_t)(at - part->type.ptr)) : part->type;
    if (tenon_str_take_prefix(&name, " name=\"") && tenon_str_ends_with(name, "\""))
        name.len--;
    return tenon_arena_copy(arena, name).ptr;
}

/* The text up to the next heading. */
static tenon_str take_content(tenon_str *rest)
{
    tenon_str all = *rest;
    tenon_str ahead = all;
    mail_part part;
    for (tenon_str line; tenon_str_take_line(&line, &ahead) && !read_heading(&part, line);)
        *rest = ahead;
    return (tenon_str){all.ptr, all.len - rest->len};
}

static tenon_conversion conversion_of_part(const tenon_conversion *mail, const char *name,
                                           tenon_file_kind kind, tenon_str bytes)
{
    tenon_conversion part = *mail;
    part.name = name;
    part.kind = kind;
    part.bytes = bytes;
    return part;
}

/* mshow follows the date with its age, which would change the input from day to day. */
static void add_headers(tenon_buf *out, tenon_str headers)
{
    for (tenon_str line; tenon_str_take_line(&line, &headers);) {
        const char *age = tenon_str_find(line, TENON_STR(" ("));
        if (age && tenon_str_starts_with(line, "Date: "))
            line.len = (size_t)(age - line.ptr);
        tenon_buf_printf(out, "%.*s\n", TENON_STR_ARG(line));
    }
}

/* HTML that cannot be converted keeps its tags, which loses nothing. */
static tenon_status add_shown_parts(bool *out_has_body, tenon_buf *out, tenon_conversion *mail,
                                    const char *preferred, tenon_error *err)
{
    tenon_str rest;
    mail_part part;
    tenon_status status = tenon_converter_run(
        &rest, mail, MSHOW("-B", "-h", "from:to:cc:date:subject", "-A", preferred, "/dev/stdin"),
        mail->bytes, err);
    if (status != TENON_OK)
        return status;
    add_headers(out, take_content(&rest));
    for (tenon_str line; tenon_str_take_line(&line, &rest) && read_heading(&part, line);) {
        tenon_str content = take_content(&rest);
        tenon_conversion html = conversion_of_part(mail, mail->name, TENON_FILE_HTML, content);
        tenon_str text;
        if (tenon_str_trim(content).len == 0 ||
            tenon_str_is(tenon_str_trim(content), "no filter or default handler"))
            continue;
        if (tenon_str_starts_with(part.type, "text/html ") &&
            tenon_convert_to_text(&text, &html, NULL) == TENON_OK)
            content = text;
        bool is_named = tenon_str_find(part.type, TENON_STR(" name=\""));
        if (is_named)
            tenon_buf_printf(out, "\nThe attached file \"%s\":\n\n", name_of(mail->arena, &part));
        else if (*out_has_body)
            tenon_buf_putc(out, '\n');
        (tenon_str_starts_with(part.type, "message/rfc822 ") ? add_headers
                                                             : tenon_buf_add)(out, content);
        *out_has_body |= !is_named;
    }
    return TENON_OK;
}

static tenon_status read_attachment(tenon_str *out, const tenon_conversion *mail,
                                    const mail_part *part, const char *name, tenon_error *err)
{
    tenon_converter_program *extract =
        MSHOW("-O", "/dev/stdin", tenon_arena_printf(mail->arena, "%lu", part->number));
    tenon_str bytes = {0};
    extract->prints_file = true;
    tenon_status status = tenon_str_starts_with(part->type, "image/")
                              ? TENON_OK
                              : tenon_converter_run(&bytes, mail, extract, mail->bytes, err);
    if (status != TENON_OK)
        return status;
    tenon_conversion file = conversion_of_part(mail, name, tenon_file_kind_of(name, bytes), bytes);
    /* Mail programs often give a table or XML a type that is not text. */
    if (file.kind == TENON_FILE_OTHER && bytes.len > 0 &&
        tenon_text_from_bytes(out, mail->arena, name, bytes, NULL) == TENON_OK)
        return TENON_OK;
    /* A message that comes as a file is not opened, since it could nest without end. */
    if (file.kind == TENON_FILE_OTHER || file.kind == TENON_FILE_EML)
        return tenon_fail(err, TENON_ERR_INPUT, "%s is not a document that tenon converts", name);
    return tenon_convert_to_text(out, &file, err);
}

static tenon_status add_attachments(tenon_buf *out, tenon_conversion *mail, tenon_error *err)
{
    tenon_str list;
    mail_part part;
    tenon_status status =
        tenon_converter_run(&list, mail, MSHOW("-B", "-t", "/dev/stdin"), mail->bytes, err);
    for (tenon_str line; status == TENON_OK && tenon_str_take_line(&line, &list);) {
        if (!read_part(&part, tenon_str_trim(line)) || tenon_str_starts_with(part.type, "text/") ||
            tenon_str_starts_with(part.type, "multipart/") ||
            tenon_str_starts_with(part.type, "message/"))
            continue;
        tenon_arena scratch = TENON_ARENA_INIT;
        tenon_conversion inner = *mail;
        inner.arena = &scratch;
        const char *name = name_of(&scratch, &part);
        tenon_str text = {0};
        tenon_error fault;
        status = read_attachment(&text, &inner, &part, name, &fault);
        tenon_buf_printf(out, "\nThe attached file \"%s\"%s\n", name,
                         status == TENON_OK ? ":\n" : " is left out.");
        if (status == TENON_OK) {
            tenon_buf_add(out, text);
            status = tenon_buf_check(out, mail->name, err);
        } else if (status == TENON_ERR_INPUT) {
            if (!mail->left_out)
                mail->left_out = tenon_arena_copy(mail->arena, tenon_str_of(fault.message)).ptr;
            status = TENON_OK;
        } else {
            tenon_error_set(err, status, "%s", fault.message);
        }
        tenon_arena_release(&scratch);
    }
    return status;
}

tenon_status tenon_mail_to_text(tenon_str *out, tenon_conversion *mail, tenon_error *err)
{
    tenon_buf text = TENON_BUF(mail->config->limits.input_bytes);
    bool has_body = false;
    mail->bytes = tenon_str_without_bom(mail->bytes);
    tenon_status status = add_shown_parts(&has_body, &text, mail, "text/plain:text/html", err);
    /* Some senders leave the plain form of a message blank. */
    if (status == TENON_OK && !has_body) {
        tenon_buf_truncate(&text, 0);
        status = add_shown_parts(&has_body, &text, mail, "text/html:text/plain", err);
    }
    if (status == TENON_OK)
        status = add_attachments(&text, mail, err);
    if (status == TENON_OK)
        status = tenon_buf_check(&text, mail->name, err);
    if (status == TENON_OK)
        *out = tenon_buf_finish(&text, mail->arena);
    tenon_buf_release(&text);
    return status == TENON_OK ? tenon_arena_check(mail->arena, err) : status;
}
