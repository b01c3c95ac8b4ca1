#include "confidence/token_map.h"

#include <math.h>

#include "answer/tokens.h"
#include "base/ascii.h"

#define REPLACEMENT_CHARACTER TENON_STR("\xEF\xBF\xBD")
/* Rounding may put a certain token's log-probability just above zero. More is no logarithm. */
#define MOST_ROUNDING 1e-3

enum {
    LONGEST_END_MARKER = 40
};

static tenon_str without_fence(tenon_str text)
{
    while (text.len > 0 && tenon_ascii_is_in(text.ptr[text.len - 1], " \t\r\n`~"))
        text.len--;
    return text;
}

/* Without a closing fence and a marker such as <|im_end|>. The end of reasoning stays, so that a
 * draft inside it is never taken for the answer. */
static tenon_str without_ending(const tenon_signals *signals, tenon_str text)
{
    text = without_fence(text);
    if (!tenon_str_ends_with(text, ">"))
        return text;
    for (size_t len = 2; len <= text.len && len <= LONGEST_END_MARKER; len++) {
        tenon_str tail = tenon_str_skip(text, text.len - len);
        if (*tail.ptr != '<')
            continue;
        tenon_marker marker = tenon_marker_at(signals, tail);
        if (marker.len > 0 && marker.kind == TENON_TEXT_REASONING_END)
            break;
        return without_fence((tenon_str){text.ptr, text.len - len});
    }
    return text;
}

/* The last byte if it is ASCII, or else all the bytes outside ASCII at the end. */
static tenon_str last_run(tenon_str text)
{
    size_t start = text.len;
    while (start > 0 && (unsigned char)text.ptr[start - 1] >= 0x80)
        start--;
    return tenon_str_skip(text, start == text.len && start > 0 ? start - 1 : start);
}

static bool runs_match(tenon_str written, tenon_str listed)
{
    return tenon_str_equal(written, listed) ||
           ((unsigned char)*written.ptr >= 0x80 && tenon_str_find(listed, REPLACEMENT_CHARACTER));
}

/* It goes backwards, as anything may come before the answer and next to nothing after it. */
static bool match(tenon_token_map *map, tenon_str text, tenon_str joined)
{
    map->places[text.len] = joined.len;
    while (text.len > 0) {
        tenon_str written = last_run(text);
        tenon_str listed = last_run(joined);
        if (!runs_match(written, listed))
            return false;
        text.len -= written.len;
        joined.len -= listed.len;
        for (size_t i = 0; i < written.len; i++)
            map->places[text.len + i] = joined.len;
    }
    /* The answer 2 is not the end of 42. */
    return joined.len == 0 || !tenon_ascii_is_digit(*text.ptr) ||
           !tenon_ascii_is_in(joined.ptr[joined.len - 1], "0123456789-");
}

bool tenon_token_map_build(tenon_token_map *out, tenon_arena *arena, const tenon_reply *reply,
                           const tenon_signals *signals, tenon_str text)
{
    text = without_ending(signals, text);
    *out = (tenon_token_map){
        .tokens = reply->tokens,
        .token_count = reply->token_count,
        .token_starts = tenon_arena_array(arena, reply->token_count + 1, sizeof(size_t)),
        .places = tenon_arena_array(arena, text.len + 1, sizeof(size_t)),
        .text_len = text.len,
    };
    if (!out->token_starts || !out->places || text.len == 0)
        return false;
    tenon_buf buf = TENON_BUF_INIT;
    for (size_t i = 0; i < reply->token_count; i++) {
        tenon_buf_add(&buf, reply->tokens[i].bytes);
        out->token_starts[i + 1] = buf.len;
    }
    tenon_str joined = tenon_buf_finish(&buf, arena);
    /* Some hosts list the reasoning alone, which may end with a draft of the answer. */
    bool only_reasoning =
        tenon_str_equal(tenon_str_trim(joined), tenon_str_trim(reply->reasoning)) &&
        !tenon_str_equal(tenon_str_trim(joined), text);
    return !only_reasoning && match(out, text, without_ending(signals, joined));
}

/* The first token that ends after `place`, or that is empty and stands there. */
static size_t first_token_at(const tenon_token_map *map, size_t place)
{
    size_t low = 0;
    for (size_t high = map->token_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (map->token_starts[middle + 1] > place || map->token_starts[middle] == place)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

double tenon_token_map_logprob(const tenon_token_map *map, size_t start, size_t end)
{
    if (end > map->text_len)
        return NAN;
    double sum = 0;
    for (size_t i = first_token_at(map, map->places[start]);
         i < map->token_count && map->token_starts[i] < map->places[end]; i++) {
        double logprob = map->tokens[i].logprob;
        if (isnan(logprob) || logprob > MOST_ROUNDING)
            return NAN;
        sum += fmin(logprob, 0);
    }
    return sum;
}
