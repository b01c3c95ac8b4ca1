#include "review/system.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/process.h"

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

bool review_replace_file(review_context *context, const char *path, tenon_str content)
{
    const char *slash = strrchr(path, '/');
    const char *draft = tenon_arena_printf(&context->arena, "%s.%ld.tmp", path, (long)getpid());
    if (slash)
        mkdir(tenon_arena_printf(&context->arena, "%.*s", (int)(slash - path), path), 0777);
    FILE *file = fopen(draft, "wx");
    bool written = file && fwrite(content.ptr, 1, content.len, file) == content.len;
    if (file && fclose(file) == 0 && written && rename(draft, path) == 0)
        return true;
    int cause = errno;
    unlink(draft);
    return review_fail(context, "cannot write %s: %s", path, strerror(cause));
}

static tenon_process process_of(const char *const *argv)
{
    return (tenon_process){.command.words = argv,
                           .output_limit = (size_t)LARGEST_INPUT_MIB << 20,
                           .keeps_errors = true,
                           .in_foreground = true};
}

bool review_run_program(review_program_result *out, review_context *context,
                        const char *const *argv)
{
    const tenon_process process = process_of(argv);
    tenon_process_result result = tenon_process_run(&context->arena, &process);
    review_check_memory(&context->arena);
    *out = (review_program_result){.code = result.end == TENON_PROCESS_EXITED ? result.code : -1,
                                   .output = result.output,
                                   .error_output = result.errors.ptr};
    if (result.end == TENON_PROCESS_NOT_STARTED)
        return review_fail(context, "cannot run %s: %s; is it installed and on PATH?", argv[0],
                           strerror(result.code));
    return result.end != TENON_PROCESS_PRINTED_TOO_MUCH ||
           review_fail(context, "the output of %s is over the limit of %d MiB", argv[0],
                       LARGEST_INPUT_MIB);
}

bool review_feed_program(const char *const *argv, const char *input)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_process process = process_of(argv);
    process.input = tenon_str_of(input);
    /* A clipboard program leaves a child behind, which a closed pipe could end. */
    process.seeks_output = true;
    tenon_process_result result = tenon_process_run(&arena, &process);
    tenon_arena_release(&arena);
    return tenon_process_succeeded(&result);
}

/* Git gives a hook no input. A hook manager that captures stderr would hide the question, so that
 * must be the terminal of this job, with the job in the foreground. */
bool review_can_ask(void)
{
    return isatty(STDIN_FILENO) || (!*review_getenv("CI") && tcgetpgrp(STDERR_FILENO) == getpgrp());
}

bool review_confirm(const char *question)
{
    char answer[256];
    FILE *in = isatty(STDIN_FILENO) ? stdin : review_can_ask() ? fopen("/dev/tty", "r") : NULL;
    if (!in)
        return false;
    fprintf(stderr, "%s [y/N] ", question);
    bool agreed = fgets(answer, sizeof answer, in) &&
                  (strcasecmp(answer, "y\n") == 0 || strcasecmp(answer, "yes\n") == 0);
    if (in != stdin)
        fclose(in);
    return agreed;
}
