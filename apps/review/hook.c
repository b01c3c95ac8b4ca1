#include "review/hook.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/shell.h"
#include "review/repo.h"
#include "review/system.h"

#define HEADER                                                                                     \
    "#!/bin/sh\n# Written by `tenon review install-hook`. `git commit --no-verify` skips it.\n"

static const char *command_of(tenon_arena *arena, review_string_list arguments)
{
    tenon_buf out = TENON_BUF_INIT;
    tenon_buf_puts(&out, "tenon review");
    for (size_t i = 0; i < arguments.count; i++)
        tenon_buf_printf(&out, " %s", tenon_shell_word(arena, arguments.items[i]));
    return tenon_buf_finish(&out, arena).ptr;
}

/* An editor that commits may lack the shell's PATH, so this program's folder comes last on it. */
static const char *script_of(tenon_arena *arena, const char *command)
{
    char program[PATH_MAX] = "";
    ssize_t len = readlink("/proc/self/exe", program, sizeof program - 1);
    char *slash = len > 0 ? strrchr(program, '/') : NULL;
    if (slash)
        *slash = '\0';
    return tenon_arena_printf(arena, HEADER "PATH=\"$PATH\"%s%s\nexec %s\n", slash ? ":" : "",
                              slash ? tenon_shell_word(arena, program) : "", command);
}

/* Whether it is a script of script_of(), with no line that someone added. */
static bool is_ours(tenon_str script)
{
    tenon_str path;
    tenon_str command;
    return tenon_str_take_prefix(&script, HEADER) && tenon_str_take_line(&path, &script) &&
           tenon_str_starts_with(path, "PATH=") && tenon_str_take_line(&command, &script) &&
           tenon_str_starts_with(command, "exec tenon review") && script.len == 0;
}

static bool check_replaceable(review_context *context, const char *path, const char *command)
{
    struct stat info;
    tenon_str script = {0};
    if (lstat(path, &info) != 0)
        return true;
    if (S_ISREG(info.st_mode) && !review_read_file(&script, context, path))
        return false;
    if (is_ours(script))
        return true;
    if (tenon_str_find(script, TENON_STR("pre-commit.com")))
        return review_fail(context,
                           "pre-commit manages %s, so it was left as it is; add the hook "
                           "tenon-review to .pre-commit-config.yaml",
                           path);
    return review_fail(context,
                       "%s already exists, and was left as it is; to review from it, add this "
                       "line before any `exec` or `exit`: %s || exit",
                       path, command);
}

static bool write_script(review_context *context, const char *folder, const char *path,
                         const char *script)
{
    FILE *file = mkdir(folder, 0777) == 0 || errno == EEXIST ? fopen(path, "w") : NULL;
    bool written = file && fputs(script, file) >= 0 && fchmod(fileno(file), 0755) == 0;
    return (file && fclose(file) == 0 && written) ||
           review_fail(context, "cannot write %s: %s", path, strerror(errno));
}

bool review_install_hook(review_context *context, review_string_list arguments)
{
    tenon_arena *arena = &context->arena;
    const char *folder;
    if (!review_repo_hooks_folder(&folder, context))
        return false;
    const char *path = tenon_arena_printf(arena, "%s/pre-commit", folder);
    const char *command = command_of(arena, arguments);
    const char *script = script_of(arena, command);
    review_check_memory(arena);
    if (!check_replaceable(context, path, command) || !write_script(context, folder, path, script))
        return false;
    review_notice(arena, tenon_arena_printf(arena, "wrote %s, which runs: %s", path, command));
    return true;
}
