/* A callback that reads a file, for the layers that do no I/O themselves. */
#ifndef TENON_BASE_LOADER_H
#define TENON_BASE_LOADER_H

#include "base/arena.h"

typedef struct tenon_loader {
    /* The bytes of `path`, NUL-terminated, in `arena`. Past `limit` it gives TENON_ERR_LIMIT with
     * a message that names `limit_name`, such as "contract_bytes". */
    tenon_status (*read)(tenon_str *out, tenon_arena *arena, const struct tenon_loader *self,
                         const char *path, size_t limit, const char *limit_name, tenon_error *err);
    void *data;
} tenon_loader;

/** `path` as named inside `file`: unless it is absolute, it starts from the folder of `file`. */
const char *tenon_path_beside(tenon_arena *arena, const char *file, const char *path);

#endif
