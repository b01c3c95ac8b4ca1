#include "auth/command.h"

#include "process/process.h"

enum {
    TIMEOUT_SECONDS = 30
};

tenon_status tenon_command_run(tenon_str *out, tenon_fetch *fetch, const tenon_command *command)
{
    const char *program = command->words[0];
    const tenon_process process = {.command = *command,
                                   .output_limit = TENON_CREDENTIAL_BYTES,
                                   .timeout_ms = (int64_t)TIMEOUT_SECONDS * 1000,
                                   .stop = &fetch->stop};
    tenon_process_result result = tenon_process_run(fetch->arena, &process);
    if (tenon_process_succeeded(&result)) {
        *out = result.output;
        return TENON_OK;
    }
    switch (result.end) {
    case TENON_PROCESS_NOT_STARTED:
        return tenon_fetch_fail(fetch, "cannot run %s: %s; install it, or give its full path",
                                tenon_missing_name(program), strerror(result.code));
    case TENON_PROCESS_PRINTED_TOO_MUCH:
        return tenon_fetch_fail(fetch, "%s printed over %d KiB; make it print only the credentials",
                                program, TENON_CREDENTIAL_BYTES >> 10);
    case TENON_PROCESS_TIMED_OUT:
        return tenon_fetch_fail(fetch,
                                "%s did not finish in %d s; run it by hand, since it may be "
                                "waiting for you to sign in",
                                program, TIMEOUT_SECONDS);
    default:
        return tenon_fetch_fail(
            fetch, "%s %s %d; run it by hand to see why, and sign in if it asks", program,
            result.end == TENON_PROCESS_EXITED ? "exited with status" : "died of signal",
            result.code);
    }
}
