/* Finds the phrases and codes of data/signals.yaml in what a host or a model wrote. */
#include "catalog/signals.h"

#include "base/ascii.h"

#define CURLY_APOSTROPHE "\xE2\x80\x99"
/* Far past any count of tokens. Longer numbers stay above it, and do not overflow. */
#define LARGEST_NUMBER ((int64_t)1 << 40)

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_in_word(tenon_str text, size_t at)
{
    return tenon_is_digit_at(text, at) ||
           (lower(text.ptr[at]) >= 'a' && lower(text.ptr[at]) <= 'z');
}

size_t tenon_signals_read_number(int64_t *out, tenon_str text)
{
    size_t at = 0;
    for (*out = 0; tenon_is_digit_at(text, at); at++) {
        if (*out < LARGEST_NUMBER)
            *out = *out * 10 + (text.ptr[at] - '0');
        bool group_follows = tenon_is_digit_at(text, at + 2) && text.ptr[at + 1] == ',' &&
                             tenon_is_digit_at(text, at + 3) && tenon_is_digit_at(text, at + 4) &&
                             !tenon_is_digit_at(text, at + 5);
        at += group_follows;
    }
    return at;
}

/* How many bytes at `at` match `piece`, which is the part of a phrase before its next "*".
 * Gives SIZE_MAX when they do not match. */
static size_t match_piece(int64_t *number, tenon_str text, size_t at, const char *piece)
{
    size_t end = at;
    for (; *piece && *piece != '*'; piece++) {
        if (end >= text.len)
            return SIZE_MAX;
        tenon_str rest = {text.ptr + end, text.len - end};
        size_t len = lower(*rest.ptr) == lower(*piece);
        bool inside_number = end > 0 && tenon_is_digit_at(text, end - 1);
        if (*piece == '#' && len == 0 && !inside_number)
            len = tenon_signals_read_number(number, rest);
        else if (*piece == '\'' && tenon_str_starts_with(rest, CURLY_APOSTROPHE))
            len = strlen(CURLY_APOSTROPHE);
        if (len == 0)
            return SIZE_MAX;
        end += len;
    }
    return end - at;
}

/* Whether the pieces after each "*" of `pattern` follow in order from `at`. Each takes its earliest
 * place, so the time stays linear in the text. With `to_end`, the last one must end the text. */
static bool match_after_stars(int64_t *number, tenon_str text, size_t at, const char *pattern,
                              bool to_end)
{
    for (const char *star = strchr(pattern, '*'); star;) {
        const char *piece = star + 1;
        star = strchr(piece, '*');
        for (;; at++) {
            if (at > text.len)
                return false;
            size_t len = match_piece(number, text, at, piece);
            if (len != SIZE_MAX && (star || !to_end || at + len == text.len)) {
                at += len;
                break;
            }
        }
    }
    return !to_end || at == text.len;
}

/* Where `phrase` starts in `text`, or SIZE_MAX. */
static size_t find_phrase(int64_t *number, tenon_str text, const char *phrase)
{
    bool starts_word = *phrase == '#' || is_in_word((tenon_str){phrase, 1}, 0);
    for (size_t at = 0; at < text.len; at++) {
        if (starts_word && at > 0 && is_in_word(text, at - 1))
            continue;
        size_t len = match_piece(number, text, at, phrase);
        if (len != SIZE_MAX)
            return match_after_stars(number, text, at + len, phrase, false) ? at : SIZE_MAX;
    }
    return SIZE_MAX;
}

const char *tenon_signals_match(const tenon_json *phrases, tenon_str text)
{
    size_t earliest = SIZE_MAX;
    for (size_t i = 0; i < tenon_json_count(phrases); i++) {
        int64_t number;
        size_t found = find_phrase(&number, text, phrases->items[i].text);
        if (found < earliest)
            earliest = found;
    }
    return earliest == SIZE_MAX ? NULL : text.ptr + earliest;
}

size_t tenon_signals_match_start(const tenon_json *phrases, tenon_str text)
{
    size_t longest = 0;
    for (size_t i = 0; i < tenon_json_count(phrases); i++) {
        int64_t number;
        const char *phrase = phrases->items[i].text;
        size_t len = match_piece(&number, text, 0, phrase);
        if (len != SIZE_MAX && len > longest &&
            match_after_stars(&number, text, len, phrase, false))
            longest = len;
    }
    return longest;
}

int64_t tenon_signals_number(const tenon_json *phrases, tenon_str text)
{
    for (size_t i = 0; i < tenon_json_count(phrases); i++) {
        int64_t number = 0;
        if (find_phrase(&number, text, phrases->items[i].text) != SIZE_MAX)
            return number;
    }
    return 0;
}

static bool has_code(const tenon_json *patterns, const tenon_json *codes)
{
    for (size_t i = 0; i < tenon_json_count(patterns); i++) {
        const char *pattern = patterns->items[i].text;
        for (size_t j = 0; j < tenon_json_count(codes); j++) {
            int64_t number;
            tenon_str code = tenon_json_text(&codes->items[j]);
            size_t len = match_piece(&number, code, 0, pattern);
            if (len != SIZE_MAX && match_after_stars(&number, code, len, pattern, true))
                return true;
        }
    }
    return false;
}

bool tenon_signal_rule_matches(const tenon_signal_rule *rule, const tenon_json *codes,
                               tenon_str text)
{
    return (has_code(&rule->codes, codes) || tenon_signals_match(&rule->phrases, text)) &&
           (rule->and_phrases.len == 0 || tenon_signals_match(&rule->and_phrases, text));
}
