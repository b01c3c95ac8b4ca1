#include "report/scan.h"

#include "report/packing.h"
#include "store/segments.h"
#include "store/table.h"

enum {
    /* A longer run of rows that no segment has is searched by time, if the filter has a start. */
    LONGEST_RUN_READ_WHOLE = 4 * TENON_SEGMENT_ROWS,
    /* A segment ends early at this size, and its other rows are read from the log. Rows usually
     * take 100 KB in all, but a client's schema can give them long paths. */
    MOST_SEGMENT_BYTES = 1 << 20,
};

typedef struct scan {
    tenon_store *store;
    const tenon_store_filter *filter; /* NULL for every row */
    tenon_facts_visitor visit;
    void *data;
    tenon_arena scratch;
} scan;

static tenon_status offer(const scan *self, const tenon_facts *facts, tenon_error *err)
{
    return !self->filter || tenon_facts_match(facts, self->filter)
               ? self->visit(self->data, facts, err)
               : TENON_OK;
}

static tenon_status visit_row(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    scan *self = data;
    tenon_facts facts;
    tenon_facts_read(&facts, &self->scratch, columns);
    tenon_status status = tenon_arena_check(&self->scratch, err);
    if (status == TENON_OK)
        status = offer(self, &facts, err);
    tenon_arena_reset(&self->scratch);
    return status;
}

static tenon_status scan_rows(scan *self, int64_t first_seq, int64_t last_seq, tenon_error *err)
{
    if (first_seq > last_seq)
        return TENON_OK;
    const tenon_store_filter *filter = self->filter ? self->filter : &(tenon_store_filter){0};
    const tenon_sql_value args[] = {
        tenon_sql_text(filter->tenant),
        tenon_sql_text(filter->workflow),
        tenon_sql_integer(filter->since_ms),
        tenon_sql_integer(filter->before_ms ? filter->before_ms : INT64_MAX),
        tenon_sql_integer(first_seq),
        tenon_sql_integer(last_seq),
    };
    bool by_time = filter->since_ms && last_seq - first_seq > LONGEST_RUN_READ_WHOLE;
    tenon_query query = {
        /* Adding 0 keeps the database from choosing the index on seq, and IS TRUE from the one on
         * time, all of which PostgreSQL would otherwise read for each segment. */
        .sql = by_time ? TENON_FACTS_SQL "WHERE" TENON_FILTER_SQL "AND seq + 0 BETWEEN ?5 AND ?6"
                       : TENON_FACTS_SQL "WHERE (" TENON_FILTER_SQL
                                         ") IS TRUE AND seq BETWEEN ?5 AND ?6 ORDER BY seq",
        .args = args,
        .arg_count = TENON_COUNT(args),
        .on_row = visit_row,
        .data = self,
    };
    return self->store->driver->query(self->store, &query, err);
}

/* Sets `*next_seq` past the rows that the segment stood for. If it has gone or is damaged, the rest
 * are read from the log. */
static tenon_status scan_segment(int64_t *next_seq, scan *self, tenon_segment *segment,
                                 tenon_error *err)
{
    const tenon_store_filter *filter = self->filter;
    if (segment->last_ms < filter->since_ms ||
        (filter->before_ms && segment->first_ms >= filter->before_ms)) {
        *next_seq = segment->last_seq + 1;
        return TENON_OK;
    }
    tenon_status status = tenon_segment_read(segment, &self->scratch, self->store, err);
    tenon_packing packing = {.arena = &self->scratch, .rest = segment->data ? segment->data : ""};
    for (tenon_facts facts; status == TENON_OK && tenon_packing_read(&facts, &packing) &&
                            facts.seq >= *next_seq && facts.seq <= segment->last_seq;) {
        status = offer(self, &facts, err);
        *next_seq = facts.seq + 1;
    }
    if (status == TENON_OK)
        status = tenon_arena_check(&self->scratch, err);
    tenon_arena_reset(&self->scratch);
    return status;
}

tenon_status tenon_log_scan(tenon_store *store, const tenon_store_filter *filter,
                            tenon_facts_visitor visit, void *data, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    scan self = {store, filter, visit, data, TENON_ARENA_INIT};
    tenon_segments segments;
    tenon_status status = tenon_segments_list(&segments, &arena, store, err);
    int64_t next_seq = segments.first_seq;
    for (size_t i = 0; status == TENON_OK && i < segments.count; i++) {
        tenon_segment *segment = &segments.items[i];
        int64_t first_seq = segment->number * TENON_SEGMENT_ROWS;
        if (segment->encoding != TENON_PACKING_VERSION)
            continue;
        status = scan_rows(&self, next_seq, first_seq - 1, err);
        next_seq = first_seq;
        if (status == TENON_OK)
            status = scan_segment(&next_seq, &self, segment, err);
    }
    if (status == TENON_OK)
        status = scan_rows(&self, next_seq, segments.last_seq, err);
    tenon_arena_release(&self.scratch);
    tenon_arena_release(&arena);
    return status;
}

typedef struct packer {
    tenon_packing packing;
    tenon_segment segment;
} packer;

static tenon_status pack_row(void *data, const tenon_facts *facts, tenon_error *err)
{
    packer *self = data;
    tenon_segment *segment = &self->segment;
    if (self->packing.out->len >= MOST_SEGMENT_BYTES)
        return TENON_OK;
    if (segment->last_seq == 0 || facts->time < segment->first_ms)
        segment->first_ms = facts->time;
    if (facts->time > segment->last_ms)
        segment->last_ms = facts->time;
    segment->last_seq = facts->seq;
    tenon_packing_write(&self->packing, facts);
    return tenon_arena_check(self->packing.arena, err);
}

static tenon_status pack_segment(tenon_store *store, int64_t number, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_buf text = TENON_BUF_INIT;
    packer self = {.packing = {.arena = &arena, .out = &text}};
    scan rows = {.store = store, .visit = pack_row, .data = &self};
    int64_t first_seq = number * TENON_SEGMENT_ROWS;
    tenon_status status = tenon_segment_claim(&self.segment, store, number, err);
    if (status == TENON_OK)
        status = scan_rows(&rows, first_seq, first_seq + TENON_SEGMENT_ROWS - 1, err);
    self.segment.data = tenon_buf_finish(&text, &arena).ptr;
    self.segment.encoding = TENON_PACKING_VERSION;
    if (status == TENON_OK)
        status = tenon_arena_check(&arena, err);
    if (status == TENON_OK && self.segment.last_seq > 0)
        status = tenon_segment_fill(store, &self.segment, err);
    tenon_arena_release(&rows.scratch);
    tenon_arena_release(&arena);
    return status;
}

/* A later release's segment counts, or two releases would keep replacing each other's. */
static bool is_packed(const tenon_segments *segments, size_t *at, int64_t number)
{
    while (*at < segments->count && segments->items[*at].number < number)
        ++*at;
    return *at < segments->count && segments->items[*at].number == number &&
           segments->items[*at].encoding >= TENON_PACKING_VERSION;
}

tenon_status tenon_log_pack(int64_t *packed, tenon_store *store, int64_t most, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_segments segments;
    tenon_status status = tenon_segments_list(&segments, &arena, store, err);
    int64_t number = segments.first_seq / TENON_SEGMENT_ROWS;
    size_t at = 0;
    *packed = 0;
    while (status == TENON_OK && *packed < most &&
           number < segments.last_seq / TENON_SEGMENT_ROWS) {
        int64_t seq = number * TENON_SEGMENT_ROWS;
        if (is_packed(&segments, &at, number)) {
            number++;
        } else if ((status = tenon_segment_next_seq(&seq, store, seq, err)) != TENON_OK ||
                   seq / TENON_SEGMENT_ROWS > number) {
            number = seq / TENON_SEGMENT_ROWS; /* past what was pruned */
        } else {
            status = pack_segment(store, number++, err);
            ++*packed;
        }
    }
    tenon_arena_release(&arena);
    return status;
}
