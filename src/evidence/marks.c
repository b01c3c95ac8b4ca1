/* Which fields a schema marks, and what a model is told about them. */
#include "evidence/evidence.h"

enum {
    MOST_FIELDS_NAMED = 40
};

const tenon_json *tenon_evidence_mark(const tenon_schema_node *node)
{
    return tenon_json_get(node->json, "x-tenon-evidence");
}

static bool has_any(const bool *marked, tenon_schema_list list)
{
    for (size_t i = 0; i < list.count; i++)
        if (marked[list.items[i]->index])
            return true;
    return false;
}

/* Whether it leads to a marked subschema with no property's name on the way. */
static bool leads_to_mark(const bool *marked, const tenon_schema_node *node)
{
    const tenon_schema_node *next[] = {node->ref,  node->dynamic_ref, node->items,
                                       node->then, node->otherwise,   node->additional_properties};
    for (size_t i = 0; i < TENON_COUNT(next); i++)
        if (next[i] && marked[next[i]->index])
            return true;
    return has_any(marked, node->all_of) || has_any(marked, node->any_of) ||
           has_any(marked, node->one_of) || has_any(marked, node->prefix_items);
}

/* The sentence only helps the model, so a few passes are enough. */
static void spread_marks(bool *marked, const tenon_schema *schema)
{
    for (size_t pass = 0; pass < 8; pass++) {
        for (size_t i = 0; i < schema->node_count; i++) {
            const tenon_json *mark = tenon_evidence_mark(schema->nodes[i]);
            marked[i] = mark ? tenon_json_is_true(mark) : leads_to_mark(marked, schema->nodes[i]);
        }
    }
}

static const char *instruction_for(tenon_arena *arena, const tenon_schema *schema)
{
    bool *marked = tenon_arena_array(arena, schema->node_count, sizeof *marked);
    if (!marked)
        return "";
    spread_marks(marked, schema);
    tenon_json names = tenon_json_object();
    for (size_t i = 0; i < schema->node_count; i++) {
        const tenon_schema_entries *properties = &schema->nodes[i]->properties;
        for (size_t p = 0; p < properties->count && names.len < MOST_FIELDS_NAMED; p++)
            if (marked[properties->items[p].schema->index])
                tenon_json_set(arena, &names, properties->items[p].key->text, tenon_json_null());
    }
    if (marked[schema->root->index] || names.len == 0)
        return "Copy values exactly as the input has them.";
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_puts(&text, "Copy these fields exactly as the input has them: ");
    for (size_t i = 0; i < names.len; i++)
        tenon_buf_printf(&text, "%s%s", names.members[i].key.text, i + 1 < names.len ? ", " : ".");
    return tenon_buf_finish(&text, arena).ptr;
}

tenon_status tenon_evidence_read_marks(const tenon_evidence_marks **out, tenon_arena *arena,
                                       const tenon_schema *schema, tenon_error *err)
{
    const tenon_schema_node *first = NULL;
    *out = NULL;
    for (size_t i = 0; i < schema->node_count; i++) {
        const tenon_schema_node *node = schema->nodes[i];
        const tenon_json *mark = tenon_evidence_mark(node);
        if (mark && mark->type != TENON_JSON_BOOLEAN)
            return tenon_fail_at(err, TENON_ERR_CONTRACT, node->source, mark->offset,
                                 "x-tenon-evidence must be true or false");
        if (!first && tenon_json_is_true(mark))
            first = node;
    }
    if (!first)
        return TENON_OK;
    tenon_evidence_marks *marks = tenon_arena_alloc(arena, sizeof *marks);
    if (!marks)
        return tenon_fail_nomem(err);
    *marks = (tenon_evidence_marks){schema, first, instruction_for(arena, schema)};
    *out = marks;
    return tenon_arena_check(arena, err);
}
