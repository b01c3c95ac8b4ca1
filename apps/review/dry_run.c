#include "review/dry_run.h"

#include "review/report.h"
#include "json/builder.h"
#include "json/number.h"

enum {
    COST_DECIMALS = 9
};

static size_t count_in(const review_file *file, review_row_kind kind)
{
    return review_diff_count(&(review_diff){.items = (review_file *)file, .count = 1}, kind);
}

static void write_json(FILE *out, tenon_arena *arena, const review_input *input,
                       const review_calls *calls, const review_cost *cost)
{
    bool shows_prompt = calls->options->show_prompt;
    tenon_json files = tenon_json_array();
    tenon_json left_out = tenon_json_array();
    tenon_json parts = tenon_json_array();
    for (size_t i = 0; i < input->diff.count; i++) {
        const review_file *file = &input->diff.items[i];
        tenon_json_append(
            arena, &files,
            TENON_OBJECT(arena, {"file", tenon_json_literal(file->name)},
                         {"added", tenon_json_size(arena, count_in(file, REVIEW_ROW_ADDED))},
                         {"removed", tenon_json_size(arena, count_in(file, REVIEW_ROW_REMOVED))},
                         {"binary", tenon_json_boolean(file->binary)}));
    }
    for (size_t i = 0; i < input->ignored.count; i++)
        tenon_json_append(arena, &left_out, tenon_json_literal(input->ignored.items[i]));
    const tenon_estimate_totals *likely = cost->parts.items;
    for (const review_call *call = calls->first; call; call = call->next, likely++) {
        const char *prompt =
            shows_prompt ? review_part_prompt(arena, call->diff, call->part) : NULL;
        tenon_json usd = tenon_json_decimal(arena, likely->cost_usd, COST_DECIMALS);
        tenon_json_append(
            arena, &parts,
            TENON_OBJECT(
                arena,
                {"part", tenon_json_literal(review_part_name(arena, call->diff, call->part))},
                {"input_tokens", tenon_json_decimal(arena, likely->input_tokens, 0)},
                {"cost_usd", review_cost_is_known(cost) ? usd : tenon_json_null()},
                {"prompt", tenon_json_literal(prompt)}));
    }
    tenon_json json = TENON_OBJECT(
        arena, {"dry_run", tenon_json_boolean(true)}, {"model", tenon_json_literal(cost->model)},
        {"files", files}, {"ignored", left_out},
        {"system_prompt", tenon_json_literal(shows_prompt ? cost->system : NULL)},
        {"parts", parts});
    tenon_estimate_to_json(&json, arena, &cost->whole);
    review_write_json(out, arena, &json);
}

static void write_files(FILE *out, const review_input *input)
{
    fputs("Files:\n", out);
    for (size_t i = 0; i < input->diff.count; i++) {
        const review_file *file = &input->diff.items[i];
        if (file->binary)
            fprintf(out, "  %s (binary, so only its name)\n", file->name);
        else
            fprintf(out, "  %s (+%zu -%zu)\n", file->name, count_in(file, REVIEW_ROW_ADDED),
                    count_in(file, REVIEW_ROW_REMOVED));
    }
    for (size_t i = 0; i < input->ignored.count; i++)
        fprintf(out, "  %s (ignored)\n", input->ignored.items[i]);
}

static void write_parts(FILE *out, tenon_arena *arena, const review_calls *calls,
                        const review_cost *cost)
{
    bool is_priced = review_cost_is_known(cost);
    size_t number = 0;
    fputs("\nParts:\n", out);
    for (const review_call *call = calls->first; call; call = call->next) {
        const tenon_estimate_totals *likely = &cost->parts.items[number++];
        fprintf(out, "  %zu. %s (about %.0f tokens%s)\n", number,
                review_part_name(arena, call->diff, call->part), likely->input_tokens,
                is_priced ? tenon_arena_printf(arena, ", $%.4f", likely->cost_usd) : "");
    }
    const char *total =
        tenon_arena_printf(arena, "%s: %s.", cost->model, review_cost_describe(arena, cost));
    fprintf(out, "\n%s\n", review_printable_line(arena, tenon_str_of(total)));
    if (is_priced)
        fprintf(out, "With every retry and repair, each at the token cap, the cost is $%.4f.\n",
                cost->whole.high.cost_usd);
    double limit = calls->options->max_cost_usd;
    if (is_priced && limit > 0 && cost->whole.likely.cost_usd > limit)
        fputs("That is likely to be over --max-cost, so the review would be incomplete.\n", out);
}

static void write_prompts(FILE *out, tenon_arena *arena, const review_calls *calls,
                          const review_cost *cost)
{
    size_t number = 0;
    fprintf(out, "=== System prompt ===\n%s\n\n",
            review_printable_text(arena, tenon_str_of(cost->system)));
    for (const review_call *call = calls->first; call; call = call->next)
        fprintf(out, "=== Part %zu of %zu ===\n%s\n\n", ++number, cost->parts.count,
                review_part_prompt(arena, call->diff, call->part));
}

void review_write_dry_run(FILE *out, tenon_arena *arena, const review_input *input,
                          const review_calls *calls, const review_cost *cost, bool as_json)
{
    if (as_json) {
        write_json(out, arena, input, calls, cost);
        return;
    }
    if (calls->first && calls->options->show_prompt)
        write_prompts(out, arena, calls, cost);
    if (input->diff.count + input->ignored.count > 0)
        write_files(out, input);
    if (calls->first)
        write_parts(out, arena, calls, cost);
    fputs("No model was called, so nothing was reviewed.\n", out);
}
