/* The keywords of objects, and fields that are gone. */
#include "lint/within.h"
#include "json/pointer.h"

typedef struct comparison {
    tenon_differ *differ;
    tenon_prover *prover;
    const tenon_outline *outline;
    tenon_subschema old;
} comparison;

static bool break_field(const comparison *c, tenon_str name, const tenon_schema_node *place,
                        const char *code, const char *message)
{
    tenon_differ *differ = c->differ;
    const tenon_schema_node *outer = differ->place;
    size_t len = differ->path.len;
    tenon_json_pointer_add_key(&differ->path, name);
    differ->place = place ? place : outer;
    tenon_differ_break(differ, code, "%s", message);
    differ->place = outer;
    tenon_buf_truncate(&differ->path, len);
    return false;
}

static bool can_have(const comparison *c, tenon_str name)
{
    return !tenon_prove_empty(c->prover, tenon_outline_property(c->prover, c->outline, name));
}

static bool check_value(const comparison *c, tenon_str name, tenon_outline value,
                        const tenon_schema_node *old, const char *if_refused)
{
    if (old && old->types == 0 && !tenon_prove_empty(c->prover, value))
        return break_field(c, name, value.count > 0 ? value.items[0].node : NULL, "field_added",
                           if_refused);
    return tenon_within_at(c->differ, name, value, (tenon_subschema){old, c->old.schema});
}

static bool check_field(const comparison *c, tenon_str name, const tenon_schema_node *old)
{
    return check_value(c, name, tenon_outline_property(c->prover, c->outline, name), old,
                       "is a new field, which the old schema refuses");
}

static bool is_gone(const comparison *c, const tenon_schema_entry *entry)
{
    tenon_str name = tenon_json_text(entry->key);
    if (c->differ->values_only || (tenon_outline_declares(c->outline, name) && can_have(c, name)))
        return false;
    tenon_outline old =
        tenon_outline_and(c->prover, TENON_OUTLINE_ANY, entry->schema, c->old.schema);
    return !tenon_prove_empty(c->prover, old);
}

static bool check_declared(const comparison *c)
{
    const tenon_schema_node *node = c->old.node;
    bool holds = true;
    for (size_t i = 0; i < node->properties.count && tenon_differ_goes_on(c->differ, holds); i++) {
        const tenon_schema_entry *entry = &node->properties.items[i];
        tenon_str name = tenon_json_text(entry->key);
        holds &= is_gone(c, entry)
                     ? break_field(c, name, entry->schema, "field_removed", "the field is gone")
                     : check_field(c, name, entry->schema);
    }
    return holds;
}

static bool check_required(const comparison *c)
{
    const tenon_json *required = c->old.node->required;
    bool holds = true;
    for (size_t i = 0; i < tenon_json_count(required) && tenon_differ_goes_on(c->differ, holds);
         i++) {
        tenon_str name = tenon_json_text(&required->items[i]);
        if (tenon_outline_requires(c->prover, c->outline, name))
            continue;
        const tenon_schema_entry *was = tenon_schema_node_property(c->old.node, name);
        const tenon_schema_entry *now = tenon_outline_declares(c->outline, name);
        holds = false;
        if (!was || !is_gone(c, was))
            break_field(c, name, now ? now->schema : NULL, "field_optional",
                        "is no longer required");
    }
    return holds;
}

static bool exempts_name(const comparison *c, const tenon_outline *exempting, tenon_str name)
{
    for (size_t i = 0; i < exempting->count; i++) {
        const tenon_schema_entries *patterns = &exempting->items[i].node->pattern_properties;
        for (size_t k = 0; k < patterns->count; k++)
            if (tenon_prover_match(c->prover, &patterns->items[k], name) == TENON_VERDICT_VALID)
                return true;
    }
    return tenon_outline_declares(exempting, name) != NULL;
}

static bool has_pattern(const comparison *c, const tenon_outline *outline,
                        const tenon_json *pattern)
{
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_entries *patterns = &outline->items[i].node->pattern_properties;
        if (tenon_prover_spend(c->prover, patterns->count) &&
            tenon_entries_find(patterns, tenon_json_text(pattern)))
            return true;
    }
    return false;
}

/* Checks the properties that the new outline does not declare, except those that match a pattern of
 * `exempting`. It takes those that match no pattern of the new outline, and then those of each
 * pattern. */
static bool check_undeclared(const comparison *c, const tenon_schema_node *old,
                             const tenon_outline *exempting)
{
    static const char message[] = "can now have fields that the old schema refuses";
    const tenon_outline *outline = c->outline;
    bool holds = check_value(c, TENON_STR("*"), tenon_outline_undeclared(c->prover, outline, NULL),
                             old, message);
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_entries *patterns = &outline->items[i].node->pattern_properties;
        c->differ->doubt++;
        for (size_t k = 0; k < patterns->count && tenon_differ_goes_on(c->differ, holds); k++)
            if (!has_pattern(c, exempting, patterns->items[k].key))
                holds &= check_value(
                    c, TENON_STR("*"),
                    tenon_outline_undeclared(c->prover, outline, patterns->items[k].key), old,
                    message);
        c->differ->doubt--;
    }
    return holds;
}

/* Checks the fields that the new outline declares against `old`. With a `pattern` it takes those
 * that may match it. Otherwise it takes those that `exempting` does not cover. */
static bool check_new_fields(const comparison *c, const tenon_schema_node *old,
                             const tenon_schema_entry *pattern, const tenon_outline *exempting)
{
    bool holds = true;
    for (size_t i = 0; i < c->outline->count; i++) {
        const tenon_schema_entries *fields = &c->outline->items[i].node->properties;
        for (size_t k = 0; k < fields->count && tenon_differ_goes_on(c->differ, holds); k++) {
            tenon_str name = tenon_json_text(fields->items[k].key);
            if (pattern ? tenon_prover_match(c->prover, pattern, name) != TENON_VERDICT_INVALID
                        : !exempts_name(c, exempting, name))
                holds &= check_field(c, name, old);
        }
    }
    return holds;
}

static bool check_patterns(const comparison *c)
{
    const tenon_schema_entries *patterns = &c->old.node->pattern_properties;
    bool holds = true;
    for (size_t i = 0; i < patterns->count && tenon_differ_goes_on(c->differ, holds); i++) {
        const tenon_schema_entry *pattern = &patterns->items[i];
        holds &= check_new_fields(c, pattern->schema, pattern, NULL);
        if (has_pattern(c, c->outline, pattern->key))
            holds &= check_value(
                c, TENON_STR("*"), tenon_outline_undeclared(c->prover, c->outline, pattern->key),
                pattern->schema, "can now have fields that an old pattern refuses");
        else
            holds &= check_undeclared(c, pattern->schema, &TENON_OUTLINE_ANY);
    }
    return holds;
}

/* `old` is additionalProperties or unevaluatedProperties. It does not apply to the names that
 * `exempting` covers. */
static bool check_remainder(const comparison *c, const tenon_schema_node *old,
                            const tenon_outline *exempting)
{
    bool holds = check_new_fields(c, old, NULL, exempting);
    if (tenon_differ_goes_on(c->differ, holds))
        holds &= check_undeclared(c, old, exempting);
    return holds;
}

static bool check_additional(const comparison *c)
{
    tenon_conjunct own = {.node = c->old.node, .schema = c->old.schema};
    tenon_outline exempting = {.items = &own, .count = 1};
    const tenon_schema_node *old = own.node->additional_properties;
    return !old || check_remainder(c, old, &exempting);
}

/* Only the subschemas that always apply are counted on to have evaluated a name. */
static bool check_unevaluated(const comparison *c)
{
    if (!c->old.node->unevaluated_properties)
        return true;
    tenon_outline exempting =
        tenon_outline_and(c->prover, TENON_OUTLINE_ANY, c->old.node, c->old.schema);
    bool conditional = tenon_outline_union(&exempting) != NULL;
    for (size_t i = 0; i < exempting.count; i++) {
        const tenon_schema_node *node = exempting.items[i].node;
        if (node->additional_properties)
            return true;
        conditional |= node->condition || node->dependent_schemas.count > 0;
    }
    c->differ->doubt += conditional;
    bool holds = check_remainder(c, c->old.node->unevaluated_properties, &exempting);
    c->differ->doubt -= conditional;
    return holds;
}

static bool check_names(const comparison *c)
{
    tenon_subschema old = {c->old.node->property_names, c->old.schema};
    if (!old.node ||
        tenon_within_quietly(c->differ, tenon_outline_names(c->prover, c->outline), old))
        return true;
    for (size_t i = 0; i < c->outline->count; i++) {
        const tenon_schema_node *node = c->outline->items[i].node;
        bool all_fit = node->additional_properties && node->additional_properties->types == 0 &&
                       node->pattern_properties.count == 0;
        for (size_t k = 0; all_fit && k < node->properties.count; k++)
            all_fit = tenon_prover_validate(c->prover, old, node->properties.items[k].key) ==
                      TENON_VERDICT_VALID;
        if (all_fit)
            return true;
    }
    return tenon_differ_unsure(c->differ, "each name still fits the old propertyNames");
}

static bool still_needs(const comparison *c, tenon_str trigger, tenon_str name)
{
    for (size_t i = 0; i < c->outline->count; i++) {
        const tenon_schema_entries *entries = &c->outline->items[i].node->dependent_required;
        const tenon_schema_entry *now = tenon_entries_find(entries, trigger);
        size_t count = now ? tenon_json_count(now->names) : 0;
        if (!tenon_prover_spend(c->prover, entries->count + count))
            return false;
        for (size_t k = 0; k < count; k++)
            if (tenon_str_equal(tenon_json_text(&now->names->items[k]), name))
                return true;
    }
    return tenon_outline_requires(c->prover, c->outline, name) || !can_have(c, trigger);
}

static bool check_dependent_names(const comparison *c)
{
    const tenon_schema_entries *entries = &c->old.node->dependent_required;
    bool holds = true;
    for (size_t i = 0; i < entries->count; i++) {
        const tenon_schema_entry *entry = &entries->items[i];
        for (size_t k = 0; k < tenon_json_count(entry->names); k++) {
            const tenon_json *name = &entry->names->items[k];
            if (!still_needs(c, tenon_json_text(entry->key), tenon_json_text(name)))
                holds = tenon_differ_break(c->differ, "field_optional", "%s no longer requires %s",
                                           tenon_differ_show(c->differ, entry->key),
                                           tenon_differ_show(c->differ, name));
        }
    }
    return holds;
}

static bool check_dependent_schemas(const comparison *c)
{
    const tenon_schema_entries *entries = &c->old.node->dependent_schemas;
    bool holds = true;
    for (size_t i = 0; i < entries->count && tenon_differ_goes_on(c->differ, holds); i++) {
        tenon_str trigger = tenon_json_text(entries->items[i].key);
        tenon_outline outline = *c->outline;
        for (size_t k = 0; k < c->outline->count; k++) {
            const tenon_conjunct *part = &c->outline->items[k];
            const tenon_schema_entry *now =
                tenon_entries_find(&part->node->dependent_schemas, trigger);
            tenon_prover_spend(c->prover, part->node->dependent_schemas.count);
            outline = tenon_outline_and(c->prover, outline, now ? now->schema : NULL, part->schema);
        }
        if (can_have(c, trigger))
            holds &= tenon_within(c->differ, outline,
                                  (tenon_subschema){entries->items[i].schema, c->old.schema});
    }
    return holds;
}

static bool check_count(const comparison *c)
{
    return tenon_within_range(c->differ, "Properties",
                              tenon_outline_property_count(c->prover, c->outline),
                              c->old.node->property_count);
}

bool tenon_within_object(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old)
{
    static bool (*const checks[])(const comparison *) = {
        check_declared, check_required,        check_additional,
        check_patterns, check_unevaluated,     check_count,
        check_names,    check_dependent_names, check_dependent_schemas};
    const comparison c = {differ, &differ->prover, outline, old};
    bool holds = true;
    for (size_t i = 0; i < TENON_COUNT(checks) && tenon_differ_goes_on(differ, holds); i++)
        holds &= checks[i](&c);
    return holds;
}
