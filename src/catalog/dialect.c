#include "catalog/dialect.h"

#include "json/document.h"
#include "json/number.h"

typedef enum setting_kind {
    FLAG,
    SIZE,
    CHOICE,
    KEYWORDS,
    NAMES
} setting_kind;

typedef struct setting {
    const char *key;
    setting_kind kind;
    size_t offset;
    const char *choices[3];
} setting;

#define SETTING(field, how) .key = #field, .kind = (how), .offset = offsetof(tenon_dialect, field)
#define LIMIT(name, measure)                                                                       \
    .key = (name), .kind = SIZE, .offset = offsetof(tenon_dialect, limits[TENON_MEASURE_##measure])

static const setting settings[] = {
    {SETTING(strict, FLAG)},
    {SETTING(can_relax, FLAG)},
    {SETTING(best_effort, FLAG)},
    {SETTING(openapi, FLAG)},
    {SETTING(as_written, FLAG)},
    {SETTING(object_root, FLAG)},
    {SETTING(optional_properties, FLAG)},
    {SETTING(open_objects, FLAG)},
    {SETTING(mixed_objects, FLAG)},
    {SETTING(empty_objects, FLAG)},
    {SETTING(property_ordering, FLAG)},
    {SETTING(tuples, FLAG)},
    {SETTING(type_lists, FLAG)},
    {SETTING(refs, FLAG)},
    {SETTING(ref_siblings, FLAG)},
    {SETTING(inline_refs, FLAG)},
    {SETTING(distinct_first_keys, FLAG)},
    {SETTING(recursion, CHOICE), .choices = {"none", "optional", "any"}},
    {SETTING(free_form, CHOICE), .choices = {"text", "typed", "untyped"}},
    {SETTING(names, CHOICE), .choices = {"any", "word", "identifier"}},
    {SETTING(tool_names, CHOICE), .choices = {"any", "word", "identifier"}},
    {SETTING(plain_literals, FLAG)},
    {SETTING(number_enums, FLAG)},
    {SETTING(boolean_enums, FLAG)},
    {SETTING(enforced, KEYWORDS)},
    {SETTING(unconfirmed, KEYWORDS)},
    {SETTING(formats, NAMES)},
    {SETTING(grammar_patterns, FLAG)},
    {SETTING(one_string_rule, FLAG)},
    {SETTING(integer_bounds_only, FLAG)},
    {SETTING(flat_counts_only, FLAG)},
    {SETTING(grammar_buffer, FLAG)},
    {SETTING(largest_min_items, SIZE)},
    {SETTING(max_strict_tools, SIZE)},
    {SETTING(largest_count, SIZE)},
    {SETTING(largest_length, SIZE)},
    {SETTING(largest_repeat, SIZE)},
    {SETTING(largest_lone_bound, SIZE)},
    {SETTING(preferred_optional, SIZE)},
    {SETTING(long_enum, SIZE)},
    {LIMIT("max_properties", PROPERTIES)},
    {LIMIT("max_depth", DEPTH)},
    {LIMIT("max_characters", CHARACTERS)},
    {LIMIT("max_enum_values", ENUM_VALUES)},
    {LIMIT("max_long_enum_characters", LONG_ENUM_CHARACTERS)},
    {LIMIT("max_optional", OPTIONAL)},
    {LIMIT("max_unions", UNIONS)},
};

/* The keywords that the compiler can pass on to a provider. It always sends the structure. */
static const tenon_keywords sendable =
    TENON_KW_RUN(CONST, FORMAT) | TENON_KW(MIN_ITEMS) | TENON_KW(MAX_ITEMS);

static bool read_keywords(tenon_keywords *out, const tenon_json *list)
{
    for (size_t i = 0; i < tenon_json_count(list); i++) {
        tenon_keywords found = 0;
        for (unsigned keyword = 0; keyword < TENON_KEYWORD_COUNT; keyword++)
            if (tenon_json_is_text(tenon_json_at(list, i), tenon_keyword_names[keyword]))
                found = TENON_KEYWORD_BIT(keyword) & sendable;
        if (!found)
            return false;
        *out |= found;
    }
    return tenon_json_is(list, TENON_JSON_ARRAY);
}

static bool is_list_of_names(const tenon_json *list)
{
    for (size_t i = 0; i < tenon_json_count(list); i++)
        if (!tenon_json_cstr(tenon_json_at(list, i)))
            return false;
    return tenon_json_is(list, TENON_JSON_ARRAY);
}

/* NULL once it is stored; else what the value should have been. */
static const char *store(void *field, tenon_arena *arena, const setting *how,
                         const tenon_json *value)
{
    int64_t size = 0;
    switch (how->kind) {
    case FLAG:
        *(bool *)field = tenon_json_is_true(value);
        return tenon_json_is(value, TENON_JSON_BOOLEAN) ? NULL : "true or false";
    case SIZE:
        if (tenon_json_is(value, TENON_JSON_NULL))
            return NULL;
        if (!tenon_json_to_int64(&size, value) || size < 0)
            return "a whole number, or null for no limit";
        *(size_t *)field = (size_t)size;
        return NULL;
    case CHOICE:
        for (unsigned i = 0; i < TENON_COUNT(how->choices); i++) {
            if (tenon_json_is_text(value, how->choices[i])) {
                *(unsigned *)field = i;
                return NULL;
            }
        }
        return tenon_arena_printf(arena, "%s, %s or %s", how->choices[0], how->choices[1],
                                  how->choices[2]);
    case KEYWORDS:
        return read_keywords(field, value)
                   ? NULL
                   : "a list drawn from const, minimum, exclusiveMinimum, maximum, "
                     "exclusiveMaximum, multipleOf, minLength, maxLength, pattern, format, "
                     "minItems and maxItems";
    case NAMES:
        *(const tenon_json **)field = value;
        return is_list_of_names(value) ? NULL : "a list of names";
    }
    return NULL;
}

tenon_status tenon_dialect_read(const tenon_dialect **out, tenon_arena *arena, const char *name,
                                const tenon_json *json, const tenon_source *source,
                                tenon_error *err)
{
    *out = NULL;
    if (!tenon_json_is(json, TENON_JSON_OBJECT))
        return tenon_fail_at(err, TENON_ERR_CONFIG, source, json ? json->offset : 0,
                             "the dialect %s must be a map of settings", name);
    const char *known[TENON_COUNT(settings) + 1] = {0};
    for (size_t i = 0; i < TENON_COUNT(settings); i++)
        known[i] = settings[i].key;
    tenon_status status =
        tenon_document_check_keys(json, known, "a dialect", source, TENON_ERR_CONFIG, err);
    if (status != TENON_OK)
        return status;

    tenon_dialect *dialect = tenon_arena_zalloc(arena, sizeof *dialect);
    if (!dialect)
        return tenon_fail_nomem(err);
    dialect->name = tenon_arena_strdup(arena, name);
    for (const setting *how = settings; how < settings + TENON_COUNT(settings); how++) {
        void *field = (char *)dialect + how->offset;
        if (how->kind == SIZE)
            *(size_t *)field = SIZE_MAX;
        const tenon_json *value = tenon_json_get(json, how->key);
        const char *expected = value ? store(field, arena, how, value) : NULL;
        if (expected && !arena->failed)
            return tenon_fail_at(err, TENON_ERR_CONFIG, source, value->offset,
                                 "dialects.%s.%s must be %s", name, how->key, expected);
    }
    status = tenon_arena_check(arena, err);
    if (status == TENON_OK)
        *out = dialect;
    return status;
}
