#include "compile/keywords.h"

#define IF(condition, name) ((condition) ? TENON_KW(name) : 0)

static tenon_keywords value_keywords(const tenon_schema_node *node)
{
    return IF(node->types != TENON_TYPE_ANY, TYPE) | IF(node->enumeration, ENUM) |
           IF(node->constant, CONST) | IF(node->minimum, MINIMUM) | IF(node->maximum, MAXIMUM) |
           IF(node->exclusive_minimum, EXCLUSIVE_MINIMUM) |
           IF(node->exclusive_maximum, EXCLUSIVE_MAXIMUM) | IF(node->multiple_of, MULTIPLE_OF) |
           IF(node->length.min, MIN_LENGTH) | IF(node->length.max != SIZE_MAX, MAX_LENGTH) |
           IF(node->pattern, PATTERN) | IF(node->format, FORMAT);
}

static tenon_keywords array_keywords(const tenon_schema_node *node)
{
    return IF(node->prefix_items.count, PREFIX_ITEMS) | IF(node->items, ITEMS) |
           IF(node->unevaluated_items, UNEVALUATED_ITEMS) | IF(node->item_count.min, MIN_ITEMS) |
           IF(node->item_count.max != SIZE_MAX, MAX_ITEMS) | IF(node->unique_items, UNIQUE_ITEMS) |
           IF(node->contains, CONTAINS) |
           IF(node->contains && node->contains_count.min != 1, MIN_CONTAINS) |
           IF(node->contains && node->contains_count.max != SIZE_MAX, MAX_CONTAINS);
}

static tenon_keywords object_keywords(const tenon_schema_node *node)
{
    return IF(node->properties.count, PROPERTIES) | IF(tenon_json_count(node->required), REQUIRED) |
           IF(node->pattern_properties.count, PATTERN_PROPERTIES) |
           IF(node->additional_properties, ADDITIONAL_PROPERTIES) |
           IF(node->unevaluated_properties, UNEVALUATED_PROPERTIES) |
           IF(node->property_names, PROPERTY_NAMES) | IF(node->property_count.min, MIN_PROPERTIES) |
           IF(node->property_count.max != SIZE_MAX, MAX_PROPERTIES) |
           IF(node->dependent_required.count, DEPENDENT_REQUIRED) |
           IF(node->dependent_schemas.count, DEPENDENT_SCHEMAS);
}

tenon_keywords tenon_keywords_of(const tenon_schema_node *node)
{
    return value_keywords(node) | array_keywords(node) | object_keywords(node) |
           IF(node->ref, REF) | IF(node->dynamic_ref, DYNAMIC_REF) |
           IF(node->all_of.count, ALL_OF) | IF(node->any_of.count, ANY_OF) |
           IF(node->one_of.count, ONE_OF) | IF(node->negated, NOT) | IF(node->condition, IF) |
           IF(node->condition && node->then, THEN) | IF(node->condition && node->otherwise, ELSE);
}

static const struct {
    unsigned types;
    tenon_keywords keywords;
} families[] = {
    {TENON_TYPE_NUMBER, TENON_KEYWORDS_NUMBER},
    {TENON_TYPE_STRING, TENON_KEYWORDS_STRING},
    {TENON_TYPE_ARRAY, TENON_KEYWORDS_ARRAY},
    {TENON_TYPE_OBJECT, TENON_KEYWORDS_OBJECT},
};

tenon_keywords tenon_keywords_for(unsigned types)
{
    tenon_keywords keywords = TENON_KEYWORDS_ALL;
    for (size_t i = 0; i < TENON_COUNT(families); i++)
        if (!(types & families[i].types))
            keywords &= ~families[i].keywords;
    return keywords;
}

unsigned tenon_keywords_types(tenon_keywords keywords)
{
    unsigned types = 0;
    for (size_t i = 0; i < TENON_COUNT(families); i++)
        if (keywords & families[i].keywords)
            types |= families[i].types;
    return types;
}

static const tenon_schema_node *listed(tenon_schema_list list, size_t index)
{
    return index < list.count ? list.items[index] : NULL;
}

static const tenon_schema_node *entered(tenon_schema_entries entries, size_t index)
{
    return index < entries.count ? entries.items[index].schema : NULL;
}

static const tenon_schema_node *only_subschema(const tenon_schema_node *node, tenon_keyword keyword)
{
    const tenon_schema_node *const subschemas[TENON_KEYWORD_COUNT] = {
        [TENON_KEYWORD_ITEMS] = node->items,
        [TENON_KEYWORD_UNEVALUATED_ITEMS] = node->unevaluated_items,
        [TENON_KEYWORD_CONTAINS] = node->contains,
        [TENON_KEYWORD_ADDITIONAL_PROPERTIES] = node->additional_properties,
        [TENON_KEYWORD_UNEVALUATED_PROPERTIES] = node->unevaluated_properties,
        [TENON_KEYWORD_PROPERTY_NAMES] = node->property_names,
        [TENON_KEYWORD_REF] = node->ref,
        [TENON_KEYWORD_DYNAMIC_REF] = node->dynamic_ref,
        [TENON_KEYWORD_NOT] = node->negated,
        [TENON_KEYWORD_IF] = node->condition,
        [TENON_KEYWORD_THEN] = node->then,
        [TENON_KEYWORD_ELSE] = node->otherwise,
    };
    return subschemas[keyword];
}

const tenon_schema_node *tenon_keyword_subschema(const tenon_schema_node *node,
                                                 tenon_keyword keyword, size_t index)
{
    switch (keyword) {
    case TENON_KEYWORD_PREFIX_ITEMS:
        return listed(node->prefix_items, index);
    case TENON_KEYWORD_ALL_OF:
        return listed(node->all_of, index);
    case TENON_KEYWORD_ANY_OF:
        return listed(node->any_of, index);
    case TENON_KEYWORD_ONE_OF:
        return listed(node->one_of, index);
    case TENON_KEYWORD_PROPERTIES:
        return entered(node->properties, index);
    case TENON_KEYWORD_PATTERN_PROPERTIES:
        return entered(node->pattern_properties, index);
    case TENON_KEYWORD_DEPENDENT_SCHEMAS:
        return entered(node->dependent_schemas, index);
    default:
        return index == 0 ? only_subschema(node, keyword) : NULL;
    }
}

const char *tenon_keyword_spelling(const tenon_schema_node *node, tenon_keyword keyword)
{
    static const char *const older[TENON_KEYWORD_COUNT] = {
        [TENON_KEYWORD_PREFIX_ITEMS] = "items",
        [TENON_KEYWORD_DEPENDENT_REQUIRED] = "dependencies",
        [TENON_KEYWORD_DEPENDENT_SCHEMAS] = "dependencies",
        [TENON_KEYWORD_DYNAMIC_REF] = "$recursiveRef",
    };
    const char *name = tenon_keyword_names[keyword];
    if (keyword == TENON_KEYWORD_ITEMS &&
        tenon_json_is(tenon_json_get(node->json, name), TENON_JSON_ARRAY))
        return "additionalItems";
    return older[keyword] && !tenon_json_get(node->json, name) ? older[keyword] : name;
}

tenon_json tenon_type_names(tenon_arena *arena, unsigned types)
{
    static const struct {
        unsigned types;
        const char *name;
    } names[] = {
        {TENON_TYPE_OBJECT, "object"},   {TENON_TYPE_ARRAY, "array"},
        {TENON_TYPE_STRING, "string"},   {TENON_TYPE_FRACTION, "number"},
        {TENON_TYPE_INTEGER, "integer"}, {TENON_TYPE_BOOLEAN, "boolean"},
        {TENON_TYPE_NULL, "null"},
    };
    if (types & TENON_TYPE_FRACTION)
        types &= ~(unsigned)TENON_TYPE_INTEGER;
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < TENON_COUNT(names); i++) {
        if (types == names[i].types)
            return tenon_json_literal(names[i].name);
        if (types & names[i].types)
            tenon_json_append(arena, &list, tenon_json_literal(names[i].name));
    }
    return list;
}
