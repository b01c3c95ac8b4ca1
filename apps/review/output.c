#include "review/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool choose_color(review_output *out, review_context *context, const char *when)
{
    bool refused = *review_getenv("NO_COLOR") || *review_getenv("COMMITBRIEF_NO_COLOR");
    if (!when || strcmp(when, "auto") == 0)
        out->color = !refused && !out->path && review_is_terminal(stdout);
    else if (strcmp(when, "always") == 0)
        out->color = !refused;
    else if (strcmp(when, "never") != 0)
        return review_fail(context, "--color takes auto, always or never, not \"%s\"", when);
    return true;
}

bool review_output_choose(review_output *out, review_context *context,
                          const review_options *options)
{
    static const char *const names[] = {
        [REVIEW_CARDS] = "cards",   [REVIEW_MARKDOWN] = "markdown", [REVIEW_JSON] = "json",
        [REVIEW_SARIF] = "sarif",   [REVIEW_GITHUB] = "github",     [REVIEW_GITLAB] = "gitlab",
        [REVIEW_RDJSON] = "rdjson",
    };
    *out = (review_output){.verbose = options->verbose, .summary = options->summary};
    if (options->output && strcmp(options->output, "-") != 0)
        out->path = options->output;
    if (!choose_color(out, context, options->color))
        return false;
    out->form = out->color ? REVIEW_CARDS : REVIEW_MARKDOWN;
    for (size_t i = 0; options->format && i < TENON_COUNT(names); i++) {
        if (strcmp(options->format, names[i]) == 0) {
            out->form = (review_form)i;
            return true;
        }
    }
    return !options->format ||
           review_fail(
               context,
               "--format takes cards, markdown, json, sarif, github, gitlab or rdjson, not \"%s\"",
               options->format);
}

static bool fail_to_write(const char *path, review_context *context)
{
    return review_fail(context, "cannot write %s: %s", path, strerror(errno));
}

static bool try_path(const char *path, review_context *context)
{
    if (!path)
        return true;
    struct stat info;
    bool existed = lstat(path, &info) == 0;
    if (existed && S_ISFIFO(info.st_mode))
        return true; /* opening and closing a FIFO would end its reader's input */
    int descriptor = open(path, O_WRONLY | O_CREAT, 0666);
    if (descriptor < 0)
        return fail_to_write(path, context);
    close(descriptor);
    if (!existed)
        unlink(path);
    return true;
}

bool review_output_try(const review_output *output, review_context *context)
{
    return try_path(output->path, context) && try_path(output->summary, context);
}

static void write_form(FILE *out, const review_output *output, review_context *context,
                       const review_report *report, const review_template *template)
{
    if (output->form == REVIEW_JSON)
        review_write_envelope(out, &context->arena, report);
    else if (output->form == REVIEW_SARIF)
        review_write_sarif(out, &context->arena, report);
    else if (output->form == REVIEW_RDJSON)
        review_write_rdjson(out, &context->arena, report);
    else if (output->form == REVIEW_GITLAB)
        review_write_gitlab(out, &context->arena, report);
    else if (output->form == REVIEW_GITHUB)
        review_write_github(out, &context->arena, report);
    else if (report->parts == 0 && !report->stopped)
        return; /* there was nothing to review, as a note on stderr says */
    else if (output->form == REVIEW_CARDS)
        review_write_cards(out, &context->arena, report, output->color);
    else
        review_write_markdown(out, &context->arena, report, template);
    fflush(out);
    if (output->verbose && report->parts > 0)
        review_write_footer(output->form == REVIEW_MARKDOWN ? out : stderr, &context->arena,
                            report);
}

FILE *review_output_open(const review_output *output, const char *mode, review_context *context)
{
    FILE *out = output->path ? fopen(output->path, mode) : stdout;
    if (!out)
        fail_to_write(output->path, context);
    return out;
}

bool review_output_close(const review_output *output, FILE *out, review_context *context)
{
    review_check_memory(&context->arena);
    if (!output->path) {
        fflush(out); /* main() checks stdout for errors */
        return true;
    }
    bool failed = ferror(out);
    return (fclose(out) == 0 && !failed) || fail_to_write(output->path, context);
}

static bool is_for_people(const review_output *output)
{
    return output->form == REVIEW_CARDS || output->form == REVIEW_MARKDOWN;
}

bool review_output_shows_with_stderr(const review_output *output)
{
    struct stat out;
    struct stat errors;
    if (output->path || !(is_for_people(output) || output->form == REVIEW_GITHUB))
        return false;
    /* A job's log merges two pipes. */
    if (output->form == REVIEW_GITHUB && *review_getenv("GITHUB_ACTIONS"))
        return true;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           out.st_dev == errors.st_dev && out.st_ino == errors.st_ino;
}

bool review_output_write(const review_output *output, review_context *context,
                         const review_report *report, const review_template *template)
{
    const review_output summary = {.path = output->summary};
    bool stderr_says_it = report->stopped && is_for_people(output) && !output->path;
    if (!stderr_says_it) {
        FILE *out = review_output_open(output, "w", context);
        if (out)
            write_form(out, output, context, report, template);
        if (!out || !review_output_close(output, out, context))
            return false;
    }
    if (!summary.path)
        return true;
    FILE *out = review_output_open(&summary, "a", context);
    if (out)
        review_write_summary(out, &context->arena, report, template);
    return out && review_output_close(&summary, out, context);
}
