#include "base/loader.h"

const char *tenon_path_beside(tenon_arena *arena, const char *file, const char *path)
{
    const char *slash = path[0] == '/' ? NULL : strrchr(file, '/');
    return tenon_arena_printf(arena, "%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, path);
}
