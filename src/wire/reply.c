/* Builds a reply from the blocks of a body that has ended. */
#include "wire/adapter.h"

static void collect_text_blocks(tenon_decoder *decoder)
{
    tenon_reply *reply = &decoder->reply;
    tenon_str *texts = tenon_arena_array(decoder->arena, decoder->blocks.count + 1, sizeof *texts);
    for (size_t i = 0; texts && i < decoder->blocks.count; i++) {
        const tenon_block *block = decoder->blocks.items[i];
        tenon_str text = tenon_buf_str(&block->content);
        if (block->kind == TENON_BLOCK_TEXT && tenon_str_trim(text).len > 0)
            texts[reply->text_block_count++] = text;
    }
    reply->text_blocks = texts;
}

/* Several formats write nothing for a call that has no arguments. */
static void spell_out_no_arguments(tenon_buf *arguments)
{
    if (tenon_str_trim(tenon_buf_str(arguments)).len == 0) {
        tenon_buf_truncate(arguments, 0);
        tenon_buf_puts(arguments, "{}");
    }
}

/* Gives whether every call could be sent back as it is. */
static bool collect_calls(tenon_decoder *decoder)
{
    tenon_reply *reply = &decoder->reply;
    tenon_tool_call *calls =
        tenon_arena_array(decoder->arena, decoder->blocks.count + 1, sizeof *calls);
    bool all_valid = true;
    for (size_t i = 0; calls && i < decoder->blocks.count; i++) {
        tenon_block *block = decoder->blocks.items[i];
        decoder->arena->failed |= block->content.status || block->signature.status;
        if (block->kind != TENON_BLOCK_CALL)
            continue;
        if (decoder->conversation->tool_count > 0 && decoder->failure == TENON_FAILURE_NONE &&
            !reply->finish_unconfirmed)
            spell_out_no_arguments(&block->content);
        decoder->arena->failed |= block->content.status != TENON_OK;
        tenon_str arguments = tenon_buf_str(&block->content);
        calls[reply->tool_call_count++] =
            (tenon_tool_call){block->id, block->name ? block->name : "", arguments, NULL};
        all_valid =
            all_valid && block->name &&
            tenon_json_parse_or_null(&decoder->scratch, arguments).type == TENON_JSON_OBJECT;
    }
    reply->tool_calls = calls;
    decoder->arena->failed |= decoder->scratch.failed;
    tenon_arena_release(&decoder->scratch);
    return all_valid;
}

/* Providers reject a turn of their own blocks that is empty, unfinished or has broken arguments.
 * Such an answer goes back as plain text. */
static void choose_replay(tenon_decoder *decoder, bool calls_are_valid)
{
    tenon_reply *reply = &decoder->reply;
    if (reply->outcome == TENON_OUTCOME_REFUSAL ||
        decoder->failure == TENON_FAILURE_SCHEMA_ENFORCEMENT_FAILED || decoder->arena->failed)
        return;
    const tenon_block *answer = tenon_decoder_answer_block(decoder, true);
    if (answer)
        reply->replay_text = tenon_buf_str(&answer->content);
    if (decoder->ended)
        reply->reasoning_state = tenon_reasoning_state_of_reply(decoder);
    if (decoder->ended && calls_are_valid && tenon_str_trim(reply->replay_text).len > 0) {
        decoder->replay = decoder->adapter->replay(decoder);
        reply->replay = decoder->replay.len > 0 ? &decoder->replay : NULL;
    }
}

void tenon_decoder_fill_reply(tenon_decoder *decoder)
{
    tenon_reply *reply = &decoder->reply;
    decoder->arena->failed |= decoder->refusal.status || decoder->reasoning.status;
    reply->reasoning = tenon_buf_str(&decoder->reasoning);
    reply->tokens = decoder->tokens.items;
    reply->token_count = decoder->tokens.count;
    collect_text_blocks(decoder);
    reply->raw = tenon_buf_str(&decoder->body);
    bool has_text = decoder->text && decoder->refusal.len == 0;
    reply->text = tenon_buf_str(has_text ? &decoder->text->content : &decoder->refusal);
    if (has_text && decoder->plain.text.len > 0)
        reply->text = tenon_buf_str(&decoder->plain.text);
    choose_replay(decoder, collect_calls(decoder));
}
