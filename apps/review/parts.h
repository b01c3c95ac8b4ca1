/* A diff cut into parts that each fit one request, and the text that a model gets for each. */
#ifndef TENON_REVIEW_PARTS_H
#define TENON_REVIEW_PARTS_H

#include "review/diff.h"

/** The place before a row. The place before a file is its row 0. */
typedef struct review_position {
    size_t file;
    size_t row;
} review_position;

typedef struct review_part {
    review_position start;
    review_position end;
    size_t bytes;         /* about those of its files in the prompt */
    size_t message_bytes; /* the room for commit messages */
} review_part;

typedef struct review_parts {
    review_part *items;
    size_t count;
    size_t capacity;
} review_parts;

review_part review_whole(const review_diff *diff);

/** Cut `whole` into parts of about `bytes` at most: between files if that will do, else between
 * hunks, else between lines. A line is never cut, so a longer one is a part by itself. */
review_parts review_split(tenon_arena *arena, const review_diff *diff, review_part whole,
                          size_t bytes);

/** The same in about two. Empty if it is too small to cut. */
review_parts review_halve(tenon_arena *arena, const review_diff *diff, review_part part);

/** What rows `from` to `to` of a file count for in a part. */
size_t review_rows_bytes(const review_file *file, size_t from, size_t to);

/** How much of a part of `bytes` is left for files, beside any commit messages. */
size_t review_room_for_files(const review_diff *diff, size_t bytes);

const char *review_part_prompt(tenon_arena *arena, const review_diff *diff, review_part part);

/** Its files, for a message. */
const char *review_part_name(tenon_arena *arena, const review_diff *diff, review_part part);

#endif
