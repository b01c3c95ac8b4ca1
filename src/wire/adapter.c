/* The table of wire formats, and their optional questions to a server. */
#include "wire/adapter.h"

static const tenon_adapter *const adapters[] = {
    &tenon_adapter_anthropic, &tenon_adapter_cohere,      &tenon_adapter_gemini,
    &tenon_adapter_ollama,    &tenon_adapter_openai_chat, &tenon_adapter_openai_responses,
};

const tenon_adapter *tenon_adapter_find(const char *wire)
{
    for (size_t i = 0; i < TENON_COUNT(adapters); i++) {
        if (strcmp(adapters[i]->name, wire) == 0)
            return adapters[i];
    }
    return NULL;
}

const char *tenon_adapter_version(const tenon_adapter *adapter)
{
    return adapter->version;
}

bool tenon_wire_probe(tenon_http_request *out, tenon_arena *arena, const tenon_adapter *adapter,
                      const tenon_conversation *conversation)
{
    *out = (tenon_http_request){0};
    return adapter->probe && adapter->probe(out, arena, conversation);
}

const char *tenon_wire_probe_objection(tenon_arena *arena, const tenon_adapter *adapter,
                                       tenon_str body)
{
    tenon_json answer = tenon_json_parse_or_null(arena, body);
    return adapter->probe ? adapter->probe_objection(&answer) : NULL;
}

bool tenon_wire_list_models(tenon_http_request *out, const tenon_adapter *adapter)
{
    *out = (tenon_http_request){.path = adapter->models_path};
    return adapter->models_path != NULL;
}

tenon_json tenon_wire_listed_models(tenon_arena *arena, const tenon_adapter *adapter,
                                    tenon_str body)
{
    tenon_json answer = tenon_json_parse_or_null(arena, body);
    return adapter->models_path ? adapter->listed_models(arena, &answer) : tenon_json_array();
}
