/* Follows an answer as it arrives. It reports the finished parts, and notices when no continuation
 * or local recovery could make the answer valid. */
#ifndef TENON_ANSWER_STREAM_CHECK_H
#define TENON_ANSWER_STREAM_CHECK_H

#include "answer/options.h"
#include "answer/path.h"

typedef enum tenon_stream_state {
    TENON_STREAM_OPEN,    /* the answer may still be valid */
    TENON_STREAM_INVALID, /* tenon_stream_check_errors() says why */
    TENON_STREAM_PADDED,  /* the value has closed, and endless whitespace follows it */
} tenon_stream_state;

/** Each item's path repeats the key of its list, so the items under a longer key than this are not
 * reported one by one. */
enum {
    TENON_LONGEST_ITEMISED_KEY = 128
};

/** Hears of each finished child of the root, and of each item of a list that is such a member. */
typedef void (*tenon_value_callback)(void *data, const tenon_path *path, const tenon_json *value);

/** Hears of a stream in finer steps. Each hook may be NULL, and gets the `data` of `on_value`. */
typedef struct tenon_stream_listener {
    /* A value at any depth has ended. Or, unless `done`, it has begun and is given empty. */
    void (*on_set)(void *data, const tenon_path *path, const tenon_json *value, bool done);
    /* All so far of the string that began last. It is required with `on_set`. */
    void (*on_string)(void *data, tenon_str text);
    /* A finished item of the list at the JSON Pointer `list`, if it is known to pass its schema. */
    tenon_value_callback on_item;
    const char *list;
} tenon_stream_listener;

typedef struct tenon_stream_check tenon_stream_check;

/** It lives in `arena`, which also remembers any failure. `on_value` and the result may be NULL. */
tenon_stream_check *tenon_stream_check_new(tenon_arena *arena, const tenon_answer_options *options,
                                           tenon_value_callback on_value, void *data);

/** Before the first read. */
void tenon_stream_check_listen(tenon_stream_check *check, tenon_stream_listener listener);

/** `answer` is all of it so far. Once the state is no longer open it stays the same, though parts
 * are still reported. */
tenon_stream_state tenon_stream_check_read(tenon_stream_check *check, tenon_str answer);

const tenon_notes *tenon_stream_check_errors(const tenon_stream_check *check);

/** Whether a stream that began with `start` would be found invalid; `errors` then says why. */
bool tenon_stream_would_abort(tenon_notes *errors, tenon_arena *arena,
                              const tenon_answer_options *options, tenon_str start);

#endif
