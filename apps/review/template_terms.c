/* Reading and checking the expressions of a template. */
#include <errno.h>
#include <stdlib.h>

#include "review/template_tree.h"

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const struct field {
    template_type owner;
    const char *name;
    template_operation operation;
    template_type type;
} fields[] = {
    {TYPE_REVIEW, "Findings", OP_FINDINGS, TYPE_FINDINGS},
    {TYPE_GROUP, "Severity", OP_GROUP_SEVERITY, TYPE_TEXT},
    {TYPE_GROUP, "Items", OP_ITEMS, TYPE_FINDINGS},
    {TYPE_FINDING, "Severity", OP_SEVERITY, TYPE_TEXT},
    {TYPE_FINDING, "File", OP_FILE, TYPE_TEXT},
    {TYPE_FINDING, "Line", OP_LINE, TYPE_NUMBER},
    {TYPE_FINDING, "LineEnd", OP_LINE_END, TYPE_NUMBER},
    {TYPE_FINDING, "Title", OP_TITLE, TYPE_TEXT},
    {TYPE_FINDING, "Description", OP_DESCRIPTION, TYPE_TEXT},
    {TYPE_FINDING, "Suggestion", OP_SUGGESTION, TYPE_TEXT},
    {TYPE_FINDING, "Language", OP_LANGUAGE, TYPE_TEXT},
    {TYPE_FINDING, "Snippet", OP_SNIPPET, TYPE_TEXT},
    {TYPE_FINDING, "LineRef", OP_LINE_REF, TYPE_TEXT},
    {TYPE_FINDING, "PathRef", OP_PATH_REF, TYPE_TEXT},
    {TYPE_FINDING, "Fence", OP_FENCE, TYPE_TEXT},
    {TYPE_FINDING, "Ungrounded", OP_UNGROUNDED, TYPE_BOOLEAN},
    {TYPE_FINDING, "InContext", OP_IN_CONTEXT, TYPE_BOOLEAN},
};

static const struct function {
    const char *name;
    template_operation operation;
    template_type type;
    const char *takes;
} functions[] = {
    {"upper", OP_UPPER, TYPE_TEXT, "one text"},
    {"lower", OP_LOWER, TYPE_TEXT, "one text"},
    {"countFiles", OP_COUNT_FILES, TYPE_NUMBER, "one list of findings"},
    {"groupBySeverity", OP_GROUP_BY_SEVERITY, TYPE_GROUPS, "one list of findings"},
    {"len", OP_LEN, TYPE_NUMBER, "one list or text"},
    {"eq", OP_EQ, TYPE_BOOLEAN, "two texts or two numbers"},
    {"ne", OP_NE, TYPE_BOOLEAN, "two texts or two numbers"},
    {"printf", OP_PRINTF, TYPE_TEXT,
     "a quoted format, then a text for each %s and a number for each %d; it has no other verbs"},
};

const char *template_type_name(template_type type)
{
    static const char *const names[] = {
        [TYPE_TEXT] = "a text",
        [TYPE_NUMBER] = "a number",
        [TYPE_BOOLEAN] = "true or false",
        [TYPE_FINDINGS] = "a list of findings",
        [TYPE_GROUPS] = "a list of groups",
        [TYPE_FINDING] = "a finding",
        [TYPE_GROUP] = "a group",
        [TYPE_REVIEW] = "the review",
    };
    return names[type];
}

void template_set_failure(const template_reader *reader, const char *fault)
{
    size_t line = 1;
    for (const char *c = reader->start; c < reader->at; c++)
        line += *c == '\n';
    (void)review_fail(reader->context, "%s:%zu: %s", reader->name, line, fault);
}

void template_skip_blanks(template_reader *reader)
{
    reader->at += strspn(reader->at, " \t\r\n");
}

bool template_take_word(template_reader *reader, const char *word)
{
    template_skip_blanks(reader);
    tenon_str next = {reader->at, strspn(reader->at, WORD)};
    bool found = tenon_str_is(next, word);
    reader->at += found ? next.len : 0;
    return found;
}

static bool read_field(template_term *out, template_reader *reader, template_type dot)
{
    tenon_str name = {reader->at + 1, strspn(reader->at + 1, WORD)};
    reader->at = name.ptr + name.len;
    *out = (template_term){.operation = OP_DOT, .type = dot};
    if (name.len == 0)
        return true;
    for (size_t i = 0; i < TENON_COUNT(fields); i++) {
        if (fields[i].owner == dot && tenon_str_is(name, fields[i].name)) {
            *out = (template_term){.operation = fields[i].operation, .type = fields[i].type};
            return *reader->at != '.' || template_fail(reader, ".%s has no fields", fields[i].name);
        }
    }
    const char *known = "";
    for (size_t i = 0; i < TENON_COUNT(fields); i++) {
        if (fields[i].owner == dot)
            known = tenon_arena_printf(&reader->context->arena, "%s .%s", known, fields[i].name);
    }
    return template_fail(reader, "%s has no field .%.*s; it has%s", template_type_name(dot),
                         (int)name.len, name.ptr, known);
}

static bool read_string(template_term *out, template_reader *reader)
{
    static const char escapes[] = "nt\"\\";
    char quote = *reader->at++;
    const char *end = reader->at;
    while (*end && *end != quote && (quote == '`' || *end != '\n'))
        end += 1 + (quote == '"' && *end == '\\' && end[1]);
    if (*end != quote)
        return template_fail(reader, "a quoted text is not closed");
    char *text = review_alloc(&reader->context->arena, (size_t)(end - reader->at) + 1, 1);
    *out = (template_term){.operation = OP_LITERAL, .type = TYPE_TEXT, .text = text};
    for (; reader->at < end; reader->at++) {
        if (quote == '`' || *reader->at != '\\') {
            *text++ = *reader->at;
            continue;
        }
        const char *escape = strchr(escapes, *++reader->at);
        if (!escape)
            return template_fail(reader, "the only escapes are \\n, \\t, \\\" and \\\\");
        *text++ = "\n\t\"\\"[escape - escapes];
    }
    reader->at++;
    return true;
}

static bool read_number(template_term *out, template_reader *reader)
{
    char *end;
    errno = 0;
    *out = (template_term){
        .operation = OP_LITERAL, .type = TYPE_NUMBER, .number = strtoll(reader->at, &end, 0)};
    reader->at = end;
    return (errno == 0 && strspn(end, WORD ".") == 0) ||
           template_fail(reader, "a number must be a whole one, of up to 18 digits");
}

static bool fail_unsupported(template_reader *reader)
{
    int len = (int)strspn(reader->at, WORD);
    if (*reader->at == '$')
        return template_fail(reader, "variables ($) are not supported");
    if (*reader->at == '|')
        return template_fail(reader, "pipelines (|) are not supported; write `upper .Title`");
    if (tenon_str_starts_with(tenon_str_of(reader->at), "\xC2\xA0"))
        return template_fail(reader, "an action holds a no-break space; type an ordinary one");
    if (len > 0)
        return template_fail(reader,
                             "\"%.*s\" is not supported here; a template has if, else, range, end, "
                             "len, eq, ne, printf, upper, lower, countFiles and groupBySeverity",
                             len, reader->at);
    return template_fail(reader, "expected a field, a number or a text in straight quotes");
}

static bool read_operand(template_term *out, template_reader *reader, template_type dot)
{
    const char *at = reader->at;
    if (*at == '.')
        return read_field(out, reader, dot);
    if (*at == '"' || *at == '`')
        return read_string(out, reader);
    if (at[*at == '-'] >= '0' && at[*at == '-'] <= '9')
        return read_number(out, reader);
    if (*at != '(')
        return fail_unsupported(reader);
    if (++reader->depth > TEMPLATE_DEEPEST)
        return template_fail(reader, "it nests more than %d deep", TEMPLATE_DEEPEST);
    reader->at++;
    if (!template_read_term(out, reader, dot))
        return false;
    if (*reader->at != ')')
        return template_fail(reader, "a \"(\" is not closed");
    reader->at++;
    reader->depth--;
    return *reader->at != '.' || template_fail(reader, "a field cannot follow \")\"");
}

static bool fits_format(const template_term *given, size_t count)
{
    size_t next = 1;
    if (given[0].operation != OP_LITERAL || given[0].type != TYPE_TEXT)
        return false;
    for (const char *verb = given[0].text; (verb = strchr(verb, '%')); verb += 2) {
        if (verb[1] == '%')
            continue;
        if ((verb[1] != 's' && verb[1] != 'd') || next == count ||
            given[next++].type != (verb[1] == 's' ? TYPE_TEXT : TYPE_NUMBER))
            return false;
    }
    return next == count;
}

static bool arguments_fit(const template_term *call)
{
    const template_term *given = call->arguments.items;
    size_t count = call->arguments.count;
    if (count == 0)
        return false;
    template_type type = given[0].type;
    switch (call->operation) {
    case OP_PRINTF:
        return fits_format(given, count);
    case OP_EQ:
    case OP_NE:
        return count == 2 && type == given[1].type && (type == TYPE_TEXT || type == TYPE_NUMBER);
    case OP_LEN:
        return count == 1 && (type == TYPE_TEXT || type == TYPE_FINDINGS || type == TYPE_GROUPS);
    case OP_UPPER:
    case OP_LOWER:
        return count == 1 && type == TYPE_TEXT;
    default:
        return count == 1 && type == TYPE_FINDINGS;
    }
}

static bool has_more(template_reader *reader)
{
    template_skip_blanks(reader);
    const char *at = reader->at;
    return *at && *at != ')' && *at != '}' && !(at[0] == '-' && at[1] == '}');
}

bool template_read_term(template_term *out, template_reader *reader, template_type dot)
{
    for (size_t i = 0; i < TENON_COUNT(functions); i++) {
        const struct function *function = &functions[i];
        if (!template_take_word(reader, function->name))
            continue;
        *out = (template_term){.operation = function->operation, .type = function->type};
        while (has_more(reader)) {
            if (!read_operand(REVIEW_PUSH(&reader->context->arena, &out->arguments), reader, dot))
                return false;
        }
        return arguments_fit(out) ||
               template_fail(reader, "%s takes %s", function->name, function->takes);
    }
    if (!read_operand(out, reader, dot))
        return false;
    if (!has_more(reader))
        return true;
    return *reader->at == '|' ? fail_unsupported(reader)
                              : template_fail(reader, "expected \"}}\" or \")\" after the value");
}
