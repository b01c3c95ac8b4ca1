/* Files that tests read. */
#ifndef TENON_TESTS_FOLDER_H
#define TENON_TESTS_FOLDER_H

#include "base/arena.h"

/** A file's bytes; `path` is from the project's root. Fails the test if it cannot be read. */
tenon_str read_project_file(tenon_arena *arena, const char *path);

/** Call `visit` with the path and bytes of each file that the glob `pattern` finds from the
 * project's root, and an arena for that call. Gives how many there were. */
size_t each_project_file(const char *pattern,
                         void (*visit)(tenon_arena *arena, const char *path, tenon_str bytes));

#endif
