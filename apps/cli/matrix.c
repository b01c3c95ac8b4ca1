/* tenon matrix: which models are qualified for which contracts. */
#include "store/matrix.h"

#include "cli/commands.h"
#include "cli/matrix_table.h"
#include "cli/store_options.h"
#include "cli/table.h"
#include "config/files.h"
#include "json/document.h"
#include "json/writer.h"

typedef struct matrix_command {
    cli_session *cli;
    const char *action;
    const char *model;
    bool json;
    tenon_store *store;
    tenon_matrix_status_options listing;
} matrix_command;

static tenon_status read_records(tenon_json *out, matrix_command *command)
{
    cli_session *cli = command->cli;
    tenon_status status = cli_add_named_contracts(&command->listing, cli);
    tenon_json all = tenon_json_array();
    if (status == TENON_OK)
        status = tenon_matrix_status_list(&all, &cli->arena, command->store, &command->listing,
                                          &cli->err);
    *out = tenon_json_array();
    for (size_t i = 0; i < all.len; i++) {
        if (!command->model ||
            tenon_json_is_text(tenon_json_get(&all.items[i], "model"), command->model))
            tenon_json_append(&cli->arena, out, all.items[i]);
    }
    return status;
}

static tenon_status list(matrix_command *command)
{
    cli_session *cli = command->cli;
    tenon_json records;
    tenon_status status = read_records(&records, command);
    if (status != TENON_OK)
        return status;
    if (command->json)
        return cli_print_json_line(&cli->arena, &records, &cli->err);
    if (records.len > 0)
        return cli_print_matrix(cli, &records);
    cli_notice("no records were found in %s; `tenon test CONTRACT` makes them",
               tenon_store_name(command->store));
    return TENON_OK;
}

static tenon_status export(matrix_command *command)
{
    cli_session *cli = command->cli;
    tenon_json records;
    tenon_status status = read_records(&records, command);
    if (status != TENON_OK)
        return status;
    for (size_t i = 0; i < records.len; i++)
        records.items[i] = tenon_matrix_status_record(&cli->arena, &records.items[i]);
    tenon_buf text = TENON_BUF_INIT;
    tenon_json_write_pretty(&text, &records);
    tenon_str written = tenon_buf_finish(&text, &cli->arena);
    if (!cli->arena.failed)
        puts(written.ptr);
    return tenon_arena_check(&cli->arena, &cli->err);
}

static tenon_status read_record(tenon_matrix_record *out, cli_session *cli, const tenon_json *json,
                                const tenon_source *source)
{
    const tenon_json *lines = tenon_json_get(json, "known_limitations");
    bool is_list = tenon_json_is(lines, TENON_JSON_ARRAY);
    for (size_t i = 0; is_list && i < tenon_json_count(lines); i++)
        is_list = tenon_json_is(tenon_json_at(lines, i), TENON_JSON_STRING);
    if (lines && !is_list)
        return tenon_fail_at(&cli->err, TENON_ERR_INPUT, source, lines->offset,
                             "a record's \"known_limitations\" must be a list of strings");
    return tenon_matrix_is_typed_record(json)
               ? tenon_matrix_record_from_typed(out, &cli->arena, json, source, &cli->err)
               : tenon_matrix_record_read(out, json, source, &cli->err);
}

static tenon_status read_export(tenon_matrix *into, matrix_command *command, const char *path)
{
    cli_session *cli = command->cli;
    const tenon_limits *limits = &command->listing.config->limits;
    tenon_source source = {.name = path};
    tenon_str bytes;
    tenon_json records;
    tenon_status status =
        tenon_file_read(&bytes, &cli->arena, path, limits->input_bytes, "input_bytes", &cli->err);
    if (status == TENON_OK)
        status = tenon_text_from_bytes(&source.text, &cli->arena, path, bytes, &cli->err);
    if (status != TENON_OK)
        return status;
    status = tenon_document_read(&records, &cli->arena, &source, limits, &cli->err);
    if (status != TENON_OK)
        return status;
    if (tenon_matrix_is_typed_record(&records)) {
        tenon_json only = records;
        records = tenon_json_array();
        tenon_json_append(&cli->arena, &records, only);
    }
    if (records.type != TENON_JSON_ARRAY)
        return tenon_fail_at(&cli->err, TENON_ERR_INPUT, &source, records.offset,
                             "expected a list of records, as `tenon matrix export` writes");
    for (size_t i = 0; status == TENON_OK && i < records.len; i++) {
        tenon_matrix_record *record = TENON_PUSH(&cli->arena, into);
        status = record ? read_record(record, cli, &records.items[i], &source)
                        : tenon_fail_nomem(&cli->err);
    }
    return status;
}

/* A typed name that no contract or model can have would make the record useless in silence. */
static void warn_of_unusable_names(cli_session *cli, const tenon_config *config,
                                   const tenon_matrix_record *record)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    const tenon_model *model;
    tenon_error why;
    if (strspn(record->workflow, letters) < tenon_workflow_name(record->workflow).len)
        cli_notice(
            "warning: no contract can be named \"%s\"; a name has only ASCII letters, digits, "
            "\"_\" and \"-\"",
            record->workflow);
    if (tenon_catalog_model(&model, &cli->arena, config->catalog, record->model, &why) != TENON_OK)
        cli_notice("warning: the record of \"%s\" matches no model here: %s", record->model,
                   why.message);
}

static tenon_status import(matrix_command *command)
{
    cli_session *cli = command->cli;
    tenon_matrix matrix = {0};
    if (cli->operands.count == 0 || command->model || command->listing.workflow)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "import takes whole files, as in `tenon matrix import matrix.json`");
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < cli->operands.count; i++)
        status = read_export(&matrix, command, cli->operands.items[i]);
    if (status == TENON_OK)
        status = tenon_store_begin(command->store, TENON_SURVIVES_POWER_LOSS, &cli->err);
    if (status != TENON_OK)
        return status;
    size_t imported = 0;
    size_t manual = 0;
    for (size_t i = 0; status == TENON_OK && i < matrix.count; i++) {
        bool written;
        status = tenon_matrix_put(&written, command->store, &matrix.items[i], TENON_MATRIX_IF_NEWER,
                                  &cli->err);
        imported += written;
        manual += written && matrix.items[i].manual;
        if (matrix.items[i].manual)
            warn_of_unusable_names(cli, command->listing.config, &matrix.items[i]);
    }
    status = tenon_store_end(command->store, status, &cli->err);
    if (status == TENON_OK && manual > 0)
        cli_notice("a record written by hand is imported as unproven; only `tenon test` can "
                   "qualify a model");
    if (status == TENON_OK && command->json)
        printf("{\"imported\":%zu,\"kept\":%zu}\n", imported, matrix.count - imported);
    else if (status == TENON_OK)
        printf("imported %zu of %zu records%s\n", imported, matrix.count,
               imported < matrix.count ? "; the store has the rest already, or later ones" : "");
    return status;
}

static tenon_status remove_records(matrix_command *command)
{
    cli_session *cli = command->cli;
    int64_t removed = 0;
    if (cli->operands.count > 0 || !command->listing.workflow)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "say which, as in `tenon matrix remove --workflow NAME [--model M]`");
    tenon_status status = tenon_store_begin(command->store, TENON_SURVIVES_POWER_LOSS, &cli->err);
    if (status != TENON_OK)
        return status;
    status = tenon_matrix_remove(&removed, command->store, command->listing.workflow,
                                 command->model, &cli->err);
    status = tenon_store_end(command->store, status, &cli->err);
    if (status == TENON_OK)
        cli_print_removed(&(cli_store_options){.json = command->json}, removed, "record",
                          "records");
    return status;
}

static int run(cli_session *cli)
{
    static const struct {
        const char *name;
        tenon_status (*run)(matrix_command *command);
    } actions[] = {
        {"list", list}, {"export", export}, {"import", import}, {"remove", remove_records}};
    matrix_command command = {.cli = cli};
    const cli_option options[] = {
        {"workflow", 'w', "NAME", "include only this workflow", .value = &command.listing.workflow},
        {"model", 'm', "PROVIDER/MODEL", "include only this model", .value = &command.model},
        {"all", 0, NULL, "include the records that another test has replaced",
         .flag = &command.listing.superseded},
        {"json", 0, NULL, "print JSON", .flag = &command.json},
        {0},
    };
    if (!cli_parse(cli, options, NULL))
        return cli->exit_code;
    size_t action = 0;
    for (size_t i = 0; cli->operands.count > 0 && i < TENON_COUNT(actions); i++) {
        if (strcmp(actions[i].name, cli->operands.items[0]) == 0) {
            action = i;
            cli->operands.items++;
            cli->operands.count--;
            break;
        }
    }
    tenon_status status = cli_open_store(&command.store, &command.listing.config, cli);
    if (status == TENON_OK)
        status = actions[action].run(&command);
    return status == TENON_OK ? CLI_EXIT_OK : cli_fail(cli);
}

const cli_command cli_matrix_command = {
    .name = "matrix",
    .summary = "Show, export or import which models are qualified",
    .usage = "[list|export|import|remove] [FILE...] [OPTIONS]",
    .details =
        "  list [CONTRACT...]    show the records, and whether each still counts (the default)\n"
        "  export [CONTRACT...]  print the records as JSON, for example to keep in git\n"
        "  import FILE...        add exported or hand-written records; a later test is never "
        "undone\n"
        "  remove                delete the records of --workflow, or of one --model in it\n",
    .example = "tenon matrix\n"
               "tenon matrix export > matrix.json\n"
               "tenon matrix import matrix.json\n",
    .run = run,
};
