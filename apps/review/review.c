#include "review/review.h"

#include <strings.h>

#include "review/input.h"
#include "review/output.h"

enum {
    LONGEST_LANGUAGE = 40,
    MOST_GAPS_SHOWN = 5,
};

typedef struct review {
    review_pool pool;
    const review_options *options;
    int gate; /* the least severity that fails, or -1 */
    review_output output;
    review_input input;
    review_calls calls;
    review_report report;
} review;

#define notice(run, ...) review_notice(&(run)->pool, review_format(&(run)->pool, __VA_ARGS__))

static bool read_options(review *run)
{
    const char *level = review_text_of(run->options->fail_on).ptr;
    const char *language = run->options->language ? run->options->language : "en";
    bool is_off = !*level || strcasecmp(level, "none") == 0;
    run->gate = is_off ? -1 : (int)review_severity_named(strcasecmp(level, "any") ? level : "info");
    run->report.language = language;
    if (run->gate == REVIEW_SEVERITIES)
        return review_fail(
            &run->pool,
            "--fail-on takes critical, high, medium, low, info, any or none, not \"%s\"", level);
    if (!*language || strlen(language) > LONGEST_LANGUAGE || strpbrk(language, "\r\n"))
        return review_fail(&run->pool,
                           "--lang takes a language's code or name, such as en or pt-BR");
    return review_output_choose(&run->output, &run->pool, run->options) &&
           review_output_try(&run->output, &run->pool);
}

static void tell_what_is_left_out(review *run)
{
    const review_input *input = &run->input;
    if (input->ignored == 1)
        notice(run, "%s is ignored", input->first_ignored);
    if (input->ignored > 1)
        notice(run, "%zu files are ignored, such as %s", input->ignored, input->first_ignored);
    if (input->unchosen > 0)
        notice(run, "--file and --dir leave out %zu file%s", input->unchosen,
               review_plural(input->unchosen));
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
           is_staged && input->ignored + input->unchosen == 0
               ? ": no changes are staged; use `git add`, or --unstaged"
               : "");
}

static bool ask_model(review *run, tenon_client *client)
{
    tenon_contract *contract;
    tenon_error *err = tenon_error_new();
    bool done = review_contract_new(&contract, &run->pool, run->input.rules.text,
                                    run->report.language, err) == TENON_OK ||
                review_fail(&run->pool, "%s", tenon_error_message(err));
    done = done && review_calls_run(&run->calls, &run->pool, client, contract, &run->input.diff,
                                    run->options);
    tenon_contract_free(contract);
    tenon_error_free(err);
    return done;
}

static bool make_report(review *run, tenon_client *client)
{
    const review_options *options = run->options;
    review_report *report = &run->report;
    if (!review_input_gather(&run->input, &run->pool, options, run->output.form == REVIEW_MARKDOWN))
        return false;
    if (!options->quiet)
        tell_what_is_left_out(run);
    if (run->input.diff.count > 0 &&
        !(review_input_clear(&run->input, &run->pool, options) && ask_model(run, client)))
        return false;
    report->diff = &run->input.diff;
    report->files_left_out = run->input.ignored + run->input.unchosen;
    report->rules_name = run->input.rules.name;
    review_report_gather(report, &run->pool, &run->calls, options->model);
    return true;
}

/* A reader of the envelope learns of the failure too, and never finds an earlier run's file. */
static void report_failure(review *run)
{
    static const review_diff nothing = {0};
    review_report *report = &run->report;
    report->diff = &nothing;
    review_report_gather(report, &run->pool, &(review_calls){0}, run->options->model);
    report->status = "error";
    *REVIEW_PUSH(&run->pool, &report->gaps) =
        (review_gap){.part = "the diff", .status = report->status, .cause = run->pool.failure};
    review_output_write(&run->output, &run->pool, report, NULL);
}

static void tell_how_it_went(review *run)
{
    const review_report *report = &run->report;
    for (size_t i = 0; !run->options->quiet && i < report->warnings.count; i++)
        notice(run, "%s", report->warnings.items[i]);
    if (report->newly_degraded)
        fputs("warning: LLM produced malformed JSON; falling back to plain-text view.\n", stderr);
    else if (report->degraded && !run->options->quiet)
        notice(run, "the cached reply is plain text; --no-cache or --fail-closed asks again");
}

static void tell_gaps(review *run)
{
    const review_report *report = &run->report;
    /* Cards on the terminal have just said so. */
    if (run->output.form == REVIEW_CARDS && !run->output.path && review_is_terminal(stdout))
        return;
    for (size_t i = 0; i < report->gaps.count && i < MOST_GAPS_SHOWN; i++)
        notice(run, "%s", review_gap_describe(&run->pool, &report->gaps.items[i]));
    notice(run, "%s", review_report_caveat(&run->pool, report));
}

static void copy(review *run)
{
    size_t count = run->report.findings.count;
    bool taken = review_copy_findings(&run->pool, &run->report.findings);
    if (!run->options->quiet)
        notice(run,
               taken ? "copied %zu finding%s"
                     : "no clipboard program took the %zu finding%s, but the terminal may have",
               count, review_plural(count));
}

static review_exit judge(review *run)
{
    static const review_exit failures[] = {
        [TENON_OUTCOME_INVALID] = REVIEW_EXIT_VERDICT,
        [TENON_OUTCOME_REFUSAL] = REVIEW_EXIT_REFUSAL,
        [TENON_OUTCOME_TRUNCATED] = REVIEW_EXIT_TRUNCATED,
        [TENON_OUTCOME_PROVIDER_ERROR] = REVIEW_EXIT_PROVIDER_ERROR,
    };
    const review_report *report = &run->report;
    size_t breaches = 0;
    for (size_t i = 0; i < report->findings.count; i++)
        breaches += (int)report->findings.items[i].severity <= run->gate;
    if (breaches > 0)
        notice(run, "--fail-on: %zu finding%s at %s or worse", breaches, review_plural(breaches),
               review_severity_names[run->gate]);
    if (report->failed || (report->degraded && report->parts > 1))
        tell_gaps(run);
    if (report->failed)
        return failures[report->outcome];
    if (report->degraded && report->parts > 1)
        return REVIEW_EXIT_VERDICT;
    if (report->degraded && run->options->fail_closed) {
        notice(run, "--fail-closed: a plain-text reply is not a pass");
        return REVIEW_EXIT_VERDICT;
    }
    if (report->degraded && run->gate >= 0)
        notice(run,
               "--fail-on is skipped for a plain-text reply; --fail-closed would fail instead");
    return breaches > 0 ? REVIEW_EXIT_VERDICT : REVIEW_EXIT_PASS;
}

review_exit review_run(tenon_client *client, const review_options *options)
{
    review run = {.options = options};
    review_exit code = REVIEW_EXIT_USAGE;
    bool understood = read_options(&run);
    bool done = understood && make_report(&run, client);
    if (done) {
        tell_how_it_went(&run);
        done = review_output_write(&run.output, &run.pool, &run.report, run.input.template);
    } else if (understood && run.output.form == REVIEW_JSON) {
        report_failure(&run);
    }
    if (done && options->copy && run.report.findings.count > 0)
        copy(&run);
    if (done)
        code = judge(&run);
    else
        review_notice(&run.pool, run.pool.failure);
    review_calls_release(&run.calls);
    review_pool_release(&run.pool);
    return code;
}
