/* Only what is known to be safe gets through. For every dialect that means no lookaround, no
 * backreference and no word boundary. llama.cpp's converter, which Ollama shares, also needs
 * anchors at both ends and none between, knows no \d or (?:, and lets a dot or a negated class
 * match the quote that ends the JSON string; a pattern that it misreads can kill the server. */
#include "compile/regex.h"

#include "base/buf.h"
#include "schema/regex_token.h"

enum {
    MOST_GROUP_DEPTH = 32
};

typedef struct rewriter {
    tenon_regex_tokenizer tokens;
    tenon_buf out;
    bool grammar;
    size_t largest_repeat;
    bool refused;
} rewriter;

/* What is known of a part of the pattern. */
typedef struct part {
    bool may_be_empty;
    size_t repeat; /* the largest product of nested counts */
} part;

static bool is_one_of(int32_t c, const char *set)
{
    return c > 0 && c < 0x80 && strchr(set, c);
}

/* A character that JSON and a grammar both write as itself. */
static bool is_plain(int32_t c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

/* Whether every engine reads a token's `text` alike, given what it may not hold unescaped. */
static bool is_portable(tenon_str text, const char *reserved)
{
    for (size_t i = 0; i < text.len; i++) {
        bool escaped = text.ptr[i] == '\\' && i + 1 < text.len;
        i += escaped;
        char c = text.ptr[i];
        if (escaped ? !is_one_of(c, "dDwWsStnr^$\\.*+?()[]{}|/-") : !c || is_one_of(c, reserved))
            return false;
    }
    return true;
}

/* False at the end of the class. */
static bool next_member(tenon_regex_token *out, rewriter *in)
{
    *out = tenon_regex_next(&in->tokens);
    /* Other engines read "[" as a nested class. */
    in->refused |= out->kind == TENON_REGEX_END || !is_portable(out->text, "[");
    return !in->refused && out->kind != TENON_REGEX_CLASS_END;
}

static void copy_class(rewriter *in, tenon_str opening)
{
    tenon_buf_add(&in->out, opening);
    for (tenon_regex_token member; next_member(&member, in);)
        tenon_buf_add(&in->out, member.text);
    tenon_buf_putc(&in->out, ']');
}

/* The first and last character of each range that a member covers. NULL if a grammar cannot take
 * them. */
static const char *ranges_of(char range[static 3], const tenon_regex_token *member)
{
    if (member->kind == TENON_REGEX_SET)
        return member->first == 'd' ? "09" : member->first == 'w' ? "09AZaz__" : NULL;
    range[0] = (char)member->first;
    range[1] = (char)member->last;
    range[2] = '\0';
    return is_plain(member->first) && is_plain(member->last) ? range : NULL;
}

/* The members are collected and written afresh, so that none needs an escape. */
static void rewrite_class(rewriter *in)
{
    bool members['~' + 2] = {0};
    for (tenon_regex_token member; next_member(&member, in);) {
        char range[3];
        const char *ranges = ranges_of(range, &member);
        in->refused |= !ranges;
        for (; ranges && *ranges; ranges += 2)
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
static void rewrite_character(rewriter *in, const tenon_regex_token *token)
{
    int32_t c = token->first;
    if (token->kind == TENON_REGEX_SET && is_one_of(c, "dw"))
        tenon_buf_puts(&in->out, c == 'd' ? "[0-9]" : "[0-9A-Z_a-z]");
    else if (token->kind == TENON_REGEX_CHARACTERS && is_plain(c) && !is_one_of(c, "^[]"))
        tenon_buf_printf(&in->out, is_one_of(c, "$.*+?(){}|") ? "[%c]" : "%c", (char)c);
    else
        in->refused = true;
}

static part read_quantifier(rewriter *in, part atom)
{
    tenon_regex_token count;
    if (!tenon_regex_take(&count, &in->tokens, TENON_REGEX_QUANTIFIER))
        return atom;
    /* Laziness does not change what matches. */
    tenon_buf_add(&in->out, (tenon_str){count.text.ptr, count.text.len - count.lazy});
    /* Repeating what may be empty gives a left-recursive grammar. */
    in->refused |= in->grammar && (atom.may_be_empty || count.most == 0);
    size_t most = count.most == SIZE_MAX ? count.least : count.most;
    most = most ? most : 1;
    in->refused |= atom.repeat > in->largest_repeat / most;
    return (part){atom.may_be_empty || !count.least, in->refused ? 1 : atom.repeat * most};
}

static part read_choice(rewriter *in, size_t depth);

static part read_atom(rewriter *in, const tenon_regex_token *token, size_t depth)
{
    part atom = {.repeat = 1};
    if (tenon_str_is(token->text, "(") || tenon_str_is(token->text, "(?:")) {
        in->refused |= depth == MOST_GROUP_DEPTH;
        tenon_buf_add(&in->out, in->grammar ? TENON_STR("(") : token->text);
        atom = read_choice(in, depth + 1);
        tenon_buf_putc(&in->out, ')');
    } else if (token->kind == TENON_REGEX_CLASS) {
        in->refused |= tenon_regex_take(NULL, &in->tokens, TENON_REGEX_CLASS_END) ||
                       (in->grammar && token->negated);
        if (in->grammar)
            rewrite_class(in);
        else
            copy_class(in, token->text);
    } else if (!is_portable(token->text, "(*+?{}")) {
        in->refused = true; /* another kind of group, a second quantifier or a lone brace */
    } else if (in->grammar) {
        rewrite_character(in, token);
    } else {
        tenon_buf_add(&in->out, token->text);
    }
    return atom;
}

/* Reads up to and including the end of the group, or at depth 0 of the pattern. */
static part read_choice(rewriter *in, size_t depth)
{
    part whole = {.repeat = 1};
    size_t start = in->out.len;
    bool may_be_empty = true;
    while (!in->refused) {
        tenon_regex_token token = tenon_regex_next(&in->tokens);
        bool ends = token.kind == TENON_REGEX_END || token.kind == TENON_REGEX_GROUP_END;
        if (!ends && token.kind != TENON_REGEX_BAR) {
            part piece = read_quantifier(in, read_atom(in, &token, depth));
            may_be_empty &= piece.may_be_empty;
            whole.repeat = piece.repeat > whole.repeat ? piece.repeat : whole.repeat;
            continue;
        }
        whole.may_be_empty |= may_be_empty;
        in->refused |= in->grammar && in->out.len == start;
        if (ends) {
            in->refused |= (token.kind == TENON_REGEX_END) != (depth == 0);
            break;
        }
        /* In ^a|b$ each anchor belongs to one side. */
        in->refused |= in->grammar && depth == 0;
        tenon_buf_putc(&in->out, '|');
        start = in->out.len;
        may_be_empty = true;
    }
    return whole;
}

tenon_json tenon_regex_for(tenon_arena *arena, const tenon_dialect *dialect, tenon_str pattern,
                           const tenon_pattern *compiled)
{
    /* A provider would force the model to respell a name in ASCII. */
    if (tenon_pattern_has_unicode_words(compiled))
        return tenon_json_null();
    rewriter in = {.tokens.rest = pattern,
                   .out = TENON_BUF_INIT,
                   .grammar = dialect->grammar_patterns,
                   .largest_repeat = dialect->largest_repeat};
    if (in.grammar) {
        if (!tenon_str_starts_with(pattern, "^") || !tenon_str_ends_with(pattern, "$"))
            return tenon_json_null();
        in.tokens.rest = (tenon_str){pattern.ptr + 1, pattern.len - 2};
        tenon_buf_putc(&in.out, '^');
    }
    read_choice(&in, 0);
    tenon_buf_puts(&in.out, in.grammar ? "$" : "");
    tenon_str text = tenon_buf_finish(&in.out, arena);
    return in.refused || in.tokens.flaw ? tenon_json_null() : tenon_json_string(arena, text);
}
