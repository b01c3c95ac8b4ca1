#include "rules/lexer.h"

#include <openssl/crypto.h>
#include <utf8proc.h>

#include "base/buf.h"

#define DIGITS "0123456789"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

typedef struct lexer {
    tenon_arena *arena;
    const char *start;
    const char *at;
    const char *end;
    tenon_error *err;
} lexer;

#define FAIL(l, at, ...)                                                                           \
    tenon_fail_at((l)->err, TENON_ERR_CONTRACT, NULL, (size_t)((at) - (l)->start), __VA_ARGS__)

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

static bool looking_at(const lexer *l, const char *text)
{
    return strncmp(l->at, text, strlen(text)) == 0;
}

static tenon_str take_run(lexer *l, const char *set)
{
    tenon_str run = {l->at, 0};
    for (; is_one_of(*l->at, set); l->at++)
        run.len++;
    return run;
}

static void skip_space(lexer *l)
{
    for (take_run(l, " \t\r\n\f"); looking_at(l, "//"); take_run(l, " \t\r\n\f"))
        l->at += strcspn(l->at, "\n");
}

static tenon_status read_number(tenon_json *out, lexer *l)
{
    const char *start = l->at;
    take_run(l, "0");
    tenon_str number = take_run(l, DIGITS);
    bool has_whole_part = number.len > 0;
    if (l->at[0] == '.' && is_one_of(l->at[1], DIGITS)) {
        l->at++;
        take_run(l, DIGITS);
    }
    bool complete = true;
    if (is_one_of(*l->at, "eE")) {
        l->at += is_one_of(l->at[1], "+-") ? 2 : 1;
        complete = take_run(l, DIGITS).len > 0;
    }
    if (!complete || is_one_of(*l->at, NAME_BYTES))
        return FAIL(l, start, "a malformed number: write it like 12, 0.5 or 1e6");
    number.len = (size_t)(l->at - number.ptr);
    if (!has_whole_part)
        number = tenon_str_of(tenon_arena_printf(l->arena, "0%.*s", TENON_STR_ARG(number)));
    *out = tenon_json_number(l->arena, number);
    return TENON_OK;
}

static tenon_status read_escape(tenon_buf *out, lexer *l)
{
    static const char letters[] = "abfnrtv\\\"'`?";
    static const char meanings[] = "\a\b\f\n\r\t\v\\\"'`?";
    const char *start = l->at;
    char letter = start[1];
    if (is_one_of(letter, letters)) {
        tenon_buf_putc(out, meanings[strchr(letters, letter) - letters]);
        l->at += 2;
        return TENON_OK;
    }
    int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (digits == 0)
        return FAIL(l, start,
                    "an unknown escape: write a backslash as \\\\, or use a raw string, as in "
                    "r'\\d+'");
    uint32_t code_point = 0;
    for (l->at += 2; digits > 0 && is_one_of(*l->at, DIGITS "abcdefABCDEF"); digits--)
        code_point = code_point * 16 + (uint32_t)OPENSSL_hexchar2int((unsigned char)*l->at++);
    if (digits > 0 || code_point > INT32_MAX || !utf8proc_codepoint_valid((int32_t)code_point))
        return FAIL(l, start, "this escape is not the code of a character");
    utf8proc_uint8_t bytes[4];
    size_t len = (size_t)utf8proc_encode_char((int32_t)code_point, bytes);
    tenon_buf_add(out, (tenon_str){(const char *)bytes, len});
    return TENON_OK;
}

static tenon_status read_string(tenon_json *out, lexer *l)
{
    const char *start = l->at;
    bool raw = is_one_of(*l->at, "rR");
    l->at += raw;
    char quote[] = {*l->at, *l->at, *l->at, '\0'};
    if (!looking_at(l, quote))
        quote[1] = '\0';
    l->at += strlen(quote);
    tenon_buf text = TENON_BUF_INIT;
    tenon_status status = TENON_OK;
    while (status == TENON_OK && !looking_at(l, quote)) {
        if (l->at == l->end || (*l->at == '\n' && quote[1] == '\0'))
            status = FAIL(l, start, "this string has no closing quote");
        else if (*l->at == '\\' && !raw)
            status = read_escape(&text, l);
        else
            tenon_buf_putc(&text, *l->at++);
    }
    if (status == TENON_OK)
        l->at += strlen(quote);
    *out = tenon_json_string(l->arena, tenon_buf_finish(&text, l->arena));
    return status;
}

static tenon_status read_symbol(lexer *l)
{
    static const char *const pairs[] = {"==", "!=", "<=", ">=", "&&", "||"};
    static const char *const mistakes[][2] = {
        {"===", "write == to compare"},
        {"!==", "write != to compare"},
        {"/", "rules cannot divide, since that is not exact: multiply the other side instead"},
        {"%", "rules have no remainder: use multipleOf in the schema"},
        {"\u201C", "a curly quote: strings need straight quotes"},
        {"\u201D", "a curly quote: strings need straight quotes"},
        {"\u2018", "a curly quote: strings need straight quotes"},
        {"\u2019", "a curly quote: strings need straight quotes"},
        {"\u00A0", "a no-break space: use an ordinary space"},
    };
    for (size_t i = 0; i < TENON_COUNT(mistakes); i++) {
        if (looking_at(l, mistakes[i][0]))
            return FAIL(l, l->at, "%s", mistakes[i][1]);
    }
    for (size_t i = 0; i < TENON_COUNT(pairs); i++) {
        if (looking_at(l, pairs[i])) {
            l->at += 2;
            return TENON_OK;
        }
    }
    if (is_one_of(*l->at, "=&|"))
        return FAIL(l, l->at, "write %c%c instead of %c", *l->at, *l->at, *l->at);
    if (is_one_of(*l->at, "()[]{}.,:?!<>+-*")) {
        l->at++;
        return TENON_OK;
    }
    utf8proc_int32_t code_point = 0;
    utf8proc_iterate((const utf8proc_uint8_t *)l->at, l->end - l->at, &code_point);
    if (code_point > ' ' && code_point <= '~')
        return FAIL(l, l->at, "unexpected '%c'", *l->at);
    return FAIL(l, l->at, "unexpected U+%04X: write a field with such a name as output[\"name\"]",
                (unsigned)code_point);
}

tenon_status tenon_token_read(tenon_rule_token *out, tenon_arena *arena, tenon_str text,
                              size_t offset, tenon_error *err)
{
    lexer l = {arena, text.ptr, text.ptr + offset, text.ptr + text.len, err};
    skip_space(&l);
    const char *start = l.at;
    tenon_status status = TENON_OK;
    *out = (tenon_rule_token){.kind = TENON_TOKEN_LITERAL};
    if (start == l.end) {
        out->kind = TENON_TOKEN_END;
    } else if (is_one_of(start[*start == '.'], DIGITS)) {
        status = read_number(&out->value, &l);
    } else if (is_one_of(start[is_one_of(*start, "rR")], "\"'")) {
        status = read_string(&out->value, &l);
    } else if (take_run(&l, NAME_BYTES).len > 0) {
        out->kind = TENON_TOKEN_NAME;
    } else {
        out->kind = TENON_TOKEN_SYMBOL;
        status = read_symbol(&l);
    }
    out->text = (tenon_str){start, (size_t)(l.at - start)};
    return status;
}
