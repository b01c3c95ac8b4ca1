#include "batch/options.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_NOTICE = 2048
};

void tenon_batch_notify(const tenon_batch_options *options, const char *format, ...)
{
    char message[LONGEST_NOTICE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (options->on_notice)
        options->on_notice(options->data, message);
}
