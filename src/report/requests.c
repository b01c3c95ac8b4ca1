#include "report/requests.h"

#include <stdlib.h>

#include "report/scan.h"
#include "report/traffic.h"
#include "store/log.h"
#include "json/builder.h"

enum {
    SPARE_MATCHES = 1024
};

typedef struct match {
    int64_t time;
    int64_t seq;
} match;

typedef struct finder {
    const tenon_request_search *search;
    unsigned statuses;
    tenon_known_versions versions;
    int64_t total;
    size_t wanted; /* the newest this many are among the items */
    match *items;
    size_t count;
    size_t capacity;
} finder;

/* A bit for each status that the name stands for. */
static unsigned statuses_named(const char *name)
{
    const unsigned outcomes = (1U << TENON_OUTCOMES) - 1;
    if (!name)
        return ~0U;
    if (strcmp(name, "completed") == 0)
        return outcomes;
    if (strcmp(name, "failed") == 0)
        return outcomes & ~(1U << TENON_OUTCOME_OK);
    int status = tenon_row_status_named(name);
    return status < TENON_ROW_UNKNOWN ? 1U << status : 0;
}

bool tenon_request_search_takes(const char *status)
{
    return statuses_named(status) != 0;
}

static bool has_status(const finder *self, const tenon_model_turn *turn)
{
    return self->statuses >> turn->status & 1;
}

static bool admits(const char *wanted, const char *text)
{
    return !wanted || strcmp(wanted, text) == 0;
}

static bool has_fault(const tenon_request_search *search, const tenon_model_turn *turn)
{
    for (size_t i = 0; i < turn->fault_count; i++) {
        if (admits(search->path, turn->faults[i].path) &&
            admits(search->code, turn->faults[i].code))
            return true;
    }
    return !search->path && !search->code;
}

static bool matches(const finder *self, const tenon_facts *facts)
{
    const tenon_request_search *search = self->search;
    /* A cache hit has a status, but it is in none of the report's rates. */
    if (!admits(search->version, facts->version) || (search->status && facts->cached) ||
        (!search->model && !has_status(self, &facts->whole)))
        return false;
    if (facts->turn_count == 0)
        return !search->model && !search->path && admits(search->code, facts->rejection);
    for (size_t i = 0; i < facts->turn_count; i++) {
        const tenon_model_turn *turn = &facts->turns[i];
        if ((!search->model ||
             (tenon_model_turn_is(turn, search->model) && has_status(self, turn))) &&
            has_fault(search, turn))
            return true;
    }
    return false;
}

static int newest_first(const void *left, const void *right)
{
    const match *a = left;
    const match *b = right;
    return a->time != b->time ? (a->time < b->time) - (a->time > b->time)
                              : (a->seq < b->seq) - (a->seq > b->seq);
}

static void keep_newest(finder *self)
{
    if (self->count > 0)
        qsort(self->items, self->count, sizeof *self->items, newest_first);
    self->count = self->count < self->wanted ? self->count : self->wanted;
}

static tenon_status note_row(void *data, const tenon_facts *facts, tenon_error *err)
{
    finder *self = data;
    if (matches(self, facts) && tenon_traffic_version_of(&self->versions, facts)) {
        if (self->count >= 2 * self->wanted + SPARE_MATCHES)
            keep_newest(self);
        match *added = TENON_PUSH(self->versions.arena, self);
        if (added)
            *added = (match){facts->time, facts->seq};
        self->total++;
    }
    return self->versions.arena->failed ? tenon_fail_nomem(err) : TENON_OK;
}

typedef struct row_list {
    tenon_arena *arena;
    const tenon_report_options *options;
    tenon_json rows;
} row_list;

/* A listing asks again who may see the row, since SQLite may have given its seq to another. */
static tenon_status add_row(void *data, const tenon_log_row *row, tenon_error *err)
{
    row_list *list = data;
    const tenon_matrix_status_options *reader = &list->options->matrix;
    if (!admits(reader->tenant, row->tenant) ||
        (row->origin && !tenon_origin_is_traffic(row->origin)) ||
        (*row->workflow && !tenon_is_visible(&reader->visibility, row->workflow,
                                             row->schema_version ? row->schema_version : "")))
        return TENON_OK;
    tenon_json borrowed = tenon_log_row_json(list->arena, row);
    tenon_json_append(list->arena, &list->rows, tenon_json_copy(list->arena, &borrowed));
    return tenon_arena_check(list->arena, err);
}

tenon_status tenon_report_requests(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                   const tenon_report_options *options,
                                   const tenon_request_search *search, tenon_error *err)
{
    const tenon_store_filter filter = tenon_report_filter(options);
    finder found = {.search = search,
                    .statuses = statuses_named(search->status),
                    .versions = {.arena = arena, .visibility = &options->matrix.visibility},
                    .wanted = (size_t)(search->offset + search->limit)};
    row_list list = {arena, options, tenon_json_array()};
    tenon_status status = tenon_log_scan(store, &filter, note_row, &found, err);
    keep_newest(&found);
    for (size_t i = (size_t)search->offset; status == TENON_OK && i < found.count; i++)
        status = tenon_log_at(store, found.items[i].seq, add_row, &list, err);
    *out = TENON_OBJECT(arena, {"object", tenon_json_literal("list")},
                        {"total", tenon_json_integer(arena, found.total)}, {"data", list.rows});
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

tenon_status tenon_report_request(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                  const tenon_report_options *options, const char *id,
                                  tenon_error *err)
{
    const tenon_store_filter filter = tenon_report_filter(options);
    row_list list = {arena, options, tenon_json_array()};
    tenon_status status = tenon_log_find(store, &filter, id, add_row, &list, err);
    *out = tenon_json_or_null(tenon_json_at(&list.rows, 0));
    return status;
}
