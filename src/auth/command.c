/* glibc declares the actions that change folder and close descriptors only with this. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include "auth/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buf.h"
#include "net/clock.h"
#include "net/flag.h"

#ifndef __GLIBC__
extern char **environ;
#endif

enum {
    TIMEOUT_SECONDS = 30,
    EXIT_POLL_MS = 10,
};

typedef struct word_list {
    const char **items;
    size_t count;
    size_t capacity;
} word_list;

static void add_word(tenon_arena *arena, word_list *words, tenon_str word)
{
    const char **slot = TENON_PUSH(arena, words);
    if (slot)
        *slot = tenon_arena_copy(arena, word).ptr;
}

/* Quotes and backslashes work as in a shell. This gives NULL if a quote is left open. */
static const char *take_word(tenon_buf *word, const char *text)
{
    char quote = 0;
    for (; *text && (quote || !strchr(" \t\r\n", *text)); text++) {
        bool escapes = *text == '\\' && text[1] &&
                       (!quote || (quote == '"' && (text[1] == '"' || text[1] == '\\')));
        if (escapes)
            tenon_buf_putc(word, *++text);
        else if (*text == quote)
            quote = 0;
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else
            tenon_buf_putc(word, *text);
    }
    return quote ? NULL : text;
}

static tenon_status split(word_list *words, tenon_arena *arena, const char *text,
                          const char *setting, tenon_error *err)
{
    while (*(text += strspn(text, " \t\r\n"))) {
        if (strspn(text, "|&;<>") == strcspn(text, " \t\r\n"))
            return tenon_fail(err, TENON_ERR_CONFIG,
                              "%s runs with no shell, so \"%c\" would not work in it; put the "
                              "steps in a script, and name that",
                              setting, *text);
        tenon_buf word = TENON_BUF_INIT;
        text = take_word(&word, text);
        add_word(arena, words, tenon_buf_finish(&word, arena));
        if (!text)
            return tenon_fail(err, TENON_ERR_CONFIG, "%s has a quote that is not closed; close it",
                              setting);
    }
    return TENON_OK;
}

tenon_status tenon_command_read(tenon_command *out, tenon_arena *arena, const tenon_json *written,
                                const char *setting, tenon_error *err)
{
    word_list words = {0};
    word_list environment = {0};
    const char *text = tenon_json_cstr(written);
    tenon_status status = text ? split(&words, arena, text, setting, err) : TENON_OK;
    if (status != TENON_OK)
        return status;
    for (size_t i = 0; i < tenon_json_count(written); i++)
        add_word(arena, &words, tenon_json_text(tenon_json_at(written, i)));
    for (char **variable = environ; variable && *variable; variable++)
        add_word(arena, &environment, tenon_str_of(*variable));
    if (!TENON_PUSH(arena, &words) || !TENON_PUSH(arena, &environment) || arena->failed)
        return tenon_fail_nomem(err);
    if (!words.items[0] || !words.items[0][0])
        return tenon_fail(err, TENON_ERR_CONFIG, "%s is empty; name a program", setting);
    *out = (tenon_command){.words = words.items, .environment = environment.items};
    return TENON_OK;
}

static int plan_descriptors(posix_spawn_file_actions_t *actions, int output, const char *folder)
{
    int cause = posix_spawn_file_actions_adddup2(actions, output, STDOUT_FILENO);
    /* Standard input may be the request's, and what it prints on stderr may hold secrets. */
    if (cause == 0)
        cause = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (cause == 0)
        cause = posix_spawn_file_actions_addopen(actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (cause == 0 && folder)
        cause = posix_spawn_file_actions_addchdir_np(actions, folder);
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 34
    /* libcurl's sockets are not closed on exec. */
    if (cause == 0)
        cause = posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1);
#endif
    return cause;
}

/* The child leads a process group, so that a timeout ends its children too. Gives 0 or an errno. */
static int start(pid_t *child, const tenon_command *command, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause != 0)
        return cause;
    cause = posix_spawnattr_init(&attributes);
    if (cause == 0) {
        sigemptyset(&signals);
        posix_spawnattr_setsigmask(&attributes, &signals);
        sigaddset(&signals, SIGPIPE);
        posix_spawnattr_setsigdefault(&attributes, &signals);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                  POSIX_SPAWN_SETPGROUP);
        cause = plan_descriptors(&actions, output, command->folder);
        if (cause == 0)
            cause =
                posix_spawnp(child, command->words[0], &actions, &attributes,
                             (char *const *)command->words, (char *const *)command->environment);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

/* Read what is there. This gives false at the end of the output. */
static bool read_ready(tenon_buf *out, int descriptor)
{
    char piece[4096];
    ssize_t count = -1;
    while (out->status == TENON_OK && (count = read(descriptor, piece, sizeof piece)) > 0)
        tenon_buf_add(out, (tenon_str){piece, (size_t)count});
    return count != 0;
}

/* Whether the child ended by itself. It waits for that and not for the end of the output, which an
 * agent that the child started may hold open. */
static bool collect(tenon_buf *out, int *status, pid_t child, int output, int stop)
{
    int64_t deadline_ms = tenon_clock_steady_ms() + (int64_t)TIMEOUT_SECONDS * 1000;
    struct pollfd watched[] = {{.fd = output, .events = POLLIN}, {.fd = stop, .events = POLLIN}};
    while (out->status == TENON_OK && !watched[1].revents &&
           tenon_clock_steady_ms() < deadline_ms) {
        /* This fails if the host program reaps children itself. The output alone then counts. */
        bool ended = waitpid(child, status, WNOHANG) != 0;
        if (!read_ready(out, output))
            watched[0].fd = -1;
        if (ended)
            return true;
        poll(watched, TENON_COUNT(watched), EXIT_POLL_MS);
    }
    kill(-child, SIGKILL);
    waitpid(child, status, 0);
    return false;
}

static tenon_status judge(tenon_fetch *fetch, const char *program, const tenon_buf *printed,
                          bool ended, int status)
{
    if (printed->status == TENON_ERR_LIMIT)
        return tenon_fetch_fail(fetch, "%s printed over %d KiB; make it print only the credentials",
                                program, TENON_CREDENTIAL_BYTES >> 10);
    if (!ended)
        return tenon_fetch_fail(fetch,
                                "%s did not finish in %d s; run it by hand, since it may be "
                                "waiting for you to sign in",
                                program, TIMEOUT_SECONDS);
    if (status == 0)
        return TENON_OK;
    return tenon_fetch_fail(fetch, "%s %s %d; run it by hand to see why, and sign in if it asks",
                            program, WIFEXITED(status) ? "exited with status" : "died of signal",
                            WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

tenon_status tenon_command_run(tenon_str *out, tenon_fetch *fetch, const tenon_command *command)
{
    const char *program = command->words[0];
    tenon_flag ends;
    tenon_status result = tenon_flag_open(&ends, fetch->err);
    if (result != TENON_OK)
        return result;
    fcntl(ends.write_end, F_SETFL, 0); /* programs expect their output to block */
    pid_t child = 0;
    int status = 0;
    int cause = start(&child, command, ends.write_end);
    tenon_buf printed = TENON_BUF(TENON_CREDENTIAL_BYTES);
    close(ends.write_end);
    if (cause == 0) {
        bool ended = collect(&printed, &status, child, ends.read_end, fetch->stop);
        result = judge(fetch, program, &printed, ended, status);
    } else {
        result = tenon_fetch_fail(fetch, "cannot run %s: %s; install it, or give its full path",
                                  tenon_missing_name(program), strerror(cause));
    }
    close(ends.read_end);
    if (result == TENON_OK)
        *out = tenon_buf_finish(&printed, fetch->arena);
    tenon_buf_release(&printed);
    return result;
}
