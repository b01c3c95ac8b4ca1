#include "compile/gather.h"

#include "json/number.h"

enum {
    /* The largest of 317 real schemas needs under a tenth of the base budget. */
    WORK_BASE = 200000,
    WORK_PER_NODE = 32,
    LINK_DEPTH = 256,
};

void tenon_views_spend(tenon_views *views, size_t work)
{
    views->exhausted |= work > views->work || views->arena->failed;
    views->work -= work > views->work ? views->work : work;
}

tenon_str tenon_paragraphs(tenon_arena *arena, tenon_str first, tenon_str second)
{
    if (!first.len || !second.len || tenon_str_equal(first, second))
        return first.len ? first : second;
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_add(&text, first);
    tenon_buf_puts(&text, "\n\n");
    tenon_buf_add(&text, second);
    return tenon_buf_finish(&text, arena);
}

tenon_gathering tenon_gather_begin(tenon_views *views)
{
    views->gathering++;
    return (tenon_gathering){.views = views};
}

void tenon_gather_part(tenon_gathering *gathering, tenon_part part)
{
    tenon_views *views = gathering->views;
    views->marks[part.node->index].gathered[part.conditional] = views->gathering;
    tenon_views_spend(views, 1);
    tenon_part *added = part.keywords ? TENON_PUSH(views->arena, &gathering->parts) : NULL;
    if (added)
        *added = part;
}

static void annotate(tenon_gathering *gathering, const tenon_schema_node *node, bool is_part)
{
    tenon_place *place = &gathering->place;
    const tenon_json *title = tenon_json_get(node->json, "title");
    const tenon_json *description = tenon_json_get(node->json, "description");
    if (!place->node)
        place->node = node;
    if (!place->title && tenon_json_cstr(title))
        place->title = title;
    if (!place->fallback)
        place->fallback = tenon_json_get(node->json, "default");
    if (tenon_json_cstr(description) && !gathering->views->exhausted) {
        tenon_str *text = is_part ? &place->description : &place->remark;
        tenon_views_spend(gathering->views, text->len / 64);
        *text = tenon_paragraphs(gathering->views->arena, *text, tenon_json_text(description));
    }
}

/* So that `allOf: [base]` above `properties` puts the base's properties first. */
static bool links_come_first(const tenon_schema_node *node)
{
    if (!node->properties.count)
        return false;
    for (size_t i = 0; i < node->json->len; i++) {
        const tenon_json *key = &node->json->members[i].key;
        if (tenon_json_is_text(key, "properties"))
            return false;
        if (tenon_json_is_text(key, "$ref") || tenon_json_is_text(key, "allOf"))
            return true;
    }
    return false;
}

static void gather(tenon_gathering *gathering, const tenon_schema_node *node, bool conditional,
                   size_t depth);

static void gather_under(tenon_gathering *gathering, const tenon_schema_node *node,
                         tenon_keywords keywords, bool conditional, size_t depth)
{
    for (unsigned keyword = 0; keywords >> keyword; keyword++) {
        if (!(keywords & TENON_KEYWORD_BIT(keyword)))
            continue;
        const tenon_schema_node *child = NULL;
        for (size_t i = 0; (child = tenon_keyword_subschema(node, keyword, i)); i++)
            gather(gathering, child, conditional, depth + 1);
    }
}

static void gather(tenon_gathering *gathering, const tenon_schema_node *node, bool conditional,
                   size_t depth)
{
    tenon_views *views = gathering->views;
    size_t *gathered = views->marks[node->index].gathered;
    if (gathered[0] == views->gathering || gathered[conditional] == views->gathering)
        return;
    gathered[conditional] = views->gathering;
    if (depth > LINK_DEPTH) {
        views->exhausted = true;
        return;
    }
    tenon_keywords all = tenon_keywords_of(node);
    tenon_keywords links = all & TENON_KEYWORDS_LINK;
    tenon_keywords sometimes = TENON_KW_RUN(IF, ELSE) | TENON_KW(DEPENDENT_SCHEMAS) |
                               TENON_KW(DYNAMIC_REF) | (conditional ? TENON_KEYWORDS_UNION : 0);
    tenon_part part = {.node = node, .keywords = all & ~links, .conditional = conditional};
    if (conditional)
        part.keywords &= ~sometimes;
    else
        annotate(gathering, node, part.keywords != 0);

    bool links_first = links && links_come_first(node);
    if (links_first)
        gather_under(gathering, node, links, conditional, depth);
    tenon_gather_part(gathering, part);
    if (!links_first)
        gather_under(gathering, node, links, conditional, depth);
    gather_under(gathering, node, all & sometimes, true, depth);
}

void tenon_gather_node(tenon_gathering *gathering, const tenon_schema_node *node, bool conditional)
{
    if (node)
        gather(gathering, node, conditional, 0);
}

static void merge_part(tenon_view *view, const tenon_part *part)
{
    const tenon_schema_node *node = part->node;
    view->keywords |= part->keywords;
    view->types &= node->types;
    if (node->negated && !tenon_keywords_of(node->negated))
        view->types = 0;
    tenon_bound_narrow_lower(&view->lower, node);
    tenon_bound_narrow_upper(&view->upper, node);
    tenon_range_narrow(&view->length, node->length);
    tenon_range_narrow(&view->item_count, node->item_count);
    tenon_range_narrow(&view->property_count, node->property_count);
    view->multiple_of = view->multiple_of ? view->multiple_of : node->multiple_of;
    view->pattern = view->pattern ? view->pattern : node->pattern;
    view->format = view->format ? view->format : node->format;
}

static unsigned types_without_values(const tenon_view *view)
{
    unsigned types = 0;
    if (view->length.min > view->length.max)
        types |= TENON_TYPE_STRING;
    if (view->item_count.min > view->item_count.max)
        types |= TENON_TYPE_ARRAY;
    if (view->property_count.min > view->property_count.max)
        types |= TENON_TYPE_OBJECT;
    if (!view->lower.value || !view->upper.value)
        return types;
    int order = tenon_number_compare(tenon_json_text(view->lower.value),
                                     tenon_json_text(view->upper.value));
    if (order > 0 || (order == 0 && (view->lower.exclusive || view->upper.exclusive)))
        return types | TENON_TYPE_NUMBER;
    int64_t low = 0;
    int64_t high = 0;
    if (view->lower.exclusive && view->upper.exclusive &&
        tenon_json_to_int64(&low, view->lower.value) &&
        tenon_json_to_int64(&high, view->upper.value) && low + 1 == high)
        types |= TENON_TYPE_INTEGER;
    return types;
}

static void keep_admitted_values(tenon_views *views, tenon_view *view)
{
    const tenon_schema_node *source = NULL;
    size_t binding = 0;
    for (size_t i = 0; i < view->parts.count; i++) {
        const tenon_part *part = &view->parts.items[i];
        binding += !part->conditional;
        if (!source && !part->conditional && (part->node->constant || part->node->enumeration))
            source = part->node;
    }
    tenon_json *values = source ? tenon_arena_alloc(views->arena, sizeof *values) : NULL;
    if (!values)
        return;
    tenon_keywords listing = source->constant ? TENON_KW(CONST) : TENON_KW(ENUM);
    bool type_decides = binding == 1 && !(view->keywords & ~(TENON_KW(TYPE) | listing));
    size_t count = source->constant ? 1 : tenon_json_count(source->enumeration);
    unsigned types = 0;
    *values = tenon_json_array();
    for (size_t i = 0; i < count; i++) {
        const tenon_json *value =
            source->constant ? source->constant : tenon_json_at(source->enumeration, i);
        if (!(view->types & tenon_schema_type_of(value)))
            continue;
        tenon_verdict verdict = type_decides ? TENON_VERDICT_VALID
                                             : tenon_view_validate(&views->steps, views->arena,
                                                                   views->schema, view, value);
        views->exhausted |= verdict == TENON_VERDICT_LIMIT;
        if (verdict == TENON_VERDICT_INVALID)
            continue;
        tenon_json_append(views->arena, values, *value);
        types |= tenon_schema_type_of(value);
    }
    tenon_views_spend(views, count / 16);
    view->values = values;
    view->types = types;
}

static tenon_view *intern(tenon_views *views, tenon_parts parts)
{
    tenon_str key = {(const char *)parts.items, parts.count * sizeof *parts.items};
    tenon_view *view = tenon_map_get(&views->interned, key);
    if (view)
        return view;
    view = tenon_arena_alloc(views->arena, sizeof *view);
    if (!view)
        return views->anything;
    *view = (tenon_view){.parts = parts,
                         .index = views->interned.count,
                         .types = TENON_TYPE_ANY,
                         .length = TENON_RANGE_ANY,
                         .item_count = TENON_RANGE_ANY,
                         .property_count = TENON_RANGE_ANY};
    for (size_t i = 0; i < parts.count; i++)
        if (!parts.items[i].conditional)
            merge_part(view, &parts.items[i]);
    view->types &= ~types_without_values(view);
    keep_admitted_values(views, view);
    tenon_map_put(&views->interned, views->arena, key, view);
    return view;
}

tenon_place tenon_gather_end(tenon_gathering *gathering)
{
    tenon_views_spend(gathering->views, 4);
    gathering->place.view = intern(gathering->views, gathering->parts);
    return gathering->place;
}

tenon_views *tenon_views_new(tenon_arena *arena, const tenon_schema *schema)
{
    tenon_views *views = tenon_arena_alloc(arena, sizeof *views);
    if (!views)
        return NULL;
    *views = (tenon_views){.arena = arena,
                           .schema = schema,
                           .work = WORK_BASE + WORK_PER_NODE * schema->node_count,
                           .steps = tenon_limits_default.steps};
    views->marks = tenon_arena_array(arena, schema->node_count, sizeof *views->marks);
    views->anything = intern(views, (tenon_parts){0});
    /* These are allocated now, because they are returned when a later allocation fails. */
    return views->marks && views->anything && tenon_view_elements(views, views->anything) ? views
                                                                                          : NULL;
}

tenon_place tenon_view_of(tenon_views *views, const tenon_schema_node *node)
{
    tenon_gathering gathering = tenon_gather_begin(views);
    tenon_gather_node(&gathering, node, false);
    return tenon_gather_end(&gathering);
}

tenon_verdict tenon_view_validate(size_t *steps, tenon_arena *arena, const tenon_schema *schema,
                                  const tenon_view *view, const tenon_json *value)
{
    tenon_verdict verdict = TENON_VERDICT_VALID;
    for (size_t i = 0; i < view->parts.count && verdict == TENON_VERDICT_VALID; i++) {
        const tenon_part *part = &view->parts.items[i];
        if (!part->conditional)
            verdict = tenon_schema_validate_within(NULL, steps, arena, schema, part->node, value);
    }
    return verdict;
}
