#include "telemetry/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "json/writer.h"

enum {
    LINE_FORMAT = 1
};

/* Gives an errno, or 0. */
static int append(const char *path, tenon_str line)
{
    /* Opening a pipe that has no reader would otherwise wait for ever. */
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
    if (file < 0)
        return errno;
    fcntl(file, F_SETFL, O_APPEND);
    ssize_t written = write(file, line.ptr, line.len);
    int cause = written < 0 ? errno : (size_t)written < line.len ? ENOSPC : 0;
    close(file);
    return cause;
}

tenon_status tenon_log_file_append(const char *path, const tenon_log_row *row, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_buf text = TENON_BUF_INIT;
    tenon_json json = tenon_log_row_json(&arena, row);
    tenon_json_set(&arena, &json, "format", tenon_json_integer(&arena, LINE_FORMAT));
    tenon_json_write(&text, &json);
    tenon_buf_putc(&text, '\n');
    tenon_str line = tenon_buf_finish(&text, &arena);
    int cause = arena.failed ? ENOMEM : append(path, line);
    tenon_arena_release(&arena);
    if (cause)
        return tenon_fail(err, TENON_ERR_IO, "cannot write to %s, which TENON_LOG names: %s", path,
                          strerror(cause));
    return TENON_OK;
}
