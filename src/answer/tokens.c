#include "answer/tokens.h"

#include <strings.h>

#include "answer/key_meaning.h"
#include "base/ascii.h"
#include "json/reader.h"

static void offer(tenon_marker *best, tenon_str text, const char *spelling, tenon_marker marker)
{
    marker.len = strlen(spelling);
    marker.may_continue = best->may_continue;
    if (text.len < marker.len)
        best->may_continue |= text.len == 0 || memcmp(text.ptr, spelling, text.len) == 0;
    else if (marker.len > best->len && memcmp(text.ptr, spelling, marker.len) == 0)
        *best = marker;
}

tenon_marker tenon_marker_at(const tenon_signals *signals, tenon_str text)
{
    tenon_marker best = {0};
    /* These come first: a marker that is also a control token ends answers as well as reasoning, so
     * alone it says nothing about the text before it. */
    for (size_t i = 0; i < tenon_json_count(&signals->control_tokens); i++)
        offer(&best, text, signals->control_tokens.items[i].text,
              (tenon_marker){.kind = TENON_TEXT_CONTROL});
    for (size_t i = 0; i < signals->reasoning_markers.count; i++) {
        const tenon_reasoning_marker *pair = &signals->reasoning_markers.items[i];
        offer(&best, text, pair->open,
              (tenon_marker){.kind = TENON_TEXT_REASONING, .close = pair->close});
        offer(&best, text, pair->close, (tenon_marker){.kind = TENON_TEXT_REASONING_END});
    }
    return best;
}

void tenon_tokenizer_init(tenon_tokenizer *tokenizer, tenon_str text, const tenon_signals *signals,
                          const tenon_limits *limits)
{
    *tokenizer = (tenon_tokenizer){.text = text, .signals = signals, .limits = limits};
    for (size_t i = 0; i < tenon_json_count(&signals->control_tokens); i++)
        tokenizer->starts_marker[(unsigned char)*signals->control_tokens.items[i].text] = true;
    for (size_t i = 0; i < signals->reasoning_markers.count; i++) {
        tokenizer->starts_marker[(unsigned char)*signals->reasoning_markers.items[i].open] = true;
        tokenizer->starts_marker[(unsigned char)*signals->reasoning_markers.items[i].close] = true;
    }
}

static tenon_marker marker_at(const tenon_tokenizer *tokenizer, tenon_str text, size_t at)
{
    if (at == text.len || !tokenizer->starts_marker[(unsigned char)text.ptr[at]])
        return (tenon_marker){0};
    return tenon_marker_at(tokenizer->signals, tenon_str_skip(text, at));
}

bool tenon_tokenizer_seek_reasoning_end(const tenon_tokenizer *tokenizer, tenon_text_cursor *cursor)
{
    for (; cursor->at < tokenizer->text.len; cursor->at++) {
        tenon_marker marker = marker_at(tokenizer, tokenizer->text, cursor->at);
        if (marker.len > 0 && marker.kind != TENON_TEXT_CONTROL)
            return marker.kind == TENON_TEXT_REASONING_END;
    }
    return false;
}

tenon_str tenon_skip_spaces(tenon_str text)
{
    while (text.len > 0 && tenon_ascii_is_in(text.ptr[0], " \t\r"))
        text = tenon_str_skip(text, 1);
    return text;
}

static tenon_text_token token_of(tenon_text_token_kind kind, tenon_str rest, size_t len)
{
    return (tenon_text_token){.kind = kind, .text = {rest.ptr, len}};
}

static tenon_text_token value_token(tenon_str rest, const tenon_lenient_value *read)
{
    return (tenon_text_token){TENON_TEXT_VALUE, {rest.ptr, read->len}, read->value, read->slips};
}

static tenon_text_token read_marker(tenon_str rest, const tenon_marker *marker)
{
    if (marker->kind != TENON_TEXT_REASONING)
        return token_of(marker->kind, rest, marker->len);
    tenon_str close = tenon_str_of(marker->close);
    const char *end = tenon_str_find(tenon_str_skip(rest, marker->len), close);
    if (!end)
        return token_of(TENON_TEXT_REASONING_UNCLOSED, rest, rest.len);
    return token_of(TENON_TEXT_REASONING, rest, (size_t)(end - rest.ptr) + close.len);
}

/* A label is a word that ends the fence's line. On a line that goes on, only "json" is one. */
static size_t label_length(const tenon_signals *signals, tenon_str rest)
{
    tenon_str label = tenon_skip_spaces(rest);
    size_t len = 0;
    while (len < label.len && (tenon_ascii_is_letter(label.ptr[len]) ||
                               (len > 0 && tenon_ascii_is_digit(label.ptr[len]))))
        len++;
    bool ends_line = tenon_str_starts_with(tenon_skip_spaces(tenon_str_skip(label, len)), "\n");
    bool is_json = len == 4 && strncasecmp(label.ptr, "json", len) == 0;
    tenon_lenient_value literal;
    tenon_str word = {label.ptr, len};
    if (!is_json && (!ends_line || tenon_lenient_literal(&literal, word) ||
                     tenon_key_meaning_of(signals, NULL, word) == TENON_KEY_MEANINGFUL))
        return 0;
    return rest.len - label.len + len;
}

static tenon_text_token read_fence(const tenon_signals *signals, tenon_text_cursor *cursor,
                                   tenon_str rest)
{
    size_t len = 1;
    while (len < rest.len && rest.ptr[len] == rest.ptr[0])
        len++;
    /* One or two backticks mark code within a line. */
    if (len < 3)
        return token_of(rest.ptr[0] == '`' ? TENON_TEXT_FENCE : TENON_TEXT_MARK, rest, len);
    cursor->in_fence = !cursor->in_fence;
    if (cursor->in_fence)
        len += label_length(signals, tenon_str_skip(rest, len));
    return token_of(TENON_TEXT_FENCE, rest, len);
}

/* The length of an aside such as [see note] or {name}; 0 when it may be broken JSON. */
static size_t aside_length(tenon_str rest)
{
    char close = rest.ptr[0] == '{' ? '}' : ']';
    if (rest.len < 2 || !(tenon_ascii_is_letter(rest.ptr[1]) || rest.ptr[1] == '^' ||
                          (unsigned char)rest.ptr[1] > 127))
        return 0;
    for (size_t at = 1; at < rest.len; at++) {
        char c = rest.ptr[at];
        if (c == close)
            return at + 1;
        if (tenon_ascii_is_in(c, "{}[]\",=\n") || (c == ':' && close == '}'))
            return 0;
    }
    return 0;
}

void tenon_reword_at_fence(tenon_error *syntax, tenon_str text)
{
    size_t offset = syntax->offset;
    if (syntax->status == TENON_ERR_SYNTAX && offset < text.len &&
        tenon_ascii_is_in(text.ptr[offset], "`~"))
        tenon_error_set_at(syntax, TENON_ERR_SYNTAX, NULL, offset,
                           "the value ends before its closing bracket");
}

static tenon_text_token read_container(tenon_tokenizer *tokenizer, tenon_str rest)
{
    tenon_lenient_value read;
    size_t aside = aside_length(rest);
    if (tenon_lenient_read(&read, &tokenizer->scratch, aside ? (tenon_str){rest.ptr, aside} : rest,
                           tokenizer->limits, aside ? NULL : &tokenizer->error) == TENON_OK)
        return value_token(rest, &read);
    if (aside)
        return token_of(TENON_TEXT_WORD, rest, aside);
    tenon_reword_at_fence(&tokenizer->error, rest);
    /* A fault that is not one of syntax has no place, and nothing after it can be trusted. */
    bool has_place = tokenizer->error.status == TENON_ERR_SYNTAX;
    return token_of(TENON_TEXT_BROKEN, rest, has_place ? tokenizer->error.offset : rest.len);
}

/* Quotation marks in prose need not pair up. So that a false pair cannot hide a value or a marker,
 * text with one of those in it counts as a string only if it has its lines to itself. */
static tenon_text_token read_quoted(tenon_tokenizer *tokenizer, const tenon_text_cursor *cursor,
                                    tenon_str rest)
{
    tenon_lenient_value read;
    if (tenon_lenient_read(&read, &tokenizer->scratch, rest, tokenizer->limits, NULL) != TENON_OK)
        return token_of(TENON_TEXT_MARK, rest, 1);
    tenon_str after = tenon_skip_spaces(tenon_str_skip(rest, read.len));
    bool stands_alone =
        !cursor->after_word && (after.len == 0 || tenon_ascii_is_in(after.ptr[0], "\n`~") ||
                                after.ptr[0] == rest.ptr[0] || marker_at(tokenizer, after, 0).len);
    for (size_t at = 0; !stands_alone && at < read.len; at++) {
        if (tenon_ascii_is_in(rest.ptr[at], "{}[]\n") || marker_at(tokenizer, rest, at).len > 0)
            return token_of(TENON_TEXT_MARK, rest, 1);
    }
    return value_token(rest, &read);
}

static bool is_word_byte(char c)
{
    return tenon_ascii_is_letter(c) || tenon_ascii_is_digit(c) || c == '_' ||
           (unsigned char)c > 127;
}

static tenon_text_token read_word(tenon_tokenizer *tokenizer, tenon_str rest)
{
    size_t len = 1;
    bool has_letter = !tenon_ascii_is_digit(rest.ptr[0]) && rest.ptr[0] != '-';
    for (; len < rest.len && marker_at(tokenizer, rest, len).len == 0; len++) {
        char c = rest.ptr[len];
        bool joins =
            tenon_ascii_is_in(c, ".-+'") && len + 1 < rest.len && is_word_byte(rest.ptr[len + 1]);
        if (!joins && !is_word_byte(c))
            break;
        has_letter |= !joins && !tenon_ascii_is_digit(c);
    }
    tenon_str word = {rest.ptr, len};
    tenon_lenient_value read = {.len = len};
    bool may_be_number = tenon_ascii_is_digit(word.ptr[0]) || word.ptr[0] == '-';
    if (may_be_number ? tenon_json_read(&read.value, &tokenizer->scratch, word, tokenizer->limits,
                                        NULL) == TENON_OK
                      : tenon_lenient_literal(&read, word))
        return value_token(rest, &read);
    return token_of(has_letter ? TENON_TEXT_WORD : TENON_TEXT_MARK, rest, len);
}

static tenon_text_token read_token(tenon_tokenizer *tokenizer, tenon_text_cursor *cursor,
                                   tenon_str rest)
{
    if (rest.len == 0)
        return token_of(TENON_TEXT_END, rest, 0);
    char c = rest.ptr[0];
    char next = (char)(rest.len > 1 ? rest.ptr[1] : 0);
    tenon_marker marker = marker_at(tokenizer, rest, 0);
    if (marker.len > 0)
        return read_marker(rest, &marker);
    if (c == '\n')
        return token_of(TENON_TEXT_LINE_BREAK, rest, 1);
    if (c == '`' || c == '~')
        return read_fence(tokenizer->signals, cursor, rest);
    if (c == '{' || c == '[')
        return read_container(tokenizer, rest);
    if (c == '"' || c == '\'')
        return read_quoted(tokenizer, cursor, rest);
    if (is_word_byte(c) || (c == '-' && tenon_ascii_is_digit(next)))
        return read_word(tokenizer, rest);
    return token_of(TENON_TEXT_MARK, rest, c == '\\' && tenon_ascii_is_in(next, "\"'") ? 2 : 1);
}

tenon_text_token tenon_tokenizer_next(tenon_tokenizer *tokenizer, tenon_text_cursor *cursor)
{
    tenon_arena_reset(&tokenizer->scratch);
    tenon_str rest = tenon_skip_spaces(tenon_str_skip(tokenizer->text, cursor->at));
    tenon_text_token token = read_token(tokenizer, cursor, rest);
    tokenizer->out_of_memory |= tokenizer->scratch.failed;
    cursor->at = tokenizer->text.len - rest.len + token.text.len;
    cursor->after_word =
        !tenon_ends_line(token.kind) && (cursor->after_word || token.kind == TENON_TEXT_WORD);
    return token;
}
