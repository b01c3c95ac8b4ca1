#include "convert/program.h"

#include "config/files.h"
#include "net/clock.h"
#include "process/process.h"

enum {
    LONGEST_REASON = 200
};

static const char *variable(tenon_arena *arena, const char *name, const char *otherwise)
{
    const char *value = tenon_config_variable(arena, name);
    return tenon_arena_printf(arena, "%s=%s", name, value ? value : otherwise);
}

/* The last line that it printed there, which is where programs say why they gave up. */
static const char *reason_in(tenon_arena *arena, tenon_str errors)
{
    tenon_str last = TENON_STR("it gave no reason");
    for (tenon_str line; tenon_str_take_line(&line, &errors);) {
        if (tenon_str_trim(line).len > 0)
            last = tenon_str_trim(line);
    }
    last.len = tenon_str_utf8_prefix(last);
    return tenon_arena_copy(arena, tenon_str_clip(last, LONGEST_REASON)).ptr;
}

static tenon_status explain(const tenon_conversion *file, const tenon_converter_program *tool,
                            const tenon_process_result *result, tenon_error *err)
{
    const char *name = tool->words[0];
    const tenon_limits *limits = &file->config->limits;
    const char *kind = tenon_file_kind_name(file->kind);
    switch (result->end) {
    case TENON_PROCESS_NOT_STARTED:
        return tenon_fail(err, TENON_ERR_INPUT,
                          "cannot run %s to convert %s: %s; install %s%s, or set converters.%s",
                          name, file->name, strerror(result->code),
                          tool->package ? "the package " : "it", tool->package ? tool->package : "",
                          kind);
    case TENON_PROCESS_TIMED_OUT:
        return tenon_fail(err, TENON_ERR_LIMIT,
                          "%s did not convert %s in %zu s (limits.convert_seconds)", name,
                          file->name, limits->convert_seconds);
    case TENON_PROCESS_PRINTED_TOO_MUCH:
        return tenon_fail(err, TENON_ERR_LIMIT,
                          "%s printed over %zu bytes for %s (limits.input_bytes)", name,
                          limits->input_bytes, file->name);
    default:
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s cannot convert %s, which may be damaged, encrypted or too large "
                          "(%s %d: %s)",
                          name, file->name,
                          result->end == TENON_PROCESS_EXITED ? "status" : "signal", result->code,
                          reason_in(file->arena, result->errors));
    }
}

tenon_status tenon_converter_run(tenon_str *out, const tenon_conversion *file,
                                 const tenon_converter_program *tool, tenon_str input,
                                 tenon_error *err)
{
    tenon_arena *arena = file->arena;
    const tenon_limits *limits = &file->config->limits;
    /* A formula can read a variable, so a default converter sees no keys. */
    const char *environment[] = {
        variable(arena, "PATH", "/usr/bin:/bin"),
        variable(arena, "HOME", "/"),
        variable(arena, "TMPDIR", "/tmp"),
        "LC_ALL=C.UTF-8",
        "MAILFILTER=/dev/null",
        tool->takes_heap_size ? tenon_arena_printf(arena, "GHCRTS=-M%zu", limits->convert_bytes)
                              : NULL,
        NULL};
    int64_t left_ms = file->deadline_ms - tenon_clock_steady_ms();
    const tenon_process process = {
        .command = tool->package ? (tenon_command){.words = tool->words, .environment = environment}
                                 : file->config->converters[file->kind].command,
        .input = input,
        .script = tenon_str_of(tool->script),
        .output_limit = limits->input_bytes,
        .seeks_output = tool->prints_file,
        .keeps_errors = true,
        .timeout_ms = left_ms > 0 ? left_ms : 1,
        .memory_limit = limits->convert_bytes,
        .stop = file->stop};
    if (arena->failed)
        return tenon_fail_nomem(err);
    tenon_process_result result = tenon_process_run(arena, &process);
    *out = result.output;
    if (arena->failed)
        return tenon_fail_nomem(err);
    if (!tenon_process_succeeded(&result))
        return explain(file, tool, &result, err);
    if (tool->prints_file)
        return TENON_OK;
    const char *what =
        tenon_arena_printf(arena, "the text that %s made of %s", tool->words[0], file->name);
    return tenon_text_from_bytes(out, arena, what, result.output, err);
}
