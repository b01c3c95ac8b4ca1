#include "request/token_count.h"

#include "request/prepare_tools.h"
#include "json/writer.h"

typedef struct input_size {
    size_t text_bytes;
    size_t files;
    size_t file_bytes;
} input_size;

typedef struct token_rates {
    size_t text_bytes_per_token;
    size_t tokens_per_file;
    size_t file_bytes_per_token;
} token_rates;

/* A file's size says little about its tokens, so its range is wide. */
static const token_rates fewest = {6, 85, SIZE_MAX};
static const token_rates usual = {4, 1000, 400};
static const token_rates most = {3, 2000, 100};

static int64_t tokens_at(const input_size *size, const token_rates *rates)
{
    return (int64_t)(size->text_bytes / rates->text_bytes_per_token +
                     size->files * rates->tokens_per_file +
                     size->file_bytes / rates->file_bytes_per_token);
}

tenon_token_range tenon_count_tokens(const tenon_turn *turns, size_t count, size_t other_bytes)
{
    input_size size = {.text_bytes = other_bytes};
    for (const tenon_turn *turn = turns; count > 0; turn++, count--) {
        size.text_bytes += turn->text.len;
        size.files += turn->attachment_count;
        for (size_t i = 0; i < turn->call_count; i++)
            size.text_bytes += turn->calls[i].arguments.len;
        for (size_t i = 0; i < turn->result_count; i++) {
            size.text_bytes += turn->results[i].text.len;
            size.files += turn->results[i].attachment_count;
        }
        for (size_t i = 0; i < turn->attachment_count; i++)
            size.file_bytes += turn->attachments[i].bytes.len;
    }
    return (tenon_token_range){tokens_at(&size, &fewest), tokens_at(&size, &usual),
                               tokens_at(&size, &most)};
}

tenon_token_range tenon_count_input(tenon_arena *arena, const tenon_prepared *prepared,
                                    const tenon_conversation *conversation)
{
    size_t bytes = conversation->system.len + tenon_prepared_tool_bytes(prepared);
    /* In the other modes, the schema is in the system text. */
    if (conversation->mode == TENON_MODE_SCHEMA || conversation->mode == TENON_MODE_TOOL)
        bytes += tenon_json_dump(arena, conversation->schema).len;
    return tenon_count_tokens(conversation->turns, conversation->turn_count, bytes);
}
