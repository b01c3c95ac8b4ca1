/* Any response decodes to the same reply however it is split, and can be sent back for a repair.
 * The input is a script: see tests/unit/support/decoding.h. */
#include "reply_property.h"

static void check(tenon_arena *arena, const script *s)
{
    const tenon_reply *whole = script_decode_whole(arena, s);
    REQUIRE(whole != NULL);
    bool ok = whole->outcome == TENON_OUTCOME_OK;
    REQUIRE(ok == !whole->code && ok == !whole->message);
    REQUIRE(!ok || (s->head.status >= 200 && s->head.status < 300));
    REQUIRE(ok || !strpbrk(whole->message, "\r\n\x1b"));

    REQUIRE(!ok || whole->rejection.kind == TENON_REJECTED_NOTHING);
    REQUIRE(whole->rejection.max_tokens >= 0 &&
            whole->rejection.max_tokens < s->conversation.max_output_tokens);

    check_splits_and_repair(arena, s, whole);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tenon_arena lasting;
    static const tenon_catalog *catalog;
    REQUIRE(catalog || tenon_catalog_load(&catalog, &lasting, NULL, NULL, NULL) == TENON_OK);
    tenon_arena arena = TENON_ARENA_INIT;
    script s;
    if (script_read(&s, &arena, catalog, (tenon_str){(const char *)data, size})) {
        s.limits.reply_bytes = 2048; /* within reach, as the nesting limit is */
        s.limits.nesting = 16;
        s.conversation.system = TENON_STR("Be brief."); /* so that a host can reject it */
        check(&arena, &s);
        /* The same bytes as a reply in a chat with tools. */
        const tenon_offered_tool tool = {.name = "answer",
                                         .schema = s.conversation.schema,
                                         .dialect = s.conversation.model->tool_dialect};
        s.conversation.mode = TENON_MODE_PROMPT;
        s.conversation.tools = &tool;
        s.conversation.tool_count = 1;
        s.conversation.plain_text = s.conversation.logprobs = true;
        check(&arena, &s);
    }
    tenon_arena_release(&arena);
    return 0;
}
