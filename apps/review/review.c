#include "review/review.h"

#include <strings.h>

#include "review/dismiss.h"
#include "review/dry_run.h"
#include "review/verdict.h"

enum {
    LONGEST_LANGUAGE = 40
};

typedef struct review {
    review_context context;
    const review_options *options;
    int fail_severity; /* the least severity that fails, or -1 */
    review_severity least_shown;
    review_output output;
    review_input input;
    review_calls calls;
    review_cost cost;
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
    const char *least = run->options->min_severity ? run->options->min_severity : "info";
    run->least_shown = review_severity_named(least);
    if (run->least_shown == REVIEW_SEVERITIES)
        return review_fail(&run->context,
                           "--min-severity takes critical, high, medium, low or info, not \"%s\"",
                           least);
    /* A finding that fails the gate is shown, or nobody could see why it failed. */
    if (run->fail_severity > (int)run->least_shown)
        run->least_shown = (review_severity)run->fail_severity;
    if (run->options->no_baseline && (run->options->baseline || run->options->update_baseline))
        return review_fail(&run->context,
                           "--no-baseline cannot go with --baseline or --update-baseline");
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

bool review_is_staged(const review_options *options)
{
    return !options->unstaged && !options->patch && !options->base && !options->git_arguments.count;
}

static void print_left_out_files(review *run)
{
    const review_input *input = &run->input;
    if (input->ignored.count == 1)
        notice(run, "%s is ignored", input->ignored.items[0]);
    if (input->ignored.count > 1)
        notice(run, "%zu files are ignored, such as %s", input->ignored.count,
               input->ignored.items[0]);
    if (input->not_selected > 0)
        notice(run, "--file and --dir leave out %zu file%s", input->not_selected,
               tenon_plural(input->not_selected));
    for (size_t i = 0; i < input->diff.count; i++) {
        if (input->diff.items[i].binary)
            notice(run, "%s is binary, so only its name is sent", input->diff.items[i].name);
    }
    if (input->diff.count > 0)
        return;
    notice(run, "nothing to review%s",
           review_is_staged(run->options) && run->report.files_left_out == 0
               ? ": no changes are staged; use `git add`, or --unstaged"
               : "");
}

/* All that comes before the first call. */
static bool prepare(review *run)
{
    const review_options *options = run->options;
    review_context *context = &run->context;
    review_input *input = &run->input;
    tenon_error err;
    if (!review_input_gather(input, context, options,
                             run->output.form == REVIEW_MARKDOWN || options->summary))
        return false;
    run->report.files_left_out = input->ignored.count + input->not_selected;
    run->report.ignored = (review_string_list){input->ignored.items, input->ignored.count};
    /* Even --quiet says that the gate saw none of a change. */
    if (!options->quiet ||
        (run->fail_severity >= 0 && input->diff.count == 0 && run->report.files_left_out > 0))
        print_left_out_files(run);
    if (!options->quiet && options->baseline && options->base && input->baseline.is_missing)
        notice(run, "there is no %s, so the baseline is empty", input->baseline.name);
    if (input->diff.count == 0)
        return true;
    if (!review_input_approve(input, context, options))
        return false;
    if (review_contract_new(&run->calls.contract, &context->arena, input->rules.text,
                            run->report.language, &err) != TENON_OK)
        return review_fail(context, "%s", err.message);
    review_calls_plan(&run->calls, &context->arena, &input->diff);
    return review_cost_estimate(&run->cost, context, &run->calls);
}

static bool make_report(review *run)
{
    const review_options *options = run->options;
    review_report *report = &run->report;
    if (run->calls.first && !(review_cost_approve(&run->cost, &run->context, options) &&
                              review_calls_run(&run->calls, &run->context)))
        return false;
    report->diff = &run->input.diff;
    report->rules_name = run->input.rules.name;
    review_report_gather(report, &run->context.arena, &run->calls, options->model);
    review_dismiss(report, &run->context.arena, &run->input.baseline, options, run->least_shown);
    return true;
}

/* Write a report of a failure too, so that a script never reads an earlier run's file. */
static void report_failure(review *run)
{
    static const review_diff nothing = {0};
    review_report *report = &run->report;
    const char *cause = run->context.failure;
    report->diff = &nothing;
    review_report_gather(report, &run->context.arena, &(review_calls){0}, run->options->model);
    report->status = "error";
    report->stopped = report->failed = true;
    report->secrets = run->input.secrets.added;
    *REVIEW_PUSH(&run->context.arena, &report->failed_parts) =
        (review_failed_part){.part = "the diff", .status = report->status, .cause = cause};
    review_output_write(&run->output, &run->context, report, NULL);
    run->context.failure = cause;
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

static void copy(review *run)
{
    size_t count = run->report.findings.count;
    bool taken = review_copy_findings(&run->context.arena, &run->report.findings);
    if (!run->options->quiet)
        notice(run,
               taken ? "copied %zu finding%s"
                     : "no clipboard program took the %zu finding%s, but the terminal may have",
               count, tenon_plural(count));
}

static bool update_baseline(review *run)
{
    review_findings all = {0};
    const review_findings *lists[] = {&run->report.findings, &run->report.hidden};
    size_t added;
    for (size_t list = 0; list < TENON_COUNT(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++)
            *REVIEW_PUSH(&run->context.arena, &all) = lists[list]->items[i];
    }
    if (!review_baseline_update(&added, &run->input.baseline, &run->context, &all))
        return false;
    notice(run, "added %zu finding%s to %s, for later reviews to hide", added, tenon_plural(added),
           run->input.baseline.path);
    return true;
}

static bool review_and_report(review *run)
{
    const review_options *options = run->options;
    if (!prepare(run) || (!options->dry_run && !make_report(run))) {
        report_failure(run);
        return false;
    }
    if (options->dry_run) {
        FILE *out = review_output_open(&run->output, "w", &run->context);
        if (out)
            review_write_dry_run(out, &run->context.arena, &run->input, &run->calls, &run->cost,
                                 run->output.form == REVIEW_JSON);
        return out && review_output_close(&run->output, out, &run->context);
    }
    print_warnings(run);
    if (!review_output_write(&run->output, &run->context, &run->report, run->input.template))
        return false;
    if (options->copy && run->report.findings.count > 0)
        copy(run);
    return !options->update_baseline || update_baseline(run);
}

review_exit review_run(tenon_client *client, const review_options *options)
{
    review run = {.options = options, .calls = {.client = client, .options = options}};
    tenon_arena *arena = &run.context.arena;
    review_exit code = REVIEW_EXIT_USAGE;
    bool done = read_options(&run) && review_and_report(&run);
    review_check_memory(arena);
    if (!done)
        review_notice(arena, run.context.failure);
    else if (options->dry_run)
        code = REVIEW_EXIT_PASS;
    else
        code = review_verdict(arena, &run.report, &run.output, options, run.fail_severity);
    /* Skipping the hook is no cure for a secret. */
    if (!done && review_is_in_hook() && run.input.secrets.added.count == 0)
        review_mention_no_verify(arena);
    tenon_arena_release(&run.cost.whole.arena);
    review_calls_release(&run.calls);
    review_context_release(&run.context);
    return code;
}
