/* The part of decoding that all wire formats share. The decoder cuts the body into events, the
 * adapter turns each event into blocks, token counts and a finish reason, and the decoder then
 * builds the reply from those. */
#ifndef TENON_WIRE_DECODER_H
#define TENON_WIRE_DECODER_H

#include "wire/failure.h"
#include "wire/framing.h"
#include "wire/wire.h"
#include "json/builder.h"

typedef enum tenon_block_kind {
    TENON_BLOCK_TEXT,
    TENON_BLOCK_CALL,
    TENON_BLOCK_OTHER, /* reasoning and the like, kept only to be sent back */
} tenon_block_kind;

/** One part of a reply. Its address stays the same as more are added. */
typedef struct tenon_block {
    tenon_block_kind kind;
    int64_t index; /* the number by which a stream's events refer to it */
    const char *id;
    const char *name;
    tenon_buf content; /* the text or the arguments */
    size_t joined;     /* how much of a text is in the decoder's `plain` */
    tenon_buf signature;
    tenon_json original; /* the block as the provider sent it, for the replay; or null */
} tenon_block;

struct tenon_decoder {
    tenon_arena *arena;
    const tenon_adapter *adapter;
    const tenon_conversation *conversation;
    tenon_reply reply;

    /* For adapters to set. */
    bool recognised;    /* an event had this format's shape */
    bool ended;         /* the envelope is whole: its last event has come */
    bool closed;        /* nothing of use can follow */
    bool whole;         /* the reply was not streamed */
    const char *detail; /* the provider's explanation of its finish reason */
    tenon_buf refusal;
    tenon_buf reasoning;
    int64_t tool_prompt_tokens; /* the part of the input that a provider's own tools added */
    struct {
        tenon_block **items;
        size_t count;
        size_t capacity;
    } blocks;
    tenon_block *text; /* the block that holds the answer, or NULL */
    struct {
        tenon_token *items;
        size_t count;
        size_t capacity;
    } tokens;

    struct {
        tenon_buf text; /* all text blocks so far, for a conversation with `plain_text` */
        size_t reached; /* how far into it the present blocks go */
        bool diverged;  /* they were read again from a final event, which said something else */
    } plain;
    tenon_failure failure;
    tenon_json replay;
    tenon_response response;
    tenon_limits limits;
    tenon_buf body;
    tenon_framer framer;
    tenon_arena scratch; /* for one event */
    size_t events;
    unsigned revision;
    bool finished;
};

/** The last block with this index, or NULL. */
tenon_block *tenon_decoder_find(const tenon_decoder *decoder, int64_t index);

/** A new block. It is NULL, and the reply has failed, when there are too many or memory ran out. */
tenon_block *tenon_decoder_open(tenon_decoder *decoder, tenon_block_kind kind, int64_t index);

/** Make `block` the one that holds the answer. */
void tenon_decoder_choose_text(tenon_decoder *decoder, tenon_block *block);

/** Append a string to the answer, for the formats that have one run of text. */
void tenon_decoder_add_text(tenon_decoder *decoder, const tenon_json *text);

/** Append a string to what the host gave as the model's reasoning. `text` may be NULL. */
void tenon_decoder_add_reasoning(tenon_decoder *decoder, const tenon_json *text);

/** Take a call's id, name and more of its arguments (text, or a whole value); any may be NULL. */
void tenon_decoder_add_to_call(tenon_decoder *decoder, tenon_block *call, const tenon_json *id,
                               const tenon_json *name, const tenon_json *arguments);

/** Take one entry of a list of log-probabilities, in any provider's shape. Both may be NULL. */
void tenon_decoder_add_token(tenon_decoder *decoder, const tenon_json *entry,
                             const tenon_json *alternatives);

/** Take a list of such entries, each with its own `top_logprobs`. It may be NULL. */
void tenon_decoder_add_tokens(tenon_decoder *decoder, const tenon_json *entries);

/** Drop every block, so that the reply can be read again from a final event that holds all of it.
 */
void tenon_decoder_clear(tenon_decoder *decoder);

/** Copy a string into `*field`, unless it is missing or empty. */
void tenon_decoder_copy_text(tenon_decoder *decoder, const char **field, const tenon_json *text);

/** Take a finish reason, which may be NULL. A later `stop` never erases a cut or a filter. */
void tenon_decoder_set_finish(tenon_decoder *decoder, const tenon_json *reason);

/** Take the reason that a router passes on from the model's host, if it tells of a failure. */
void tenon_decoder_set_upstream_finish(tenon_decoder *decoder, const tenon_json *reason);

/** Once the body has ended: set the reply's outcome from the way in which it finished. */
void tenon_decoder_judge_finish(tenon_decoder *decoder);

/** After that: set the reply's text, calls, tokens and what goes back in a later request. */
void tenon_decoder_fill_reply(tenon_decoder *decoder);

/** The first call, if `prefer_call` is set and there is one, and else the text. It may be NULL. */
const tenon_block *tenon_decoder_answer_block(const tenon_decoder *decoder, bool prefer_call);

/** Store a token count in `*field`, if `count` is one. */
bool tenon_decoder_count(tenon_decoder *decoder, int64_t *field, const tenon_json *count);

/** Take the cost that a `usage` object gives, as a number or as a total, if the host reports it. */
void tenon_decoder_read_cost(tenon_decoder *decoder, const tenon_json *counts);

/** An event's whole-number member, or `otherwise`. */
int64_t tenon_wire_index(const tenon_json *event, const char *key, int64_t otherwise);

/** Fail the reply, unless it has failed already. `detail` is the provider's words, or NULL. */
void tenon_decoder_fail(tenon_decoder *decoder, tenon_failure failure, const char *detail);

/** Fail the reply from an error body or event, in any provider's shape. */
void tenon_decoder_error(tenon_decoder *decoder, const tenon_json *event);

/** Copy `part`, a piece of the event, to the block's `original`. With `has_text`, its `text` goes
 * to the block's content, and is left empty in the copy so that it is not held twice. */
void tenon_decoder_keep_original(tenon_decoder *decoder, tenon_block *block, const tenon_json *part,
                                 bool has_text);

/** A finished block's content as a string node, which borrows it. */
tenon_json tenon_decoder_string(const tenon_buf *content);

#endif
