/* Only what is known to be safe gets through. For every dialect that means no lookaround, no
 * backreference and no word boundary. llama.cpp's converter, which Ollama shares, also needs
 * anchors at both ends and none between, knows no \d or (?:, and lets a dot or a negated class
 * match the quote that ends the JSON string; a pattern that it misreads can kill the server. */
#include "compile/regex.h"

#include "base/buf.h"

enum {
    MOST_GROUP_DEPTH = 32
};

typedef struct reader {
    tenon_str rest;
    tenon_buf out;
    bool grammar;
    size_t largest_repeat;
    bool refused;
} reader;

/* What a stretch of pattern is like. */
typedef struct stretch {
    bool may_be_empty;
    size_t repeat; /* the largest product of nested counts */
} stretch;

static char peek(const reader *in)
{
    return (char)(in->rest.len ? in->rest.ptr[0] : 0);
}

static char next(reader *in)
{
    char c = peek(in);
    in->refused |= c == 0;
    in->rest = tenon_str_skip(in->rest, in->rest.len ? 1 : 0);
    return c;
}

static bool take(reader *in, const char *text)
{
    bool found = tenon_str_starts_with(in->rest, text);
    if (found)
        in->rest = tenon_str_skip(in->rest, strlen(text));
    return found;
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* A character that JSON and a grammar both write as itself. */
static bool is_plain(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

static void copy_escape(reader *in)
{
    char c = next(in);
    in->refused |= !is_one_of(c, "dDwWsStnr^$\\.*+?()[]{}|/-");
    tenon_buf_printf(&in->out, "\\%c", c);
}

static void copy_class(reader *in)
{
    tenon_buf_putc(&in->out, '[');
    in->refused |= peek(in) == ']' || tenon_str_starts_with(in->rest, "^]");
    while (!in->refused && !take(in, "]")) {
        char c = next(in);
        in->refused |= c == '['; /* other engines read a nested class */
        if (c == '\\')
            copy_escape(in);
        else
            tenon_buf_putc(&in->out, c);
    }
    tenon_buf_putc(&in->out, ']');
}

static char class_character(reader *in)
{
    bool escaped = take(in, "\\");
    char c = next(in);
    in->refused |=
        !is_plain(c) || is_one_of(c, "[]") || (escaped && !is_one_of(c, "^$.*+?(){}|/-"));
    return c;
}

/* The members are collected and written afresh, so that none needs an escape. */
static void rewrite_class(reader *in)
{
    bool members['~' + 2] = {0};
    in->refused |= is_one_of(peek(in), "^]");
    while (!in->refused && !take(in, "]")) {
        const char *ranges = take(in, "\\d") ? "09" : take(in, "\\w") ? "09AZaz__" : NULL;
        char range[3] = {0};
        if (!ranges) {
            range[0] = range[1] = class_character(in);
            if (!tenon_str_starts_with(in->rest, "-]") && take(in, "-"))
                range[1] = class_character(in);
            ranges = range;
        }
        for (; *ranges && !in->refused; ranges += 2)
            for (char c = ranges[0]; c <= ranges[1]; c++)
                members[(unsigned char)c] = true;
    }
    in->refused |= members['"'] || members['\\'] || members['['] || members[']'];
    bool dash = members['-'];
    bool caret = members['^'];
    members['-'] = members['^'] = false;
    tenon_buf_putc(&in->out, '[');
    size_t start = in->out.len;
    for (int c = ' '; c <= '~'; c++) {
        int first = c;
        while (members[first] && members[c + 1])
            c++;
        if (members[first])
            tenon_buf_printf(&in->out, c > first ? "%c-%c" : "%c", first, c);
    }
    in->refused |= caret && in->out.len == start;
    tenon_buf_printf(&in->out, "%s%s]", caret ? "^" : "", dash ? "-" : "");
}

/* Punctuation goes in a class of its own, where the converter cannot misread it. */
static void rewrite_character(reader *in, char c)
{
    if (c == '\\') {
        c = next(in);
        if (c == 'd' || c == 'w') {
            tenon_buf_puts(&in->out, c == 'd' ? "[0-9]" : "[0-9A-Z_a-z]");
            return;
        }
        in->refused |= !is_one_of(c, "$.*+?(){}|/-");
    } else {
        in->refused |= !is_plain(c) || is_one_of(c, ".^$]");
    }
    tenon_buf_printf(&in->out, is_one_of(c, "$.*+?(){}|") ? "[%c]" : "%c", c);
}

static size_t read_count(reader *in)
{
    size_t count = 0;
    in->refused |= !is_one_of(peek(in), "0123456789");
    while (!in->refused && is_one_of(peek(in), "0123456789")) {
        count = count * 10 + (size_t)(next(in) - '0');
        in->refused |= count > 100000;
    }
    return count;
}

static stretch read_quantifier(reader *in, stretch atom)
{
    tenon_str start = in->rest;
    size_t least = 1;
    size_t most = 1;
    if (take(in, "{")) {
        most = least = read_count(in);
        if (take(in, ",") && peek(in) != '}')
            most = read_count(in);
        in->refused |= next(in) != '}' || (in->grammar && tenon_str_starts_with(start, "{0}")) ||
                       (in->grammar && tenon_str_starts_with(start, "{0,0"));
    } else if (is_one_of(peek(in), "*+?")) {
        least = next(in) == '+';
    } else {
        return atom;
    }
    tenon_buf_add(&in->out, (tenon_str){start.ptr, start.len - in->rest.len});
    take(in, "?"); /* laziness does not change what matches */
    /* Repeating what may be empty gives a left-recursive grammar. */
    in->refused |= in->grammar && atom.may_be_empty;
    most = most ? most : 1;
    in->refused |= atom.repeat > in->largest_repeat / most;
    return (stretch){atom.may_be_empty || !least, in->refused ? 1 : atom.repeat * most};
}

static stretch read_choice(reader *in, size_t depth);

static stretch read_atom(reader *in, size_t depth)
{
    stretch atom = {.repeat = 1};
    char c = next(in);
    if (c == '(') {
        bool plain = !take(in, "?:");
        in->refused |= peek(in) == '?' || depth == MOST_GROUP_DEPTH;
        tenon_buf_puts(&in->out, plain || in->grammar ? "(" : "(?:");
        atom = read_choice(in, depth + 1);
        in->refused |= next(in) != ')';
        tenon_buf_putc(&in->out, ')');
    } else if (is_one_of(c, "*+?{}")) {
        in->refused = true;
    } else if (c == '[') {
        (in->grammar ? rewrite_class : copy_class)(in);
    } else if (in->grammar) {
        rewrite_character(in, c);
    } else if (c == '\\') {
        copy_escape(in);
    } else {
        tenon_buf_putc(&in->out, c);
    }
    return atom;
}

static stretch read_choice(reader *in, size_t depth)
{
    stretch whole = {.repeat = 1};
    while (!in->refused) {
        size_t start = in->out.len;
        bool may_be_empty = true;
        while (!in->refused && in->rest.len && !is_one_of(peek(in), "|)")) {
            stretch piece = read_quantifier(in, read_atom(in, depth));
            may_be_empty &= piece.may_be_empty;
            whole.repeat = piece.repeat > whole.repeat ? piece.repeat : whole.repeat;
        }
        whole.may_be_empty |= may_be_empty;
        in->refused |= in->grammar && in->out.len == start;
        if (!take(in, "|"))
            break;
        /* In ^a|b$ each anchor belongs to one side. */
        in->refused |= in->grammar && depth == 0;
        tenon_buf_putc(&in->out, '|');
    }
    return whole;
}

tenon_json tenon_regex_for(tenon_arena *arena, const tenon_dialect *dialect, tenon_str pattern)
{
    reader in = {.rest = pattern,
                 .out = TENON_BUF_INIT,
                 .grammar = dialect->grammar_patterns,
                 .largest_repeat = dialect->largest_repeat};
    if (in.grammar) {
        if (!take(&in, "^") || !tenon_str_ends_with(in.rest, "$"))
            return tenon_json_null();
        in.rest.len--;
        tenon_buf_putc(&in.out, '^');
    }
    read_choice(&in, 0);
    tenon_buf_puts(&in.out, in.grammar ? "$" : "");
    tenon_str text = tenon_buf_finish(&in.out, arena);
    return in.refused || in.rest.len ? tenon_json_null() : tenon_json_string(arena, text);
}
