#include "evidence/numbers.h"

enum {
    LONGEST_NUMBER = 400, /* in characters; a longer run of digits is only text */
    LONGEST_CURRENCY = 3,
};

typedef tenon_folded_char *cursor;

/* From a digit to just past a digit. */
typedef struct span {
    cursor start;
    cursor end;
} span;

typedef struct reader {
    tenon_arena *arena;
    tenon_written_numbers found;
    bool has_decimal_point; /* some number in the text can be read only that way */
    bool has_decimal_comma;
} reader;

static bool is_digit(const tenon_folded_char *at)
{
    return at->code >= '0' && at->code <= '9';
}

/* Whether `at` is `code`, with no space before it. */
static bool touches(const tenon_folded_char *at, unsigned code)
{
    return at->code == code && !at->gap;
}

static bool is_mark_in_number(const tenon_folded_char *at)
{
    return (touches(at, '.') || touches(at, ',') || touches(at, '\'')) && is_digit(at + 1) &&
           !at[1].gap;
}

static size_t count_digits(const tenon_folded_char *at)
{
    size_t count = 0;
    while (is_digit(at + count) && (count == 0 || !at[count].gap))
        count++;
    return count;
}

/* The digits from `start`, with the marks between them. */
static span span_at(cursor start)
{
    cursor end = start + count_digits(start);
    while (is_mark_in_number(end))
        end += 1 + count_digits(end + 1);
    return (span){start, end};
}

/* Whether the digits can be read with `decimal` as their decimal mark. Any other mark or space must
 * then make groups of three, or of two before the last as in India. */
static bool fits(span digits, unsigned decimal)
{
    size_t size = count_digits(digits.start);
    cursor at = digits.start + size;
    bool grouped = false;
    if (at < digits.end && at->code != decimal && (size > 3 || digits.start->code == '0'))
        return false;
    for (; at < digits.end && at->code != decimal; at += size) {
        bool allows_two = at->code == ',';
        at += !is_digit(at);
        size = count_digits(at);
        grouped = true;
        if (size != 3 && !(size == 2 && allows_two))
            return false;
    }
    return (!grouped || size == 3) &&
           (at == digits.end || at + 1 + count_digits(at + 1) == digits.end);
}

/* Where the currency mark that ends just before `end` starts; `end` if there is none. */
static cursor skip_currency(cursor end)
{
    static const char codes[] = " aed ars aud brl cad chf clp cny cop czk dkk egp eur gbp hkd huf "
                                "idr ils inr jpy kes krw mxn myr ngn nok nzd php pkr pln rmb ron "
                                "rub sar sek sgd thb try twd uah usd vnd zar fr kr rm rp rs r ";
    char word[LONGEST_CURRENCY + 3] = " ";
    cursor symbol = end - (end[-1].kind == TENON_CHAR_CURRENCY);
    cursor start = symbol;
    while (symbol - start < LONGEST_CURRENCY && start[-1].code >= 'a' && start[-1].code <= 'z' &&
           (start == end || !start->gap))
        start--;
    if (start == symbol || start->joined)
        return symbol;
    for (cursor at = start; at < symbol; at++)
        word[1 + at - start] = (char)at->code;
    word[1 + symbol - start] = ' ';
    return symbol < end || strstr(codes, word) ? start : end;
}

typedef struct sign {
    cursor minus; /* or NULL */
    bool may_be_positive;
    bool may_be_negative;
} sign;

/* A dash is a minus only if it touches the number and joins it to nothing, as it would in 10-20. */
static sign sign_of(span number)
{
    cursor start = number.start[-1].code == '-' ? number.start : skip_currency(number.start);
    cursor dash = start - 1;
    if (dash->code != '-') {
        cursor after = number.end + (number.end->kind == TENON_CHAR_CURRENCY);
        bool trailing = touches(number.end, '-') && (number.end[1].gap || !number.end[1].code);
        return (sign){NULL, true, trailing || (dash->code == '(' && after->code == ')')};
    }
    unsigned before = dash[-1].code;
    bool is_free = dash->gap || skip_currency(dash) < dash ||
                   (before < 0x80 && strchr(":=([{,;|'<>~*", (int)before));
    if (is_free && !start->gap)
        return (sign){dash, false, true};
    /* These may be a bullet, or a dash between words. */
    bool doubtful = is_free ? start->gap != TENON_GAP_LINE : dash[-1].kind == TENON_CHAR_UNSPACED;
    return (sign){doubtful ? dash : NULL, true, doubtful};
}

/* As in 2x3.50, and between the date and the time in ISO 8601. */
static bool is_letter_between_numbers(const tenon_folded_char *at)
{
    return (at->code == 'x' || at->code == 't') && (is_digit(at - 1) || !at->joined) &&
           is_digit(at + 1) && (at->code == 'x' || at->joined);
}

/* Letters may touch a number as its currency or its unit. Otherwise they make it part of a code. */
static bool is_part_of_code(span number)
{
    if (number.start + count_digits(number.start) < number.end || !is_digit(number.start))
        return false;
    if (number.start->joined && number.start[-1].kind == TENON_CHAR_LETTER &&
        skip_currency(number.start) == number.start && !is_letter_between_numbers(number.start - 1))
        return true;
    cursor after = number.end;
    while (after->joined && after->kind == TENON_CHAR_LETTER)
        after++;
    return after > number.end && after->joined && !is_letter_between_numbers(number.end);
}

/* Past an exponent such as e-3, if one follows. */
static cursor skip_exponent(cursor end)
{
    if (!touches(end, 'e'))
        return end;
    cursor digits = end + 1 + (touches(end + 1, '-') || touches(end + 1, '+'));
    size_t count = digits->gap ? 0 : count_digits(digits);
    return count > 0 && count <= 3 && !digits[count].joined ? digits + count : end;
}

static void add_number(reader *state, tenon_str value, cursor first, cursor last, bool padded)
{
    tenon_written_number *added = TENON_PUSH(state->arena, &state->found);
    if (added)
        *added = (tenon_written_number){.value = tenon_json_number(state->arena, value),
                                        .first = first->offset,
                                        .last = last->offset,
                                        .padded = padded};
}

/* `number` has its exponent, and its decimal point if it starts with one. */
static void add_reading(reader *state, span number, unsigned decimal)
{
    char text[LONGEST_NUMBER + 2] = "-0";
    size_t len = is_digit(number.start) ? 1 : 2;
    cursor at = number.start;
    if (number.end - number.start > LONGEST_NUMBER)
        return;
    while (at->code == '0' && at + 1 < number.end && is_digit(at + 1))
        at++;
    bool padded = at > number.start;
    for (; at < number.end; at++)
        if (at->code == decimal || (at->code != '.' && at->code != ',' && at->code != '\''))
            text[len++] = (char)(at->code == decimal ? '.' : at->code);
    sign read = sign_of(number);
    if (read.may_be_positive)
        add_number(state, (tenon_str){text + 1, len - 1}, number.start, number.end - 1, padded);
    if (read.may_be_negative)
        add_number(state, (tenon_str){text, len}, read.minus ? read.minus : number.start,
                   number.end - 1, padded);
}

static void mark_separators(span digits, unsigned decimal)
{
    for (cursor at = digits.start; at < digits.end; at++)
        at->separator = !is_digit(at) && at->code != decimal;
}

/* 1,500 and 1.500 fit either mark. The English reading always counts, and the other depends on how
 * the rest of the text writes its decimals. */
static bool may_have_decimal_comma(const reader *state, span digits)
{
    cursor mark = digits.start + count_digits(digits.start);
    if (mark == digits.end || !fits(digits, ','))
        return false;
    return !fits(digits, '.') || state->has_decimal_comma ||
           (mark->code == '.' && !state->has_decimal_point);
}

/* Gives the end of the number, which is past `digits` if it has an exponent. */
static cursor read_number(reader *state, span digits)
{
    bool by_point = fits(digits, '.');
    bool by_comma = may_have_decimal_comma(state, digits);
    span number = {digits.start, by_point || by_comma ? skip_exponent(digits.end) : digits.end};
    cursor point = digits.start - 1;
    if (point->code == '.' && !digits.start->gap &&
        digits.start + count_digits(digits.start) == digits.end &&
        (point->gap || point[-1].kind == TENON_CHAR_CURRENCY || point[-1].code == '-' ||
         point[-1].code == '(' || point[-1].code == '='))
        number.start = point;
    for (cursor at = number.start + 1; at < number.end; at++)
        at->joined = true;
    if ((!by_point && !by_comma) || is_part_of_code(number))
        return number.end;
    if (by_point)
        add_reading(state, number, '.');
    if (by_comma)
        add_reading(state, number, ',');
    mark_separators(digits, by_point ? '.' : ',');
    number.start->joined = false;
    number.end->joined &= number.end->kind != TENON_CHAR_LETTER;
    return number.end;
}

/* Commas that fit no number stand between several, as in a line of CSV. */
static cursor read_numbers_in(reader *state, span digits)
{
    if (fits(digits, '.') || fits(digits, ','))
        return read_number(state, digits);
    cursor start = digits.start;
    for (cursor at = start; at < digits.end; at++) {
        if (at->code == ',' || at->code == '\'') {
            read_number(state, (span){start, at});
            start = at + 1;
        }
    }
    return read_number(state, (span){start, digits.end});
}

/* The digits from `start` with the groups of three that follow them after a space. A group that
 * starts with a zero, as in 10 000, is no number of its own. */
static span spaced_span_at(cursor start, tenon_gap widest)
{
    cursor end = start + count_digits(start);
    while (end - start < LONGEST_NUMBER && end->gap &&
           end->gap <= (end->code == '0' ? TENON_GAP_SPACE : widest) && count_digits(end) == 3)
        end += 3;
    span digits = {start, is_mark_in_number(end) ? span_at(end + 1).end : end};
    return fits(digits, '.') || fits(digits, ',') ? digits : span_at(start);
}

/* An ordinary space may group digits or part two numbers, so both readings count. */
static void read_spaced_number(reader *state, span digits)
{
    for (cursor at = digits.start + 1; at < digits.end; at++)
        at->opens_group = at->gap != TENON_GAP_NONE;
    if (!is_part_of_code((span){digits.start, digits.start + count_digits(digits.start)}))
        add_reading(state, digits, digits.end[-4].code != ',' && fits(digits, '.') ? '.' : ',');
}

static void find_conventions(reader *state, const tenon_folded *text)
{
    for (cursor at = text->chars; at < text->chars + text->count; at++) {
        if (!is_digit(at))
            continue;
        span digits = span_at(at);
        state->has_decimal_point |= fits(digits, '.') && !fits(digits, ',');
        state->has_decimal_comma |= fits(digits, ',') && !fits(digits, '.');
        at = digits.end - 1;
    }
}

tenon_written_numbers tenon_read_numbers(tenon_arena *arena, const tenon_folded *text)
{
    reader state = {.arena = arena};
    if (text->count == 0)
        return state.found;
    find_conventions(&state, text);
    for (cursor at = text->chars; at < text->chars + text->count; at++) {
        if (!is_digit(at))
            continue;
        span digits = spaced_span_at(at, TENON_GAP_NARROW);
        span spaced = at->opens_group ? digits : spaced_span_at(at, TENON_GAP_SPACE);
        if (spaced.end > span_at(at).end)
            read_spaced_number(&state, spaced);
        at = read_numbers_in(&state, digits) - 1;
    }
    return state.found;
}
