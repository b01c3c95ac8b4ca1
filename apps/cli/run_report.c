#include "cli/run_report.h"

#include <inttypes.h>
#include <poll.h>

#include "cli/terminal.h"
#include "net/clock.h"

enum {
    SPINNER_FRAME_MS = 100
};

static void print_notes(const char *label, const tenon_notes *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        const tenon_note *note = &notes->items[i];
        cli_line(stderr, "  %s%.*s%s%s [%s]", label, TENON_STR_ARG(note->path),
                 note->path.len > 0 ? ": " : "", note->message, note->code);
    }
}

static void show_warning(void *data, const tenon_note *warning)
{
    (void)data;
    cli_notice("%s", warning->message);
}

static void show_attempt(void *data, const tenon_attempt *attempt, size_t number)
{
    (void)data;
    tenon_buf spent = TENON_BUF_INIT;
    if (attempt->usage.reported)
        tenon_buf_printf(&spent, ", %" PRId64 " tokens in and %" PRId64 " out",
                         attempt->usage.input_tokens, attempt->usage.output_tokens);
    if (attempt->cost_known && attempt->cost_usd > 0)
        tenon_buf_printf(&spent, ", $%.6f", attempt->cost_usd);
    cli_notice("attempt %zu (%s): %s/%s in %s mode: %s%s after %" PRId64 " ms%s", number,
               tenon_attempt_kind_name(attempt->kind), attempt->provider, attempt->model,
               tenon_mode_name(attempt->mode), tenon_outcome_name(attempt->outcome),
               attempt->aborted ? " (aborted)" : "", attempt->latency_ms,
               tenon_buf_str(&spent).ptr);
    tenon_buf_release(&spent);
    print_notes("", &attempt->errors);
    print_notes("recovered: ", &attempt->recoveries);
}

tenon_observer cli_run_observer(bool verbose)
{
    return (tenon_observer){.on_warning = show_warning,
                            .on_attempt = verbose ? show_attempt : NULL};
}

const tenon_attempt *cli_attempt_before_fallback(const tenon_result *result, size_t index)
{
    const tenon_attempt *attempt = &result->attempts.items[index];
    bool left = index + 1 < result->attempts.count && attempt[1].kind == TENON_ATTEMPT_FALLBACK;
    /* The vote that was turned down may not be the model's last call. */
    for (size_t i = index + 1;
         left && i-- > 0 && result->attempts.items[i].target == attempt->target;) {
        if (result->attempts.items[i].doubtful_output)
            return &result->attempts.items[i];
    }
    return left && attempt->errors.count > 0 ? attempt : NULL;
}

void cli_report_fallback(const tenon_attempt *attempt)
{
    const tenon_note *error = &attempt->errors.items[0];
    cli_notice("fell back after %s from %s/%s: %.*s%s%s [%s]", tenon_outcome_name(attempt->outcome),
               attempt->provider, attempt->model, TENON_STR_ARG(error->path),
               error->path.len > 0 ? ": " : "", error->message, error->code);
}

void cli_report_failure(const tenon_result *result)
{
    const tenon_attempt *answer = result->answer;
    const tenon_notes *errors = &answer->errors;
    const char *outcome = tenon_outcome_name(answer->outcome);
    if (errors->count == 1) {
        const tenon_note *error = &errors->items[0];
        cli_notice("%s from %s/%s: %.*s%s%s [%s]", outcome, answer->provider, answer->model,
                   TENON_STR_ARG(error->path), error->path.len > 0 ? ": " : "", error->message,
                   error->code);
    } else {
        cli_notice("%s from %s/%s, with %zu errors:", outcome, answer->provider, answer->model,
                   errors->count);
        print_notes("", errors);
    }
    if (result->degraded)
        cli_notice("degraded: the model's text is shown as it came, and is not validated");
    if (result->review_id)
        cli_notice("queued for %s: `tenon queue show %s`, or `tenon ui` for a browser",
                   result->output ? "an audit" : "review", result->review_id);
}

void cli_wait_with_spinner(const tenon_client *client)
{
    static const char frames[] = "|/-\\";
    struct pollfd done = {.fd = tenon_client_descriptor(client), .events = POLLIN};
    int64_t started_ms = tenon_clock_steady_ms();
    if (!cli_is_interactive(stderr))
        return;
    for (size_t frame = 0; poll(&done, 1, SPINNER_FRAME_MS) == 0; frame++)
        fprintf(stderr, "\r%c waiting for the model, %" PRId64 " s", frames[frame % 4],
                (tenon_clock_steady_ms() - started_ms) / 1000);
    fputs("\r\033[K", stderr);
}
