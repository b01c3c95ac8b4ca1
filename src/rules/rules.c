#include "rules/rules.h"

#include "base/ascii.h"
#include "rules/arithmetic.h"
#include "rules/evaluate.h"

enum {
    QUOTED_TERM = 120,
    LONGEST_ESCAPE = 8, /* or block header, between two bytes of a rule in its file */
};

const char *tenon_term_quote(tenon_arena *arena, const tenon_term *term)
{
    tenon_str text = tenon_str_clip(term->text, QUOTED_TERM);
    char line[QUOTED_TERM];
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        bool space = (unsigned char)text.ptr[i] <= ' ' || text.ptr[i] == '\x7F';
        if (!space || (len > 0 && line[len - 1] != ' '))
            line[len++] = (char)(space ? ' ' : text.ptr[i]);
    }
    return tenon_arena_printf(arena, "%.*s%s", (int)len, line,
                              text.len < term->text.len ? "..." : "");
}

/* Where byte `index` of a rule is in its file, which holds the same bytes between quotes, escapes
 * and indentation. If they cannot be matched up, it is the rule's start. */
static size_t offset_in_source(const tenon_json *text, size_t index, const tenon_source *source)
{
    size_t next = text->offset;
    for (size_t i = 0; source && i <= index && i < text->len; i++) {
        if (tenon_ascii_is_space(text->text[i]))
            continue;
        size_t skipped = 0;
        while (next < source->text.len && source->text.ptr[next] != text->text[i] &&
               skipped <= LONGEST_ESCAPE)
            skipped += !tenon_ascii_is_space(source->text.ptr[next++]);
        if (next >= source->text.len || skipped > LONGEST_ESCAPE)
            break;
        if (i == index)
            return next;
        next++;
    }
    return text->offset;
}

tenon_status tenon_expression_compile(const tenon_expression **out, tenon_arena *arena,
                                      const tenon_json *text, const tenon_source *source,
                                      const tenon_schema *schema, tenon_error *err)
{
    *out = NULL;
    if (text->type != TENON_JSON_STRING)
        return tenon_fail_at(err, TENON_ERR_CONTRACT, source, text->offset,
                             "an expression must be a string: put quotes around it");
    tenon_expression *expression = tenon_arena_zalloc(arena, sizeof *expression);
    tenon_str copy = tenon_arena_copy(arena, tenon_json_text(text));
    if (!expression || arena->failed)
        return tenon_fail_nomem(err);
    tenon_error fault;
    tenon_status status = tenon_term_parse(&expression->root, arena, copy, &fault);
    if (status == TENON_OK && schema)
        status = tenon_term_check_fields(&expression->reads, arena, expression->root, copy.ptr,
                                         schema, &fault);
    if (status == TENON_ERR_NOMEM)
        return tenon_fail_nomem(err);
    if (status != TENON_OK)
        return tenon_fail_at(err, TENON_ERR_CONTRACT, source,
                             offset_in_source(text, fault.offset, source), "%s", fault.message);
    *out = expression;
    return TENON_OK;
}

bool tenon_expression_uses_context(const tenon_expression *expression)
{
    return expression->root->secret;
}

bool tenon_expression_uses_input(const tenon_expression *expression)
{
    return expression->root->reads_input;
}

bool tenon_expression_reads(const tenon_expression *expression, const tenon_schema_entry *property)
{
    for (size_t i = 0; i < expression->reads.count; i++) {
        if (expression->reads.items[i] == property)
            return true;
    }
    return false;
}

static void report_halt(tenon_notes *errors, tenon_arena *arena, const tenon_rule *rule,
                        tenon_rule_halt halt)
{
    if (halt == TENON_RULE_HALT_DIGITS)
        tenon_notes_add(errors, arena, "limit_exceeded", TENON_STR(""),
                        "rule %s needs a number past the limit of exact arithmetic, %d digits",
                        rule->name, TENON_ARITHMETIC_DIGITS);
    else
        tenon_notes_add(errors, arena, "limit_exceeded", TENON_STR(""),
                        "rule %s takes too many steps to check (limits.steps)", rule->name);
}

static void report_failure(tenon_notes *errors, tenon_arena *arena, const tenon_rule *rule,
                           tenon_rule_evaluation *e, bool evaluated)
{
    tenon_buf facts = TENON_BUF_INIT;
    tenon_buf path = TENON_BUF_INIT;
    const tenon_rule_fault *fault = &e->fault;
    if (evaluated)
        tenon_term_explain(&facts, &path, e, rule->check->root);
    else
        tenon_buf_printf(&facts, "it cannot be evaluated: %s %s%s%s",
                         tenon_term_quote(&e->scratch, fault->term), fault->problem,
                         fault->wanted ? ", not " : "", fault->wanted ? fault->wanted : "");
    tenon_str demand = tenon_str_trim(tenon_str_of(rule->message));
    if (demand.len == 0)
        demand = tenon_str_of(tenon_term_quote(&e->scratch, rule->check->root));
    tenon_str detail = tenon_buf_finish(&facts, &e->scratch);
    tenon_notes_add(errors, arena, "semantic_rule_failed", tenon_buf_finish(&path, &e->scratch),
                    "rule %s failed: %.*s%s%s%s", rule->name, TENON_STR_ARG(demand),
                    detail.len > 0 ? " (" : "", detail.ptr, detail.len > 0 ? ")" : "");
}

tenon_verdict tenon_rule_check(tenon_notes *errors, size_t *steps, tenon_arena *arena,
                               const tenon_rule *rule, const tenon_json *output,
                               const tenon_json *context, tenon_str input)
{
    tenon_json variables[TENON_TERM_DEPTH];
    tenon_rule_evaluation e = {.steps = *steps,
                               .output = output,
                               .context = context,
                               .input = input,
                               .variables = variables};
    const tenon_term *root = rule->check->root;
    tenon_json value;
    bool evaluated = tenon_evaluate(&value, &e, root) &&
                     (value.type == TENON_JSON_BOOLEAN ||
                      tenon_evaluation_mistyped(&e, root, &value, "true or false"));
    size_t spent = *steps - e.steps;
    *steps = e.steps;

    tenon_rule_halt halt = e.halt;
    tenon_verdict verdict = evaluated && value.len ? TENON_VERDICT_VALID : TENON_VERDICT_INVALID;
    if (halt) {
        verdict = TENON_VERDICT_LIMIT;
        if (errors)
            report_halt(errors, arena, rule, halt);
    } else if (errors && verdict == TENON_VERDICT_INVALID) {
        /* Explaining evaluates parts again. It has its own budget, so it cannot change a verdict.
         */
        e.steps = spent < e.steps / 4 ? spent * 4 + 100 : e.steps;
        report_failure(errors, arena, rule, &e, evaluated);
    }
    arena->failed |= e.scratch.failed || halt == TENON_RULE_HALT_NOMEM;
    tenon_arena_release(&e.scratch);
    return arena->failed ? TENON_VERDICT_LIMIT : verdict;
}
