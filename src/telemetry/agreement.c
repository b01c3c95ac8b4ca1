#include "telemetry/agreement.h"

#include "score/compare.h"
#include "telemetry/summary.h"

enum {
    MOST_FIELDS = 256
};

typedef enum field_verdict {
    UNSEEN,
    AGREES,
    DIFFERS,
} field_verdict;

/* `data` has a verdict for each of the first fields. One item that differs decides for its list. */
static void note_value(const tenon_scored_value *value, void *data)
{
    field_verdict *verdicts = data;
    size_t index = value->field->index;
    if (index < MOST_FIELDS && verdicts[index] != DIFFERS)
        verdicts[index] = value->mark >= TENON_MARK_WRONG ? DIFFERS : AGREES;
}

bool tenon_agreement(tenon_json *fields, tenon_arena *arena, const tenon_request *request,
                     const tenon_json *expected, const tenon_json *got)
{
    field_verdict verdicts[MOST_FIELDS] = {UNSEEN};
    tenon_scorer scorer;
    tenon_scorer_open(&scorer, arena, request->contract->schema);
    scorer.whole = true;
    bool agrees = tenon_score_compare(&scorer, expected, got, note_value, verdicts);
    *fields = tenon_json_object();
    for (size_t i = 0; i < scorer.fields.count && i < MOST_FIELDS; i++) {
        if (verdicts[i] == UNSEEN)
            continue;
        /* Several keys that the schema does not name share one path. */
        tenon_json path =
            tenon_summary_path(arena, request, tenon_str_of(scorer.fields.items[i]->path));
        const char *key = tenon_json_text(&path).ptr;
        if (verdicts[i] == DIFFERS || !tenon_json_get(fields, key))
            tenon_json_set(arena, fields, key, tenon_json_boolean(verdicts[i] == AGREES));
    }
    return agrees;
}
