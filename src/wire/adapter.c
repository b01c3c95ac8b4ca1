/* The list of wire formats, and the requests other than a call that they can make of a server. */
#include "wire/adapter.h"

static const tenon_adapter *const adapters[] = {
    &tenon_adapter_anthropic,        &tenon_adapter_bedrock, &tenon_adapter_cohere,
    &tenon_adapter_gemini,           &tenon_adapter_ollama,  &tenon_adapter_openai_chat,
    &tenon_adapter_openai_responses,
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
    return adapter->probe ? adapter->read_probe(&answer) : NULL;
}

tenon_http_request tenon_wire_list_models(tenon_arena *arena, const tenon_adapter *adapter)
{
    tenon_http_request request = {.path = adapter->listing.path};
    tenon_header *header =
        adapter->listing.header.name ? TENON_PUSH(arena, &request.headers) : NULL;
    if (header)
        *header = adapter->listing.header;
    return request;
}

tenon_json tenon_wire_listed_models(bool *has_more, tenon_arena *arena,
                                    const tenon_adapter *adapter, tenon_str body)
{
    const tenon_listing_format *format = &adapter->listing;
    tenon_json answer = tenon_json_parse_or_null(arena, body);
    const tenon_json *models = tenon_json_get(&answer, format->list);
    const tenon_json *more = format->more ? tenon_json_get(&answer, format->more) : NULL;
    *has_more = tenon_json_is_true(more) || tenon_json_text(more).len > 0;
    /* A server written in Go sends an empty list as null. */
    if (!models || (models->type != TENON_JSON_ARRAY && models->type != TENON_JSON_NULL))
        return tenon_json_null();
    tenon_json names = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(models); i++) {
        const tenon_json *model = tenon_json_at(models, i);
        tenon_str name = tenon_json_text(tenon_json_get(model, format->name));
        if (format->name_prefix && tenon_str_starts_with(name, format->name_prefix))
            name = tenon_str_skip(name, strlen(format->name_prefix));
        if (name.len > 0 && (!format->can_chat || format->can_chat(model)))
            tenon_json_append(arena, &names, tenon_json_string(arena, name));
    }
    return names;
}
