/* The flags of `tenon review`. The work is in apps/review. */
#include "review/review.h"
#include "wire/adapter.h"

#include "cli/commands.h"
#include "cli/model_options.h"
#include "cli/review_actions.h"
#include "client/client.h"

enum {
    PART_BYTES = 48000,
    FEWEST_PART_BYTES = 200,
    MOST_PART_BYTES = 32 << 20,
    CONCURRENCY = 4,
    MOST_CONCURRENCY = 64,
};

typedef struct review_flags {
    cli_session *cli;
    tenon_client *client;
    cli_model_options model;
    review_options review;
    cli_list git_arguments;
    cli_list only;
    const char *provider;
    const char *part_bytes;
    const char *concurrency;
    const char *max_cost;
    bool staged;
    bool json;
    bool markdown;
    bool no_cache;
} review_flags;

static const cli_option *option_in(const cli_option *options, const char *word, bool *takes_next)
{
    tenon_str name = {word, strcspn(word, "=")};
    for (; options && options->name; options++) {
        bool is_short = options->letter && word[0] == '-' && word[1] == options->letter && !word[2];
        bool is_long = tenon_str_starts_with(name, "--") &&
                       (tenon_str_is(tenon_str_skip(name, 2), options->name) ||
                        (options->toggle && tenon_str_starts_with(name, "--no-") &&
                         tenon_str_is(tenon_str_skip(name, 5), options->name)));
        if (is_short || is_long) {
            *takes_next = options->argument && !word[name.len];
            return options;
        }
    }
    return NULL;
}

/* Move what follows the word "diff" to git's arguments, except for our own options before a "--".
 * Those that choose the changes are git's there, since it has some of the same names. */
static void take_git_arguments(review_flags *flags, const cli_option *options,
                               const cli_option *more)
{
    static const cli_option common[] = {
        {"config", .argument = "FILE"}, {"help", .letter = 'h'}, {0}};
    cli_session *cli = flags->cli;
    bool after_diff = false;
    bool after_dashes = false;
    int kept = 1;
    for (int i = 1; i < cli->argc; i++) {
        char *word = cli->argv[i];
        bool takes_next = false;
        const cli_option *ours = option_in(options, word, &takes_next);
        bool is_scope =
            ours && (ours->flag == &flags->staged || ours->flag == &flags->review.unstaged ||
                     ours->value == &flags->review.patch);
        ours = ours ? ours : option_in(more, word, &takes_next);
        ours = ours ? ours : option_in(common, word, &takes_next);
        after_dashes |= strcmp(word, "--") == 0;
        if (after_diff && (!ours || is_scope || after_dashes)) {
            const char **slot = TENON_PUSH(&cli->arena, &flags->git_arguments);
            if (slot)
                *slot = word;
            continue;
        }
        after_diff |= strcmp(word, "diff") == 0;
        cli->argv[kept++] = word;
        if (takes_next && i + 1 < cli->argc)
            cli->argv[kept++] = cli->argv[++i];
    }
    cli->argc = kept;
    cli->argv[kept] = NULL;
}

/* Anthropic's native output has no name, so the contract goes as the tool that it is named for. */
static bool prefers_the_tool(const tenon_model *model)
{
    return tenon_adapter_find(model->provider->wire)->named_output_is_tool && model->forces_tool &&
           (model->auto_modes & TENON_MODE_TOOL);
}

/* If the mode is auto and every model prefers a tool, use tool mode. The gate keeps to the mode
 * that was tested. */
static void choose_mode(tenon_request *request, const review_flags *flags)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_request trial = *request;
    tenon_plan plan;
    tenon_error ignored; /* submitting the request reports it */
    trial.input = TENON_STR("a diff");
    if (tenon_client_plan(&plan, &arena, flags->client, &trial, &ignored) == TENON_OK) {
        bool as_tool = true;
        for (size_t i = 0; i < plan.setup.target_count; i++) {
            as_tool &= prefers_the_tool(plan.setup.targets[i].prepared->model);
        }
        if (as_tool && request->policy.mode == TENON_MODE_AUTO && !request->policy.qualified_only)
            request->policy.mode = TENON_MODE_TOOL;
    }
    tenon_arena_release(&arena);
}

static tenon_status new_request(tenon_request **out, const tenon_contract *contract, void *data,
                                tenon_error *err)
{
    review_flags *flags = data;
    tenon_status status = cli_new_request(out, flags->cli, &flags->model, contract);
    if (status != TENON_OK)
        return tenon_fail(err, status, "%s", flags->cli->err.message);
    choose_mode(*out, flags);
    return TENON_OK;
}

static tenon_status name_models(review_flags *flags, const tenon_config *config)
{
    cli_session *cli = flags->cli;
    cli_list *models = &flags->model.models;
    if (flags->provider && models->count == 0) {
        const tenon_provider *provider =
            tenon_catalog_provider(config->catalog, tenon_str_of(flags->provider));
        const char **slot = TENON_PUSH(&cli->arena, models);
        if (!slot || !provider || !provider->default_model)
            return tenon_fail(&cli->err, TENON_ERR_USAGE, "--provider %s needs a --model",
                              flags->provider);
        *slot = provider->default_model;
    }
    for (size_t i = 0; flags->provider && i < models->count; i++)
        models->items[i] =
            tenon_arena_printf(&cli->arena, "%s/%s", flags->provider, models->items[i]);
    flags->review.model = models->count > 0 ? models->items[0] : config->default_model;
    const tenon_alias *alias =
        flags->review.model ? tenon_catalog_alias(config->catalog, flags->review.model) : NULL;
    if (alias)
        flags->review.model = alias->deployments.items[0].id;
    return tenon_arena_check(&cli->arena, &cli->err);
}

static tenon_status apply_flags(review_flags *flags)
{
    review_options *review = &flags->review;
    const char **cache = &flags->model.cache;
    long long part_bytes = PART_BYTES;
    long long concurrency = CONCURRENCY;
    tenon_status status = TENON_OK;
    if (flags->part_bytes)
        status = cli_integer(&part_bytes, flags->cli, "part-bytes", flags->part_bytes,
                             FEWEST_PART_BYTES, MOST_PART_BYTES);
    if (status == TENON_OK && flags->concurrency)
        status = cli_integer(&concurrency, flags->cli, "concurrency", flags->concurrency, 1,
                             MOST_CONCURRENCY);
    if (status == TENON_OK && flags->max_cost)
        status = cli_amount(&review->max_cost_usd, flags->cli, "max-cost", flags->max_cost);
    review->dry_run |= review->show_prompt;
    if (flags->no_cache)
        *cache = "off";
    else if (review->fail_closed && (!*cache || strcmp(*cache, "on") == 0))
        *cache = "valid";
    if (flags->json || flags->markdown)
        review->format = flags->json ? "json" : "markdown";
    review->part_bytes = (size_t)part_bytes;
    review->concurrency = (size_t)concurrency;
    review->git_arguments =
        (review_string_list){flags->git_arguments.items, flags->git_arguments.count};
    review->only = (review_string_list){flags->only.items, flags->only.count};
    review->new_request = new_request;
    review->data = flags;
    return status;
}

static int run_review(review_flags *flags)
{
    cli_session *cli = flags->cli;
    tenon_client *client = NULL;
    tenon_status status = apply_flags(flags);
    if (status == TENON_OK)
        status = tenon_client_new(&client, cli->config_path, &cli->err);
    if (status == TENON_OK) {
        flags->client = client;
        tenon_client_on_notice(client, cli_tell, NULL);
        status = name_models(flags, tenon_client_config(client));
    }
    int code = status == TENON_OK ? (int)review_run(client, &flags->review) : cli_fail(cli);
    tenon_client_free(client);
    return code;
}

/* The review's contract has defaults of its own, and each part of a diff is a request. */
static const cli_option *model_options(cli_session *cli, cli_model_options *values)
{
    cli_option *table = cli_model_option_table(cli, values);
    cli_set_help(table, "on-failure",
                 "choose what happens when no model gives a valid answer: degrade "
                 "(the default, which shows the reply), fail or review");
    cli_set_help(table, "cache-seconds",
                 "reuse an answer for S seconds (default 604800, which is 7 days)");
    cli_set_help(table, "max-calls",
                 "make at most N calls for each part of the diff (default 6); "
                 "--max-cost limits the whole review");
    cli_set_help(table, "timeout-seconds", "give up on a part after S seconds (default 300)");
    return table;
}

static int run(cli_session *cli)
{
    review_flags flags = {.cli = cli};
    review_options *review = &flags.review;
    const cli_option options[] = {
        {"staged", 's', NULL, "review the staged changes (the default)", .flag = &flags.staged},
        {"unstaged", 'u', NULL, "review the changes that are not staged",
         .flag = &review->unstaged},
        {"base", 0, "REF", "review this branch against REF, with the review rules that REF has",
         .value = &review->base},
        {"patch", 0, "FILE", "review a patch; use - for standard input", .value = &review->patch},
        {"file", 'f', "GLOB", "review only these files; repeat it for several",
         .list = &flags.only},
        {"dir", 'd', "GLOB", "review only these folders; repeat it for several",
         .list = &flags.only},
        {"fail-on", 0, "SEVERITY",
         "exit with 1 for a finding this severe or worse: critical, high, medium, low or any",
         .value = &review->fail_on},
        {"fail-closed", 0, NULL, "exit with 1 if the model gave only plain text",
         .flag = &review->fail_closed},
        {"min-severity", 0, "SEVERITY",
         "hide findings that are less severe, unless they fail --fail-on",
         .value = &review->min_severity, .recent = true},
        {"baseline", 0, "FILE", "hide the findings that FILE holds (default .tenon/baseline.json)",
         .value = &review->baseline, .recent = true},
        {"update-baseline", 0, NULL, "add this review's findings to the baseline",
         .flag = &review->update_baseline, .recent = true},
        {"no-baseline", 0, NULL, "do not read the baseline", .flag = &review->no_baseline,
         .recent = true},
        {"trust-markers", 0, NULL,
         "with --base, obey the tenon-ignore comments that the change adds",
         .flag = &review->trust_markers, .recent = true},
        {"dry-run", 0, NULL, "list the files, parts, tokens and cost, and call no model",
         .flag = &review->dry_run, .recent = true},
        {"show-prompt", 0, NULL, "as --dry-run, and also print what would be sent",
         .flag = &review->show_prompt, .recent = true},
        {"max-cost", 0, "USD",
         "limit the whole review: send a part only if its likely cost still fits",
         .value = &flags.max_cost, .recent = true},
        {"diff-only", 0, NULL, "send neither the function around a change nor commit messages",
         .flag = &review->diff_only, .recent = true},
        {"json", 0, NULL, "print JSON, in CommitBrief's schema v1", .flag = &flags.json},
        {"markdown", 0, NULL, "print Markdown, using the template OUTPUT.md",
         .flag = &flags.markdown},
        {"format", 0, "FORMAT", "print cards, markdown, json, sarif, github, gitlab or rdjson",
         .value = &review->format},
        {"template", 0, "FILE", "use this template in place of OUTPUT.md",
         .value = &review->template_path},
        {"output", 'o', "FILE", "write the report to FILE", .value = &review->output},
        {"summary", 0, "FILE", "also add the report to FILE as Markdown, as for a CI job's summary",
         .value = &review->summary, .recent = true},
        {"color", 0, "WHEN", "use colour: auto, always or never", .value = &review->color},
        {"copy", 0, NULL, "also copy the findings to the clipboard", .flag = &review->copy},
        {"lang", 0, "CODE", "write the findings in this language (default: en)",
         .value = &review->language},
        {"verbose", 'v', NULL, "also show the tokens, cost and time", .flag = &review->verbose},
        {"quiet", 'q', NULL, "show no progress or notes", .flag = &review->quiet},
        {"allow-secrets", 0, NULL, "skip the scan for secrets", .flag = &review->allow_secrets},
        {"yes", 'y', NULL,
         "do not ask before a large review, or before sending changes under .commitbrief/",
         .flag = &review->yes},
        {"no-cache", 0, NULL, "neither read nor write the cache", .flag = &flags.no_cache},
        {"part-bytes", 0, "N", "send at most N bytes of the diff in one request (default 48000)",
         .value = &flags.part_bytes},
        {"concurrency", 0, "N", "make at most N requests at once (default 4)",
         .value = &flags.concurrency},
        {"provider", 0, "NAME", "use this provider; --model is then a model's name alone",
         .value = &flags.provider},
        {0},
    };
    const cli_option *more = model_options(cli, &flags.model);
    cli->verbs = CLI_REVIEW_VERBS;
    if (cli->argc > 1 && strcmp(cli->argv[1], "eval") == 0)
        return cli_review_eval(cli);
    take_git_arguments(&flags, options, more);
    if (!cli_parse(cli, options, more))
        return cli->exit_code;
    bool has_diff = cli->operands.count > 0;
    if (has_diff && cli_review_is_action(cli->operands.items[0]))
        return apply_flags(&flags) == TENON_OK ? cli_review_act(cli, review) : cli_fail(cli);
    if (has_diff && strcmp(cli->operands.items[0], "eval") == 0)
        return cli_usage_error(cli, "put eval first, as in `tenon review eval --model MODEL`");
    if (has_diff && strcmp(cli->operands.items[0], "diff") != 0)
        return cli_usage_error(cli,
                               "for a revision use `diff %s`, and for a file --patch or --file",
                               cli->operands.items[0]);
    if (has_diff && flags.git_arguments.count == 0)
        return cli_usage_error(cli, "diff needs arguments for git, as in `diff HEAD~1`");
    if (flags.staged + review->unstaged + has_diff + !!review->base + !!review->patch > 1)
        return cli_usage_error(cli, "choose one of --staged, --unstaged, --base, --patch and diff");
    return run_review(&flags);
}

const cli_command cli_review_command = {
    .name = "review",
    .summary = "Review a change to the code",
    .usage = "[ACTION] [OPTIONS]",
    .details =
        "TENON.md says what to look for in this project, and .tenonignore lists files to skip.\n"
        "The exit code is 0 for a pass, 1 if --fail-on, --fail-closed or --max-cost applies, 2 "
        "for\n"
        "bad usage or input, 3 for a refusal, 4 for a truncated reply and 5 for a provider "
        "error.\n\n"
        "  diff GIT-ARGUMENTS...  review what `git diff` gives for them\n"
        "  install-hook           review before each commit, with the options given here\n"
        "  contract               print the review's contract, for `tenon test` and `tenon eval`\n"
        "  labels                 print 20 labelled diffs, for `tenon eval`\n"
        "  eval [LABELS]          score models on those diffs, with the options of `tenon "
        "eval`\n",
    .example = "tenon review --model anthropic/claude-haiku-5-5 --fail-on high\n"
               "tenon review diff HEAD~3 --json -- src\n"
               "tenon review --base origin/main --format github --fail-on high --fail-closed\n",
    .run = run,
};
