/* One wire format: a const table of hooks over the shared encoder and decoder. A new format is one
 * file that fills such a table, and a line in adapter.c. */
#ifndef TENON_WIRE_ADAPTER_H
#define TENON_WIRE_ADAPTER_H

#include "wire/decoder.h"
#include "wire/encoder.h"

struct tenon_adapter {
    const char *name;
    const char *version;
    unsigned modes; /* TENON_MODE_* bits that the format can express */
    /* JSON Pointers to the members that carry the conversation, the mode and the token cap, which
     * extra_body may not touch. NULL-terminated. */
    const char *const *reserved;

    /* Encoding. The add_ hooks append to encoder->messages, and add_system may be NULL. */
    void (*add_system)(tenon_encoder *encoder, tenon_str text);
    void (*add_user)(tenon_encoder *encoder, const tenon_turn *turn);
    void (*add_answer)(tenon_encoder *encoder, tenon_str text);
    void (*add_call)(tenon_encoder *encoder, const tenon_tool_call *call);
    void (*add_results)(tenon_encoder *encoder, const tenon_tool_results *results);
    /* Fills encoder->body, and the request's path and headers. */
    void (*build)(tenon_encoder *encoder, tenon_http_request *request);

    /* Decoding. `event` is a whole reply or one event of a stream, and dies after the call. */
    void (*decode)(tenon_decoder *decoder, const tenon_json *event);
    bool ends_with_done; /* the event "[DONE]" is the end of a whole stream */
    /* Optional: the body has ended, and no failure is known yet. */
    void (*conclude)(tenon_decoder *decoder);
    /* The messages that stand for a complete reply in a later request, as an array. */
    tenon_json (*replay)(tenon_decoder *decoder);
    bool finish_reason_is_optional; /* a reply that ends without one has ended normally */
    const char *fetch_command;      /* followed by its name, gets the server a model; or NULL */

    /* Optional, in pairs: see tenon_wire_probe() and tenon_wire_list_models(). */
    bool (*probe)(tenon_http_request *out, tenon_arena *arena,
                  const tenon_conversation *conversation);
    const char *(*probe_objection)(const tenon_json *answer);
    const char *models_path;
    tenon_json (*listed_models)(tenon_arena *arena, const tenon_json *answer);
};

extern const tenon_adapter tenon_adapter_anthropic;
extern const tenon_adapter tenon_adapter_cohere;
extern const tenon_adapter tenon_adapter_gemini;
extern const tenon_adapter tenon_adapter_ollama;
extern const tenon_adapter tenon_adapter_openai_chat;
extern const tenon_adapter tenon_adapter_openai_responses;

#endif
