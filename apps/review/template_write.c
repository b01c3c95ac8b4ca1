/* Running a template, whose types the parser has checked. */
#include <utf8proc.h>

#include "review/template_tree.h"

/* The type says which members count. Both kinds of list, a group and the review have `findings`; a
 * finding is a list of one. */
typedef struct value {
    const char *text;
    long long number;
    review_findings findings;
} value;

static value text_value(const char *text)
{
    return (value){.text = text};
}

static value number_value(long long number)
{
    return (value){.text = "", .number = number};
}

static const char *map_case(tenon_arena *arena, const char *text,
                            utf8proc_int32_t (*map)(utf8proc_int32_t))
{
    tenon_buf out = TENON_BUF_INIT;
    utf8proc_int32_t c;
    utf8proc_ssize_t len;
    for (; *text && (len = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &c)) > 0;
         text += len) {
        utf8proc_uint8_t bytes[4];
        size_t size = (size_t)utf8proc_encode_char(map(c), bytes);
        tenon_buf_add(&out, (tenon_str){(const char *)bytes, size});
    }
    return tenon_buf_finish(&out, arena).ptr;
}

static long long length_of(tenon_arena *arena, template_type type, const value *given)
{
    long long groups = 0;
    if (type != TYPE_GROUPS)
        return (long long)(type == TYPE_TEXT ? strlen(given->text) : given->findings.count);
    for (review_severity severity = 0; severity < REVIEW_SEVERITIES; severity++)
        groups += review_findings_of(arena, &given->findings, severity).count > 0;
    return groups;
}

static value field_of(tenon_arena *arena, template_operation field, const review_finding *finding)
{
    switch (field) {
    case OP_FILE:
        return text_value(finding->file);
    case OP_LINE:
        return number_value(finding->line);
    case OP_LINE_END:
        return number_value(finding->line_end);
    case OP_TITLE:
        return text_value(finding->title);
    case OP_DESCRIPTION:
        return text_value(finding->description);
    case OP_SUGGESTION:
        return text_value(finding->suggestion);
    case OP_LANGUAGE:
        return text_value(finding->language);
    case OP_SNIPPET:
        return text_value(finding->snippet);
    case OP_LINE_REF:
        return text_value(review_finding_lines(arena, finding));
    case OP_PATH_REF:
        return text_value(review_finding_location(arena, finding));
    case OP_FENCE:
        return text_value(review_fence(arena, finding->snippet));
    case OP_UNGROUNDED:
        return number_value(!finding->grounded);
    case OP_IN_CONTEXT:
        return number_value(finding->in_context);
    default:
        return text_value(review_severity_names[finding->severity]);
    }
}

static void print(tenon_buf *out, template_type type, value given)
{
    if (type == TYPE_NUMBER)
        tenon_buf_printf(out, "%lld", given.number);
    else
        tenon_buf_puts(out, type == TYPE_TEXT ? given.text : given.number ? "true" : "false");
}

static value evaluate(tenon_arena *arena, const template_term *term, const value *dot);

static value formatted(tenon_arena *arena, const template_term *call, const value *dot)
{
    tenon_buf out = TENON_BUF_INIT;
    const template_term *next = call->arguments.items;
    for (const char *c = next++->text; *c; c++) {
        if (*c != '%' || *++c == '%') {
            tenon_buf_putc(&out, *c);
        } else {
            print(&out, next->type, evaluate(arena, next, dot));
            next++;
        }
    }
    return text_value(tenon_buf_finish(&out, arena).ptr);
}

static value result_of(tenon_arena *arena, const template_term *call, const value *dot)
{
    const template_term *arguments = call->arguments.items;
    value first = evaluate(arena, &arguments[0], dot);
    switch (call->operation) {
    case OP_UPPER:
        return text_value(map_case(arena, first.text, utf8proc_toupper));
    case OP_LOWER:
        return text_value(map_case(arena, first.text, utf8proc_tolower));
    case OP_COUNT_FILES:
        return number_value((long long)review_findings_files(&first.findings));
    case OP_LEN:
        return number_value(length_of(arena, arguments[0].type, &first));
    case OP_PRINTF:
        return formatted(arena, call, dot);
    case OP_EQ:
    case OP_NE: {
        value second = evaluate(arena, &arguments[1], dot);
        bool equal = first.number == second.number && strcmp(first.text, second.text) == 0;
        return number_value(equal == (call->operation == OP_EQ));
    }
    default:
        return first; /* the findings are grouped when they are used */
    }
}

static value evaluate(tenon_arena *arena, const template_term *term, const value *dot)
{
    if (term->operation == OP_LITERAL)
        return term->text ? text_value(term->text) : number_value(term->number);
    if (term->operation == OP_DOT || term->operation == OP_FINDINGS || term->operation == OP_ITEMS)
        return *dot;
    /* A group is never empty, and has the severity of its first finding. */
    return term->arguments.count > 0 ? result_of(arena, term, dot)
                                     : field_of(arena, term->operation, dot->findings.items);
}

static bool is_true(template_type type, const value *given)
{
    return type == TYPE_REVIEW || *given->text || given->number || given->findings.count > 0;
}

static void run(tenon_buf *out, tenon_arena *arena, const review_template *steps, const value *dot);

static void run_each(tenon_buf *out, tenon_arena *arena, const template_step *step,
                     const review_findings *findings)
{
    bool grouped = step->term.type == TYPE_GROUPS;
    for (size_t i = 0; i < (grouped ? REVIEW_SEVERITIES : findings->count); i++) {
        value item = {.text = "",
                      .findings = grouped ? review_findings_of(arena, findings, (review_severity)i)
                                          : (review_findings){&findings->items[i], 1, 1}};
        if (item.findings.count > 0)
            run(out, arena, &step->body, &item);
    }
}

static void run(tenon_buf *out, tenon_arena *arena, const review_template *steps, const value *dot)
{
    for (size_t i = 0; i < steps->count; i++) {
        const template_step *step = &steps->items[i];
        if (step->kind == STEP_TEXT) {
            tenon_buf_add(out, step->text);
            continue;
        }
        value given = evaluate(arena, &step->term, dot);
        if (step->kind == STEP_PRINT)
            print(out, step->term.type, given);
        else if (!is_true(step->term.type, &given))
            run(out, arena, &step->otherwise, dot);
        else if (step->kind == STEP_IF)
            run(out, arena, &step->body, dot);
        else
            run_each(out, arena, step, &given.findings);
    }
}

const char *review_template_render(tenon_arena *arena, const review_template *template,
                                   const review_findings *findings)
{
    tenon_buf out = TENON_BUF_INIT;
    run(&out, arena, template, &(value){.text = "", .findings = *findings});
    return tenon_buf_finish(&out, arena).ptr;
}
