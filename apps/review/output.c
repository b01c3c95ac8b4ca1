#include "review/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool choose_color(review_output *out, review_pool *pool, const char *when)
{
    bool refused = *review_text_of(getenv("NO_COLOR")).ptr ||
                   *review_text_of(getenv("COMMITBRIEF_NO_COLOR")).ptr;
    if (!when || strcmp(when, "auto") == 0)
        out->color = !refused && !out->path && review_is_terminal(stdout);
    else if (strcmp(when, "always") == 0)
        out->color = !refused;
    else if (strcmp(when, "never") != 0)
        return review_fail(pool, "--color takes auto, always or never, not \"%s\"", when);
    return true;
}

bool review_output_choose(review_output *out, review_pool *pool, const review_options *options)
{
    static const char *const names[] = {
        [REVIEW_CARDS] = "cards", [REVIEW_MARKDOWN] = "markdown", [REVIEW_JSON] = "json",
        [REVIEW_SARIF] = "sarif", [REVIEW_GITHUB] = "github",
    };
    *out = (review_output){.verbose = options->verbose};
    if (options->output && strcmp(options->output, "-") != 0)
        out->path = options->output;
    if (!choose_color(out, pool, options->color))
        return false;
    out->form = out->color ? REVIEW_CARDS : REVIEW_MARKDOWN;
    for (size_t i = 0; options->format && i < REVIEW_COUNT(names); i++) {
        if (strcmp(options->format, names[i]) == 0) {
            out->form = (review_form)i;
            return true;
        }
    }
    return !options->format ||
           review_fail(pool, "--format takes cards, markdown, json, sarif or github, not \"%s\"",
                       options->format);
}

static bool fail_to_write(const review_output *output, review_pool *pool)
{
    return review_fail(pool, "cannot write %s: %s", output->path, strerror(errno));
}

bool review_output_try(const review_output *output, review_pool *pool)
{
    if (!output->path)
        return true;
    struct stat info;
    bool existed = lstat(output->path, &info) == 0;
    if (existed && S_ISFIFO(info.st_mode))
        return true; /* closing it would end its reader */
    int descriptor = open(output->path, O_WRONLY | O_CREAT, 0666);
    if (descriptor < 0)
        return fail_to_write(output, pool);
    close(descriptor);
    if (!existed)
        unlink(output->path);
    return true;
}

static void write_form(FILE *out, const review_output *output, review_pool *pool,
                       const review_report *report, const review_template *template)
{
    if (output->form == REVIEW_JSON)
        review_write_envelope(out, pool, report);
    else if (output->form == REVIEW_SARIF)
        review_write_sarif(out, pool, report);
    else if (report->parts == 0)
        return; /* the note on stderr says it all */
    else if (output->form == REVIEW_GITHUB)
        review_write_github(out, pool, report);
    else if (output->form == REVIEW_CARDS)
        review_write_cards(out, pool, report, output->color);
    else
        review_write_markdown(out, pool, report, template);
    fflush(out);
    if (output->verbose && report->parts > 0)
        review_write_footer(output->form == REVIEW_MARKDOWN ? out : stderr, pool, report);
}

bool review_output_write(const review_output *output, review_pool *pool,
                         const review_report *report, const review_template *template)
{
    FILE *out = output->path ? fopen(output->path, "w") : stdout;
    if (!out)
        return fail_to_write(output, pool);
    write_form(out, output, pool, report, template);
    if (!output->path) {
        fflush(out); /* the program checks it before it ends */
        return true;
    }
    bool failed = ferror(out);
    return (fclose(out) == 0 && !failed) || fail_to_write(output, pool);
}
