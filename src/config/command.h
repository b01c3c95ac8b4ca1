/* A command as the configuration gives it. */
#ifndef TENON_CONFIG_COMMAND_H
#define TENON_CONFIG_COMMAND_H

#include "json/value.h"

typedef struct tenon_command {
    const char *const *words;       /* NULL-terminated */
    const char *const *environment; /* NULL-terminated; NULL for that of this process */
    const char *folder;             /* to run in; NULL for the working folder */
} tenon_command;

/** From a list of words, or from a text that is split at spaces outside quotes. The environment is
 * copied. `setting` names where it was written, for messages. */
tenon_status tenon_command_read(tenon_command *out, tenon_arena *arena, const tenon_json *written,
                                const char *setting, tenon_error *err);

#endif
