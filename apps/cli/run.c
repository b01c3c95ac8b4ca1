#include <unistd.h>

#include "cli/commands.h"
#include "cli/contract_operands.h"
#include "cli/model_options.h"
#include "cli/run_report.h"
#include "client/client.h"
#include "client/conversation_file.h"
#include "config/files.h"
#include "request/message.h"
#include "json/writer.h"

typedef struct run_options {
    cli_model_options model;
    const char *text;
    const char *messages;
    const char *tool_choice;
    bool single_tool_call;
    cli_list attachments;
    const char *encoding;
    bool convert;
    bool json;
    bool stream;
    bool verbose;
} run_options;

static tenon_status read_bytes(tenon_str *out, cli_session *cli, const tenon_request *request,
                               const char *path)
{
    return tenon_file_read(out, &cli->arena, path, request->contract->schema->limits.input_bytes,
                           "input_bytes", &cli->err);
}

static tenon_status read_input(cli_session *cli, tenon_request *request, const char *path,
                               const run_options *options)
{
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    tenon_str bytes;
    tenon_status status = read_bytes(&bytes, cli, request, path);
    if (status != TENON_OK)
        return status;
    return tenon_request_set_file(request, name, bytes.ptr, bytes.len, options->encoding,
                                  options->convert ? TENON_FILE_CONVERT : 0, &cli->err);
}

static tenon_status read_conversation(cli_session *cli, tenon_request *request, const char *path)
{
    tenon_source source = {.name = strcmp(path, "-") == 0 ? "standard input" : path};
    tenon_str bytes;
    tenon_status status = read_bytes(&bytes, cli, request, path);
    if (status == TENON_OK)
        status = tenon_text_from_bytes(&source.text, &cli->arena, source.name, bytes, &cli->err);
    return status == TENON_OK ? tenon_conversation_file_read(request, &source, &cli->err) : status;
}

static tenon_status gather_input(cli_session *cli, tenon_request *request,
                                 const run_options *options)
{
    if (options->messages)
        return read_conversation(cli, request, options->messages);
    for (size_t i = 0; i < options->attachments.count; i++) {
        const char *path = options->attachments.items[i];
        tenon_str bytes;
        tenon_status status = read_bytes(&bytes, cli, request, path);
        if (status == TENON_OK)
            status = tenon_request_attach(request, path, bytes.ptr, bytes.len, &cli->err);
        if (status != TENON_OK)
            return status;
    }
    if (options->text)
        return tenon_request_set_input(request, options->text, strlen(options->text), &cli->err);
    if (cli->operands.count == 2)
        return read_input(cli, request, cli->operands.items[1], options);
    bool typed = isatty(STDIN_FILENO);
    if (!tenon_contract_takes_input(request->contract) || (typed && options->attachments.count > 0))
        return TENON_OK;
    if (typed)
        cli_notice("type the input and end it with Ctrl-D, or give a FILE or --text");
    return read_input(cli, request, "-", options);
}

/* Indented for a person, and on one line for a program. */
static tenon_status print_json(cli_session *cli, const tenon_json *json, bool in_stream)
{
    tenon_buf text = TENON_BUF_INIT;
    if (!in_stream && isatty(STDOUT_FILENO))
        tenon_json_write_pretty(&text, json);
    else
        tenon_json_write(&text, json);
    tenon_buf_putc(&text, '\n');
    tenon_status status = tenon_buf_check(&text, "the result", &cli->err);
    if (status == TENON_OK)
        fwrite(text.data, 1, text.len, stdout);
    tenon_buf_release(&text);
    return status;
}

static tenon_status print_result(cli_session *cli, const tenon_result *result,
                                 const run_options *options)
{
    for (size_t i = 0; !options->verbose && i < result->attempts.count; i++) {
        const tenon_attempt *left = cli_attempt_before_fallback(result, i);
        if (left)
            cli_report_fallback(left);
    }
    bool is_ok = result->answer->outcome == TENON_OUTCOME_OK;
    if (!is_ok)
        cli_report_failure(result);
    if (options->json || options->stream) {
        tenon_json json = options->stream ? tenon_result_to_event(&cli->arena, result)
                                          : tenon_result_to_json(&cli->arena, result);
        tenon_status status = tenon_arena_check(&cli->arena, &cli->err);
        return status == TENON_OK ? print_json(cli, &json, options->stream) : status;
    }
    if (result->tool_calls) {
        tenon_json message = tenon_result_message(&cli->arena, result);
        tenon_status status = tenon_arena_check(&cli->arena, &cli->err);
        return status == TENON_OK ? print_json(cli, &message, false) : status;
    }
    tenon_str text = result->degraded ? result->answer->text : result->content;
    if (result->degraded || (!result->output && (is_ok || text.len > 0))) {
        cli_write(stdout, text);
        if (!tenon_str_ends_with(text, "\n"))
            putchar('\n');
    }
    return result->output ? print_json(cli, result->output, false) : TENON_OK;
}

static void print_event(const char *event, void *data)
{
    (void)data;
    puts(event);
    fflush(stdout);
}

static int run_request(cli_session *cli, run_options *options)
{
    tenon_client *client = NULL;
    tenon_contract *contract = NULL;
    tenon_request *request = NULL;
    tenon_result *result = NULL;
    tenon_task *task = NULL;

    tenon_status status = tenon_client_new(&client, cli->config_path, &cli->err);
    if (status == TENON_OK) {
        tenon_client_on_notice(client, cli_tell, NULL);
        const tenon_schema_options loading = {.limits = &tenon_client_config(client)->limits};
        status = cli_open_contract(&contract, cli->operands.items[0], &loading, &cli->err);
    }
    if (status == TENON_OK)
        status = cli_new_request(&request, cli, &options->model, contract);
    if (status == TENON_OK)
        status = gather_input(cli, request, options);
    if (status == TENON_OK && options->tool_choice)
        status = tenon_request_set_tool_choice(request, options->tool_choice, &cli->err);
    if (status == TENON_OK && options->single_tool_call)
        tenon_request_single_tool_call(request);
    if (status == TENON_OK) {
        request->observer = cli_run_observer(options->verbose);
        if (options->stream)
            tenon_request_stream(request, print_event, NULL);
        status = tenon_client_submit(&task, client, request, NULL, &cli->err);
    }
    if (status == TENON_OK) {
        if (!options->stream || !isatty(STDOUT_FILENO))
            cli_wait_with_spinner(client);
        status = tenon_task_finish(&result, task, &cli->err);
    }
    if (status == TENON_OK)
        status = print_result(cli, result, options);
    int code = status == TENON_OK ? cli_exit_code(tenon_result_outcome(result)) : cli_fail(cli);

    fflush(stdout); /* before the client's own closing work */
    tenon_result_free(result);
    tenon_client_free(client);
    tenon_request_free(request);
    tenon_contract_free(contract);
    return code;
}

static int run(cli_session *cli)
{
    run_options values = {0};
    const cli_option options[] = {
        {"text", 't', "TEXT", "use TEXT as the input, instead of a file", .value = &values.text},
        {"attach", 'a', "FILE", "attach an image or a document; repeat the option for several",
         .list = &values.attachments},
        {"convert", 0, NULL, "send only the text of HTML or e-mail", .flag = &values.convert},
        {"encoding", 0, "NAME", "read FILE in this encoding (default: UTF-8)",
         .value = &values.encoding},
        {"messages", 0, "FILE", "continue the conversation in FILE, as JSON or YAML",
         .value = &values.messages},
        {"tool-choice", 0, "CHOICE", "auto, required, none, or the name of the tool to call",
         .value = &values.tool_choice},
        {"single-tool-call", 0, NULL, "allow at most one tool call in a reply",
         .flag = &values.single_tool_call, .recent = true},
        {"json", 0, NULL, "print the whole result, whatever its status", .flag = &values.json},
        {"stream", 0, NULL, "print finished parts as they arrive, then the result, as JSON Lines",
         .flag = &values.stream},
        {"verbose", 'v', NULL, "show each attempt on stderr", .flag = &values.verbose},
        {0},
    };
    if (!cli_parse(cli, options, cli_model_option_table(cli, &values.model)))
        return cli->exit_code;
    if (cli->operands.count == 0)
        return cli_usage_error(cli, "name a contract; `tenon init` writes one");
    if (cli->operands.count > 2)
        return cli_usage_error(cli, "there can be one input FILE; for text, use --text \"...\"");
    if (cli->operands.count == 2 && values.text)
        return cli_usage_error(cli, "give the input as FILE or as --text, not both");
    if ((values.convert || values.encoding) && (values.text || values.messages))
        return cli_usage_error(cli, "--convert and --encoding are for FILE or standard input");
    if (values.messages && (cli->operands.count == 2 || values.text || values.attachments.count))
        return cli_usage_error(
            cli, "with --messages, the input is the user's last message; put it in that file");
    return run_request(cli, &values);
}

const cli_command cli_run_command = {
    .name = "run",
    .summary = "Get one validated answer from a model",
    .usage = "CONTRACT [FILE] [OPTIONS]",
    .details = "The input is FILE (text, an image or a document), --text, or standard input.\n"
               "If the model calls tools, its message is printed, ready to add to --messages.\n"
               "The exit code is 0 for a valid answer, 1 for an invalid one, 2 for bad usage,\n"
               "3 for a refusal, 4 for a truncated reply and 5 for a provider error.\n",
    .example = "tenon run examples/triage.yaml examples/ticket.txt --model ollama/qwen2.5:1.5b\n",
    .run = run,
};
