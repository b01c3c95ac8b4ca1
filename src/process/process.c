/* glibc declares files in memory, a child's limits and some spawn actions only with this. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include "process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buf.h"
#include "net/clock.h"
#include "net/flag.h"

#ifndef __GLIBC__
extern char **environ;
#endif

enum {
    EXIT_POLL_MS = 10,
    ERROR_BYTES = 64 << 10,
    SCRIPT_FILENO = 3,
    STREAMS = 4,
};

typedef struct child_state {
    const tenon_process *process;
    pid_t id;
    int streams[STREAMS]; /* the child's, with -1 for /dev/null */
    int pipe;             /* from which its output is read, unless that is a file; else -1 */
    tenon_buf output;
} child_state;

/* A file with no name, so that nothing is left behind. It gives -1 and sets errno on failure. */
static int open_nameless_file(void)
{
#ifdef __linux__
    return memfd_create("tenon", MFD_CLOEXEC);
#else
    FILE *file = tmpfile();
    int descriptor = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
    if (file)
        fclose(file);
    return descriptor;
#endif
}

static bool open_input(int *out, tenon_str bytes)
{
    *out = open_nameless_file();
    for (size_t done = 0; *out >= 0 && done < bytes.len;) {
        ssize_t count = pwrite(*out, bytes.ptr + done, bytes.len - done, (off_t)done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return *out >= 0;
}

static bool open_streams(child_state *child)
{
    const tenon_process *process = child->process;
    if (process->input.len > 0 && !open_input(&child->streams[STDIN_FILENO], process->input))
        return false;
    if (process->keeps_errors && !open_input(&child->streams[STDERR_FILENO], (tenon_str){0}))
        return false;
    if (process->script.len > 0 && !open_input(&child->streams[SCRIPT_FILENO], process->script))
        return false;
    if (process->seeks_output)
        return open_input(&child->streams[STDOUT_FILENO], (tenon_str){0});
    tenon_flag ends;
    if (tenon_flag_open(&ends, NULL) != TENON_OK)
        return false;
    fcntl(ends.write_end, F_SETFL, 0); /* programs expect their output to block */
    child->streams[STDOUT_FILENO] = ends.write_end;
    child->pipe = ends.read_end;
    return true;
}

static int plan_descriptors(posix_spawn_file_actions_t *actions, const child_state *child)
{
    int cause = 0;
    int count = child->streams[SCRIPT_FILENO] < 0 ? SCRIPT_FILENO : STREAMS;
    for (int i = 0; cause == 0 && i < count; i++)
        cause = child->streams[i] < 0
                    ? posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0)
                    : posix_spawn_file_actions_adddup2(actions, child->streams[i], i);
    if (cause == 0 && child->process->command.folder)
        cause = posix_spawn_file_actions_addchdir_np(actions, child->process->command.folder);
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 34
    /* libcurl's sockets are not closed on exec. */
    if (cause == 0)
        cause = posix_spawn_file_actions_addclosefrom_np(actions, count);
#endif
    return cause;
}

/* The child leads a process group, so that a timeout ends its children too. Gives 0 or an errno. */
static int start(child_state *child)
{
    const tenon_command *command = &child->process->command;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause != 0)
        return cause;
    cause = posix_spawnattr_init(&attributes);
    if (cause == 0) {
        int group = child->process->in_foreground ? 0 : POSIX_SPAWN_SETPGROUP;
        sigemptyset(&signals);
        posix_spawnattr_setsigmask(&attributes, &signals);
        sigaddset(&signals, SIGPIPE);
        posix_spawnattr_setsigdefault(&attributes, &signals);
        posix_spawnattr_setflags(&attributes,
                                 (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | group));
        cause = plan_descriptors(&actions, child);
        if (cause == 0)
            cause = posix_spawnp(
                &child->id, command->words[0], &actions, &attributes, (char *const *)command->words,
                command->environment ? (char *const *)command->environment : environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static void limit_memory(const child_state *child)
{
#ifdef __linux__
    const struct rlimit most = {child->process->memory_limit, child->process->memory_limit};
    if (most.rlim_max > 0)
        prlimit(child->id, RLIMIT_DATA, &most, NULL);
#else
    (void)child;
#endif
}

/* Read what is there. This gives false at the end of the output. */
static bool read_ready(tenon_buf *out, int descriptor)
{
    char piece[16 << 10];
    ssize_t count = -1;
    while (out->status == TENON_OK && (count = read(descriptor, piece, sizeof piece)) > 0)
        tenon_buf_add(out, (tenon_str){piece, (size_t)count});
    return count != 0;
}

static size_t size_of(int descriptor)
{
    struct stat info;
    return descriptor >= 0 && fstat(descriptor, &info) == 0 ? (size_t)info.st_size : 0;
}

/* At most the last `limit` bytes of a file that the child wrote. */
static void read_file(tenon_buf *out, int descriptor, size_t limit)
{
    size_t size = size_of(descriptor);
    if (size > 0 && lseek(descriptor, size > limit ? (off_t)(size - limit) : 0, SEEK_SET) >= 0)
        read_ready(out, descriptor);
}

static bool printed_too_much(const child_state *child)
{
    size_t limit = child->process->output_limit;
    return child->output.status != TENON_OK || size_of(child->streams[STDOUT_FILENO]) > limit ||
           size_of(child->streams[STDERR_FILENO]) > limit + ERROR_BYTES;
}

/* Whether the child ended by itself. It waits for that and not for the end of the output, which an
 * agent that the child started may hold open. */
static bool collect(int *status, child_state *child)
{
    const tenon_process *process = child->process;
    int64_t deadline_ms =
        process->timeout_ms > 0 ? tenon_clock_steady_ms() + process->timeout_ms : INT64_MAX;
    struct pollfd watched[] = {{.fd = child->pipe, .events = POLLIN},
                               {.fd = process->stop ? *process->stop : -1, .events = POLLIN}};
    int pause_ms = EXIT_POLL_MS;
    while (!printed_too_much(child) && !watched[1].revents &&
           tenon_clock_steady_ms() < deadline_ms) {
        /* This fails if the host program reaps children itself. The output alone then counts. */
        bool ended = waitpid(child->id, status, WNOHANG) != 0;
        /* The exit usually follows the end of the output at once. */
        if (watched[0].fd >= 0 && !read_ready(&child->output, child->pipe)) {
            watched[0].fd = -1;
            pause_ms = 0;
        }
        if (ended)
            return true;
        pause_ms += pause_ms < EXIT_POLL_MS;
        poll(watched, TENON_COUNT(watched), pause_ms);
    }
    kill(process->in_foreground ? child->id : -child->id, SIGKILL);
    waitpid(child->id, status, 0);
    return false;
}

static tenon_process_result follow(child_state *child)
{
    int status = 0;
    limit_memory(child);
    if (child->pipe >= 0) {
        close(child->streams[STDOUT_FILENO]);
        child->streams[STDOUT_FILENO] = -1;
    }
    bool ended = collect(&status, child);
    if (printed_too_much(child))
        return (tenon_process_result){.end = TENON_PROCESS_PRINTED_TOO_MUCH};
    if (!ended)
        return (tenon_process_result){.end = TENON_PROCESS_TIMED_OUT};
    read_file(&child->output, child->streams[STDOUT_FILENO], SIZE_MAX);
    if (WIFEXITED(status))
        return (tenon_process_result){.end = TENON_PROCESS_EXITED, .code = WEXITSTATUS(status)};
    return (tenon_process_result){.end = TENON_PROCESS_SIGNALLED, .code = WTERMSIG(status)};
}

tenon_process_result tenon_process_run(tenon_arena *arena, const tenon_process *process)
{
    child_state child = {.process = process,
                         .streams = {-1, -1, -1, -1},
                         .pipe = -1,
                         .output = TENON_BUF(process->output_limit)};
    tenon_process_result result = {.end = TENON_PROCESS_NOT_STARTED};
    result.code = open_streams(&child) ? start(&child) : errno;
    if (child.id > 0 && result.code == 0)
        result = follow(&child);
    if (child.output.status == TENON_ERR_LIMIT)
        tenon_buf_release(&child.output);
    result.output = tenon_buf_finish(&child.output, arena);
    tenon_buf errors = TENON_BUF_INIT;
    read_file(&errors, child.streams[STDERR_FILENO], ERROR_BYTES);
    result.errors = tenon_buf_finish(&errors, arena);
    for (int i = 0; i < STREAMS; i++) {
        if (child.streams[i] >= 0)
            close(child.streams[i]);
    }
    if (child.pipe >= 0)
        close(child.pipe);
    return result;
}
