#include "json/machine.h"

#include "base/memory.h"
#include "json/keys.h"
#include "json/scan.h"
#include "json/writer.h"

_Static_assert(sizeof(tenon_json_member) == 2 * sizeof(tenon_json), "members are pairs of nodes");

enum {
    UNWANTED_BYTES = 64 << 10
};

/* Whether `offset` is so far into an unwanted member of the root that its nodes are dropped. */
static bool is_dropping(const tenon_json_reader *reader, uint32_t offset)
{
    if (!reader->unwanted || reader->depth < 2 || reader->nodes[0].type != TENON_JSON_OBJECT)
        return false;
    const tenon_json *value = &reader->nodes[reader->levels[1]];
    if (offset - value->offset <= UNWANTED_BYTES)
        return false;
    const char *const *name = reader->unwanted;
    while (*name && !tenon_json_is_text(value - 1, *name))
        name++;
    return *name != NULL;
}

/* Keep only the open containers of that member, each object with the key that is being read. */
static tenon_json *drop_finished_nodes(tenon_json_reader *reader, const tenon_json *top)
{
    tenon_json *kept = &reader->nodes[reader->levels[1]];
    for (size_t level = 1; level < reader->depth; level++) {
        const tenon_json *next =
            level + 1 < reader->depth ? &reader->nodes[reader->levels[level + 1]] : top;
        *kept = reader->nodes[reader->levels[level]];
        reader->levels[level] = (uint32_t)(kept - reader->nodes);
        if (kept++->type == TENON_JSON_OBJECT)
            *kept++ = next[-1];
    }
    return kept;
}

/* Grow the stack, and give the new address of `top`, or NULL. The stack is on the heap so that its
 * old copies do not stay in the arena. */
static tenon_json *grow_nodes(tenon_json_reader *reader, tenon_json *top, uint32_t offset)
{
    if (is_dropping(reader, offset)) {
        top = drop_finished_nodes(reader, top);
        if (reader->nodes_end - top > top - reader->nodes)
            return top;
    }
    size_t used = (size_t)(top - reader->nodes);
    size_t capacity = (size_t)(reader->nodes_end - reader->nodes);
    capacity = capacity < 256 ? 512 : capacity * 2;
    tenon_json *nodes =
        tenon_memory_resize(reader->nodes_on_heap ? reader->nodes : NULL, capacity * sizeof *nodes);
    if (!nodes)
        return NULL;
    if (!reader->nodes_on_heap)
        memcpy(nodes, reader->nodes, used * sizeof *nodes);
    reader->nodes = nodes;
    reader->nodes_end = nodes + capacity;
    reader->nodes_on_heap = true;
    return nodes + used;
}

static tenon_status fail_nomem(tenon_json_reader *reader, tenon_error *err)
{
    reader->arena->failed = true;
    return tenon_fail_nomem(err);
}

static tenon_status grow_levels(tenon_json_reader *reader, size_t offset, tenon_error *err)
{
    if (reader->depth >= reader->nesting)
        return tenon_fail_at(err, TENON_ERR_LIMIT, NULL, offset,
                             "nested more than %zu levels deep (limits.nesting)", reader->nesting);
    size_t capacity = reader->depth * 4 < reader->nesting ? reader->depth * 4 : reader->nesting;
    uint32_t *levels = tenon_arena_array(reader->arena, capacity, sizeof *levels);
    if (!levels)
        return tenon_fail_nomem(err);
    reader->levels = memcpy(levels, reader->levels, reader->depth * sizeof *levels);
    reader->level_capacity = capacity;
    return TENON_OK;
}

TENON_SCAN tenon_status open_container(tenon_json_reader *reader, tenon_json *node,
                                       tenon_error *err)
{
    if (reader->depth == reader->level_capacity) {
        tenon_status status = grow_levels(reader, node->offset, err);
        if (status != TENON_OK)
            return status;
    }
    reader->levels[reader->depth++] = (uint32_t)(node - reader->nodes);
    return TENON_OK;
}

/* Move the nodes between `container` and `top` into the arena, as its children. */
static tenon_status close_container(tenon_json_reader *reader, tenon_json *container,
                                    const tenon_json *top, uint32_t offset, tenon_error *err)
{
    size_t count = (size_t)(top - container) - 1;
    if (count == 0 || is_dropping(reader, offset))
        return TENON_OK;
    tenon_json *children = tenon_arena_alloc(reader->arena, count * sizeof *children);
    if (!children)
        return tenon_fail_nomem(err);
    container->items = memcpy(children, container + 1, count * sizeof *children);
    container->len = (uint32_t)(container->type == TENON_JSON_OBJECT ? count / 2 : count);
    if (container->type != TENON_JSON_OBJECT)
        return TENON_OK;
    const tenon_json *key = tenon_json_repeated_key(container, reader->arena);
    const char *name = key ? tenon_json_excerpt(reader->arena, key, 80) : NULL;
    if (reader->arena->failed)
        return tenon_fail_nomem(err);
    if (key)
        return tenon_fail_at(err, TENON_ERR_SYNTAX, NULL, key->offset,
                             "duplicate key %s: give each key once", name);
    return TENON_OK;
}

TENON_SCAN tenon_json *innermost(const tenon_json_reader *reader)
{
    return reader->depth > 0 ? &reader->nodes[reader->levels[reader->depth - 1]] : NULL;
}

TENON_SCAN bool scan_scalar(tenon_scan *scan, tenon_json *node, const char *open_end)
{
    char first = *scan->at;
    if (first == 'n')
        return tenon_scan_word(scan, TENON_STR("null"));
    if (first != 't' && first != 'f')
        return tenon_scan_number(scan, node, open_end);
    node->type = TENON_JSON_BOOLEAN;
    node->len = first == 't';
    return first == 't' ? tenon_scan_word(scan, TENON_STR("true"))
                        : tenon_scan_word(scan, TENON_STR("false"));
}

/* The grammar, as a state machine. Each state is a label, so no state variable is needed while
 * input lasts, and the processor predicts each state's branches separately. */
tenon_status tenon_json_machine_run(tenon_json_reader *reader, tenon_error *err)
{
    tenon_scan scan = {reader->cursor, reader->decoded, NULL};
    tenon_json *top = reader->top;
    tenon_json *container = innermost(reader);
    const char *open_end = reader->last ? NULL : reader->end;
    const uintptr_t origin = (uintptr_t)reader->end - reader->end_offset;
    tenon_status status = TENON_OK;

#define OFFSET() ((uint32_t)((uintptr_t)scan.at - origin))
#define STOP(next_state)                                                                           \
    do {                                                                                           \
        reader->state = (next_state);                                                              \
        goto stop;                                                                                 \
    } while (0)

    switch (reader->state) {
    case TENON_JSON_AT_START:
        if (*scan.at == '\xEF' || scan.at == reader->end) {
            if (!tenon_scan_word(&scan, TENON_STR("\xEF\xBB\xBF")))
                STOP(TENON_JSON_AT_START);
        }
        goto value;
    case TENON_JSON_AT_VALUE:
        goto value;
    case TENON_JSON_AT_FIRST_ITEM:
        goto first_item;
    case TENON_JSON_AT_FIRST_KEY:
        goto first_key;
    case TENON_JSON_AT_KEY:
        goto key;
    case TENON_JSON_IN_KEY:
        goto in_key;
    case TENON_JSON_AT_COLON:
        goto colon;
    case TENON_JSON_IN_STRING:
        goto in_string;
    case TENON_JSON_AT_COMMA:
    case TENON_JSON_AT_END:
        goto after_value;
    }

first_item:
    if (tenon_scan_char(&scan, ']'))
        goto close;
    if (scan.at == reader->end)
        STOP(TENON_JSON_AT_FIRST_ITEM);
    goto value;

first_key:
    if (tenon_scan_char(&scan, '}'))
        goto close;
    if (*scan.at != '"')
        STOP(TENON_JSON_AT_FIRST_KEY);
key:
    if (!tenon_scan_char(&scan, '"'))
        STOP(TENON_JSON_AT_KEY);
    tenon_scan_string_start(&scan, top, OFFSET() - 1);
in_key:
    if (!tenon_scan_string_rest(&scan, top))
        STOP(TENON_JSON_IN_KEY);
    top++;
colon:
    if (!tenon_scan_char(&scan, ':'))
        STOP(TENON_JSON_AT_COLON);

value:
    /* Room for this value and for a key after it. */
    if (reader->nodes_end - top < 2) {
        top = grow_nodes(reader, top, OFFSET());
        if (!top)
            return fail_nomem(reader, err);
        container = innermost(reader);
    }
    tenon_scan_space(&scan);
    if (*scan.at != '"') {
        *top = (tenon_json){.offset = OFFSET()};
        if (*scan.at == '{' || *scan.at == '[')
            goto open;
        if (!scan_scalar(&scan, top, open_end))
            STOP(TENON_JSON_AT_VALUE);
        top++;
        goto after_value;
    }
    scan.at++;
    tenon_scan_string_start(&scan, top, OFFSET() - 1);
in_string:
    if (!tenon_scan_string_rest(&scan, top))
        STOP(TENON_JSON_IN_STRING);
    top++;

after_value:
    if (!container)
        STOP(TENON_JSON_AT_END);
    if (tenon_scan_char(&scan, ',')) {
        if (container->type == TENON_JSON_OBJECT)
            goto key;
        goto value;
    }
    if (!tenon_scan_char(&scan, container->type == TENON_JSON_OBJECT ? '}' : ']'))
        STOP(TENON_JSON_AT_COMMA);
close:
    status = close_container(reader, container, top, OFFSET(), err);
    if (status != TENON_OK)
        return status;
    top = container + 1;
    reader->depth--;
    container = innermost(reader);
    goto after_value;

open:
    status = open_container(reader, top, err);
    if (status != TENON_OK)
        return status;
    container = top++;
    container->type = *scan.at++ == '{' ? TENON_JSON_OBJECT : TENON_JSON_ARRAY;
    if (container->type == TENON_JSON_OBJECT)
        goto first_key;
    goto first_item;

stop:
    reader->cursor = scan.at;
    reader->decoded = scan.decoded;
    reader->stuck = scan.stuck;
    reader->top = top;
    return TENON_OK;
#undef OFFSET
#undef STOP
}
