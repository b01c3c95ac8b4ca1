#include "wire/encoder.h"

#include <openssl/evp.h>

#include "wire/adapter.h"
#include "wire/call_path.h"
#include "wire/sections.h"
#include "json/writer.h"

/* For estimating the length of a body. */
enum {
    BYTES_BESIDE_TURNS = 2048, /* a small schema, and the parameters */
    BYTES_PER_TOOL = 512,
    BYTES_AROUND_TURN = 64,
    TEXT_BYTES_PER_ESCAPE = 16,
};

tenon_json tenon_encoder_param(const tenon_encoder *encoder, const char *name)
{
    return tenon_json_or_null(tenon_json_get(&encoder->params, name));
}

void tenon_encoder_put(tenon_encoder *encoder, const char *key, tenon_json value)
{
    tenon_json_put_unless_null(encoder->arena, &encoder->body, key, value);
}

void tenon_encoder_add(tenon_encoder *encoder, tenon_json message)
{
    tenon_json_append(encoder->arena, &encoder->messages, message);
}

tenon_json tenon_parts_message(tenon_arena *arena, const char *role, tenon_json parts)
{
    return TENON_OBJECT(arena, {"role", tenon_json_literal(role)}, {"parts", parts});
}

void tenon_encoder_add_text(tenon_encoder *encoder, const char *role, tenon_str text)
{
    tenon_encoder_add(encoder, TENON_OBJECT(encoder->arena, {"role", tenon_json_literal(role)},
                                            {"content", tenon_json_borrow(text)}));
}

tenon_json tenon_encoder_text_part(const tenon_encoder *encoder, const char *type, tenon_str text)
{
    return TENON_OBJECT(encoder->arena, {"type", tenon_json_literal(type)},
                        {"text", tenon_json_borrow(text)});
}

void tenon_encoder_mark(const tenon_encoder *encoder, tenon_json *part,
                        const tenon_json *cache_control)
{
    if (cache_control && encoder->takes_cache_marks)
        tenon_json_set(encoder->arena, part, "cache_control", *cache_control);
}

void tenon_encoder_add_text_parts(const tenon_encoder *encoder, tenon_json *parts, const char *type,
                                  tenon_str text, const tenon_cache_marks *marks)
{
    size_t count = encoder->takes_cache_marks ? marks->count : 0;
    size_t start = 0;
    for (size_t i = 0; i <= count; i++) {
        const tenon_cache_mark *mark = i < count ? &marks->items[i] : NULL;
        size_t end = mark && mark->end < text.len ? mark->end : text.len;
        tenon_str piece = tenon_str_skip((tenon_str){text.ptr, end}, start);
        /* Some providers refuse a blank part, so its text goes with the next. */
        if (tenon_str_trim(piece).len > 0) {
            tenon_json_append(encoder->arena, parts, tenon_encoder_text_part(encoder, type, piece));
            start = end;
        }
        if (mark && parts->len > 0)
            tenon_encoder_mark(encoder, &parts->items[parts->len - 1], mark->cache_control);
    }
}

tenon_json tenon_encoder_parts(const tenon_encoder *encoder, const tenon_turn *turn,
                               tenon_attachment_fn *part_of, const char *text_type)
{
    tenon_arena *arena = encoder->arena;
    tenon_json parts = tenon_json_array();
    for (tenon_sections each = {.turn = turn}; tenon_sections_next(&each, arena);) {
        const tenon_turn *section = &each.current;
        for (size_t i = 0; i < section->attachment_count; i++) {
            const tenon_attachment *file = &section->attachments[i];
            tenon_json part = part_of(encoder, file);
            tenon_encoder_mark(encoder, &part, file->cache_control);
            tenon_json_append(arena, &parts, part);
        }
        tenon_encoder_add_text_parts(encoder, &parts, text_type, section->text, &section->marks);
    }
    if (parts.len == 0)
        tenon_json_append(arena, &parts, tenon_encoder_text_part(encoder, text_type, turn->text));
    return parts;
}

void tenon_encoder_add_parts(tenon_encoder *encoder, const tenon_turn *turn,
                             tenon_attachment_fn *part_of, const char *text_type)
{
    tenon_arena *arena = encoder->arena;
    tenon_json parts = tenon_encoder_parts(encoder, turn, part_of, text_type);
    tenon_encoder_add(
        encoder, TENON_OBJECT(arena, {"role", tenon_json_literal("user")}, {"content", parts}));
}

static tenon_json base64_after(tenon_arena *arena, const char *prefix, tenon_str bytes)
{
    size_t start = strlen(prefix);
    char *text = NULL;
    if (bytes.len <= INT32_MAX / 2)
        text = tenon_arena_alloc(arena, start + (bytes.len + 2) / 3 * 4 + 1);
    if (!text) {
        arena->failed = true;
        return tenon_json_null();
    }
    memcpy(text, prefix, start + 1);
    EVP_EncodeBlock((unsigned char *)text + start, (const unsigned char *)bytes.ptr,
                    (int)bytes.len);
    return tenon_json_literal(text);
}

tenon_json tenon_encoder_base64(const tenon_encoder *encoder, const tenon_attachment *attachment)
{
    return base64_after(encoder->arena, "", attachment->bytes);
}

tenon_json tenon_encoder_data_url(const tenon_encoder *encoder, const tenon_attachment *attachment)
{
    const char *prefix =
        tenon_arena_printf(encoder->arena, "data:%s;base64,", attachment->media_type);
    return base64_after(encoder->arena, prefix, attachment->bytes);
}

bool tenon_attachment_is_pdf(const tenon_attachment *attachment)
{
    return strcmp(attachment->media_type, "application/pdf") == 0;
}

tenon_json tenon_encoder_file_name(const tenon_attachment *attachment)
{
    /* Only the last part of the path is sent, to keep the user's folder names private. */
    const char *slash = attachment->name ? strrchr(attachment->name, '/') : NULL;
    const char *name = slash ? slash + 1 : attachment->name;
    return tenon_json_literal(tenon_str_ends_with(tenon_str_of(name), ".pdf") ? name
                                                                              : "document.pdf");
}

void tenon_encoder_leave_out(tenon_encoder *encoder, const char *name, const char *why)
{
    tenon_wire_warn_left_out(encoder->warnings, encoder->arena, encoder->conversation, name, why);
    tenon_json_set(encoder->arena, &encoder->params, name, tenon_json_null());
}

void tenon_encoder_offer_only_named_tool(tenon_encoder *encoder)
{
    for (size_t i = 0; encoder->choice.kind == TENON_CHOICE_NAMED && i < encoder->tool_count; i++) {
        if (strcmp(encoder->tools[i].name, encoder->choice.name) == 0) {
            encoder->tools += i;
            encoder->tool_count = 1;
            encoder->choice.kind = TENON_CHOICE_REQUIRED;
        }
    }
}

bool tenon_encoder_tools_are_strict(const tenon_encoder *encoder)
{
    for (size_t i = 0; i < encoder->tool_count; i++) {
        if (!encoder->tools[i].strict)
            return false;
    }
    return true;
}

tenon_json tenon_encoder_description(const tenon_offered_tool *tool)
{
    return tool->description.len > 0 ? tenon_json_borrow(tool->description) : tenon_json_null();
}

/* The tool mode is a conversation with one tool, which takes the answer. */
static void offer_answer_tool(tenon_encoder *encoder)
{
    const tenon_conversation *conversation = encoder->conversation;
    tenon_offered_tool *tool = tenon_arena_alloc(encoder->arena, sizeof *tool);
    if (!tool)
        return;
    *tool = (tenon_offered_tool){.name = conversation->name,
                                 .description = TENON_STR(TENON_TOOL_DESCRIPTION),
                                 .schema = conversation->schema,
                                 .dialect = conversation->dialect,
                                 .strict = conversation->strict};
    encoder->tools = tool;
    encoder->tool_count = 1;
    encoder->choice = (tenon_tool_choice){
        .kind = conversation->model->forces_tool ? TENON_CHOICE_NAMED : TENON_CHOICE_AUTO,
        .name = tool->name,
        .single_call = true};
}

/* Sets the member at a dotted path, and makes the objects on the way to it. */
static void put_at_path(tenon_arena *arena, tenon_json *object, const char *path, tenon_json value)
{
    const char *dot = strchr(path, '.');
    if (dot) {
        const char *key = tenon_arena_copy(arena, (tenon_str){path, (size_t)(dot - path)}).ptr;
        const tenon_json *found = tenon_json_get(object, key);
        tenon_json inner = tenon_json_is(found, TENON_JSON_OBJECT) ? *found : tenon_json_object();
        inner.capacity = 0; /* it may be the caller's, which must not change */
        put_at_path(arena, &inner, dot + 1, value);
        tenon_json_set(arena, object, key, inner);
    } else {
        tenon_json_set(arena, object, path, value);
    }
}

void tenon_encoder_put_at(tenon_encoder *encoder, const char *path, tenon_json value)
{
    if (value.type != TENON_JSON_NULL)
        put_at_path(encoder->arena, &encoder->body, path, value);
}

static void put_mapped_params(tenon_encoder *encoder)
{
    for (size_t i = 0; i < encoder->params.len; i++) {
        const tenon_json_member *param = &encoder->params.members[i];
        const char *path = tenon_wire_param_field(encoder->conversation, param->key.text);
        if (path)
            tenon_encoder_put_at(encoder, path, param->value);
    }
}

/* Where the body has a parameter under tenon's own name, extra_body may have set it. */
static tenon_json sent_params(const tenon_encoder *encoder)
{
    static const char *const names[] = {"temperature", "top_p", "seed", "reasoning_effort",
                                        "num_ctx"};
    tenon_arena *arena = encoder->arena;
    tenon_json sent = TENON_OBJECT(
        arena, {"max_output_tokens", tenon_json_integer(arena, encoder->max_output_tokens)},
        {"stream", tenon_json_boolean(encoder->stream)});
    for (size_t i = 0; i < TENON_COUNT(names); i++) {
        const tenon_json *in_body = tenon_json_get(&encoder->body, names[i]);
        tenon_json_type type =
            strcmp(names[i], "reasoning_effort") == 0 ? TENON_JSON_STRING : TENON_JSON_NUMBER;
        if (!in_body || in_body->type == type)
            tenon_json_put_unless_null(arena, &sent, names[i],
                                       in_body ? *in_body : tenon_encoder_param(encoder, names[i]));
    }
    for (size_t i = 0; i < encoder->params.len; i++) {
        const tenon_json_member *param = &encoder->params.members[i];
        if (tenon_wire_param_field(encoder->conversation, param->key.text))
            tenon_json_put_unless_null(arena, &sent, param->key.text, param->value);
    }
    return sent;
}

/* Builds the request, but leaves its body as a tree in `*body`. */
static tenon_status build(tenon_http_request *out, tenon_json *body, tenon_notes *warnings,
                          tenon_arena *arena, const tenon_adapter *adapter,
                          const tenon_conversation *conversation, tenon_error *err)
{
    const tenon_model *model = conversation->model;
    if (!(adapter->modes & conversation->mode))
        return tenon_fail(err, TENON_ERR_USAGE, "%s has no %s mode", model->id,
                          tenon_mode_name(conversation->mode));
    tenon_encoder encoder = {.arena = arena,
                             .conversation = conversation,
                             .adapter = adapter,
                             .tools = conversation->tools,
                             .tool_count = conversation->tool_count,
                             .choice = conversation->tool_choice,
                             .quirks = &model->quirks,
                             .warnings = warnings,
                             .params = tenon_wire_choose_params(warnings, arena, conversation),
                             .stream = tenon_wire_streams(conversation),
                             .max_output_tokens = tenon_wire_token_cap(conversation),
                             .messages = tenon_json_array(),
                             .body = tenon_json_object()};
    tenon_json effort = tenon_encoder_param(&encoder, "reasoning_effort");
    const tenon_json *no_reasoning =
        tenon_json_is_text(&effort, "none") ? model->quirks.no_reasoning_body : NULL;
    if (no_reasoning)
        tenon_json_set(arena, &encoder.params, "reasoning_effort", tenon_json_null());
    if (conversation->mode == TENON_MODE_TOOL)
        offer_answer_tool(&encoder);
    if (!adapter->gives_logprobs &&
        tenon_json_is_true(tenon_json_get(conversation->params, "logprobs")))
        tenon_encoder_leave_out(&encoder, "logprobs", "does not give them");
    encoder.takes_cache_marks = adapter->takes_cache_marks || model->quirks.takes_cache_marks;
    if (!encoder.takes_cache_marks && tenon_wire_has_cache_marks(conversation))
        tenon_wire_warn_left_out(warnings, arena, conversation, "cache_control",
                                 "does not take it");
    tenon_encoder_add_turns(&encoder);
    if (arena->failed)
        return tenon_fail_nomem(err);
    adapter->build(&encoder, out);
    if (model->provider->call_path)
        tenon_encoder_use_call_path(&encoder, out);
    put_mapped_params(&encoder);
    tenon_encoder_merge(&encoder, model->quirks.body);
    tenon_encoder_merge(&encoder, no_reasoning);
    if (encoder.tool_count > 0)
        tenon_encoder_merge(&encoder, model->quirks.tool_body);
    tenon_encoder_merge(&encoder, tenon_json_get(conversation->params, "extra_body"));
    *body = encoder.body;
    out->params = sent_params(&encoder);
    return tenon_arena_check(arena, err);
}

/* The room that most bodies fit in, so that a long prompt is not moved as its buffer grows. */
static size_t expected_bytes(const tenon_conversation *conversation)
{
    size_t text = conversation->system.len;
    size_t rest = BYTES_BESIDE_TURNS + conversation->tool_count * BYTES_PER_TOOL;
    for (size_t i = 0; i < conversation->turn_count; i++) {
        const tenon_turn *turn = &conversation->turns[i];
        text += turn->text.len;
        rest += BYTES_AROUND_TURN * (1 + 2 * turn->call_count + turn->result_count);
        for (size_t j = 0; j < turn->call_count; j++)
            text += turn->calls[j].arguments.len;
        for (size_t j = 0; j < turn->result_count; j++)
            text += turn->results[j].text.len;
        for (size_t j = 0; j < turn->attachment_count; j++)
            rest += BYTES_AROUND_TURN + turn->attachments[j].bytes.len / 3 * 4;
    }
    return text + text / TEXT_BYTES_PER_ESCAPE + rest;
}

static tenon_str write_body(tenon_arena *arena, const tenon_json *body,
                            const tenon_conversation *conversation)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_reserve(&text, expected_bytes(conversation));
    tenon_json_write(&text, body);
    return tenon_buf_finish(&text, arena);
}

/* The body's tree is several times the size of its text, and a request may stay open for minutes.
 * So the tree is built in a scratch arena that is freed here. */
tenon_status tenon_wire_encode(tenon_http_request *out, tenon_notes *warnings, tenon_arena *arena,
                               const tenon_adapter *adapter, const tenon_conversation *conversation,
                               tenon_error *err)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_http_request built = {0};
    tenon_notes noted = {0};
    tenon_json body;
    *out = (tenon_http_request){0};
    tenon_status status = build(&built, &body, &noted, &scratch, adapter, conversation, err);
    if (status == TENON_OK) {
        out->path = tenon_arena_strdup(arena, built.path);
        out->body = write_body(arena, &body, conversation);
        out->params = tenon_json_copy(arena, &built.params);
        for (size_t i = 0; i < built.headers.count; i++) {
            const tenon_header *given = &built.headers.items[i];
            tenon_header *header = TENON_PUSH(arena, &out->headers);
            if (header)
                *header = (tenon_header){tenon_arena_strdup(arena, given->name),
                                         tenon_arena_strdup(arena, given->value)};
        }
        tenon_notes_merge(warnings, arena, &noted);
    }
    arena->failed |= scratch.failed;
    tenon_arena_release(&scratch);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}
