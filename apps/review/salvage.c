#include "review/salvage.h"

#include "request/result.h"
#include "json/builder.h"
#include "json/reader.h"

typedef struct salvager {
    review_salvage *salvage;
    tenon_arena *arena;
    const tenon_contract *contract;
    size_t earlier; /* how many findings came from earlier replies */
} salvager;

static void search_text(salvager *state, tenon_str text);

/* Without the nulls that stand for absent keys in a strict schema. */
static tenon_json without_nulls(tenon_arena *arena, const tenon_json *object)
{
    tenon_json kept = tenon_json_object();
    for (size_t i = 0; i < object->len; i++) {
        if (object->members[i].value.type != TENON_JSON_NULL)
            tenon_json_add(arena, &kept, object->members[i].key, object->members[i].value);
    }
    return kept;
}

static bool agree(tenon_arena *arena, const tenon_json *a, const tenon_json *b, const char *key)
{
    return tenon_json_equal(tenon_json_get(a, key), tenon_json_get(b, key), arena);
}

static review_severity severity_of(const tenon_json *finding)
{
    return review_severity_named(tenon_json_text(tenon_json_get(finding, "severity")).ptr);
}

/* Whether one of the first `count` in `list` says as much. A repair may change a finding's words,
 * or correct its line. */
static bool is_covered(tenon_arena *arena, const tenon_json *finding, const tenon_json *list,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const tenon_json *other = tenon_json_at(list, i);
        if (severity_of(other) <= severity_of(finding) && agree(arena, finding, other, "file") &&
            (agree(arena, finding, other, "line") || agree(arena, finding, other, "title")))
            return true;
    }
    return false;
}

static void take_finding(salvager *state, const tenon_json *object, review_severity severity)
{
    tenon_arena *arena = state->arena;
    tenon_json finding = without_nulls(arena, object);
    tenon_json_set(arena, &finding, "severity",
                   tenon_json_literal(review_severity_names[severity]));
    tenon_json alone = TENON_OBJECT(arena, {"findings", tenon_json_array_of_one(arena, finding)});
    tenon_validation validation;
    tenon_contract_validate(&validation, arena, state->contract, &alone, NULL, NULL);
    if (validation.verdict != TENON_VERDICT_VALID)
        state->salvage->unreadable |= 1U << severity;
    else if (!is_covered(arena, &finding, &state->salvage->findings, state->earlier))
        tenon_json_append(arena, &state->salvage->findings, finding);
}

static void search_value(salvager *state, const tenon_json *value)
{
    const char *name = tenon_json_cstr(tenon_json_get(value, "severity"));
    review_severity severity = name ? review_severity_named(name) : REVIEW_SEVERITIES;
    if (severity < REVIEW_SEVERITIES) {
        take_finding(state, value, severity);
    } else if (value->type == TENON_JSON_STRING) {
        search_text(state, tenon_json_text(value)); /* a list that was sent as a string */
    } else if (value->type == TENON_JSON_ARRAY || value->type == TENON_JSON_OBJECT) {
        for (size_t i = 0; i < value->len; i++)
            search_value(state, value->type == TENON_JSON_ARRAY ? &value->items[i]
                                                                : &value->members[i].value);
    }
}

/* The severity that an object starts with, though the rest of it is not JSON. */
static review_severity opening_severity(tenon_arena *arena, tenon_str text)
{
    tenon_json name;
    size_t end;
    text = tenon_str_trim(tenon_str_skip(text, 1));
    if (!tenon_str_take_prefix(&text, "\"severity\":") ||
        tenon_json_read_prefix(&name, &end, arena, text, &tenon_limits_default, NULL) != TENON_OK ||
        name.type != TENON_JSON_STRING)
        return REVIEW_SEVERITIES;
    return review_severity_named(name.text);
}

/* Every object is tried, so prose, a fence or a broken neighbour loses nothing. */
static void search_text(salvager *state, tenon_str text)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    for (const char *brace; (brace = memchr(text.ptr, '{', text.len));) {
        tenon_json value;
        size_t end;
        text = tenon_str_skip(text, (size_t)(brace - text.ptr));
        if (tenon_json_read_prefix(&value, &end, &scratch, text, &tenon_limits_default, NULL) ==
            TENON_OK) {
            value = tenon_json_copy(state->arena, &value);
            search_value(state, &value);
        } else {
            review_severity severity = opening_severity(&scratch, text);
            state->salvage->unreadable |= severity < REVIEW_SEVERITIES ? 1U << severity : 0;
            end = 1;
        }
        text = tenon_str_skip(text, end);
        review_check_memory(&scratch);
        tenon_arena_reset(&scratch);
    }
    tenon_arena_release(&scratch);
}

void review_salvage_add(review_salvage *salvage, tenon_arena *arena, const tenon_contract *contract,
                        tenon_str reply)
{
    if (salvage->findings.type != TENON_JSON_ARRAY)
        salvage->findings = tenon_json_array();
    salvager state = {salvage, arena, contract, salvage->findings.len};
    if (reply.len > 0)
        search_text(&state, reply);
}

static review_salvage salvage_as_cached(tenon_arena *arena, const tenon_result *result)
{
    review_salvage salvage = {0};
    if (result->degraded) {
        review_salvage_add(&salvage, arena, result->contract, result->first_text);
        review_salvage_add(&salvage, arena, result->contract, result->answer->text);
    }
    return salvage;
}

review_salvage review_salvage_result(tenon_arena *arena, const tenon_result *result)
{
    review_salvage salvage = {0};
    if (result->cached)
        return salvage_as_cached(arena, result);
    for (size_t i = 0; i < result->attempts.count; i++) {
        const tenon_attempt *attempt = &result->attempts.items[i];
        if (!result->output || (attempt->outcome == TENON_OUTCOME_INVALID && !attempt->doubt))
            review_salvage_add(&salvage, arena, result->contract, attempt->text);
    }
    if (!result->output)
        return salvage;
    /* Asked to correct one finding, a model may answer with that one alone. */
    const tenon_json *answered = tenon_json_get(result->output, "findings");
    review_salvage dropped = {.findings = tenon_json_array()};
    for (size_t i = 0; i < tenon_json_count(&salvage.findings); i++) {
        const tenon_json *finding = &salvage.findings.items[i];
        if (!is_covered(arena, finding, answered, tenon_json_count(answered)))
            tenon_json_append(arena, &dropped.findings, *finding);
    }
    return dropped;
}

bool review_salvage_survives_cache(const tenon_result *result)
{
    tenon_arena arena = TENON_ARENA_INIT;
    review_salvage whole = review_salvage_result(&arena, result);
    review_salvage replayed = salvage_as_cached(&arena, result);
    bool same = !arena.failed && whole.unreadable == replayed.unreadable &&
                whole.findings.len == replayed.findings.len;
    tenon_arena_release(&arena);
    return same;
}
