/* Running one program of a conversion, within its limits. */
#ifndef TENON_CONVERT_PROGRAM_H
#define TENON_CONVERT_PROGRAM_H

#include "convert/converter.h"

#define TENON_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct tenon_converter_program {
    const char *const *words;
    const char *package; /* Debian's; NULL for the user's own command */
    const char *script;  /* optional, as for tenon_process */
    bool takes_heap_size;
    bool prints_file; /* rather than text */
} tenon_converter_program;

/** `input` is the program's standard input, so a file's name is never an argument. */
tenon_status tenon_converter_run(tenon_str *out, const tenon_conversion *file,
                                 const tenon_converter_program *tool, tenon_str input,
                                 tenon_error *err);

#endif
