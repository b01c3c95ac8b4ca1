#include "request/reasoning_state.h"

#include "base/base64.h"
#include "wire/encoder.h"
#include "json/builder.h"
#include "json/writer.h"

/* It is base64 too, since some clients decode a signature and encode it again. */
#define PREFIX "tenon001"

tenon_str tenon_reasoning_state_write(tenon_arena *arena, const tenon_reasoning_state *state)
{
    if (!state->value)
        return TENON_STR("");
    tenon_json json =
        TENON_OBJECT(arena, {"provider", tenon_json_literal(state->provider)},
                     {"wire", tenon_json_literal(state->wire)}, {"value", *state->value});
    const tenon_attachment bytes = {.bytes = tenon_json_dump(arena, &json)};
    tenon_json encoded = tenon_encoder_base64(&(tenon_encoder){.arena = arena}, &bytes);
    return tenon_str_of(
        tenon_arena_printf(arena, PREFIX "%.*s", TENON_STR_ARG(tenon_json_text(&encoded))));
}

tenon_reasoning_state tenon_reasoning_state_read(tenon_arena *arena, tenon_str text)
{
    if (!tenon_str_take_prefix(&text, PREFIX))
        return (tenon_reasoning_state){0};
    tenon_json json = tenon_json_parse_or_null(arena, tenon_base64_decode(arena, text));
    tenon_reasoning_state state = {.provider = tenon_json_cstr(tenon_json_get(&json, "provider")),
                                   .wire = tenon_json_cstr(tenon_json_get(&json, "wire")),
                                   .value = tenon_json_at_path(&json, "value")};
    return state.provider && state.wire ? state : (tenon_reasoning_state){0};
}
