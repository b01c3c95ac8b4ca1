/* Running the user's command for credentials, with no shell. */
#ifndef TENON_AUTH_COMMAND_H
#define TENON_AUTH_COMMAND_H

#include "auth/fetch.h"

typedef struct tenon_command {
    const char *const *words;       /* NULL-terminated */
    const char *const *environment; /* NULL-terminated */
    const char *folder;             /* to run in; NULL for the working folder */
} tenon_command;

/** From a list of words, or from a text that is split at spaces outside quotes. The environment is
 * copied. `setting` names where it was written, for messages. */
tenon_status tenon_command_read(tenon_command *out, tenon_arena *arena, const tenon_json *written,
                                const char *setting, tenon_error *err);

/** Give what it prints, if it succeeds in time. Its arguments and all that it prints may hold
 * secrets, so a failure names only the program. */
tenon_status tenon_command_run(tenon_str *out, tenon_fetch *fetch, const tenon_command *command);

#endif
