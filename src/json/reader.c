#include "json/reader.h"

#include <assert.h>

#include "base/memory.h"
#include "json/machine.h"
#include "json/scan.h"

enum {
    FIRST_NODES = 128,
    FIRST_LEVELS = 32,
    FIRST_PIECE = 64,    /* bytes to read first when only a prefix is wanted */
    SPARE_ROOM = 1024,   /* so that small pieces share a window */
    RESCANNED_UP_TO = 64 /* bytes of an unfinished number */
};

#define LONGEST_TEXT ((size_t)INT32_MAX)

/* A reader, with stacks that are enough for most documents. */
typedef struct reader_space {
    tenon_json_reader reader;
    tenon_json nodes[FIRST_NODES];
    uint32_t levels[FIRST_LEVELS];
} reader_space;

static tenon_json_reader *start(reader_space *space, tenon_arena *arena, const tenon_limits *limits)
{
    size_t nesting = (limits ? limits : &tenon_limits_default)->nesting;
    space->reader = (tenon_json_reader){
        .arena = arena,
        .nesting = nesting,
        .nodes = space->nodes,
        .top = space->nodes,
        .nodes_end = space->nodes + FIRST_NODES,
        .levels = space->levels,
        .level_capacity = nesting < FIRST_LEVELS ? nesting : FIRST_LEVELS,
    };
    return &space->reader;
}

static void release(void *object)
{
    tenon_json_reader *reader = object;
    if (reader->nodes_on_heap)
        tenon_memory_free(reader->nodes);
}

static bool in_string(const tenon_json_reader *reader)
{
    return reader->state == TENON_JSON_IN_KEY || reader->state == TENON_JSON_IN_STRING;
}

/* Move the unfinished token to a window with room for `wanted` more bytes. The room grows with the
 * token, which keeps the copying linear. Finished values stay in the old window. */
static bool move_window(tenon_json_reader *reader, size_t wanted)
{
    size_t decoded = in_string(reader) ? (size_t)(reader->decoded - reader->top->text) : 0;
    size_t unread = reader->end ? (size_t)(reader->end - reader->cursor) : 0;
    size_t room = wanted + (reader->end && !reader->last ? decoded + unread + SPARE_ROOM : 0);
    char *window =
        tenon_arena_alloc(reader->arena, decoded + TENON_BLOCK + unread + room + TENON_BLOCK);
    if (!window)
        return false;
    if (in_string(reader))
        reader->top->text = memcpy(window, reader->top->text, decoded);
    reader->decoded = window + decoded;
    char *cursor = reader->decoded + TENON_BLOCK;
    if (unread > 0)
        memcpy(cursor, reader->cursor, unread);
    reader->cursor = cursor;
    reader->end = cursor + unread;
    reader->room = room;
    return true;
}

/* Whether `bytes` only lengthen a long number, which is then not worth scanning again. */
static bool only_more_digits(const tenon_json_reader *reader, tenon_str bytes)
{
    if (reader->last || !reader->end || reader->state != TENON_JSON_AT_VALUE ||
        reader->end - reader->cursor <= RESCANNED_UP_TO)
        return false;
    for (size_t i = 0; i < bytes.len; i++) {
        if (!tenon_scan_is_digit(bytes.ptr[i]))
            return false;
    }
    return true;
}

/* Read `bytes` up to the end of the value, if they hold it. */
static tenon_status take(tenon_json_reader *reader, tenon_str bytes, tenon_error *err)
{
    if (bytes.len > LONGEST_TEXT - reader->end_offset)
        return tenon_fail(err, TENON_ERR_LIMIT, "the JSON text is over 2 GiB");
    bool wait = only_more_digits(reader, bytes);
    if ((!reader->end || bytes.len > reader->room) && !move_window(reader, bytes.len))
        return tenon_fail_nomem(err);
    if (bytes.len > 0 && bytes.ptr != reader->end)
        memcpy(reader->end, bytes.ptr, bytes.len);
    reader->end += bytes.len;
    reader->end_offset += bytes.len;
    reader->room -= bytes.len;
    memset(reader->end, 0, TENON_BLOCK);
    if (wait)
        return TENON_OK;

    tenon_status status = tenon_json_machine_run(reader, err);
    if (status != TENON_OK || reader->state == TENON_JSON_AT_END)
        return status;
    bool hungry = reader->stuck == reader->end && !reader->last;
    return hungry ? TENON_OK : tenon_json_fail_stuck(reader, err);
}

/* Read `bytes`, allowing only whitespace after the value. */
static tenon_status take_all(tenon_json_reader *reader, tenon_str bytes, tenon_error *err)
{
    tenon_status status = take(reader, bytes, err);
    if (status != TENON_OK || reader->state != TENON_JSON_AT_END)
        return status;
    tenon_scan scan = {.at = reader->cursor};
    tenon_scan_space(&scan);
    reader->stuck = reader->cursor = scan.at;
    return scan.at == reader->end ? TENON_OK : tenon_json_fail_stuck(reader, err);
}

tenon_status tenon_json_read(tenon_json *out, tenon_arena *arena, tenon_str text,
                             const tenon_limits *limits, tenon_error *err)
{
    reader_space space;
    tenon_json_reader *reader = start(&space, arena, limits);
    reader->last = true;
    tenon_status status = take_all(reader, text, err);
    *out = status == TENON_OK ? reader->nodes[0] : tenon_json_null();
    release(reader);
    return status;
}

_Static_assert(TENON_JSON_PADDING == TENON_BLOCK, "the padding makes a window of the text");

tenon_status tenon_json_read_in_place(tenon_json *out, tenon_arena *arena, char *text, size_t len,
                                      const char *const *unwanted, const tenon_limits *limits,
                                      tenon_error *err)
{
    assert(text); /* even an empty text has its padding */
    reader_space space;
    tenon_json_reader *reader = start(&space, arena, limits);
    reader->last = true;
    reader->unwanted = unwanted;
    reader->decoded = text - TENON_BLOCK;
    reader->cursor = reader->end = text;
    reader->room = len;
    tenon_status status = take_all(reader, (tenon_str){text, len}, err);
    *out = status == TENON_OK ? reader->nodes[0] : tenon_json_null();
    release(reader);
    return status;
}

tenon_status tenon_json_read_prefix(tenon_json *out, size_t *end, tenon_arena *arena,
                                    tenon_str text, const tenon_limits *limits, tenon_error *err)
{
    reader_space space;
    tenon_json_reader *reader = start(&space, arena, limits);
    tenon_status status = TENON_OK;
    for (size_t piece = FIRST_PIECE; status == TENON_OK && reader->state != TENON_JSON_AT_END;
         piece *= 2) {
        reader->last = piece >= text.len;
        size_t len = reader->last ? text.len : piece;
        status = take(reader, (tenon_str){text.ptr, len}, err);
        text = tenon_str_skip(text, len);
    }
    *out = status == TENON_OK ? reader->nodes[0] : tenon_json_null();
    *end = status == TENON_OK ? tenon_json_machine_offset(reader, reader->cursor) : 0;
    release(reader);
    return status;
}

tenon_json_reader *tenon_json_reader_new(tenon_arena *arena, const tenon_limits *limits)
{
    reader_space *space = tenon_arena_alloc(arena, sizeof *space);
    tenon_error *failure = tenon_arena_alloc(arena, sizeof *failure);
    if (!space || !failure)
        return NULL;
    tenon_json_reader *reader = start(space, arena, limits);
    failure->status = TENON_OK;
    reader->failure = failure;
    return tenon_arena_defer(arena, release, reader) ? reader : NULL;
}

static bool failed(const tenon_json_reader *reader)
{
    return reader->failure->status != TENON_OK;
}

tenon_status tenon_json_reader_feed(tenon_json_reader *reader, tenon_str bytes, tenon_error *err)
{
    if (!failed(reader) && take_all(reader, bytes, reader->failure) == TENON_OK)
        return TENON_OK;
    if (err)
        *err = *reader->failure;
    return reader->failure->status;
}

tenon_status tenon_json_reader_finish(tenon_json *out, tenon_json_reader *reader, tenon_error *err)
{
    reader->last = true;
    tenon_status status = tenon_json_reader_feed(reader, TENON_STR(""), err);
    *out = status == TENON_OK ? reader->nodes[0] : tenon_json_null();
    return status;
}

const tenon_json *tenon_json_reader_root(const tenon_json_reader *reader)
{
    return reader->state == TENON_JSON_AT_END ? &reader->nodes[0] : NULL;
}

size_t tenon_json_reader_depth(const tenon_json_reader *reader)
{
    return failed(reader) ? 0 : reader->depth;
}

tenon_json_open tenon_json_reader_open(const tenon_json_reader *reader, size_t level)
{
    if (level >= tenon_json_reader_depth(reader))
        return (tenon_json_open){0};
    tenon_json *container = &reader->nodes[reader->levels[level]];
    const tenon_json *end =
        level + 1 < reader->depth ? &reader->nodes[reader->levels[level + 1]] : reader->top;
    tenon_json_open open = {.container = *container};
    open.container.items = container + 1;
    open.container.len = (uint32_t)(end - container - 1);
    if (container->type == TENON_JSON_OBJECT) {
        open.key = open.container.len % 2 == 1 ? end - 1 : NULL;
        open.container.len /= 2;
    }
    return open;
}

bool tenon_json_reader_string(tenon_str *out, const tenon_json_reader *reader)
{
    bool reading = !failed(reader) && reader->state == TENON_JSON_IN_STRING;
    *out = reading ? (tenon_str){reader->top->text, (size_t)(reader->decoded - reader->top->text)}
                   : TENON_STR("");
    return reading;
}
