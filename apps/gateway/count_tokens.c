/* POST /v1/messages/count_tokens. tenon has no tokenizer, and the model that answers may not be
 * Anthropic's, so the count is an estimate, and says so. Clients use it to see whether a
 * conversation still fits. */
#include "gateway/routes.h"
#include "json/builder.h"

enum {
    BYTES_PER_TOKEN = 4,
    TOKENS_PER_FILE = 1600, /* an image of the largest size that Anthropic does not scale down */
};

static size_t bytes_in(const tenon_json *node)
{
    if (tenon_json_is_text(tenon_json_get(node, "type"), "base64"))
        return (size_t)TOKENS_PER_FILE * BYTES_PER_TOKEN;
    size_t bytes = 1 + tenon_json_text(node).len;
    for (size_t i = 0; i < tenon_json_count(node); i++)
        bytes += bytes_in(&node->items[i]);
    for (size_t i = 0; tenon_json_is(node, TENON_JSON_OBJECT) && i < node->len; i++)
        bytes += node->members[i].key.len + bytes_in(&node->members[i].value);
    return bytes;
}

static void estimate(gw_exchange *exchange)
{
    static const char *const counted[] = {"system", "messages", "tools", "output_config.format"};
    tenon_arena *arena = &exchange->arena;
    tenon_json body;
    size_t bytes = 0;
    if (!gw_read_body(&body, exchange))
        return;
    if (!tenon_json_is(tenon_json_get(&body, "messages"), TENON_JSON_ARRAY)) {
        gw_refuse_param(exchange, "invalid_type", "messages",
                        "messages must be a list of messages");
        return;
    }
    for (size_t i = 0; i < TENON_COUNT(counted); i++)
        bytes += bytes_in(tenon_json_at_path(&body, counted[i]));
    tenon_json json = TENON_OBJECT(
        arena, {"input_tokens", tenon_json_integer(arena, (int64_t)(bytes / BYTES_PER_TOKEN))},
        {"tenon", TENON_OBJECT(arena, {"estimated", tenon_json_boolean(true)})});
    gw_reply_json(exchange, &json);
}

void gw_serve_count_tokens(gw_exchange *exchange)
{
    gw_exchange_offload(exchange, exchange->gateway->cpu_pool, 0, estimate, gw_exchange_finish);
}
