/* Reading the text and the actions of a template. */
#include "review/template_tree.h"

/* What ended a run of steps. After "else", the rest of its action is still to be read. */
typedef enum ending {
    ENDED_BY_TEXT,
    ENDED_BY_ELSE,
    ENDED_BY_END,
} ending;

static bool is_blank(char c)
{
    return c && strchr(" \t\r\n", c);
}

static bool close_action(template_reader *reader)
{
    template_skip_blanks(reader);
    bool trims = *reader->at == '-' && is_blank(reader->at[-1]);
    if (strncmp(reader->at + trims, "}}", 2) != 0)
        return template_fail(reader, "expected \"}}\"");
    reader->at += trims + 2;
    if (trims)
        template_skip_blanks(reader);
    return true;
}

/* Add the text up to the next action, and enter it. False when there is none. */
static bool open_action(review_template *steps, template_reader *reader)
{
    const char *open = strstr(reader->at, "{{");
    tenon_str text = {reader->at, open ? (size_t)(open - reader->at) : strlen(reader->at)};
    bool trims = open && open[2] == '-' && is_blank(open[3]);
    reader->at += text.len + (open ? 2 : 0) + trims;
    while (trims && text.len > 0 && is_blank(text.ptr[text.len - 1]))
        text.len--;
    if (text.len > 0)
        *REVIEW_PUSH(&reader->context->arena, steps) =
            (template_step){.kind = STEP_TEXT, .text = text};
    return open != NULL;
}

static bool read_steps(review_template *steps, ending *ended, template_reader *reader,
                       template_type dot);

/* From after the word "if" or "range" to after its "end". */
static bool read_block(review_template *steps, template_step_kind kind, template_reader *reader,
                       template_type dot)
{
    const template_reader opening = *reader;
    template_step step = {.kind = kind};
    template_type inner = dot;
    ending ended;
    if (++reader->depth > TEMPLATE_DEEPEST)
        return template_fail(reader, "it nests more than %d deep", TEMPLATE_DEEPEST);
    if (!template_read_term(&step.term, reader, dot))
        return false;
    if (kind == STEP_RANGE && step.term.type != TYPE_FINDINGS && step.term.type != TYPE_GROUPS)
        return template_fail(reader, "range takes a list, not %s",
                             template_type_name(step.term.type));
    if (kind == STEP_RANGE)
        inner = step.term.type == TYPE_GROUPS ? TYPE_GROUP : TYPE_FINDING;
    if (!close_action(reader) || !read_steps(&step.body, &ended, reader, inner))
        return false;
    if (ended == ENDED_BY_ELSE && kind == STEP_IF && template_take_word(reader, "if")) {
        if (!read_block(&step.otherwise, STEP_IF, reader, dot))
            return false;
    } else {
        if (ended == ENDED_BY_ELSE &&
            !(close_action(reader) && read_steps(&step.otherwise, &ended, reader, dot)))
            return false;
        if (ended == ENDED_BY_ELSE)
            return template_fail(reader, "this is a second else");
        if (ended == ENDED_BY_TEXT)
            return template_fail(&opening, "this %s has no {{ end }}",
                                 kind == STEP_IF ? "if" : "range");
    }
    reader->depth--;
    *REVIEW_PUSH(&reader->context->arena, steps) = step;
    return true;
}

static bool read_action(review_template *steps, template_reader *reader, template_type dot)
{
    if (template_take_word(reader, "if"))
        return read_block(steps, STEP_IF, reader, dot);
    if (template_take_word(reader, "range"))
        return read_block(steps, STEP_RANGE, reader, dot);
    if (strncmp(reader->at, "/*", 2) == 0) {
        const char *end = strstr(reader->at + 2, "*/");
        if (!end)
            return template_fail(reader, "a comment is not closed");
        reader->at = end + 2;
        return close_action(reader);
    }
    template_step step = {.kind = STEP_PRINT};
    if (!template_read_term(&step.term, reader, dot))
        return false;
    if (step.term.type > TYPE_BOOLEAN)
        return template_fail(reader, "%s cannot be printed; use range or a field",
                             template_type_name(step.term.type));
    *REVIEW_PUSH(&reader->context->arena, steps) = step;
    return close_action(reader);
}

static bool read_steps(review_template *steps, ending *ended, template_reader *reader,
                       template_type dot)
{
    while (open_action(steps, reader)) {
        *ended = template_take_word(reader, "end") ? ENDED_BY_END : ENDED_BY_ELSE;
        if (*ended == ENDED_BY_END)
            return close_action(reader);
        if (template_take_word(reader, "else"))
            return true;
        if (!read_action(steps, reader, dot))
            return false;
    }
    *ended = ENDED_BY_TEXT;
    return true;
}

bool review_template_parse(const review_template **out, review_context *context, const char *name,
                           const char *text)
{
    template_reader reader = {.context = context, .name = name, .start = text, .at = text};
    review_template *steps = review_alloc(&context->arena, 1, sizeof *steps);
    ending ended;
    *out = steps;
    if (!read_steps(steps, &ended, &reader, TYPE_REVIEW))
        return false;
    return ended == ENDED_BY_TEXT || template_fail(&reader, "this %s belongs to no if or range",
                                                   ended == ENDED_BY_END ? "end" : "else");
}
