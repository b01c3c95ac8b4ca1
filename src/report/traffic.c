#include "report/traffic.h"

enum {
    MOST_FIELDS = 256 /* of one model; a schema's paths and codes are few */
};

enum {
    TIME,
    WORKFLOW,
    VERSION,
    PROVIDER,
    MODEL,
    STATUS,
    FIRST_PASS_VALID,
    REPAIR_COUNT,
    CACHED,
    REVIEW_ID,
    COST,
    LATENCY,
    ATTEMPTS,
    MODE,
};

const char *const tenon_doubt_names[TENON_DOUBTS] = {"low_confidence", "not_in_input", "rule"};

static const char rows_sql[] =
    "SELECT time, workflow, schema_version, provider, model, status, first_pass_valid, "
    "repair_count, cached, review_id, cost_usd, latency_ms, attempts, mode" TENON_FROM_TRAFFIC_SQL;

typedef struct reader {
    tenon_traffic *traffic;
    const tenon_visibility *visibility;
    tenon_arena *arena;
    tenon_arena scratch;
    tenon_hash_index index;
} reader;

/* A whole request, or one model's part in it. */
typedef struct turn {
    tenon_outcome outcome;
    const char *doubt; /* why it is invalid; else NULL or empty */
    bool is_plain_chat;
    bool first_pass_valid;
    bool repaired;
    bool reviewed;
    double cost_usd; /* negative when unknown */
    int64_t latency_ms;
} turn;

static const char *text_of(const tenon_sql_value *column)
{
    return column->type == TENON_SQL_TEXT ? column->text : "";
}

static int64_t integer_of(const tenon_sql_value *column)
{
    return column->type == TENON_SQL_INTEGER ? column->integer : -1;
}

static const char *keep(const reader *state, const char *text)
{
    return tenon_arena_copy(state->arena, tenon_str_of(text)).ptr;
}

static bool outcome_named(tenon_outcome *out, const char *name)
{
    for (int outcome = 0; outcome < TENON_OUTCOMES; outcome++) {
        *out = (tenon_outcome)outcome;
        if (strcmp(name, tenon_outcome_name(*out)) == 0)
            return true;
    }
    return false;
}

static tenon_workflow_traffic *workflow_of(reader *state, const char *name, const char *version)
{
    tenon_traffic *traffic = state->traffic;
    uint32_t hash =
        tenon_hash_text(tenon_str_of(name)) * 31 + tenon_hash_text(tenon_str_of(version));
    for (tenon_hash_index_search search = {.hash = hash};
         tenon_hash_index_next(&state->index, &search);) {
        tenon_workflow_traffic *found = traffic->items[search.position];
        if (strcmp(found->workflow, name) == 0 && strcmp(found->schema_version, version) == 0)
            return found;
    }
    tenon_workflow_traffic *added = tenon_arena_zalloc(state->arena, sizeof *added);
    tenon_workflow_traffic **slot = added ? TENON_PUSH(state->arena, traffic) : NULL;
    if (!slot)
        return NULL;
    added->workflow = keep(state, name);
    added->schema_version = keep(state, version);
    tenon_hash_index_add(&state->index, state->arena, hash, traffic->count - 1);
    return *slot = added;
}

static tenon_model_traffic *model_of(reader *state, tenon_workflow_traffic *workflow,
                                     const char *provider, const char *model)
{
    for (size_t i = 0; i < workflow->models.count; i++) {
        tenon_model_traffic *found = &workflow->models.items[i];
        if (strcmp(found->model, model) == 0 && strcmp(found->provider, provider) == 0)
            return found;
    }
    tenon_model_traffic *added = TENON_PUSH(state->arena, &workflow->models);
    if (added) {
        added->provider = keep(state, provider);
        added->model = keep(state, model);
    }
    return added;
}

static void count_turn(reader *state, tenon_tally *tally, const turn *taken)
{
    tally->requests++;
    tally->outcomes[taken->outcome]++;
    for (size_t i = 0; taken->outcome == TENON_OUTCOME_INVALID && i < TENON_DOUBTS; i++)
        tally->doubts[i] += tenon_str_is(tenon_str_of(taken->doubt), tenon_doubt_names[i]);
    tally->plain_chats += taken->is_plain_chat;
    tally->plain_chats_ok += taken->is_plain_chat && taken->outcome == TENON_OUTCOME_OK;
    tally->first_pass_valid += taken->first_pass_valid && !taken->is_plain_chat;
    tally->repaired += taken->repaired;
    tally->reviewed += taken->reviewed;
    if (taken->cost_usd >= 0) {
        tally->priced++;
        tally->priced_valid += taken->outcome == TENON_OUTCOME_OK;
        tally->priced_reviewed += taken->reviewed;
        tally->cost_usd += taken->cost_usd;
    }
    /* A connection that is refused at once would make a model that is down look fast. */
    if (taken->outcome != TENON_OUTCOME_PROVIDER_ERROR)
        tenon_latencies_add(&tally->latencies, state->arena, taken->latency_ms);
}

static void count_field(reader *state, tenon_model_traffic *model, const char *path,
                        const char *code)
{
    for (size_t i = 0; i < model->fields.count; i++) {
        tenon_field_failures *field = &model->fields.items[i];
        if (strcmp(field->path, path) == 0 && strcmp(field->code, code) == 0) {
            field->count++;
            return;
        }
    }
    tenon_field_failures *added =
        model->fields.count < MOST_FIELDS ? TENON_PUSH(state->arena, &model->fields) : NULL;
    if (added)
        *added = (tenon_field_failures){keep(state, path), keep(state, code), 1};
}

/* Once for each reply, however many items of a list share the fault. */
static void count_fields(reader *state, tenon_model_traffic *model, const tenon_json *errors)
{
    for (size_t i = 0; i < tenon_json_count(errors); i++) {
        const tenon_json *error = tenon_json_at(errors, i);
        size_t first = 0;
        while (first < i && !tenon_json_equal(tenon_json_at(errors, first), error, &state->scratch))
            first++;
        if (first == i)
            count_field(state, model, tenon_label(error, "path"), tenon_label(error, "code"));
    }
}

/* Gives the index after the attempts of the model whose turn starts at `at`. */
static size_t read_turn(turn *out, reader *state, tenon_model_traffic *model,
                        const tenon_json *attempts, size_t at)
{
    *out = (turn){.outcome = TENON_OUTCOME_PROVIDER_ERROR};
    bool answered = false;
    bool settled = false; /* by the vote that stands for them all, which may not be the last */
    do {
        const tenon_json *attempt = tenon_json_at(attempts, at);
        const char *kind = tenon_label(attempt, "kind");
        double cost = tenon_figure(attempt, "cost_usd");
        tenon_outcome outcome;
        outcome_named(&outcome, tenon_label(attempt, "status"));
        bool down = outcome == TENON_OUTCOME_PROVIDER_ERROR;
        bool is_repair = strcmp(kind, "repair") == 0;
        bool decides = tenon_json_get(attempt, "confidence") || tenon_json_get(attempt, "doubt");
        out->repaired |= is_repair;
        settled &= !is_repair;
        if (decides || !settled) {
            out->outcome = outcome;
            out->doubt = tenon_label(attempt, "doubt");
        }
        if (!out->repaired && (decides || !answered))
            out->first_pass_valid = outcome == TENON_OUTCOME_OK;
        settled |= decides;
        answered |= !down;
        /* Votes are made at the same time as the first call. */
        if (strcmp(kind, "vote") != 0)
            out->latency_ms += (int64_t)tenon_figure(attempt, "latency_ms");
        if (cost >= 0 && out->cost_usd >= 0)
            out->cost_usd += cost;
        else if (!down)
            out->cost_usd = -1;
        if (outcome == TENON_OUTCOME_INVALID)
            count_fields(state, model, tenon_json_get(attempt, "errors"));
    } while (++at < attempts->len &&
             strcmp(tenon_label(tenon_json_at(attempts, at), "kind"), "fallback") != 0);
    return at;
}

/* A failure counts against its model, even when the next model saved the request. The request gets
 * the doubt of the last model. */
static void count_turns(reader *state, tenon_workflow_traffic *workflow, turn *request,
                        const tenon_json *attempts)
{
    for (size_t at = 0; at < attempts->len;) {
        const tenon_json *first = tenon_json_at(attempts, at);
        tenon_model_traffic *model =
            model_of(state, workflow, tenon_label(first, "provider"), tenon_label(first, "model"));
        if (!model)
            return;
        turn taken;
        bool opens = at == 0;
        at = read_turn(&taken, state, model, attempts, at);
        taken.is_plain_chat = request->is_plain_chat;
        if (at == attempts->len) {
            request->doubt = taken.doubt;
            taken.outcome = request->outcome;
            taken.reviewed = request->reviewed;
            taken.latency_ms = opens ? request->latency_ms : taken.latency_ms;
        }
        count_turn(state, &model->tally, &taken);
    }
}

static void count_request(reader *state, tenon_workflow_traffic *workflow, turn *request,
                          const tenon_sql_value *columns)
{
    const char *text = text_of(&columns[ATTEMPTS]);
    /* Most rows are one good answer, and parsing their attempts would take most of the time. */
    bool plain = request->first_pass_valid && !request->repaired && !strstr(text, "\"fallback\"");
    tenon_json attempts;
    if (!plain && tenon_store_read_json(&attempts, &state->scratch, text, NULL) == TENON_OK &&
        tenon_json_count(&attempts) > 0) {
        count_turns(state, workflow, request, &attempts);
    } else {
        tenon_model_traffic *model =
            model_of(state, workflow, text_of(&columns[PROVIDER]), text_of(&columns[MODEL]));
        if (model)
            count_turn(state, &model->tally, request);
    }
    count_turn(state, &workflow->tally, request);
    if (!plain) {
        state->arena->failed |= state->scratch.failed;
        tenon_arena_reset(&state->scratch);
    }
}

static tenon_status count_row(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    reader *state = data;
    turn request = {
        .is_plain_chat = strcmp(text_of(&columns[MODE]), tenon_mode_name(TENON_MODE_TEXT)) == 0,
        .first_pass_valid = integer_of(&columns[FIRST_PASS_VALID]) > 0,
        .repaired = integer_of(&columns[REPAIR_COUNT]) > 0,
        /* An audit is a sample, and no failure of the model. */
        .reviewed = columns[REVIEW_ID].type == TENON_SQL_TEXT &&
                    strcmp(text_of(&columns[STATUS]), "ok") != 0,
        .cost_usd = columns[COST].type == TENON_SQL_REAL ? columns[COST].real : -1,
        .latency_ms = integer_of(&columns[LATENCY]),
    };
    if (!outcome_named(&request.outcome, text_of(&columns[STATUS])) ||
        !tenon_is_visible(state->visibility, text_of(&columns[WORKFLOW]),
                          text_of(&columns[VERSION])))
        return TENON_OK;
    tenon_workflow_traffic *workflow =
        workflow_of(state, text_of(&columns[WORKFLOW]), text_of(&columns[VERSION]));
    if (!workflow)
        return tenon_fail_nomem(err);
    int64_t time = integer_of(&columns[TIME]);
    workflow->last_ms = time > workflow->last_ms ? time : workflow->last_ms;
    if (integer_of(&columns[CACHED]) > 0) {
        workflow->cached++;
        return TENON_OK;
    }
    int64_t period = (time - state->traffic->start_ms) / state->traffic->period_ms;
    if (period >= 0 && period < TENON_MOST_PERIODS)
        workflow->periods[period][request.outcome]++;
    count_request(state, workflow, &request, columns);
    return tenon_arena_check(state->arena, err);
}

static tenon_status take_time(void *time, const tenon_sql_value *columns, tenon_error *err)
{
    (void)err;
    *(int64_t *)time = integer_of(&columns[0]);
    return TENON_OK;
}

static tenon_status widen_span(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    (void)err;
    const reader *state = data;
    tenon_traffic *traffic = state->traffic;
    if (!tenon_is_visible(state->visibility, text_of(&columns[0]), text_of(&columns[1])))
        return TENON_OK;
    if (traffic->first_ms == 0 || integer_of(&columns[2]) < traffic->first_ms)
        traffic->first_ms = integer_of(&columns[2]);
    if (integer_of(&columns[3]) > traffic->last_ms)
        traffic->last_ms = integer_of(&columns[3]);
    return TENON_OK;
}

/* Finds the times of the first and the last visible request. */
static tenon_status read_span(reader *state, tenon_store *store, const tenon_store_filter *filter,
                              tenon_error *err)
{
    tenon_query by_contract = {
        "SELECT workflow, schema_version, MIN(time), MAX(time)" TENON_FROM_TRAFFIC_SQL
        "GROUP BY workflow, schema_version",
        .on_row = widen_span, .data = state};
    if (state->visibility->shows)
        return tenon_store_table_select(store, &by_contract, filter, tenon_sql_text(NULL), err);
    tenon_query ends[] = {
        {"SELECT time" TENON_FROM_TRAFFIC_SQL "ORDER BY time LIMIT 1", .on_row = take_time,
         .data = &state->traffic->first_ms},
        {"SELECT time" TENON_FROM_TRAFFIC_SQL "ORDER BY time DESC LIMIT 1", .on_row = take_time,
         .data = &state->traffic->last_ms},
    };
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < TENON_COUNT(ends); i++)
        status = tenon_store_table_select(store, &ends[i], filter, tenon_sql_text(NULL), err);
    return status;
}

static void choose_periods(tenon_traffic *traffic)
{
    static const int64_t minutes[] = {1, 2, 5, 10, 30, 60, 120, 180, 360, 720, 1440, 2880, 10080};
    for (size_t i = 0;; i++) {
        traffic->period_ms = i < TENON_COUNT(minutes) ? minutes[i] * 60000 : traffic->period_ms * 2;
        traffic->start_ms = traffic->first_ms - traffic->first_ms % traffic->period_ms;
        if ((traffic->last_ms - traffic->start_ms) / traffic->period_ms < TENON_MOST_PERIODS)
            return;
    }
}

tenon_status tenon_traffic_read(tenon_traffic *out, tenon_arena *arena, tenon_store *store,
                                const tenon_store_filter *filter,
                                const tenon_visibility *visibility, tenon_error *err)
{
    *out = (tenon_traffic){0};
    reader state = {.traffic = out, .visibility = visibility, .arena = arena};
    tenon_status status = read_span(&state, store, filter, err);
    choose_periods(out);
    if (status != TENON_OK || out->last_ms <= 0)
        return status;

    /* Rows that arrive meanwhile belong to the next report. */
    tenon_store_filter period = *filter;
    period.since_ms = out->first_ms;
    period.before_ms = out->last_ms + 1;
    tenon_query rows = {.sql = rows_sql, .on_row = count_row, .data = &state};
    status = tenon_store_table_select(store, &rows, &period, tenon_sql_text(NULL), err);
    tenon_arena_release(&state.scratch);
    return status;
}
