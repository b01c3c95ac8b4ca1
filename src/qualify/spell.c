#include "qualify/spell.h"

#include <stdlib.h>

#include <utf8proc.h>

enum {
    DEEPEST_GROUP = 32,
    MOST_STEPS = 1 << 18,
};

typedef struct speller {
    tenon_buf *out;
    tenon_random *rng;
    size_t stretch;
    size_t steps;
} speller;

/* Tried in turn against a negated class. */
static const char candidates[] = "aZ7_-. /:@#";

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

static size_t span_until(tenon_str text, size_t from, char last)
{
    const char *end = from < text.len ? memchr(text.ptr + from, last, text.len - from) : NULL;
    return end ? (size_t)(end - text.ptr) + 1 : text.len;
}

static size_t character_length(tenon_str text)
{
    size_t len = 1;
    while (len < text.len && (text.ptr[len] & 0xC0) == 0x80)
        len++;
    return len;
}

/* Of the character or the escape that `text` starts with. */
static size_t unit_length(tenon_str text)
{
    if (text.ptr[0] != '\\' || text.len < 2)
        return character_length(text);
    char kind = text.ptr[1];
    if (is_one_of(kind, "pPu") && text.len > 2 && text.ptr[2] == '{')
        return span_until(text, 2, '}');
    size_t len = kind == 'u' ? 6 : kind == 'x' ? 4 : 1 + character_length(tenon_str_skip(text, 1));
    return len < text.len ? len : text.len;
}

/* Of a unit, a class or a group. */
static size_t atom_length(tenon_str text)
{
    size_t at = 0;
    size_t depth = 0;
    bool in_class = false;
    do {
        char c = text.ptr[at];
        if (in_class || c == '[')
            in_class = c != ']';
        else if (c == '(')
            depth++;
        else if (c == ')' && depth > 0)
            depth--;
        at += unit_length(tenon_str_skip(text, at));
    } while (at < text.len && (in_class || depth > 0));
    return at;
}

static int32_t hex_value(tenon_str digits)
{
    char text[8] = {0};
    memcpy(text, digits.ptr, digits.len < 6 ? digits.len : 6);
    return (int32_t)strtol(text, NULL, 16);
}

/* A code point that the unit matches. */
static int32_t unit_value(tenon_str unit)
{
    static const char escapes[] = "dDwWsSPnrtfv";
    static const char values[] = "1aa- a-\n\r\t\f\v";
    if (unit.ptr[0] == '\\' && unit.len > 1) {
        char kind = unit.ptr[1];
        if (is_one_of(kind, escapes))
            return values[strchr(escapes, kind) - escapes];
        if (kind == 'p')
            return tenon_str_find(unit, TENON_STR("Lu"))   ? 'A'
                   : tenon_str_find(unit, TENON_STR("{N")) ? '1'
                                                           : 'a';
        if (is_one_of(kind, "ux"))
            return hex_value(tenon_str_skip(unit, unit.len > 2 && unit.ptr[2] == '{' ? 3 : 2));
        unit = tenon_str_skip(unit, 1);
    }
    int32_t value = '?';
    utf8proc_iterate((const uint8_t *)unit.ptr, (utf8proc_ssize_t)unit.len, &value);
    return value;
}

static void add_character(speller *state, int32_t value)
{
    uint8_t bytes[4];
    size_t len = (size_t)utf8proc_encode_char(utf8proc_codepoint_valid(value) ? value : '?', bytes);
    tenon_buf_add(state->out, (tenon_str){(const char *)bytes, len});
}

static int32_t take_unit(tenon_str *text)
{
    tenon_str unit = {text->ptr, unit_length(*text)};
    *text = tenon_str_skip(*text, unit.len);
    return unit_value(unit);
}

static void spell_class(speller *state, tenon_str members)
{
    if (tenon_str_starts_with(members, "^")) {
        add_character(state, candidates[tenon_random_below(state->rng, sizeof candidates - 1)]);
        return;
    }
    int32_t chosen = '?';
    for (size_t seen = 1; members.len > 0; seen++) {
        int32_t value = take_unit(&members);
        if (members.len > 1 && members.ptr[0] == '-') {
            members = tenon_str_skip(members, 1);
            int32_t last = take_unit(&members);
            if (last > value)
                value += (int32_t)tenon_random_below(state->rng, (size_t)(last - value) + 1);
        }
        if (tenon_random_below(state->rng, seen) == 0)
            chosen = value;
    }
    add_character(state, chosen);
}

static void spell_choice(speller *state, tenon_str pattern, size_t depth);

static void spell_group(speller *state, tenon_str inside, size_t depth)
{
    static const char *const lookarounds[] = {"?=", "?!", "?<=", "?<!"};
    for (size_t i = 0; i < TENON_COUNT(lookarounds); i++) {
        if (tenon_str_starts_with(inside, lookarounds[i]))
            return;
    }
    if (tenon_str_starts_with(inside, "?"))
        inside = tenon_str_skip(
            inside, span_until(inside, 0, tenon_str_starts_with(inside, "?<") ? '>' : ':'));
    if (depth < DEEPEST_GROUP)
        spell_choice(state, inside, depth + 1);
}

static void spell_atom(speller *state, tenon_str atom, size_t depth)
{
    tenon_str inside = {atom.ptr + 1, atom.len > 1 ? atom.len - 2 : 0};
    bool takes_no_room = is_one_of(atom.ptr[0], "^$") ||
                         (atom.ptr[0] == '\\' && atom.len > 1 && is_one_of(atom.ptr[1], "bB"));
    if (atom.ptr[0] == '(')
        spell_group(state, inside, depth);
    else if (atom.ptr[0] == '[')
        spell_class(state, inside);
    else if (!takes_no_room)
        add_character(state, atom.ptr[0] == '.' ? 'a' : unit_value(atom));
}

static size_t take_number(tenon_str *text, size_t absent)
{
    size_t value = 0;
    size_t len = 0;
    for (; len < text->len && is_one_of(text->ptr[len], "0123456789"); len++)
        value = value < MOST_STEPS ? value * 10 + (size_t)(text->ptr[len] - '0') : value;
    *text = tenon_str_skip(*text, len);
    return len > 0 ? value : absent;
}

/* How often to repeat an atom, by the quantifier that `*rest` may start with. */
static size_t take_count(speller *state, tenon_str *rest)
{
    if (rest->len == 0 || !is_one_of(rest->ptr[0], "*+?{"))
        return 1;
    char kind = rest->ptr[0];
    size_t least = kind == '+';
    size_t most = kind == '?' ? 1 : SIZE_MAX;
    tenon_str after = tenon_str_skip(*rest, 1);
    if (kind == '{') {
        least = most = take_number(&after, SIZE_MAX);
        if (tenon_str_starts_with(after, ",")) {
            after = tenon_str_skip(after, 1);
            most = take_number(&after, SIZE_MAX);
        }
        if (least == SIZE_MAX || most < least || !tenon_str_starts_with(after, "}"))
            return 1;
        after = tenon_str_skip(after, 1);
    }
    *rest = tenon_str_skip(after, tenon_str_starts_with(after, "?"));
    size_t room = most - least < state->stretch ? most - least : state->stretch;
    return least + tenon_random_below(state->rng, room + 1);
}

static void spell_choice(speller *state, tenon_str pattern, size_t depth)
{
    tenon_str chosen = pattern;
    size_t seen = 1;
    for (tenon_str rest = pattern; rest.len > 0;) {
        bool divides = rest.ptr[0] == '|';
        rest = tenon_str_skip(rest, atom_length(rest));
        if (divides && tenon_random_below(state->rng, ++seen) == 0)
            chosen = rest;
    }
    state->steps += pattern.len;
    while (chosen.len > 0 && chosen.ptr[0] != '|') {
        tenon_str atom = {chosen.ptr, atom_length(chosen)};
        chosen = tenon_str_skip(chosen, atom.len);
        for (size_t count = take_count(state, &chosen); count > 0 && state->steps < MOST_STEPS;
             count--) {
            state->steps += atom.len;
            spell_atom(state, atom, depth);
        }
    }
}

void tenon_spell(tenon_buf *out, tenon_str pattern, size_t stretch, tenon_random *rng)
{
    spell_choice(&(speller){.out = out, .rng = rng, .stretch = stretch}, pattern, 0);
}
