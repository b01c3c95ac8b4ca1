#include "report/facts.h"

#include <math.h>

#include "report/figures.h"
#include "store/log.h"

enum {
    SEQ,
    TIME,
    TENANT,
    ORIGIN,
    WORKFLOW,
    VERSION,
    PROVIDER,
    MODEL,
    RESPONSE_MODEL,
    MODE,
    STATUS,
    FAILURE_TYPE,
    FIRST_PASS_VALID,
    REPAIR_COUNT,
    CACHED,
    REVIEW_ID,
    INPUT_TOKENS,
    COST,
    LATENCY,
    ATTEMPTS,
    REVIEW_COST,
};

/* A provider can report any count of tokens, and two costs must add up without overflow. */
#define MOST_COST ((int64_t)4e18)

const char *const tenon_doubt_names[TENON_DOUBTS] = {"low_confidence", "not_in_input", "rule"};

const char *tenon_row_status_name(int status)
{
    return status == TENON_ROW_REJECTED    ? TENON_REJECTED
           : status == TENON_ROW_CANCELLED ? TENON_CANCELLED
                                           : tenon_outcome_name((tenon_outcome)status);
}

int tenon_row_status_named(const char *name)
{
    int status = 0;
    while (status < TENON_ROW_UNKNOWN && strcmp(name, tenon_row_status_name(status)) != 0)
        status++;
    return status;
}

static const char *text_of(const tenon_sql_value *column)
{
    return column->type == TENON_SQL_TEXT ? column->text : "";
}

static int64_t integer_of(const tenon_sql_value *column)
{
    return column->type == TENON_SQL_INTEGER && column->integer >= 0 ? column->integer : -1;
}

static int64_t picodollars(double dollars)
{
    return dollars >= 0 ? llround(fmin(dollars * TENON_PICODOLLARS, (double)MOST_COST)) : -1;
}

static int64_t money_of(const tenon_sql_value *column)
{
    return column->type == TENON_SQL_REAL ? picodollars(column->real) : -1;
}

static void add_cost(tenon_model_turn *turn, int64_t cost)
{
    turn->cost = turn->cost + cost < MOST_COST ? turn->cost + cost : MOST_COST;
}

static uint8_t doubt_of(const tenon_json *attempt)
{
    for (size_t i = 0; i < TENON_DOUBTS; i++) {
        if (tenon_json_is_text(tenon_json_get(attempt, "doubt"), tenon_doubt_names[i]))
            return (uint8_t)(i + 1);
    }
    return 0;
}

/* A call that the provider turned down, or never got, is free whatever the model's price. */
static void add_spending(tenon_model_turn *turn, const tenon_json *attempt, bool down)
{
    int64_t cost = picodollars(tenon_figure(attempt, "cost_usd"));
    bool is_free = down && tenon_figure(attempt, "input_tokens") == 0 &&
                   tenon_figure(attempt, "output_tokens") == 0;
    if (cost >= 0)
        add_cost(turn, cost);
    turn->unpriced |= (cost < 0 && !is_free) || tenon_json_get(attempt, "usage_complete") ||
                      tenon_json_is_true(tenon_json_get(attempt, "aborted"));
}

/* Once for each reply, however many items of a list share the fault. */
static void add_faults(tenon_model_turn *turn, size_t *capacity, tenon_arena *arena,
                       const tenon_json *errors)
{
    for (size_t i = 0; i < tenon_json_count(errors); i++) {
        const tenon_json *error = tenon_json_at(errors, i);
        size_t first = 0;
        while (first < i && !tenon_json_equal(tenon_json_at(errors, first), error, arena))
            first++;
        tenon_field_fault *added =
            first == i ? tenon_arena_push(arena, (void *)&turn->faults, &turn->fault_count,
                                          capacity, sizeof *added)
                       : NULL;
        if (added)
            *added = (tenon_field_fault){tenon_label(error, "path"), tenon_label(error, "code")};
    }
}

/* Gives the index after the attempts of the model whose turn starts at `at`. */
static size_t read_turn(tenon_model_turn *out, tenon_arena *arena, const tenon_json *attempts,
                        size_t at)
{
    *out = (tenon_model_turn){.provider = tenon_label(&attempts->items[at], "provider"),
                              .model = tenon_label(&attempts->items[at], "model")};
    size_t capacity = 0;
    bool answered = false;
    bool settled = false; /* by the vote that stands for them all, which may not be the last */
    do {
        const tenon_json *attempt = &attempts->items[at];
        const char *kind = tenon_label(attempt, "kind");
        int outcome = tenon_row_status_named(tenon_label(attempt, "status"));
        bool down = outcome >= TENON_OUTCOME_PROVIDER_ERROR;
        bool is_repair = strcmp(kind, "repair") == 0;
        bool decides = tenon_json_get(attempt, "confidence") || tenon_json_get(attempt, "doubt");
        out->repaired |= is_repair;
        settled &= !is_repair;
        if (decides || !settled) {
            out->status = (uint8_t)(down ? TENON_OUTCOME_PROVIDER_ERROR : outcome);
            out->doubt = doubt_of(attempt);
        }
        if (!out->repaired && (decides || !answered))
            out->first_pass_valid = outcome == TENON_OUTCOME_OK;
        settled |= decides;
        answered |= !down;
        /* Votes are made at the same time as the first call. */
        if (strcmp(kind, "vote") != 0)
            out->latency_ms +=
                (int64_t)fmin(fmax(tenon_figure(attempt, "latency_ms"), 0), UINT32_MAX);
        add_spending(out, attempt, down);
        if (outcome == TENON_OUTCOME_INVALID)
            add_faults(out, &capacity, arena, tenon_json_get(attempt, "errors"));
    } while (++at < attempts->len &&
             strcmp(tenon_label(&attempts->items[at], "kind"), "fallback") != 0);
    return at;
}

/* The call that was in flight is not among the attempts, and may have been billed. */
static void end_cancelled(tenon_facts *facts)
{
    const tenon_model_turn *whole = &facts->whole;
    tenon_model_turn *last = &facts->turns[facts->turn_count - 1];
    if (strcmp(last->provider, whole->provider) != 0 || strcmp(last->model, whole->model) != 0) {
        *++last = (tenon_model_turn){.provider = whole->provider, .model = whole->model};
        facts->turn_count++;
    }
    last->unpriced = true;
    for (size_t i = 0; i < facts->turn_count; i++)
        facts->turns[i].status = TENON_ROW_CANCELLED;
}

/* A failure counts against its model, even when the next model saved the request. The request gets
 * the doubt of the last model. */
static void read_turns(tenon_facts *facts, tenon_arena *arena, const tenon_json *attempts)
{
    tenon_model_turn *whole = &facts->whole;
    tenon_model_turn *turns = tenon_arena_array(arena, attempts->len + 1, sizeof *turns);
    if (!turns)
        return;
    facts->turns = turns;
    facts->turn_count = 0;
    whole->cost = 0;
    whole->unpriced = whole->status == TENON_ROW_CANCELLED;
    for (size_t at = 0; at < attempts->len;) {
        tenon_model_turn *turn = &turns[facts->turn_count++];
        at = read_turn(turn, arena, attempts, at);
        turn->is_plain_chat = whole->is_plain_chat;
        whole->unpriced |= turn->unpriced;
        add_cost(whole, turn->cost);
    }
    tenon_model_turn *last = &turns[facts->turn_count - 1];
    whole->doubt = last->doubt;
    last->status = whole->status;
    last->reviewed = whole->reviewed;
    if (last == turns)
        last->latency_ms = whole->latency_ms;
    if (whole->status == TENON_ROW_CANCELLED)
        end_cancelled(facts);
}

/* Most rows are one good answer, and parsing their attempts would take most of the time. */
static bool is_one_good_call(const tenon_model_turn *whole, const char *attempts)
{
    const char *first = strstr(attempts, "\"kind\"");
    return whole->first_pass_valid && (!first || !strstr(first + 1, "\"kind\""));
}

void tenon_facts_read(tenon_facts *out, tenon_arena *arena, const tenon_sql_value *columns)
{
    int status = tenon_row_status_named(text_of(&columns[STATUS]));
    int64_t cost = money_of(&columns[COST]);
    bool is_free =
        status == TENON_OUTCOME_PROVIDER_ERROR && integer_of(&columns[INPUT_TOKENS]) == 0;
    *out = (tenon_facts){
        .seq = integer_of(&columns[SEQ]),
        .time = integer_of(&columns[TIME]),
        .tenant = text_of(&columns[TENANT]),
        .origin = text_of(&columns[ORIGIN]),
        .workflow = text_of(&columns[WORKFLOW]),
        .version = text_of(&columns[VERSION]),
        .response_model = text_of(&columns[RESPONSE_MODEL]),
        .rejection = status == TENON_ROW_REJECTED ? text_of(&columns[FAILURE_TYPE]) : "",
        .cached = integer_of(&columns[CACHED]) > 0,
        .review_cost = money_of(&columns[REVIEW_COST]),
    };
    out->whole = (tenon_model_turn){
        .provider = text_of(&columns[PROVIDER]),
        .model = text_of(&columns[MODEL]),
        .status = (uint8_t)status,
        .is_plain_chat = strcmp(text_of(&columns[MODE]), tenon_mode_name(TENON_MODE_TEXT)) == 0,
        .first_pass_valid = integer_of(&columns[FIRST_PASS_VALID]) > 0,
        .repaired = integer_of(&columns[REPAIR_COUNT]) > 0,
        /* An audit is a sample, and no failure of the model. */
        .reviewed = columns[REVIEW_ID].type == TENON_SQL_TEXT && status != TENON_OUTCOME_OK,
        .unpriced = (cost < 0 && !is_free) || status == TENON_ROW_CANCELLED,
        .cost = cost < 0 ? 0 : cost,
        .latency_ms = integer_of(&columns[LATENCY]),
    };
    if (out->cached || status == TENON_ROW_REJECTED)
        return;
    out->turns = &out->whole;
    out->turn_count = 1;
    const char *text = text_of(&columns[ATTEMPTS]);
    tenon_json attempts;
    if (!is_one_good_call(&out->whole, text) &&
        tenon_store_read_json(&attempts, arena, text, NULL) == TENON_OK &&
        tenon_json_count(&attempts) > 0)
        read_turns(out, arena, &attempts);
}

double tenon_attempts_known_cost(tenon_arena *arena, const char *attempts)
{
    tenon_json list;
    tenon_model_turn all = {0};
    if (tenon_store_read_json(&list, arena, attempts, NULL) != TENON_OK)
        return 0;
    for (size_t i = 0; i < tenon_json_count(&list); i++)
        add_spending(&all, &list.items[i], false);
    return (double)all.cost / TENON_PICODOLLARS;
}

bool tenon_facts_match(const tenon_facts *facts, const tenon_store_filter *filter)
{
    size_t len = filter->workflow ? strlen(filter->workflow) : 0;
    return facts->time > 0 && facts->time >= filter->since_ms &&
           (!filter->before_ms || facts->time < filter->before_ms) &&
           (!filter->tenant || strcmp(facts->tenant, filter->tenant) == 0) &&
           (!filter->workflow || (strncmp(facts->workflow, filter->workflow, len) == 0 &&
                                  (!facts->workflow[len] || facts->workflow[len] == '.')));
}

bool tenon_origin_is_traffic(const char *origin)
{
    return strcmp(origin, TENON_ORIGIN_TEST) != 0 && strcmp(origin, TENON_ORIGIN_EVAL) != 0;
}

bool tenon_model_turn_is(const tenon_model_turn *turn, const char *id)
{
    size_t len = strlen(turn->provider);
    return strncmp(id, turn->provider, len) == 0 && id[len] == '/' &&
           strcmp(id + len + 1, turn->model) == 0;
}
