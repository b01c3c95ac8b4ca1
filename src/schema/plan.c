/* Precomputes each node's fast path and hash tables, so that the evaluator need not search. */
#include "schema/plan.h"

#include "schema/build.h"

/* Up to this many strings, comparing lengths in turn beats hashing. */
#define SHORT_ENUM 8

/* Whether `node` has a keyword, other than $ref, that applies subschemas to the same value. */
static bool combines(const tenon_schema_node *node)
{
    return node->dynamic_ref || node->all_of.count || node->any_of.count || node->one_of.count ||
           node->negated || node->condition || node->dependent_schemas.count ||
           node->unevaluated_items || node->unevaluated_properties;
}

static bool has_object_extras(const tenon_schema_node *node)
{
    return node->property_names || node->dependent_required.count ||
           !tenon_range_is_open(node->property_count);
}

unsigned tenon_plan_constrained(const tenon_schema_node *node)
{
    bool number = node->minimum || node->maximum || node->exclusive_minimum ||
                  node->exclusive_maximum || node->multiple_of ||
                  (node->types & TENON_TYPE_NUMBER) == TENON_TYPE_INTEGER;
    bool string = !tenon_range_is_open(node->length) || node->pattern || node->format;
    bool array = node->prefix_items.count || node->items || node->contains || node->unique_items ||
                 !tenon_range_is_open(node->item_count);
    bool object = node->properties.count || node->pattern_properties.count ||
                  node->additional_properties || node->required || has_object_extras(node);
    return (unsigned)number << TENON_JSON_NUMBER | (unsigned)string << TENON_JSON_STRING |
           (unsigned)array << TENON_JSON_ARRAY | (unsigned)object << TENON_JSON_OBJECT;
}

static unsigned refused_types(unsigned types)
{
    static const unsigned bits[] = {
        [TENON_JSON_NULL] = TENON_TYPE_NULL,     [TENON_JSON_BOOLEAN] = TENON_TYPE_BOOLEAN,
        [TENON_JSON_NUMBER] = TENON_TYPE_NUMBER, [TENON_JSON_STRING] = TENON_TYPE_STRING,
        [TENON_JSON_ARRAY] = TENON_TYPE_ARRAY,   [TENON_JSON_OBJECT] = TENON_TYPE_OBJECT,
    };
    unsigned refused = 0;
    for (size_t type = 0; type < TENON_COUNT(bits); type++)
        if (!(types & bits[type]))
            refused |= 1U << type;
    return refused;
}

/* Tightens `*bound` to a keyword's value plus `shift`; false if that is no short integer. */
static bool tighten(int64_t *bound, const tenon_json *keyword, int shift, bool is_upper)
{
    int64_t value;
    if (!keyword)
        return true;
    if (!tenon_short_integer(&value, keyword))
        return false;
    if ((value + shift < *bound) == is_upper)
        *bound = value + shift;
    return true;
}

static void plan_integers(tenon_schema_node *node)
{
    tenon_schema_fast_path *fast_path = &node->plan.fast_path;
    fast_path->least_integer = INT64_MIN;
    fast_path->greatest_integer = INT64_MAX;
    fast_path->has_integer_range =
        (node->types & TENON_TYPE_INTEGER) && !node->multiple_of &&
        tighten(&fast_path->least_integer, node->minimum, 0, false) &&
        tighten(&fast_path->least_integer, node->exclusive_minimum, 1, false) &&
        tighten(&fast_path->greatest_integer, node->maximum, 0, true) &&
        tighten(&fast_path->greatest_integer, node->exclusive_maximum, -1, true);
}

/* A character takes one to four bytes. */
static void plan_strings(tenon_schema_node *node)
{
    size_t least = node->length.min;
    if (!(node->types & TENON_TYPE_STRING) || node->pattern || node->format ||
        least > UINT32_MAX / 4)
        return;
    node->plan.fast_path.least_bytes = least > 0 ? (uint32_t)least * 4 - 3 : 0;
    node->plan.fast_path.most_bytes =
        node->length.max < UINT32_MAX ? (uint32_t)node->length.max : UINT32_MAX;
}

static bool is_listed(const tenon_schema_node *node, tenon_arena *scratch, uint32_t hash,
                      const tenon_json *value)
{
    tenon_hash_index_search search = {.hash = hash};
    while (tenon_hash_index_next(&node->plan.enum_table, &search))
        if (tenon_json_equal(&node->enumeration->items[search.position], value, scratch))
            return true;
    return false;
}

static void plan_enum(tenon_build *build, tenon_schema_node *node)
{
    if (!node->enumeration)
        return;
    size_t count = node->enumeration->len;
    bool is_short = count <= SHORT_ENUM;
    for (size_t i = 0; is_short && i < count; i++)
        is_short = node->enumeration->items[i].type == TENON_JSON_STRING;
    if (is_short || !tenon_hash_index_reserve(&node->plan.enum_table, build->arena, count))
        return;
    for (size_t i = 0; i < count; i++) {
        const tenon_json *value = &node->enumeration->items[i];
        uint32_t hash = tenon_hash_value(value);
        if (!is_listed(node, &build->scratch, hash, value))
            tenon_hash_index_add(&node->plan.enum_table, build->arena, hash, i);
    }
}

const tenon_schema_field *tenon_plan_field(const tenon_schema_plan *plan, tenon_str name)
{
    if (plan->field_count == 0)
        return NULL;
    tenon_hash_index_search search = {.hash = tenon_hash_text(name)};
    while (tenon_hash_index_next(&plan->field_table, &search))
        if (tenon_str_equal(plan->fields[search.position].name, name))
            return &plan->fields[search.position];
    return NULL;
}

static size_t add_field(tenon_build *build, tenon_schema_plan *plan, tenon_schema_field *fields,
                        tenon_schema_field field)
{
    fields[plan->field_count] = field;
    tenon_hash_index_add(&plan->field_table, build->arena, tenon_hash_text(field.name),
                         plan->field_count);
    return plan->field_count++;
}

static void plan_fields(tenon_build *build, tenon_schema_node *node)
{
    tenon_schema_plan *plan = &node->plan;
    size_t most = node->properties.count + tenon_json_count(node->required);
    tenon_schema_field *fields =
        most ? tenon_arena_array(build->arena, most, sizeof *fields) : NULL;
    if (!fields || !tenon_hash_index_reserve(&plan->field_table, build->arena, most))
        return;
    plan->fields = fields;
    for (size_t i = 0; i < node->properties.count; i++) {
        const tenon_schema_entry *entry = &node->properties.items[i];
        const tenon_schema_node *target = entry->schema->plan.target;
        add_field(build, plan, fields,
                  (tenon_schema_field){tenon_json_text(entry->key), target, false,
                                       target->plan.fast_path});
    }
    for (size_t i = 0; i < tenon_json_count(node->required); i++) {
        tenon_str name = tenon_json_text(&node->required->items[i]);
        const tenon_schema_field *known = tenon_plan_field(plan, name);
        size_t at = known ? (size_t)(known - fields)
                          : add_field(build, plan, fields, (tenon_schema_field){.name = name});
        plan->required_count += !fields[at].required;
        fields[at].required = true;
        if (at < node->properties.count)
            node->properties.items[at].required = true;
    }
}

static bool is_bare_ref(const tenon_schema_node *node)
{
    return node->ref && node->types == TENON_TYPE_ANY && !node->enumeration && !node->constant &&
           !combines(node) && !tenon_plan_constrained(node);
}

/* A dynamic reference depends on every resource that was entered, so no $ref may be skipped. */
static void plan_target(const tenon_build *build, tenon_schema_node *node)
{
    const tenon_schema_node *end = node;
    while (!end->plan.target && !build->schema->dynamic && is_bare_ref(end))
        end = end->ref;
    const tenon_schema_node *target = end->plan.target ? end->plan.target : end;
    for (; node != end; node = build->nodes.items[node->ref->index])
        node->plan.target = target;
    node->plan.target = target;
}

static void plan_node(tenon_build *build, tenon_schema_node *node)
{
    tenon_schema_plan *plan = &node->plan;
    unsigned constrained = tenon_plan_constrained(node);
    bool has_children = constrained & (1U << TENON_JSON_ARRAY | 1U << TENON_JSON_OBJECT);
    plan->refuses = (uint8_t)refused_types(node->types);
    plan->has_values = node->enumeration || node->constant;
    plan->has_applicators = node->ref || combines(node) || (build->schema->dynamic && has_children);
    plan->has_object_extras = has_object_extras(node);
    plan->contains_evaluates = plan->resource->dialect.draft == TENON_DRAFT_2020_12;
    plan->fast_path.least_bytes = UINT32_MAX;
    if (!plan->has_values && !plan->has_applicators) {
        plan->fast_path.accepts = (uint8_t)(TENON_JSON_TYPES_ALL & ~(plan->refuses | constrained));
        plan_integers(node);
        plan_strings(node);
    }
    plan->listed_strings_pass = node->enumeration && !node->constant && !plan->has_applicators &&
                                !((plan->refuses | constrained) & 1U << TENON_JSON_STRING);
    plan_enum(build, node);
    plan->fast_path.has_short_enum = plan->listed_strings_pass && !plan->enum_table.slots;
}

tenon_status tenon_build_plan(tenon_build *build)
{
    for (size_t i = 0; i < build->nodes.count; i++)
        plan_target(build, build->nodes.items[i]);
    for (size_t i = 0; i < build->nodes.count; i++)
        plan_node(build, build->nodes.items[i]);
    for (size_t i = 0; i < build->nodes.count; i++)
        plan_fields(build, build->nodes.items[i]);
    return tenon_build_check(build);
}
