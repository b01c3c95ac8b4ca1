#include "config/folders.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int tenon_make_parent_folders(const char *path, mode_t mode)
{
    char *folder = strdup(path);
    if (!folder)
        return ENOMEM;
    int cause = 0;
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(folder, mode) != 0 && errno != EEXIST)
            cause = cause ? cause : errno;
        *slash = '/';
    }
    free(folder);
    return cause;
}
