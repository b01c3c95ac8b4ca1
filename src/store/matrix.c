#include "store/matrix.h"

#include <stdio.h>

#include "base/digest.h"
#include "base/timestamp.h"
#include "contract/contract.h"
#include "store/drift.h"
#include "store/table.h"
#include "json/number.h"
#include "json/writer.h"

/* It remembers the first member that is wrong. */
typedef struct record_reader {
    const tenon_json *record;
    const char *key;
    const char *expected;
} record_reader;

static void require(record_reader *reader, bool holds, const char *key, const char *expected)
{
    if (!holds && !reader->key) {
        reader->key = key;
        reader->expected = expected;
    }
}

static const tenon_json *member(record_reader *reader, const char *key, tenon_json_type type)
{
    static const char *const expected[] = {
        [TENON_JSON_BOOLEAN] = "true or false", [TENON_JSON_NUMBER] = "a number",
        [TENON_JSON_STRING] = "a string",       [TENON_JSON_ARRAY] = "a list",
        [TENON_JSON_OBJECT] = "an object",
    };
    const tenon_json *value = tenon_json_get(reader->record, key);
    require(reader, tenon_json_is(value, type), key, expected[type]);
    return value;
}

static const char *text_member(record_reader *reader, const char *key)
{
    tenon_str text = tenon_json_text(member(reader, key, TENON_JSON_STRING));
    require(reader, text.len > 0 && !memchr(text.ptr, 0, text.len), key, "a name");
    return text.ptr;
}

static int64_t count_member(record_reader *reader, const char *key, int64_t most)
{
    int64_t count = 0;
    bool whole = tenon_json_to_int64(&count, tenon_json_get(reader->record, key));
    require(reader, whole && count >= 0 && count <= most, key, "a count that fits the others");
    return count;
}

static int64_t time_member(record_reader *reader, const char *key)
{
    const char *text = tenon_json_cstr(tenon_json_get(reader->record, key));
    int64_t unix_ms = 0;
    require(reader, text && tenon_timestamp_parse(&unix_ms, text), key,
            "a time such as 2026-01-31T09:30:00Z");
    return unix_ms;
}

static void read_figures(tenon_matrix_record *out, record_reader *reader)
{
    out->repair = count_member(reader, "repair", INT32_MAX);
    out->samples = count_member(reader, "samples", INT32_MAX);
    out->passed = count_member(reader, "passed", out->samples);
    out->passed_without_repair = count_member(reader, "passed_without_repair", out->passed);
    out->valid = count_member(reader, "valid", out->samples);
    out->unusable = count_member(reader, "unusable", out->samples - out->valid);
    if (!tenon_json_to_double(&out->cost_usd, tenon_json_get(reader->record, "cost_usd")))
        out->cost_usd = -1;
    if (!tenon_json_to_int64(&out->latency_p50_ms,
                             tenon_json_get(reader->record, "latency_p50_ms")))
        out->latency_p50_ms = -1;
}

static void read_test(tenon_matrix_record *out, record_reader *reader)
{
    const tenon_json *json = reader->record;
    out->time = time_member(reader, "tested_at");
    out->qualified =
        tenon_json_is_true(member(reader, "contract_tests_passed", TENON_JSON_BOOLEAN));
    out->failed = tenon_json_is_text(tenon_json_get(json, "verdict"), "failed");
    bool has_mode = tenon_mode_parse(&out->mode, tenon_json_text(tenon_json_get(json, "mode")));
    require(reader, has_mode && out->mode != TENON_MODE_AUTO, "mode",
            "schema, tool, json or prompt");
    bool has_cap = tenon_json_to_int64(&out->max_output_tokens,
                                       tenon_json_get(out->params, "max_output_tokens"));
    require(reader, has_cap && out->max_output_tokens > 0 && out->max_output_tokens <= INT32_MAX,
            "params", "an object with a positive max_output_tokens");
    out->token_cap = tenon_json_get(json, "token_cap")
                         ? count_member(reader, "token_cap", INT32_MAX)
                         : out->max_output_tokens;
}

static tenon_status report_wrong_member(const record_reader *reader, const tenon_source *source,
                                        tenon_error *err)
{
    if (!reader->key)
        return TENON_OK;
    const tenon_json *wrong = tenon_json_get(reader->record, reader->key);
    return tenon_fail_at(err, TENON_ERR_INPUT, source, (wrong ? wrong : reader->record)->offset,
                         "a record's \"%s\" must be %s", reader->key, reader->expected);
}

tenon_status tenon_matrix_record_read(tenon_matrix_record *out, const tenon_json *json,
                                      const tenon_source *source, tenon_error *err)
{
    int64_t format = 0;
    if (!tenon_json_to_int64(&format, tenon_json_get(json, "format")))
        return tenon_fail_at(err, TENON_ERR_INPUT, source, json->offset,
                             "this is not a record from `tenon matrix export`: it has no format");
    if (format != TENON_MATRIX_FORMAT)
        return tenon_fail_at(
            err, TENON_ERR_INPUT, source, json->offset,
            "this record has format %lld, and this release reads %d; upgrade tenon",
            (long long)format, TENON_MATRIX_FORMAT);
    record_reader reader = {.record = json};
    *out = (tenon_matrix_record){.json = *json};
    out->workflow = text_member(&reader, "workflow");
    out->schema_version = text_member(&reader, "schema_version");
    out->model = text_member(&reader, "model");
    out->manual = tenon_json_is_true(tenon_json_get(json, "manual"));
    out->basis = member(&reader, "basis", TENON_JSON_OBJECT);
    out->params = member(&reader, "params", TENON_JSON_OBJECT);
    out->limitations = tenon_json_get(json, "known_limitations");
    out->response_models = member(&reader, "response_models", TENON_JSON_ARRAY);
    if (!out->manual)
        read_test(out, &reader);
    read_figures(out, &reader);
    return report_wrong_member(&reader, source, err);
}

bool tenon_matrix_is_typed_record(const tenon_json *json)
{
    return tenon_json_is(json, TENON_JSON_OBJECT) && !tenon_json_get(json, "basis");
}

static void check_typed(record_reader *reader)
{
    static const char *const flags[] = {"supports_strict_schema", "supports_tool_calling",
                                        "supports_streaming_structured_output",
                                        "refusal_signal_normalized", "contract_tests_passed"};
    for (size_t i = 0; i < TENON_COUNT(flags); i++) {
        if (tenon_json_get(reader->record, flags[i]))
            member(reader, flags[i], TENON_JSON_BOOLEAN);
    }
    const tenon_json *version = tenon_json_get(reader->record, "schema_version");
    require(reader, tenon_json_text(version).len > 0, "schema_version", "a string or a number");
}

tenon_status tenon_matrix_record_from_typed(tenon_matrix_record *out, tenon_arena *arena,
                                            const tenon_json *json, const tenon_source *source,
                                            tenon_error *err)
{
    static const char fixed[] =
        "{\"manual\":true,\"verdict\":\"unproven\",\"contract_tests_passed\":false,"
        "\"reason\":\"written by hand; only `tenon test` can qualify a model\","
        "\"mode\":null,\"tested_at\":null,\"samples\":0,\"passed\":0,"
        "\"passed_without_repair\":0,\"valid\":0,\"unusable\":0,\"response_models\":[],"
        "\"repair\":0,\"params\":{}}";
    record_reader reader = {.record = json};
    tenon_json added;
    check_typed(&reader);
    tenon_status status = report_wrong_member(&reader, source, err);
    if (status == TENON_OK)
        status = tenon_store_read_json(&added, arena, fixed, err);
    if (status != TENON_OK)
        return status;
    tenon_json record = tenon_json_merge(arena, json, &added);
    record.offset = json->offset;
    tenon_json version =
        tenon_json_string(arena, tenon_json_text(tenon_json_get(json, "schema_version")));
    /* The basis is the key of a record, so each version of a workflow keeps its own. */
    tenon_json basis = tenon_json_object();
    tenon_json_set(arena, &basis, "schema_version", version);
    tenon_json_set(arena, &record, "schema_version", version);
    tenon_json_set(arena, &record, "basis", basis);
    if (!tenon_json_get(json, "format"))
        tenon_json_set(arena, &record, "format", tenon_json_integer(arena, TENON_MATRIX_FORMAT));
    if (!tenon_json_get(json, "known_limitations"))
        tenon_json_set(arena, &record, "known_limitations", tenon_json_array());
    status = tenon_arena_check(arena, err);
    return status == TENON_OK ? tenon_matrix_record_read(out, &record, source, err) : status;
}

bool tenon_rate_reaches(int64_t passed, int64_t samples, double rate)
{
    /* The margin keeps 19 of 20 from missing 0.95 by a rounding. */
    return (double)passed >= rate * (double)samples - 1e-9;
}

int64_t tenon_matrix_record_passed_under(const tenon_matrix_record *record,
                                         const tenon_policy *policy)
{
    return policy->repair < record->repair ? record->passed_without_repair : record->passed;
}

bool tenon_matrix_record_meets(const tenon_matrix_record *record, const tenon_policy *policy)
{
    return record->qualified && record->samples >= policy->min_samples &&
           tenon_rate_reaches(tenon_matrix_record_passed_under(record, policy), record->samples,
                              policy->min_pass_rate);
}

bool tenon_response_model_is_known(const tenon_json *response_models, const char *name)
{
    size_t count = tenon_json_count(response_models);
    for (size_t i = 0; i < count; i++) {
        if (tenon_json_is_text(tenon_json_at(response_models, i), name))
            return true;
    }
    return count == 0;
}

double tenon_cost_per_valid(double cost_usd, int64_t reviews, double review_cost_usd, int64_t valid)
{
    if (cost_usd < 0 || valid == 0)
        return -1;
    return (cost_usd + (double)reviews * review_cost_usd) / (double)valid;
}

static bool read_row(tenon_matrix_record *out, tenon_arena *arena, const tenon_sql_value *column)
{
    tenon_json json;
    return column->type == TENON_SQL_TEXT &&
           tenon_store_read_json(&json, arena, column->text, NULL) == TENON_OK &&
           tenon_matrix_record_read(out, &json, NULL, NULL) == TENON_OK;
}

typedef struct key_search {
    const tenon_matrix_record *record;
    tenon_arena *arena;
    tenon_digest key;
    bool edited; /* the stored record is from the same run, and a person has changed this one */
} key_search;

static bool is_edit_of(const tenon_matrix_record *record, const tenon_matrix_record *stored,
                       tenon_arena *scratch)
{
    if (record->manual)
        return !tenon_json_equal(&record->json, &stored->json, scratch);
    return record->time == stored->time && record->limitations &&
           !(stored->limitations &&
             tenon_json_equal(record->limitations, stored->limitations, scratch));
}

static tenon_status take_matching_key(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    key_search *search = data;
    tenon_matrix_record stored;
    if (read_row(&stored, search->arena, &columns[0]) &&
        tenon_json_equal(stored.basis, search->record->basis, search->arena) &&
        tenon_json_equal(stored.params, search->record->params, search->arena)) {
        snprintf(search->key.hex, sizeof search->key.hex, "%s", columns[1].text);
        search->edited = is_edit_of(search->record, &stored, search->arena);
    }
    return tenon_arena_check(search->arena, err);
}

/* A formatter may have sorted an export's keys or respelt its numbers, so a record of the same test
 * is found by value. */
static tenon_status find_key(key_search *search, tenon_store *store, tenon_error *err)
{
    const tenon_matrix_record *record = search->record;
    tenon_arena *arena = search->arena;
    const tenon_sql_value args[] = {tenon_sql_text(record->workflow),
                                    tenon_sql_text(record->model)};
    tenon_query query = {
        .sql = "SELECT record, key FROM matrix WHERE workflow = ? AND model = ? ORDER BY time",
        .args = args,
        .arg_count = TENON_COUNT(args),
        .on_row = take_matching_key,
        .data = search,
    };
    const char *tested =
        tenon_arena_printf(arena, "%s%s", tenon_json_dump(arena, record->basis).ptr,
                           tenon_json_dump(arena, record->params).ptr);
    tenon_status status = tenon_digest_of(&search->key, tenon_str_of(tested), err);
    return status == TENON_OK ? store->driver->query(store, &query, err) : status;
}

tenon_status tenon_matrix_put(bool *written, tenon_store *store, const tenon_matrix_record *record,
                              tenon_matrix_write when, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    key_search search = {.record = record, .arena = &arena};
    tenon_status status = find_key(&search, store, err);
    const int64_t replaces_before[] = {
        [TENON_MATRIX_ALWAYS] = INT64_MAX,
        [TENON_MATRIX_IF_NEWER] = record->time + search.edited,
        [TENON_MATRIX_IF_ABSENT] = INT64_MIN,
    };
    const tenon_sql_value args[] = {
        tenon_sql_text(record->workflow),
        tenon_sql_text(record->model),
        tenon_sql_text(search.key.hex),
        tenon_sql_integer(record->time),
        tenon_sql_text(record->contract_path),
        tenon_sql_text(tenon_json_dump(&arena, &record->json).ptr),
        tenon_sql_integer(replaces_before[when]),
    };
    tenon_query query = {
        .sql = "INSERT INTO matrix (workflow, model, key, time, contract_path, record) "
               "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (workflow, model, key) DO UPDATE SET "
               "time = excluded.time, record = excluded.record, "
               "contract_path = coalesce(excluded.contract_path, matrix.contract_path) "
               "WHERE matrix.time < ?",
        .args = args,
        .arg_count = TENON_COUNT(args),
    };
    if (status == TENON_OK)
        status = tenon_arena_check(&arena, err);
    if (status == TENON_OK)
        status = store->driver->query(store, &query, err);
    *written = query.changed > 0;
    if (status == TENON_OK && *written)
        status = tenon_drift_remove_orphans(store, record->workflow, err);
    tenon_arena_release(&arena);
    return status;
}

typedef struct listing {
    tenon_matrix *records;
    tenon_arena *arena;
} listing;

static tenon_status keep_record(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    const listing *to = data;
    tenon_matrix_record record;
    if (read_row(&record, to->arena, &columns[0])) {
        if (columns[1].type == TENON_SQL_TEXT)
            record.contract_path = tenon_arena_strdup(to->arena, columns[1].text);
        tenon_matrix_record *slot = TENON_PUSH(to->arena, to->records);
        if (slot)
            *slot = record;
    }
    return tenon_arena_check(to->arena, err);
}

tenon_status tenon_matrix_list(tenon_matrix *out, tenon_arena *arena, tenon_store *store,
                               const char *workflow, tenon_error *err)
{
    const char *name = workflow ? tenon_arena_copy(arena, tenon_workflow_name(workflow)).ptr : NULL;
    const tenon_sql_value args[] = {tenon_sql_text(workflow), tenon_sql_text(name)};
    static const char of_workflow[] =
        "SELECT record, contract_path FROM matrix WHERE" TENON_WORKFLOW_SQL(
            "?1") "OR workflow = ?2 ORDER BY model, time DESC, key";
    tenon_query query = {
        .sql = workflow ? of_workflow
                        : "SELECT record, contract_path FROM matrix "
                          "ORDER BY workflow, model, time DESC, key",
        .args = args,
        .arg_count = TENON_COUNT(args),
        .on_row = keep_record,
        .data = &(listing){out, arena},
    };
    *out = (tenon_matrix){0};
    tenon_status status = store->driver->query(store, &query, err);
    return status == TENON_OK ? tenon_drift_read(out, arena, store, workflow, err) : status;
}

tenon_status tenon_matrix_remove_manual(tenon_store *store, const char *workflow, const char *model,
                                        tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_text(workflow), tenon_sql_text(model)};
    tenon_query query = {
        /* Only a manual record has no time. */
        .sql = "DELETE FROM matrix WHERE workflow = ? AND model = ? AND time = 0",
        .args = args,
        .arg_count = TENON_COUNT(args),
    };
    return store->driver->query(store, &query, err);
}

tenon_status tenon_matrix_remove(int64_t *removed, tenon_store *store, const char *workflow,
                                 const char *model, tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_text(workflow), tenon_sql_text(model)};
    tenon_query query = {
        .sql =
            "DELETE FROM matrix WHERE" TENON_WORKFLOW_SQL("?1") "AND model = coalesce(?2, model)",
        .args = args,
        .arg_count = TENON_COUNT(args),
    };
    tenon_status status = store->driver->query(store, &query, err);
    *removed = query.changed;
    return status == TENON_OK ? tenon_drift_remove_orphans(store, workflow, err) : status;
}
