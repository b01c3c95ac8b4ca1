#include "cli/batch_estimate.h"

#include <math.h>

#include "json/builder.h"
#include "json/writer.h"

static void print_json(tenon_arena *arena, const tenon_file_batch *batch,
                       const tenon_estimate *estimate)
{
    tenon_json json = TENON_OBJECT(
        arena, {"rows", tenon_json_integer(arena, (int64_t)batch->rows.count)},
        {"done", tenon_json_integer(arena, (int64_t)(batch->rows.count - batch->left_to_run))},
        {"bad_rows", tenon_json_integer(arena, (int64_t)(batch->left_to_run - estimate->requests))},
        {"to_run", tenon_json_integer(arena, (int64_t)estimate->requests)},
        {"output_measured", tenon_json_boolean(estimate->output_per_call > 0)});
    tenon_estimate_to_json(&json, arena, estimate);
    puts(tenon_json_dump(arena, &json).ptr);
}

static void print_counts(const char *name, double low, double likely, double high)
{
    cli_line(stdout, "%-13s %13.0f %13.0f %13.0f", name, low, likely, high);
}

static void print_range(tenon_arena *arena, const tenon_estimate *estimate)
{
    const tenon_estimate_totals *low = &estimate->low;
    const tenon_estimate_totals *likely = &estimate->likely;
    const tenon_estimate_totals *high = &estimate->high;
    cli_line(stdout, "%-13s %13s %13s %13s", "", "low", "likely", "high");
    print_counts("calls", low->calls, likely->calls, high->calls);
    print_counts("input tokens", low->input_tokens, likely->input_tokens, high->input_tokens);
    print_counts("output tokens", low->output_tokens, likely->output_tokens, high->output_tokens);
    if (tenon_json_count(&estimate->unpriced) == 0)
        cli_line(stdout, "%-13s %13s %13s %13s", "cost", cli_dollars(arena, low->cost_usd),
                 cli_dollars(arena, likely->cost_usd), cli_dollars(arena, high->cost_usd));
    putchar('\n');
    for (size_t i = 0; i < tenon_json_count(&estimate->unpriced); i++)
        cli_paragraph("The cost is unknown, as %s has no known price. Give it a `price` under "
                      "`models` in the configuration file.",
                      estimate->unpriced.items[i].text);
    cli_paragraph("Likely means that the first model answers each row at once. High means every "
                  "retry, repair and fallback, each at the token cap.");
    cli_paragraph(
        estimate->output_per_call > 0
            ? "The length of an answer is that of the rows already done."
            : "The length of an answer is a guess, and leaves out a model's thinking. Run "
              "a few rows and estimate again to have it measured.");
}

static void print_duration(tenon_arena *arena, const tenon_pacer *pacer,
                           const tenon_estimate_totals *likely)
{
    double tokens = likely->input_tokens + likely->output_tokens;
    double minutes = fmax(pacer->calls_per_minute > 0 ? likely->calls / pacer->calls_per_minute : 0,
                          pacer->tokens_per_minute > 0 ? tokens / pacer->tokens_per_minute : 0);
    if (minutes > 0)
        cli_paragraph("At the pace that you set, it takes about %s or more.",
                      cli_duration(arena, (int64_t)(minutes * 60000)));
}

tenon_status cli_batch_estimate(cli_batch_runner *runner, bool json)
{
    tenon_arena *arena = &runner->cli->arena;
    tenon_file_batch *batch = &runner->batch;
    tenon_estimate estimate = {0};
    tenon_status status = tenon_file_batch_estimate(&estimate, batch, &runner->cli->err);
    if (status == TENON_OK && json)
        print_json(arena, batch, &estimate);
    if (status == TENON_OK && !json)
        cli_line(stdout, "%zu of %zu rows to run (%zu done, %zu bad). No model was called.",
                 estimate.requests, batch->rows.count, batch->rows.count - batch->left_to_run,
                 batch->left_to_run - estimate.requests);
    if (status == TENON_OK && !json && estimate.requests > 0) {
        putchar('\n');
        print_range(arena, &estimate);
        print_duration(arena, &runner->driver.scheduler.limiter.pacer, &estimate.likely);
    }
    tenon_arena_release(&estimate.arena);
    return status;
}
