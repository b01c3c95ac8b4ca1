/* Running the user's command for credentials, with no shell. */
#ifndef TENON_AUTH_COMMAND_H
#define TENON_AUTH_COMMAND_H

#include "auth/fetch.h"
#include "config/command.h"

/** Give what it prints, if it succeeds in time. Its arguments and all that it prints may hold
 * secrets, so a failure names only the program. */
tenon_status tenon_command_run(tenon_str *out, tenon_fetch *fetch, const tenon_command *command);

#endif
