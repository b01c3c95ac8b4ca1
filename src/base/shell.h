/* Quoting for the commands that tenon suggests or writes into a script. */
#ifndef TENON_BASE_SHELL_H
#define TENON_BASE_SHELL_H

#include "base/arena.h"

/** Whether a shell reads `text` as one word, unchanged. */
bool tenon_shell_is_plain(const char *text);

/** `text` as one word for a shell. */
const char *tenon_shell_word(tenon_arena *arena, const char *text);

#endif
