/* The evaluator's recursion: one value against one node. */
#include "schema/explain.h"

/* The most nodes that may be evaluated inside one another. This allows eight for each level of a
 * value that is nested 512 deep, and keeps the stack under 2 MiB. */
#define DEEPEST 4200

bool tenon_check_own(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                     tenon_evaluated *evaluated)
{
    /* After a wrong type or value, the other keywords have nothing useful to add. */
    if (node->plan.refuses >> value->type & 1)
        return tenon_explain_type(run, node->types, value);
    if (node->plan.has_values && !tenon_check_values(run, node, value))
        return false;
    switch (value->type) {
    case TENON_JSON_NUMBER:
        return tenon_check_number(run, node, value);
    case TENON_JSON_STRING:
        return tenon_check_string(run, node, value);
    case TENON_JSON_ARRAY:
        return tenon_check_array(run, node, value, evaluated);
    case TENON_JSON_OBJECT:
        return tenon_check_object(run, node, value, evaluated);
    default:
        return true;
    }
}

bool tenon_check_target(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                        tenon_evaluated *evaluated)
{
    if (!tenon_eval_spend(run, 1))
        return false;
    if (node->plan.fast_path.accepts >> value->type & 1)
        return true;
    if (run->depth == DEEPEST)
        return tenon_eval_halt(run, TENON_HALT_DEPTH);
    run->depth++;
    bool valid = node->plan.has_applicators ? tenon_check_applicators(run, node, value, evaluated)
                                            : tenon_check_own(run, node, value, evaluated);
    run->depth--;
    return valid;
}

bool tenon_check_quietly(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                         tenon_evaluated *evaluated)
{
    tenon_notes *errors = run->errors;
    run->errors = NULL;
    bool valid = tenon_check_node(run, node, value, evaluated);
    if (run->halt == TENON_HALT_NONE)
        run->errors = errors;
    return valid;
}

bool tenon_check_child(tenon_eval *run, const tenon_schema_node *owner,
                       const tenon_schema_node *node, const tenon_json *container, size_t index)
{
    const tenon_json *child = container->type == TENON_JSON_ARRAY
                                  ? &container->items[index]
                                  : &container->members[index].value;
    if (!run->errors)
        return tenon_check_node(run, node, child, NULL);
    tenon_eval_location location = {run->location, container, index};
    run->location = &location;
    bool valid = node->plan.target->types == 0 ? tenon_explain_unexpected(run, owner)
                                               : tenon_check_node(run, node, child, NULL);
    run->location = location.up;
    return valid;
}
