#include "score/scalar.h"

#include <math.h>
#include <openssl/bn.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "json/decimal.h"
#include "json/number.h"
#include "json/reader.h"

enum {
    /* Numbers whose digits span more places than this are compared as doubles. */
    MOST_EXACT_DIGITS = 1000,
    END_OF_TEXT = -1,
};

static bool is_space(int32_t c)
{
    if (c < 0x80)
        return c == ' ' || (c >= '\t' && c <= '\r');
    utf8proc_category_t category = utf8proc_category(c);
    return c == 0x85 || category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
           category == UTF8PROC_CATEGORY_ZP;
}

/* The size of the character at the start of `text`, which is not empty. */
static size_t peek(int32_t *c, tenon_str text)
{
    *c = (unsigned char)text.ptr[0];
    if (*c < 0x80)
        return 1;
    utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text.ptr, (utf8proc_ssize_t)text.len, c);
    return size > 0 ? (size_t)size : 1;
}

static void skip_spaces(tenon_str *text)
{
    int32_t c;
    for (size_t size; text->len > 0 && (size = peek(&c, *text), is_space(c));)
        *text = tenon_str_skip(*text, size);
}

/* A run of spaces is one space, or nothing at the end. ASCII letters are put in lower case. */
static int32_t take_character(tenon_str *text)
{
    int32_t c = END_OF_TEXT;
    if (text->len > 0)
        *text = tenon_str_skip(*text, peek(&c, *text));
    if (!is_space(c))
        return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
    skip_spaces(text);
    return text->len > 0 ? ' ' : END_OF_TEXT;
}

/* `*is_certain` is false if the first difference may be one of case or Unicode form alone. */
static bool same_characters(bool *is_certain, tenon_str a, tenon_str b)
{
    int32_t left;
    int32_t right;
    skip_spaces(&a);
    skip_spaces(&b);
    do {
        left = take_character(&a);
        right = take_character(&b);
    } while (left == right && left != END_OF_TEXT);
    *is_certain = left < 0x80 && right < 0x80;
    return left == right;
}

static bool same_text(tenon_scorer *scorer, tenon_str a, tenon_str b)
{
    bool is_certain;
    bool same = same_characters(&is_certain, a, b);
    if (same || is_certain)
        return same;
    const tenon_str texts[] = {a, b};
    uint8_t *folded[2] = {NULL, NULL};
    tenon_str results[2];
    for (size_t i = 0; i < 2; i++) {
        utf8proc_ssize_t len =
            utf8proc_map((const uint8_t *)texts[i].ptr, (utf8proc_ssize_t)texts[i].len, &folded[i],
                         UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD);
        scorer->arena->failed |= len == UTF8PROC_ERROR_NOMEM;
        results[i] = len >= 0 ? (tenon_str){(const char *)folded[i], (size_t)len} : texts[i];
    }
    same = same_characters(&is_certain, results[0], results[1]);
    free(folded[0]);
    free(folded[1]);
    return same;
}

static bool is_roughly_within(const tenon_json *const *numbers)
{
    double values[3] = {0};
    for (size_t i = 0; i < TENON_COUNT(values); i++)
        tenon_json_to_double(&values[i], numbers[i]);
    return fabs(values[0] - values[1]) <= values[2];
}

/* In doubles, 10.01 would not be within 0.01 of 10.02. So all three are scaled to integers. */
static bool is_within(tenon_scorer *scorer, const tenon_json *a, const tenon_json *b,
                      const tenon_json *tolerance)
{
    const tenon_json *const numbers[] = {a, b, tolerance};
    tenon_decimal decimals[3];
    int64_t lowest = 0;
    int64_t highest = 0;
    for (size_t i = 0; i < TENON_COUNT(numbers); i++) {
        decimals[i] = tenon_decimal_parse(tenon_json_text(numbers[i]));
        int64_t power = tenon_decimal_power(&decimals[i]);
        int64_t top = power + (int64_t)decimals[i].count;
        lowest = power < lowest ? power : lowest;
        highest = top > highest ? top : highest;
    }
    if (highest - lowest > MOST_EXACT_DIGITS)
        return is_roughly_within(numbers);
    BIGNUM *scaled[] = {BN_new(), BN_new(), BN_new()};
    bool ok = true;
    for (size_t i = 0; i < TENON_COUNT(scaled); i++)
        ok = ok && scaled[i] &&
             tenon_decimal_to_bignum(scaled[i], &decimals[i],
                                     (size_t)(tenon_decimal_power(&decimals[i]) - lowest));
    ok = ok && BN_sub(scaled[0], scaled[0], scaled[1]);
    bool within = ok && BN_ucmp(scaled[0], scaled[2]) <= 0;
    scorer->arena->failed |= !ok;
    for (size_t i = 0; i < TENON_COUNT(scaled); i++)
        BN_free(scaled[i]);
    return within;
}

static bool numbers_match(tenon_scorer *scorer, const tenon_field *field, const tenon_json *a,
                          const tenon_json *b)
{
    return tenon_number_compare(tenon_json_text(a), tenon_json_text(b)) == 0 ||
           (field->tolerance && is_within(scorer, a, b, field->tolerance));
}

/* Python's Decimal may arrive as a number or as the string of one. */
static bool decimals_match(tenon_scorer *scorer, const tenon_field *field, const tenon_json *a,
                           const tenon_json *b)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json left;
    tenon_json right;
    bool same = tenon_json_read(&left, &arena, tenon_json_text(a), NULL, NULL) == TENON_OK &&
                tenon_json_read(&right, &arena, tenon_json_text(b), NULL, NULL) == TENON_OK &&
                left.type == TENON_JSON_NUMBER && right.type == TENON_JSON_NUMBER &&
                numbers_match(scorer, field, &left, &right);
    scorer->arena->failed |= arena.failed;
    tenon_arena_release(&arena);
    return same;
}

static bool ignores_case(const tenon_field *field)
{
    if (field->match == TENON_MATCH_EXACT || field->match == TENON_MATCH_TEXT)
        return field->match == TENON_MATCH_TEXT;
    return !field->is_choice && !field->has_syntax;
}

bool tenon_scalars_match(tenon_scorer *scorer, const tenon_field *field, const tenon_json *a,
                         const tenon_json *b)
{
    tenon_str left = tenon_json_text(a);
    tenon_str right = tenon_json_text(b);
    if (a->type == b->type && a->len == b->len && tenon_str_equal(left, right))
        return true;
    if (field->is_decimal && decimals_match(scorer, field, a, b))
        return true;
    if (a->type != b->type)
        return false;
    if (a->type == TENON_JSON_NUMBER)
        return numbers_match(scorer, field, a, b);
    return a->type == TENON_JSON_STRING && ignores_case(field) && same_text(scorer, left, right);
}
