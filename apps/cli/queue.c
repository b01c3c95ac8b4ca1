/* tenon queue: the cases that wait for a person. */
#include <unistd.h>

#include "cli/commands.h"
#include "cli/queue_export.h"
#include "cli/store_options.h"
#include "cli/table.h"
#include "client/queue_decision.h"
#include "config/files.h"
#include "json/builder.h"
#include "json/document.h"
#include "json/writer.h"

typedef struct queue_command {
    cli_store_options values;
    const char *state;
    const char *text;
    tenon_decision decision;
    cli_export_options export;
    tenon_json cases;
} queue_command;

static tenon_status read_cases(cli_session *cli, queue_command *command, const char *state)
{
    return tenon_queue_list(&command->cases, &cli->arena, command->values.store,
                            &command->values.filter, state, &cli->err);
}

static tenon_status list(cli_session *cli, void *data)
{
    static const char *const keys[] = {"id",           "time",  "workflow", "model",
                                       "failure_type", "state", NULL};
    queue_command *command = data;
    const char *state = command->state ? command->state : TENON_CASE_OPEN;
    bool all = strcmp(state, "all") == 0;
    if (!all && !tenon_case_is_state(state))
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "--state takes open, resolved, rejected or all, not \"%s\"", state);
    tenon_status status = read_cases(cli, command, all ? NULL : state);
    if (status != TENON_OK)
        return status;
    if (command->values.json)
        return cli_print_json_line(&cli->arena, &command->cases, &cli->err);
    if (command->cases.len > 0)
        return cli_print_table(cli, &command->cases, keys);
    cli_notice("no %s%scases were found in %s", all ? "" : state, all ? "" : " ",
               tenon_store_name(command->values.store));
    return TENON_OK;
}

/* Indented, so that a user's or a model's text cannot pass for a heading. */
static void print_block(tenon_str text)
{
    while (text.len > 0) {
        const char *end = tenon_str_find(text, TENON_STR("\n"));
        size_t len = end ? (size_t)(end - text.ptr) : text.len;
        fputs("  | ", stdout);
        cli_write(stdout, (tenon_str){text.ptr, len});
        putchar('\n');
        text = tenon_str_skip(text, len + (end != NULL));
    }
}

static void print_section(tenon_arena *arena, const char *title, const tenon_json *value)
{
    tenon_buf text = TENON_BUF_INIT;
    if (!value || value->type == TENON_JSON_NULL ||
        (value->type != TENON_JSON_BOOLEAN && value->len == 0))
        return;
    if (value->type == TENON_JSON_STRING)
        tenon_buf_add(&text, tenon_json_text(value));
    else
        tenon_json_write_pretty(&text, value);
    printf("\n%s\n", title);
    print_block(tenon_buf_finish(&text, arena));
}

static void print_errors(FILE *stream, const tenon_json *errors)
{
    for (size_t i = 0; i < tenon_json_count(errors); i++) {
        const tenon_json *error = &errors->items[i];
        const char *path = tenon_json_text_at(error, "path");
        cli_line(stream, "  %s%s%s [%s]", path, *path ? ": " : "",
                 tenon_json_text_at(error, "message"), tenon_json_text_at(error, "code"));
    }
}

static void print_case(tenon_arena *arena, const tenon_json *whole)
{
    const tenon_json *attachments = tenon_json_get(whole, "attachments");
    const tenon_json *replies = tenon_json_get(whole, "replies");
    const char *tenant = tenon_json_text_at(whole, "tenant");
    cli_line(stdout, "Case %s is %s", tenon_json_text_at(whole, "id"),
             tenon_json_text_at(whole, "state"));
    cli_line(stdout, "Queued at %s by %s, version %s%s%s", tenon_json_text_at(whole, "time"),
             tenon_json_text_at(whole, "workflow"), tenon_json_text_at(whole, "schema_version"),
             *tenant ? ", for " : "", tenant);
    if (*tenon_json_text_at(whole, "decided_by"))
        cli_line(stdout, "Decided at %s by %s", tenon_json_text_at(whole, "decided"),
                 tenon_json_text_at(whole, "decided_by"));
    print_section(arena, "Earlier messages", tenon_json_get(whole, "history"));
    print_section(arena, "Input", tenon_json_get(whole, "input"));
    print_section(arena, "Tool calls and results since", tenon_json_get(whole, "after_input"));
    print_section(arena, "Variables", tenon_json_get(whole, "vars"));
    print_section(arena, "Context", tenon_json_get(whole, "context"));
    if (tenon_json_count(attachments) > 0)
        printf("\nAttachments (--attachments DIR saves them)\n");
    for (size_t i = 0; i < tenon_json_count(attachments); i++)
        cli_line(stdout, "  %s (%s)", tenon_json_text_at(&attachments->items[i], "name"),
                 tenon_json_text_at(&attachments->items[i], "media_type"));
    for (size_t i = 0; i < tenon_json_count(replies); i++) {
        const tenon_json *reply = &replies->items[i];
        putchar('\n');
        cli_line(stdout, "Reply %zu (%s) from %s: %s", i + 1, tenon_json_text_at(reply, "kind"),
                 tenon_json_text_at(reply, "model"), tenon_json_text_at(reply, "status"));
        print_block(tenon_json_text(tenon_json_get(reply, "text")));
        print_errors(stdout, tenon_json_get(reply, "errors"));
        print_section(arena, "Doubtful answer", tenon_json_get(reply, "doubtful_output"));
        print_section(arena, "Confidence", tenon_json_get(reply, "confidence"));
    }
    print_section(arena, "Answer to confirm or correct", tenon_json_get(whole, "output"));
    print_section(arena, "Resolution", tenon_json_get(whole, "resolution"));
    print_section(arena, "Note", tenon_json_get(whole, "note"));
}

static tenon_status find(tenon_queue_case *out, tenon_arena *arena, cli_session *cli,
                         const queue_command *command, const char *prefix)
{
    const cli_store_options *values = &command->values;
    const char *id;
    tenon_status status =
        tenon_queue_expand_id(&id, arena, values->store, values->tenant, prefix, &cli->err);
    return status == TENON_OK
               ? tenon_queue_case_find(out, arena, values->store, values->tenant, id, &cli->err)
               : status;
}

/* The rest of a case is still worth showing if its contract does not load. */
static void print_contract(cli_session *cli, const queue_command *command, tenon_queue_case *queued)
{
    tenon_arena *arena = &cli->arena;
    tenon_error error;
    if (tenon_queue_case_load_contract(queued, arena, &command->values.config->limits, &error) !=
        TENON_OK) {
        cli_notice("warning: the case's contract cannot be shown: %s", error.message);
        return;
    }
    const tenon_contract *contract = queued->contract;
    print_section(arena, "Schema", tenon_json_get(&contract->meaning, "schema"));
    for (size_t i = 0; i < contract->schema->document_count; i++) {
        const tenon_source *document = contract->schema->documents[i];
        putchar('\n');
        cli_line(stdout, "Schema file %s", document->name);
        print_block(document->text);
    }
    print_section(arena, "Rules", tenon_json_get(&contract->meaning, "rules"));
}

static void print_next_step(const tenon_case_row *stored)
{
    if (strcmp(stored->state, TENON_CASE_OPEN) != 0)
        return;
    putchar('\n');
    if (tenon_case_is_audit(stored)) {
        puts("If the model's answer is right:");
        cli_line(stdout, "  tenon queue confirm %s", stored->id);
    }
    puts("To resolve it, write the right answer as JSON or YAML, and run:");
    cli_line(stdout, "  tenon queue resolve %s answer.json", stored->id);
    puts("To close it with no answer:");
    cli_line(stdout, "  tenon queue reject %s --note \"the reason\"", stored->id);
}

static tenon_status show(cli_session *cli, void *data)
{
    const queue_command *command = data;
    tenon_queue_case queued;
    tenon_json paths = tenon_json_array();
    tenon_status status = find(&queued, &cli->arena, cli, command, cli->operands.items[0]);
    if (status == TENON_OK && command->export.attachments)
        status = cli_save_attachments(&paths, &cli->arena, &queued, command->export.attachments,
                                      &cli->err);
    if (status != TENON_OK)
        return status;
    for (size_t i = 0; i < paths.len; i++)
        cli_notice("saved %s", paths.items[i].text);
    tenon_json whole = tenon_queue_case_json(&cli->arena, &queued);
    if (command->values.json || cli->arena.failed)
        return cli_print_json_line(&cli->arena, &whole, &cli->err);
    print_case(&cli->arena, &whole);
    print_contract(cli, command, &queued);
    print_next_step(&queued.stored);
    return tenon_arena_check(&cli->arena, &cli->err);
}

static tenon_status print_decision(cli_session *cli, const queue_command *command,
                                   const tenon_queue_case *queued,
                                   const tenon_validation *validation)
{
    tenon_arena *arena = &cli->arena;
    tenon_json json = tenon_case_summary_json(arena, &queued->stored);
    tenon_json errors = tenon_notes_to_json(arena, &validation->errors);
    tenon_notes advice = validation->advice;
    tenon_notes_merge(&advice, arena, &validation->silent_advice);
    for (size_t i = 0; i < advice.count; i++)
        cli_notice("warning: %s", advice.items[i].message);
    if (validation->verdict != TENON_VERDICT_VALID) {
        cli->exit_code = CLI_EXIT_VERDICT;
        cli_notice("the answer does not pass the contract, so case %s stays %s:", queued->stored.id,
                   queued->stored.state);
        print_errors(stderr, &errors);
    } else if (!command->values.json) {
        cli_line(stdout, "%s case %s", queued->stored.state, queued->stored.id);
    }
    tenon_json_set(arena, &json, "errors", errors);
    return command->values.json ? cli_print_json_line(arena, &json, &cli->err) : TENON_OK;
}

static tenon_status read_answer(tenon_json *out, cli_session *cli, const queue_command *command)
{
    const tenon_limits *limits = &command->values.config->limits;
    const char *path = cli->operands.count > 1 ? cli->operands.items[1] : "-";
    bool piped = strcmp(path, "-") == 0;
    tenon_source source = {command->text ? "--text"
                           : piped       ? "stdin"
                                         : path,
                           tenon_str_of(command->text)};
    tenon_status status = TENON_OK;
    if (command->text && cli->operands.count > 1)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "give the answer as FILE or as --text, not both");
    if (!command->text && piped && isatty(STDIN_FILENO))
        cli_notice("type the answer and end it with Ctrl-D, or give a FILE or --text");
    if (!command->text)
        status = tenon_file_read(&source.text, &cli->arena, path, limits->input_bytes,
                                 "input_bytes", &cli->err);
    if (status == TENON_OK)
        status =
            tenon_text_from_bytes(&source.text, &cli->arena, source.name, source.text, &cli->err);
    if (status == TENON_OK && tenon_str_trim(source.text).len == 0)
        return tenon_fail(&cli->err, TENON_ERR_INPUT,
                          "the answer is empty; give it as FILE, as --text or on standard input");
    return status == TENON_OK ? tenon_document_read(out, &cli->arena, &source, limits, &cli->err)
                              : status;
}

static tenon_status read_decision(tenon_decision *out, cli_session *cli,
                                  const queue_command *command)
{
    *out = command->decision;
    if (!out->by)
        out->by = tenon_decision_local_user(&cli->arena);
    tenon_str note = tenon_str_of(out->note);
    tenon_str by = tenon_str_of(out->by);
    if (tenon_str_trim(by).len == 0)
        return tenon_fail(&cli->err, TENON_ERR_USAGE, "--by takes a name");
    tenon_status status = tenon_text_from_bytes(&by, &cli->arena, "--by", by, &cli->err);
    return status == TENON_OK && out->note
               ? tenon_text_from_bytes(&note, &cli->arena, "--note", note, &cli->err)
               : status;
}

static tenon_status resolve(cli_session *cli, void *data)
{
    const queue_command *command = data;
    tenon_queue_case queued;
    tenon_json answer;
    tenon_validation validation;
    tenon_decision decision;
    tenon_status status = find(&queued, &cli->arena, cli, command, cli->operands.items[0]);
    if (status == TENON_OK)
        status = tenon_queue_case_load_contract(&queued, &cli->arena,
                                                &command->values.config->limits, &cli->err);
    if (status == TENON_OK)
        status = read_decision(&decision, cli, command);
    if (status == TENON_OK)
        status = read_answer(&answer, cli, command);
    if (status == TENON_OK)
        status = tenon_queue_case_resolve(&validation, &queued, &cli->arena, command->values.store,
                                          &answer, &decision, &cli->err);
    if (status != TENON_OK)
        return status;
    const tenon_json *callbacks = tenon_json_get(&queued.details, "callbacks");
    for (size_t i = 0; i < tenon_json_count(callbacks); i++)
        cli_notice("warning: rule %s is code in the program that sent the request, so it was not "
                   "checked",
                   tenon_json_text(&callbacks->items[i]).ptr);
    return print_decision(cli, command, &queued, &validation);
}

static tenon_status close_case(cli_session *cli, const queue_command *command, bool confirmed)
{
    tenon_store *store = command->values.store;
    tenon_queue_case queued;
    tenon_decision decision;
    tenon_status status = find(&queued, &cli->arena, cli, command, cli->operands.items[0]);
    if (status == TENON_OK)
        status = read_decision(&decision, cli, command);
    if (status == TENON_OK)
        status = confirmed
                     ? tenon_queue_case_confirm(&queued, &cli->arena, store, &decision, &cli->err)
                     : tenon_queue_case_reject(&queued, &cli->arena, store, &decision, &cli->err);
    return status == TENON_OK ? print_decision(cli, command, &queued, &(tenon_validation){0})
                              : status;
}

static tenon_status confirm(cli_session *cli, void *data)
{
    return close_case(cli, data, true);
}

static tenon_status reject(cli_session *cli, void *data)
{
    return close_case(cli, data, false);
}

static tenon_status export_one(cli_session *cli, const queue_command *command, const char *id)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_queue_case queued;
    tenon_status status = find(&queued, &scratch, cli, command, id);
    if (status == TENON_OK && !command->export.labels)
        status = tenon_queue_case_load_contract(&queued, &scratch, &command->values.config->limits,
                                                &cli->err);
    if (status == TENON_OK)
        status = cli_export_case(&scratch, &queued, &command->export, &cli->err);
    tenon_arena_release(&scratch);
    return status;
}

static tenon_status export_tests(cli_session *cli, void *data)
{
    queue_command *command = data;
    const cli_list *ids = &cli->operands;
    if ((ids->count > 0) == (command->values.workflow != NULL))
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "name either the cases to export, or their --workflow");
    if (command->export.labels && command->export.fields.count > 0)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "--labels writes whole answers, so it takes no --field");
    tenon_status status = ids->count ? TENON_OK : read_cases(cli, command, TENON_CASE_RESOLVED);
    for (size_t i = 0; status == TENON_OK && i < ids->count; i++)
        status = export_one(cli, command, ids->items[i]);
    for (size_t i = 0; status == TENON_OK && i < command->cases.len; i++)
        status = export_one(cli, command, tenon_json_text_at(&command->cases.items[i], "id"));
    if (status == TENON_OK && ids->count + command->cases.len == 0)
        cli_notice("%s has no resolved cases", command->values.workflow);
    return status;
}

static tenon_status prune(cli_session *cli, void *data)
{
    const cli_store_options *values = &((queue_command *)data)->values;
    int64_t removed = 0;
    tenon_status status = cli_require_before(cli, values);
    if (status == TENON_OK)
        status = tenon_queue_prune(&removed, values->store, &values->filter, &cli->err);
    if (status == TENON_OK)
        cli_print_removed(values, removed, "decided case", "decided cases");
    return status;
}

static int run(cli_session *cli)
{
    static const cli_action actions[] = {
        {"list", " workflow since before state ", 0, 0, list},
        {"show", " attachments ", 1, 1, show},
        {"resolve", " text note by ", 1, 2, resolve},
        {"confirm", " note by ", 1, 1, confirm},
        {"reject", " note by ", 1, 1, reject},
        {"export", " workflow since before field labels attachments ", 0, SIZE_MAX, export_tests},
        {"prune", " workflow before ", 0, 0, prune},
        {0},
    };
    queue_command command = {.cases = tenon_json_array()};
    const cli_option options[] = {
        {"state", 0, "STATE", "list the open (the default), resolved, rejected or all cases",
         .value = &command.state},
        {"text", 't', "ANSWER", "resolve the case with this answer, instead of a file",
         .value = &command.text},
        {"note", 0, "TEXT", "keep a note with the decision", .value = &command.decision.note},
        {"by", 0, "NAME", "record this name as who decided (default: your user name)",
         .value = &command.decision.by, .recent = true},
        {"field", 0, "NAME", "make exported test cases check this field; repeat it for several",
         .list = &command.export.fields},
        {"labels", 0, NULL, "export labelled rows, for `tenon eval` and `nearest_examples`",
         .flag = &command.export.labels},
        {"attachments", 0, "DIR", "save the cases' attachments in this folder",
         .value = &command.export.attachments},
        {0},
    };
    return cli_run_action(cli, actions, options, &command.values, &command);
}

const cli_command cli_queue_command = {
    .name = "queue",
    .summary = "List and decide the cases that wait for a person",
    .usage = "[ACTION] [OPTIONS]",
    .details =
        "With `on_failure: review`, a request that gets no valid answer waits here as a case.\n"
        "With `audit_share`, so do some valid answers.\n"
        "\n"
        "  list               show the open cases, oldest first (the default)\n"
        "  show ID            show a case's input, replies, errors and schema\n"
        "  resolve ID [FILE]  give the answer as JSON or YAML; the exit code is 1 if it is "
        "invalid\n"
        "  confirm ID         accept the model's answer in an audit\n"
        "  reject ID          close the case with no answer\n"
        "  export [ID...]     print resolved cases as test cases or --labels, one a line;\n"
        "                     name the cases, or give --workflow\n"
        "  prune              remove the decided cases that were queued before --before\n"
        "\n"
        "The first digits of an ID are enough, if only one case starts with them.\n",
    .example = "tenon queue show 5d1c\n"
               "tenon queue resolve 5d1c answer.json\n"
               "tenon queue export --workflow support_triage >> triage.tests.jsonl\n",
    .run = run,
};
