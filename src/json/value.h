/* The JSON tree. Nodes are small and passed by value; what they point to lives in an arena or is
 * borrowed. Numbers keep their text and objects keep their order. Every reader here accepts NULL
 * or a node of another type, so lookups chain without checks. */
#ifndef TENON_JSON_VALUE_H
#define TENON_JSON_VALUE_H

#include <stdint.h>

#include "base/arena.h"

typedef enum tenon_json_type {
    TENON_JSON_NULL,
    TENON_JSON_BOOLEAN,
    TENON_JSON_NUMBER,
    TENON_JSON_STRING,
    TENON_JSON_ARRAY,
    TENON_JSON_OBJECT,
} tenon_json_type;

/* Hints in `flags`, for speed. Any of them may be unset even when it is true. The highest bit
 * belongs to rules/numeral.h. */
enum {
    TENON_JSON_SMALL_INTEGER = 1, /* a number of at most 18 digits, with no fraction or exponent */
    TENON_JSON_ASCII = 2,         /* a string whose `len` is also its count of code points */
    TENON_JSON_PADDED = 4,        /* 16 bytes from `text` may be loaded, whatever `len` is */
};

typedef struct tenon_json {
    uint8_t type;      /* a tenon_json_type */
    uint8_t flags;     /* hints from the reader; 0 is always correct */
    uint32_t offset;   /* of its first byte in the source text */
    uint32_t len;      /* bytes of text, or items or members; 1 for true */
    uint32_t capacity; /* of items or members; 0 when they may be shared, so appending copies */
    union {
        const char *text; /* a string's is NUL-terminated UTF-8; a number's is not terminated */
        struct tenon_json *items;
        struct tenon_json_member *members;
    };
} tenon_json;

typedef struct tenon_json_member {
    tenon_json key;
    tenon_json value;
} tenon_json_member;

static inline bool tenon_json_is(const tenon_json *node, tenon_json_type type)
{
    return node && node->type == type;
}

/** A string's content or a number's text; else empty. */
static inline tenon_str tenon_json_text(const tenon_json *node)
{
    bool has_text =
        tenon_json_is(node, TENON_JSON_STRING) || tenon_json_is(node, TENON_JSON_NUMBER);
    return has_text ? (tenon_str){node->text, node->len} : TENON_STR("");
}

/** A string's content; else NULL. */
const char *tenon_json_cstr(const tenon_json *node);
bool tenon_json_is_text(const tenon_json *node, const char *text);
bool tenon_json_is_true(const tenon_json *node);

/** How many items an array has; else 0. */
size_t tenon_json_count(const tenon_json *array);
const tenon_json *tenon_json_at(const tenon_json *array, size_t index);

/** A member's value, or NULL. Linear in the object's width. */
const tenon_json *tenon_json_get(const tenon_json *object, const char *key);
const tenon_json *tenon_json_find(const tenon_json *object, tenon_str key);

/** "null", "boolean", "number", "string", "array" or "object". */
const char *tenon_json_type_name(const tenon_json *node);

/** Equality as JSON Schema has it: 1.0 equals 1, and key order does not count. `scratch` is for
 * wide objects; check it for failure. */
bool tenon_json_equal(const tenon_json *a, const tenon_json *b, tenon_arena *scratch);

/** Equal values hash alike. */
uint64_t tenon_json_hash(const tenon_json *node);

/* Building. Failure is remembered by the arena, and leaves a well-formed tree. */
static inline tenon_json tenon_json_null(void)
{
    return (tenon_json){.type = TENON_JSON_NULL};
}

static inline tenon_json tenon_json_boolean(bool value)
{
    return (tenon_json){.type = TENON_JSON_BOOLEAN, .len = value};
}

static inline tenon_json tenon_json_array(void)
{
    return (tenon_json){.type = TENON_JSON_ARRAY};
}

static inline tenon_json tenon_json_object(void)
{
    return (tenon_json){.type = TENON_JSON_OBJECT};
}

/** Borrows `text`; NULL gives null. */
static inline tenon_json tenon_json_literal(const char *text)
{
    if (!text)
        return tenon_json_null();
    return (tenon_json){.type = TENON_JSON_STRING, .len = (uint32_t)strlen(text), .text = text};
}

tenon_json tenon_json_integer(tenon_arena *arena, int64_t value);
/** `text` must be a JSON number; it is copied. */
tenon_json tenon_json_number(tenon_arena *arena, tenon_str text);
/** Copies `text`. */
tenon_json tenon_json_string(tenon_arena *arena, tenon_str text);

void tenon_json_append(tenon_arena *arena, tenon_json *array, tenon_json item);
/** Add a member without looking for the key; `key` is a string node. */
void tenon_json_add(tenon_arena *arena, tenon_json *object, tenon_json key, tenon_json value);
/** Replace a member's value in place, or add the member. Borrows `key`. It writes only to members
 * that `object` owns (capacity above 0), copying shared ones first. */
void tenon_json_set(tenon_arena *arena, tenon_json *object, const char *key, tenon_json value);

/** A deep copy that borrows nothing. */
tenon_json tenon_json_copy(tenon_arena *arena, const tenon_json *node);

/** Merge `over` into `base`. Objects merge member by member, and any other value of `over` replaces
 * that of `base`. Either may be NULL. The result borrows from both. */
tenon_json tenon_json_merge(tenon_arena *arena, const tenon_json *base, const tenon_json *over);

#endif
