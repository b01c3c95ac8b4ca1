/* tenon validate: documents against a contract, with no model involved. */
#include <strings.h>
#include <unistd.h>

#include "catalog/aliases.h"
#include "cli/commands.h"
#include "cli/contract_operands.h"
#include "config/config.h"
#include "config/files.h"
#include "config/lines.h"
#include "contract/inspect.h"
#include "json/document.h"
#include "json/writer.h"

typedef struct validation {
    cli_session *cli;
    bool jsonl;
    bool json;
    bool quiet;
    tenon_limits limits;
    tenon_contract *contract;
    const tenon_json *context;
    tenon_input input;
    tenon_arena arena; /* of the current document */
    size_t valid;      /* these two count the current file */
    size_t invalid;
} validation;

static void print_notes(tenon_inspection *doc, const tenon_notes *notes, const char *label)
{
    for (size_t i = 0; i < notes->count; i++) {
        const tenon_note *note = &notes->items[i];
        tenon_position position = tenon_inspection_position(doc, note);
        cli_line(stdout, "%s:%zu:%zu: %s%.*s%s%s [%s]", doc->source.name, position.line,
                 position.column, label, TENON_STR_ARG(tenon_str_clip(note->path, 400)),
                 note->path.len > 0 ? ": " : "", note->message, note->code);
    }
}

static void print_json(tenon_arena *arena, tenon_inspection *doc)
{
    tenon_json result = tenon_inspection_json(arena, doc);
    tenon_json_set(arena, &result, "file", tenon_json_literal(doc->source.name));
    tenon_json_set(arena, &result, "line", tenon_json_integer(arena, (int64_t)doc->line));
    tenon_str text = tenon_json_dump(arena, &result);
    if (!arena->failed)
        puts(text.ptr);
}

static tenon_status report(validation *v, tenon_inspection *doc)
{
    if (v->arena.failed)
        return tenon_fail_nomem(&v->cli->err);
    ++*(doc->validation.verdict == TENON_VERDICT_VALID ? &v->valid : &v->invalid);
    if (v->json && !v->quiet) {
        print_json(&v->arena, doc);
    } else if (!v->quiet) {
        print_notes(doc, &doc->validation.errors, "");
        print_notes(doc, &doc->validation.advice, "warning: ");
    }
    return tenon_arena_check(&v->arena, &v->cli->err);
}

static tenon_status validate_document(validation *v, tenon_source source, size_t line)
{
    tenon_inspection doc = {.source = source, .line = line};
    doc.input = v->input;
    tenon_inspect(&doc, &v->arena, v->contract, v->context);
    return report(v, &doc);
}

/* It gets a verdict like any other line, so that those after it are still checked. */
static tenon_status refuse_long_line(validation *v, const tenon_lines *lines)
{
    tenon_inspection doc = {.source = {lines->name, TENON_STR("")}, .line = lines->number};
    tenon_error cause;
    tenon_error_set(&cause, TENON_ERR_LIMIT,
                    "the line is longer than limits.input_bytes (%zu bytes)", lines->limit);
    tenon_inspection_refuse(&doc, &v->arena, &cause);
    return report(v, &doc);
}

static tenon_status validate_lines(validation *v, const char *path)
{
    tenon_lines lines;
    tenon_status status = tenon_lines_open(&lines, path, v->limits.input_bytes, &v->cli->err);
    if (status != TENON_OK)
        return status;
    while (status == TENON_OK && !ferror(stdout)) {
        tenon_str line;
        if (tenon_lines_may_wait(&lines))
            fflush(stdout);
        status = tenon_lines_next(&line, &lines, &v->cli->err);
        if (status == TENON_ERR_LIMIT)
            status = refuse_long_line(v, &lines);
        else if (status == TENON_OK && line.len > 0)
            status = validate_document(v, (tenon_source){lines.name, line}, lines.number);
        else
            break;
        tenon_arena_reset(&v->arena);
    }
    if (status == TENON_OK && !v->quiet && !v->json)
        cli_line(stdout, "%s: %zu valid, %zu invalid", lines.name, v->valid, v->invalid);
    else if (status == TENON_OK && v->valid + v->invalid == 0)
        cli_notice("%s holds no documents", lines.name);
    tenon_lines_close(&lines);
    return status;
}

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

static tenon_status validate_whole(validation *v, const char *path)
{
    tenon_source source = {.name = name_of(path)};
    tenon_status status = tenon_file_read(&source.text, &v->arena, path, v->limits.input_bytes,
                                          "input_bytes", &v->cli->err);
    if (status == TENON_OK)
        status = validate_document(v, source, 1);
    if (status == TENON_OK && v->valid > 0 && !v->quiet && !v->json)
        cli_line(stdout, "%s: valid", source.name);
    return status;
}

static bool is_named_as_lines(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, ".jsonl") == 0 || strcasecmp(dot, ".ndjson") == 0);
}

/* A file that cannot be read does not keep the others from being checked. */
static int validate_files(validation *v, const char *const *paths, size_t count)
{
    int code = CLI_EXIT_OK;
    for (size_t i = 0; i < count; i++) {
        const char *path = paths[i];
        bool by_line = v->jsonl || is_named_as_lines(path);
        v->valid = v->invalid = 0;
        tenon_status status = by_line ? validate_lines(v, path) : validate_whole(v, path);
        tenon_arena_reset(&v->arena);
        if (status != TENON_OK)
            code = cli_fail(v->cli);
        else if (v->invalid > 0 && code == CLI_EXIT_OK)
            code = CLI_EXIT_VERDICT;
    }
    return code;
}

static tenon_status read_refs(tenon_schema_options *options, cli_session *cli, const cli_list *refs)
{
    tenon_schema_ref *mapped = tenon_arena_array(&cli->arena, refs->count + 1, sizeof *mapped);
    tenon_status status = mapped ? TENON_OK : tenon_fail_nomem(&cli->err);
    for (size_t i = 0; status == TENON_OK && i < refs->count; i++)
        status = cli_pair(&mapped[i].uri, &mapped[i].path, cli, "ref", refs->items[i]);
    options->refs = mapped;
    options->ref_count = refs->count;
    return status;
}

static tenon_status read_context(validation *v, const char *path)
{
    cli_session *cli = v->cli;
    tenon_source source = {.name = name_of(path)};
    tenon_json *context = tenon_arena_alloc(&cli->arena, sizeof *context);
    if (!context)
        return tenon_fail_nomem(&cli->err);
    v->context = context;
    tenon_status status = tenon_file_read(&source.text, &cli->arena, path, v->limits.input_bytes,
                                          "input_bytes", &cli->err);
    if (status != TENON_OK)
        return status;
    return tenon_document_read(context, &cli->arena, &source, &v->limits, &cli->err);
}

static tenon_status read_input(validation *v, const char *path)
{
    cli_session *cli = v->cli;
    tenon_status status = tenon_file_read(&v->input.as_given, &cli->arena, path,
                                          v->limits.input_bytes, "input_bytes", &cli->err);
    if (status != TENON_OK)
        return status;
    return tenon_text_from_bytes(&v->input.text, &cli->arena, name_of(path), v->input.as_given,
                                 &cli->err);
}

static bool is_stdin(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static size_t uses_of_stdin(const cli_list *operands)
{
    size_t uses = operands->count == 1;
    for (size_t i = 0; i < operands->count; i++)
        uses += is_stdin(operands->items[i]);
    return uses;
}

/* This happens when the operands are swapped, or the schema is inside a tool's definition. */
static bool checks_nothing_by_mistake(const tenon_contract *contract)
{
    const tenon_schema_node *root = contract->schema->root;
    return contract->bare && tenon_json_is(root->json, TENON_JSON_OBJECT) && root->json->len > 0 &&
           tenon_schema_asserts_nothing(root);
}

/* Only a contract that lists a bare name needs more of the configuration than its limits. */
static tenon_status check_aliases(cli_session *cli, const tenon_contract *contract)
{
    bool lists_one = false;
    for (size_t i = 0; i < contract->model_count; i++)
        lists_one |= !strchr(contract->models[i].id, '/');
    tenon_config *config = NULL;
    tenon_status status =
        lists_one ? tenon_config_load(&config, cli->config_path, &cli->err) : TENON_OK;
    if (config)
        status = tenon_contract_check_aliases(contract, config->catalog, &cli->arena, &cli->err);
    tenon_config_free(config);
    return status;
}

static int run(cli_session *cli)
{
    validation v = {.cli = cli};
    tenon_schema_options schema = {.limits = &v.limits};
    const char *context_path = NULL;
    const char *input_path = NULL;
    const char *draft = NULL;
    cli_list refs = {0};
    const cli_option options[] = {
        {"jsonl", 0, NULL,
         "read each line as a document (the default for .jsonl and .ndjson files)",
         .flag = &v.jsonl},
        {"json", 0, NULL, "print one JSON verdict a line", .flag = &v.json},
        {"quiet", 'q', NULL, "print nothing, and report only by the exit code", .flag = &v.quiet},
        {"context", 0, "FILE", "give rules this JSON or YAML file as `context`",
         .value = &context_path},
        {"input", 0, "FILE", "look for evidence in this text, and give it to rules as `input`",
         .value = &input_path},
        {"draft", 0, "DRAFT",
         "read a schema that names no draft as 4, 6, 7, 2019-09 or 2020-12 (the default)",
         .value = &draft},
        {"no-formats", 0, NULL, "treat `format` as a comment", .flag = &schema.no_formats},
        {"ref", 0, "URI=PATH",
         "read a referenced URI from a file, or a URI prefix from a folder; repeat it for several",
         .list = &refs},
        {0},
    };
    if (!cli_parse(cli, options, NULL))
        return cli->exit_code;
    const cli_list *operands = &cli->operands;
    if (operands->count == 0)
        return cli_usage_error(cli, "name a contract or a JSON Schema");
    if (operands->count == 1 && isatty(STDIN_FILENO))
        return cli_usage_error(cli, "name a file to validate, or pipe one in");
    if (uses_of_stdin(operands) + is_stdin(context_path) + is_stdin(input_path) > 1)
        return cli_usage_error(cli, "standard input can be read only once");
    if (draft && !tenon_draft_parse(&schema.draft, tenon_str_of(draft)))
        return cli_usage_error(cli, "--draft takes 4, 6, 7, 2019-09 or 2020-12, not \"%s\"", draft);

    tenon_status status = read_refs(&schema, cli, &refs);
    if (status == TENON_OK)
        status = tenon_config_load_limits(&v.limits, cli->config_path, &cli->err);
    if (status == TENON_OK && context_path)
        status = read_context(&v, context_path);
    if (status == TENON_OK && input_path)
        status = read_input(&v, input_path);
    if (status == TENON_OK)
        status = cli_open_contract(&v.contract, operands->items[0], &schema, &cli->err);
    if (status == TENON_OK)
        status = check_aliases(cli, v.contract);
    if (status != TENON_OK) {
        tenon_contract_release(v.contract);
        return cli_fail(cli);
    }
    if (!v.quiet && checks_nothing_by_mistake(v.contract))
        cli_notice("%s asserts nothing, so any document is valid; is it the schema?",
                   v.contract->source->name);
    int code = operands->count > 1 ? validate_files(&v, operands->items + 1, operands->count - 1)
                                   : validate_files(&v, (const char *[]){"-"}, 1);
    tenon_arena_release(&v.arena);
    tenon_contract_release(v.contract);
    return code;
}

const cli_command cli_validate_command = {
    .name = "validate",
    .summary = "Check JSON documents against a contract or a JSON Schema",
    .usage = "CONTRACT [FILE...] [OPTIONS]",
    .details =
        "It reads standard input when no FILE is given. References are never fetched.\n"
        "The exit code is 0 if every document is valid, 1 if one is not, and 2 if the contract\n"
        "or a file cannot be read.\n",
    .example = "tenon validate triage.yaml answer.json\n"
               "tenon validate schema.json --jsonl --json < answers.log\n",
    .run = run,
};
