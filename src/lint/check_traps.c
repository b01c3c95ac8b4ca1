/* Schemas that a provider accepts and then handles badly. The catalog says who has which trap. */
#include <stdlib.h>
#include <strings.h>

#include "compile/compile.h"
#include "lint/linter.h"
#include "json/writer.h"

/* From this maxLength on, text counts as long. */
#define LONG_TEXT 200

static bool has_trap(const tenon_lint_target *target, tenon_rule_id rule)
{
    const tenon_compiled *compiled = target->compiled;
    bool applies =
        compiled && (rule == TENON_LINT_REASONING_FIELD ||
                     (rule == TENON_LINT_ROUNDED_NUMBER ? compiled->mode == TENON_MODE_TOOL
                                                        : compiled->strict));
    for (size_t i = 0; applies && i < tenon_json_count(target->model->traps); i++)
        if (tenon_json_is_text(&target->model->traps->items[i], tenon_lint_rule_at(rule)->id))
            return true;
    return false;
}

static void report(tenon_linter *linter, tenon_rule_id rule, tenon_lint_site site,
                   const char *message)
{
    for (size_t i = 0; i < linter->target_count; i++)
        if (has_trap(&linter->targets[i], rule))
            tenon_lint_report(linter, rule, site, &linter->targets[i], "%s", message);
}

static bool mentions(tenon_linter *linter, const tenon_json *text, bool is_name)
{
    static const char *const phrases[] = {" chain of thought ",       " thought process ",
                                          " your reasoning ",         " your thinking ",
                                          " step by step reasoning ", " think step by step "};
    static const char *const names[] = {" reasoning ", " thinking ", " thoughts ", " scratchpad "};
    tenon_str words = tenon_lint_words(linter->arena, tenon_json_text(text));
    for (size_t i = 0; i < TENON_COUNT(phrases); i++)
        if (tenon_str_find(words, tenon_str_of(phrases[i])))
            return true;
    for (size_t i = 0; is_name && i < TENON_COUNT(names); i++)
        if (tenon_str_find(words, tenon_str_of(names[i])))
            return true;
    return false;
}

static void check_reasoning(tenon_linter *linter, const tenon_lint_value *value)
{
    bool asks = mentions(linter, value->name, true);
    for (size_t i = 0; i < value->outline.count && !asks; i++)
        asks = mentions(linter, tenon_json_get(value->outline.items[i].node->json, "description"),
                        false);
    if (asks)
        report(linter, TENON_LINT_REASONING_FIELD, (tenon_lint_site){.node = value->site.use},
               "asking for the model's own reasoning can draw a refusal");
}

static int compare_caseless(const void *first, const void *second)
{
    const tenon_json *a = first;
    const tenon_json *b = second;
    int order = strcasecmp(a->text, b->text);
    return order != 0 ? order : strcmp(a->text, b->text);
}

static void check_enum_case(tenon_linter *linter, const tenon_lint_value *value,
                            const tenon_json *values)
{
    tenon_json texts = tenon_json_array();
    for (size_t i = 0; i < values->len && tenon_prover_spend(&linter->prover, 4); i++)
        if (values->items[i].type == TENON_JSON_STRING)
            tenon_json_append(linter->arena, &texts, values->items[i]);
    if (texts.len > 1)
        qsort(texts.items, texts.len, sizeof *texts.items, compare_caseless);
    for (size_t i = 1; i < texts.len; i++) {
        const tenon_json *a = &texts.items[i - 1];
        const tenon_json *b = &texts.items[i];
        if (strcasecmp(a->text, b->text) != 0 || strcmp(a->text, b->text) == 0)
            continue;
        report(linter, TENON_LINT_ENUM_CASE, value->site,
               tenon_arena_printf(linter->arena,
                                  "the provider may change letter case, and so turn %s into %s",
                                  tenon_json_excerpt(linter->arena, a, 60),
                                  tenon_json_excerpt(linter->arena, b, 60)));
        return;
    }
}

static void check_order(tenon_linter *linter, const tenon_lint_value *value)
{
    tenon_prover *prover = &linter->prover;
    const tenon_outline *outline = &value->outline;
    const tenon_schema_entry *optional = NULL;
    const tenon_schema_entry *skippable = NULL;
    const tenon_schema_entry *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_entries *fields = &outline->items[i].node->properties;
        for (size_t k = 0; k < fields->count; k++) {
            tenon_str name = tenon_json_text(fields->items[k].key);
            if (tenon_outline_declares(outline, name) != &fields->items[k])
                continue;
            last = &fields->items[k];
            count++;
            if (tenon_outline_requires(prover, outline, name))
                skippable = optional;
            else if (!optional)
                optional = last;
        }
    }
    if (skippable)
        report(linter, TENON_LINT_OPTIONAL_BEFORE_REQUIRED,
               (tenon_lint_site){.node = skippable->schema},
               "an optional field before a required one may be skipped, or written after it");
    if (!value->is_item || count < 2)
        return;
    tenon_outline end = tenon_outline_property(prover, outline, tenon_json_text(last->key));
    if ((end.types & ~(unsigned)TENON_TYPE_NULL) == TENON_TYPE_STRING &&
        tenon_lint_is_prose(&end) && tenon_outline_length(&end).max >= LONG_TEXT)
        report(linter, TENON_LINT_TEXT_ENDS_ITEM, (tenon_lint_site){.node = last->schema},
               "the list may stop after one item, since each ends in long free text");
}

void tenon_lint_check_traps(tenon_linter *linter, const tenon_lint_value *value, unsigned kind)
{
    tenon_json values;
    if (tenon_outline_values(&values, &value->outline)) {
        if (kind == TENON_TYPE_STRING)
            check_enum_case(linter, value, &values);
    } else if (kind == TENON_TYPE_STRING) {
        check_reasoning(linter, value);
    } else if (kind == TENON_TYPE_OBJECT) {
        check_order(linter, value);
    } else if (kind == TENON_TYPE_NUMBER) {
        report(linter, TENON_LINT_ROUNDED_NUMBER, value->site,
               "tool arguments pass through doubles, so a number of over 15 digits may change");
    }
}
