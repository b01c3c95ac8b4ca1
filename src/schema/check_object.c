/* The keywords of objects. */
#include "schema/explain.h"
#include "schema/lookahead.h"

#define NARROW_OBJECT 16

/* An object's keys, for many look-ups. A large object gets a hash index. */
typedef struct key_set {
    const tenon_json *object;
    tenon_hash_index table;
    tenon_arena scratch;
} key_set;

static key_set key_set_of(tenon_eval *run, const tenon_json *object)
{
    key_set keys = {.object = object};
    if (object->len <= NARROW_OBJECT ||
        !tenon_hash_index_reserve(&keys.table, &keys.scratch, object->len))
        return keys;
    for (size_t i = 0; i < object->len; i++) {
        const tenon_json *key = &object->members[i].key;
        tenon_hash_index_search search = {.hash = tenon_hash_value(key)};
        while (tenon_hash_index_next(&keys.table, &search))
            continue;
        if (!tenon_eval_spend(run, search.probes + key->len / 16))
            break;
        tenon_hash_index_add(&keys.table, &keys.scratch, search.hash, i);
    }
    return keys;
}

static bool key_set_has(tenon_eval *run, const key_set *keys, const tenon_json *key)
{
    if (!tenon_eval_spend(run, 2 + key->len / 16) || keys->scratch.failed)
        return false;
    if (!keys->table.slots)
        return tenon_json_find(keys->object, tenon_json_text(key)) != NULL;
    tenon_hash_index_search search = {.hash = tenon_hash_value(key)};
    while (tenon_hash_index_next(&keys->table, &search))
        if (tenon_str_equal(tenon_json_text(&keys->object->members[search.position].key),
                            tenon_json_text(key)))
            return true;
    return false;
}

static bool report_missing(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value)
{
    key_set keys = key_set_of(run, value);
    for (size_t i = 0; i < node->required->len && run->errors; i++)
        if (!key_set_has(run, &keys, &node->required->items[i]))
            TENON_EXPLAIN(run, "missing_required_field", "the required property %s is missing",
                          tenon_explain_keyword(run, &node->required->items[i]));
    tenon_eval_release(run, &keys.scratch);
    return false;
}

static bool check_dependent_required(tenon_eval *run, const tenon_schema_node *node,
                                     const tenon_json *value)
{
    key_set keys = key_set_of(run, value);
    bool valid = true;
    for (size_t i = 0; i < node->dependent_required.count && (valid || run->errors); i++) {
        const tenon_schema_entry *entry = &node->dependent_required.items[i];
        if (!key_set_has(run, &keys, entry->key))
            continue;
        for (size_t j = 0; j < entry->names->len && (valid || run->errors); j++)
            if (!key_set_has(run, &keys, &entry->names->items[j]))
                valid = TENON_EXPLAIN(run, "missing_dependent_field",
                                      "the property %s is required because %s is present",
                                      tenon_explain_keyword(run, &entry->names->items[j]),
                                      tenon_explain_keyword(run, entry->key));
    }
    tenon_eval_release(run, &keys.scratch);
    return valid;
}

bool tenon_check_dependent_schemas(tenon_eval *run, const tenon_schema_node *node,
                                   const tenon_json *value, tenon_evaluated *evaluated)
{
    key_set keys = key_set_of(run, value);
    bool valid = true;
    for (size_t i = 0; i < node->dependent_schemas.count && (valid || run->errors); i++) {
        const tenon_schema_entry *entry = &node->dependent_schemas.items[i];
        if (key_set_has(run, &keys, entry->key))
            valid &= tenon_check_node(run, entry->schema, value, evaluated);
    }
    tenon_eval_release(run, &keys.scratch);
    return valid;
}

static bool check_names(tenon_eval *run, const tenon_schema_node *names, const tenon_json *value)
{
    bool valid = true;
    for (size_t i = 0; i < value->len && (valid || run->errors); i++) {
        const tenon_json *key = &value->members[i].key;
        if (tenon_check_quietly(run, names, key, NULL))
            continue;
        tenon_eval_location location = {run->location, value, i};
        run->location = &location;
        valid = TENON_EXPLAIN(run, "invalid_property_name", "the property name %s must match %s",
                              tenon_explain_value(run, key),
                              tenon_explain_keyword(run, names->plan.target->json));
        run->location = location.up;
    }
    return valid;
}

static bool check_extras(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value)
{
    tenon_schema_range range = node->property_count;
    bool few = value->len < range.min;
    bool valid = true;
    if (few || value->len > range.max) {
        size_t bound = few ? range.min : range.max;
        valid =
            TENON_EXPLAIN(run, few ? "too_few_properties" : "too_many_properties",
                          "must have %s %zu propert%s, but has %zu", few ? "at least" : "at most",
                          bound, bound == 1 ? "y" : "ies", (size_t)value->len);
    }
    if (node->property_names && (valid || run->errors))
        valid &= check_names(run, node->property_names, value);
    if (node->dependent_required.count > 0 && (valid || run->errors))
        valid &= check_dependent_required(run, node, value);
    return valid;
}

/* patternProperties and additionalProperties. `claimed` says that `properties` has this member. */
static bool check_by_pattern(tenon_eval *run, const tenon_schema_node *node,
                             const tenon_json *value, size_t index, bool claimed,
                             tenon_evaluated *evaluated)
{
    bool valid = true;
    for (size_t i = 0; i < node->pattern_properties.count && (valid || run->errors); i++) {
        const tenon_schema_entry *entry = &node->pattern_properties.items[i];
        if (tenon_eval_matches(run, entry->pattern, &value->members[index].key)) {
            claimed = true;
            valid &= tenon_check_child(run, node, entry->schema, value, index);
        }
    }
    if (claimed || node->additional_properties)
        tenon_set_evaluated(evaluated, index);
    if (!claimed && node->additional_properties)
        return tenon_check_child(run, node, node->additional_properties, value, index);
    return valid && !run->halt;
}

/* Members mostly come in the schema's order, so the field after the last one is tried first. */
static inline const tenon_schema_field *find_field(tenon_eval *run, const tenon_schema_plan *plan,
                                                   size_t *next, const tenon_json *key)
{
    if (*next < plan->field_count) {
        const tenon_schema_field *guess = &plan->fields[*next];
        if (guess->name.len == key->len && tenon_same_bytes(guess->name.ptr, key->text, key->len)) {
            ++*next;
            return guess;
        }
    }
    if (plan->field_count == 0 || !tenon_eval_spend(run, key->len / 32))
        return NULL;
    const tenon_schema_field *field = tenon_plan_field(plan, (tenon_str){key->text, key->len});
    if (field)
        *next = (size_t)(field - plan->fields) + 1;
    return field;
}

/* Whether the members seem to follow the schema's order. Only two in the middle are compared. */
static bool keeps_order(const tenon_schema_plan *plan, const tenon_json *object)
{
    const tenon_json_member *middle = &object->members[object->len / 2];
    if (middle[0].key.len > TENON_LOOKAHEAD_LONGEST || middle[1].key.len > TENON_LOOKAHEAD_LONGEST)
        return false;
    const tenon_schema_field *field = tenon_plan_field(plan, tenon_json_key(middle));
    return field && tenon_plan_field(plan, tenon_json_key(middle + 1)) == field + 1;
}

bool tenon_check_object(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                        tenon_evaluated *evaluated)
{
    const tenon_schema_plan *plan = &node->plan;
    const bool by_name_alone = !evaluated && node->pattern_properties.count == 0;
    size_t required = 0;
    size_t next = 0;
    bool valid = true;
    const bool scattered =
        tenon_lookahead_pays(&plan->field_table, value) && !keeps_order(plan, value);
    tenon_lookahead ahead;
    if (scattered)
        tenon_lookahead_start(&ahead, node, value);
    for (size_t i = 0; i < value->len; i++) {
        const tenon_json_member *member = &value->members[i];
        if (scattered)
            next = tenon_lookahead_next(&ahead);
        const tenon_schema_field *field = find_field(run, plan, &next, &member->key);
        const tenon_schema_node *schema = field ? field->schema : NULL;
        required += field && field->required;
        if (schema && !tenon_fast_path_accepts(&field->fast_path, schema, &member->value))
            valid &= tenon_check_child(run, node, schema, value, i);
        if (!schema || !by_name_alone)
            valid &= check_by_pattern(run, node, value, i, schema != NULL, evaluated);
        if (!valid && !run->errors) {
            tenon_eval_spend(run, i);
            return false;
        }
    }
    if (required < plan->required_count)
        valid = run->errors && report_missing(run, node, value);
    if (plan->has_object_extras && (valid || run->errors))
        valid &= check_extras(run, node, value);
    return tenon_eval_spend(run, value->len) && valid;
}
