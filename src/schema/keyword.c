#include "schema/keyword.h"

enum {
    ONLY_2020 = 1 << TENON_DRAFT_2020_12,
    ONLY_2019 = 1 << TENON_DRAFT_2019_09,
    SINCE_2019 = ONLY_2020 | ONLY_2019,
    SINCE_7 = SINCE_2019 | 1 << TENON_DRAFT_7,
    SINCE_6 = SINCE_7 | 1 << TENON_DRAFT_6,
    ONLY_4 = 1 << TENON_DRAFT_4,
    ALL = SINCE_6 | ONLY_4,
};

#define READ(name, shape, drafts, vocabulary)                                                      \
    {                                                                                              \
        name, TENON_SHAPE_##shape, drafts, TENON_VOCABULARY_##vocabulary, 0                        \
    }
#define STORE(name, shape, drafts, vocabulary, field)                                              \
    {                                                                                              \
        name, TENON_SHAPE_##shape, drafts, TENON_VOCABULARY_##vocabulary,                          \
            offsetof(tenon_schema_node, field)                                                     \
    }

const tenon_schema_keyword tenon_schema_keywords[] = {
    STORE("type", TYPE, ALL, VALIDATION, types),
    STORE("properties", SCHEMA_MAP, ALL, APPLICATOR, properties),
    READ("description", TEXT, ALL, ANNOTATION),
    READ("title", TEXT, ALL, ANNOTATION),
    READ("$ref", TEXT, ALL, CORE),
    STORE("required", NAMES, ALL, VALIDATION, required),
    STORE("items", ITEMS, ALL, APPLICATOR, items),
    STORE("additionalProperties", SCHEMA, ALL, APPLICATOR, additional_properties),
    STORE("enum", LIST, ALL, VALIDATION, enumeration),
    STORE("const", ANY, SINCE_6, VALIDATION, constant),
    READ("nullable", FLAG, ALL, VALIDATION),

    STORE("minimum", NUMBER, ALL, VALIDATION, minimum),
    STORE("maximum", NUMBER, ALL, VALIDATION, maximum),
    STORE("exclusiveMinimum", BOUND, ALL, VALIDATION, exclusive_minimum),
    STORE("exclusiveMaximum", BOUND, ALL, VALIDATION, exclusive_maximum),
    STORE("multipleOf", POSITIVE, ALL, VALIDATION, multiple_of),

    STORE("minLength", COUNT, ALL, VALIDATION, length.min),
    STORE("maxLength", COUNT, ALL, VALIDATION, length.max),
    STORE("pattern", TEXT, ALL, VALIDATION, pattern),
    STORE("format", TEXT, ALL, FORMAT, format),

    STORE("prefixItems", SCHEMA_LIST, ONLY_2020, APPLICATOR, prefix_items),
    READ("additionalItems", SCHEMA, ALL, APPLICATOR),
    STORE("unevaluatedItems", SCHEMA, SINCE_2019, UNEVALUATED, unevaluated_items),
    STORE("contains", SCHEMA, SINCE_6, APPLICATOR, contains),
    STORE("minContains", COUNT, SINCE_2019, VALIDATION, contains_count.min),
    STORE("maxContains", COUNT, SINCE_2019, VALIDATION, contains_count.max),
    STORE("minItems", COUNT, ALL, VALIDATION, item_count.min),
    STORE("maxItems", COUNT, ALL, VALIDATION, item_count.max),
    STORE("uniqueItems", FLAG, ALL, VALIDATION, unique_items),

    STORE("patternProperties", SCHEMA_MAP, ALL, APPLICATOR, pattern_properties),
    STORE("unevaluatedProperties", SCHEMA, SINCE_2019, UNEVALUATED, unevaluated_properties),
    STORE("propertyNames", SCHEMA, SINCE_6, APPLICATOR, property_names),
    STORE("minProperties", COUNT, ALL, VALIDATION, property_count.min),
    STORE("maxProperties", COUNT, ALL, VALIDATION, property_count.max),
    STORE("dependentRequired", NAMES_MAP, SINCE_2019, VALIDATION, dependent_required),
    STORE("dependentSchemas", SCHEMA_MAP, SINCE_2019, APPLICATOR, dependent_schemas),
    READ("dependencies", DEPENDENCIES, ALL, APPLICATOR),

    STORE("allOf", SCHEMA_LIST, ALL, APPLICATOR, all_of),
    STORE("anyOf", SCHEMA_LIST, ALL, APPLICATOR, any_of),
    STORE("oneOf", SCHEMA_LIST, ALL, APPLICATOR, one_of),
    STORE("not", SCHEMA, ALL, APPLICATOR, negated),
    STORE("if", SCHEMA, SINCE_7, APPLICATOR, condition),
    STORE("then", SCHEMA, SINCE_7, APPLICATOR, then),
    STORE("else", SCHEMA, SINCE_7, APPLICATOR, otherwise),

    READ("$schema", TEXT, ALL, CORE),
    READ("$id", TEXT, SINCE_6, CORE),
    READ("id", TEXT, ONLY_4, CORE),
    READ("$anchor", TEXT, SINCE_2019, CORE),
    READ("$dynamicAnchor", TEXT, ONLY_2020, CORE),
    READ("$dynamicRef", TEXT, ONLY_2020, CORE),
    READ("$recursiveAnchor", FLAG, ONLY_2019, CORE),
    READ("$recursiveRef", TEXT, ONLY_2019, CORE),
    READ("$defs", SCHEMA_MAP, SINCE_2019, CORE),
    READ("definitions", SCHEMA_MAP, ALL, CORE),

    READ("$comment", TEXT, SINCE_7, ANNOTATION),
    READ("default", ANY, ALL, ANNOTATION),
    READ("examples", LIST, SINCE_6, ANNOTATION),
    READ("deprecated", FLAG, SINCE_2019, ANNOTATION),
    READ("readOnly", FLAG, SINCE_7, ANNOTATION),
    READ("writeOnly", FLAG, SINCE_7, ANNOTATION),
    READ("contentEncoding", TEXT, SINCE_7, ANNOTATION),
    READ("contentMediaType", TEXT, SINCE_7, ANNOTATION),
    READ("contentSchema", SCHEMA, SINCE_2019, CORE),
    {0},
};

const tenon_schema_keyword *tenon_schema_keyword_find(tenon_str name,
                                                      const tenon_schema_dialect *dialect)
{
    for (const tenon_schema_keyword *keyword = tenon_schema_keywords; name.len > 0 && keyword->name;
         keyword++) {
        if (keyword->name[0] != name.ptr[0] || !tenon_str_is(name, keyword->name))
            continue;
        bool present = (keyword->drafts & 1U << dialect->draft) &&
                       (keyword->vocabulary & dialect->vocabularies);
        return present ? keyword : NULL;
    }
    return NULL;
}

static const struct {
    const char *name;
    const char *path;
} drafts[] = {
    [TENON_DRAFT_2020_12] = {"2020-12", "draft/2020-12/"},
    [TENON_DRAFT_2019_09] = {"2019-09", "draft/2019-09/"},
    [TENON_DRAFT_7] = {"7", "draft-07/"},
    [TENON_DRAFT_6] = {"6", "draft-06/"},
    [TENON_DRAFT_4] = {"4", "draft-04/"},
};

bool tenon_draft_parse(tenon_draft *out, tenon_str name)
{
    for (size_t i = 0; i < TENON_COUNT(drafts); i++) {
        if (tenon_str_is(name, drafts[i].name)) {
            *out = (tenon_draft)i;
            return true;
        }
    }
    return false;
}

static bool take_prefix(tenon_str *text, const char *prefix)
{
    if (!tenon_str_starts_with(*text, prefix))
        return false;
    *text = tenon_str_skip(*text, strlen(prefix));
    return true;
}

/* Leaves in `uri` what follows the draft's folder. Users mix up the schemes, so both count. */
static bool take_draft(tenon_draft *out, tenon_str *uri)
{
    if (!take_prefix(uri, "http://json-schema.org/") &&
        !take_prefix(uri, "https://json-schema.org/"))
        return false;
    for (size_t i = 0; i < TENON_COUNT(drafts); i++) {
        if (take_prefix(uri, drafts[i].path)) {
            *out = (tenon_draft)i;
            return true;
        }
    }
    return false;
}

bool tenon_draft_of_uri(tenon_draft *out, tenon_str uri)
{
    tenon_draft draft;
    if (!take_draft(&draft, &uri))
        return false;
    take_prefix(&uri, "hyper-");
    if (!tenon_str_is(uri, "schema") && !tenon_str_is(uri, "schema#"))
        return false;
    *out = draft;
    return true;
}

unsigned tenon_vocabulary_of_uri(tenon_str uri)
{
    static const struct {
        const char *name;
        unsigned bits;
    } known[] = {
        {"core", TENON_VOCABULARY_CORE},
        {"applicator", TENON_VOCABULARY_APPLICATOR},
        {"unevaluated", TENON_VOCABULARY_UNEVALUATED},
        {"validation", TENON_VOCABULARY_VALIDATION},
        {"format", TENON_VOCABULARY_FORMAT},
        {"format-annotation", TENON_VOCABULARY_FORMAT},
        {"format-assertion", TENON_VOCABULARY_FORMAT | TENON_VOCABULARY_FORMAT_ASSERTION},
        {"meta-data", TENON_VOCABULARY_ANNOTATION},
        {"content", TENON_VOCABULARY_ANNOTATION},
    };
    tenon_draft draft;
    if (!take_draft(&draft, &uri) || !take_prefix(&uri, "vocab/"))
        return 0;
    if (draft == TENON_DRAFT_2019_09 && tenon_str_is(uri, "applicator"))
        return TENON_VOCABULARY_APPLICATOR | TENON_VOCABULARY_UNEVALUATED;
    for (size_t i = 0; i < TENON_COUNT(known); i++)
        if (tenon_str_is(uri, known[i].name))
            return known[i].bits;
    return 0;
}
