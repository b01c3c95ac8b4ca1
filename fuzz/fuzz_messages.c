/* A caller's conversation is refused with its place, or else every wire format can send it. */
#include <stdint.h>

#include "client/messages.h"
#include "require.h"
#include "wire/wire.h"
#include "json/builder.h"

static const char *const MODELS[] = {
    "anthropic/m", "bedrock/claude-m", "cohere/m", "gemini/m",
    "mistral/m",   "ollama/m",         "openai/m", "openai-responses/m",
};

static tenon_turns turns_of(tenon_arena *arena, const tenon_request *request)
{
    size_t earlier = request->history.count;
    size_t count = earlier + 1 + request->after_input.count;
    tenon_turn *turns = tenon_arena_array(arena, count, sizeof *turns);
    REQUIRE(turns != NULL);
    for (size_t i = 0; i < earlier; i++)
        turns[i] = request->history.items[i];
    turns[earlier] = (tenon_turn){
        .kind = TENON_TURN_USER,
        .text = request->input.len > 0 ? request->input : TENON_STR("The input is attached."),
        .attachments = request->attachments.items,
        .attachment_count = request->attachments.count,
        .marks = request->input_marks,
    };
    for (size_t i = 0; i < request->after_input.count; i++)
        turns[earlier + 1 + i] = request->after_input.items[i];
    return (tenon_turns){turns, count, count};
}

static void check_sending(tenon_arena *arena, const tenon_model *model,
                          const tenon_request *request)
{
    tenon_turns turns = turns_of(arena, request);
    const tenon_conversation conversation = {
        .model = model,
        .mode = TENON_MODE_PROMPT,
        .system = request->system,
        .system_marks = request->system_marks,
        .turns = turns.items,
        .turn_count = turns.count,
        .plain_text = true,
        .max_output_tokens = 4096,
    };
    tenon_http_request http;
    tenon_notes warnings = {0};
    const tenon_adapter *adapter = tenon_adapter_find(model->provider->wire);
    REQUIRE(tenon_wire_encode(&http, &warnings, arena, adapter, &conversation, NULL) == TENON_OK);
    REQUIRE(tenon_json_parse_or_null(arena, http.body).type == TENON_JSON_OBJECT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tenon_arena lasting;
    static tenon_contract *contract;
    static const tenon_model *models[TENON_COUNT(MODELS)];
    if (!contract) {
        const tenon_catalog *catalog;
        const tenon_source source = {"contract.json", TENON_STR("{\"schema\": {}}")};
        const tenon_schema_options options = {.limits = &tenon_limits_default};
        REQUIRE(tenon_catalog_load(&catalog, &lasting, NULL, NULL, NULL) == TENON_OK);
        REQUIRE(tenon_contract_read(&contract, &source, &options, NULL) == TENON_OK);
        for (size_t i = 0; i < TENON_COUNT(MODELS); i++)
            REQUIRE(tenon_catalog_model(&models[i], &lasting, catalog, MODELS[i], NULL) ==
                    TENON_OK);
    }
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json messages = tenon_json_parse_or_null(&arena, (tenon_str){(const char *)data, size});
    tenon_request request = {.contract = contract, .system = TENON_STR(""), .input = TENON_STR("")};
    tenon_error error = {0};
    tenon_status status = tenon_messages_read(&request, &arena, "messages", &messages, &error);
    REQUIRE(status == TENON_OK || (status == TENON_ERR_INPUT &&
                                   tenon_str_starts_with(tenon_str_of(error.message), "messages")));
    for (size_t i = 0; status == TENON_OK && i < TENON_COUNT(models); i++)
        check_sending(&arena, models[i], &request);
    tenon_arena_release(&arena);
    return 0;
}
