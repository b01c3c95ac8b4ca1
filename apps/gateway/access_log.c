#include "gateway/access_log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/notice.h"
#include "gateway/periodic.h"
#include "net/clock.h"
#include "store/table.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    FLUSH_MS = 50,
    WAITING_BYTES = 2 << 20,
    STALLED_MS = 1000, /* a pipe that takes nothing for this long loses the lines */
    LONGEST_PATH = 256,
    LONGEST_DETAIL = 512,
};

struct gw_access_log {
    const char *path;
    gw_periodic thread;
    atomic_size_t dropped;
    tenon_buf writing; /* this and the next are the thread's */
    bool failing;

    pthread_mutex_t lock; /* guards the rest */
    tenon_buf waiting;
};

/* The file is opened for each batch of lines, so it can be rotated without a signal. */
static int open_file(const char *path)
{
    if (strcmp(path, "-") == 0)
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
}

/* A pipe takes PIPE_BUF bytes in one piece, so another writer cannot split a line. */
static size_t whole_lines(tenon_str lines)
{
    size_t most = lines.len < PIPE_BUF ? lines.len : PIPE_BUF;
    size_t len = most;
    while (len > 0 && lines.ptr[len - 1] != '\n')
        len--;
    return len > 0 ? len : most;
}

/* Removes what it has written from `lines`. Gives an errno, or 0. */
static int write_lines(const char *path, tenon_str *lines)
{
    struct pollfd file = {.fd = open_file(path), .events = POLLOUT};
    if (file.fd < 0)
        return errno;
    int cause = 0;
    while (!cause && lines->len > 0) {
        bool stalled = poll(&file, 1, STALLED_MS) == 0;
        ssize_t written = stalled ? -1 : write(file.fd, lines->ptr, whole_lines(*lines));
        if (written < 0)
            cause = stalled ? ETIMEDOUT : errno;
        else
            *lines = tenon_str_skip(*lines, (size_t)written);
    }
    close(file.fd);
    return cause;
}

static void flush(void *data)
{
    gw_access_log *log = data;
    tenon_buf empty = log->writing;
    pthread_mutex_lock(&log->lock);
    log->writing = log->waiting;
    log->waiting = empty;
    pthread_mutex_unlock(&log->lock);
    tenon_str lines = tenon_buf_str(&log->writing);
    if (lines.len == 0)
        return;
    int cause = write_lines(log->path, &lines);
    for (size_t i = 0; i < lines.len; i++)
        log->dropped += lines.ptr[i] == '\n';
    if (cause && !log->failing)
        gw_notice("warning: the access log is losing lines: cannot write to %s: %s", log->path,
                  strerror(cause));
    log->failing = cause != 0;
    tenon_buf_truncate(&log->writing, 0);
}

tenon_status gw_access_log_open(gw_access_log **out, const char *path, tenon_error *err)
{
    *out = NULL;
    int file = open_file(path);
    if (file < 0)
        return tenon_fail(err, TENON_ERR_USAGE, "cannot write to %s (--access-log): %s", path,
                          strerror(errno));
    close(file);
    gw_access_log *log = malloc(sizeof *log);
    if (!log)
        return tenon_fail_nomem(err);
    *log = (gw_access_log){.path = path,
                           .thread = {.work = flush, .data = log, .pause_ms = FLUSH_MS},
                           .writing = TENON_BUF_INIT,
                           .waiting = TENON_BUF_INIT,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    bool has_room = tenon_buf_reserve(&log->writing, WAITING_BYTES) &&
                    tenon_buf_reserve(&log->waiting, WAITING_BYTES);
    tenon_status status = has_room ? gw_periodic_start(&log->thread, err) : tenon_fail_nomem(err);
    if (status == TENON_OK)
        *out = log;
    else
        gw_access_log_close(log);
    return status;
}

void gw_access_log_close(gw_access_log *log)
{
    if (!log)
        return;
    gw_periodic_stop(&log->thread);
    flush(log);
    tenon_buf_release(&log->writing);
    tenon_buf_release(&log->waiting);
    pthread_mutex_destroy(&log->lock);
    free(log);
}

static tenon_json text_or_null(tenon_arena *arena, tenon_str text, size_t most)
{
    return text.len > 0 ? tenon_json_string(arena, tenon_str_clip(text, most)) : tenon_json_null();
}

/* The query and the headers are left out, because clients put secrets there. */
static tenon_json line_of(tenon_arena *arena, const gw_access *access)
{
    int64_t duration_ms = tenon_clock_steady_ms() - access->started_ms;
    return TENON_WHOLE_OBJECT(
        arena, {"time", tenon_store_table_time_json(arena, tenon_clock_unix_ms() - duration_ms)},
        {"request_id", tenon_json_literal(access->request_id)},
        {"client", tenon_json_literal(gw_address_text(arena, access->peer))},
        {"method", tenon_json_literal(access->head.method)},
        {"path", text_or_null(arena, access->head.path, LONGEST_PATH)},
        {"status", tenon_json_integer(arena, access->status)},
        {"bytes", tenon_json_integer(arena, (int64_t)access->response_bytes)},
        {"duration_ms", tenon_json_integer(arena, duration_ms)},
        {"tenant", text_or_null(arena, tenon_str_of(access->tenant), LONGEST_PATH)},
        {"contract", tenon_json_literal(access->contract)},
        {"error", tenon_json_literal(access->error_code)},
        {"detail", text_or_null(arena, tenon_str_of(access->detail), LONGEST_DETAIL)});
}

void gw_access_log_add(gw_access_log *log, const gw_access *access)
{
    /* A request that was refused for lack of memory must still be logged. */
    tenon_memory_account *previous = tenon_memory_enter(NULL);
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_json json = line_of(&scratch, access);
    tenon_str line = tenon_json_dump(&scratch, &json);
    pthread_mutex_lock(&log->lock);
    if (!scratch.failed && log->waiting.len + line.len < WAITING_BYTES) {
        tenon_buf_add(&log->waiting, line);
        tenon_buf_putc(&log->waiting, '\n');
    } else {
        log->dropped++;
    }
    pthread_mutex_unlock(&log->lock);
    tenon_arena_release(&scratch);
    tenon_memory_leave(previous);
}

size_t gw_access_log_dropped(const gw_access_log *log)
{
    return log ? log->dropped : 0;
}
