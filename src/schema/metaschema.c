/* A reference to a standard metaschema means "this value is itself a schema". The table of keywords
 * already says what that takes, so such a reference works offline. */
#include "schema/keyword.h"

/* In these, ' stands for " and @ for the reference to the metaschema itself. */
#define DEFINED(name) "{'$ref':'#/definitions/" name "'}"
#define MAP_OF(values) "{'type':'object','additionalProperties':" values "}"
#define EITHER(first, second) "{'anyOf':[" first "," second "]}"

static const char *const shapes[] = {
    [TENON_SHAPE_ANY] = "{}",
    [TENON_SHAPE_TEXT] = "{'type':'string'}",
    [TENON_SHAPE_FLAG] = "{'type':'boolean'}",
    [TENON_SHAPE_LIST] = "{'type':'array'}",
    [TENON_SHAPE_NUMBER] = "{'type':'number'}",
    [TENON_SHAPE_POSITIVE] = "{'type':'number','minimum':0,'not':{'enum':[0]}}",
    [TENON_SHAPE_BOUND] = "{'type':'number'}",
    [TENON_SHAPE_COUNT] = "{'type':'integer','minimum':0}",
    [TENON_SHAPE_TYPE] =
        EITHER(DEFINED("simpleTypes"), "{'type':'array','minItems':1,'uniqueItems':true,"
                                       "'items':" DEFINED("simpleTypes") "}"),
    [TENON_SHAPE_NAMES] = "{'type':'array','uniqueItems':true,'items':{'type':'string'}}",
    [TENON_SHAPE_SCHEMA] = "@",
    [TENON_SHAPE_SCHEMA_LIST] = "{'type':'array','minItems':1,'items':@}",
    [TENON_SHAPE_SCHEMA_MAP] = MAP_OF("@"),
    [TENON_SHAPE_ITEMS] = EITHER("@", DEFINED("schemaArray")),
    [TENON_SHAPE_NAMES_MAP] = MAP_OF(DEFINED("stringArray")),
    [TENON_SHAPE_DEPENDENCIES] = MAP_OF(EITHER("@", DEFINED("stringArray"))),
};

/* The names by which schemas point into the published metaschemas. */
static const struct {
    const char *name;
    tenon_keyword_shape shape;
} definitions[] = {
    {"schemaArray", TENON_SHAPE_SCHEMA_LIST},  {"stringArray", TENON_SHAPE_NAMES},
    {"nonNegativeInteger", TENON_SHAPE_COUNT}, {"nonNegativeIntegerDefault0", TENON_SHAPE_COUNT},
    {"positiveInteger", TENON_SHAPE_COUNT},    {"positiveIntegerDefault0", TENON_SHAPE_COUNT},
};

static const struct {
    const char *head;
    const char *self;
} frames[] = {
    [TENON_DRAFT_2020_12] = {"'$dynamicAnchor':'meta','type':['object','boolean']",
                             "{\"$dynamicRef\":\"#meta\"}"},
    [TENON_DRAFT_2019_09] = {"'$recursiveAnchor':true,'type':['object','boolean']",
                             "{\"$recursiveRef\":\"#\"}"},
    [TENON_DRAFT_7] = {"'type':['object','boolean']", "{\"$ref\":\"#\"}"},
    [TENON_DRAFT_6] = {"'type':['object','boolean']", "{\"$ref\":\"#\"}"},
    [TENON_DRAFT_4] = {"'type':'object'", "{\"$ref\":\"#\"}"},
};

static void expand(tenon_buf *out, const char *text, tenon_draft draft)
{
    for (; *text; text++) {
        if (*text == '@')
            tenon_buf_puts(out, frames[draft].self);
        else if (*text == '\'')
            tenon_buf_putc(out, '"');
        else
            tenon_buf_putc(out, *text);
    }
}

static const char *shape_in(const tenon_schema_keyword *keyword, tenon_draft draft)
{
    if (draft == TENON_DRAFT_4 && keyword->shape == TENON_SHAPE_BOUND)
        return shapes[TENON_SHAPE_FLAG];
    if (draft == TENON_DRAFT_4 && tenon_str_starts_with(tenon_str_of(keyword->name), "additional"))
        return EITHER("{'type':'boolean'}", "@");
    if (draft == TENON_DRAFT_2020_12 && keyword->shape == TENON_SHAPE_ITEMS)
        return shapes[TENON_SHAPE_SCHEMA];
    return shapes[keyword->shape];
}

tenon_str tenon_metaschema_text(tenon_arena *arena, tenon_draft draft)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_putc(&text, '{');
    expand(&text, frames[draft].head, draft);
    expand(&text,
           ",'definitions':{'simpleTypes':"
           "{'enum':['null','boolean','integer','number','string','array','object']}",
           draft);
    for (size_t i = 0; i < TENON_COUNT(definitions); i++) {
        tenon_buf_printf(&text, ",\"%s\":", definitions[i].name);
        expand(&text, shapes[definitions[i].shape], draft);
    }
    const char *before = "},\"properties\":{";
    for (const tenon_schema_keyword *keyword = tenon_schema_keywords; keyword->name; keyword++) {
        if (!(keyword->drafts & 1U << draft))
            continue;
        tenon_buf_printf(&text, "%s\"%s\":", before, keyword->name);
        expand(&text, shape_in(keyword, draft), draft);
        before = ",";
    }
    tenon_buf_puts(&text, "}}");
    return tenon_buf_finish(&text, arena);
}
