/* What a caller asks for. src/api builds it, and the call only reads it. */
#ifndef TENON_CALL_REQUEST_H
#define TENON_CALL_REQUEST_H

#include <tenon/tenon.h>

#include "call/result.h"

typedef struct tenon_callback_rule {
    const char *name;
    unsigned flags;
    tenon_rule_callback callback;
    void *data;
} tenon_callback_rule;

/** For a front that shows progress. Each hook may be NULL, and runs on the client's thread. */
typedef struct tenon_observer {
    void (*on_warning)(void *data, const tenon_note *warning);
    void (*on_attempt)(void *data, const tenon_attempt *attempt, size_t number);
    void *data;
} tenon_observer;

struct tenon_request {
    tenon_arena arena;
    tenon_contract *contract; /* a reference */
    tenon_policy policy;
    tenon_str input;
    tenon_json vars;           /* an object */
    tenon_json params;         /* an object, laid over the contract's and the model's */
    const tenon_json *context; /* or NULL */
    const char *base_url;      /* or NULL */
    struct {
        tenon_attachment *items;
        size_t count;
        size_t capacity;
    } attachments;
    struct {
        const char **items;
        size_t count;
        size_t capacity;
    } models;
    struct {
        tenon_callback_rule *items;
        size_t count;
        size_t capacity;
    } callbacks;
    bool stream;
    tenon_observer observer;
};

#endif
