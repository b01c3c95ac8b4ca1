#include "batch/summary.h"

#include "batch/line.h"
#include "json/number.h"

enum {
    COST_DECIMALS = 12
};

/* `who` is a line or one of its attempts. */
static tenon_batch_model_total *model_of(tenon_batch_summary *summary, const tenon_json *who)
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
    tenon_batch_model_total *total = TENON_PUSH(&summary->arena, &summary->models);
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

static void add_attempt(tenon_batch_summary *summary, const tenon_json *attempt)
{
    const tenon_json *usage = tenon_json_get(attempt, "usage");
    tenon_batch_model_total *total = model_of(summary, attempt);
    if (!total)
        return;
    total->calls++;
    add_number(&total->input_tokens, usage, "input_tokens");
    add_number(&total->output_tokens, usage, "output_tokens");
    /* A call that the provider rejected used no tokens, so it is free even with no known price. */
    bool rejected = tenon_json_is_true(tenon_json_get(usage, "complete")) &&
                    tenon_str_is(tenon_json_text(tenon_json_get(usage, "input_tokens")), "0");
    total->cost_unknown |= !add_number(&total->cost_usd, attempt, "cost_usd") && !rejected;
}

void tenon_batch_summary_add(tenon_batch_summary *summary, const tenon_json *line)
{
    const tenon_json *attempts = tenon_json_get(line, "attempts");
    bool passed = tenon_batch_line_has_status(line, "ok");
    summary->passed += passed;
    summary->failed += !passed;
    summary->bad_rows += tenon_batch_line_has_status(line, TENON_BATCH_BAD_ROW);
    for (size_t i = 0; i < tenon_json_count(attempts); i++)
        add_attempt(summary, tenon_json_at(attempts, i));
    for (size_t i = 0; i < TENON_BATCH_OUTCOMES; i++) {
        tenon_batch_model_total *total = tenon_batch_line_has_status(line, tenon_outcome_names[i])
                                             ? model_of(summary, line)
                                             : NULL;
        if (total)
            total->rows[i]++;
    }
}

tenon_json tenon_batch_summary_models(tenon_batch_summary *summary)
{
    tenon_arena *arena = &summary->arena;
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < summary->models.count; i++) {
        const tenon_batch_model_total *total = &summary->models.items[i];
        tenon_json json = tenon_json_object();
        tenon_json_set(arena, &json, "model", tenon_json_literal(total->id));
        for (size_t j = 0; j < TENON_BATCH_OUTCOMES; j++)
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
