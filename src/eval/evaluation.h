/* An evaluation: labelled rows, and the scores of models' results on them. It does no I/O. Each
 * result is scored as it is added and then dropped, so memory holds only the labels and a few
 * numbers for each row. docs/reference/eval.md describes the figures.
 *
 * Add all the labels, then the results of each source, and then ask for the report. */
#ifndef TENON_EVAL_EVALUATION_H
#define TENON_EVAL_EVALUATION_H

#include <tenon/tenon.h>

#include "contract/row_reader.h"
#include "score/compare.h"

enum {
    TENON_EVAL_DEFAULT_WORST = 10
};

typedef struct tenon_eval_label {
    const char *id;
    tenon_str expected; /* as JSON text, which is smaller than its tree */
    const char *input;  /* its start */
    uint64_t content;   /* tenon_row_content_hash() */
    uint32_t line;
    bool id_is_number;
} tenon_eval_label;

/** What one model made of one row. A zeroed answer stands for no result. */
typedef struct tenon_eval_answer {
    double score; /* its confidence, if `has_score` */
    double cost_usd;
    double tokens;
    uint32_t line; /* of the result; 0 if there is none */
    bool valid;
    bool right;
    bool has_score;
} tenon_eval_answer;

typedef struct tenon_eval_counts {
    size_t marks[TENON_MARKS];
} tenon_eval_counts;

typedef struct tenon_eval_confusion {
    const tenon_field *field;
    tenon_json expected;
    tenon_json got;
    size_t count;
} tenon_eval_confusion;

typedef struct tenon_eval_wrong_row {
    size_t row;
    size_t mistakes;
    tenon_buf json;
} tenon_eval_wrong_row;

/** The results of one model. */
typedef struct tenon_eval_run {
    const char *model;          /* NULL if no result names it */
    const char *source;         /* where the results came from */
    tenon_eval_answer *answers; /* for each label */
    size_t results;
    size_t valid;
    size_t right;
    size_t cached;
    double cost_usd;
    double tokens;
    bool cost_unknown;
    bool tokens_unknown;
    struct {
        tenon_eval_counts *items; /* by the field's index */
        size_t count;
        size_t capacity;
    } fields;
    struct {
        tenon_eval_confusion *items;
        size_t count;
        size_t capacity;
    } confusions;
    tenon_hash_index confusion_index;
    struct {
        tenon_eval_wrong_row *items; /* the worst first */
        size_t count;
        size_t capacity;
    } worst;
} tenon_eval_run;

typedef struct tenon_eval_runs {
    tenon_eval_run **items;
    size_t count;
    size_t capacity;
} tenon_eval_runs;

/** It must not be moved once it is open. */
struct tenon_evaluation {
    tenon_arena arena;
    tenon_arena scratch;
    tenon_contract *contract; /* a reference */
    const char *name;         /* of the labels' file */
    size_t worst_count;       /* how many wrong rows each run keeps */
    tenon_scorer scorer;
    struct {
        tenon_eval_label *items;
        size_t count;
        size_t capacity;
    } labels;
    tenon_hash_index by_id;
    tenon_eval_runs runs;
    tenon_eval_runs baselines;
};

void tenon_eval_open(tenon_evaluation *evaluation, const tenon_contract *contract,
                     const char *name);
void tenon_eval_close(tenon_evaluation *evaluation);

/** Add a row from a labelled reader. An id that is taken fails, naming both lines. */
tenon_status tenon_eval_add_label(tenon_evaluation *evaluation, const tenon_row *row,
                                  tenon_arena *scratch, tenon_error *err);

/** False if no label has that id. */
bool tenon_eval_find_label(size_t *row, const tenon_evaluation *evaluation, tenon_str id);

/** A run with no result yet, or NULL if memory has run out. */
tenon_eval_run *tenon_eval_new_run(tenon_evaluation *evaluation, const char *model,
                                   const char *source);

/** Score `result`, which is on `line` of its source, as the answer of `run` to `row`. A NULL result
 * counts the row as absent. Check both of the evaluation's arenas afterwards. */
void tenon_eval_score(tenon_evaluation *evaluation, tenon_eval_run *run, size_t row,
                      const tenon_json *result, size_t line);

/** Reset the scratch arena, and fail if either has run out of memory. */
tenon_status tenon_eval_check(tenon_evaluation *evaluation, tenon_error *err);

tenon_json tenon_eval_label_id(const tenon_eval_label *label);

#endif
