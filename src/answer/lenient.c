#include "answer/lenient.h"

#include "base/ascii.h"
#include "json/reader.h"

enum {
    CONTEXT_BYTES = 32 /* enough of what follows a fault for the reader to describe it */
};

/* How JSON spells the word, or NULL. */
static const char *spelling_of(tenon_str word)
{
    if (tenon_str_is(word, "null") || tenon_str_is(word, "None"))
        return "null";
    if (tenon_str_is_in_any_case(word, "true"))
        return "true";
    return tenon_str_is_in_any_case(word, "false") ? "false" : NULL;
}

bool tenon_lenient_literal(tenon_lenient_value *out, tenon_str word)
{
    const char *spelling = spelling_of(word);
    if (spelling)
        *out = (tenon_lenient_value){
            .value = *spelling == 'n' ? tenon_json_null() : tenon_json_boolean(*spelling == 't'),
            .len = word.len,
            .slips = tenon_str_is(word, spelling) ? 0 : TENON_SLIP_LITERAL,
        };
    return spelling != NULL;
}

static void end_word(tenon_lenient *state, tenon_buf *out)
{
    tenon_str word = {state->word, state->word_len};
    const char *spelling = spelling_of(word);
    tenon_buf_add(out, spelling ? tenon_str_of(spelling) : word);
    if (spelling && !tenon_str_is(word, spelling))
        state->slips |= TENON_SLIP_LITERAL;
    state->failed = !spelling;
    state->word_len = 0;
}

static void take_escaped(tenon_lenient *state, tenon_buf *out, char c)
{
    state->escaped = false;
    if (state->quote == '\'' && c == '\'') {
        tenon_buf_putc(out, c);
        return;
    }
    tenon_buf_putc(out, '\\');
    /* Python keeps the backslash of \/ and JSON drops it, so the reader is given a bad escape. */
    tenon_buf_putc(out, (char)(state->quote == '\'' && c == '/' ? '?' : c));
}

static void take_in_string(tenon_lenient *state, tenon_buf *out, char c)
{
    if (state->escaped) {
        take_escaped(state, out, c);
    } else if (c == '\\') {
        state->escaped = true;
    } else if (c == state->quote) {
        tenon_buf_putc(out, '"');
        state->quote = 0;
        state->closed = state->depth == 0;
    } else if (c == '"') {
        tenon_buf_puts(out, "\\\"");
    } else if (c == '\n' || c == '\r' || c == '\t') {
        tenon_buf_puts(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
        state->slips |= TENON_SLIP_RAW_WHITESPACE;
    } else {
        tenon_buf_putc(out, c);
    }
}

static void take_outside_string(tenon_lenient *state, tenon_buf *out, char c)
{
    bool closes = c == '}' || c == ']';
    state->in_number =
        tenon_ascii_is_digit(c) || (state->in_number && tenon_ascii_is_in(c, ".eE+-"));
    if (tenon_ascii_is_in(c, " \t\r\n")) {
        tenon_buf_putc(out, c);
        return;
    }
    if (state->holds_comma && closes)
        state->slips |= TENON_SLIP_TRAILING_COMMA;
    else if (state->holds_comma)
        tenon_buf_putc(out, ',');
    state->holds_comma = c == ',' && state->after_value;
    state->after_value = !tenon_ascii_is_in(c, "{[,:");
    if (state->holds_comma) {
        tenon_buf_putc(out, ' '); /* which ends a number */
    } else if (c == '"' || c == '\'') {
        state->quote = c;
        state->slips |= c == '\'' ? TENON_SLIP_SINGLE_QUOTES : 0;
        tenon_buf_putc(out, '"');
    } else if (tenon_ascii_is_letter(c) && !state->in_number) {
        state->word[state->word_len++] = c;
    } else {
        tenon_buf_putc(out, c);
        state->depth += c == '{' || c == '[';
        state->closed = closes && --state->depth == 0;
    }
}

size_t tenon_lenient_feed(tenon_lenient *state, tenon_buf *out, tenon_str piece)
{
    size_t at = 0;
    for (; at < piece.len && !state->closed && !state->failed; at++) {
        char c = piece.ptr[at];
        if (state->word_len > 0 &&
            (!tenon_ascii_is_letter(c) || state->word_len == sizeof state->word))
            end_word(state, out);
        if (state->failed)
            break;
        if (state->quote)
            take_in_string(state, out, c);
        else
            take_outside_string(state, out, c);
    }
    return at;
}

/* The offset in `text` of the byte that was rewritten to `offset`. */
static size_t source_offset(tenon_buf *json, tenon_str text, size_t offset)
{
    tenon_lenient state = {0};
    size_t at = 0;
    size_t before = 0;
    tenon_buf_truncate(json, 0);
    while (json->len <= offset && at < text.len && !state.closed && !state.failed) {
        before = json->len;
        at += tenon_lenient_feed(&state, json, (tenon_str){text.ptr + at, 1});
    }
    size_t past = json->len > offset ? json->len - offset : 0;
    /* A word comes out at once when it has ended; any other byte comes out as itself. */
    return at - (past > 1 && !state.failed && before == offset ? 1 : past < at ? past : at);
}

tenon_status tenon_lenient_read(tenon_lenient_value *out, tenon_arena *arena, tenon_str text,
                                const tenon_limits *limits, tenon_error *err)
{
    tenon_lenient state = {0};
    tenon_buf json = TENON_BUF_INIT;
    out->len = tenon_lenient_feed(&state, &json, text);
    out->slips = state.slips;
    if (!state.closed) {
        tenon_buf_add(&json, (tenon_str){state.word, state.word_len});
        tenon_buf_add(&json, tenon_str_clip(tenon_str_skip(text, out->len), CONTEXT_BYTES));
    }
    arena->failed |= json.status != TENON_OK;
    tenon_status status = tenon_json_read(&out->value, arena, tenon_buf_str(&json), limits, err);
    arena->failed |= status == TENON_ERR_NOMEM;
    if (status != TENON_OK && err)
        err->offset = status == TENON_ERR_SYNTAX ? source_offset(&json, text, err->offset) : 0;
    tenon_buf_release(&json);
    return status;
}

bool tenon_decode_string(tenon_json *out, tenon_arena *arena, const tenon_json *string,
                         const tenon_limits *limits)
{
    tenon_str text = tenon_json_text(string);
    tenon_str trimmed = tenon_str_trim(text);
    tenon_lenient_value read;
    if (string->type != TENON_JSON_STRING || trimmed.len == 0)
        return false;
    if (tenon_lenient_literal(&read, text)) {
        *out = read.value;
        return out->type == TENON_JSON_BOOLEAN;
    }
    if (!tenon_ascii_is_in(trimmed.ptr[0], "{["))
        return tenon_json_read(out, arena, text, limits, NULL) == TENON_OK &&
               out->type == TENON_JSON_NUMBER && out->len == text.len;
    if (tenon_lenient_read(&read, arena, trimmed, limits, NULL) != TENON_OK)
        return false;
    *out = read.value;
    return read.len == trimmed.len;
}
