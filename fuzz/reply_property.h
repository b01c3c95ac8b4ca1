/* What the fuzzers of the text and the binary streams both require of a reply. */
#ifndef TENON_FUZZ_REPLY_PROPERTY_H
#define TENON_FUZZ_REPLY_PROPERTY_H

#include "../tests/unit/support/decoding.h"
#include "require.h"

/** The script decodes to `whole` however it is split, and that can be sent back for a repair. */
static inline void check_splits_and_repair(tenon_arena *arena, const script *s,
                                           const tenon_reply *whole)
{
    const size_t pieces[] = {1, 2 + s->body.len % 61};
    for (size_t i = 0; i < TENON_COUNT(pieces); i++) {
        const tenon_reply *split = script_decode(arena, s, pieces[i], pieces[i]);
        REQUIRE(split && strcmp(reply_describe(arena, split), reply_describe(arena, whole)) == 0);
    }
    tenon_http_request request;
    if (script_repair(&request, arena, s, whole) == TENON_OK)
        REQUIRE(tenon_json_parse_or_null(arena, request.body).type == TENON_JSON_OBJECT);
}

#endif
