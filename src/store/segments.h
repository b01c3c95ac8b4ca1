/* Segments: packed copies of runs of the log's rows, which reports read in place of the rows.
 *
 * Segment N is for the rows whose seq, divided by TENON_SEGMENT_ROWS, is N. The database itself
 * deletes a segment when one of those rows is deleted or changed, whoever does that. So a segment
 * is either absent or exact, and adding a row to the log costs nothing more. */
#ifndef TENON_STORE_SEGMENTS_H
#define TENON_STORE_SEGMENTS_H

#include "store/store.h"

/* It is in the store's triggers, so it can never change. */
#define TENON_SEGMENT_ROWS 4096
#define TENON_SEGMENT_ROWS_SQL "4096"

typedef struct tenon_segment {
    int64_t number;
    int64_t claim;    /* tells one packing of it from another */
    int64_t encoding; /* of `data` */
    int64_t last_seq; /* SQLite may give the numbers after it to new rows, which it then lacks */
    int64_t first_ms; /* the earliest and the latest time of its rows */
    int64_t last_ms;
    const char *data;
} tenon_segment;

typedef struct tenon_segments {
    int64_t first_seq; /* of the whole log; both are 0 if it is empty */
    int64_t last_seq;
    tenon_segment *items; /* in order, and without their data */
    size_t count;
    size_t capacity;
} tenon_segments;

tenon_status tenon_segments_list(tenon_segments *out, tenon_arena *arena, tenon_store *store,
                                 tenon_error *err);

/** Set the `data` of a listed segment. It stays NULL if the segment has gone since. */
tenon_status tenon_segment_read(tenon_segment *segment, tenon_arena *arena, tenon_store *store,
                                tenon_error *err);

/** The first seq in the log from `seq` on, or INT64_MAX. */
tenon_status tenon_segment_next_seq(int64_t *out, tenon_store *store, int64_t seq,
                                    tenon_error *err);

/** Begin to pack a segment, outside any transaction. The log must have a row after it. Read its
 * rows once this returns, and then fill it. */
tenon_status tenon_segment_claim(tenon_segment *out, tenon_store *store, int64_t number,
                                 tenon_error *err);

/** It stores nothing if a row has changed since the claim, or another process has claimed it. */
tenon_status tenon_segment_fill(tenon_store *store, const tenon_segment *segment, tenon_error *err);

#endif
