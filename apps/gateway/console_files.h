/* The files of apps/gateway/console/ and the style sheets of data/, which the build embeds. */
#ifndef TENON_GATEWAY_CONSOLE_FILES_H
#define TENON_GATEWAY_CONSOLE_FILES_H

#include "base/str.h"

typedef struct gw_console_file {
    const char *name;
    tenon_str content;
} gw_console_file;

/** The last has no name. */
extern const gw_console_file gw_console_files[];

#endif
