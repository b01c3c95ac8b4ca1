/* One wire format: a const table of hooks over the shared encoder and decoder. To add a format,
 * fill this table in a new file, list it in adapter.c, and give its defaults under `wires`
 * in data/providers.yaml. Other code reads the table, and never compares the names of formats. */
#ifndef TENON_WIRE_ADAPTER_H
#define TENON_WIRE_ADAPTER_H

#include "wire/call_ids.h"
#include "wire/decoder.h"
#include "wire/encoder.h"
#include "wire/envelope.h"
#include "wire/reasoning_state.h"

/** How a server lists its models. */
typedef struct tenon_listing_format {
    const char *path;        /* with the query that asks for one long page */
    tenon_header header;     /* one that the request needs, if it has a name */
    const char *list;        /* the answer's member that holds the models */
    const char *name;        /* a model's member that holds its name */
    const char *name_prefix; /* taken off each name; or NULL */
    const char *more;        /* the member that is set when there is another page; or NULL */
    bool (*can_chat)(const tenon_json *model); /* optional: the others are left out */
} tenon_listing_format;

struct tenon_adapter {
    const char *name;
    const char *version;
    const char *operation_name; /* gen_ai.operation.name, in OpenTelemetry's conventions */
    unsigned modes;             /* TENON_MODE_* bits that the format can express */
    bool named_output_is_tool;  /* a caller whose prompt names its output should use tool mode */
    /* JSON Pointers to the members that carry the conversation, the mode and the token cap, which
     * extra_body may not touch. NULL-terminated. */
    const char *const *reserved;

    /* Encoding. The add_ hooks append to encoder->messages, and add_system may be NULL. */
    void (*add_system)(tenon_encoder *encoder, tenon_str text);
    void (*add_user)(tenon_encoder *encoder, const tenon_turn *turn);
    void (*add_assistant)(tenon_encoder *encoder, const tenon_turn_parts *parts);
    /* One for each call of the turn before. In a repair, a call that had no id has none here. */
    void (*add_results)(tenon_encoder *encoder, const tenon_tool_result *results, size_t count);
    /* Fills encoder->body, and the request's path and headers. */
    void (*build)(tenon_encoder *encoder, tenon_http_request *request);
    tenon_call_id_rule call_id_rule;
    bool results_hold_files;  /* else the encoder sends them in a user's turn */
    bool results_flag_errors; /* else the encoder says so in the text */
    bool gives_logprobs;      /* else the encoder warns if the caller asked for them */
    bool takes_cache_marks;   /* else the encoder warns that they are left out */
    /* For the shape of Chat Completions: the member of a message that must go back; or NULL. */
    const char *reasoning_field;

    /* Decoding. `frame` cuts the body into JSON texts, and `decode` reads each one, which is a
     * whole reply or one event of a stream. The event is freed after the call. */
    tenon_frame_fn *frame;
    void (*decode)(tenon_decoder *decoder, const tenon_json *event);
    /* Optional: called when the body has ended and no failure is known yet. */
    void (*conclude)(tenon_decoder *decoder);
    /* Gives an array of the messages that stand for a complete reply in a later request. */
    tenon_json (*replay)(tenon_decoder *decoder);
    /* Optional: an object of what must go back with this block in a later turn, or null. It
     * returns as the `state` of a part: wire/reasoning_state.h. */
    tenon_json (*state_of)(tenon_decoder *decoder, const tenon_block *block);
    bool ends_with_done;            /* the event "[DONE]" is the end of a whole stream */
    bool finish_reason_is_optional; /* a reply that ends without one has ended normally */

    /* Optional, and both or neither: see tenon_wire_probe(). */
    bool (*probe)(tenon_http_request *out, tenon_arena *arena,
                  const tenon_conversation *conversation);
    const char *(*read_probe)(const tenon_json *answer);

    tenon_listing_format listing;
    /* The command that installs a model on a local server, less the model's name; or NULL. */
    const char *fetch_command;

    const tenon_envelope *test_envelope;
};

extern const tenon_adapter tenon_adapter_anthropic;
extern const tenon_adapter tenon_adapter_bedrock;
extern const tenon_adapter tenon_adapter_cohere;
extern const tenon_adapter tenon_adapter_gemini;
extern const tenon_adapter tenon_adapter_ollama;
extern const tenon_adapter tenon_adapter_openai_chat;
extern const tenon_adapter tenon_adapter_openai_responses;

#endif
