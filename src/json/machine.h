/* The state of the JSON reader, shared by its three files: reader.c supplies the bytes, machine.c
 * builds the tree, and fault.c writes the error messages.
 *
 * Input is copied to a buffer in the arena, called the window, and followed by a block of zeros.
 * Every scan stops at a zero, so none has to check for the end. Strings and numbers are decoded
 * into the same window, at least one block behind the input. Whole blocks can therefore be stored
 * without overwriting unread input. */
#ifndef TENON_JSON_MACHINE_H
#define TENON_JSON_MACHINE_H

#include "json/block.h"
#include "json/reader.h"

/** What must come next. */
typedef enum tenon_json_state {
    TENON_JSON_AT_START, /* a BOM or a value */
    TENON_JSON_AT_VALUE,
    TENON_JSON_AT_FIRST_ITEM,
    TENON_JSON_AT_FIRST_KEY,
    TENON_JSON_AT_KEY,
    TENON_JSON_IN_KEY,
    TENON_JSON_AT_COLON,
    TENON_JSON_IN_STRING,
    TENON_JSON_AT_COMMA, /* or a closing bracket */
    TENON_JSON_AT_END,
} tenon_json_state;

struct tenon_json_reader {
    tenon_arena *arena;
    size_t nesting;
    const char *const *unwanted; /* as in tenon_json_read_in_place(), or NULL */
    tenon_json_state state;
    bool last; /* no input will follow `end` */

    char *cursor; /* at the first byte of the token, escape or character that is not yet taken */
    char *end;
    size_t end_offset; /* in the whole text */
    size_t room;       /* for more input at `end` */
    char *decoded;     /* in a string, where its next character goes */
    const char *stuck; /* the byte at or after `cursor` that the machine could not take */

    /* Each open container, followed by its finished children; an unfinished string is at `top`. */
    tenon_json *nodes;
    tenon_json *top;
    tenon_json *nodes_end;
    bool nodes_on_heap;
    uint32_t *levels; /* the index of each open container in `nodes` */
    size_t depth;
    size_t level_capacity;

    tenon_error *failure; /* of a reader that is fed in pieces */
};

static inline size_t tenon_json_machine_offset(const tenon_json_reader *reader, const char *at)
{
    return reader->end_offset - (size_t)(reader->end - at);
}

/** Read until the value is complete or no byte can be taken. `stuck` is then at `end`, or at a
 * wrong byte. It fails only for lack of memory, too much nesting or a repeated key. */
tenon_status tenon_json_machine_run(tenon_json_reader *reader, tenon_error *err);

/** Say why the machine is stuck. */
tenon_status tenon_json_fail_stuck(const tenon_json_reader *reader, tenon_error *err);

#endif
