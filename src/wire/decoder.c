#include "wire/decoder.h"

#include "wire/adapter.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    MAX_BLOCKS = 1024,
    ENVELOPE_DEPTH = 8, /* around tool arguments that travel as an object */
};

/* This is far above any real count, and sums of such counts cannot overflow. */
#define MAX_TOKEN_COUNT ((int64_t)1 << 40)

static void release_block(void *object)
{
    tenon_block *block = object;
    tenon_buf_release(&block->content);
    tenon_buf_release(&block->signature);
}

static void release_decoder(void *object)
{
    tenon_decoder *decoder = object;
    tenon_buf_release(&decoder->body);
    tenon_buf_release(&decoder->refusal);
    tenon_buf_release(&decoder->reasoning);
    tenon_buf_release(&decoder->plain.text);
    tenon_buf_release(&decoder->framer.data);
    tenon_arena_release(&decoder->scratch);
}

tenon_block *tenon_decoder_find(const tenon_decoder *decoder, int64_t index)
{
    for (size_t i = decoder->blocks.count; i-- > 0;) {
        if (decoder->blocks.items[i]->index == index)
            return decoder->blocks.items[i];
    }
    return NULL;
}

tenon_block *tenon_decoder_open(tenon_decoder *decoder, tenon_block_kind kind, int64_t index)
{
    if (decoder->blocks.count == MAX_BLOCKS) {
        tenon_decoder_fail(decoder, TENON_FAILURE_MALFORMED_REPLY, "it has over 1024 parts");
        return NULL;
    }
    tenon_block *block = tenon_arena_zalloc(decoder->arena, sizeof *block);
    if (!block || !tenon_arena_defer(decoder->arena, release_block, block))
        return NULL;
    tenon_block **place = TENON_PUSH(decoder->arena, &decoder->blocks);
    if (!place)
        return NULL;
    *block = (tenon_block){
        .kind = kind, .index = index, .content = TENON_BUF_INIT, .signature = TENON_BUF_INIT};
    return *place = block;
}

void tenon_decoder_choose_text(tenon_decoder *decoder, tenon_block *block)
{
    if (decoder->text && decoder->text != block && decoder->conversation->mode != TENON_MODE_TOOL)
        decoder->revision++;
    decoder->text = block;
}

void tenon_decoder_add_text(tenon_decoder *decoder, const tenon_json *text)
{
    if (!tenon_json_is(text, TENON_JSON_STRING) || text->len == 0)
        return;
    if (!decoder->text)
        decoder->text = tenon_decoder_open(decoder, TENON_BLOCK_TEXT, -1);
    if (decoder->text)
        tenon_buf_add(&decoder->text->content, tenon_json_text(text));
}

void tenon_decoder_add_reasoning(tenon_decoder *decoder, const tenon_json *text)
{
    if (tenon_json_is(text, TENON_JSON_STRING))
        tenon_buf_add(&decoder->reasoning, tenon_json_text(text));
}

void tenon_decoder_add_to_call(tenon_decoder *decoder, tenon_block *call, const tenon_json *id,
                               const tenon_json *name, const tenon_json *arguments)
{
    if (!call)
        return;
    tenon_decoder_copy_text(decoder, &call->id, id);
    tenon_decoder_copy_text(decoder, &call->name, name);
    if (tenon_json_is(arguments, TENON_JSON_STRING)) {
        tenon_buf_add(&call->content, tenon_json_text(arguments));
    } else if (arguments && arguments->type != TENON_JSON_NULL) {
        tenon_json_write(&call->content, arguments);
        decoder->reply.host_parsed_arguments = true;
    }
}

void tenon_decoder_clear(tenon_decoder *decoder)
{
    for (size_t i = 0; i < decoder->blocks.count; i++)
        decoder->arena->failed |= decoder->blocks.items[i]->content.status != TENON_OK;
    decoder->blocks.count = 0;
    decoder->text = NULL;
    decoder->plain.reached = 0;
    tenon_buf_truncate(&decoder->refusal, 0);
    tenon_buf_truncate(&decoder->reasoning, 0);
}

void tenon_decoder_copy_text(tenon_decoder *decoder, const char **field, const tenon_json *text)
{
    if (tenon_json_cstr(text) && text->len > 0 && !(*field && tenon_json_is_text(text, *field)))
        *field = tenon_arena_copy(decoder->arena, tenon_json_text(text)).ptr;
}

void tenon_decoder_read_cost(tenon_decoder *decoder, const tenon_json *counts)
{
    const tenon_json *given = tenon_json_get(counts, "cost");
    const tenon_json *total = tenon_json_get(given, "total_cost");
    double cost;
    if (decoder->conversation->model->quirks.reports_cost &&
        tenon_json_to_double(&cost, total ? total : given) && cost >= 0 && cost < 1e9) {
        decoder->reply.usage.has_cost = true;
        decoder->reply.usage.cost_usd = cost;
    }
}

bool tenon_decoder_count(tenon_decoder *decoder, int64_t *field, const tenon_json *count)
{
    int64_t tokens;
    if (!tenon_json_to_int64(&tokens, count) || tokens < 0 || tokens > MAX_TOKEN_COUNT)
        return false;
    *field = tokens;
    decoder->reply.usage.reported = true;
    return true;
}

int64_t tenon_wire_index(const tenon_json *event, const char *key, int64_t otherwise)
{
    int64_t index;
    return tenon_json_to_int64(&index, tenon_json_get(event, key)) && index >= 0 ? index
                                                                                 : otherwise;
}

void tenon_decoder_keep_original(tenon_decoder *decoder, tenon_block *block, const tenon_json *part,
                                 bool has_text)
{
    tenon_json kept = *part;
    if (has_text)
        tenon_json_set(&decoder->scratch, &kept, "text", tenon_json_literal(""));
    block->original = tenon_json_copy(decoder->arena, &kept);
}

tenon_json tenon_decoder_string(const tenon_buf *content)
{
    return tenon_json_borrow(tenon_buf_str(content));
}

void tenon_decoder_fail(tenon_decoder *decoder, tenon_failure failure, const char *detail)
{
    if (decoder->failure != TENON_FAILURE_NONE || failure == TENON_FAILURE_NONE)
        return;
    decoder->failure = failure;
    tenon_failure_report(&decoder->reply, decoder->arena, &decoder->response, failure,
                         tenon_str_of(detail));
}

/* A stream may have brought the start of it already. Any other text is left as the reply's own. */
static void keep_failed_generation(tenon_decoder *decoder, tenon_str generation)
{
    tenon_str seen = decoder->text ? tenon_buf_str(&decoder->text->content) : TENON_STR("");
    if (generation.len == 0 || seen.len > generation.len ||
        memcmp(seen.ptr, generation.ptr, seen.len) != 0)
        return;
    tenon_json rest = tenon_json_string(&decoder->scratch, tenon_str_skip(generation, seen.len));
    tenon_decoder_add_text(decoder, &rest);
    decoder->reply.failed_generation = tenon_arena_copy(decoder->arena, generation);
}

void tenon_decoder_error(tenon_decoder *decoder, const tenon_json *event)
{
    decoder->closed = true;
    if (decoder->failure != TENON_FAILURE_NONE)
        return;
    tenon_provider_error error =
        tenon_failure_read(&decoder->scratch, &decoder->response, decoder->conversation, event);
    if (decoder->response.retry_after_ms < 0)
        decoder->response.retry_after_ms = error.retry_after_ms;
    if (error.failure == TENON_FAILURE_MODEL_NOT_FOUND && decoder->adapter->fetch_command)
        error.message =
            tenon_arena_printf(&decoder->scratch, "%s; `%s %s` fetches it", error.message,
                               decoder->adapter->fetch_command, decoder->conversation->model->name);
    tenon_decoder_fail(decoder, error.failure, error.message);
    decoder->reply.rejection = error.rejection;
    if (error.rejection.setting)
        decoder->reply.rejection.setting =
            tenon_arena_strdup(decoder->arena, error.rejection.setting);
    keep_failed_generation(decoder, error.generation);
}

tenon_decoder *tenon_decoder_new(tenon_arena *arena, const tenon_adapter *adapter,
                                 const tenon_conversation *conversation,
                                 const tenon_http_head *head, const tenon_limits *limits)
{
    tenon_decoder *decoder = tenon_arena_zalloc(arena, sizeof *decoder);
    if (!decoder || !tenon_arena_defer(arena, release_decoder, decoder))
        return NULL;
    *decoder = (tenon_decoder){.arena = arena,
                               .adapter = adapter,
                               .conversation = conversation,
                               .reply = {.retry_after_ms = -1},
                               .refusal = TENON_BUF_INIT,
                               .reasoning = TENON_BUF_INIT,
                               .plain = {.text = TENON_BUF_INIT},
                               .response = tenon_response_read(arena, head),
                               .limits = *limits,
                               .body = TENON_BUF(limits->reply_bytes),
                               .framer = {.data = TENON_BUF_INIT}};
    decoder->limits.nesting += ENVELOPE_DEPTH;
    return decoder;
}

static bool is_error(const tenon_json *event)
{
    const tenon_json *error = tenon_json_get(event, "error");
    bool has_error =
        tenon_json_is(error, TENON_JSON_OBJECT) || tenon_json_is(error, TENON_JSON_STRING);
    return (has_error && error->len > 0) ||
           tenon_json_is_text(tenon_json_get(event, "type"), "error") ||
           tenon_json_is_text(tenon_json_get(event, "object"), "error");
}

/* Plain text may have been shown already, so a final event can add to it but never change it. */
static void join_plain_text(tenon_decoder *decoder)
{
    tenon_buf *text = &decoder->plain.text;
    for (size_t i = 0; i < decoder->blocks.count && !decoder->plain.diverged; i++) {
        tenon_block *block = decoder->blocks.items[i];
        if (block->kind != TENON_BLOCK_TEXT || block->joined == block->content.len)
            continue;
        tenon_str more = tenon_str_skip(tenon_buf_str(&block->content), block->joined);
        tenon_str shown = tenon_str_skip(tenon_buf_str(text), decoder->plain.reached);
        shown.len = shown.len < more.len ? shown.len : more.len;
        decoder->plain.diverged = memcmp(shown.ptr, more.ptr, shown.len) != 0;
        if (!decoder->plain.diverged)
            tenon_buf_add(text, tenon_str_skip(more, shown.len));
        decoder->plain.diverged |= text->status != TENON_OK;
        decoder->plain.reached += more.len;
        block->joined = block->content.len;
    }
    decoder->arena->failed |= text->status != TENON_OK;
}

static void take_payload(tenon_decoder *decoder, tenon_str payload, bool ended)
{
    /* Proxies add this marker to streams of other formats too, where it proves nothing. */
    if (tenon_str_is(payload, "[DONE]")) {
        decoder->ended |= decoder->adapter->ends_with_done;
        decoder->closed = true;
        return;
    }
    tenon_json event;
    tenon_error err;
    tenon_status status =
        tenon_json_read(&event, &decoder->scratch, payload, &decoder->limits, &err);
    bool accepted = tenon_response_is_success(&decoder->response);
    if (status != TENON_OK) {
        /* An event that the end of the body has cut short is only part of an unfinished reply. */
        if (accepted && !ended)
            tenon_decoder_fail(decoder, TENON_FAILURE_MALFORMED_REPLY, err.message);
        decoder->closed = true;
        return;
    }
    decoder->events++;
    if (accepted)
        decoder->adapter->decode(decoder, &event);
    if (decoder->conversation->plain_text)
        join_plain_text(decoder);
    if (!accepted || is_error(&event))
        tenon_decoder_error(decoder, &event);
}

static void take_payloads(tenon_decoder *decoder, bool ended)
{
    tenon_str payload;
    while (
        !decoder->closed && !decoder->arena->failed &&
        decoder->adapter->frame(&payload, &decoder->framer, tenon_buf_str(&decoder->body), ended)) {
        take_payload(decoder, payload, ended);
        decoder->arena->failed |= decoder->scratch.failed;
        tenon_arena_reset(&decoder->scratch);
    }
    if (decoder->framer.fault && !decoder->closed) {
        tenon_decoder_fail(decoder, TENON_FAILURE_MALFORMED_REPLY, decoder->framer.fault);
        decoder->closed = true;
    }
    decoder->arena->failed |= decoder->framer.data.status != TENON_OK;
}

bool tenon_decoder_feed(tenon_decoder *decoder, tenon_str bytes)
{
    if (decoder->finished)
        return false;
    size_t room = decoder->body.limit - decoder->body.len;
    tenon_buf_add(&decoder->body, (tenon_str){bytes.ptr, bytes.len < room ? bytes.len : room});
    decoder->arena->failed |= decoder->body.status != TENON_OK;
    take_payloads(decoder, false);
    if (bytes.len > room) {
        if (!decoder->closed && tenon_response_is_success(&decoder->response))
            tenon_decoder_fail(decoder, TENON_FAILURE_REPLY_TOO_LARGE,
                               tenon_arena_printf(decoder->arena,
                                                  "it is over limits.reply_bytes (%zu)",
                                                  decoder->body.limit));
        decoder->closed = true;
        return false;
    }
    /* A whole body is read to its end, which keeps the connection fit for the next call. */
    bool streamed = decoder->framer.framing == TENON_FRAMING_EVENTS || decoder->events > 1;
    return !decoder->arena->failed && !(decoder->closed && streamed);
}

const tenon_block *tenon_decoder_answer_block(const tenon_decoder *decoder, bool prefer_call)
{
    for (size_t i = 0; prefer_call && i < decoder->blocks.count; i++) {
        if (decoder->blocks.items[i]->kind == TENON_BLOCK_CALL)
            return decoder->blocks.items[i];
    }
    return decoder->text;
}

tenon_str tenon_decoder_answer(unsigned *revision, const tenon_decoder *decoder)
{
    if (decoder->conversation->plain_text) {
        *revision = 0;
        return tenon_buf_str(&decoder->plain.text);
    }
    bool wants_call = decoder->conversation->mode == TENON_MODE_TOOL;
    const tenon_block *block = tenon_decoder_answer_block(decoder, wants_call);
    *revision = decoder->revision;
    if (!block || (wants_call && block->kind != TENON_BLOCK_CALL))
        return TENON_STR("");
    return tenon_buf_str(&block->content);
}

static void judge_unrecognised(tenon_decoder *decoder)
{
    tenon_str body = tenon_buf_str(&decoder->body);
    const char *summary = tenon_failure_summarise(decoder->arena, body);
    /* Whole JSON of another shape, or no JSON at all, will be no better the next time. */
    bool other_format = decoder->framer.framing == TENON_FRAMING_NONE ||
                        (decoder->events > 0 && decoder->framer.framing != TENON_FRAMING_EVENTS);
    bool accepted = tenon_response_is_success(&decoder->response);
    tenon_str text = tenon_str_trim(tenon_str_without_bom(body));
    if (!accepted && decoder->framer.framing == TENON_FRAMING_NONE && text.len > 0 &&
        text.ptr[0] != '<' && tenon_str_utf8_prefix(text) == text.len) {
        tenon_json message = tenon_json_string(&decoder->scratch, text);
        tenon_decoder_error(decoder, &message);
    } else if (!accepted && decoder->failure == TENON_FAILURE_NONE) {
        tenon_decoder_fail(decoder, tenon_failure_of_status(decoder->response.status), summary);
        if (decoder->failure == TENON_FAILURE_BAD_REQUEST)
            decoder->reply.rejection.kind = TENON_REJECTED_UNNAMED;
    } else if (other_format) {
        tenon_decoder_fail(decoder, TENON_FAILURE_UNEXPECTED_REPLY, summary);
    } else {
        tenon_decoder_fail(decoder, TENON_FAILURE_INCOMPLETE_REPLY, body.len ? NULL : summary);
    }
}

void tenon_decoder_drop_raw(tenon_decoder *decoder)
{
    tenon_buf_release(&decoder->body);
    tenon_buf_release(&decoder->framer.data);
    decoder->reply.raw = TENON_STR("");
}

const tenon_reply *tenon_decoder_finish(tenon_decoder *decoder)
{
    tenon_reply *reply = &decoder->reply;
    if (decoder->finished)
        return reply;
    decoder->finished = true;
    take_payloads(decoder, true);
    if (!decoder->recognised)
        judge_unrecognised(decoder);
    tenon_decoder_judge_finish(decoder);
    tenon_decoder_fill_reply(decoder);
    return reply;
}
