#include "schema/merge.h"

#include "json/number.h"

/* `sign` is 1 for a lower bound and -1 for an upper one. */
static void narrow(tenon_bound *bound, const tenon_json *value, bool exclusive, int sign)
{
    if (!value)
        return;
    int order = bound->value ? sign * tenon_number_compare(tenon_json_text(value),
                                                           tenon_json_text(bound->value))
                             : 1;
    if (order > 0 || (order == 0 && exclusive))
        *bound = (tenon_bound){value, exclusive};
}

void tenon_bound_narrow_lower(tenon_bound *lower, const tenon_schema_node *node)
{
    narrow(lower, node->minimum, false, 1);
    narrow(lower, node->exclusive_minimum, true, 1);
}

void tenon_bound_narrow_upper(tenon_bound *upper, const tenon_schema_node *node)
{
    narrow(upper, node->maximum, false, -1);
    narrow(upper, node->exclusive_maximum, true, -1);
}
