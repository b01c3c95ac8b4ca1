/* A parsed template, and the fields and functions that it can name. */
#ifndef TENON_REVIEW_TEMPLATE_TREE_H
#define TENON_REVIEW_TEMPLATE_TREE_H

#include "review/template.h"

typedef enum template_type {
    TYPE_TEXT,
    TYPE_NUMBER,
    TYPE_BOOLEAN,
    TYPE_FINDINGS,
    TYPE_GROUPS,
    TYPE_FINDING,
    TYPE_GROUP,
    TYPE_REVIEW,
} template_type;

typedef enum template_operation {
    OP_LITERAL,
    OP_DOT,

    OP_FINDINGS,
    OP_ITEMS,
    OP_GROUP_SEVERITY,
    OP_SEVERITY,
    OP_FILE,
    OP_LINE,
    OP_LINE_END,
    OP_TITLE,
    OP_DESCRIPTION,
    OP_SUGGESTION,
    OP_LANGUAGE,
    OP_SNIPPET,
    OP_LINE_REF,
    OP_PATH_REF,
    OP_FENCE,
    OP_UNGROUNDED,
    OP_IN_CONTEXT,

    OP_UPPER,
    OP_LOWER,
    OP_COUNT_FILES,
    OP_GROUP_BY_SEVERITY,
    OP_LEN,
    OP_EQ,
    OP_NE,
    OP_PRINTF,
} template_operation;

typedef struct template_term {
    template_operation operation;
    template_type type;
    const char *text; /* this or the next is a literal's value */
    long long number;
    struct {
        struct template_term *items;
        size_t count;
        size_t capacity;
    } arguments;
} template_term;

typedef enum template_step_kind {
    STEP_TEXT,
    STEP_PRINT,
    STEP_IF,
    STEP_RANGE,
} template_step_kind;

struct review_template {
    struct template_step *items;
    size_t count;
    size_t capacity;
};

typedef struct template_step {
    template_step_kind kind;
    tenon_str text;
    template_term term;
    review_template body;
    review_template otherwise;
} template_step;

enum {
    TEMPLATE_DEEPEST = 32
};

/** Where the parser stands. */
typedef struct template_reader {
    review_context *context;
    const char *name;
    const char *start;
    const char *at;
    int depth;
} template_reader;

/** Fail at the reader's line. */
void template_set_failure(const template_reader *reader, const char *fault);
#define template_fail(reader, ...)                                                                 \
    (template_set_failure((reader), tenon_arena_printf(&(reader)->context->arena, __VA_ARGS__)),   \
     false)

void template_skip_blanks(template_reader *reader);

/** Move past `word`, if it is the next whole word. */
bool template_take_word(template_reader *reader, const char *word);

/** A value or a call, where "." is of the type `dot`. */
bool template_read_term(template_term *out, template_reader *reader, template_type dot);

const char *template_type_name(template_type type);

#endif
