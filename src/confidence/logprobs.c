#include "confidence/logprobs.h"

#include <math.h>

#include "answer/lenient.h"
#include "compile/map.h"
#include "confidence/spans.h"
#include "confidence/token_map.h"
#include "score/field.h"
#include "json/pointer.h"

typedef struct walk {
    tenon_arena *arena;
    tenon_scorer scorer;
    tenon_value_spans spans;
    tenon_token_map tokens;
    tenon_buf pointer;
    tenon_confidence confidence;
} walk;

static bool add_field(walk *state, const tenon_json *value, const tenon_value_span *span)
{
    double logprob = tenon_token_map_logprob(&state->tokens, span->start, span->end);
    tenon_field_score *field = TENON_PUSH(state->arena, &state->confidence.fields);
    /* Each field repeats the keys above it, so very long keys could take any amount of memory. */
    if (!field || isnan(logprob) || state->pointer.len > TENON_LONGEST_LISTED_POINTER)
        return false;
    *field = (tenon_field_score){tenon_arena_copy(state->arena, tenon_buf_str(&state->pointer)),
                                 exp(logprob), value};
    return true;
}

/* Lifting and recovery keep each value's offset, which leads back to what was sent. `outer` is the
 * span of the parent. If that was sent as a string, all that it holds shares the string's score. */
static bool score_value(walk *state, tenon_field *field, const tenon_json *value,
                        const tenon_value_span *outer)
{
    const tenon_value_span *span = outer && !outer->is_container
                                       ? outer
                                       : tenon_value_spans_find(&state->spans, value->offset);
    if (!field || !span)
        return false;
    if (field->match == TENON_MATCH_IGNORE)
        return true;
    if (!tenon_is_container(value) || value->len == 0)
        return add_field(state, value, span);
    size_t parent_len = state->pointer.len;
    bool scored = true;
    for (size_t i = 0; scored && i < value->len; i++) {
        if (value->type == TENON_JSON_OBJECT) {
            tenon_str key = tenon_json_text(&value->members[i].key);
            tenon_json_pointer_add_key(&state->pointer, key);
            scored = score_value(state, tenon_field_member(&state->scorer, field, key),
                                 &value->members[i].value, span);
        } else {
            tenon_json_pointer_add_index(&state->pointer, i);
            scored = score_value(state, tenon_field_item(&state->scorer, field, i),
                                 &value->items[i], span);
        }
        tenon_buf_truncate(&state->pointer, parent_len);
    }
    return scored;
}

tenon_confidence tenon_confidence_of_tokens(tenon_arena *arena, const tenon_schema *schema,
                                            const tenon_signals *signals, const tenon_reply *reply,
                                            const tenon_answer *answer)
{
    walk state = {.arena = arena,
                  .pointer = TENON_BUF_INIT,
                  .confidence = {.method = TENON_CONFIDENCE_LOGPROBS}};
    if (reply->token_count == 0 || !answer->sent_text.ptr)
        return state.confidence;
    tenon_str text = tenon_str_trim(tenon_str_without_bom(answer->sent_text));
    tenon_scorer_open(&state.scorer, arena, schema);
    if (!tenon_value_spans_read(&state.spans, arena, text, &answer->sent) ||
        !tenon_token_map_build(&state.tokens, arena, reply, signals, text) ||
        !score_value(&state, state.scorer.root, &answer->value, NULL))
        state.confidence.fields.count = 0;
    arena->failed |= state.pointer.status != TENON_OK;
    tenon_buf_release(&state.pointer);
    return state.confidence;
}

void tenon_confidence_discount_repair(tenon_confidence *repaired, tenon_arena *arena,
                                      const tenon_confidence *first)
{
    tenon_map before = {0};
    for (size_t i = 0; i < first->fields.count; i++)
        tenon_map_put(&before, arena, first->fields.items[i].pointer, &first->fields.items[i]);
    for (size_t i = 0; i < repaired->fields.count; i++) {
        tenon_field_score *field = &repaired->fields.items[i];
        const tenon_field_score *earlier = tenon_map_get(&before, field->pointer);
        bool kept = earlier && tenon_json_equal(earlier->value, field->value, arena);
        field->score = kept ? fmin(field->score, earlier->score) : field->score / 2;
    }
}
