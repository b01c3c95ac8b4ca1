#include "confidence/confidence.h"

#include <math.h>

#include "json/builder.h"
#include "json/number.h"

enum {
    DECIMALS = 9,
    FIELDS_NAMED = 10,
};

/* A threshold that is copied from a result must let that result pass. */
static double rounded(double score)
{
    return round(score * 1e9) / 1e9;
}

static const tenon_field_score *weakest_field(const tenon_confidence *confidence)
{
    const tenon_field_score *weakest = NULL;
    for (size_t i = 0; i < confidence->fields.count; i++) {
        if (!weakest || confidence->fields.items[i].score < weakest->score)
            weakest = &confidence->fields.items[i];
    }
    return weakest;
}

/* The answer's score, which is that of its weakest field, rounded as it is shown. */
static double answer_score(const tenon_confidence *confidence)
{
    const tenon_field_score *weakest = weakest_field(confidence);
    return weakest ? rounded(weakest->score) : 0;
}

static tenon_json number(tenon_arena *arena, double score)
{
    return tenon_json_decimal(arena, rounded(score), DECIMALS);
}

const tenon_json *tenon_confidence_to_json(tenon_arena *arena, const tenon_confidence *confidence)
{
    tenon_json *json = confidence->fields.count ? tenon_arena_alloc(arena, sizeof *json) : NULL;
    if (!json)
        return NULL;
    tenon_json fields = tenon_json_object();
    for (size_t i = 0; i < confidence->fields.count; i++) {
        const tenon_field_score *field = &confidence->fields.items[i];
        tenon_json_add(arena, &fields, tenon_json_string(arena, field->pointer),
                       number(arena, field->score));
    }
    const char *method = tenon_confidence_method_name(confidence->method);
    *json = TENON_OBJECT(arena, {"score", number(arena, answer_score(confidence))},
                         {"method", tenon_json_literal(method)}, {"fields", fields});
    return json;
}

static void add_error(tenon_notes *errors, tenon_arena *arena, const tenon_field_score *field,
                      tenon_str least)
{
    tenon_json score = number(arena, field->score);
    tenon_notes_add(errors, arena, TENON_LOW_CONFIDENCE, field->pointer,
                    "the confidence is %.*s, and min_confidence is %.*s",
                    TENON_STR_ARG(tenon_json_text(&score)), TENON_STR_ARG(least));
}

bool tenon_confidence_check(tenon_notes *errors, tenon_arena *arena,
                            const tenon_confidence *confidence, double least)
{
    if (answer_score(confidence) >= least)
        return true;
    tenon_json shown = number(arena, least);
    const tenon_field_score *weakest = weakest_field(confidence);
    if (weakest)
        add_error(errors, arena, weakest, tenon_json_text(&shown));
    else
        tenon_notes_add(errors, arena, TENON_LOW_CONFIDENCE, TENON_STR(""),
                        "the answer has no confidence score, and min_confidence is %.*s",
                        TENON_STR_ARG(tenon_json_text(&shown)));
    for (size_t i = 0; i < confidence->fields.count && errors->count < FIELDS_NAMED; i++) {
        const tenon_field_score *field = &confidence->fields.items[i];
        if (field != weakest && rounded(field->score) < least)
            add_error(errors, arena, field, tenon_json_text(&shown));
    }
    return false;
}
