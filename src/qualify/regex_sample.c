#include "qualify/regex_sample.h"

#include <utf8proc.h>

#include "schema/regex_token.h"

enum {
    DEEPEST_GROUP = 32,
    MOST_STEPS = 1 << 18,
};

typedef struct generator {
    tenon_buf *out;
    tenon_random *rng;
    size_t stretch;
    size_t steps;
} generator;

/* One of these is tried against a negated class. */
static const char candidates[] = "aZ7_-. /:@#";

static bool opens(tenon_regex_kind kind)
{
    return kind == TENON_REGEX_GROUP || kind == TENON_REGEX_LOOKAROUND || kind == TENON_REGEX_CLASS;
}

static bool closes(tenon_regex_kind kind)
{
    return kind == TENON_REGEX_GROUP_END || kind == TENON_REGEX_CLASS_END ||
           kind == TENON_REGEX_END;
}

/* Move past one token, or past a whole group or class. Gives the kind of the first token. */
static tenon_regex_kind skip_atom(tenon_regex_tokenizer *tokens)
{
    tenon_regex_kind first = tenon_regex_next(tokens).kind;
    for (size_t depth = opens(first); depth > 0;) {
        tenon_regex_kind kind = tenon_regex_next(tokens).kind;
        depth = depth + opens(kind) - closes(kind);
    }
    return first;
}

/* A code point that the token is likely to match. */
static int32_t pick_character(generator *state, const tenon_regex_token *token)
{
    static const char sets[] = "dDwWsS";
    static const char members[] = "1aa- a";
    switch (token->kind) {
    case TENON_REGEX_CHARACTERS: {
        size_t count = (size_t)(token->last - token->first) + 1;
        return token->first + (count > 1 ? (int32_t)tenon_random_below(state->rng, count) : 0);
    }
    case TENON_REGEX_SET:
        return members[strchr(sets, token->first) - sets];
    case TENON_REGEX_PROPERTY:
        return token->negated                                 ? '-'
               : tenon_str_find(token->name, TENON_STR("Lu")) ? 'A'
               : tenon_str_starts_with(token->name, "N")      ? '1'
                                                              : 'a';
    default:
        return 'a';
    }
}

static int32_t pick_member(generator *state, tenon_regex_tokenizer *members, bool negated)
{
    if (negated)
        return candidates[tenon_random_below(state->rng, sizeof candidates - 1)];
    int32_t chosen = '?';
    tenon_regex_token member;
    for (size_t seen = 1; !closes((member = tenon_regex_next(members)).kind); seen++) {
        int32_t value = pick_character(state, &member);
        if (tenon_random_below(state->rng, seen) == 0)
            chosen = value;
    }
    return chosen;
}

static void add_character(generator *state, int32_t value)
{
    uint8_t bytes[4];
    size_t len = (size_t)utf8proc_encode_char(utf8proc_codepoint_valid(value) ? value : '?', bytes);
    tenon_buf_add(state->out, (tenon_str){(const char *)bytes, len});
}

static void add_choice(generator *state, tenon_regex_tokenizer tokens, size_t depth);

static void add_atom(generator *state, tenon_regex_tokenizer atom, size_t depth)
{
    tenon_regex_token token = tenon_regex_next(&atom);
    switch (token.kind) {
    case TENON_REGEX_GROUP:
        if (depth < DEEPEST_GROUP)
            add_choice(state, atom, depth + 1);
        break;
    case TENON_REGEX_CLASS:
        add_character(state, pick_member(state, &atom, token.negated));
        break;
    case TENON_REGEX_CHARACTERS:
    case TENON_REGEX_SET:
    case TENON_REGEX_PROPERTY:
    case TENON_REGEX_DOT:
        add_character(state, pick_character(state, &token));
        break;
    default:
        break;
    }
}

/* How often to repeat an atom, by the quantifier that may come next. */
static size_t take_count(generator *state, tenon_regex_tokenizer *tokens)
{
    tenon_regex_token count;
    if (!tenon_regex_take(&count, tokens, TENON_REGEX_QUANTIFIER))
        return 1;
    size_t room = count.most - count.least;
    return count.least +
           tenon_random_below(state->rng, (room < state->stretch ? room : state->stretch) + 1);
}

/* Add one of the alternatives that run from `tokens` to the end of their group. */
static void add_choice(generator *state, tenon_regex_tokenizer tokens, size_t depth)
{
    tenon_regex_tokenizer chosen = tokens;
    size_t before = tokens.rest.len;
    size_t seen = 1;
    for (tenon_regex_kind kind; !closes(kind = skip_atom(&tokens));)
        if (kind == TENON_REGEX_BAR && tenon_random_below(state->rng, ++seen) == 0)
            chosen = tokens;
    state->steps += before - tokens.rest.len;
    for (;;) {
        tenon_regex_tokenizer atom = chosen;
        tenon_regex_kind kind = skip_atom(&chosen);
        if (closes(kind) || kind == TENON_REGEX_BAR)
            return;
        size_t len = atom.rest.len - chosen.rest.len;
        for (size_t count = take_count(state, &chosen); count > 0 && state->steps < MOST_STEPS;
             count--) {
            state->steps += len;
            add_atom(state, atom, depth);
        }
    }
}

void tenon_regex_sample(tenon_buf *out, tenon_str pattern, size_t stretch, tenon_random *rng)
{
    generator state = {.out = out, .rng = rng, .stretch = stretch};
    add_choice(&state, (tenon_regex_tokenizer){.rest = pattern}, 0);
}
