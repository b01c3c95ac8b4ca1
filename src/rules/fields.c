/* The load-time check of the fields that a rule reads. It follows each term to the subschemas that
 * may describe its value, and says nothing where the schema does not. */
#include "rules/term.h"
#include "schema/default.h"
#include "schema/pattern.h"
#include "json/writer.h"

enum {
    MOST_STEPS = 2000000,
    DEEPEST_SUMMARY = 200,
    LISTED_FIELDS = 12,
};

typedef struct node_set {
    const tenon_schema_node **items;
    size_t count;
    size_t capacity;
} node_set;

/* The subschemas that may describe a value. With none, nothing is known of it. */
typedef struct shape {
    node_set nodes;
    size_t lists; /* that `map` and `filter` have put around what the nodes describe */
} shape;

/* What a node says together with those that apply to the same value. */
typedef struct summary {
    unsigned types;
    bool lists_fields; /* any object that it admits has its fields named */
    bool known;
} summary;

typedef struct checker {
    tenon_arena *arena;
    tenon_arena scratch;
    const tenon_schema *schema;
    const char *start;
    tenon_rule_fields *reads;
    summary *summaries;
    size_t *visits; /* for each node, the last `visit` that reached it */
    size_t visit;
    size_t steps;
    shape variables[TENON_TERM_DEPTH];
    tenon_status status;
    tenon_error *err;
} checker;

static bool is_false(const tenon_schema_node *node)
{
    return node && node->types == 0;
}

static summary summarise(checker *c, const tenon_schema_node *node, size_t depth);

static void narrow(summary *whole, summary part)
{
    whole->types &= part.types;
    whole->lists_fields |= part.lists_fields;
}

static summary summarise_union(checker *c, tenon_schema_list branches, size_t depth)
{
    summary either = {.lists_fields = true};
    for (size_t i = 0; i < branches.count; i++) {
        summary branch = summarise(c, branches.items[i], depth);
        either.types |= branch.types;
        either.lists_fields &= branch.lists_fields || !(branch.types & TENON_TYPE_OBJECT);
    }
    return branches.count > 0 ? either : (summary){.types = TENON_TYPE_ANY};
}

static summary summarise(checker *c, const tenon_schema_node *node, size_t depth)
{
    if (!node || depth == DEEPEST_SUMMARY)
        return (summary){.types = TENON_TYPE_ANY};
    summary *whole = &c->summaries[node->index];
    if (whole->known)
        return *whole;
    *whole = (summary){
        .types = node->types,
        .lists_fields = node->properties.count > 0 || is_false(node->additional_properties) ||
                        is_false(node->unevaluated_properties),
        .known = true,
    };
    narrow(whole, summarise(c, node->ref, depth + 1));
    for (size_t i = 0; i < node->all_of.count; i++)
        narrow(whole, summarise(c, node->all_of.items[i], depth + 1));
    narrow(whole, summarise_union(c, node->any_of, depth + 1));
    narrow(whole, summarise_union(c, node->one_of, depth + 1));
    return *whole;
}

static void add(checker *c, node_set *set, const tenon_schema_node *node)
{
    if (!node || is_false(node))
        return;
    if (c->steps == 0) {
        c->status = tenon_fail(
            c->err, TENON_ERR_LIMIT,
            "the rule passes the limit of %d steps for checking it against the schema", MOST_STEPS);
        return;
    }
    c->steps--;
    const tenon_schema_node **slot = TENON_PUSH(&c->scratch, set);
    if (slot)
        *slot = node;
}

static void add_reachable(checker *c, node_set *set, const tenon_schema_node *node)
{
    if (node && c->visits[node->index] != c->visit) {
        c->visits[node->index] = c->visit;
        add(c, set, node);
    }
}

static void add_reachable_list(checker *c, node_set *set, tenon_schema_list list)
{
    for (size_t i = 0; i < list.count; i++)
        add_reachable(c, set, list.items[i]);
}

/* `nodes`, and every node that they apply to the same value. */
static node_set expand(checker *c, node_set nodes)
{
    node_set all = {0};
    c->visit++;
    add_reachable_list(c, &all, (tenon_schema_list){nodes.items, nodes.count});
    for (size_t i = 0; i < all.count; i++) {
        const tenon_schema_node *node = all.items[i];
        const tenon_schema_node *single[] = {node->ref, node->dynamic_ref, node->condition,
                                             node->then, node->otherwise};
        add_reachable_list(c, &all, (tenon_schema_list){single, TENON_COUNT(single)});
        add_reachable_list(c, &all, node->all_of);
        add_reachable_list(c, &all, node->any_of);
        add_reachable_list(c, &all, node->one_of);
        for (size_t j = 0; j < node->dependent_schemas.count; j++)
            add_reachable(c, &all, node->dependent_schemas.items[j].schema);
    }
    return all;
}

static void note_read(checker *c, const tenon_schema_entry *property)
{
    const tenon_schema_entry **slot = TENON_PUSH(c->arena, c->reads);
    if (slot)
        *slot = property;
}

static bool is_required(const tenon_schema_node *node, tenon_str name)
{
    for (size_t i = 0; i < tenon_json_count(node->required); i++) {
        if (tenon_str_equal(tenon_json_text(&node->required->items[i]), name))
            return true;
    }
    return false;
}

static void add_field(checker *c, node_set *out, const tenon_schema_node *node, tenon_str name)
{
    size_t before = out->count;
    const tenon_schema_entry *property = tenon_schema_node_property(node, name);
    if (property) {
        note_read(c, property);
        add(c, out, property->schema);
    }
    for (size_t i = 0; i < node->pattern_properties.count; i++) {
        const tenon_schema_entry *entry = &node->pattern_properties.items[i];
        bool matches = false;
        if (tenon_pattern_match(&matches, &c->steps, entry->pattern, name) != TENON_OK || matches)
            add(c, out, entry->schema);
    }
    if (out->count == before) {
        add(c, out, node->additional_properties);
        add(c, out, node->unevaluated_properties);
    }
}

/* A suggestion, or else the fields that there are. */
static void advise(tenon_buf *out, node_set all, tenon_str name)
{
    tenon_suggestion suggestion = {.typed = name};
    size_t listed = 0;
    for (size_t i = 0; i < all.count; i++) {
        const tenon_schema_entries *properties = &all.items[i]->properties;
        for (size_t j = 0; j < properties->count; j++, listed++) {
            tenon_str key = tenon_json_text(properties->items[j].key);
            if (!tenon_str_equal(key, name))
                tenon_suggestion_offer(&suggestion, key.ptr);
            if (listed <= LISTED_FIELDS)
                tenon_buf_puts(out, listed == 0 ? "; its fields are " : ", ");
            if (listed < LISTED_FIELDS)
                tenon_json_write_string(out, tenon_str_clip(key, 60));
            else if (listed == LISTED_FIELDS)
                tenon_buf_puts(out, "...");
        }
    }
    if (suggestion.best) {
        tenon_buf_truncate(out, 0);
        tenon_buf_puts(out, "; did you mean ");
        tenon_json_write_string(out, tenon_str_of(suggestion.best));
        tenon_buf_putc(out, '?');
    }
}

static void refuse(checker *c, const tenon_term *term, node_set all, unsigned types)
{
    const tenon_term *key = term->operands.items[1];
    tenon_str name = tenon_json_text(&key->literal);
    tenon_buf advice = TENON_BUF_INIT;
    if (types & TENON_TYPE_OBJECT)
        advise(&advice, all, name);
    else if (tenon_str_is(name, "length") || tenon_str_is(name, "size"))
        tenon_buf_puts(&advice, "; write size(value)");
    else if (types & TENON_TYPE_ARRAY)
        tenon_buf_puts(&advice, ": it is a list, so use [0], all, exists or map");
    else
        tenon_buf_puts(&advice, ": it is not an object");
    c->status = tenon_fail_at(c->err, TENON_ERR_CONTRACT, NULL, (size_t)(key->text.ptr - c->start),
                              "the schema gives %s no field %s%s",
                              tenon_term_quote(&c->scratch, term->operands.items[0]),
                              tenon_json_excerpt(&c->scratch, &key->literal, 80),
                              tenon_buf_finish(&advice, &c->scratch).ptr);
}

static shape field_shape(checker *c, tenon_term *term, shape object)
{
    tenon_str name = tenon_json_text(&term->operands.items[1]->literal);
    shape field = {0};
    if (object.lists > 0) {
        refuse(c, term, (node_set){0}, TENON_TYPE_ARRAY);
        return field;
    }
    node_set all = expand(c, object.nodes);
    term->fallback =
        tenon_schema_default((tenon_schema_list){all.items, all.count}, name, &c->scratch);
    bool named = false;
    for (size_t i = 0; i < all.count; i++) {
        add_field(c, &field.nodes, all.items[i], name);
        /* A field that the schema forbids is no misspelling. */
        named = named || tenon_schema_node_property(all.items[i], name) ||
                is_required(all.items[i], name);
    }
    if (named || field.nodes.count > 0 || all.count == 0 || c->status != TENON_OK)
        return field;
    summary either =
        summarise_union(c, (tenon_schema_list){object.nodes.items, object.nodes.count}, 0);
    for (size_t i = 0; i < object.nodes.count; i++)
        either.lists_fields |= summarise(c, object.nodes.items[i], 0).lists_fields;
    if (either.lists_fields)
        refuse(c, term, all, either.types);
    return field;
}

static void add_entries(checker *c, node_set *out, tenon_schema_entries entries)
{
    for (size_t i = 0; i < entries.count; i++)
        add(c, out, entries.items[i].schema);
}

/* Any item of a list, and with `members` any value of an object too. */
static shape child_shape(checker *c, shape parent, bool members)
{
    if (parent.lists > 0)
        return (shape){parent.nodes, parent.lists - 1};
    shape child = {0};
    node_set all = expand(c, parent.nodes);
    for (size_t i = 0; i < all.count; i++) {
        const tenon_schema_node *node = all.items[i];
        for (size_t j = 0; j < node->prefix_items.count; j++)
            add(c, &child.nodes, node->prefix_items.items[j]);
        add(c, &child.nodes, node->items);
        add(c, &child.nodes, node->unevaluated_items);
        if (!members)
            continue;
        add_entries(c, &child.nodes, node->properties);
        add_entries(c, &child.nodes, node->pattern_properties);
        add(c, &child.nodes, node->additional_properties);
        add(c, &child.nodes, node->unevaluated_properties);
    }
    return child;
}

static shape either_shape(checker *c, shape a, shape b)
{
    shape either = {.lists = a.lists};
    if (a.lists != b.lists || a.nodes.count == 0 || b.nodes.count == 0)
        return (shape){0};
    c->visit++;
    add_reachable_list(c, &either.nodes, (tenon_schema_list){a.nodes.items, a.nodes.count});
    add_reachable_list(c, &either.nodes, (tenon_schema_list){b.nodes.items, b.nodes.count});
    return either;
}

static bool is_string(const tenon_term *term)
{
    return term->op == TENON_OP_LITERAL && term->literal.type == TENON_JSON_STRING;
}

/* Whether the value may be a string, though some subschema asks for a number. */
static bool is_numeric(checker *c, shape value)
{
    const unsigned number = TENON_TYPE_NUMBER | TENON_TYPE_INTEGER;
    tenon_schema_list nodes = {value.nodes.items, value.nodes.count};
    unsigned admitted = value.lists == 0 ? summarise_union(c, nodes, 0).types : 0;
    if (!(admitted & TENON_TYPE_STRING) || !(admitted & number))
        return false;
    node_set all = expand(c, value.nodes);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->types != TENON_TYPE_ANY && (all.items[i]->types & number))
            return true;
    return false;
}

static shape check(checker *c, tenon_term *term);

static shape check_comprehension(checker *c, const tenon_term *term)
{
    shape item = child_shape(c, check(c, term->operands.items[0]), false);
    c->variables[term->slot] = item;
    shape body = check(c, term->operands.items[1]);
    if (term->op == TENON_OP_FILTER)
        return (shape){item.nodes, item.lists + 1};
    return term->op == TENON_OP_MAP ? (shape){body.nodes, body.lists + 1} : (shape){0};
}

static shape shape_of(checker *c, tenon_term *term)
{
    if (tenon_op_is_comprehension(term->op))
        return check_comprehension(c, term);
    shape before_last = {0};
    shape last = {0};
    for (size_t i = 0; i < term->operands.count; i++) {
        before_last = last;
        last = check(c, term->operands.items[i]);
    }
    shape result = {0};
    if (c->status != TENON_OK || c->scratch.failed)
        return result;
    switch (term->op) {
    case TENON_OP_OUTPUT:
        add(c, &result.nodes, c->schema->root);
        return result;
    case TENON_OP_VARIABLE:
        return c->variables[term->slot];
    case TENON_OP_INDEX:
    case TENON_OP_HAS:
        if (is_string(term->operands.items[1]))
            result = field_shape(c, term, before_last);
        else
            result = child_shape(c, before_last, true);
        return term->op == TENON_OP_INDEX ? result : (shape){0};
    case TENON_OP_ADD:
    case TENON_OP_CHOICE:
        return either_shape(c, before_last, last);
    default:
        return result;
    }
}

static shape check(checker *c, tenon_term *term)
{
    shape value = shape_of(c, term);
    bool reads =
        term->op == TENON_OP_OUTPUT || term->op == TENON_OP_VARIABLE || term->op == TENON_OP_INDEX;
    if (reads && c->status == TENON_OK) {
        term->numeric = is_numeric(c, value);
        term->numeric_items = is_numeric(c, child_shape(c, value, false));
    }
    return value;
}

tenon_status tenon_term_check_fields(tenon_rule_fields *reads, tenon_arena *arena, tenon_term *root,
                                     const char *start, const tenon_schema *schema,
                                     tenon_error *err)
{
    checker c = {.arena = arena, .schema = schema, .start = start, .reads = reads, .err = err};
    c.steps = MOST_STEPS;
    c.summaries = tenon_arena_array(&c.scratch, schema->node_count, sizeof *c.summaries);
    c.visits = tenon_arena_array(&c.scratch, schema->node_count, sizeof *c.visits);
    if (c.summaries && c.visits)
        check(&c, root);
    if (c.scratch.failed || arena->failed)
        c.status = tenon_fail_nomem(err);
    tenon_arena_release(&c.scratch);
    return c.status;
}
