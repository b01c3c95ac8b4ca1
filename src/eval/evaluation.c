#include "eval/evaluation.h"

#include "report/figures.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    INPUT_BYTES_KEPT = 120,
    LONGEST_ID_SHOWN = 80,
    MOST_CONFUSIONS = 10000,
    MOST_MISTAKES_LISTED = 20,
};

void tenon_eval_open(tenon_evaluation *evaluation, const tenon_contract *contract, const char *name)
{
    *evaluation = (tenon_evaluation){.contract = tenon_contract_retain(contract),
                                     .worst_count = TENON_EVAL_DEFAULT_WORST};
    evaluation->name = tenon_arena_strdup(&evaluation->arena, name);
    tenon_scorer_open(&evaluation->scorer, &evaluation->arena, contract->schema);
}

void tenon_eval_close(tenon_evaluation *evaluation)
{
    tenon_arena_release(&evaluation->arena);
    tenon_arena_release(&evaluation->scratch);
    tenon_contract_release(evaluation->contract);
}

tenon_status tenon_eval_check(tenon_evaluation *evaluation, tenon_error *err)
{
    evaluation->arena.failed |= evaluation->scratch.failed;
    tenon_arena_reset(&evaluation->scratch);
    return tenon_arena_check(&evaluation->arena, err);
}

bool tenon_eval_find_label(size_t *row, const tenon_evaluation *evaluation, tenon_str id)
{
    tenon_hash_index_search search = {.hash = tenon_hash_text(id)};
    while (tenon_hash_index_next(&evaluation->by_id, &search)) {
        *row = search.position;
        if (tenon_str_is(id, evaluation->labels.items[*row].id))
            return true;
    }
    return false;
}

tenon_json tenon_eval_label_id(const tenon_eval_label *label)
{
    tenon_json id = tenon_json_literal(label->id);
    id.type = label->id_is_number ? TENON_JSON_NUMBER : TENON_JSON_STRING;
    return id;
}

static const char *start_of_input(tenon_arena *arena, const tenon_json *fields)
{
    tenon_str input = tenon_str_trim(tenon_json_text(tenon_json_get(fields, "input")));
    if (input.len == 0)
        input = tenon_json_text(tenon_json_at(tenon_json_get(fields, "attachments"), 0));
    if (input.len <= INPUT_BYTES_KEPT)
        return tenon_arena_copy(arena, input).ptr;
    return tenon_arena_printf(arena, "%.*s...",
                              TENON_STR_ARG(tenon_str_clip(input, INPUT_BYTES_KEPT)));
}

tenon_status tenon_eval_add_label(tenon_evaluation *evaluation, const tenon_row *row,
                                  tenon_arena *scratch, tenon_error *err)
{
    tenon_arena *arena = &evaluation->arena;
    const tenon_json *given = tenon_json_get(&row->fields, "id");
    const tenon_json id =
        given ? *given : tenon_json_integer(scratch, (int64_t)evaluation->labels.count + 1);
    tenon_str text = tenon_json_text(&id);
    size_t other;
    if (memchr(text.ptr, '\0', text.len))
        return tenon_fail(err, TENON_ERR_INPUT, "%s:%zu: the id holds a NUL character",
                          evaluation->name, row->line);
    if (tenon_eval_find_label(&other, evaluation, text))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s:%zu: the id \"%.*s\" is also on line %u; give each row an id of its "
                          "own (a row without one has its number)",
                          evaluation->name, row->line,
                          TENON_STR_ARG(tenon_str_clip(text, LONGEST_ID_SHOWN)),
                          evaluation->labels.items[other].line);
    tenon_eval_label *label = TENON_PUSH(arena, &evaluation->labels);
    if (!label)
        return tenon_fail_nomem(err);
    *label = (tenon_eval_label){
        .id = tenon_arena_copy(arena, text).ptr,
        .expected = tenon_arena_copy(arena, tenon_json_dump(scratch, row->expected)),
        .input = start_of_input(arena, &row->fields),
        .content = tenon_row_content_hash(row, scratch),
        .line = (uint32_t)row->line,
        .id_is_number = id.type == TENON_JSON_NUMBER};
    tenon_hash_index_add(&evaluation->by_id, arena, tenon_hash_text(text),
                         evaluation->labels.count - 1);
    arena->failed |= scratch->failed;
    return tenon_arena_check(arena, err);
}

static void release_worst(void *data)
{
    tenon_eval_run *run = data;
    for (size_t i = 0; i < run->worst.count; i++)
        tenon_buf_release(&run->worst.items[i].json);
}

tenon_eval_run *tenon_eval_new_run(tenon_evaluation *evaluation, const char *model,
                                   const char *source)
{
    tenon_arena *arena = &evaluation->arena;
    tenon_eval_run *run = tenon_arena_zalloc(arena, sizeof *run);
    if (!run || !tenon_arena_defer(arena, release_worst, run))
        return NULL;
    run->model = model ? tenon_arena_strdup(arena, model) : NULL;
    run->source = tenon_arena_strdup(arena, source);
    run->answers = tenon_arena_array(arena, evaluation->labels.count, sizeof *run->answers);
    return run->answers ? run : NULL;
}

/* One row of one run, while it is scored. */
typedef struct scoring {
    tenon_evaluation *evaluation;
    tenon_eval_run *run;
    size_t row;
    const tenon_json *result;
    const tenon_json *output; /* NULL unless the result is ok */
    tenon_json expected;
    size_t mistakes;
    tenon_json listed;
} scoring;

static void count_confusion(scoring *state, const tenon_scored_value *value)
{
    tenon_arena *arena = &state->evaluation->arena;
    tenon_eval_run *run = state->run;
    const tenon_json expected = tenon_json_or_null(value->expected);
    const tenon_json got = tenon_json_or_null(value->got);
    uint64_t hash = tenon_hash_mix(tenon_json_hash(&expected), value->field->index);
    tenon_hash_index_search search = {
        .hash = tenon_hash_word(tenon_hash_mix(hash, tenon_json_hash(&got)))};
    while (tenon_hash_index_next(&run->confusion_index, &search)) {
        tenon_eval_confusion *known = &run->confusions.items[search.position];
        if (known->field == value->field && tenon_json_equal(&known->expected, &expected, arena) &&
            tenon_json_equal(&known->got, &got, arena)) {
            known->count++;
            return;
        }
    }
    tenon_eval_confusion *added =
        run->confusions.count < MOST_CONFUSIONS ? TENON_PUSH(arena, &run->confusions) : NULL;
    if (!added)
        return;
    *added = (tenon_eval_confusion){value->field, tenon_json_copy(arena, &expected),
                                    tenon_json_copy(arena, &got), 1};
    tenon_hash_index_add(&run->confusion_index, arena, search.hash, run->confusions.count - 1);
}

static void count_value(const tenon_scored_value *value, void *data)
{
    scoring *state = data;
    tenon_eval_run *run = state->run;
    /* A failed request gets no credit for the values that were meant to be absent. */
    if (value->mark == TENON_MARK_EMPTY && !state->output)
        return;
    while (run->fields.count <= value->field->index) {
        if (!TENON_PUSH(&state->evaluation->arena, &run->fields))
            return;
    }
    run->fields.items[value->field->index].marks[value->mark]++;
    if (value->mark < TENON_MARK_WRONG)
        return;
    state->mistakes++;
    if (value->field->is_choice && state->output)
        count_confusion(state, value);
}

static void list_mistake(const tenon_scored_value *value, void *data)
{
    scoring *state = data;
    tenon_arena *arena = &state->evaluation->scratch;
    if (value->mark < TENON_MARK_WRONG || state->listed.len == MOST_MISTAKES_LISTED)
        return;
    tenon_buf path = TENON_BUF_INIT;
    tenon_json item = tenon_json_object();
    tenon_scored_value_pointer(&path, value);
    tenon_json_set(arena, &item, "path", tenon_json_string(arena, tenon_buf_finish(&path, arena)));
    tenon_json_set(arena, &item, "kind", tenon_json_literal(tenon_mark_names[value->mark]));
    tenon_json_set(arena, &item, "expected", tenon_json_or_null(value->expected));
    tenon_json_set(arena, &item, "got", tenon_json_or_null(value->got));
    tenon_json_append(arena, &state->listed, item);
}

static const tenon_json *score_of(const tenon_json *result)
{
    return tenon_json_get(tenon_json_get(result, "confidence"), "score");
}

static void describe_row(tenon_buf *out, scoring *state)
{
    tenon_arena *arena = &state->evaluation->scratch;
    const tenon_eval_label *label = &state->evaluation->labels.items[state->row];
    const tenon_json *error = tenon_json_at(tenon_json_get(state->result, "errors"), 0);
    tenon_json row = tenon_json_object();
    state->listed = tenon_json_array();
    tenon_score_compare(&state->evaluation->scorer, &state->expected, state->output, list_mistake,
                        state);
    tenon_json_set(arena, &row, "id", tenon_eval_label_id(label));
    tenon_put_count(arena, &row, "line", label->line);
    tenon_json_set(arena, &row, "input", tenon_json_literal(label->input));
    tenon_json_set(arena, &row, "status",
                   tenon_json_or_null(tenon_json_get(state->result, "status")));
    tenon_json_set(arena, &row, "error", tenon_json_or_null(tenon_json_get(error, "message")));
    tenon_json_set(arena, &row, "confidence", tenon_json_or_null(score_of(state->result)));
    tenon_json_set(arena, &row, "expected", state->expected);
    tenon_json_set(arena, &row, "got", tenon_json_or_null(state->output));
    tenon_put_count(arena, &row, "mistake_count", (int64_t)state->mistakes);
    tenon_json_set(arena, &row, "mistakes", state->listed);
    tenon_json_write(out, &row);
    arena->failed |= out->status != TENON_OK;
}

/* A wrong answer does more harm than a failure, which is at least seen. Then come the number of
 * mistakes and the model's confidence in them. */
static bool is_worse(const scoring *state, const tenon_eval_wrong_row *other)
{
    const tenon_eval_answer *mine = &state->run->answers[state->row];
    const tenon_eval_answer *theirs = &state->run->answers[other->row];
    if (mine->valid != theirs->valid)
        return mine->valid;
    if (state->mistakes != other->mistakes)
        return state->mistakes > other->mistakes;
    return mine->score != theirs->score ? mine->score > theirs->score : state->row < other->row;
}

static void rank_wrong_row(scoring *state)
{
    tenon_eval_run *run = state->run;
    size_t place = run->worst.count;
    while (place > 0 && is_worse(state, &run->worst.items[place - 1]))
        place--;
    if (place >= state->evaluation->worst_count)
        return;
    if (run->worst.count == state->evaluation->worst_count)
        tenon_buf_release(&run->worst.items[--run->worst.count].json);
    if (!TENON_PUSH(&state->evaluation->arena, &run->worst))
        return;
    tenon_eval_wrong_row *slot = &run->worst.items[place];
    memmove(slot + 1, slot, (run->worst.count - 1 - place) * sizeof *slot);
    *slot = (tenon_eval_wrong_row){state->row, state->mistakes, TENON_BUF_INIT};
    describe_row(&slot->json, state);
}

static bool add_tokens(double *total, const tenon_json *usage, const char *key)
{
    int64_t count = 0;
    bool known = tenon_json_to_int64(&count, tenon_json_get(usage, key));
    *total += known ? (double)count : 0;
    return known;
}

/* A request that failed with no tokens reported, as when nothing connects, is taken to be free. */
static void add_spending(tenon_eval_run *run, tenon_eval_answer *answer, const tenon_json *result)
{
    const tenon_json *usage = tenon_json_get(result, "usage");
    bool has_input = add_tokens(&answer->tokens, usage, "input_tokens");
    bool has_output = add_tokens(&answer->tokens, usage, "output_tokens");
    bool was_used = answer->valid || answer->tokens > 0;
    double cost = tenon_figure(result, "cost_usd");
    answer->cost_usd = cost > 0 ? cost : 0;
    run->cost_unknown |= was_used && cost < 0;
    run->tokens_unknown |= was_used && !(has_input && has_output);
    run->cost_usd += answer->cost_usd;
    run->tokens += answer->tokens;
    run->cached += tenon_json_is_true(tenon_json_get(result, "cached"));
}

void tenon_eval_score(tenon_evaluation *evaluation, tenon_eval_run *run, size_t row,
                      const tenon_json *result, size_t line)
{
    static const tenon_json null = {.type = TENON_JSON_NULL};
    tenon_eval_answer *answer = &run->answers[row];
    scoring state = {.evaluation = evaluation, .run = run, .row = row, .result = result};
    if (tenon_json_read(
            &state.expected, &evaluation->scratch, evaluation->labels.items[row].expected,
            &(tenon_limits){.nesting = 2 * evaluation->contract->schema->limits.nesting},
            NULL) != TENON_OK) {
        evaluation->scratch.failed = true;
        return;
    }
    answer->line = (uint32_t)line;
    answer->valid = tenon_json_is_text(tenon_json_get(result, "status"), "ok");
    if (answer->valid) {
        const tenon_json *output = tenon_json_get(result, "parsed_output");
        state.output = output ? output : &null;
        answer->has_score = tenon_json_to_double(&answer->score, score_of(result));
    }
    answer->right = tenon_score_compare(&evaluation->scorer, &state.expected, state.output,
                                        count_value, &state) &&
                    answer->valid;
    run->results += result != NULL;
    run->valid += answer->valid;
    run->right += answer->right;
    add_spending(run, answer, result);
    if (!answer->right)
        rank_wrong_row(&state);
}
