/* Merges the further fields that a user or the catalog gives into a request's body. */
#include "wire/adapter.h"
#include "json/pointer.h"

typedef enum reservation {
    FREE,
    HOLDS_RESERVED,
    RESERVED,
} reservation;

static reservation reservation_of(const tenon_encoder *encoder, tenon_str pointer)
{
    /* When tenon offers none, a provider's own tools, such as search, can sit beside the format. */
    if (encoder->tool_count > 0 && tenon_str_is(pointer, "/tools"))
        return RESERVED;
    reservation found = FREE;
    for (const char *const *reserved = encoder->adapter->reserved; *reserved; reserved++) {
        if (strncmp(*reserved, pointer.ptr, pointer.len) != 0 || strlen(*reserved) < pointer.len)
            continue;
        if ((*reserved)[pointer.len] == '\0')
            return RESERVED;
        if ((*reserved)[pointer.len] == '/')
            found = HOLDS_RESERVED;
    }
    return found;
}

/* `extra` without its reserved members. The recursion is as deep as the longest reserved path. */
static tenon_json unreserved(tenon_encoder *encoder, const tenon_json *extra, tenon_buf *pointer)
{
    tenon_json kept = tenon_json_object();
    size_t parent = pointer->len;
    for (size_t i = 0; i < extra->len; i++) {
        const tenon_json_member *member = &extra->members[i];
        tenon_buf_truncate(pointer, parent);
        tenon_json_pointer_add_key(pointer, tenon_json_text(&member->key));
        reservation found = reservation_of(encoder, tenon_buf_str(pointer));
        if (found == FREE)
            tenon_json_add(encoder->arena, &kept, member->key, member->value);
        else if (found == HOLDS_RESERVED && member->value.type == TENON_JSON_OBJECT)
            tenon_json_add(encoder->arena, &kept, member->key,
                           unreserved(encoder, &member->value, pointer));
        else
            tenon_notes_add(encoder->warnings, encoder->arena, "param_ignored", TENON_STR(""),
                            "extra_body%s was left out: tenon sets it from the contract's prompt, "
                            "mode and policy",
                            tenon_buf_str(pointer).ptr);
    }
    return kept;
}

void tenon_encoder_merge(tenon_encoder *encoder, const tenon_json *extra)
{
    if (!tenon_json_is(extra, TENON_JSON_OBJECT))
        return;
    tenon_buf pointer = TENON_BUF_INIT;
    tenon_json allowed = unreserved(encoder, extra, &pointer);
    tenon_buf_finish(&pointer, encoder->arena);
    encoder->body = tenon_json_merge(encoder->arena, &encoder->body, &allowed);
}
