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

static bool read_all(review_text *out, review_pool *pool, int descriptor, const char *name)
{
    const size_t limit = (size_t)LARGEST_INPUT_MIB << 20;
    char piece[1 << 16];
    review_draft draft;
    FILE *stream = review_draft_open(&draft);
    size_t total = 0;
    ssize_t count = 0;
    while (total <= limit && (count = read(descriptor, piece, sizeof piece)) > 0) {
        fwrite(piece, 1, (size_t)count, stream);
        total += (size_t)count;
    }
    int cause = errno;
    *out = (review_text){review_draft_close(&draft, pool), total};
    if (count < 0)
        return review_fail(pool, "cannot read %s: %s", name, strerror(cause));
    return total <= limit ||
           review_fail(pool, "%s is over the limit of %d MiB", name, LARGEST_INPUT_MIB);
}

bool review_read_file(review_text *out, review_pool *pool, const char *path)
{
    if (strcmp(path, "-") == 0)
        return read_all(out, pool, STDIN_FILENO, "standard input");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return review_fail(pool, "cannot read %s: %s", path, strerror(errno));
    bool done = read_all(out, pool, descriptor, path);
    close(descriptor);
    return done;
}

bool review_check_line_ends(review_pool *pool, const char *name, review_text bytes)
{
    return memchr(bytes.ptr, '\n', bytes.len) || !memchr(bytes.ptr, '\r', bytes.len) ||
           review_fail(pool, "%s has lines that end in CR alone; save it with LF or CRLF", name);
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

bool review_run_program(review_finished *out, review_pool *pool, const char *const *argv)
{
    /* A file, so that a program with much to say on stderr cannot block. */
    FILE *complaints = tmpfile();
    int ends[2];
    if (!complaints || pipe(ends) != 0) {
        int cause = errno;
        if (complaints)
            fclose(complaints);
        return review_fail(pool, "cannot run %s: %s", argv[0], strerror(cause));
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    pid_t child;
    int cause = start(&child, argv, (int[]){-1, ends[1], fileno(complaints)});
    close(ends[1]);
    const char *name = review_format(pool, "the output of %s", argv[0]);
    bool done = cause == 0 ? read_all(&out->output, pool, ends[0], name)
                           : review_fail(pool, "cannot run %s: %s; is it installed and on PATH?",
                                         argv[0], strerror(cause));
    close(ends[0]);
    out->code = cause == 0 ? wait_for(child) : -1;
    review_text said = review_text_of("");
    rewind(complaints);
    done = done && read_all(&said, pool, fileno(complaints), name);
    out->complaint = said.ptr;
    fclose(complaints);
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
