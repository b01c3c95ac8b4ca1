/* The rules that hold whatever the provider: bounds, routing and optional fields. */
#include "lint/linter.h"

/* A pattern bounds the length if each alternative is anchored at both ends and has no open repeat.
 */
static bool pattern_bounds_length(tenon_str pattern)
{
    bool in_class = false;
    bool at_start = true; /* of an alternative */
    bool at_anchor = false;
    size_t depth = 0;
    for (size_t i = 0; i < pattern.len; i++) {
        char c = pattern.ptr[i];
        if (at_start && c != '^')
            return false;
        at_start = !in_class && depth == 0 && c == '|';
        if (at_start && !at_anchor)
            return false;
        at_anchor = !in_class && c == '$';
        if (c == '\\')
            i++;
        else if (in_class || c == '[')
            in_class = c != ']';
        else if (c == '*' || c == '+' || (c == '}' && pattern.ptr[i - 1] == ','))
            return false;
        else
            depth += (size_t)(c == '(') - (size_t)(c == ')');
    }
    return at_anchor;
}

bool tenon_lint_is_prose(const tenon_outline *outline)
{
    tenon_json values;
    for (size_t i = 0; i < outline->count; i++)
        if (outline->items[i].node->format || outline->items[i].node->pattern)
            return false;
    return !tenon_outline_values(&values, outline);
}

static bool is_bounded_text(const tenon_outline *outline)
{
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_node *node = outline->items[i].node;
        if (node->format || pattern_bounds_length(tenon_json_text(node->pattern)))
            return true;
    }
    return tenon_outline_length(outline).max != SIZE_MAX;
}

static bool looks_like_classification(tenon_linter *linter, const tenon_lint_value *value)
{
    static const char *const endings[] = {
        " category ", " categories ", " class ", " classification ", " decision ",
        " intent ",   " kind ",       " label ", " level ",          " outcome ",
        " priority ", " queue ",      " route ", " sentiment ",      " severity ",
        " status ",   " tier ",       " type ",  " urgency ",        " verdict "};
    static const char *const open_sets[] = {" mime type ", " content type ", " media type "};
    bool lists_choices = false;
    for (size_t i = 0; i < value->outline.count; i++) {
        const tenon_json *json = value->outline.items[i].node->json;
        tenon_str text = tenon_json_text(tenon_json_get(json, "description"));
        if (tenon_json_get(json, "x-tenon-routing"))
            return false;
        lists_choices |= tenon_str_starts_with(text, "One of") ||
                         tenon_str_find(text, TENON_STR("one of:")) != NULL;
    }
    tenon_str words = tenon_lint_words(linter->arena, tenon_json_text(value->name));
    for (size_t i = 0; i < TENON_COUNT(open_sets); i++)
        if (tenon_str_ends_with(words, open_sets[i]))
            return false;
    for (size_t i = 0; i < TENON_COUNT(endings); i++)
        if (tenon_str_ends_with(words, endings[i]))
            return true;
    return lists_choices;
}

static tenon_lint_site unbounded_site(const tenon_lint_value *value)
{
    tenon_lint_site site = value->site;
    site.only_warns = value->in_bounded_list;
    return site;
}

/* The digits of a Decimal are no more free text than those of a number. */
static bool is_decimal(const tenon_outline *outline)
{
    for (size_t i = 0; i < outline->count; i++)
        if (tenon_json_is_true(tenon_json_get(outline->items[i].node->json, "x-tenon-decimal")))
            return true;
    return false;
}

static void check_string(tenon_linter *linter, const tenon_lint_value *value)
{
    if (!is_bounded_text(&value->outline) && !is_decimal(&value->outline))
        tenon_lint_report(linter, TENON_LINT_UNBOUNDED_STRING, unbounded_site(value), NULL,
                          "free text has no maxLength");
    if (!value->routing && tenon_lint_is_prose(&value->outline) &&
        looks_like_classification(linter, value))
        tenon_lint_report(linter, TENON_LINT_CLASSIFICATION_WITHOUT_ENUM,
                          (tenon_lint_site){.node = value->site.use}, NULL,
                          "this looks like a classification, but any text passes");
}

static void check_array(tenon_linter *linter, const tenon_lint_value *value)
{
    const tenon_outline *outline = &value->outline;
    size_t most = tenon_outline_item_count(outline).max;
    size_t prefix = tenon_outline_prefix_length(outline);
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_node *rest = outline->items[i].node->unevaluated_items;
        if (rest && rest->types == 0 &&
            tenon_outline_item(&linter->prover, outline, prefix).count == 0)
            return;
    }
    if (most == SIZE_MAX)
        tenon_lint_report(linter, TENON_LINT_UNBOUNDED_ARRAY, unbounded_site(value), NULL,
                          "the array has no maxItems");
    if (most > prefix && tenon_outline_item(&linter->prover, outline, prefix).count == 0)
        tenon_lint_report(linter, TENON_LINT_UNTYPED_VALUE, value->site, NULL,
                          "the array has no \"items\", so an item of any kind and size passes");
}

static void check_object(tenon_linter *linter, const tenon_lint_value *value)
{
    tenon_prover *prover = &linter->prover;
    tenon_outline rest = tenon_outline_undeclared(prover, &value->outline, NULL);
    tenon_outline names = tenon_outline_names(prover, &value->outline);
    tenon_json listed;
    size_t most = tenon_outline_property_count(prover, &value->outline).max;
    bool is_map = rest.count > 0 && !tenon_schema_asserts_nothing(rest.items[0].node);
    if (most == 0 || tenon_prove_empty(prover, rest) || tenon_outline_values(&listed, &names) ||
        (is_map && most != SIZE_MAX))
        return;
    tenon_lint_report(linter, TENON_LINT_OPEN_OBJECT, value->site, NULL,
                      is_map ? "the map admits any number of arbitrary keys"
                             : "the object admits arbitrary properties");
}

void tenon_lint_check_value(tenon_linter *linter, const tenon_lint_value *value, unsigned kind)
{
    /* For a list, the routing rule is checked on its items instead. */
    if (value->routing &&
        kind & ~(unsigned)(TENON_TYPE_NULL | TENON_TYPE_BOOLEAN | TENON_TYPE_ARRAY))
        tenon_lint_report(linter, TENON_LINT_ROUTING_WITHOUT_ENUM,
                          (tenon_lint_site){.node = value->routing}, NULL,
                          "x-tenon-routing marks this field, but no enum lists its values");
    if (kind == TENON_TYPE_STRING)
        check_string(linter, value);
    else if (kind == TENON_TYPE_ARRAY)
        check_array(linter, value);
    else if (kind == TENON_TYPE_OBJECT)
        check_object(linter, value);
}

/* How many values other than null the outline lists, over all its branches; else SIZE_MAX. */
static size_t count_choices(tenon_prover *prover, const tenon_outline *outline, size_t depth)
{
    tenon_json values;
    if (!(outline->types & ~(unsigned)TENON_TYPE_NULL))
        return 0;
    if (tenon_outline_values(&values, outline))
        return values.len;
    const tenon_schema_list *branches = tenon_outline_union(outline);
    if (!branches || depth == 0 || tenon_outline_splits_too_far(outline))
        return SIZE_MAX;
    size_t total = 0;
    for (size_t i = 0; i < branches->count; i++) {
        tenon_outline branch = tenon_outline_take(prover, outline, i);
        size_t count = count_choices(prover, &branch, depth - 1);
        if (count == SIZE_MAX)
            return SIZE_MAX;
        total += count;
    }
    return total;
}

static bool may_be_number(tenon_prover *prover, const tenon_outline *outline, size_t depth)
{
    const tenon_schema_list *branches = tenon_outline_union(outline);
    if (!(outline->types & TENON_TYPE_NUMBER))
        return false;
    if (!branches || depth == 0 || tenon_outline_splits_too_far(outline))
        return outline->types != TENON_TYPE_ANY;
    for (size_t i = 0; i < branches->count; i++) {
        tenon_outline branch = tenon_outline_take(prover, outline, i);
        if (may_be_number(prover, &branch, depth - 1))
            return true;
    }
    return false;
}

void tenon_lint_check_field(tenon_linter *linter, const tenon_outline *object,
                            const tenon_schema_entry *entry, const tenon_outline *field)
{
    const tenon_contract *contract = linter->contract;
    tenon_lint_site site = {.node = entry->schema};
    if (tenon_outline_requires(&linter->prover, object, tenon_json_text(entry->key)))
        return;
    bool reads_default = tenon_json_get(entry->schema->json, "x-tenon-default");
    for (size_t i = 0;
         !reads_default && i < contract->rule_count && tenon_prover_spend(&linter->prover, 1);
         i++) {
        if (tenon_expression_reads(contract->rules[i].check, entry)) {
            tenon_lint_report(linter, TENON_LINT_AMBIGUOUS_OPTIONAL, site, NULL,
                              "the rule \"%s\" reads this field, which may be absent",
                              contract->rules[i].name);
            return;
        }
    }
    size_t choices = count_choices(&linter->prover, field, 4);
    if (choices > 1 && choices != SIZE_MAX)
        tenon_lint_report(linter, TENON_LINT_AMBIGUOUS_OPTIONAL, site, NULL,
                          "this choice may be absent, which a consumer can take for an answer");
    else if (choices == SIZE_MAX && may_be_number(&linter->prover, field, 4))
        tenon_lint_report(linter, TENON_LINT_AMBIGUOUS_OPTIONAL, site, NULL,
                          "this number may be absent, which a consumer can take for zero");
}

/* `nullable` adds null only to the `type` beside it. Any other keyword may still refuse null. */
void tenon_lint_check_nullable(tenon_linter *linter, const tenon_schema_node *node)
{
    const tenon_json null = tenon_json_null();
    if (tenon_json_is_true(tenon_json_get(node->json, "nullable")) &&
        tenon_prover_spend(&linter->prover, 1) &&
        tenon_schema_validate(NULL, linter->arena, linter->contract->schema, node, &null) ==
            TENON_VERDICT_INVALID)
        tenon_lint_report(
            linter, TENON_LINT_INEFFECTIVE_NULLABLE,
            (tenon_lint_site){.node = node, .keyword = "nullable"}, NULL,
            "null is still refused, because nullable changes only the type beside it");
}
