/* Recursive descent over CEL's grammar. After a failure every token is the end and every term is
 * NULL, so the descent unwinds without a check at each step. */
#include "rules/lexer.h"
#include "rules/term.h"
#include "schema/pattern.h"

typedef struct variable {
    const char *name;
    size_t slot;
    bool secret;
    const struct variable *outer;
} variable;

typedef struct parser {
    tenon_arena *arena;
    tenon_str text;
    tenon_rule_token token;
    const char *taken; /* the end of the last token that was taken */
    const variable *variables;
    size_t depth;
    tenon_status status;
    tenon_error *err;
} parser;

typedef struct function {
    const char *name;
    tenon_op op;
    size_t operands; /* counting the receiver, and not the variable */
    const char *usage;
} function;

static const function functions[] = {
    {"has", TENON_OP_HAS, 1, "has(output.field)"},
    {"size", TENON_OP_SIZE, 1, "size(value)"},
    {"sum", TENON_OP_SUM, 1, "sum(list)"},
    {"lowerAscii", TENON_OP_LOWER_ASCII, 1, "text.lowerAscii()"},
    {"trim", TENON_OP_TRIM, 1, "text.trim()"},
    {"contains", TENON_OP_CONTAINS, 2, "text.contains(part)"},
    {"startsWith", TENON_OP_STARTS_WITH, 2, "text.startsWith(prefix)"},
    {"endsWith", TENON_OP_ENDS_WITH, 2, "text.endsWith(suffix)"},
    {"matches", TENON_OP_MATCHES, 2, "text.matches(pattern)"},
    {"all", TENON_OP_ALL, 2, "list.all(x, condition)"},
    {"exists", TENON_OP_EXISTS, 2, "list.exists(x, condition)"},
    {"exists_one", TENON_OP_EXISTS_ONE, 2, "list.exists_one(x, condition)"},
    {"filter", TENON_OP_FILTER, 2, "list.filter(x, condition)"},
    {"map", TENON_OP_MAP, 2, "list.map(x, value)"},
};

static const struct {
    const char *symbol;
    tenon_op op;
    int precedence;
} operators[] = {
    {"||", TENON_OP_OR, 1},      {"&&", TENON_OP_AND, 2},      {"==", TENON_OP_EQUAL, 3},
    {"!=", TENON_OP_UNEQUAL, 3}, {"<", TENON_OP_LESS, 3},      {"<=", TENON_OP_AT_MOST, 3},
    {">", TENON_OP_GREATER, 3},  {">=", TENON_OP_AT_LEAST, 3}, {"in", TENON_OP_IN, 3},
    {"+", TENON_OP_ADD, 4},      {"-", TENON_OP_SUBTRACT, 4},  {"*", TENON_OP_MULTIPLY, 5},
};

/* Keywords of other languages, each with the form that a rule uses in its place. */
static const char *const foreign_words[][2] = {
    {"and", "&&"},
    {"or", "||"},
    {"not", "!"},
    {"None", "null"},
    {"len", "size"},
    {"length", "size"},
    {"count", "size"},
    {"any", "exists"},
    {"some", "exists"},
    {"every", "all"},
    {"includes", "contains"},
    {"lower", "lowerAscii"},
    {"toLowerCase", "lowerAscii"},
    {"strip", "trim"},
};

static tenon_term *stop(parser *p, tenon_status status)
{
    if (p->status == TENON_OK)
        p->status = status;
    p->token.kind = TENON_TOKEN_END;
    return NULL;
}

#define FAIL(p, at, ...)                                                                           \
    stop((p), tenon_fail_at((p)->status == TENON_OK ? (p)->err : NULL, TENON_ERR_CONTRACT, NULL,   \
                            (size_t)((at) - (p)->text.ptr), __VA_ARGS__))

static tenon_term *fail_depth(parser *p, const char *at)
{
    return FAIL(p, at, "the rule is nested past the limit of %d levels", TENON_TERM_DEPTH);
}

static const char *did_you_mean(parser *p, const tenon_suggestion *suggestion)
{
    const char *best = suggestion->best;
    for (size_t i = 0; i < TENON_COUNT(foreign_words); i++) {
        if (tenon_str_is(suggestion->typed, foreign_words[i][0]))
            best = foreign_words[i][1];
    }
    return best ? tenon_arena_printf(p->arena, "; did you mean %s?", best) : NULL;
}

static tenon_term *fail_expected(parser *p, const char *wanted)
{
    tenon_str found = tenon_str_clip(p->token.text, 40);
    if (p->token.kind == TENON_TOKEN_END)
        return FAIL(p, p->taken, "expected %s, but the rule ends", wanted);
    if (p->token.kind == TENON_TOKEN_LITERAL)
        return FAIL(p, found.ptr, "expected %s, found a %s", wanted,
                    tenon_json_type_name(&p->token.value));
    const char *hint = did_you_mean(p, &(tenon_suggestion){.typed = found});
    return FAIL(p, found.ptr, "expected %s, found '%.*s'%s", wanted, TENON_STR_ARG(found),
                hint ? hint : "");
}

static void advance(parser *p)
{
    if (p->status != TENON_OK)
        return;
    p->taken = p->token.text.ptr + p->token.text.len;
    tenon_status status =
        tenon_token_read(&p->token, p->arena, p->text, (size_t)(p->taken - p->text.ptr), p->err);
    if (status != TENON_OK)
        stop(p, status);
}

static bool at(const parser *p, const char *text)
{
    return p->token.kind != TENON_TOKEN_END && tenon_str_is(p->token.text, text);
}

static bool accept(parser *p, const char *text)
{
    bool found = at(p, text);
    if (found)
        advance(p);
    return found;
}

static void expect(parser *p, const char *symbol)
{
    if (!accept(p, symbol))
        fail_expected(p, (const char[]){'\'', symbol[0], '\'', '\0'});
}

static void add_operand(parser *p, tenon_term *term, tenon_term *operand)
{
    tenon_term **slot = term && operand ? TENON_PUSH(p->arena, &term->operands) : NULL;
    if (!slot) {
        stop(p, TENON_ERR_NOMEM);
        return;
    }
    *slot = operand;
    term->secret |= operand->secret;
    term->reads_input |= operand->reads_input;
    term->constant &= operand->constant;
    if (operand->height >= term->height)
        term->height = operand->height + 1;
}

static tenon_term *begin(parser *p, tenon_op op, const char *start, tenon_term *first)
{
    tenon_term *term = p->status == TENON_OK ? tenon_arena_alloc(p->arena, sizeof *term) : NULL;
    if (!term)
        return stop(p, TENON_ERR_NOMEM);
    *term = (tenon_term){.op = op, .text = {start, 0}, .constant = true};
    if (first)
        add_operand(p, term, first);
    return term;
}

static tenon_term *finish(parser *p, tenon_term *term)
{
    if (!term || p->status != TENON_OK)
        return NULL;
    term->text.len = (size_t)(p->taken - term->text.ptr);
    return term->height > TENON_TERM_DEPTH ? fail_depth(p, term->text.ptr) : term;
}

static tenon_term *literal(parser *p, const char *start, tenon_json value)
{
    tenon_term *term = begin(p, TENON_OP_LITERAL, start, NULL);
    if (term)
        term->literal = value;
    return finish(p, term);
}

static tenon_term *parse_expression(parser *p);

/* The operands of a list, an object or a call, up to `closer`. */
static tenon_term *parse_operands(parser *p, tenon_term *term, const char *closer)
{
    while (term && !at(p, closer)) {
        add_operand(p, term, parse_expression(p));
        if (term->op == TENON_OP_OBJECT) {
            expect(p, ":");
            add_operand(p, term, parse_expression(p));
        }
        if (!accept(p, ","))
            break;
    }
    expect(p, closer);
    return finish(p, term);
}

static tenon_term *parse_comprehension(parser *p, tenon_term *term, const function *called)
{
    tenon_rule_token name = p->token;
    advance(p);
    if (term->operands.count == 0 || name.kind != TENON_TOKEN_NAME || !accept(p, ","))
        return FAIL(p, name.text.ptr, "write %s", called->usage);
    variable item = {.name = tenon_arena_copy(p->arena, name.text).ptr,
                     .slot = p->variables ? p->variables->slot + 1 : 0,
                     .secret = term->secret,
                     .outer = p->variables};
    term->slot = item.slot;
    p->variables = &item;
    parse_operands(p, term, ")");
    p->variables = item.outer;
    return finish(p, term);
}

static tenon_term *finish_has(parser *p, tenon_term *term)
{
    tenon_term *field = term->operands.items[0];
    if (field->op != TENON_OP_INDEX)
        return FAIL(p, field->text.ptr, "write has(output.field)");
    term->operands = field->operands;
    return term;
}

static tenon_term *finish_matches(parser *p, tenon_term *term)
{
    tenon_term *pattern = term->operands.items[1];
    if (pattern->op != TENON_OP_LITERAL || pattern->literal.type != TENON_JSON_STRING)
        return term;
    tenon_error fault;
    tenon_status status = tenon_pattern_compile(&term->pattern, p->arena,
                                                tenon_json_text(&pattern->literal), false, &fault);
    if (status == TENON_ERR_NOMEM)
        return stop(p, status);
    return status == TENON_OK ? term : FAIL(p, pattern->text.ptr, "%s", fault.message);
}

static const function *find_function(parser *p, tenon_str name)
{
    tenon_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < TENON_COUNT(functions); i++) {
        if (tenon_str_is(name, functions[i].name))
            return &functions[i];
        tenon_suggestion_offer(&suggestion, functions[i].name);
    }
    const char *hint = did_you_mean(p, &suggestion);
    FAIL(p, name.ptr, "unknown function %.*s%s", TENON_STR_ARG(tenon_str_clip(name, 80)),
         hint ? hint
              : "; rules have has, size, sum, lowerAscii, trim, contains, startsWith, endsWith, "
                "matches, all, exists, exists_one, filter and map");
    return NULL;
}

/* What follows the "(" of a call. */
static tenon_term *parse_call(parser *p, const char *start, tenon_term *receiver, tenon_str name)
{
    const function *called = find_function(p, name);
    tenon_term *term = called ? begin(p, called->op, start, receiver) : NULL;
    if (!term)
        return NULL;
    term = tenon_op_is_comprehension(term->op) ? parse_comprehension(p, term, called)
                                               : parse_operands(p, term, ")");
    if (!term)
        return NULL;
    if (term->operands.count != called->operands)
        return FAIL(p, name.ptr, "write %s", called->usage);
    if (term->op == TENON_OP_HAS)
        return finish_has(p, term);
    return term->op == TENON_OP_MATCHES ? finish_matches(p, term) : term;
}

static tenon_term *named(parser *p, tenon_op op, tenon_str name, size_t slot, bool secret)
{
    tenon_term *term = begin(p, op, name.ptr, NULL);
    if (term) {
        term->slot = slot;
        term->secret = secret;
        term->reads_input = op == TENON_OP_INPUT;
        term->constant = false;
    }
    return finish(p, term);
}

static tenon_term *fail_name(parser *p, tenon_str name)
{
    static const char *const known[] = {"output", "context", "input", "true", "false", "null"};
    tenon_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < TENON_COUNT(known); i++)
        tenon_suggestion_offer(&suggestion, known[i]);
    for (const variable *v = p->variables; v; v = v->outer)
        tenon_suggestion_offer(&suggestion, v->name);
    const char *hint = did_you_mean(p, &suggestion);
    name = tenon_str_clip(name, 80);
    if (hint)
        return FAIL(p, name.ptr, "unknown name %.*s%s", TENON_STR_ARG(name), hint);
    return FAIL(p, name.ptr, "unknown name %.*s: a field is output.%.*s, and text needs quotes",
                TENON_STR_ARG(name), TENON_STR_ARG(name));
}

static tenon_term *parse_name(parser *p)
{
    tenon_str name = p->token.text;
    advance(p);
    if (accept(p, "("))
        return parse_call(p, name.ptr, NULL, name);
    if (tenon_str_is(name, "true") || tenon_str_is(name, "false"))
        return literal(p, name.ptr, tenon_json_boolean(name.ptr[0] == 't'));
    if (tenon_str_is(name, "null"))
        return literal(p, name.ptr, tenon_json_null());
    for (const variable *v = p->variables; v; v = v->outer) {
        if (tenon_str_is(name, v->name))
            return named(p, TENON_OP_VARIABLE, name, v->slot, v->secret);
    }
    if (tenon_str_is(name, "output"))
        return named(p, TENON_OP_OUTPUT, name, 0, false);
    if (tenon_str_is(name, "context"))
        return named(p, TENON_OP_CONTEXT, name, 0, true);
    if (tenon_str_is(name, "input"))
        return named(p, TENON_OP_INPUT, name, 0, false);
    return fail_name(p, name);
}

static tenon_term *parse_primary(parser *p)
{
    tenon_rule_token token = p->token;
    if (token.kind == TENON_TOKEN_NAME)
        return parse_name(p);
    if (token.kind == TENON_TOKEN_LITERAL) {
        advance(p);
        return literal(p, token.text.ptr, token.value);
    }
    if (accept(p, "["))
        return parse_operands(p, begin(p, TENON_OP_LIST, token.text.ptr, NULL), "]");
    if (accept(p, "{"))
        return parse_operands(p, begin(p, TENON_OP_OBJECT, token.text.ptr, NULL), "}");
    if (!accept(p, "("))
        return fail_expected(p, "a value");
    tenon_term *inner = parse_expression(p);
    expect(p, ")");
    return p->status == TENON_OK ? inner : NULL;
}

/* What follows the "." of a field or a method. */
static tenon_term *parse_member(parser *p, const char *start, tenon_term *object)
{
    tenon_str name = p->token.text;
    if (p->token.kind != TENON_TOKEN_NAME)
        return fail_expected(p, "a field's name");
    advance(p);
    if (accept(p, "("))
        return parse_call(p, start, object, name);
    tenon_term *term = begin(p, TENON_OP_INDEX, start, object);
    add_operand(p, term, literal(p, name.ptr, tenon_json_string(p->arena, name)));
    return finish(p, term);
}

static tenon_term *parse_postfix(parser *p)
{
    const char *start = p->token.text.ptr;
    tenon_term *term = parse_primary(p);
    for (;;) {
        if (accept(p, ".")) {
            term = parse_member(p, start, term);
        } else if (accept(p, "[")) {
            term = begin(p, TENON_OP_INDEX, start, term);
            add_operand(p, term, parse_expression(p));
            expect(p, "]");
            term = finish(p, term);
        } else {
            return term;
        }
    }
}

static tenon_term *deeper(parser *p, tenon_term *(*parse)(parser *))
{
    if (p->depth == TENON_TERM_DEPTH)
        return fail_depth(p, p->token.text.ptr);
    p->depth++;
    tenon_term *term = parse(p);
    p->depth--;
    return term;
}

static tenon_term *parse_unary(parser *p)
{
    const char *start = p->token.text.ptr;
    if (!accept(p, "!") && !accept(p, "-"))
        return parse_postfix(p);
    tenon_op op = *start == '!' ? TENON_OP_NOT : TENON_OP_NEGATE;
    return finish(p, begin(p, op, start, deeper(p, parse_unary)));
}

static tenon_term *parse_binary(parser *p, int lowest_precedence)
{
    const char *start = p->token.text.ptr;
    tenon_term *term = parse_unary(p);
    for (bool first = true; term; first = false) {
        size_t i = 0;
        while (i < TENON_COUNT(operators) && !at(p, operators[i].symbol))
            i++;
        if (i == TENON_COUNT(operators) || operators[i].precedence < lowest_precedence)
            break;
        advance(p);
        tenon_op op = operators[i].op;
        if (first || term->op != op || (op != TENON_OP_AND && op != TENON_OP_OR))
            term = begin(p, op, start, term);
        add_operand(p, term, parse_binary(p, operators[i].precedence + 1));
        term = finish(p, term);
    }
    return term;
}

static tenon_term *parse_choice(parser *p)
{
    const char *start = p->token.text.ptr;
    tenon_term *term = parse_binary(p, 0);
    if (!accept(p, "?"))
        return term;
    term = begin(p, TENON_OP_CHOICE, start, term);
    add_operand(p, term, parse_expression(p));
    expect(p, ":");
    add_operand(p, term, parse_expression(p));
    return finish(p, term);
}

static tenon_term *parse_expression(parser *p)
{
    return deeper(p, parse_choice);
}

tenon_status tenon_term_parse(tenon_term **out, tenon_arena *arena, tenon_str text,
                              tenon_error *err)
{
    parser p = {.arena = arena, .text = text, .token = {.text = {text.ptr, 0}}, .err = err};
    advance(&p);
    *out = parse_expression(&p);
    if (p.token.kind != TENON_TOKEN_END)
        fail_expected(&p, "an operator");
    return arena->failed || p.status == TENON_ERR_NOMEM ? tenon_fail_nomem(err) : p.status;
}
