/* tenon diff: the changes between two contracts that can break a consumer. */
#include "lint/diff.h"
#include "base/shell.h"
#include "cli/commands.h"
#include "cli/contract_operands.h"
#include "client/model_order.h"
#include "config/config.h"
#include "config/files.h"
#include "json/writer.h"

static tenon_json describe(tenon_arena *arena, const tenon_change *change)
{
    tenon_position position = change->position;
    tenon_json json = tenon_json_object();
    tenon_json_set(arena, &json, "code", tenon_json_literal(change->code));
    tenon_json_set(arena, &json, "path", tenon_json_string(arena, change->path));
    tenon_json_set(arena, &json, "message", tenon_json_literal(change->message));
    tenon_json_set(arena, &json, "certain", tenon_json_boolean(change->certain));
    tenon_json_set(arena, &json, "file", tenon_json_literal(change->source->name));
    tenon_json_set(arena, &json, "line", tenon_json_integer(arena, (int64_t)position.line));
    tenon_json_set(arena, &json, "column", tenon_json_integer(arena, (int64_t)position.column));
    return json;
}

static bool lists_model(const tenon_contract *contract, const char *id)
{
    for (size_t i = 0; i < contract->model_count; i++) {
        if (strcmp(contract->models[i].id, id) == 0)
            return true;
    }
    return false;
}

/* The names of the changes after which the gate may refuse models until they are tested again. */
static tenon_json retest_causes(tenon_arena *arena, const tenon_contract *before,
                                const tenon_contract *after)
{
    bool adds_model = false;
    for (size_t i = 0; i < after->model_count; i++)
        adds_model |= !lists_model(before, after->models[i].id);
    /* A name that comes from the file says nothing here, since OLD is often a copy or a pipe. */
    bool named =
        tenon_json_get(&before->meaning, "name") || tenon_json_get(&after->meaning, "name");
    const struct {
        const char *name;
        bool changed;
    } others[] = {
        {"name", named && strcmp(before->name, after->name) != 0},
        {"models", adds_model},
        {"min_pass_rate", after->policy.min_pass_rate > before->policy.min_pass_rate},
        {"min_samples", after->policy.min_samples > before->policy.min_samples},
        {"repair", after->policy.repair < before->policy.repair},
    };
    tenon_json causes = tenon_basis_compare_contracts(arena, before, after);
    for (size_t i = 0; i < TENON_COUNT(others); i++) {
        if (others[i].changed)
            tenon_json_append(arena, &causes, tenon_json_literal(others[i].name));
    }
    return causes;
}

/* It goes to stderr, so that stdout stays a report on the consumers alone. */
static void advise_retest(tenon_arena *arena, const tenon_contract *before,
                          const tenon_contract *after)
{
    tenon_json causes = retest_causes(arena, before, after);
    if (causes.len == 0)
        return;
    bool stale = tenon_basis_compare_contracts(arena, before, after).len > 0;
    fflush(stdout);
    cli_notice("this edit %s (changed: %s); run `tenon test %s` before you serve it",
               stale ? "makes the test records stale, which closes the gate"
                     : "may close the gate to some models",
               tenon_names_joined(arena, &causes), tenon_shell_word(arena, after->source->name));
}

static void print_json(tenon_arena *arena, const tenon_changes *changes,
                       const tenon_contract *before, const tenon_contract *after)
{
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < changes->count; i++)
        tenon_json_append(arena, &list, describe(arena, &changes->items[i]));
    tenon_json report = tenon_json_object();
    tenon_json_set(arena, &report, "breaking", tenon_json_boolean(changes->count > 0));
    tenon_json_set(arena, &report, "version_changed",
                   tenon_json_boolean(tenon_diff_version_changed(before, after)));
    tenon_json_set(arena, &report, "old_version", tenon_json_literal(before->version));
    tenon_json_set(arena, &report, "new_version", tenon_json_literal(after->version));
    tenon_json_set(arena, &report, "changes", list);
    tenon_json_set(arena, &report, "needs_retest", retest_causes(arena, before, after));
    tenon_str text = tenon_json_dump(arena, &report);
    if (!arena->failed)
        puts(text.ptr);
}

static void print_text(const tenon_changes *changes, const tenon_contract *before,
                       const tenon_contract *after)
{
    for (size_t i = 0; i < changes->count; i++) {
        const tenon_change *change = &changes->items[i];
        tenon_position at = change->position;
        cli_line(stdout, "%s:%zu:%zu: %.*s%s%s", change->source->name, at.line, at.column,
                 TENON_STR_ARG(change->path), change->path.len > 0 ? ": " : "", change->message);
    }
    const char *plural = changes->count == 1 ? "" : "s";
    if (changes->count == 0)
        cli_line(stdout, "No breaking changes.");
    else if (tenon_diff_version_changed(before, after))
        cli_line(stdout, "%zu breaking change%s, declared by the version going from %s to %s.",
                 changes->count, plural, before->version, after->version);
    else
        cli_line(stdout, "%zu breaking change%s. If that is meant, give %s a new \"version\".",
                 changes->count, plural,
                 after->bare ? "a contract around this schema" : after->source->name);
}

static int compare(cli_session *cli, const tenon_contract *before, const tenon_contract *after,
                   bool json)
{
    tenon_changes changes;
    if (tenon_diff(&changes, &cli->arena, before, after, &cli->err) != TENON_OK)
        return cli_fail(cli);
    if (json)
        print_json(&cli->arena, &changes, before, after);
    else
        print_text(&changes, before, after);
    if (!json)
        advise_retest(&cli->arena, before, after);
    if (tenon_arena_check(&cli->arena, &cli->err) != TENON_OK)
        return cli_fail(cli);
    bool declared = changes.count == 0 || tenon_diff_version_changed(before, after);
    return declared ? CLI_EXIT_OK : CLI_EXIT_VERDICT;
}

static int run(cli_session *cli)
{
    bool json = false;
    const cli_option options[] = {
        {.name = "json", .help = "print the changes as JSON", .flag = &json},
        {0},
    };
    if (!cli_parse(cli, options, NULL))
        return cli->exit_code;
    if (cli->operands.count != 2)
        return cli_usage_error(cli, "name two contracts: the old one, then the new one");
    tenon_limits limits;
    tenon_schema_options reading = {.limits = &limits};
    tenon_contract *contracts[2] = {0};
    tenon_status status = tenon_config_load_limits(&limits, cli->config_path, &cli->err);
    for (size_t i = 0; i < 2 && status == TENON_OK; i++)
        status = cli_open_contract(&contracts[i], cli->operands.items[i], &reading, &cli->err);
    int code = status == TENON_OK ? compare(cli, contracts[0], contracts[1], json) : cli_fail(cli);
    tenon_contract_release(contracts[0]);
    tenon_contract_release(contracts[1]);
    return code;
}

const cli_command cli_diff_command = {
    .name = "diff",
    .summary = "Name the changes to a contract that can break its consumers",
    .usage = "OLD NEW",
    .details =
        "A change is breaking when NEW admits an output that OLD refused, or a field is gone.\n"
        "A change that cannot be proved safe counts as breaking too. The exit code is then 1,\n"
        "unless NEW has a different `version`.\n"
        "Diff also says if models must pass `tenon test` again before they can serve NEW.\n",
    .example = "git show main:triage.yaml | tenon diff - triage.yaml\n",
    .run = run,
};
