/* The rules, and the severities that a contract gives them. */
#include "contract/setting.h"
#include "lint/linter.h"

#define RULE(name, level, key, about, advice)                                                      \
    [TENON_LINT_##name] = {                                                                        \
        .id = (key), .severity = TENON_SEVERITY_##level, .summary = (about), .fix = (advice)}

static const tenon_lint_rule rules[TENON_LINT_RULE_COUNT] = {
    RULE(UNSATISFIABLE, ERROR, "unsatisfiable", "A schema that nothing can satisfy",
         "Remove or loosen one of the keywords that contradict each other."),
    RULE(OPEN_OBJECT, ERROR, "open_object", "An object open to arbitrary properties",
         "Add additionalProperties: false; for a map, add maxProperties or use a list of entries."),
    RULE(UNBOUNDED_ARRAY, ERROR, "unbounded_array", "An array without maxItems", "Add maxItems."),
    RULE(UNBOUNDED_STRING, ERROR, "unbounded_string", "Free text without maxLength",
         "Add maxLength, or an enum if the values are known."),
    RULE(UNTYPED_VALUE, ERROR, "untyped_value", "A value that may be anything",
         "Give it a schema with a type."),
    RULE(ROUTING_WITHOUT_ENUM, ERROR, "routing_without_enum", "A routing field without an enum",
         "List the routes in an enum, with one such as \"other\" for the rest."),
    RULE(UNMAPPED_COMPOSITION, ERROR, "unmapped_composition",
         "A composition keyword with no mapping for a provider",
         "Use an anyOf of closed objects told apart by a const field, or move the condition to "
         "the contract's rules."),
    RULE(PROVIDER_LIMIT, ERROR, "provider_limit", "Nesting or size beyond a provider's limits",
         "Flatten or shrink the schema, or split the task into several contracts."),
    RULE(UNSUPPORTED_MODE, ERROR, "unsupported_mode", "A policy.mode that a model lacks",
         "Leave policy.mode at auto, or list only models that have this mode."),
    RULE(TOO_COMPLEX, ERROR, "too_complex", "A schema too complex to check in full",
         "Simplify the schema, or raise limits.steps if that was reached."),
    RULE(CLASSIFICATION_WITHOUT_ENUM, WARNING, "classification_without_enum",
         "A field that looks like a classification and has no enum",
         "List its values in an enum, or set x-tenon-routing: false if it is free text."),
    RULE(AMBIGUOUS_OPTIONAL, WARNING, "ambiguous_optional",
         "An optional field whose absence changes meaning",
         "Make it required, and admit null or a member such as \"unknown\" if it can be unknown."),
    RULE(MISSING_TYPE, WARNING, "missing_type", "Keywords for one type, without that type",
         "Add type."),
    RULE(MISSPELT_KEYWORD, WARNING, "misspelt_keyword", "An ignored key that resembles a keyword",
         "Correct it, or start it with x- if it is your own."),
    RULE(INEFFECTIVE_NULLABLE, WARNING, "ineffective_nullable", "nullable that admits no null",
         "Add null to the enum, or write anyOf: [SCHEMA, {type: \"null\"}]."),
    RULE(UNFILLED_PLACEHOLDER, WARNING, "unfilled_placeholder", "A placeholder outside the prompt",
         "Move it to `prompt`, the only place where placeholders are filled."),
    RULE(LOCAL_CONSTRAINT, WARNING, "local_constraint", "A constraint enforced only locally",
         "Keep policy.repair above 0, since a miss costs a repair. To accept that cost, add "
         "`lint: {local_constraint: off}` to the contract."),
    RULE(UNENFORCED_SCHEMA, WARNING, "unenforced_schema",
         "A mode in which the provider enforces no schema",
         "Leave policy.mode at auto, or take a model with a schema mode."),
    RULE(RECURSION, WARNING, "recursion", "Recursion that a provider cannot follow",
         "Use a flat list whose entries name their parent, or spell out a fixed depth."),
    RULE(MANY_OPTIONAL, WARNING, "many_optional",
         "More optional fields than a provider reliably compiles",
         "Make more of the fields required."),
    RULE(UNFORCED_TOOL, WARNING, "unforced_tool", "Tool mode on a model that may answer in text",
         "Leave policy.mode at auto, or take a model that can be made to call a tool."),
    RULE(ROUNDED_NUMBER, WARNING, "rounded_number", "A number that a provider may round",
         "Leave policy.mode at auto, or ask for the number as a string."),
    RULE(REASONING_FIELD, WARNING, "reasoning_field",
         "A field that asks for the model's own reasoning",
         "Ask for a short justification or for evidence, under such a name."),
    RULE(ENUM_CASE, WARNING, "enum_case", "Enum members that differ only in letter case",
         "Give them different letters."),
    RULE(OPTIONAL_BEFORE_REQUIRED, WARNING, "optional_before_required",
         "An optional field listed before a required one",
         "Move it after the required fields, or make it required and nullable."),
    RULE(TEXT_ENDS_ITEM, WARNING, "text_ends_item", "List items that end in long free text",
         "Put a short required field last."),
    RULE(RETIRING_MODEL, WARNING, "retiring_model", "A model that is retired, or soon will be",
         "Move to a newer model, and test it with `tenon test`."),
};

static const char *const severity_names[] = {"off", "warning", "error", NULL};

const char *tenon_severity_name(tenon_severity severity)
{
    return severity_names[severity];
}

const tenon_lint_rule *tenon_lint_rule_at(size_t index)
{
    return index < TENON_LINT_RULE_COUNT ? &rules[index] : NULL;
}

static tenon_status read_severity(size_t *out, const char *rule, const tenon_json *value,
                                  tenon_error *err)
{
    /* Tools that know only YAML 1.1 rewrite `off` as false. */
    *out = TENON_SEVERITY_OFF;
    if (value->type == TENON_JSON_BOOLEAN && !tenon_json_is_true(value))
        return TENON_OK;
    return tenon_setting_choice(out, rule, severity_names, value, err);
}

static tenon_status check_map(const tenon_json *owner, const char *key, const tenon_source *source,
                              tenon_error *err)
{
    const tenon_json *map = tenon_json_get(owner, key);
    if (!map || map->type == TENON_JSON_NULL)
        return TENON_OK;
    if (map->type != TENON_JSON_OBJECT)
        return tenon_fail_at(err, TENON_ERR_CONTRACT, source, map->offset,
                             "\"%s\" maps rules to severities, as in {open_object: off}", key);
    const char *ids[TENON_LINT_RULE_COUNT + 1] = {0};
    for (size_t i = 0; i < TENON_LINT_RULE_COUNT; i++)
        ids[i] = rules[i].id;
    for (size_t i = 0; i < map->len; i++) {
        const tenon_json_member *member = &map->members[i];
        tenon_error cause;
        size_t index;
        tenon_status status =
            tenon_setting_choice(&index, key, ids, &member->key, NULL) == TENON_OK
                ? read_severity(&index, member->key.text, &member->value, &cause)
                : tenon_setting_unknown("lint rule", tenon_json_text(&member->key), ids, &cause);
        if (status != TENON_OK)
            return tenon_fail_at(err, TENON_ERR_CONTRACT, source, member->key.offset, "%s",
                                 cause.message);
    }
    return TENON_OK;
}

tenon_status tenon_lint_check_settings(const tenon_contract *contract, tenon_error *err)
{
    tenon_status status =
        contract->bare ? TENON_OK : check_map(contract->document, "lint", contract->source, err);
    for (size_t i = 0; i < contract->schema->node_count && status == TENON_OK; i++) {
        const tenon_schema_node *node = contract->schema->nodes[i];
        status = check_map(node->json, "x-tenon-lint", node->source, err);
    }
    return status;
}

tenon_severity tenon_lint_severity(const tenon_contract *contract, tenon_rule_id rule,
                                   tenon_lint_site site)
{
    const char *id = rules[rule].id;
    const tenon_json *value = NULL;
    const tenon_schema_node *const starts[] = {site.node, site.use, contract->schema->root};
    /* The nearest wins: the two subschemas themselves, then what they are written in. */
    for (size_t i = 0; i < 2 && !value; i++)
        if (starts[i])
            value = tenon_json_get(tenon_json_get(starts[i]->json, "x-tenon-lint"), id);
    for (size_t i = 0; i < TENON_COUNT(starts); i++)
        for (const tenon_schema_node *node = starts[i]; node && !value; node = node->parent)
            value = tenon_json_get(tenon_json_get(node->json, "x-tenon-lint"), id);
    if (!value && !contract->bare)
        value = tenon_json_get(tenon_json_get(contract->document, "lint"), id);
    size_t severity = site.only_warns ? TENON_SEVERITY_WARNING : rules[rule].severity;
    if (value)
        read_severity(&severity, id, value, NULL);
    return (tenon_severity)severity;
}
