/* Why a rule is false: the values behind the conditions that decided it. */
#include "rules/evaluate.h"
#include "json/number.h"
#include "json/pointer.h"
#include "json/writer.h"

enum {
    MOST_FACTS = 4,
    QUOTED_VALUE = 80,
};

typedef struct explanation {
    tenon_rule_evaluation *e;
    tenon_buf *facts;
    tenon_buf *path;
    const tenon_term *shown[MOST_FACTS];
    size_t count;
    const char *places[TENON_TERM_DEPTH]; /* each variable's JSON Pointer, or NULL */
} explanation;

static void add_fact(explanation *x, const tenon_term *term)
{
    for (size_t i = 0; i < x->count; i++) {
        if (tenon_str_equal(x->shown[i]->text, term->text))
            return;
    }
    tenon_json value;
    if (term->secret || term->constant || (term->reads_input && term->op != TENON_OP_SIZE) ||
        x->count == MOST_FACTS || !tenon_evaluate(&value, x->e, term))
        return;
    tenon_buf_printf(x->facts, "%s%s is %s", x->count > 0 ? "; " : "",
                     tenon_term_quote(&x->e->scratch, term),
                     tenon_json_excerpt(&x->e->scratch, &value, QUOTED_VALUE));
    x->shown[x->count++] = term;
}

static bool is(explanation *x, const tenon_term *term, bool wanted)
{
    tenon_json value;
    return tenon_evaluate(&value, x->e, term) && value.type == TENON_JSON_BOOLEAN &&
           (value.len != 0) == wanted;
}

/* Append the JSON Pointer of the part of the output that `term` names, if it names one. */
static bool locate(tenon_buf *out, explanation *x, const tenon_term *term)
{
    if (term->op == TENON_OP_VARIABLE && x->places[term->slot]) {
        tenon_buf_puts(out, x->places[term->slot]);
        return true;
    }
    tenon_json key;
    if (term->op != TENON_OP_INDEX || term->secret || !locate(out, x, term->operands.items[0]) ||
        !tenon_evaluate(&key, x->e, term->operands.items[1]))
        return term->op == TENON_OP_OUTPUT;
    int64_t index = 0;
    if (tenon_json_to_int64(&index, &key))
        tenon_json_pointer_add_index(out, (size_t)index);
    else
        tenon_json_pointer_add_key(out, tenon_json_text(&key));
    return true;
}

static void note_place(explanation *x, const tenon_term *term, const tenon_json *range,
                       size_t index)
{
    tenon_buf place = TENON_BUF_INIT;
    bool found = locate(&place, x, term->operands.items[0]);
    if (range->type == TENON_JSON_ARRAY)
        tenon_json_pointer_add_index(&place, index);
    else
        tenon_json_pointer_add_key(&place, tenon_json_text(&range->members[index].key));
    tenon_str pointer = tenon_buf_finish(&place, &x->e->scratch);
    x->places[term->slot] = found ? pointer.ptr : NULL;
    if (found) {
        tenon_buf_truncate(x->path, 0);
        tenon_buf_add(x->path, pointer);
    }
}

static void explain(explanation *x, const tenon_term *term, bool value);

/* The first item that decided an `all` or an `exists`. */
static void explain_item(explanation *x, const tenon_term *term, bool value)
{
    tenon_json range;
    if (!tenon_evaluate(&range, x->e, term->operands.items[0]))
        return;
    for (size_t i = 0; i < range.len && !x->e->halt; i++) {
        x->e->variables[term->slot] = tenon_range_at(&range, i);
        if (is(x, term->operands.items[1], value)) {
            note_place(x, term, &range, i);
            explain(x, term->operands.items[1], value);
            return;
        }
    }
}

/* `term` is known to have `value`. */
static void explain(explanation *x, const tenon_term *term, bool value)
{
    tenon_term *const *operands = term->operands.items;
    tenon_op op = term->op;
    if (x->e->halt)
        return;
    if (op == TENON_OP_NOT) {
        explain(x, operands[0], !value);
    } else if (op == TENON_OP_AND || op == TENON_OP_OR) {
        for (size_t i = 0; i < term->operands.count; i++) {
            if (is(x, operands[i], value))
                explain(x, operands[i], value);
        }
    } else if (op == TENON_OP_CHOICE) {
        bool first = is(x, operands[0], true);
        explain(x, operands[0], first);
        explain(x, operands[first ? 1 : 2], value);
    } else if (op == (value ? TENON_OP_EXISTS : TENON_OP_ALL)) {
        explain_item(x, term, value);
    } else if (tenon_op_is_test(op)) {
        add_fact(x, operands[0]);
        add_fact(x, operands[1]);
    } else {
        add_fact(x, term);
    }
}

void tenon_term_explain(tenon_buf *facts, tenon_buf *path, tenon_rule_evaluation *e,
                        const tenon_term *term)
{
    explain(&(explanation){.e = e, .facts = facts, .path = path}, term, false);
}
