#include "review/review.h"

#include <strings.h>

#include "review/input.h"
#include "review/output.h"

enum {
    LONGEST_LANGUAGE = 40,
    MOST_FAILED_PARTS_SHOWN = 5,
};

typedef struct review {
    review_context context;
    const review_options *options;
    int fail_severity; /* the least severity that fails, or -1 */
    review_output output;
    review_input input;
    review_calls calls;
    review_report report;
} review;

#define notice(run, ...)                                                                           \
    review_notice(&(run)->context.arena, tenon_arena_printf(&(run)->context.arena, __VA_ARGS__))

static bool read_options(review *run)
{
    const char *level = run->options->fail_on ? run->options->fail_on : "";
    const char *language = run->options->language ? run->options->language : "en";
    bool is_off = !*level || strcasecmp(level, "none") == 0;
    run->fail_severity =
        is_off ? -1 : (int)review_severity_named(strcasecmp(level, "any") ? level : "info");
    run->report.language = language;
    if (run->fail_severity == REVIEW_SEVERITIES)
        return review_fail(
            &run->context,
            "--fail-on takes critical, high, medium, low, info, any or none, not \"%s\"", level);
    if (!*language || strlen(language) > LONGEST_LANGUAGE || strpbrk(language, "\r\n"))
        return review_fail(&run->context,
                           "--lang takes a language's code or name, such as en or pt-BR");
    return review_output_choose(&run->output, &run->context, run->options) &&
           review_output_try(&run->output, &run->context);
}

bool review_options_check(review_context *context, const review_options *options)
{
    review run = {.options = options};
    bool valid = read_options(&run) || review_fail(context, "%s", run.context.failure);
    review_context_release(&run.context);
    return valid;
}

static void print_left_out_files(review *run)
{
    const review_input *input = &run->input;
    if (input->ignored == 1)
        notice(run, "%s is ignored", input->first_ignored);
    if (input->ignored > 1)
        notice(run, "%zu files are ignored, such as %s", input->ignored, input->first_ignored);
    if (input->not_selected > 0)
        notice(run, "--file and --dir leave out %zu file%s", input->not_selected,
               review_plural(input->not_selected));
    for (size_t i = 0; i < input->diff.count; i++) {
        if (input->diff.items[i].binary)
            notice(run, "%s is binary, so only its name is sent", input->diff.items[i].name);
    }
    if (input->diff.count > 0)
        return;
    const review_options *options = run->options;
    bool is_staged =
        !options->unstaged && !options->patch && !options->base && !options->git_arguments.count;
    notice(run, "nothing to review%s",
           is_staged && input->ignored + input->not_selected == 0
               ? ": no changes are staged; use `git add`, or --unstaged"
               : "");
}

static bool ask_model(review *run, tenon_client *client)
{
    tenon_contract *contract;
    tenon_error err;
    bool done = review_contract_new(&contract, &run->context.arena, run->input.rules.text,
                                    run->report.language, &err) == TENON_OK ||
                review_fail(&run->context, "%s", err.message);
    done = done && review_calls_run(&run->calls, &run->context, client, contract, &run->input.diff,
                                    run->options);
    tenon_contract_free(contract);
    return done;
}

static bool make_report(review *run, tenon_client *client)
{
    const review_options *options = run->options;
    review_report *report = &run->report;
    if (!review_input_gather(&run->input, &run->context, options,
                             run->output.form == REVIEW_MARKDOWN || options->summary))
        return false;
    if (!options->quiet)
        print_left_out_files(run);
    if (run->input.diff.count > 0 &&
        !(review_input_approve(&run->input, &run->context, options) && ask_model(run, client)))
        return false;
    report->diff = &run->input.diff;
    report->files_left_out = run->input.ignored + run->input.not_selected;
    report->rules_name = run->input.rules.name;
    review_report_gather(report, &run->context.arena, &run->calls, options->model);
    return true;
}

/* Write an envelope for a failure too, so that a script never reads an earlier run's file. */
static void report_failure(review *run)
{
    static const review_diff nothing = {0};
    review_report *report = &run->report;
    report->diff = &nothing;
    review_report_gather(report, &run->context.arena, &(review_calls){0}, run->options->model);
    report->status = "error";
    *REVIEW_PUSH(&run->context.arena, &report->failed_parts) = (review_failed_part){
        .part = "the diff", .status = report->status, .cause = run->context.failure};
    review_output_write(&run->output, &run->context, report, NULL);
}

static void print_warnings(review *run)
{
    const review_report *report = &run->report;
    for (size_t i = 0; !run->options->quiet && i < report->warnings.count; i++)
        notice(run, "%s", report->warnings.items[i]);
    if (report->newly_degraded)
        fputs("warning: LLM produced malformed JSON; falling back to plain-text view.\n", stderr);
    else if (report->degraded && !run->options->quiet)
        notice(run, "the cached reply is plain text; --no-cache or --fail-closed asks again");
}

static void print_failed_parts(review *run)
{
    const review_report *report = &run->report;
    /* Cards on the terminal have shown them already. */
    if (run->output.form == REVIEW_CARDS && !run->output.path && review_is_terminal(stdout))
        return;
    for (size_t i = 0; i < report->failed_parts.count && i < MOST_FAILED_PARTS_SHOWN; i++)
        notice(run, "%s",
               review_failed_part_describe(&run->context.arena, &report->failed_parts.items[i]));
    notice(run, "%s", review_report_incomplete_note(&run->context.arena, report));
}

static void copy(review *run)
{
    size_t count = run->report.findings.count;
    bool taken = review_copy_findings(&run->context.arena, &run->report.findings);
    if (!run->options->quiet)
        notice(run,
               taken ? "copied %zu finding%s"
                     : "no clipboard program took the %zu finding%s, but the terminal may have",
               count, review_plural(count));
}

static review_exit exit_code(review *run)
{
    static const review_exit failures[] = {
        [TENON_OUTCOME_INVALID] = REVIEW_EXIT_VERDICT,
        [TENON_OUTCOME_REFUSAL] = REVIEW_EXIT_REFUSAL,
        [TENON_OUTCOME_TRUNCATED] = REVIEW_EXIT_TRUNCATED,
        [TENON_OUTCOME_PROVIDER_ERROR] = REVIEW_EXIT_PROVIDER_ERROR,
    };
    const review_report *report = &run->report;
    size_t blocking = 0;
    for (size_t i = 0; i < report->findings.count; i++)
        blocking += (int)report->findings.items[i].severity <= run->fail_severity;
    if (blocking > 0)
        notice(run, "--fail-on: %zu finding%s at %s or worse", blocking, review_plural(blocking),
               review_severity_names[run->fail_severity]);
    if (report->failed || (report->degraded && report->parts > 1))
        print_failed_parts(run);
    if (report->failed)
        return failures[report->outcome];
    if (report->degraded && report->parts > 1)
        return REVIEW_EXIT_VERDICT;
    if (report->degraded && run->options->fail_closed) {
        notice(run, "--fail-closed: a plain-text reply is not a pass");
        return REVIEW_EXIT_VERDICT;
    }
    if (report->degraded && run->fail_severity >= 0)
        notice(run,
               "--fail-on is skipped for a plain-text reply; --fail-closed would fail instead");
    return blocking > 0 ? REVIEW_EXIT_VERDICT : REVIEW_EXIT_PASS;
}

review_exit review_run(tenon_client *client, const review_options *options)
{
    review run = {.options = options};
    review_exit code = REVIEW_EXIT_USAGE;
    bool options_ok = read_options(&run);
    bool done = options_ok && make_report(&run, client);
    if (done) {
        print_warnings(&run);
        done = review_output_write(&run.output, &run.context, &run.report, run.input.template);
    } else if (options_ok && run.output.form == REVIEW_JSON) {
        report_failure(&run);
    }
    if (done && options->copy && run.report.findings.count > 0)
        copy(&run);
    review_check_memory(&run.context.arena);
    if (done)
        code = exit_code(&run);
    else
        review_notice(&run.context.arena, run.context.failure);
    review_calls_release(&run.calls);
    review_context_release(&run.context);
    return code;
}
