/* The part of encoding that all wire formats share. It walks the turns, calls the adapter's hooks,
 * and merges extra_body. */
#ifndef TENON_WIRE_ENCODER_H
#define TENON_WIRE_ENCODER_H

#include "wire/params.h"
#include "json/builder.h"

/** Of the tool that takes the answer. Some providers reject a tool that has no description. */
#define TENON_TOOL_DESCRIPTION "Submit the answer."

typedef struct tenon_encoder {
    tenon_arena *arena;
    const tenon_conversation *conversation;
    const tenon_adapter *adapter;
    const tenon_quirks *quirks;
    tenon_notes *warnings;
    tenon_json params; /* the parameters that the model takes */
    int64_t max_output_tokens;
    bool stream;
    bool takes_cache_marks;
    tenon_str system; /* empty when it goes in the first user turn */
    /* What to offer. In the tool mode, this is one tool that takes the answer. */
    const tenon_offered_tool *tools;
    size_t tool_count;
    tenon_tool_choice choice;
    tenon_json messages;
    size_t example_messages; /* how many messages there are up to the end of the last example */
    size_t document_count;   /* for a format that numbers them */
    tenon_json body;
} tenon_encoder;

/** Add the system text and every turn to `messages`, through the adapter's hooks. */
void tenon_encoder_add_turns(tenon_encoder *encoder);

/** Merge `extra`, which may be NULL, into the body. A member that tenon sets gets a warning. */
void tenon_encoder_merge(tenon_encoder *encoder, const tenon_json *extra);

/** For a format that cannot name the tool to call: offer only that tool, and require a call. */
void tenon_encoder_offer_only_named_tool(tenon_encoder *encoder);

/** For a format with one switch for all tools. */
bool tenon_encoder_tools_are_strict(const tenon_encoder *encoder);

/** A tool's description, or null if it has none. */
tenon_json tenon_encoder_description(const tenon_offered_tool *tool);

/** A parameter to send, or null. */
tenon_json tenon_encoder_param(const tenon_encoder *encoder, const char *name);

/** Drop a parameter, with a warning. `why` follows the model's name. */
void tenon_encoder_leave_out(tenon_encoder *encoder, const char *name, const char *why);

/** Set a member of the body, unless `value` is null. */
void tenon_encoder_put(tenon_encoder *encoder, const char *key, tenon_json value);

/** The same at a dotted path of keys. The objects on the way to it are made as needed. */
void tenon_encoder_put_at(tenon_encoder *encoder, const char *path, tenon_json value);

void tenon_encoder_add(tenon_encoder *encoder, tenon_json message);

/** {"role": role, "parts": parts}, a message as both Gemini and OpenTelemetry have it. */
tenon_json tenon_parts_message(tenon_arena *arena, const char *role, tenon_json parts);

/** Add {"role": role, "content": text}, which borrows `text`. */
void tenon_encoder_add_text(tenon_encoder *encoder, const char *role, tenon_str text);

typedef tenon_json tenon_attachment_fn(const tenon_encoder *encoder,
                                       const tenon_attachment *attachment);

/** Give a part or a tool the caller's `cache_control`, if there is one and the model takes it. */
void tenon_encoder_mark(const tenon_encoder *encoder, tenon_json *part,
                        const tenon_json *cache_control);

/** Append `text` to a list of parts, with one ending at each mark. A blank text adds none. */
void tenon_encoder_add_text_parts(const tenon_encoder *encoder, tenon_json *parts, const char *type,
                                  tenon_str text, const tenon_cache_marks *marks);

/** Add a user's message whose content is a list of its attachments and its text. */
void tenon_encoder_add_parts(tenon_encoder *encoder, const tenon_turn *turn,
                             tenon_attachment_fn *part_of, const char *text_type);

/** Such a list alone. */
tenon_json tenon_encoder_parts(const tenon_encoder *encoder, const tenon_turn *turn,
                               tenon_attachment_fn *part_of, const char *text_type);

/** {"type": type, "text": text}. `type` may be NULL. */
tenon_json tenon_encoder_text_part(const tenon_encoder *encoder, const char *type, tenon_str text);

/** An attachment's bytes as bare base64, or as a data URL. */
tenon_json tenon_encoder_base64(const tenon_encoder *encoder, const tenon_attachment *attachment);
tenon_json tenon_encoder_data_url(const tenon_encoder *encoder, const tenon_attachment *attachment);

bool tenon_attachment_is_pdf(const tenon_attachment *attachment);

/** A name that a provider will take for a PDF. */
tenon_json tenon_encoder_file_name(const tenon_attachment *attachment);

#endif
