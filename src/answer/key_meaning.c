#include "answer/key_meaning.h"

#include "answer/lenient.h"
#include "base/ascii.h"

enum {
    LONGEST_WRAPPER_KEY = 100, /* a longer one is a sentence */
    SHORTEST_COMPOUND_PART = 5,
};

static bool is_key_byte(char c)
{
    return tenon_ascii_is_letter(c) || tenon_ascii_is_digit(c) || (unsigned char)c > 127;
}

static tenon_str skip_punctuation(tenon_str text)
{
    while (text.len > 0 && !is_key_byte(text.ptr[0]))
        text = tenon_str_skip(text, 1);
    return text;
}

static int lower(char c)
{
    return tenon_ascii_is_letter(c) ? c | 0x20 : c;
}

/* Whether `key` is `word`, but for letter case, punctuation and a plural "s". */
static bool spells(tenon_str key, tenon_str word)
{
    for (;; key = tenon_str_skip(key, 1), word = tenon_str_skip(word, 1)) {
        key = skip_punctuation(key);
        word = skip_punctuation(word);
        if (word.len == 0)
            return key.len == 0 || (key.len == 1 && lower(key.ptr[0]) == 's');
        if (key.len == 0 || lower(key.ptr[0]) != lower(word.ptr[0]))
            return false;
    }
}

static bool is_listed(const tenon_json *words, tenon_str key)
{
    for (size_t i = 0; i < tenon_json_count(words); i++) {
        if (spells(key, tenon_json_text(&words->items[i])))
            return true;
    }
    return false;
}

/* Whether `word` starts or ends with one of `words`, as "errormessage" does. */
static bool is_compound(const tenon_json *words, tenon_str word)
{
    for (size_t i = 0; i < tenon_json_count(words); i++) {
        tenon_str part = tenon_json_text(&words->items[i]);
        if (part.len >= SHORTEST_COMPOUND_PART && part.len < word.len &&
            (spells((tenon_str){word.ptr, part.len}, part) ||
             spells(tenon_str_skip(word, word.len - part.len), part)))
            return true;
    }
    return false;
}

/* The words of a key end at punctuation, at a digit, and where camel case starts a new one. */
static bool has_listed_word(const tenon_json *words, tenon_str key)
{
    while ((key = skip_punctuation(key)).len > 0) {
        size_t len = 1;
        while (
            len < key.len && is_key_byte(key.ptr[len]) && !tenon_ascii_is_digit(key.ptr[len]) &&
            !(lower(key.ptr[len]) != key.ptr[len] && lower(key.ptr[len - 1]) == key.ptr[len - 1]))
            len++;
        if (is_listed(words, (tenon_str){key.ptr, len}) ||
            is_compound(words, (tenon_str){key.ptr, len}))
            return true;
        key = tenon_str_skip(key, len);
    }
    return false;
}

tenon_key_meaning tenon_key_meaning_of(const tenon_signals *signals, const char *contract_name,
                                       tenon_str key)
{
    if (key.len > LONGEST_WRAPPER_KEY || is_listed(&signals->meaningful_words, key))
        return TENON_KEY_MEANINGFUL;
    if (is_listed(&signals->neutral_keys, key) || spells(key, tenon_str_of(contract_name)))
        return TENON_KEY_NEUTRAL;
    return has_listed_word(&signals->meaningful_words, key) ? TENON_KEY_MEANINGFUL
                                                            : TENON_KEY_UNLISTED;
}
