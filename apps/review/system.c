#include "review/system.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    LARGEST_INPUT_MIB = 64
};

static bool read_all(tenon_str *out, review_context *context, int descriptor, const char *name)
{
    char piece[1 << 16];
    tenon_buf bytes = TENON_BUF((size_t)LARGEST_INPUT_MIB << 20);
    ssize_t count = 0;
    while (bytes.status == TENON_OK && (count = read(descriptor, piece, sizeof piece)) > 0)
        tenon_buf_add(&bytes, (tenon_str){piece, (size_t)count});
    int cause = errno;
    if (count >= 0 && bytes.status != TENON_ERR_LIMIT) {
        *out = tenon_buf_finish(&bytes, &context->arena);
        review_check_memory(&context->arena);
        return true;
    }
    tenon_buf_release(&bytes);
    if (count < 0)
        return review_fail(context, "cannot read %s: %s", name, strerror(cause));
    return review_fail(context, "%s is over the limit of %d MiB", name, LARGEST_INPUT_MIB);
}

bool review_read_file(tenon_str *out, review_context *context, const char *path)
{
    if (strcmp(path, "-") == 0)
        return read_all(out, context, STDIN_FILENO, "standard input");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return review_fail(context, "cannot read %s: %s", path, strerror(errno));
    bool done = read_all(out, context, descriptor, path);
    close(descriptor);
    return done;
}

bool review_check_line_ends(review_context *context, const char *name, tenon_str bytes)
{
    return memchr(bytes.ptr, '\n', bytes.len) || !memchr(bytes.ptr, '\r', bytes.len) ||
           review_fail(context, "%s has lines that end in CR alone; save it with LF or CRLF", name);
}

/* `streams` are its stdin, stdout and stderr, with -1 for none. Gives 0 or an errno value. */
static int start(pid_t *child, const char *const *argv, const int streams[3])
{
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause != 0)
        return cause;
    for (int i = 0; cause == 0 && i < 3; i++)
        cause = streams[i] < 0
                    ? posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0)
                    : posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (cause == 0)
        cause = posix_spawnp(child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static int wait_for(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

bool review_run_program(review_program_result *out, review_context *context,
                        const char *const *argv)
{
    /* A file, so that a program that prints a lot on stderr cannot block. */
    FILE *error_file = tmpfile();
    int ends[2];
    if (!error_file || pipe(ends) != 0) {
        int cause = errno;
        if (error_file)
            fclose(error_file);
        return review_fail(context, "cannot run %s: %s", argv[0], strerror(cause));
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    pid_t child;
    int cause = start(&child, argv, (int[]){-1, ends[1], fileno(error_file)});
    close(ends[1]);
    const char *name = tenon_arena_printf(&context->arena, "the output of %s", argv[0]);
    bool done = cause == 0 ? read_all(&out->output, context, ends[0], name)
                           : review_fail(context, "cannot run %s: %s; is it installed and on PATH?",
                                         argv[0], strerror(cause));
    close(ends[0]);
    out->code = cause == 0 ? wait_for(child) : -1;
    tenon_str output = tenon_str_of("");
    rewind(error_file);
    done = done && read_all(&output, context, fileno(error_file), name);
    out->error_output = output.ptr;
    fclose(error_file);
    return done;
}

bool review_feed_program(const char *const *argv, const char *input)
{
    FILE *file = tmpfile();
    pid_t child;
    if (!file)
        return false;
    bool done = fputs(input, file) >= 0 && fseek(file, 0, SEEK_SET) == 0 &&
                start(&child, argv, (int[]){fileno(file), -1, -1}) == 0 && wait_for(child) == 0;
    fclose(file);
    return done;
}

bool review_confirm(const char *question)
{
    char answer[256];
    if (!isatty(STDIN_FILENO))
        return false;
    fprintf(stderr, "%s [y/N] ", question);
    return fgets(answer, sizeof answer, stdin) &&
           (strcasecmp(answer, "y\n") == 0 || strcasecmp(answer, "yes\n") == 0);
}
