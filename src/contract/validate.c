#include "contract/contract.h"

static tenon_notes *notes_for(tenon_validation *validation, const tenon_rule *rule)
{
    if (!rule->advisory)
        return &validation->errors;
    return rule->repairable ? &validation->advice : &validation->silent_advice;
}

static void check_evidence(tenon_validation *out, tenon_arena *arena,
                           const tenon_contract *contract, const tenon_json *value,
                           const tenon_input *input)
{
    tenon_evidence found = tenon_evidence_find(arena, contract->evidence, value, input);
    out->evidence = found.places;
    if (input->by_person || !input->text.ptr) {
        tenon_notes_merge(&out->silent_advice, arena, &found.errors);
        return;
    }
    out->verdict = found.verdict;
    out->errors = found.errors;
    /* Neither a repair nor another model would bring a text to search. */
    out->sensitive = found.no_text;
}

void tenon_contract_validate(tenon_validation *out, tenon_arena *arena,
                             const tenon_contract *contract, const tenon_json *value,
                             const tenon_json *context, const tenon_input *input)
{
    if (contract->output == TENON_OUTPUT_TEXT && value->type != TENON_JSON_STRING) {
        tenon_contract_validate_calls(out, arena, contract, value, context, input);
        return;
    }
    const tenon_schema *schema = contract->schema;
    size_t steps = schema->limits.steps;
    *out = (tenon_validation){0};
    out->verdict =
        tenon_schema_validate_within(&out->errors, &steps, arena, schema, schema->root, value);
    out->schema_passed = out->verdict == TENON_VERDICT_VALID;
    if (out->schema_passed && contract->evidence && input)
        check_evidence(out, arena, contract, value, input);
    if (out->verdict == TENON_VERDICT_LIMIT)
        return;

    for (size_t i = 0; out->schema_passed && i < contract->rule_count; i++) {
        const tenon_rule *rule = &contract->rules[i];
        tenon_notes failure = {0};
        if (!input && tenon_expression_uses_input(rule->check))
            continue;
        tenon_verdict verdict = tenon_rule_check(&failure, &steps, arena, rule, value, context,
                                                 input ? input->text : (tenon_str){0});
        if (verdict == TENON_VERDICT_VALID)
            continue;
        if (verdict == TENON_VERDICT_LIMIT) {
            *out = (tenon_validation){.verdict = verdict,
                                      .errors = failure,
                                      .schema_passed = true,
                                      .sensitive = out->sensitive};
            return;
        }
        tenon_notes *notes = notes_for(out, rule);
        if (notes->count < schema->limits.errors)
            tenon_notes_merge(notes, arena, &failure);
        if (!rule->advisory) {
            out->verdict = TENON_VERDICT_INVALID;
            out->sensitive |= !rule->repairable;
            out->next_model |= rule->next_model;
        }
    }
}
