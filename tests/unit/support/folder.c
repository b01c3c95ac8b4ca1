#include "support/folder.h"

#include <glob.h>

#include "config/files.h"
#include "support/unit.h"

#define ROOT TENON_SOURCE_DIR "/"

tenon_str read_project_file(tenon_arena *arena, const char *path)
{
    tenon_str bytes;
    tenon_error err;
    if (tenon_file_read(&bytes, arena, tenon_arena_printf(arena, ROOT "%s", path),
                        tenon_limits_default.input_bytes, "input_bytes", &err) != TENON_OK)
        fail_msg("%s", err.message);
    return bytes;
}

size_t each_project_file(const char *pattern,
                         void (*visit)(tenon_arena *arena, const char *path, tenon_str bytes))
{
    tenon_arena arena = TENON_ARENA_INIT;
    glob_t found = {0};
    size_t count = 0;
    if (glob(tenon_arena_printf(&arena, ROOT "%s", pattern), 0, NULL, &found) == 0)
        count = found.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        const char *path = found.gl_pathv[i] + strlen(ROOT);
        visit(&arena, path, read_project_file(&arena, path));
        tenon_arena_reset(&arena);
    }
    globfree(&found);
    tenon_arena_release(&arena);
    return count;
}
