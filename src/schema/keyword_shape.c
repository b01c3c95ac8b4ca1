/* Whether a keyword's value is well-formed, and what to tell the user if not. */
#include "schema/build.h"
#include "json/number.h"

static const struct {
    const char *name;
    unsigned bits;
} type_names[] = {
    {"string", TENON_TYPE_STRING},   {"object", TENON_TYPE_OBJECT}, {"array", TENON_TYPE_ARRAY},
    {"integer", TENON_TYPE_INTEGER}, {"number", TENON_TYPE_NUMBER}, {"boolean", TENON_TYPE_BOOLEAN},
    {"null", TENON_TYPE_NULL},
};

unsigned tenon_type_of_name(const tenon_json *name)
{
    for (size_t i = 0; i < TENON_COUNT(type_names); i++)
        if (tenon_json_is_text(name, type_names[i].name))
            return type_names[i].bits;
    return 0;
}

static tenon_status check_type(tenon_build *build, const tenon_schema_node *node,
                               const tenon_json *value)
{
    bool several = tenon_json_count(value) > 0;
    for (size_t i = 0; i < (several ? value->len : 1); i++) {
        const tenon_json *name = several ? &value->items[i] : value;
        if (tenon_type_of_name(name) != 0)
            continue;
        if (name->type == TENON_JSON_NULL)
            return tenon_build_fail(
                build, node, name,
                "a type is missing here; the type \"null\" needs its quotes, in YAML too");
        return tenon_build_fail(build, node, name,
                                "%s is not a type; use string, number, integer, boolean, object, "
                                "array or null",
                                tenon_build_quote(build, name));
    }
    return TENON_OK;
}

/* The part of `value` that keeps it from being a list of strings, or NULL. */
static const tenon_json *flaw_in_names(const tenon_json *value)
{
    if (value->type != TENON_JSON_ARRAY)
        return value;
    for (size_t i = 0; i < value->len; i++)
        if (value->items[i].type != TENON_JSON_STRING)
            return &value->items[i];
    return NULL;
}

static const tenon_json *flaw_in_dependencies(const tenon_json *value, bool schemas_too)
{
    if (value->type != TENON_JSON_OBJECT)
        return value;
    for (size_t i = 0; i < value->len; i++) {
        const tenon_json *needs = &value->members[i].value;
        bool is_schema = schemas_too && needs->type != TENON_JSON_ARRAY;
        const tenon_json *flaw = is_schema ? NULL : flaw_in_names(needs);
        if (flaw)
            return flaw;
    }
    return NULL;
}

static int sign_of(const tenon_json *value)
{
    return value->type == TENON_JSON_NUMBER
               ? tenon_number_compare(tenon_json_text(value), TENON_STR("0"))
               : -1;
}

static bool fits(const tenon_json *value, tenon_keyword_shape shape,
                 const tenon_schema_dialect *dialect)
{
    switch (shape) {
    case TENON_SHAPE_TEXT:
        return value->type == TENON_JSON_STRING;
    case TENON_SHAPE_FLAG:
        return value->type == TENON_JSON_BOOLEAN;
    case TENON_SHAPE_LIST:
        return value->type == TENON_JSON_ARRAY;
    case TENON_SHAPE_NUMBER:
        return value->type == TENON_JSON_NUMBER;
    case TENON_SHAPE_POSITIVE:
        return sign_of(value) > 0;
    case TENON_SHAPE_BOUND:
        return value->type == TENON_JSON_NUMBER ||
               (value->type == TENON_JSON_BOOLEAN &&
                (dialect->draft == TENON_DRAFT_4 || !dialect->named));
    case TENON_SHAPE_COUNT:
        return sign_of(value) >= 0 && tenon_number_is_integer(tenon_json_text(value));
    case TENON_SHAPE_SCHEMA_LIST:
        return tenon_json_count(value) > 0;
    case TENON_SHAPE_SCHEMA_MAP:
        return value->type == TENON_JSON_OBJECT;
    case TENON_SHAPE_ITEMS:
        return value->type != TENON_JSON_ARRAY || dialect->draft != TENON_DRAFT_2020_12 ||
               !dialect->named;
    default:
        return true;
    }
}

static const char *const expectations[] = {
    [TENON_SHAPE_TEXT] = "a string",
    [TENON_SHAPE_FLAG] = "true or false",
    [TENON_SHAPE_LIST] = "a list",
    [TENON_SHAPE_NUMBER] = "a number",
    [TENON_SHAPE_POSITIVE] = "a number above 0",
    [TENON_SHAPE_BOUND] = "a number",
    [TENON_SHAPE_COUNT] = "a whole number, 0 or more",
    [TENON_SHAPE_NAMES] = "a list of property names",
    [TENON_SHAPE_SCHEMA_LIST] = "a list of one or more schemas",
    [TENON_SHAPE_SCHEMA_MAP] = "an object that maps names to schemas",
    [TENON_SHAPE_ITEMS] = "one schema (in 2020-12 a tuple is written with prefixItems)",
    [TENON_SHAPE_NAMES_MAP] = "an object that maps names to lists of names",
    [TENON_SHAPE_DEPENDENCIES] = "an object that maps names to schemas or to lists of names",
};

tenon_status tenon_build_check_shape(tenon_build *build, const tenon_schema_node *node,
                                     const tenon_schema_keyword *keyword, const tenon_json *value)
{
    tenon_keyword_shape shape = keyword->shape;
    const tenon_json *flaw = NULL;
    if (shape == TENON_SHAPE_TYPE)
        return check_type(build, node, value);
    if (shape == TENON_SHAPE_NAMES)
        flaw = flaw_in_names(value);
    else if (shape == TENON_SHAPE_NAMES_MAP || shape == TENON_SHAPE_DEPENDENCIES)
        flaw = flaw_in_dependencies(value, shape == TENON_SHAPE_DEPENDENCIES);
    else if (!fits(value, shape, &node->plan.resource->dialect))
        flaw = value;
    if (!flaw)
        return TENON_OK;
    const char *hint = "";
    if (shape == TENON_SHAPE_NAMES && value->type == TENON_JSON_BOOLEAN)
        hint = "; name this property in the \"required\" of the object that holds it";
    else if (value->type == TENON_JSON_NULL &&
             tenon_str_ends_with(tenon_str_of(keyword->name), "$ref"))
        hint = "; in YAML a value that starts with # needs quotes";
    return tenon_build_fail(build, node, flaw, "\"%s\" must be %s, but %s %s%s", keyword->name,
                            expectations[shape], flaw == value ? "is" : "holds",
                            tenon_build_quote(build, flaw), hint);
}
