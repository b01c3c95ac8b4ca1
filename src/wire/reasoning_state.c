#include "wire/reasoning_state.h"

#include "wire/adapter.h"

const tenon_json *tenon_reasoning_state_of_reply(tenon_decoder *decoder)
{
    tenon_arena *arena = decoder->arena;
    tenon_json *states = NULL;
    size_t count = decoder->adapter->state_of ? decoder->blocks.count : 0;
    for (size_t i = 0; i < count; i++) {
        tenon_json state = decoder->adapter->state_of(decoder, decoder->blocks.items[i]);
        if (state.len > 0 && !states)
            states = tenon_arena_array(arena, count, sizeof *states);
        if (state.len > 0 && states)
            states[i] = state;
    }
    tenon_json *entries = states ? tenon_arena_alloc(arena, sizeof *entries) : NULL;
    if (!entries)
        return NULL;
    *entries = tenon_json_array();
    for (size_t i = 0; i < count; i++) {
        const tenon_block *block = decoder->blocks.items[i];
        tenon_json entry = tenon_json_object();
        if (block->kind == TENON_BLOCK_TEXT)
            tenon_json_set(arena, &entry, "text",
                           tenon_json_integer(arena, (int64_t)block->content.len));
        else if (block->kind == TENON_BLOCK_CALL)
            tenon_json_set(arena, &entry, "call",
                           tenon_json_literal(block->name ? block->name : ""));
        tenon_json_put_unless_null(arena, &entry, "state", states[i]);
        if (entry.len > 0)
            tenon_json_append(arena, entries, entry);
    }
    return entries;
}

static size_t text_length(const tenon_json *entry)
{
    return (size_t)tenon_wire_index(entry, "text", 0);
}

/* Whether the state's lengths cut the whole text, and only between characters. */
static bool divides_text(const tenon_turn *turn, const tenon_json *state)
{
    tenon_str rest = turn->text;
    for (size_t i = 0; i < tenon_json_count(state); i++) {
        size_t length = text_length(&state->items[i]);
        if (tenon_str_clip(rest, length).len != length)
            return false;
        rest = tenon_str_skip(rest, length);
    }
    return rest.len == 0 && turn->marks.count == 0;
}

/* Where a text that the state does not divide goes: in place of the last text, or else before the
 * first call. */
static size_t place_of_whole_text(const tenon_json *state)
{
    size_t count = tenon_json_count(state);
    size_t place = count;
    for (size_t i = count; i-- > 0;) {
        if (tenon_json_get(&state->items[i], "text"))
            return i;
        if (tenon_json_get(&state->items[i], "call"))
            place = i;
    }
    return place;
}

static void add_part(tenon_arena *arena, tenon_turn_parts *parts, tenon_turn_part part)
{
    bool empty = part.kind == TENON_BLOCK_TEXT && part.text.len == 0;
    tenon_turn_part *slot = empty ? NULL : TENON_PUSH(arena, parts);
    if (slot)
        *slot = part;
}

tenon_turn_parts tenon_turn_parts_of(tenon_arena *arena, const tenon_turn *turn,
                                     const tenon_json *state)
{
    tenon_turn_parts parts = {0};
    bool divided = divides_text(turn, state);
    size_t whole_at = place_of_whole_text(state);
    tenon_str rest = turn->text;
    size_t calls = 0;
    /* The last round has no entry, and is there for a text that has found no place. */
    for (size_t i = 0; i <= tenon_json_count(state); i++) {
        const tenon_json *entry = tenon_json_at(state, i);
        const tenon_json *kept = tenon_json_get(entry, "state");
        const tenon_json *name = tenon_json_get(entry, "call");
        bool is_text = tenon_json_get(entry, "text");
        size_t length = i == whole_at ? rest.len : 0;
        if (divided)
            length = text_length(entry);
        add_part(arena, &parts,
                 (tenon_turn_part){.kind = TENON_BLOCK_TEXT,
                                   .text = {rest.ptr, length},
                                   .marks = turn->marks,
                                   .state = is_text ? kept : NULL});
        rest = tenon_str_skip(rest, length);
        if (name && calls < turn->call_count && tenon_json_is_text(name, turn->calls[calls].name))
            add_part(arena, &parts,
                     (tenon_turn_part){
                         .kind = TENON_BLOCK_CALL, .call = &turn->calls[calls++], .state = kept});
        else if (!name && !is_text && kept)
            add_part(arena, &parts, (tenon_turn_part){.kind = TENON_BLOCK_OTHER, .state = kept});
    }
    for (; calls < turn->call_count; calls++)
        add_part(arena, &parts,
                 (tenon_turn_part){.kind = TENON_BLOCK_CALL, .call = &turn->calls[calls]});
    return parts;
}

void tenon_reasoning_state_copy(tenon_arena *arena, tenon_json *object, const tenon_json *state,
                                const char *const *keys)
{
    for (; state && *keys; keys++)
        tenon_json_put_unless_null(arena, object, *keys,
                                   tenon_json_or_null(tenon_json_get(state, *keys)));
}
