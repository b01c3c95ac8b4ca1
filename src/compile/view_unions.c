/* Splitting a view's unions into branches, and what follows about the values it can have. */
#include "compile/gather.h"

enum {
    /* Splitting copies the keywords beside a union into every branch, so it is limited. */
    MOST_COMBINATIONS = 64,
    MOST_REPEATED_PROPERTIES = 256,
    MOST_COMPARED = 64,
    MOST_DEPTH = 64,
};

static const tenon_schema_list *options_of(const tenon_schema_node *node, tenon_keywords which)
{
    return which == TENON_KW(ANY_OF) ? &node->any_of : &node->one_of;
}

static tenon_keywords unsplit(const tenon_part *part)
{
    return part->keywords & ~part->folded & TENON_KEYWORDS_UNION;
}

/* Whether every option only says which of the known properties go together. */
static bool only_relates_properties(const tenon_schema_list *options)
{
    const tenon_keywords relations = TENON_KW(TYPE) | TENON_KW(REQUIRED) | TENON_KW(NOT) |
                                     TENON_KW_RUN(MIN_PROPERTIES, DEPENDENT_REQUIRED);
    for (size_t i = 0; i < options->count; i++) {
        const tenon_schema_node *option = options->items[i];
        bool of_objects = option->types == TENON_TYPE_ANY || option->types == TENON_TYPE_OBJECT;
        if (!of_objects || (tenon_keywords_of(option) & ~relations))
            return false;
    }
    return true;
}

static bool is_worth_splitting(const tenon_view *view, const tenon_schema_list *options)
{
    size_t properties = 0;
    size_t combinations = 1;
    for (size_t i = 0; i < view->parts.count; i++) {
        const tenon_part *part = &view->parts.items[i];
        properties += part->node->properties.count;
        if (combinations <= MOST_COMBINATIONS && (unsplit(part) & TENON_KW(ANY_OF)))
            combinations *= part->node->any_of.count;
        if (combinations <= MOST_COMBINATIONS && (unsplit(part) & TENON_KW(ONE_OF)))
            combinations *= part->node->one_of.count;
    }
    if (options->count == 1)
        return true;
    if (combinations > MOST_COMBINATIONS && combinations != options->count)
        return false;
    return !properties || (properties * combinations <= MOST_REPEATED_PROPERTIES &&
                           !only_relates_properties(options));
}

/* The view's parts, with the one at `at` replaced. */
static tenon_gathering gather_with(tenon_views *views, const tenon_view *view, size_t at,
                                   tenon_part replacement)
{
    tenon_gathering gathering = tenon_gather_begin(views);
    for (size_t i = 0; i < view->parts.count; i++)
        tenon_gather_part(&gathering, i == at ? replacement : view->parts.items[i]);
    return gathering;
}

static const tenon_branches *branches_of(tenon_views *views, tenon_view *view, size_t depth);

static void add_branches(tenon_views *views, tenon_branches *out, tenon_map *seen,
                         tenon_place option, size_t depth)
{
    const tenon_branches *inner = branches_of(views, option.view, depth + 1);
    out->overlapping |= inner->overlapping;
    tenon_views_spend(views, inner->places.count);
    for (size_t i = 0; i < inner->places.count; i++) {
        tenon_place place = inner->places.items[i];
        if (place.view == option.view) {
            place = option;
        } else {
            tenon_str outer = tenon_paragraphs(views->arena, option.remark, option.description);
            place.remark = tenon_paragraphs(views->arena, outer, place.remark);
        }
        tenon_str key = TENON_MAP_KEY(place.view->index);
        if (!place.view->types || tenon_map_get(seen, key))
            continue;
        tenon_map_put(seen, views->arena, key, place.view);
        tenon_place *added = TENON_PUSH(views->arena, &out->places);
        if (added)
            *added = place;
    }
}

static bool are_disjoint(tenon_views *views, tenon_view *a, tenon_view *b);

static bool any_overlap(tenon_views *views, const tenon_places *options)
{
    if (options->count > MOST_COMPARED)
        return true;
    for (size_t i = 0; i < options->count; i++)
        for (size_t j = 0; j < i; j++)
            if (!are_disjoint(views, options->items[i].view, options->items[j].view))
                return true;
    return false;
}

static void split(tenon_views *views, tenon_branches *out, const tenon_view *view, size_t at,
                  tenon_keywords which, size_t depth)
{
    tenon_part part = view->parts.items[at];
    const tenon_schema_list *options = options_of(part.node, which);
    tenon_places places = {0};
    tenon_map seen = {0};
    part.keywords &= ~which;
    for (size_t i = 0; i < options->count; i++) {
        tenon_gathering gathering = gather_with(views, view, at, part);
        tenon_gather_node(&gathering, options->items[i], false);
        tenon_place place = tenon_gather_end(&gathering);
        tenon_place *added = TENON_PUSH(views->arena, &places);
        if (added)
            *added = place;
        add_branches(views, out, &seen, place, depth);
    }
    if (which == TENON_KW(ONE_OF) && any_overlap(views, &places))
        out->overlapping = views->marks[part.node->index].overlapping = true;
}

/* Leave the union `which` of the part at `at` unsplit, or with `all` every union that is left. */
static tenon_place fold(tenon_views *views, const tenon_view *view, size_t at, tenon_keywords which,
                        bool all)
{
    tenon_gathering gathering = tenon_gather_begin(views);
    for (size_t i = 0; i < view->parts.count; i++) {
        tenon_part part = view->parts.items[i];
        part.folded |= all ? unsplit(&part) : i == at ? which : 0;
        tenon_gather_part(&gathering, part);
    }
    for (size_t i = 0; i < view->parts.count; i++) {
        const tenon_part *part = &view->parts.items[i];
        tenon_keywords folding = all ? unsplit(part) : i == at ? which : 0;
        for (tenon_keywords one = TENON_KW(ANY_OF); one <= TENON_KW(ONE_OF); one <<= 1) {
            const tenon_schema_list *options = options_of(part->node, one);
            for (size_t o = 0; (folding & one) && o < options->count; o++)
                tenon_gather_node(&gathering, options->items[o], true);
        }
    }
    return tenon_gather_end(&gathering);
}

static const tenon_branches *branches_of(tenon_views *views, tenon_view *view, size_t depth)
{
    static const tenon_branches none;
    if (view->branches)
        return view->branches;
    tenon_branches *out = tenon_arena_zalloc(views->arena, sizeof *out);
    if (!out || views->arena->failed)
        return &none;
    size_t at = 0;
    while (at < view->parts.count && !unsplit(&view->parts.items[at]))
        at++;
    /* When the values are listed, the unions add nothing and need no splitting. */
    if (at == view->parts.count || view->values) {
        tenon_place *only = TENON_PUSH(views->arena, &out->places);
        if (only)
            only->view = view;
    } else {
        const tenon_part *part = &view->parts.items[at];
        tenon_keywords which =
            unsplit(part) & TENON_KW(ANY_OF) ? TENON_KW(ANY_OF) : TENON_KW(ONE_OF);
        bool give_up = views->exhausted || depth > MOST_DEPTH;
        if (!give_up && is_worth_splitting(view, options_of(part->node, which)))
            split(views, out, view, at, which, depth);
        else
            add_branches(views, out, &(tenon_map){0}, fold(views, view, at, which, give_up), depth);
    }
    view->branches = out;
    return out;
}

const tenon_branches *tenon_view_branches(tenon_views *views, tenon_view *view)
{
    return branches_of(views, view, 0);
}

static bool have_no_common_value(tenon_views *views, const tenon_view *a, const tenon_view *b)
{
    if (!(a->types & b->types))
        return true;
    size_t pairs = tenon_json_count(a->values) * tenon_json_count(b->values);
    if (!a->values || !b->values || pairs > (size_t)MOST_COMPARED * MOST_COMPARED)
        return false;
    tenon_views_spend(views, pairs / 16);
    for (size_t i = 0; i < a->values->len; i++)
        for (size_t j = 0; j < b->values->len; j++)
            if (tenon_json_equal(&a->values->items[i], &b->values->items[j], views->arena))
                return false;
    return true;
}

static bool requires_what_other_refuses(tenon_views *views, tenon_view *view, tenon_view *other)
{
    const tenon_member_list *named = &tenon_view_members(views, view)->named;
    const tenon_members *others = tenon_view_members(views, other);
    tenon_views_spend(views, named->count / 16);
    for (size_t i = 0; i < named->count; i++) {
        const tenon_member *member = &named->items[i];
        if (!member->required)
            continue;
        const tenon_member *same = tenon_map_get(&others->by_name, tenon_json_text(member->key));
        if (!same && others->further.count == 1)
            same = others->further.items;
        if (same && have_no_common_value(views, member->place.view, same->place.view))
            return true;
    }
    return false;
}

/* Whether no value can match both, as their types, their values or a required tag show. */
static bool are_disjoint(tenon_views *views, tenon_view *a, tenon_view *b)
{
    if (have_no_common_value(views, a, b))
        return true;
    return (a->types & b->types) == TENON_TYPE_OBJECT && !views->exhausted &&
           (requires_what_other_refuses(views, a, b) || requires_what_other_refuses(views, b, a));
}

static unsigned live_types(tenon_views *views, tenon_view *view, size_t depth);

static bool can_be_object(tenon_views *views, tenon_view *view, size_t depth)
{
    const tenon_members *members = tenon_view_members(views, view);
    size_t required = 0;
    for (size_t i = 0; i < members->named.count; i++) {
        const tenon_member *member = &members->named.items[i];
        required += member->required;
        if (member->required && !live_types(views, member->place.view, depth + 1))
            return false;
    }
    bool closed = members->further.count == 1 && !members->further.items[0].place.view->types &&
                  (view->keywords & TENON_KW(ADDITIONAL_PROPERTIES));
    return required <= view->property_count.max &&
           (!closed || members->named.count >= view->property_count.min);
}

static bool can_be_array(tenon_views *views, tenon_view *view, size_t depth)
{
    const tenon_elements *elements = tenon_view_elements(views, view);
    for (size_t i = 0; i < elements->prefix.count && i < view->item_count.min; i++)
        if (!live_types(views, elements->prefix.items[i].view, depth + 1))
            return false;
    return view->item_count.min <= elements->prefix.count ||
           live_types(views, elements->rest.view, depth + 1);
}

static unsigned live_types(tenon_views *views, tenon_view *view, size_t depth)
{
    if (view->live_types_known)
        return view->live_types;
    if (depth > MOST_DEPTH || views->exhausted || view->values)
        return view->types;
    /* A recursive reference to this view gets this provisional answer. */
    view->live_types_known = true;
    view->live_types = view->types;

    const tenon_places *branches = &tenon_view_branches(views, view)->places;
    unsigned types = 0;
    if (branches->count == 1 && branches->items[0].view == view) {
        types = view->types;
        if ((types & TENON_TYPE_OBJECT) && !can_be_object(views, view, depth))
            types &= ~(unsigned)TENON_TYPE_OBJECT;
        if ((types & TENON_TYPE_ARRAY) && !can_be_array(views, view, depth))
            types &= ~(unsigned)TENON_TYPE_ARRAY;
    } else {
        for (size_t i = 0; i < branches->count; i++)
            types |= live_types(views, branches->items[i].view, depth + 1);
    }
    view->live_types = types;
    return types;
}

unsigned tenon_view_live_types(tenon_views *views, tenon_view *view)
{
    return live_types(views, view, 0);
}

static unsigned types_suggested_by(const tenon_part *part)
{
    const tenon_schema_node *node = part->node;
    unsigned types = node->constant ? tenon_schema_type_of(node->constant) : 0;
    for (size_t i = 0; i < tenon_json_count(node->enumeration); i++)
        types |= tenon_schema_type_of(tenon_json_at(node->enumeration, i));
    if (node->types != TENON_TYPE_ANY)
        return node->types;
    return types ? types : tenon_keywords_types(part->keywords);
}

unsigned tenon_view_intended_types(tenon_views *views, tenon_view *view)
{
    unsigned live = tenon_view_live_types(views, view);
    if (view->values || (view->keywords & TENON_KW(TYPE)))
        return live;
    unsigned suggested = 0;
    for (size_t i = 0; i < view->parts.count; i++)
        suggested |= types_suggested_by(&view->parts.items[i]);
    if (suggested & TENON_TYPE_FRACTION)
        suggested |= TENON_TYPE_INTEGER;
    return live & suggested ? live & suggested : live;
}
