/* Reads each provider's list of tokens and their log-probabilities into one common list. */
#include <math.h>

#include "wire/decoder.h"
#include "wire/params.h"
#include "json/builder.h"
#include "json/number.h"

/* A token that is part of a character has its real content only in `bytes`. */
static tenon_str bytes_of(tenon_arena *arena, const tenon_json *entry)
{
    const tenon_json *numbers = tenon_json_get(entry, "bytes");
    const tenon_json *text = tenon_json_get(entry, "token");
    size_t count = tenon_json_count(numbers);
    char *bytes = count > 0 ? tenon_arena_zalloc(arena, count + 1) : NULL;
    for (size_t i = 0; bytes && i < count; i++) {
        int64_t byte;
        if (tenon_json_to_int64(&byte, &numbers->items[i]) && byte >= 0 && byte <= UINT8_MAX)
            bytes[i] = (char)byte;
        else
            bytes = NULL;
    }
    if (bytes)
        return (tenon_str){bytes, count};
    return tenon_arena_copy(arena, tenon_json_text(text ? text : tenon_json_get(entry, "text")));
}

static double logprob_of(const tenon_json *entry)
{
    /* Cohere gives a piece of text with a figure for each of its tokens. */
    const tenon_json *several = tenon_json_get(entry, "logprobs");
    double sum = 0;
    for (size_t i = 0; i < tenon_json_count(several); i++)
        sum += tenon_json_double_or(&several->items[i], NAN);
    if (tenon_json_count(several) > 0)
        return sum;
    const tenon_json *one = tenon_json_get(entry, "logprob");
    return tenon_json_double_or(one ? one : tenon_json_get(entry, "logProbability"), NAN);
}

static tenon_token token_of(tenon_arena *arena, const tenon_json *entry)
{
    return (tenon_token){.bytes = bytes_of(arena, entry), .logprob = logprob_of(entry)};
}

void tenon_decoder_add_token(tenon_decoder *decoder, const tenon_json *entry,
                             const tenon_json *alternatives)
{
    tenon_arena *arena = decoder->arena;
    bool wanted =
        tenon_wire_wants_logprobs(decoder->conversation) && tenon_json_is(entry, TENON_JSON_OBJECT);
    tenon_token *token = wanted ? TENON_PUSH(arena, &decoder->tokens) : NULL;
    if (!token)
        return;
    *token = token_of(arena, entry);
    bool with_alternatives = tenon_wire_index(decoder->conversation->params, "top_logprobs", 0) > 0;
    size_t count = with_alternatives ? tenon_json_count(alternatives) : 0;
    tenon_token *others = count > 0 ? tenon_arena_array(arena, count, sizeof *others) : NULL;
    for (size_t i = 0; others && i < count; i++)
        others[token->alternative_count++] = token_of(arena, &alternatives->items[i]);
    token->alternatives = others;
}

void tenon_decoder_add_tokens(tenon_decoder *decoder, const tenon_json *entries)
{
    for (size_t i = 0; i < tenon_json_count(entries); i++)
        tenon_decoder_add_token(decoder, &entries->items[i],
                                tenon_json_get(&entries->items[i], "top_logprobs"));
}
