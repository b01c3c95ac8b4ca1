/* The section `converters` of the configuration file. */
#ifndef TENON_CONFIG_CONVERTERS_H
#define TENON_CONFIG_CONVERTERS_H

#include "base/file_kind.h"
#include "config/command.h"

typedef struct tenon_converter_setting {
    tenon_command command; /* it has no words unless the user gave one */
    bool off;
} tenon_converter_setting;

/** Fill one setting for each kind of file. `section` may be NULL. */
tenon_status tenon_config_converters(tenon_converter_setting *out, tenon_arena *arena,
                                     const tenon_json *section, const tenon_source *source,
                                     tenon_error *err);

#endif
