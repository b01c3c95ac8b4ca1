#include "config/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024,
    FRAMING = 4, /* a BOM and a carriage return, which do not count toward the limit */
};

tenon_status tenon_lines_open(tenon_lines *out, const char *path, size_t limit, tenon_error *err)
{
    bool standard = strcmp(path, "-") == 0;
    *out = (tenon_lines){.name = standard ? "stdin" : path,
                         .limit = limit,
                         .descriptor = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC),
                         .held = TENON_BUF_INIT};
    if (out->descriptor < 0)
        return tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", path, strerror(errno));
    return TENON_OK;
}

static tenon_status read_more(tenon_lines *lines, tenon_error *err)
{
    if (lines->start > 0)
        tenon_buf_consume(&lines->held, lines->start);
    lines->searched -= lines->start;
    lines->start = 0;
    char *room = tenon_buf_reserve(&lines->held, READ_SIZE);
    if (!room)
        return tenon_buf_check(&lines->held, lines->name, err);
    ssize_t count = read(lines->descriptor, room, READ_SIZE);
    if (count < 0 && errno != EINTR)
        return tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", lines->name, strerror(errno));
    tenon_buf_commit(&lines->held, count > 0 ? (size_t)count : 0);
    lines->ended = count == 0;
    return TENON_OK;
}

/* Takes the text up to the next newline or the end of the file. It stops early, with `*whole`
 * false, once that is surely too long. */
static tenon_status take_line(tenon_str *out, bool *whole, tenon_lines *lines, tenon_error *err)
{
    for (;;) {
        tenon_str held = tenon_buf_str(&lines->held);
        const char *newline = memchr(held.ptr + lines->searched, '\n', held.len - lines->searched);
        lines->searched = newline ? (size_t)(newline - held.ptr) : held.len;
        *out = (tenon_str){held.ptr + lines->start, lines->searched - lines->start};
        *whole = newline || lines->ended;
        if (*whole || out->len > lines->limit + FRAMING) {
            lines->searched += newline != NULL;
            lines->start = lines->searched;
            return TENON_OK;
        }
        tenon_status status = read_more(lines, err);
        if (status != TENON_OK)
            return status;
    }
}

tenon_status tenon_lines_next(tenon_str *out, tenon_lines *lines, tenon_error *err)
{
    *out = TENON_STR("");
    while (!lines->ended || lines->start < lines->held.len) {
        tenon_str line;
        bool whole;
        tenon_status status = take_line(&line, &whole, lines, err);
        if (status != TENON_OK)
            return status;
        bool skipped = lines->skipping;
        lines->skipping = !whole;
        if (skipped)
            continue;
        if (lines->number++ == 0 &&
            (tenon_str_starts_with(line, "\xFF\xFE") || tenon_str_starts_with(line, "\xFE\xFF")))
            return tenon_fail(err, TENON_ERR_INPUT, "%s is UTF-16; save it as UTF-8", lines->name);
        line = tenon_str_without_bom(line);
        if (line.len > 0 && line.ptr[line.len - 1] == '\r')
            line.len--;
        if (line.len > lines->limit)
            return tenon_fail(err, TENON_ERR_LIMIT,
                              "%s:%zu: the line is longer than limits.input_bytes (%zu bytes)",
                              lines->name, lines->number, lines->limit);
        if (tenon_str_trim(line).len > 0) {
            *out = line;
            break;
        }
    }
    return TENON_OK;
}

bool tenon_lines_may_wait(const tenon_lines *lines)
{
    tenon_str rest = tenon_str_skip(tenon_buf_str(&lines->held), lines->start);
    size_t blank = strspn(rest.ptr, " \t\r\n");
    return !lines->ended && !memchr(rest.ptr + blank, '\n', rest.len - blank);
}

void tenon_lines_close(tenon_lines *lines)
{
    if (lines->descriptor != STDIN_FILENO)
        close(lines->descriptor);
    tenon_buf_release(&lines->held);
}
