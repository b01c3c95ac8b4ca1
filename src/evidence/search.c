#include "evidence/search.h"

#include "base/hash.h"
#include "evidence/numbers.h"

enum {
    KEY_CHARS = 4,
    CHECKPOINT_BYTES = 1024,
    STEPS_PER_NUMBER = 8, /* where a character takes one */
    /* This many digits with no punctuation between them make an identifier, such as an IBAN, which
     * people space freely. Among fewer, as in a date, a space parts two numbers. */
    IDENTIFIER_DIGITS = 7,
    /* How many used places one search may pass over in all. Later repeats get their first. */
    MOST_SKIPS = 1000000,
};

/* Lists of positions that share a hash, each in the order of the text. A link is a position plus
 * one, and 0 ends a list. */
typedef struct buckets {
    uint32_t *heads;
    uint32_t *next;
    size_t mask;
} buckets;

struct tenon_search {
    tenon_arena *arena;
    tenon_str text;
    tenon_folded folded;
    tenon_written_numbers numbers;
    /* The places where a match can start, by their first character and by their first KEY_CHARS.
     * Each is made when it is first needed. */
    buckets by_start[2];
    buckets by_value;
    size_t skips_left;
    uint32_t *checkpoints; /* how many code points come before each CHECKPOINT_BYTES */
};

/* The state of one search for one value. */
typedef struct query {
    tenon_search *search;
    size_t steps;
    size_t limit;
    bool prefer_unused;
    bool found;
    uint32_t first; /* the offsets of the first and the last character */
    uint32_t last;
} query;

static buckets buckets_new(tenon_arena *arena, size_t positions, size_t expected)
{
    size_t size = 16;
    while (size < expected)
        size *= 2;
    return (buckets){tenon_arena_array(arena, size, sizeof(uint32_t)),
                     tenon_arena_alloc(arena, (positions + 1) * sizeof(uint32_t)), size - 1};
}

static void buckets_prepend(buckets *lists, uint64_t hash, size_t position)
{
    lists->next[position] = lists->heads[hash & lists->mask];
    lists->heads[hash & lists->mask] = (uint32_t)position + 1;
}

/* Hyphens are left out, since one may only break a word across lines. False if the text ends
 * first. */
static bool key_at(uint64_t *out, const tenon_folded_char *at, size_t length)
{
    size_t taken = 0;
    *out = 0;
    for (size_t read = 0; at->code && taken < length && read < 4 * (size_t)KEY_CHARS;
         at++, read++) {
        if (at->code != '-') {
            *out = tenon_hash_mix(*out, at->code);
            taken++;
        }
    }
    return taken == length;
}

static tenon_written_numbers fold_text(tenon_folded *out, tenon_arena *arena, tenon_str text)
{
    *out = tenon_fold(arena, text);
    tenon_written_numbers numbers = tenon_read_numbers(arena, out);
    size_t kept = 0;
    for (size_t i = 0; out->chars && i <= out->count; i++)
        if (!out->chars[i].separator)
            out->chars[kept++] = out->chars[i];
    out->count = kept > 0 ? kept - 1 : 0;
    return numbers;
}

tenon_search *tenon_search_new(tenon_arena *arena, tenon_str text)
{
    tenon_search *search = tenon_arena_zalloc(arena, sizeof *search);
    if (!search)
        return NULL;
    search->arena = arena;
    search->text = text;
    search->numbers = fold_text(&search->folded, arena, text);
    search->skips_left = MOST_SKIPS;
    search->by_value = buckets_new(arena, search->numbers.count, search->numbers.count);
    size_t blocks = text.len / CHECKPOINT_BYTES;
    search->checkpoints = tenon_arena_array(arena, blocks + 1, sizeof(uint32_t));
    if (arena->failed)
        return NULL;
    for (size_t i = search->numbers.count; i-- > 0;)
        buckets_prepend(&search->by_value, tenon_json_hash(&search->numbers.items[i].value), i);
    for (size_t i = 0; i < blocks; i++)
        search->checkpoints[i + 1] =
            search->checkpoints[i] + (uint32_t)tenon_str_characters((tenon_str){
                                         text.ptr + i * CHECKPOINT_BYTES, CHECKPOINT_BYTES});
    return search;
}

/* NULL if the arena fails. */
static const buckets *starts_by(tenon_search *search, size_t length)
{
    buckets *lists = &search->by_start[length == KEY_CHARS];
    const tenon_folded *text = &search->folded;
    uint64_t key;
    if (!lists->heads) {
        *lists = buckets_new(search->arena, text->count, text->count / 16);
        for (size_t i = text->count; !search->arena->failed && i-- > 0;)
            if (!text->chars[i].joined && key_at(&key, &text->chars[i], length))
                buckets_prepend(lists, key, i);
    }
    return search->arena->failed ? NULL : lists;
}

/* Gives whether the search is over. */
static bool accept_match(query *state, uint32_t first, uint32_t last, bool used)
{
    if (!state->found || !used) {
        state->first = first;
        state->last = last;
    }
    state->found = true;
    bool skips = used && state->prefer_unused && state->search->skips_left > 0;
    state->search->skips_left -= skips;
    return !skips;
}

static void find_number(query *state, const tenon_json *number, bool may_be_padded)
{
    const tenon_search *search = state->search;
    const buckets *lists = &search->by_value;
    uint64_t hash = tenon_json_hash(number);
    for (uint32_t link = lists->heads[hash & lists->mask]; link && state->steps <= state->limit;
         link = lists->next[link - 1]) {
        tenon_written_number *written = &search->numbers.items[link - 1];
        state->steps += STEPS_PER_NUMBER;
        if (!tenon_json_equal(&written->value, number, search->arena) ||
            (written->padded && !may_be_padded))
            continue;
        bool done = accept_match(state, written->first, written->last, written->used);
        written->used = true;
        if (done)
            return;
    }
}

static bool breaks_word_across_lines(const tenon_folded_char *at)
{
    return at->code == '-' && !at->gap && at[-1].kind == TENON_CHAR_LETTER &&
           at[1].kind == TENON_CHAR_LETTER && at[1].gap == TENON_GAP_LINE;
}

static bool is_letter_or_digit(const tenon_folded_char *at)
{
    return at->kind == TENON_CHAR_LETTER || at->kind == TENON_CHAR_DIGIT;
}

static bool is_in_identifier(const tenon_folded_char *at)
{
    size_t digits = 0;
    for (const tenon_folded_char *c = at - 1; is_letter_or_digit(c) && digits < IDENTIFIER_DIGITS;
         c--)
        digits += c->kind == TENON_CHAR_DIGIT;
    for (const tenon_folded_char *c = at; is_letter_or_digit(c) && digits < IDENTIFIER_DIGITS; c++)
        digits += c->kind == TENON_CHAR_DIGIT;
    return digits == IDENTIFIER_DIGITS;
}

static bool spaces_digits_alike(const tenon_folded_char *text, const tenon_folded_char *value)
{
    return value->kind != TENON_CHAR_DIGIT || value[-1].kind != TENON_CHAR_DIGIT ||
           !text->gap == !value->gap || text->opens_group || value->opens_group;
}

/* The end of the match that starts at `at`, or NULL. */
static const tenon_folded_char *match_at(query *state, const tenon_folded_char *at,
                                         const tenon_folded *value)
{
    for (const tenon_folded_char *wanted = value->chars; wanted->code; wanted++, at++) {
        state->steps++;
        if (at->code != wanted->code && wanted > value->chars && breaks_word_across_lines(at))
            at++;
        if (at->code != wanted->code ||
            !(spaces_digits_alike(at, wanted) || is_in_identifier(wanted)))
            return NULL;
    }
    return at->joined ? NULL : at;
}

/* A model may write such as "-" or "..." for a value that it cannot find. */
static bool is_only_punctuation(const tenon_folded *value)
{
    for (const tenon_folded_char *at = value->chars; at->code; at++)
        if (at->code >= 0x80 || !strchr("!'()*,-./:;?[]_{}", (int)at->code))
            return false;
    return true;
}

static void find_text(query *state, const tenon_folded *value)
{
    const tenon_folded *text = &state->search->folded;
    uint64_t key;
    size_t length = key_at(&key, value->chars, KEY_CHARS) ? KEY_CHARS : 1;
    bool keyed = key_at(&key, value->chars, length);
    const buckets *lists = starts_by(state->search, length);
    if (!lists)
        return;
    bool must_stand_alone = is_only_punctuation(value);
    for (size_t link = keyed ? lists->heads[key & lists->mask] : 1;
         link && link <= text->count && state->steps <= state->limit;
         link = keyed ? lists->next[link - 1] : link + 1) {
        tenon_folded_char *start = &text->chars[link - 1];
        const tenon_folded_char *end = start->joined ? NULL : match_at(state, start, value);
        if (!end || (must_stand_alone && !(start->gap && (end->gap || !end->code))))
            continue;
        bool done = accept_match(state, start->offset, end[-1].offset, start->used);
        start->used = true;
        if (done)
            return;
    }
}

/* The number that is the whole of `value`, or NULL. Of two readings the first is the English one.
 */
static const tenon_json *whole_number(const tenon_folded *value, tenon_written_numbers numbers)
{
    for (const tenon_written_number *at = numbers.items; at && at < numbers.items + numbers.count;
         at++)
        if (at->first == value->chars[0].offset &&
            at->last == value->chars[value->count - 1].offset)
            return at->padded ? NULL : &at->value;
    return NULL;
}

/* A string that is only a number, as a decimal amount is, matches by value. It is text as well if
 * it may be several numbers or an identifier. */
static bool find_string(query *state, tenon_arena *scratch, tenon_str string)
{
    tenon_folded value;
    tenon_written_numbers numbers = fold_text(&value, scratch, string);
    if (value.count == 0)
        return false;
    bool is_plain = true;
    bool is_spaced = false;
    for (const tenon_folded_char *at = value.chars; at->code; at++) {
        is_plain &=
            at->kind == TENON_CHAR_DIGIT || (at->code < 0x80 && strchr("-.,", (int)at->code));
        is_spaced |= at > value.chars && at->gap;
    }
    const tenon_json *number = is_plain ? whole_number(&value, numbers) : NULL;
    if (number)
        find_number(state, number, false);
    bool may_be_text =
        !number || is_spaced || (!strpbrk(string.ptr, ".,") && is_in_identifier(value.chars));
    if (!state->found && may_be_text)
        find_text(state, &value);
    return true;
}

static size_t code_points_before(const tenon_search *search, size_t offset)
{
    size_t rest = offset % CHECKPOINT_BYTES;
    return search->checkpoints[offset / CHECKPOINT_BYTES] +
           tenon_str_characters((tenon_str){search->text.ptr + offset - rest, rest});
}

tenon_search_outcome tenon_search_find(tenon_evidence_place *out, size_t *steps, size_t limit,
                                       tenon_search *search, const tenon_json *value,
                                       bool prefer_unused)
{
    query state = {search, *steps, limit, .prefer_unused = prefer_unused};
    tenon_arena scratch = TENON_ARENA_INIT;
    bool has_content = true;
    if (value->type == TENON_JSON_NUMBER)
        find_number(&state, value, true);
    else
        has_content = find_string(&state, &scratch, tenon_json_text(value));
    search->arena->failed |= scratch.failed;
    tenon_arena_release(&scratch);
    *steps = state.steps;
    if (!state.found)
        return has_content ? TENON_SEARCH_ABSENT : TENON_SEARCH_BLANK;
    size_t end = state.last + 1;
    while (end < search->text.len && ((unsigned char)search->text.ptr[end] & 0xC0) == 0x80)
        end++;
    out->text = (tenon_str){search->text.ptr + state.first, end - state.first};
    out->start = code_points_before(search, state.first);
    out->end = out->start + tenon_str_characters(out->text);
    return TENON_SEARCH_FOUND;
}
