#include "compile/measure.h"

#include "base/buf.h"
#include "compile/map.h"

/* Of references followed in a row. */
enum {
    MOST_DEPTH = 256
};

typedef struct definition {
    const tenon_json *schema;
    bool seen;
    size_t levels;
} definition;

typedef struct measuring {
    const tenon_dialect *dialect;
    tenon_map definitions;
    size_t sizes[TENON_MEASURE_COUNT];
    size_t depth;
} measuring;

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static size_t characters(const tenon_json *value)
{
    tenon_str text = tenon_json_text(value);
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += ((unsigned char)text.ptr[i] & 0xC0) != 0x80;
    return count;
}

static void measure_literals(measuring *state, const tenon_json *schema)
{
    const tenon_json *members = tenon_json_get(schema, "enum");
    size_t count = tenon_json_count(members);
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += characters(tenon_json_at(members, i));
    size_t *sizes = state->sizes;
    sizes[TENON_MEASURE_ENUM_VALUES] += count;
    sizes[TENON_MEASURE_CHARACTERS] += total + characters(tenon_json_get(schema, "const"));
    if (count > state->dialect->long_enum)
        sizes[TENON_MEASURE_LONG_ENUM_CHARACTERS] =
            larger(sizes[TENON_MEASURE_LONG_ENUM_CHARACTERS], total);
}

static size_t measure(measuring *state, const tenon_json *schema);

static size_t measure_definition(measuring *state, definition *target)
{
    if (target && !target->seen && state->depth < MOST_DEPTH) {
        target->seen = true;
        target->levels = measure(state, target->schema);
    }
    return target ? target->levels : 0;
}

/* Gives the levels of objects in `schema`, through references but not round a recursion. */
static size_t measure(measuring *state, const tenon_json *schema)
{
    if (!tenon_json_is(schema, TENON_JSON_OBJECT))
        return 0;
    state->depth++;
    measure_literals(state, schema);
    size_t levels = measure(state, tenon_json_get(schema, "items"));
    levels = larger(levels, measure(state, tenon_json_get(schema, "additionalProperties")));
    const tenon_json *lists[] = {tenon_json_get(schema, "anyOf"),
                                 tenon_json_get(schema, "prefixItems")};
    for (size_t l = 0; l < TENON_COUNT(lists); l++)
        for (size_t i = 0; i < tenon_json_count(lists[l]); i++)
            levels = larger(levels, measure(state, tenon_json_at(lists[l], i)));
    tenon_str target = tenon_json_text(tenon_json_get(schema, "$ref"));
    if (target.len) {
        tenon_str name = tenon_str_skip(target, strlen("#/$defs/"));
        levels =
            larger(levels, measure_definition(state, tenon_map_get(&state->definitions, name)));
    }
    const tenon_json *properties = tenon_json_get(schema, "properties");
    size_t count = properties ? properties->len : 0;
    for (size_t i = 0; i < count; i++) {
        const tenon_json_member *member = &properties->members[i];
        state->sizes[TENON_MEASURE_CHARACTERS] += characters(&member->key);
        state->sizes[TENON_MEASURE_UNIONS] +=
            tenon_json_get(&member->value, "anyOf") ||
            tenon_json_is(tenon_json_get(&member->value, "type"), TENON_JSON_ARRAY);
        levels = larger(levels, measure(state, &member->value));
    }
    state->sizes[TENON_MEASURE_PROPERTIES] += count;
    state->sizes[TENON_MEASURE_OPTIONAL] +=
        count - tenon_json_count(tenon_json_get(schema, "required"));
    state->depth--;
    return levels + (properties || tenon_json_get(schema, "additionalProperties"));
}

void tenon_measure_add(size_t sizes[TENON_MEASURE_COUNT], tenon_arena *arena,
                       const tenon_dialect *dialect, const tenon_json *schema)
{
    measuring state = {.dialect = dialect};
    const tenon_json *written = tenon_json_get(schema, "$defs");
    size_t count = written ? written->len : 0;
    definition *definitions = tenon_arena_array(arena, count + 1, sizeof *definitions);
    if (!definitions)
        return;
    for (size_t i = 0; i < count; i++) {
        const tenon_json_member *member = &written->members[i];
        definitions[i].schema = &member->value;
        tenon_map_put(&state.definitions, arena, tenon_json_text(&member->key), &definitions[i]);
        state.sizes[TENON_MEASURE_CHARACTERS] += member->key.len;
    }
    state.sizes[TENON_MEASURE_DEPTH] = measure(&state, schema);
    for (size_t i = 0; i < count; i++)
        measure_definition(&state, &definitions[i]);
    for (size_t i = 0; i < TENON_MEASURE_COUNT; i++) {
        bool is_largest = i == TENON_MEASURE_DEPTH || i == TENON_MEASURE_LONG_ENUM_CHARACTERS;
        sizes[i] = is_largest ? larger(sizes[i], state.sizes[i]) : sizes[i] + state.sizes[i];
    }
}

const char *tenon_sizes_excess(tenon_arena *arena, const tenon_dialect *dialect,
                               const size_t sizes[TENON_MEASURE_COUNT])
{
    static const char *const units[TENON_MEASURE_COUNT] = {
        [TENON_MEASURE_PROPERTIES] = "properties",
        [TENON_MEASURE_DEPTH] = "levels of objects",
        [TENON_MEASURE_CHARACTERS] = "characters of names and enum members",
        [TENON_MEASURE_ENUM_VALUES] = "enum members",
        [TENON_MEASURE_LONG_ENUM_CHARACTERS] = "characters in one long enum",
        [TENON_MEASURE_OPTIONAL] = "optional properties",
        [TENON_MEASURE_UNIONS] = "nullable or union-typed properties",
    };
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < TENON_MEASURE_COUNT; i++)
        if (sizes[i] > dialect->limits[i])
            tenon_buf_printf(&text, "%s%zu %s (the limit is %zu)", text.len ? " and " : "",
                             sizes[i], units[i], dialect->limits[i]);
    tenon_str excess = tenon_buf_finish(&text, arena);
    return excess.len ? excess.ptr : NULL;
}

const char *tenon_measure_excess(tenon_arena *arena, const tenon_dialect *dialect,
                                 const tenon_json *schema)
{
    size_t sizes[TENON_MEASURE_COUNT] = {0};
    tenon_measure_add(sizes, arena, dialect, schema);
    return tenon_sizes_excess(arena, dialect, sizes);
}
