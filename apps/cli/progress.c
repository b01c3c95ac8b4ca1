#include "cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "net/clock.h"

enum {
    REDRAW_MS = 100,
    LOG_EVERY_MS = 30000,
    USUAL_COLUMNS = 80,
    NARROWEST_BAR = 8,
    WIDEST_BAR = 30,
};

const char *cli_dollars(tenon_arena *arena, double amount)
{
    int decimals = amount == 0 || amount >= 1 ? 2 : amount >= 0.001 ? 4 : 6;
    return tenon_arena_printf(arena, "$%.*f", decimals, amount);
}

const char *cli_duration(tenon_arena *arena, int64_t ms)
{
    long long seconds = (ms + 500) / 1000;
    if (seconds < 60)
        return tenon_arena_printf(arena, "%llds", seconds);
    if (seconds < 3600)
        return tenon_arena_printf(arena, "%lldm%02llds", seconds / 60, seconds % 60);
    return tenon_arena_printf(arena, "%lldh%02lldm", seconds / 3600, seconds / 60 % 60);
}

void cli_progress_start(cli_progress *progress)
{
    progress->done_at_start = progress->passed + progress->failed;
    progress->started_ms = progress->shown_ms = tenon_clock_steady_ms();
}

static const char *state_or_time_left(tenon_arena *arena, const cli_progress *progress, size_t done)
{
    if (progress->state)
        return tenon_arena_printf(arena, "  %s", progress->state);
    if (done == progress->done_at_start || done >= progress->total)
        return "";
    double each_ms = (double)(progress->shown_ms - progress->started_ms) /
                     (double)(done - progress->done_at_start);
    int64_t left_ms = (int64_t)(each_ms * (double)(progress->total - done));
    return tenon_arena_printf(arena, "  %s left", cli_duration(arena, left_ms));
}

static const char *describe(tenon_arena *arena, const cli_progress *progress, size_t done)
{
    bool priced = !progress->cost_unknown || progress->cost_usd > 0;
    return tenon_arena_printf(
        arena, "%zu/%zu  %zu ok  %zu failed  %s%s%s", done, progress->total, progress->passed,
        progress->failed, priced ? cli_dollars(arena, progress->cost_usd) : "cost unknown",
        priced && progress->cost_unknown ? "+" : "", state_or_time_left(arena, progress, done));
}

/* The last column stays free: a line that wraps cannot be redrawn. */
static void draw(const char *text, size_t done, size_t total)
{
    static const char full[WIDEST_BAR + 1] = "##############################";
    static const char empty[WIDEST_BAR + 1] = "------------------------------";
    struct winsize window;
    bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    int columns = (sized ? window.ws_col : USUAL_COLUMNS) - 1;
    /* The bar shrinks in steps, so that its width does not change with every digit of the text. */
    int width = columns / 4 < WIDEST_BAR ? columns / 4 : WIDEST_BAR;
    while (width >= NARROWEST_BAR && width + (int)(strlen("[] ") + strlen(text)) > columns)
        width -= NARROWEST_BAR;
    if (width < NARROWEST_BAR) {
        fprintf(stderr, "\r%.*s\033[K", columns, text);
        return;
    }
    int filled = done < total ? (int)(done * (size_t)width / total) : width;
    fprintf(stderr, "\r[%.*s%.*s] %s\033[K", filled, full, width - filled, empty, text);
}

void cli_progress_show(cli_progress *progress)
{
    int64_t since_ms = tenon_clock_steady_ms() - progress->shown_ms;
    if (since_ms < REDRAW_MS)
        return;
    bool interactive = cli_is_interactive(stderr);
    if (!interactive && since_ms < LOG_EVERY_MS)
        return;
    progress->shown_ms += since_ms;
    progress->on_screen = interactive;
    tenon_arena arena = TENON_ARENA_INIT;
    size_t done = progress->passed + progress->failed;
    const char *text = describe(&arena, progress, done);
    if (interactive)
        draw(text, done, progress->total);
    else
        cli_notice("%s", text);
    tenon_arena_release(&arena);
}

void cli_progress_clear(cli_progress *progress)
{
    if (progress->on_screen)
        fputs("\r\033[K", stderr);
    progress->on_screen = false;
}
