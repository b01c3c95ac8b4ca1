/* Anthropic's prompt cache holds tools, system and messages in that order, up to each block that
 * has a `cache_control`. */
#include "wire/anthropic_cache.h"

void tenon_anthropic_mark_prefix(tenon_encoder *encoder, tenon_json *system)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    /* The API takes only four marks, so a caller who sets any gets no others. */
    if (conversation->plain_text || tenon_wire_has_cache_marks(conversation) ||
        tenon_json_get(&encoder->params, "cache_control"))
        return;
    tenon_json mark = TENON_OBJECT(arena, {"type", tenon_json_literal("ephemeral")});
    if (system->len > 0)
        tenon_json_set(arena, &system->items[0], "cache_control", mark);
    if (encoder->example_messages > 0) {
        const tenon_json *last = tenon_json_at(&encoder->messages, encoder->example_messages - 1);
        tenon_json_set(arena, &tenon_json_get(last, "content")->items[0], "cache_control", mark);
    }
}
