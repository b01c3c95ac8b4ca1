#include "cli/batch/summary.h"

#include "cli/batch/line.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "json/number.h"

enum {
    COST_DECIMALS = 12
};

/* `who` is a line or one of its attempts. */
static batch_model_total *model_of(batch_summary *summary, const tenon_json *who)
{
    tenon_str provider = tenon_json_text(tenon_json_get(who, "provider"));
    tenon_str model = tenon_json_text(tenon_json_get(who, "model"));
    for (size_t i = 0; i < summary->models.count; i++) {
        tenon_str id = tenon_str_of(summary->models.items[i].id);
        if (id.ptr && id.len == provider.len + 1 + model.len &&
            tenon_str_starts_with(id, provider.ptr) &&
            tenon_str_equal(tenon_str_skip(id, provider.len + 1), model))
            return &summary->models.items[i];
    }
    batch_model_total *total = TENON_PUSH(&summary->arena, &summary->models);
    if (total)
        total->id = tenon_arena_printf(&summary->arena, "%.*s/%.*s", TENON_STR_ARG(provider),
                                       TENON_STR_ARG(model));
    return total;
}

static bool add_number(double *total, const tenon_json *object, const char *key)
{
    double value;
    bool known = tenon_json_to_double(&value, tenon_json_get(object, key));
    if (known)
        *total += value;
    return known;
}

static void add_attempt(batch_summary *summary, const tenon_json *attempt)
{
    const tenon_json *usage = tenon_json_get(attempt, "usage");
    batch_model_total *total = model_of(summary, attempt);
    if (!total)
        return;
    total->calls++;
    add_number(&total->input_tokens, usage, "input_tokens");
    add_number(&total->output_tokens, usage, "output_tokens");
    /* A call that was turned away used nothing, and so is free at any price. */
    bool turned_away = tenon_json_is_true(tenon_json_get(usage, "complete")) &&
                       tenon_str_is(tenon_json_text(tenon_json_get(usage, "input_tokens")), "0");
    total->cost_unknown |= !add_number(&total->cost_usd, attempt, "cost_usd") && !turned_away;
}

void batch_summary_add(batch_summary *summary, const tenon_json *line)
{
    const tenon_json *attempts = tenon_json_get(line, "attempts");
    bool passed = batch_line_has_status(line, "ok");
    summary->passed += passed;
    summary->failed += !passed;
    summary->bad_rows += batch_line_has_status(line, BATCH_BAD_ROW);
    for (size_t i = 0; i < tenon_json_count(attempts); i++)
        add_attempt(summary, tenon_json_at(attempts, i));
    for (size_t i = 0; i < BATCH_OUTCOMES; i++) {
        batch_model_total *total =
            batch_line_has_status(line, tenon_outcome_names[i]) ? model_of(summary, line) : NULL;
        if (total)
            total->rows[i]++;
    }
}

void batch_summary_print(batch_summary *summary)
{
    for (size_t i = 0; i < summary->models.count; i++) {
        const batch_model_total *total = &summary->models.items[i];
        tenon_buf rows = TENON_BUF_INIT;
        for (size_t j = 0; j < BATCH_OUTCOMES; j++) {
            if (j == TENON_OUTCOME_OK || total->rows[j] > 0)
                tenon_buf_printf(&rows, "%s%zu %s", j > 0 ? ", " : "", total->rows[j],
                                 tenon_outcome_names[j]);
        }
        bool priced = !total->cost_unknown || total->cost_usd > 0;
        cli_line(stderr, "  %s: %s; %zu call%s, %.0f tokens in, %.0f out, %s%s", total->id,
                 tenon_buf_str(&rows).ptr, total->calls, total->calls == 1 ? "" : "s",
                 total->input_tokens, total->output_tokens,
                 priced && total->cost_unknown ? "at least " : "",
                 priced ? cli_dollars(&summary->arena, total->cost_usd) : "cost unknown");
        tenon_buf_release(&rows);
    }
}

tenon_json batch_summary_models(batch_summary *summary)
{
    tenon_arena *arena = &summary->arena;
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < summary->models.count; i++) {
        const batch_model_total *total = &summary->models.items[i];
        tenon_json json = tenon_json_object();
        tenon_json_set(arena, &json, "model", tenon_json_literal(total->id));
        for (size_t j = 0; j < BATCH_OUTCOMES; j++)
            tenon_json_set(arena, &json, tenon_outcome_names[j],
                           tenon_json_integer(arena, (int64_t)total->rows[j]));
        tenon_json_set(arena, &json, "calls", tenon_json_integer(arena, (int64_t)total->calls));
        tenon_json_set(arena, &json, "input_tokens",
                       tenon_json_decimal(arena, total->input_tokens, 0));
        tenon_json_set(arena, &json, "output_tokens",
                       tenon_json_decimal(arena, total->output_tokens, 0));
        tenon_json_set(arena, &json, "cost_usd",
                       total->cost_unknown
                           ? tenon_json_null()
                           : tenon_json_decimal(arena, total->cost_usd, COST_DECIMALS));
        tenon_json_append(arena, &list, json);
    }
    return list;
}
