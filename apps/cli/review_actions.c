#include "cli/review_actions.h"

#include <errno.h>

#include "cli/eval.h"
#include "cli/eval_output.h"
#include "review/export.h"
#include "review/hook.h"

static int finish(review_context *context, bool done)
{
    if (!done)
        review_notice(&context->arena, context->failure);
    review_context_release(context);
    return done ? CLI_EXIT_OK : CLI_EXIT_USAGE;
}

bool cli_review_is_action(const char *word)
{
    return strcmp(word, "install-hook") == 0 || strcmp(word, "contract") == 0 ||
           strcmp(word, "labels") == 0;
}

static bool install_hook(review_context *context, const cli_session *cli,
                         const review_options *options)
{
    const char **words = review_alloc(&context->arena, (size_t)cli->argc + 1, sizeof *words);
    size_t count = 0;
    if (options->unstaged || options->base || options->patch)
        return review_fail(context, "a hook reviews the staged changes, so it takes no "
                                    "--unstaged, --base or --patch");
    if (options->dry_run || options->update_baseline)
        return review_fail(context, "a hook with %s would let every commit through",
                           options->dry_run ? "--dry-run or --show-prompt" : "--update-baseline");
    if (!options->fail_on) {
        words[count++] = "--fail-on";
        words[count++] = "high";
    }
    for (int i = 1; i < cli->argc; i++) {
        if (cli->argv[i] != cli->operands.items[0])
            words[count++] = cli->argv[i];
    }
    return review_install_hook(context, (review_string_list){words, count});
}

int cli_review_act(cli_session *cli, const review_options *options)
{
    const char *action = cli->operands.items[0];
    bool is_hook = strcmp(action, "install-hook") == 0;
    review_context context = {0};
    if (cli->operands.count > 1)
        return cli_usage_error(cli, "%s takes only options", action);
    if (!is_hook && options->output)
        return cli_usage_error(cli, "%s prints to standard output; use `> FILE`", action);
    if (!review_options_check(&context, options))
        return finish(&context, false);
    if (is_hook)
        return finish(&context, install_hook(&context, cli, options));
    return finish(&context, strcmp(action, "labels") == 0
                                ? review_export_labels(stdout, &context)
                                : review_export_contract(stdout, &context, options));
}

/* The file has no name, so nothing is left behind however the command ends. */
static bool export_to_temporary(FILE **file, const char **path, review_context *context,
                                bool (*write)(FILE *, review_context *))
{
    *file = tmpfile();
    if (*file && !write(*file, context))
        return false;
    if (!*file || fseek(*file, 0, SEEK_SET) != 0)
        return review_fail(context, "cannot write a temporary file: %s", strerror(errno));
    *path = tenon_arena_printf(&context->arena, "/dev/fd/%d", fileno(*file));
    return true;
}

static const cli_command eval_command = {
    .name = "review eval",
    .summary = "Measure the faults that models find in labelled diffs, and their false alarms",
    .usage = "[LABELS] [OPTIONS]",
    .details = "Without LABELS, the 20 diffs that `tenon review labels` prints are used.\n"
               "The options and exit codes are those of `tenon eval`.\n",
    .example = "tenon review eval --model anthropic/claude-haiku-5-5 --model openai/gpt-6-luna\n",
};

int cli_review_eval(cli_session *cli)
{
    review_context context = {0};
    FILE *files[2] = {0};
    cli_eval_preset preset = {.contract.name = "review.json",
                              .labels.name = "the built-in diffs",
                              .print_text = cli_print_review_eval};
    bool done = export_to_temporary(&files[0], &preset.contract.path, &context,
                                    review_export_lenient_contract) &&
                export_to_temporary(&files[1], &preset.labels.path, &context, review_export_labels);
    cli->command = &eval_command;
    cli->argv++;
    cli->argc--;
    int code = done ? cli_eval_run(cli, &preset) : CLI_EXIT_USAGE;
    for (size_t i = 0; i < TENON_COUNT(files); i++) {
        if (files[i])
            fclose(files[i]);
    }
    finish(&context, done);
    return code;
}
