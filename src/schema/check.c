/* The evaluator's recursion: one value against one node. */
#include "schema/explain.h"

/* Nodes being evaluated at once. A value nested 512 deep may pass through eight at each level, and
 * the stack stays under 2 MiB. */
#define DEEPEST 4200

bool tenon_check_own(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                     tenon_marks *marks)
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
        return tenon_check_array(run, node, value, marks);
    case TENON_JSON_OBJECT:
        return tenon_check_object(run, node, value, marks);
    default:
        return true;
    }
}

bool tenon_check_target(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                        tenon_marks *marks)
{
    if (!tenon_eval_spend(run, 1))
        return false;
    if (node->plan.gist.accepts >> value->type & 1)
        return true;
    if (run->depth == DEEPEST)
        return tenon_eval_halt(run, TENON_HALT_DEPTH);
    run->depth++;
    bool valid = node->plan.has_applicators ? tenon_check_applicators(run, node, value, marks)
                                            : tenon_check_own(run, node, value, marks);
    run->depth--;
    return valid;
}

bool tenon_check_quietly(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                         tenon_marks *marks)
{
    tenon_notes *errors = run->errors;
    run->errors = NULL;
    bool valid = tenon_check_node(run, node, value, marks);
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
    tenon_trail trail = {run->trail, container, index};
    run->trail = &trail;
    bool valid = node->plan.target->types == 0 ? tenon_explain_unexpected(run, owner)
                                               : tenon_check_node(run, node, child, NULL);
    run->trail = trail.up;
    return valid;
}
