/* Encodes requests for OpenAI's Responses API. */
#include "wire/chat.h"
#include "wire/openai_responses.h"

enum {
    LEAST_OUTPUT_TOKENS = 16
};

int64_t tenon_responses_token_cap(const tenon_conversation *conversation)
{
    int64_t cap = tenon_wire_token_cap(conversation);
    return cap < LEAST_OUTPUT_TOKENS ? LEAST_OUTPUT_TOKENS : cap;
}

static tenon_json attachment_part(const tenon_encoder *encoder, const tenon_attachment *attachment)
{
    tenon_json url = tenon_encoder_data_url(encoder, attachment);
    if (tenon_attachment_is_pdf(attachment))
        return TENON_OBJECT(encoder->arena, {"type", tenon_json_literal("input_file")},
                            {"filename", tenon_encoder_file_name(attachment)}, {"file_data", url});
    bool detail = encoder->conversation->model->quirks.image_detail;
    return TENON_OBJECT(encoder->arena, {"type", tenon_json_literal("input_image")},
                        {"image_url", url},
                        {"detail", detail ? tenon_json_literal("auto") : tenon_json_null()});
}

void tenon_responses_add_user(tenon_encoder *encoder, const tenon_turn *turn)
{
    if (turn->attachment_count == 0)
        tenon_encoder_add_text(encoder, "user", turn->text);
    else
        tenon_encoder_add_parts(encoder, turn, attachment_part, "input_text");
}

const char *const tenon_responses_reasoning_keys[] = {
    "type", "id", "summary", "encrypted_content", "content", NULL};

bool tenon_responses_is_reasoning(const tenon_json *item)
{
    return tenon_json_is_text(tenon_json_get(item, "type"), "reasoning");
}

/* With an id, a message must have the form in which the API wrote it. */
static tenon_json message_item(const tenon_encoder *encoder, tenon_str text,
                               const tenon_json *state, bool with_id)
{
    tenon_arena *arena = encoder->arena;
    tenon_json item = TENON_OBJECT(arena, {"role", tenon_json_literal("assistant")},
                                   {"content", tenon_json_borrow(text)},
                                   {"phase", tenon_json_or_null(tenon_json_get(state, "phase"))});
    if (with_id) {
        tenon_json part = tenon_encoder_text_part(encoder, "output_text", text);
        tenon_json_set(arena, &part, "annotations", tenon_json_array());
        tenon_json_set(arena, &item, "content", tenon_json_array_of_one(arena, part));
        tenon_json_set(arena, &item, "type", tenon_json_literal("message"));
        tenon_json_set(arena, &item, "status", tenon_json_literal("completed"));
    }
    return item;
}

static tenon_json item_of(const tenon_encoder *encoder, const tenon_turn_part *part, bool with_id)
{
    tenon_arena *arena = encoder->arena;
    const tenon_tool_call *call = part->call;
    tenon_json item;
    if (call)
        item = TENON_OBJECT(arena, {"type", tenon_json_literal("function_call")},
                            {"call_id", tenon_json_literal(call->id)},
                            {"name", tenon_json_literal(call->name)},
                            {"arguments", tenon_json_borrow(call->arguments)},
                            {"thought_signature",
                             tenon_json_or_null(tenon_json_get(part->state, "thought_signature"))});
    else if (part->kind == TENON_BLOCK_TEXT)
        item = message_item(encoder, part->text, part->state, with_id);
    else
        item = message_item(encoder, tenon_json_text(tenon_json_get(part->state, "commentary")),
                            part->state, with_id);
    if (with_id)
        tenon_json_set(arena, &item, "id", *tenon_json_get(part->state, "id"));
    return item;
}

/* The API refuses reasoning without the item that followed it, and that item's id without the
 * reasoning. So unless the turn is as the model wrote it, both are left out. */
static bool can_send_reasoning(const tenon_turn_parts *parts)
{
    bool any = false;
    for (size_t i = 0; i < parts->count; i++) {
        if (!tenon_responses_is_reasoning(parts->items[i].state))
            continue;
        const char *next = tenon_json_cstr(tenon_json_get(parts->items[i].state, "next"));
        if (!next || i + 1 == parts->count ||
            !tenon_json_is_text(tenon_json_get(parts->items[i + 1].state, "id"), next))
            return false;
        any = true;
    }
    return any;
}

void tenon_responses_add_assistant(tenon_encoder *encoder, const tenon_turn_parts *parts)
{
    bool reasons = can_send_reasoning(parts);
    for (size_t i = 0; i < parts->count; i++) {
        const tenon_turn_part *part = &parts->items[i];
        if (part->kind != TENON_BLOCK_OTHER || !tenon_responses_is_reasoning(part->state)) {
            bool with_id = reasons && tenon_json_at_path(part->state, "id");
            tenon_encoder_add(encoder, item_of(encoder, part, with_id));
        } else if (reasons) {
            tenon_json item = tenon_json_object();
            tenon_reasoning_state_copy(encoder->arena, &item, part->state,
                                       tenon_responses_reasoning_keys);
            tenon_encoder_add(encoder, item);
        }
    }
}

void tenon_responses_add_results(tenon_encoder *encoder, const tenon_tool_result *results,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const tenon_turn content = {.text = results[i].text,
                                    .attachments = results[i].attachments,
                                    .attachment_count = results[i].attachment_count};
        tenon_json output =
            content.attachment_count > 0
                ? tenon_encoder_parts(encoder, &content, attachment_part, "input_text")
                : tenon_json_borrow(content.text);
        tenon_encoder_add(
            encoder,
            TENON_OBJECT(encoder->arena, {"type", tenon_json_literal("function_call_output")},
                         {"call_id", tenon_json_literal(results[i].call_id)}, {"output", output}));
    }
}

static void put_tools(tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    tenon_json function = tenon_json_literal("function");
    tenon_json tools = tenon_json_array();
    for (size_t i = 0; i < encoder->tool_count; i++) {
        const tenon_offered_tool *tool = &encoder->tools[i];
        tenon_json_append(arena, &tools,
                          TENON_OBJECT(arena, {"type", function},
                                       {"name", tenon_json_literal(tool->name)},
                                       {"description", tenon_encoder_description(tool)},
                                       {"parameters", *tool->schema},
                                       {"strict", tenon_json_boolean(tool->strict)}));
    }
    tenon_encoder_put(encoder, "tools", tools);
    if (encoder->choice.kind == TENON_CHOICE_NAMED)
        tenon_encoder_put(encoder, "tool_choice",
                          TENON_OBJECT(arena, {"type", function},
                                       {"name", tenon_json_literal(encoder->choice.name)}));
    else if (encoder->choice.kind != TENON_CHOICE_AUTO)
        tenon_encoder_put(encoder, "tool_choice", tenon_chat_choice_word(encoder->choice.kind));
    tenon_chat_put_single_call(encoder);
}

static void put_include(tenon_encoder *encoder)
{
    const tenon_quirks *quirks = encoder->quirks;
    tenon_json names = tenon_json_array();
    if (tenon_encoder_param(encoder, "logprobs").type != TENON_JSON_NULL)
        tenon_json_append(encoder->arena, &names,
                          tenon_json_literal("message.output_text.logprobs"));
    /* A model that has no efforts does not reason, and refuses this. */
    if (encoder->conversation->tool_count > 0 && quirks->takes_output_items && quirks->efforts)
        tenon_json_append(encoder->arena, &names,
                          tenon_json_literal("reasoning.encrypted_content"));
    if (names.len > 0)
        tenon_encoder_put(encoder, "include", names);
}

static void put_mode(tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    const tenon_quirks *quirks = &conversation->model->quirks;
    tenon_json name = tenon_json_literal(conversation->name);
    tenon_json strict = tenon_json_boolean(conversation->strict);
    if (encoder->tool_count > 0)
        put_tools(encoder);
    if (conversation->mode == TENON_MODE_SCHEMA &&
        tenon_str_is(tenon_str_of(quirks->schema_field), "response_format")) {
        tenon_json schema = TENON_OBJECT(arena, {"name", name}, {"schema", *conversation->schema},
                                         {"strict", strict});
        tenon_encoder_put(encoder, "response_format",
                          TENON_OBJECT(arena, {"type", tenon_json_literal("json_schema")},
                                       {"json_schema", schema}));
    } else if (conversation->mode & (TENON_MODE_SCHEMA | TENON_MODE_JSON)) {
        tenon_json format =
            conversation->mode == TENON_MODE_JSON
                ? TENON_OBJECT(arena, {"type", tenon_json_literal("json_object")})
                : TENON_OBJECT(arena, {"type", tenon_json_literal("json_schema")}, {"name", name},
                               {"schema", *conversation->schema}, {"strict", strict});
        tenon_encoder_put(encoder, "text", TENON_OBJECT(arena, {"format", format}));
    }
}

void tenon_responses_build(tenon_encoder *encoder, tenon_http_request *request)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    request->path = "/responses";
    if (encoder->max_output_tokens < LEAST_OUTPUT_TOKENS)
        tenon_notes_add(encoder->warnings, arena, "max_output_tokens_raised", TENON_STR(""),
                        "max_output_tokens was sent as %d, the least that %s takes",
                        LEAST_OUTPUT_TOKENS, conversation->model->id);
    encoder->max_output_tokens = tenon_responses_token_cap(conversation);
    encoder->body =
        TENON_OBJECT(arena, {"model", tenon_json_literal(conversation->model->name)},
                     {"input", encoder->messages},
                     {"max_output_tokens", tenon_json_integer(arena, encoder->max_output_tokens)},
                     {"store", tenon_json_boolean(false)},
                     {"temperature", tenon_encoder_param(encoder, "temperature")},
                     {"top_p", tenon_encoder_param(encoder, "top_p")});
    tenon_json effort = tenon_encoder_param(encoder, "reasoning_effort");
    if (effort.type != TENON_JSON_NULL)
        tenon_encoder_put(encoder, "reasoning", TENON_OBJECT(arena, {"effort", effort}));
    put_include(encoder);
    tenon_encoder_put(encoder, "top_logprobs", tenon_encoder_param(encoder, "top_logprobs"));
    put_mode(encoder);
    if (encoder->stream)
        tenon_encoder_put(encoder, "stream", tenon_json_boolean(true));
}
