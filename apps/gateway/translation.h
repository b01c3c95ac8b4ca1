/* Serving another vendor's API: Chat Completions, Responses or Anthropic's Messages.
 *
 * One core does the work, and each API only gives a gw_api. That turns the body into the shape of
 * Chat Completions, which the library reads, and writes the items of the answer in its own shape.
 */
#ifndef TENON_GATEWAY_TRANSLATION_H
#define TENON_GATEWAY_TRANSLATION_H

#include "gateway/fields.h"
#include "gateway/params.h"
#include "json/builder.h"

#define GW_WORD(text) tenon_json_literal(text)

/* The name of the provider, and of its wire format. */
#define GW_ANTHROPIC "anthropic"

typedef enum gw_item_kind {
    GW_ITEM_TEXT,
    GW_ITEM_REFUSAL,
    GW_ITEM_CALL,
    GW_ITEM_STATE, /* something that the client is to send back with its next request */
} gw_item_kind;

/** One part of an answer. */
typedef struct gw_item {
    gw_item_kind kind;
    tenon_str text; /* for a call, its arguments as JSON */
    const char *id; /* of a call, and of some states */
    const char *name;
    const tenon_json *value; /* a call's arguments, or a state in the API's own shape */
} gw_item;

typedef enum gw_finish {
    GW_FINISH_STOP,
    GW_FINISH_CALLS,
    GW_FINISH_LENGTH,
    GW_FINISH_REFUSAL,  /* the only item says why */
    GW_FINISH_FILTERED, /* a refusal that came after text had gone out */
} gw_finish;

typedef struct gw_translation gw_translation;

typedef struct gw_api {
    const char *provider;       /* whose models need no prefix */
    const char *messages_param; /* these two are for errors */
    const char *format_param;
    const gw_param *params;

    /* Fill in the request's part of `t`. False after a refusal. */
    bool (*read)(gw_translation *t);
    /* Put the provider's reasoning state, which may be empty, where clients will send it back. */
    void (*add_state)(gw_translation *t, tenon_str state);
    tenon_json (*write_whole)(gw_translation *t);

    /* A stream. Items go one after another, and each has at least one delta. Only the last two
     * hooks are required. */
    void (*begin_stream)(gw_translation *t);
    void (*begin_item)(gw_translation *t, const gw_item *item);
    void (*end_item)(gw_translation *t, const gw_item *item);
    void (*add_delta)(gw_translation *t, const gw_item *item, tenon_str text);
    void (*end_stream)(gw_translation *t);
} gw_api;

/** What has been sent of a structured answer before it was whole: gateway/provisional.c. */
typedef struct gw_provisional {
    tenon_buf text;
    bool in_list;
    bool withdrawn;
} gw_provisional;

struct gw_translation {
    const gw_api *api;
    gw_request *req;
    /* The exchange's. While a live delta is written it is `scratch`, so that a long stream takes no
     * more memory than a short one. */
    tenon_arena *arena;
    tenon_arena scratch;

    /* The request, in the shape of Chat Completions. */
    tenon_json messages;
    struct {
        size_t *items;
        size_t count;
        size_t capacity;
    } origins; /* each message's index in the body; empty if that is its own */
    const tenon_json *format;
    bool wants_provisional;
    bool sends_references; /* the client will name an earlier message only by its id */

    /* The answer. A stream may begin before any but the first three are known. */
    const char *id; /* unique; it wants a prefix */
    tenon_json created;
    tenon_json model;
    struct {
        gw_item *items;
        size_t count;
        size_t capacity;
    } items;
    gw_finish finish;
    tenon_str refusal; /* for an API that has no item for it */
    const tenon_result *result;
    tenon_usage usage;
    tenon_json logprobs; /* in the shape of Chat Completions, or null */
    tenon_json details;  /* what the APIs have no place for */

    /* The stream so far. */
    gw_item live; /* the first item, if it began before the result came */
    bool is_live;
    size_t live_bytes;
    size_t items_sent;
    size_t calls_sent;
    size_t deltas_sent; /* of the current item */
    gw_provisional provisional;
};

/* translate_request.c */

/** NULL, with the exchange finished, when memory has run out. */
gw_translation *gw_translation_new(gw_exchange *exchange, const gw_api *api);

/** It finishes the exchange, now or later. With NULL it does nothing. */
void gw_translation_begin(gw_exchange *exchange, gw_translation *t);

/** For `read`: append a message that comes from the body's message at `origin`. */
void gw_add_message(gw_translation *t, size_t origin, tenon_json message);

/** For `read`: refuse the body's message at `index`, which has `what`, and then `value` or NULL. */
bool gw_refuse_message(gw_translation *t, size_t index, const char *what, const tenon_json *value);

/** For `read` in both of OpenAI's APIs: the tools, the format and the user. */
bool gw_read_openai_request(gw_translation *t);

/* translate_result.c */

/** Give the answer its id, its time and its model, unless it has them. */
void gw_name_answer(gw_translation *t, const char *model);

/** Fill in the answer's part of `t`. False, after a refusal, for an outcome that is an error. */
bool gw_read_result(gw_translation *t, const tenon_result *result);

/** For `add_state`. */
void gw_insert_item(gw_translation *t, size_t index, gw_item item);

/** For `add_state`: the index of the first call, or else the number of items. */
size_t gw_first_call(const gw_translation *t);

tenon_json gw_answer_id(const gw_translation *t, const char *prefix);

/** The names of the token counts in one of OpenAI's APIs. */
typedef struct gw_usage_keys {
    const char *input;
    const char *input_details;
    const char *output;
    const char *output_details;
} gw_usage_keys;

tenon_json gw_openai_usage(const gw_translation *t, const gw_usage_keys *keys);

/* translate_stream.c */

/** Have the library deliver what may be sent before the result, if anything may. */
void gw_stream_prepare(gw_translation *t);

/** Send the next piece of the first item, whose text or arguments it is. */
void gw_stream_live(gw_translation *t, tenon_str text);

/** Send the rest, once the result is read. */
void gw_stream_finish(gw_translation *t);

/* provisional.c */

/** A tenon_event_callback whose data is the translation. */
void gw_provisional_on_event(const char *event, void *data);

/* The readers of the two APIs whose messages have a shape of their own. */
bool gw_responses_read_input(gw_translation *t);
bool gw_anthropic_read_messages(gw_translation *t);

#endif
