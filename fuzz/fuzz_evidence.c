/* The first line is a value and the rest is a text. A place that is found must be true to the text,
 * and every text must be found in itself. */
#include "evidence/search.h"
#include "require.h"

static tenon_search_outcome find(tenon_arena *arena, tenon_str text, tenon_str wanted)
{
    tenon_json value = tenon_json_string(arena, wanted);
    tenon_search *search = tenon_search_new(arena, text);
    tenon_evidence_place place;
    size_t steps = 0;
    tenon_search_outcome outcome =
        tenon_search_find(&place, &steps, SIZE_MAX, search, &value, true);
    if (outcome == TENON_SEARCH_FOUND) {
        size_t before = (size_t)(place.text.ptr - text.ptr);
        REQUIRE(before + place.text.len <= text.len);
        REQUIRE(place.start == tenon_str_characters((tenon_str){text.ptr, before}));
        REQUIRE(place.start < place.end);
    }
    return outcome;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tenon_str text = {(const char *)data, size};
    tenon_str value;
    text.len = tenon_str_utf8_prefix(text);
    if (!tenon_str_take_line(&value, &text))
        return 0;
    tenon_arena arena = TENON_ARENA_INIT;
    find(&arena, text, value);
    REQUIRE(find(&arena, text, text) != TENON_SEARCH_ABSENT);
    tenon_arena_release(&arena);
    return 0;
}
