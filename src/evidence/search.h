/* Finds strings and numbers in one text. */
#ifndef TENON_EVIDENCE_SEARCH_H
#define TENON_EVIDENCE_SEARCH_H

#include "json/value.h"

typedef struct tenon_search tenon_search;

/** It lives in `arena` and borrows `text`. NULL if the arena fails. */
tenon_search *tenon_search_new(tenon_arena *arena, tenon_str text);

typedef enum tenon_search_outcome {
    TENON_SEARCH_FOUND,
    TENON_SEARCH_ABSENT,
    TENON_SEARCH_BLANK, /* the value is a string with nothing to look for */
} tenon_search_outcome;

typedef struct tenon_evidence_place {
    size_t start; /* in code points, with the end excluded */
    size_t end;
    tenon_str text;
} tenon_evidence_place;

/** The first place of `value`, which is a string or a number. With `prefer_unused`, it is the first
 * that no earlier call gave, if there is one. The work is added to `*steps`, and is given up once
 * they pass `limit`. Check the search's arena. */
tenon_search_outcome tenon_search_find(tenon_evidence_place *out, size_t *steps, size_t limit,
                                       tenon_search *search, const tenon_json *value,
                                       bool prefer_unused);

#endif
