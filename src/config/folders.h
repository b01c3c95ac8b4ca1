/* Making the folders that a file needs. */
#ifndef TENON_CONFIG_FOLDERS_H
#define TENON_CONFIG_FOLDERS_H

#include <sys/types.h>

/** Make each missing folder above the file `path`. Gives 0, or the errno of the first failure. */
int tenon_make_parent_folders(const char *path, mode_t mode);

#endif
