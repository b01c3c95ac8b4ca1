#include "score/compare.h"

#include "schema/default.h"
#include "score/align.h"
#include "score/scalar.h"
#include "json/pointer.h"
#include "json/writer.h"

enum {
    PERFECT_WEIGHT = 60000,
    /* Aligning weighs every pair of items. Longer lists first pair the items that are equal, and
     * then align the rest in blocks of this many. */
    MOST_ALIGNED_ITEMS = 500,
    LONGEST_VALUE_SHOWN = 80,
};

const char *const tenon_mark_names[TENON_MARKS] = {"right", "empty", "wrong", "missing",
                                                   "invented"};

/* One step of a pointer. The steps live on the stack, and lead back to the root. */
typedef struct tenon_score_place {
    const struct tenon_score_place *parent;
    const tenon_json *key; /* NULL for an item */
    size_t index;
} place;

typedef struct comparison {
    tenon_scorer *scorer;
    tenon_score_callback on_value;
    void *data;
    size_t counts[TENON_MARKS];
} comparison;

static void compare(comparison *state, tenon_field *field, const place *at,
                    const tenon_json *expected, const tenon_json *got);

static size_t count_mistakes(const comparison *state)
{
    return state->counts[TENON_MARK_WRONG] + state->counts[TENON_MARK_MISSING] +
           state->counts[TENON_MARK_INVENTED];
}

static void mark(comparison *state, tenon_scored_value value)
{
    if (!value.field || value.field->match == TENON_MATCH_IGNORE)
        return;
    state->counts[value.mark]++;
    if (state->on_value)
        state->on_value(&value, state->data);
}

static bool is_container(const tenon_json *value)
{
    return tenon_json_is(value, TENON_JSON_ARRAY) || tenon_json_is(value, TENON_JSON_OBJECT);
}

static bool is_nothing(const tenon_json *value)
{
    return !value || value->type == TENON_JSON_NULL;
}

static bool is_empty(const tenon_json *value)
{
    return is_nothing(value) || (is_container(value) && value->len == 0);
}

/* Objects usually have their keys in the same order, so `hint` is tried first. */
static const tenon_json *find_member(const tenon_json *object, tenon_str key, size_t hint)
{
    if (tenon_json_is(object, TENON_JSON_OBJECT) && hint < object->len &&
        tenon_str_equal(tenon_json_key(&object->members[hint]), key))
        return &object->members[hint].value;
    return tenon_json_find(object, key);
}

static void compare_member(comparison *state, tenon_field *field, const place *at,
                           const tenon_json *key, const tenon_json *expected, const tenon_json *got)
{
    compare(state, tenon_field_member(state->scorer, field, tenon_json_text(key)),
            &(place){.parent = at, .key = key}, expected, got);
}

static void compare_objects(comparison *state, tenon_field *field, const place *at,
                            const tenon_json *expected, const tenon_json *got)
{
    for (size_t i = 0; expected && i < expected->len; i++) {
        const tenon_json_member *member = &expected->members[i];
        const tenon_json *given = find_member(got, tenon_json_key(member), i);
        /* A label of null says that the answer should give no value, which it has not. */
        if (got && !given && !is_nothing(&member->value))
            given =
                tenon_schema_default((tenon_schema_list){field->nodes.items, field->nodes.count},
                                     tenon_json_key(member), state->scorer->arena);
        compare_member(state, field, at, &member->key, &member->value, given);
    }
    for (size_t i = 0; got && (!expected || state->scorer->whole) && i < got->len; i++) {
        const tenon_json_member *member = &got->members[i];
        if (!is_empty(&member->value) && !find_member(expected, tenon_json_key(member), i))
            compare_member(state, field, at, &member->key, NULL, &member->value);
    }
}

/* The share of the pair's values that agree. It is 0 if they share only empty values. */
static uint16_t weigh(tenon_scorer *scorer, tenon_field *field, const tenon_json *expected,
                      const tenon_json *got)
{
    comparison trial = {.scorer = scorer};
    compare(&trial, field, NULL, expected, got);
    size_t mistakes = count_mistakes(&trial);
    size_t agreeing = trial.counts[TENON_MARK_RIGHT] + trial.counts[TENON_MARK_EMPTY];
    if (mistakes == 0)
        return PERFECT_WEIGHT;
    if (trial.counts[TENON_MARK_RIGHT] == 0)
        return 0;
    return (uint16_t)(1 + (PERFECT_WEIGHT - 2) * agreeing / (agreeing + mistakes));
}

/* The items after any tuple, and which of them go together. */
typedef struct list_pair {
    tenon_scorer *scorer;
    tenon_field *item;
    const tenon_json *expected;
    size_t expected_count;
    const tenon_json *got;
    size_t got_count;
    size_t *pairs; /* this and the next two are for each expected item */
    uint16_t *weights;
    uint16_t *facing; /* the weight with the item at the same index, for the first `facing_count` */
    size_t facing_count;
    bool *taken; /* for each item of `got` */
    tenon_arena arena;
} list_pair;

static uint16_t weigh_items(const list_pair *lists, size_t expected, size_t got)
{
    if (expected == got && got < lists->facing_count)
        return lists->facing[got];
    return weigh(lists->scorer, lists->item, &lists->expected[expected], &lists->got[got]);
}

static void pair_up(list_pair *lists, size_t expected, size_t got, uint16_t weight)
{
    lists->weights[expected] = weight;
    lists->pairs[expected] = got;
    lists->taken[got] = true;
}

static void pair_equal_items(list_pair *lists)
{
    uint64_t *hashes = tenon_arena_array(&lists->arena, lists->got_count, sizeof *hashes);
    for (size_t i = 0; hashes && i < lists->got_count; i++)
        hashes[i] = tenon_json_hash(&lists->got[i]);
    /* Each search starts after the last pair, so that repeated items keep their order. */
    for (size_t i = 0, start = 0; hashes && i < lists->expected_count; i++) {
        uint64_t hash = tenon_json_hash(&lists->expected[i]);
        for (size_t step = 0, at = start; step < lists->got_count; step++, at++) {
            at = at < lists->got_count ? at : 0;
            if (hashes[at] == hash && !lists->taken[at] &&
                tenon_json_equal(&lists->expected[i], &lists->got[at], &lists->arena)) {
                pair_up(lists, i, at, PERFECT_WEIGHT);
                start = at + 1;
                break;
            }
        }
    }
}

/* Align the items at these indexes. The order is kept unless another gives a better match. */
static void align_block(list_pair *lists, const size_t *rows, const size_t *columns,
                        tenon_weights weights, bool prefers_order)
{
    tenon_arena arena = TENON_ARENA_INIT;
    uint16_t *cells = tenon_arena_array(&arena, weights.rows * weights.columns, sizeof *cells);
    size_t *pairs = tenon_arena_array(&arena, 2 * weights.rows, sizeof *pairs);
    if (cells && pairs) {
        for (size_t i = 0; i < weights.rows * weights.columns; i++)
            cells[i] = weigh_items(lists, rows[i / weights.columns], columns[i % weights.columns]);
        weights.cells = cells;
        int64_t best = tenon_align_freely(pairs, &weights, &arena);
        if (prefers_order && tenon_align_in_order(pairs + weights.rows, &weights, &arena) == best)
            pairs += weights.rows;
        for (size_t i = 0; i < weights.rows; i++) {
            if (pairs[i] != TENON_UNPAIRED)
                pair_up(lists, rows[i], columns[pairs[i]], cells[i * weights.columns + pairs[i]]);
        }
    }
    lists->arena.failed |= arena.failed;
    tenon_arena_release(&arena);
}

static void align(list_pair *lists, bool prefers_order)
{
    size_t *rows = tenon_arena_array(&lists->arena, lists->expected_count, sizeof *rows);
    size_t *columns = tenon_arena_array(&lists->arena, lists->got_count, sizeof *columns);
    if (lists->expected_count > MOST_ALIGNED_ITEMS || lists->got_count > MOST_ALIGNED_ITEMS)
        pair_equal_items(lists);
    for (size_t row = 0, column = 0; rows && columns;) {
        tenon_weights block = {0};
        for (; row < lists->expected_count && block.rows < MOST_ALIGNED_ITEMS; row++) {
            if (lists->pairs[row] == TENON_UNPAIRED)
                rows[block.rows++] = row;
        }
        for (; column < lists->got_count && block.columns < MOST_ALIGNED_ITEMS; column++) {
            if (!lists->taken[column])
                columns[block.columns++] = column;
        }
        if (block.rows == 0 || block.columns == 0)
            return;
        align_block(lists, rows, columns, block, prefers_order);
    }
}

static bool is_out_of_order(const list_pair *lists)
{
    for (size_t i = 0, next = 0; i < lists->expected_count; i++) {
        if (lists->pairs[i] < next)
            return true;
        if (lists->pairs[i] != TENON_UNPAIRED)
            next = lists->pairs[i] + 1;
    }
    return false;
}

/* Of an item too many, only the members that the other items' labels have are counted. */
static void mark_extra_item(comparison *state, const list_pair *lists, const place *at,
                            const tenon_json *item)
{
    size_t before = count_mistakes(state);
    for (size_t i = 0; item->type == TENON_JSON_OBJECT && i < item->len; i++) {
        const tenon_json_member *member = &item->members[i];
        bool labelled = lists->expected_count == 0 || state->scorer->whole;
        for (size_t k = 0; !labelled && k < lists->expected_count; k++)
            labelled = find_member(&lists->expected[k], tenon_json_key(member), i);
        if (labelled && !is_empty(&member->value))
            compare_member(state, lists->item, at, &member->key, NULL, &member->value);
    }
    if (item->type != TENON_JSON_OBJECT && !is_empty(item))
        compare(state, lists->item, at, NULL, item);
    if (count_mistakes(state) == before)
        mark(state, (tenon_scored_value){TENON_MARK_INVENTED, lists->item, NULL, item, at});
}

/* An item that is absent is a mistake even if it holds no value that is scored. */
static void mark_missing_item(comparison *state, tenon_field *field, const place *at,
                              const tenon_json *item)
{
    size_t before = count_mistakes(state);
    if (!is_empty(item))
        compare(state, field, at, item, NULL);
    if (count_mistakes(state) == before)
        mark(state, (tenon_scored_value){TENON_MARK_MISSING, field, item, NULL, at});
}

static bool matches_in_place(list_pair *lists)
{
    bool same = lists->expected_count == lists->got_count;
    for (size_t i = 0; same && i < lists->got_count; i++) {
        lists->facing[i] = weigh_items(lists, i, i);
        same = lists->facing[lists->facing_count++] == PERFECT_WEIGHT;
    }
    return same;
}

/* If no caller needs the pair's values, its weight stands for them. Comparing it again would take
 * time that is exponential in the depth of nested lists. */
static void mark_pair(comparison *state, const list_pair *lists, const place *at, size_t index)
{
    if (state->on_value) {
        compare(state, lists->item, at, &lists->expected[index], &lists->got[lists->pairs[index]]);
        return;
    }
    state->counts[TENON_MARK_RIGHT] += lists->weights[index] > 0;
    state->counts[TENON_MARK_WRONG] += lists->weights[index] < PERFECT_WEIGHT;
}

/* Gives whether the list has to be in order, and is not. */
static bool compare_items(comparison *state, list_pair *lists, const tenon_field *field,
                          const place *at)
{
    lists->pairs = tenon_arena_array(&lists->arena, lists->expected_count + 1, sizeof(size_t));
    lists->taken = tenon_arena_array(&lists->arena, lists->got_count + 1, sizeof(bool));
    lists->weights = tenon_arena_array(&lists->arena, lists->expected_count + 1, sizeof(uint16_t));
    lists->facing = tenon_arena_array(&lists->arena, lists->expected_count + 1, sizeof(uint16_t));
    if (!lists->pairs || !lists->taken || !lists->weights || !lists->facing)
        return false;
    bool in_place = matches_in_place(lists);
    for (size_t i = 0; i < lists->expected_count; i++) {
        lists->pairs[i] = TENON_UNPAIRED;
        if (in_place)
            pair_up(lists, i, i, PERFECT_WEIGHT);
    }
    if (!in_place)
        align(lists, !field->unordered);
    for (size_t i = 0; i < lists->expected_count; i++) {
        const place item = {.parent = at, .index = field->tuple_count + i};
        if (lists->pairs[i] == TENON_UNPAIRED)
            mark_missing_item(state, lists->item, &item, &lists->expected[i]);
        else
            mark_pair(state, lists, &item, i);
    }
    for (size_t i = 0; i < lists->got_count; i++) {
        if (!lists->taken[i])
            mark_extra_item(state, lists, &(place){.parent = at, .index = field->tuple_count + i},
                            &lists->got[i]);
    }
    return !field->unordered && is_out_of_order(lists);
}

static size_t count_after(const tenon_json *list, size_t start)
{
    return tenon_json_count(list) > start ? list->len - start : 0;
}

static void compare_lists(comparison *state, tenon_field *field, const place *at,
                          const tenon_json *expected, const tenon_json *got)
{
    size_t tuple = field->tuple_count;
    for (size_t i = 0; i < tuple && (tenon_json_at(expected, i) || tenon_json_at(got, i)); i++)
        compare(state, tenon_field_item(state->scorer, field, i), &(place){at, NULL, i},
                tenon_json_at(expected, i), tenon_json_at(got, i));
    list_pair lists = {.scorer = state->scorer,
                       .item = tenon_field_item(state->scorer, field, tuple),
                       .expected = tenon_json_at(expected, tuple),
                       .expected_count = count_after(expected, tuple),
                       .got = tenon_json_at(got, tuple),
                       .got_count = count_after(got, tuple)};
    if (lists.item && compare_items(state, &lists, field, at))
        mark(state, (tenon_scored_value){TENON_MARK_WRONG, field, expected, got, at});
    state->scorer->arena->failed |= lists.arena.failed;
    tenon_arena_release(&lists.arena);
}

static tenon_mark mark_of_leaf(comparison *state, const tenon_field *field,
                               const tenon_json *expected, const tenon_json *got)
{
    if (is_nothing(expected))
        return TENON_MARK_INVENTED;
    if (is_nothing(got))
        return TENON_MARK_MISSING;
    return tenon_scalars_match(state->scorer, field, expected, got) ? TENON_MARK_RIGHT
                                                                    : TENON_MARK_WRONG;
}

static void compare(comparison *state, tenon_field *field, const place *at,
                    const tenon_json *expected, const tenon_json *got)
{
    if (!field || field->match == TENON_MATCH_IGNORE)
        return;
    tenon_scored_value value = {TENON_MARK_EMPTY, field, expected, got, at};
    const tenon_json *present = is_nothing(expected) ? got : expected;
    bool is_comparable = is_nothing(expected) || is_nothing(got) || expected->type == got->type;
    if (is_empty(expected) && is_empty(got)) {
        mark(state, value);
    } else if (is_container(present) && is_comparable) {
        size_t before = count_mistakes(state);
        (present->type == TENON_JSON_ARRAY ? compare_lists : compare_objects)(
            state, field, at, is_nothing(expected) ? NULL : expected, is_nothing(got) ? NULL : got);
        /* An object of nulls, where the label says that there is no object. */
        value.mark = TENON_MARK_INVENTED;
        if (is_nothing(expected) && count_mistakes(state) == before)
            mark(state, value);
    } else {
        value.mark = mark_of_leaf(state, field, expected, got);
        mark(state, value);
    }
}

bool tenon_score_compare(tenon_scorer *scorer, const tenon_json *expected, const tenon_json *got,
                         tenon_score_callback on_value, void *data)
{
    comparison state = {.scorer = scorer, .on_value = on_value, .data = data};
    compare(&state, scorer->root, NULL, expected, got);
    return count_mistakes(&state) == 0 && !scorer->arena->failed;
}

static void add_place(tenon_buf *out, const place *at)
{
    if (!at)
        return;
    add_place(out, at->parent);
    if (at->key)
        tenon_json_pointer_add_key(out, tenon_json_text(at->key));
    else
        tenon_json_pointer_add_index(out, at->index);
}

void tenon_scored_value_pointer(tenon_buf *out, const tenon_scored_value *value)
{
    add_place(out, value->place);
}

static const char *show(tenon_arena *arena, const tenon_json *value)
{
    return is_nothing(value) ? "nothing" : tenon_json_excerpt(arena, value, LONGEST_VALUE_SHOWN);
}

const char *tenon_scored_value_describe(tenon_arena *arena, const tenon_scored_value *value)
{
    tenon_buf text = TENON_BUF_INIT;
    add_place(&text, value->place);
    tenon_buf_printf(&text, "%sexpected %s, got %s", value->place ? ": " : "",
                     show(arena, value->expected), show(arena, value->got));
    return tenon_buf_finish(&text, arena).ptr;
}
