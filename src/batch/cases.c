#include "batch/cases.h"

#include "batch/line.h"
#include "batch/row_request.h"
#include "client/client.h"
#include "client/queue_case.h"
#include "client/record.h"
#include "net/clock.h"

enum {
    /* Few enough that other writers of the store do not wait long. */
    CASES_PER_COMMIT = 64,
    /* Updates during a run are spaced so that they take a small share of its time. */
    SHORTEST_UPDATE_GAP_MS = 1000,
    UPDATE_GAP_FACTOR = 20,
};

static const tenon_batch_options *options_of(const tenon_batch_cases *cases)
{
    return cases->output->rows->options;
}

void tenon_batch_cases_open(tenon_batch_cases *cases, tenon_batch_output *output,
                            const tenon_request *common)
{
    cases->output = output;
    cases->in_use = common->policy.on_failure == TENON_ON_FAILURE_REVIEW;
    /* With the output's path in it, two batches over the same rows do not share their cases. */
    cases->id_prefix =
        tenon_arena_printf(&cases->arena, "%s\n%s\n%s\n", output->path,
                           common->contract->sha256.hex, common->tenant ? common->tenant : "");
}

void tenon_batch_cases_close(tenon_batch_cases *cases)
{
    tenon_store_close(cases->store);
    tenon_arena_release(&cases->arena);
}

const char *tenon_batch_case_id(tenon_arena *arena, const tenon_batch_cases *cases,
                                const tenon_batch_entry *entry)
{
    if (*entry->case_id)
        return tenon_arena_strdup(arena, entry->case_id);
    tenon_digest digest = {{0}};
    const char *source = tenon_arena_printf(arena, "%s%s", cases->id_prefix, entry->key);
    arena->failed |= tenon_digest_of(&digest, tenon_str_of(source), NULL) != TENON_OK;
    return tenon_arena_copy(arena, (tenon_str){digest.hex, TENON_BATCH_CASE_ID_LEN}).ptr;
}

void tenon_batch_cases_drop(tenon_batch_cases *cases, tenon_str id)
{
    const char **slot = id.len > 0 ? TENON_PUSH(&cases->arena, &cases->dropped) : NULL;
    if (slot)
        *slot = tenon_arena_copy(&cases->arena, id).ptr;
    cases->in_use |= slot != NULL;
}

static tenon_status open_store(tenon_batch_cases *cases, tenon_error *err)
{
    const tenon_config *config = tenon_client_config(options_of(cases)->client);
    const tenon_store_options options = {.location = config->store,
                                         .wait_ms = config->store_wait_ms};
    return cases->store ? TENON_OK : tenon_store_open(&cases->store, &options, err);
}

/* The open cases of the batch's workflow. Those that are to be closed get a note. */
typedef struct open_cases {
    tenon_arena arena;
    struct open_case {
        const char *id;
        const char *note;
    } * items;
    size_t count;
    size_t capacity;
    tenon_hash_index by_id;
} open_cases;

static tenon_status add_open_case(void *data, const tenon_case_row *listed, tenon_error *err)
{
    open_cases *open = data;
    tenon_str id = tenon_str_of(listed->id);
    struct open_case *added = TENON_PUSH(&open->arena, open);
    if (added) {
        added->id = tenon_arena_copy(&open->arena, id).ptr;
        tenon_hash_index_add(&open->by_id, &open->arena, tenon_hash_text(id), open->count - 1);
    }
    return tenon_arena_check(&open->arena, err);
}

static struct open_case *find_open_case(const open_cases *open, const char *id)
{
    tenon_hash_index_search search = {.hash = tenon_hash_text(tenon_str_of(id))};
    while (tenon_hash_index_next(&open->by_id, &search)) {
        if (strcmp(open->items[search.position].id, id) == 0)
            return &open->items[search.position];
    }
    return NULL;
}

/* It also gives a row the case that it got just before a kill, and that no line names. */
static void mark_needless_cases(tenon_batch_cases *cases, open_cases *open)
{
    const tenon_batch_rows *rows = cases->output->rows;
    tenon_arena scratch = TENON_ARENA_INIT;
    /* Until the cleanup, the lines of dropped rows are still in the file. */
    for (size_t i = 0; !cases->output->needs_cleanup && i < cases->dropped.count; i++) {
        struct open_case *found = find_open_case(open, cases->dropped.items[i]);
        if (found)
            found->note = TENON_CASE_BATCH_NOTE "the row was changed or removed.";
    }
    for (size_t i = 0; open->count > 0 && i < rows->count; i++) {
        tenon_batch_entry *entry = tenon_batch_rows_at(rows, i);
        struct open_case *found = find_open_case(open, tenon_batch_case_id(&scratch, cases, entry));
        if (found) {
            memcpy(entry->case_id, found->id, sizeof entry->case_id);
            found->note =
                entry->ok ? TENON_CASE_BATCH_NOTE "the row succeeded on a later run." : NULL;
        }
        tenon_arena_reset(&scratch);
    }
    tenon_arena_release(&scratch);
}

/* Close up to CASES_PER_COMMIT of the marked cases, from `*next` on. */
static tenon_status close_some(size_t *next, tenon_store *store, const open_cases *open,
                               tenon_error *err)
{
    tenon_status status = tenon_store_begin(store, TENON_SURVIVES_KILL, err);
    if (status != TENON_OK)
        return status;
    for (size_t closed = 0;
         status == TENON_OK && closed < CASES_PER_COMMIT && *next < open->count;) {
        const struct open_case *marked = &open->items[(*next)++];
        const tenon_case_row decision = {.id = marked->id,
                                         .state = TENON_CASE_REJECTED,
                                         .decided = tenon_clock_unix_ms(),
                                         .note = marked->note};
        closed += marked->note != NULL;
        if (marked->note)
            status = tenon_queue_decide(store, &decision, err);
        if (status == TENON_ERR_USAGE) /* A person has just decided it. */
            status = TENON_OK;
    }
    return tenon_store_end(store, status, err);
}

static tenon_status close_needless_cases(tenon_batch_cases *cases, tenon_error *err)
{
    const tenon_store_filter filter = {.workflow = options_of(cases)->contract->name};
    open_cases open = {0};
    int64_t started_ms = tenon_clock_steady_ms();
    tenon_status status = open_store(cases, err);
    if (status == TENON_OK)
        status =
            tenon_queue_each(cases->store, &filter, &(tenon_case_choice){.state = TENON_CASE_OPEN},
                             add_open_case, &open, err);
    if (status == TENON_OK)
        mark_needless_cases(cases, &open);
    for (size_t next = 0; status == TENON_OK && next < open.count;) {
        if (!open.items[next].note)
            next++;
        else if ((status = tenon_batch_output_sync(cases->output, err)) == TENON_OK)
            status = close_some(&next, cases->store, &open, err);
    }
    tenon_arena_release(&open.arena);
    int64_t now_ms = tenon_clock_steady_ms();
    cases->outdated = status != TENON_OK;
    cases->next_update_ms =
        now_ms + SHORTEST_UPDATE_GAP_MS + UPDATE_GAP_FACTOR * (now_ms - started_ms);
    return status;
}

/* The case is made from the row and its line, so no model is called again. */
static tenon_status add_case(tenon_batch_cases *cases, const tenon_batch_entry *entry,
                             tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_request *request = NULL;
    tenon_json row;
    tenon_json line;
    tenon_plan plan;
    tenon_case_row added;
    tenon_status status = tenon_batch_rows_read(&row, &arena, cases->output->rows, entry, err);
    if (status == TENON_OK)
        status = tenon_batch_output_read(&line, &arena, cases->output, entry, err);
    if (status == TENON_OK)
        status = tenon_batch_row_request(&request, cases->output->rows, entry, &row, err);
    if (status == TENON_OK)
        status = tenon_client_plan(&plan, &arena, options_of(cases)->client, request, err);
    if (status == TENON_OK) {
        const tenon_case_source source = {.id = tenon_batch_case_id(&arena, cases, entry),
                                          .time = tenon_clock_unix_ms(),
                                          .setup = &plan.setup,
                                          .secrets = tenon_record_secrets(&arena, &plan.setup),
                                          .result = &line};
        status = tenon_arena_check(&arena, err);
        if (status == TENON_OK)
            status = tenon_queue_case_make(&added, &arena, &source, err);
    }
    if (status == TENON_OK)
        status = tenon_queue_add(cases->store, &added, err);
    tenon_arena_release(&arena);
    tenon_request_free(request);
    return status;
}

static tenon_status name_case_in_line(tenon_batch_cases *cases, tenon_batch_entry *entry,
                                      tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json line;
    tenon_status status = tenon_batch_output_read(&line, &arena, cases->output, entry, err);
    if (status == TENON_OK) {
        tenon_batch_line_set_case(&arena, &line, tenon_batch_case_id(&arena, cases, entry));
        tenon_batch_line_describe(entry, &line);
        status = tenon_batch_output_write(cases->output, entry, &arena, &line, err);
    }
    tenon_arena_release(&arena);
    return status;
}

/* Commit the missing cases of up to CASES_PER_COMMIT rows from `*next` on, and list those rows. */
static size_t queue_some(tenon_batch_entry **queued, size_t *next, tenon_batch_cases *cases)
{
    const tenon_batch_rows *rows = cases->output->rows;
    size_t count = 0;
    tenon_error error;
    tenon_status status = open_store(cases, &error);
    if (status == TENON_OK)
        status = tenon_store_begin(cases->store, TENON_SURVIVES_POWER_LOSS, &error);
    if (status == TENON_OK) {
        while (status == TENON_OK && count < CASES_PER_COMMIT && *next < rows->count) {
            tenon_batch_entry *entry = tenon_batch_rows_at(rows, (*next)++);
            if (!entry->lacks_case)
                continue;
            status = add_case(cases, entry, &error);
            if (status == TENON_OK) {
                queued[count++] = entry;
            } else if (status == TENON_ERR_INPUT) { /* One row's fault must not stop the others. */
                cases->failure = error;
                cases->failure.status = status;
                status = TENON_OK;
            }
        }
        status = tenon_store_end(cases->store, status, &error);
    }
    if (status == TENON_OK)
        return count;
    cases->failure = error;
    *next = rows->count;
    return 0;
}

static tenon_status queue_missing_cases(tenon_batch_cases *cases, tenon_error *err)
{
    const tenon_batch_rows *rows = cases->output->rows;
    tenon_status status = TENON_OK;
    size_t total = 0;
    for (size_t next = 0; status == TENON_OK && next < rows->count;) {
        if (!tenon_batch_rows_at(rows, next)->lacks_case) {
            next++;
            continue;
        }
        tenon_batch_entry *queued[CASES_PER_COMMIT];
        size_t count = queue_some(queued, &next, cases);
        for (size_t i = 0; status == TENON_OK && i < count; i++)
            status = name_case_in_line(cases, queued[i], err);
        total += count;
    }
    if (total > 0)
        tenon_batch_notify(options_of(cases), "queued the failed rows that had no case yet: %zu",
                           total);
    return status;
}

static void close_cases(tenon_batch_cases *cases)
{
    tenon_error error;
    bool has_store = tenon_client_config(options_of(cases)->client)->store;
    if (has_store && close_needless_cases(cases, &error) != TENON_OK)
        cases->failure = error;
}

tenon_status tenon_batch_cases_update(tenon_batch_cases *cases, tenon_error *err)
{
    const tenon_batch_rows *rows = cases->output->rows;
    for (size_t i = 0; !cases->in_use && i < rows->count; i++) {
        const tenon_batch_entry *entry = tenon_batch_rows_at(rows, i);
        cases->in_use = *entry->case_id || entry->lacks_case;
    }
    cases->failure = (tenon_error){0};
    tenon_status status = tenon_arena_check(&cases->arena, err);
    if (status != TENON_OK || !cases->in_use)
        return status;
    close_cases(cases);
    return cases->failure.status == TENON_OK ? queue_missing_cases(cases, err) : TENON_OK;
}

void tenon_batch_cases_maintain(tenon_batch_cases *cases)
{
    if (cases->outdated && tenon_clock_steady_ms() >= cases->next_update_ms)
        close_cases(cases);
}
