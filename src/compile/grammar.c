#include "compile/grammar.h"

#include "json/writer.h"

enum {
    LEAST_BUFFER = 32 * 1024,
    MOST_BUFFER = 1024 * 1024,
    BUFFER_PER_BYTE = 4,

    /* Generous sizes of what llama.cpp's converter writes, in bytes. */
    BUILT_IN_RULES = 3000,
    RULE = 64,
    NAME_SUFFIX = 16,
    LITERAL = 12,
    PER_DIGIT = 128,
    PER_PATTERN_BYTE = 4,
};

static size_t text_size(const tenon_json *schema, const char *keyword)
{
    return tenon_json_text(tenon_json_get(schema, keyword)).len;
}

static size_t values_size(const tenon_json *schema, size_t name)
{
    size_t size = PER_DIGIT * (text_size(schema, "minimum") + text_size(schema, "maximum")) +
                  text_size(schema, "const");
    const tenon_json *members = tenon_json_get(schema, "enum");
    for (size_t i = 0; i < tenon_json_count(members); i++)
        size += LITERAL + tenon_json_text(tenon_json_at(members, i)).len;
    tenon_str pattern = tenon_json_text(tenon_json_get(schema, "pattern"));
    for (size_t i = 0; i < pattern.len; i++)
        size += PER_PATTERN_BYTE + (pattern.ptr[i] == '{' ? 2 * (name + NAME_SUFFIX) : 0);
    return size + tenon_json_count(tenon_json_get(schema, "type")) * (name + NAME_SUFFIX);
}

/* A rule is named by its whole path, which is `name` bytes long, and each mention repeats that. */
static size_t grammar_size(const tenon_json *schema, size_t name)
{
    if (!tenon_json_is(schema, TENON_JSON_OBJECT))
        return 0;
    size_t inner = name + NAME_SUFFIX;
    size_t size = RULE + 3 * name + values_size(schema, name) +
                  grammar_size(tenon_json_get(schema, "items"), inner);
    const tenon_json *others = tenon_json_get(schema, "additionalProperties");
    if (tenon_json_is(others, TENON_JSON_OBJECT))
        size += RULE + 5 * inner + grammar_size(others, inner);
    const tenon_json *lists[] = {tenon_json_get(schema, "anyOf"),
                                 tenon_json_get(schema, "prefixItems")};
    for (size_t l = 0; l < TENON_COUNT(lists); l++)
        for (size_t i = 0; i < tenon_json_count(lists[l]); i++)
            size += grammar_size(tenon_json_at(lists[l], i), inner);
    const tenon_json *properties = tenon_json_get(schema, "properties");
    /* `required` is in the same order. */
    const tenon_json *required = tenon_json_get(schema, "required");
    for (size_t i = 0, next = 0; properties && i < properties->len; i++) {
        tenon_str key = tenon_json_text(&properties->members[i].key);
        size_t own = name + 1 + key.len;
        bool optional = !tenon_str_equal(key, tenon_json_text(tenon_json_at(required, next)));
        next += !optional;
        size += key.len + 2 * own + (optional ? RULE + 5 * own : 0) +
                grammar_size(&properties->members[i].value, own);
    }
    const tenon_json *definitions = tenon_json_get(schema, "$defs");
    for (size_t i = 0; definitions && i < definitions->len; i++)
        size += grammar_size(&definitions->members[i].value,
                             NAME_SUFFIX + definitions->members[i].key.len);
    return size + text_size(schema, "$ref");
}

const char *tenon_make_room_for_grammar(const tenon_json **schema, tenon_arena *arena)
{
    size_t needed = BUILT_IN_RULES + grammar_size(*schema, 0);
    if (needed > MOST_BUFFER)
        return tenon_arena_printf(arena, "about %zu bytes of grammar (the limit is %d)", needed,
                                  MOST_BUFFER);
    size_t length = needed > LEAST_BUFFER ? tenon_json_dump(arena, *schema).len : needed;
    if (needed <= length * BUFFER_PER_BYTE)
        return NULL;
    tenon_json *padded = tenon_arena_alloc(arena, sizeof *padded);
    if (!padded)
        return NULL;
    *padded = **schema;
    padded->capacity = 0;
    const char *padding = tenon_arena_printf(arena, "room for the grammar%*s",
                                             (int)(needed / BUFFER_PER_BYTE + 1 - length), "");
    tenon_json_set(arena, padded, "$comment", tenon_json_literal(padding));
    *schema = padded;
    return NULL;
}
