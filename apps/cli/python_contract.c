#include "cli/python_contract.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "cli/terminal.h"
#include "config/files.h"
#include "process/process.h"
#include "json/reader.h"

enum {
    IMPORT_SECONDS = 120,
    OUTPUT_BYTES = 256 << 20,
    LONGEST_LINE_SHOWN = 300,
};

/* The working folder leaves the path at first, so that nothing in it can stand in for tenon. */
static const char program[] = "import sys; sys.path[:] = filter(None, sys.path); "
                              "from tenon._import import main; main(sys.argv[1])";

static bool is_dotted_name(tenon_str text)
{
    bool starts_word = true;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.ptr[i];
        bool is_letter = ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c >= 0x80;
        if (!is_letter && (starts_word || !(c == '.' || (c >= '0' && c <= '9'))))
            return false;
        starts_word = c == '.';
    }
    return !starts_word;
}

/* A script may pass on the name of a file that was deleted, and git spells one HEAD:a.yaml. */
static bool ends_as_a_document(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && (strcasecmp(dot, ".yaml") == 0 || strcasecmp(dot, ".yml") == 0 ||
                   strcasecmp(dot, ".json") == 0);
}

bool cli_names_python_contract(const char *operand)
{
    const char *colon = strrchr(operand, ':');
    if (!colon || !is_dotted_name(tenon_str_of(colon + 1)) || ends_as_a_document(colon))
        return false;
    tenon_str module = {operand, (size_t)(colon - operand)};
    struct stat about;
    return (is_dotted_name(module) || tenon_str_ends_with(module, ".py")) &&
           lstat(operand, &about) != 0 && errno == ENOENT;
}

static tenon_str last_line(tenon_str text)
{
    text = tenon_str_trim(text);
    size_t start = text.len;
    while (start > 0 && text.ptr[start - 1] != '\n')
        start--;
    return tenon_str_skip(text, start);
}

static tenon_status explain_failure(const tenon_process_result *ran, const char *python,
                                    const char *operand, tenon_error *err)
{
    tenon_str said = tenon_str_clip(last_line(ran->errors), LONGEST_LINE_SHOWN);
    if (ran->end == TENON_PROCESS_NOT_STARTED)
        return tenon_fail(err, TENON_ERR_CONFIG,
                          "%s is no file, and %s cannot be run to import it: %s; set TENON_PYTHON "
                          "to your interpreter",
                          operand, python, strerror(ran->code));
    if (ran->end == TENON_PROCESS_TIMED_OUT)
        return tenon_fail(err, TENON_ERR_LIMIT, "%s was still being imported after %d s", operand,
                          IMPORT_SECONDS);
    if (ran->end == TENON_PROCESS_PRINTED_TOO_MUCH)
        return tenon_fail(err, TENON_ERR_LIMIT, "%s printed without end while it was imported",
                          operand);
    if (tenon_str_find(said, TENON_STR("No module named 'tenon")))
        return tenon_fail(
            err, TENON_ERR_CONFIG,
            "%s is no file, and %s cannot import it without a current tenon-llm package; activate "
            "your virtual environment, or set TENON_PYTHON to its interpreter",
            operand, python);
    return tenon_fail(err, TENON_ERR_CONTRACT, "%s ended with %s %d while it imported %s%s%.*s",
                      python, ran->end == TENON_PROCESS_SIGNALLED ? "signal" : "exit code",
                      ran->code, operand, said.len > 0 ? ": " : "", TENON_STR_ARG(said));
}

/* python/tenon/_import.py describes the reply. */
static tenon_status ask_python(tenon_json *reply, tenon_arena *arena, const char *operand,
                               tenon_error *err)
{
    const char *chosen = getenv("TENON_PYTHON");
    const char *python = chosen && *chosen ? chosen : "python3";
    const char *const words[] = {python, "-c", program, operand, NULL};
    const tenon_process process = {.command.words = words,
                                   .output_limit = OUTPUT_BYTES,
                                   .keeps_errors = true,
                                   .timeout_ms = (int64_t)IMPORT_SECONDS * 1000,
                                   .in_foreground = true};
    tenon_process_result ran = tenon_process_run(arena, &process);
    bool replied = tenon_process_succeeded(&ran) &&
                   tenon_json_read(reply, arena, last_line(ran.output), &tenon_limits_default,
                                   NULL) == TENON_OK &&
                   reply->type == TENON_JSON_OBJECT;
    if (arena->failed)
        return tenon_fail_nomem(err);
    if (!replied)
        return explain_failure(&ran, python, operand, err);
    const char *error = tenon_json_cstr(tenon_json_get(reply, "error"));
    if (error)
        return tenon_fail(err, TENON_ERR_CONTRACT, "%s: %s", operand, error);
    tenon_str said = tenon_str_clip(last_line(ran.errors), LONGEST_LINE_SHOWN);
    if (said.len > 0)
        cli_notice("%s printed while it was imported, ending with: %.*s", operand,
                   TENON_STR_ARG(said));
    return TENON_OK;
}

static tenon_status read_reply(tenon_contract **out, const tenon_json *reply, const char *operand,
                               tenon_schema_options options, tenon_error *err)
{
    const char *path = tenon_json_cstr(tenon_json_get(reply, "path"));
    const char *warning = tenon_json_cstr(tenon_json_get(reply, "warning"));
    if (warning)
        cli_notice("warning: %s: %s", operand, warning);
    if (path)
        return tenon_contract_read_file(out, path, &options, err);
    const tenon_source source = {operand, tenon_json_text(tenon_json_get(reply, "text"))};
    options.loader = NULL;
    return tenon_contract_read(out, &source, &options, err);
}

tenon_status cli_import_contract(tenon_contract **out, const char *operand,
                                 const tenon_schema_options *options, tenon_error *err)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_json reply;
    *out = NULL;
    tenon_status status = ask_python(&reply, &scratch, operand, err);
    if (status == TENON_OK)
        status = read_reply(out, &reply, operand, *options, err);
    tenon_arena_release(&scratch);
    return status;
}
