/* Running another program, with no shell and within limits. It blocks, so keep it off event loops.
 */
#ifndef TENON_PROCESS_PROCESS_H
#define TENON_PROCESS_PROCESS_H

#include <stdint.h>

#include "config/command.h"

#define TENON_PROCESS_SCRIPT "/dev/fd/3"

/** A zero means that there is no such input or limit. */
typedef struct tenon_process {
    tenon_command command;
    tenon_str input;     /* its standard input, which is a file in which it can seek */
    tenon_str script;    /* a second file, which it can open as TENON_PROCESS_SCRIPT */
    size_t output_limit; /* in bytes; this one is required */
    bool seeks_output;   /* its standard output must be a file rather than a pipe */
    bool keeps_errors;   /* else what it prints on standard error is discarded */
    int64_t timeout_ms;
    size_t memory_limit; /* in bytes, where the system can enforce it */
    const int *stop;     /* a descriptor that becomes readable when it must end */
    /* It may prompt on the terminal and gets its Ctrl-C, but its own children are never ended. */
    bool in_foreground;
} tenon_process;

typedef enum tenon_process_end {
    TENON_PROCESS_EXITED,      /* `code` is its exit status */
    TENON_PROCESS_SIGNALLED,   /* `code` is the signal */
    TENON_PROCESS_NOT_STARTED, /* `code` is an errno value */
    TENON_PROCESS_TIMED_OUT,   /* or it was stopped */
    TENON_PROCESS_PRINTED_TOO_MUCH,
} tenon_process_end;

typedef struct tenon_process_result {
    tenon_process_end end;
    int code;
    tenon_str output; /* this and the next are followed by a NUL */
    tenon_str errors; /* the last 64 KiB */
} tenon_process_result;

/** Check `arena`, which holds the texts. */
tenon_process_result tenon_process_run(tenon_arena *arena, const tenon_process *process);

static inline bool tenon_process_succeeded(const tenon_process_result *result)
{
    return result->end == TENON_PROCESS_EXITED && result->code == 0;
}

#endif
