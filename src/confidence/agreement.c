#include "confidence/agreement.h"

#include "answer/lenient.h"
#include "compile/map.h"
#include "score/compare.h"
#include "json/pointer.h"

/* Each mask has a bit for each answer. */
typedef struct field_votes {
    tenon_str pointer;
    const tenon_json *value;
    uint32_t agree;
    uint32_t differ;
} field_votes;

_Static_assert(TENON_MOST_VOTES < 32, "a mask must hold every vote");

/* The votes on the fields of one answer. */
typedef struct tally {
    tenon_arena *arena;
    const tenon_json *answer;
    uint32_t voters;
    uint32_t voter; /* the answer that it is being compared with */
    tenon_buf pointer;
    tenon_map by_pointer;
    struct {
        field_votes **items;
        size_t count;
        size_t capacity;
    } fields;
    bool too_long; /* a pointer; each field repeats the keys above it */
} tally;

static field_votes *find_field(tally *state, tenon_str pointer, field_votes if_new)
{
    field_votes *field = tenon_map_get(&state->by_pointer, pointer);
    state->too_long |= pointer.len > TENON_LONGEST_LISTED_POINTER;
    if (field || state->too_long)
        return field;
    field = tenon_arena_alloc(state->arena, sizeof *field);
    field_votes **slot = field ? TENON_PUSH(state->arena, &state->fields) : NULL;
    if (!slot)
        return NULL;
    *slot = field;
    *field = if_new;
    field->pointer = tenon_arena_copy(state->arena, pointer);
    tenon_map_put(&state->by_pointer, state->arena, field->pointer, field);
    return field;
}

/* Where a value that only another vote has is counted: at the member that this answer lacks, or at
 * the first list on the way there, as the other vote's indexes mean nothing here. */
static tenon_str place_of_gap(const tenon_json *answer, tenon_str pointer)
{
    size_t end = 0;
    while (end < pointer.len && tenon_json_is(answer, TENON_JSON_OBJECT)) {
        const char *slash = memchr(pointer.ptr + end + 1, '/', pointer.len - end - 1);
        size_t next = slash ? (size_t)(slash - pointer.ptr) : pointer.len;
        answer = tenon_json_pointer_resolve(answer, (tenon_str){pointer.ptr + end, next - end});
        end = next;
    }
    return (tenon_str){pointer.ptr, end};
}

static void count_value(const tenon_scored_value *scored, void *data)
{
    tally *state = data;
    const tenon_json *own = scored->expected;
    bool agrees = scored->mark < TENON_MARK_WRONG;
    bool is_leaf = own && (!tenon_is_container(own) || own->len == 0);
    if (agrees && !is_leaf)
        return;
    tenon_buf_truncate(&state->pointer, 0);
    tenon_scored_value_pointer(&state->pointer, scored);
    tenon_str pointer = tenon_buf_str(&state->pointer);
    /* A vote agrees with a gap or with a list's order unless it is seen to differ. */
    field_votes *field =
        find_field(state, own ? pointer : place_of_gap(state->answer, pointer),
                   (field_votes){.value = own, .agree = is_leaf ? 0 : state->voters});
    if (field)
        *(agrees ? &field->agree : &field->differ) |= state->voter;
}

static tenon_confidence score_answer(tenon_scorer *scorer, const tenon_json *const *answers,
                                     size_t count, size_t chosen, size_t votes)
{
    tenon_confidence confidence = {.method = TENON_CONFIDENCE_VOTES};
    tally state = {.arena = scorer->arena,
                   .answer = answers[chosen],
                   .voters = (1U << count) - 1,
                   .pointer = TENON_BUF_INIT};
    /* It is compared with itself first, which lists its fields in their order. */
    for (size_t i = 0; i < count; i++) {
        size_t other = (chosen + i) % count;
        state.voter = 1U << other;
        tenon_score_compare(scorer, state.answer, answers[other], count_value, &state);
    }
    for (size_t i = 0; i < state.fields.count && !state.too_long; i++) {
        const field_votes *field = state.fields.items[i];
        double share = __builtin_popcount(field->agree & ~field->differ) / (double)votes;
        tenon_field_score *slot = TENON_PUSH(state.arena, &confidence.fields);
        if (slot)
            *slot = (tenon_field_score){field->pointer, share, field->value};
    }
    state.arena->failed |= state.pointer.status != TENON_OK;
    tenon_buf_release(&state.pointer);
    return confidence;
}

static void count_difference(const tenon_scored_value *scored, void *differences)
{
    *(size_t *)differences += scored->mark >= TENON_MARK_WRONG;
}

size_t tenon_confidence_of_votes(tenon_confidence *out, tenon_arena *arena,
                                 const tenon_schema *schema, const tenon_json *const *answers,
                                 size_t count, size_t votes)
{
    tenon_scorer scorer;
    tenon_scorer_open(&scorer, arena, schema);
    scorer.whole = true;
    size_t differences[TENON_MOST_VOTES] = {0};
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t other = i + 1; other < count; other++) {
            size_t between = 0;
            tenon_score_compare(&scorer, answers[i], answers[other], count_difference, &between);
            differences[i] += between;
            differences[other] += between;
        }
        best = differences[i] < differences[best] ? i : best;
    }
    *out = score_answer(&scorer, answers, count, best, votes);
    return best;
}
