/* Holds a schema to the limits that people wrote into test records, as in "max schema depth 4". */
#include "base/ascii.h"
#include "compile/keywords.h"
#include "lint/linter.h"
#include "json/writer.h"

#define CHILDREN                                                                                   \
    (TENON_KW_RUN(PREFIX_ITEMS, UNEVALUATED_ITEMS) | TENON_KW(PROPERTIES) |                        \
     TENON_KW_RUN(PATTERN_PROPERTIES, UNEVALUATED_PROPERTIES))
#define SAME_VALUE (TENON_KW_RUN(DEPENDENT_SCHEMAS, ONE_OF) | TENON_KW(THEN) | TENON_KW(ELSE))

enum {
    MOST_FRAMES = 512, /* of subschemas within each other that are followed */
};

typedef enum measure {
    DEPTH,
    OPTIONAL_PROPERTIES,
    PROPERTIES,
    ENUM_VALUES,
    BYTES,
    MEASURE_COUNT,
} measure;

/* A limit is of the first measure that has one of its words in the sentence. */
static const struct {
    const char *unit;
    const char *words[7];
} measures[MEASURE_COUNT] = {
    [DEPTH] = {"levels of objects and arrays",
               {" depth ", " deep ", " deeper ", " nesting ", " nested ", " levels "}},
    [OPTIONAL_PROPERTIES] = {"optional properties", {" optional "}},
    [PROPERTIES] = {"properties", {" properties ", " property ", " fields ", " keys "}},
    [ENUM_VALUES] = {"enum values", {" enum "}},
    [BYTES] = {"bytes", {" size ", " bytes ", " characters ", " chars ", " kb ", " kib "}},
};

typedef struct node_state {
    bool entered;
    bool finished;
    size_t depth;
} node_state;

typedef struct schema_size {
    node_state *nodes;
    size_t of[MEASURE_COUNT];
} schema_size;

/* Adds the counts of `node` once, and gives its depth. Recursion has the depth SIZE_MAX. */
static size_t measure_node(schema_size *size, const tenon_schema_node *node, size_t frames)
{
    node_state *own = &size->nodes[node->index];
    if (own->entered)
        return own->finished ? own->depth : SIZE_MAX;
    if (frames == MOST_FRAMES)
        return 0;
    own->entered = true;
    size->of[PROPERTIES] += node->properties.count;
    size->of[ENUM_VALUES] += tenon_json_count(node->enumeration);
    size_t required = 0;
    for (size_t i = 0; i < tenon_json_count(node->required); i++)
        required += !!tenon_schema_node_property(node, tenon_json_text(&node->required->items[i]));
    size->of[OPTIONAL_PROPERTIES] +=
        required < node->properties.count ? node->properties.count - required : 0;
    own->depth =
        node->types != TENON_TYPE_ANY && node->types & (TENON_TYPE_OBJECT | TENON_TYPE_ARRAY);
    tenon_keywords followed = tenon_keywords_of(node) & (CHILDREN | SAME_VALUE);
    for (unsigned keyword = 0; keyword < TENON_KEYWORD_COUNT; keyword++) {
        const tenon_schema_node *part;
        for (size_t i = 0; followed & TENON_KEYWORD_BIT(keyword) &&
                           (part = tenon_keyword_subschema(node, keyword, i));
             i++) {
            size_t depth = measure_node(size, part, frames + 1);
            depth += depth != SIZE_MAX && CHILDREN & TENON_KEYWORD_BIT(keyword);
            own->depth = depth > own->depth ? depth : own->depth;
        }
    }
    own->finished = true;
    return own->depth;
}

static bool has_any(tenon_str words, const char *const *wanted)
{
    for (; *wanted; wanted++) {
        if (tenon_str_find(words, tenon_str_of(*wanted)))
            return true;
    }
    return false;
}

/* False unless the text has exactly one number, which may have commas between its digits. */
static bool read_number(size_t *out, tenon_str text)
{
    size_t numbers = 0;
    *out = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!tenon_is_digit_at(text, i))
            continue;
        bool continues =
            i > 0 && (tenon_is_digit_at(text, i - 1) ||
                      (i > 1 && text.ptr[i - 1] == ',' && tenon_is_digit_at(text, i - 2)));
        numbers += !continues;
        *out = *out < UINT32_MAX ? *out * 10 + (size_t)(text.ptr[i] - '0') : *out;
    }
    return numbers == 1;
}

static bool read_limit(measure *what, size_t *limit, tenon_arena *arena, tenon_str clause)
{
    static const char *const bounds[] = {
        " max ",   " maximum ", " at most ", " up to ",     " limit ",       " limited ", " over ",
        " above ", " beyond ",  " past ",    " more than ", " deeper than ", NULL};
    static const char *const other_subjects[] = {" token ",  " tokens ", " input ", " output ",
                                                 " prompt ", " image ",  NULL};
    tenon_str words = tenon_lint_words(arena, clause);
    bool names_schema = tenon_str_find(words, TENON_STR(" schema")) != NULL;
    if (!read_number(limit, clause) || !has_any(words, bounds) ||
        tenon_str_find(words, TENON_STR(" token")) ||
        (!names_schema && has_any(words, other_subjects)))
        return false;
    *what = DEPTH;
    while (*what < MEASURE_COUNT && !has_any(words, measures[*what].words))
        (*what)++;
    if (*what == BYTES && has_any(words, (const char *const[]){" kb ", " kib ", NULL}))
        *limit *= 1024;
    return *what < BYTES || (*what == BYTES && names_schema);
}

/* The length of the first clause, which ends at a semicolon or at a comma and a space. */
static size_t clause_length(tenon_str text)
{
    size_t len = 0;
    while (len < text.len && text.ptr[len] != ';' &&
           !tenon_str_starts_with(tenon_str_skip(text, len), ", "))
        len++;
    return len;
}

static void check_sentence(tenon_linter *linter, const schema_size *size,
                           const tenon_lint_target *target, const tenon_json *sentence)
{
    tenon_arena *arena = linter->arena;
    for (tenon_str rest = tenon_json_text(sentence); rest.len > 0;) {
        tenon_str clause = {rest.ptr, clause_length(rest)};
        rest = tenon_str_skip(rest, clause.len < rest.len ? clause.len + 1 : clause.len);
        measure what;
        size_t limit;
        if (!read_limit(&what, &limit, arena, clause) || size->of[what] <= limit)
            continue;
        tenon_lint_report(
            linter, TENON_LINT_PROVIDER_LIMIT,
            (tenon_lint_site){.node = linter->contract->schema->root}, target,
            "the schema has %s %s, and the record of %s says %s",
            size->of[what] == SIZE_MAX ? "any number of"
                                       : tenon_arena_printf(arena, "%zu", size->of[what]),
            measures[what].unit, target->model->id, tenon_json_excerpt(arena, sentence, 120));
    }
}

static size_t bytes_as_written(tenon_arena *arena, const tenon_contract *contract)
{
    const tenon_json *documents = tenon_json_get(&contract->meaning, "documents");
    size_t bytes = tenon_json_dump(arena, tenon_json_get(&contract->meaning, "schema")).len;
    for (size_t i = 0; i < tenon_json_count(documents); i++)
        bytes += tenon_json_dump(arena, &documents->items[i]).len;
    return bytes;
}

void tenon_lint_check_limitations(tenon_linter *linter, const tenon_lint_target *target,
                                  const tenon_json *sentences)
{
    const tenon_schema *schema = linter->contract->schema;
    if (tenon_json_count(sentences) == 0)
        return;
    schema_size size = {tenon_arena_array(linter->arena, schema->node_count, sizeof *size.nodes),
                        {[BYTES] = bytes_as_written(linter->arena, linter->contract)}};
    if (!size.nodes)
        return;
    size.of[DEPTH] = measure_node(&size, schema->root, 0);
    for (size_t i = 0; i < sentences->len; i++)
        check_sentence(linter, &size, target, &sentences->items[i]);
}
