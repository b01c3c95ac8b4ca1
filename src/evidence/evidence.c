/* Walks an answer beside its schema, and looks for each marked value. */
#include "evidence/evidence.h"

#include "evidence/search.h"
#include "schema/pattern.h"
#include "json/pointer.h"
#include "json/writer.h"

enum {
    COMPARISONS_PER_STEP = 16,
    SHOWN_VALUE_BYTES = 80,
};

typedef struct node_list {
    const tenon_schema_node **items;
    size_t count;
    size_t capacity;
} node_list;

typedef struct walker {
    tenon_arena *arena;
    tenon_arena scratch;
    const tenon_schema *schema;
    const tenon_input *input;
    tenon_search **searches; /* of the input and then the other texts, each made when needed */
    node_list nodes;         /* a stack: those that apply to each value on the current path */
    tenon_buf path;
    size_t lists_entered;
    size_t steps;
    size_t comparisons;
    tenon_evidence result;
} walker;

static bool is_over(const walker *walk)
{
    return walk->result.verdict == TENON_VERDICT_LIMIT || walk->result.no_text ||
           walk->result.errors.count >= walk->schema->limits.errors || walk->scratch.failed ||
           walk->arena->failed;
}

static bool passes(walker *walk, const tenon_schema_node *node, const tenon_json *value)
{
    tenon_verdict verdict =
        tenon_schema_validate_within(NULL, &walk->steps, &walk->scratch, walk->schema, node, value);
    if (verdict == TENON_VERDICT_LIMIT)
        walk->result.verdict = verdict;
    return verdict == TENON_VERDICT_VALID;
}

/* `first` is where the current value's nodes start. */
static void add_node(walker *walk, size_t first, const tenon_schema_node *node)
{
    for (size_t i = first; node && i < walk->nodes.count; i++)
        if (walk->nodes.items[i] == node)
            return;
    const tenon_schema_node **slot = node ? TENON_PUSH(&walk->scratch, &walk->nodes) : NULL;
    if (slot)
        *slot = node;
}

static void add_branches(walker *walk, size_t first, tenon_schema_list branches,
                         const tenon_json *value)
{
    for (size_t i = 0; i < branches.count; i++)
        if (passes(walk, branches.items[i], value))
            add_node(walk, first, branches.items[i]);
}

/* Adds the subschemas that the nodes from `first` on apply to `value` itself. */
static void add_applied(walker *walk, size_t first, const tenon_json *value)
{
    for (size_t at = first; at < walk->nodes.count && !is_over(walk); at++) {
        const tenon_schema_node *node = walk->nodes.items[at];
        add_node(walk, first, node->ref);
        add_node(walk, first, node->dynamic_ref);
        for (size_t i = 0; i < node->all_of.count; i++)
            add_node(walk, first, node->all_of.items[i]);
        add_branches(walk, first, node->any_of, value);
        add_branches(walk, first, node->one_of, value);
        if (node->condition)
            add_node(walk, first,
                     passes(walk, node->condition, value) ? node->then : node->otherwise);
        for (size_t i = 0; i < node->dependent_schemas.count; i++) {
            const tenon_schema_entry *entry = &node->dependent_schemas.items[i];
            if (tenon_json_find(value, tenon_json_text(entry->key)))
                add_node(walk, first, entry->schema);
        }
    }
}

static void add_for_member(walker *walk, size_t first, const tenon_schema_node *node, tenon_str key)
{
    const tenon_schema_entry *named = tenon_schema_node_property(node, key);
    bool matched = named;
    if (named)
        add_node(walk, first, named->schema);
    for (size_t i = 0; i < node->pattern_properties.count; i++) {
        const tenon_schema_entry *entry = &node->pattern_properties.items[i];
        bool matches = false;
        if (tenon_pattern_match(&matches, &walk->steps, entry->pattern, key) != TENON_OK)
            walk->result.verdict = TENON_VERDICT_LIMIT;
        if (matches)
            add_node(walk, first, entry->schema);
        matched |= matches;
    }
    if (!matched)
        add_node(walk, first, node->additional_properties);
}

/* Adds the subschemas that the nodes from `first` on give to one child of `value`. */
static void add_for_child(walker *walk, size_t first, const tenon_json *value, size_t index)
{
    size_t end = walk->nodes.count;
    bool is_list = value->type == TENON_JSON_ARRAY;
    for (size_t at = first; at < end; at++) {
        const tenon_schema_node *node = walk->nodes.items[at];
        if (!is_list)
            add_for_member(walk, end, node, tenon_json_text(&value->members[index].key));
        else
            add_node(walk, end,
                     index < node->prefix_items.count ? node->prefix_items.items[index]
                                                      : node->items);
        if (is_list && node->contains && passes(walk, node->contains, &value->items[index]))
            add_node(walk, end, node->contains);
    }
    bool evaluated = walk->nodes.count > end;
    for (size_t at = first; !evaluated && at < end; at++) {
        const tenon_schema_node *node = walk->nodes.items[at];
        add_node(walk, end, is_list ? node->unevaluated_items : node->unevaluated_properties);
    }
}

static void add_page(tenon_arena *arena, tenon_json *entry, const tenon_pdf_pages *pages,
                     size_t start)
{
    for (size_t i = 0; i < pages->count; i++) {
        const tenon_pdf_page *page = &pages->items[i];
        if (start < page->start || start >= page->end)
            continue;
        tenon_json_set(arena, entry, "page", tenon_json_integer(arena, (int64_t)page->number));
        if (page->attachment)
            tenon_json_set(arena, entry, "attachment",
                           tenon_json_string(arena, tenon_str_of(page->attachment)));
        return;
    }
}

static void add_place(walker *walk, const tenon_evidence_place *place,
                      const tenon_other_text *other)
{
    tenon_arena *arena = walk->arena;
    tenon_json entry = tenon_json_object();
    tenon_json_set(arena, &entry, "path", tenon_json_string(arena, tenon_buf_str(&walk->path)));
    tenon_json_set(arena, &entry, "start", tenon_json_integer(arena, (int64_t)place->start));
    tenon_json_set(arena, &entry, "end", tenon_json_integer(arena, (int64_t)place->end));
    tenon_json_set(arena, &entry, "match", tenon_json_string(arena, place->text));
    if (other)
        tenon_json_set(arena, &entry, other->key, other->label);
    else
        add_page(arena, &entry, &walk->input->pages, place->start);
    tenon_json_append(arena, &walk->result.places, entry);
}

static void report_absent(walker *walk, const tenon_json *value, bool had_text)
{
    const char *shown = tenon_json_excerpt(&walk->scratch, value, SHOWN_VALUE_BYTES);
    tenon_str path = tenon_buf_str(&walk->path);
    walk->result.verdict = TENON_VERDICT_INVALID;
    walk->result.no_text = !had_text;
    if (had_text)
        tenon_notes_add(&walk->result.errors, walk->arena, "not_in_input", path,
                        "%s is not in the input%s; copy the value exactly as it is written there",
                        shown, walk->input->has_attachments ? "'s text" : "");
    else
        tenon_notes_add(&walk->result.errors, walk->arena, "evidence_not_checked", path,
                        "%s cannot be looked for, as %s", shown,
                        walk->input->has_attachments
                            ? "an attachment has no text to search; give its text as the input"
                            : "no input was given to search");
}

static void report_blank(walker *walk)
{
    walk->result.verdict = TENON_VERDICT_INVALID;
    tenon_notes_add(&walk->result.errors, walk->arena, "not_in_input", tenon_buf_str(&walk->path),
                    "the value is blank; copy it exactly as it is written in the input");
}

static void find_value(walker *walk, const tenon_json *value)
{
    const tenon_input *input = walk->input;
    size_t limit = walk->schema->limits.steps * COMPARISONS_PER_STEP;
    bool had_text = false;
    for (size_t i = 0; i <= input->others.count; i++) {
        const tenon_other_text *other = i > 0 ? &input->others.items[i - 1] : NULL;
        tenon_str text = other                     ? other->text
                         : input->as_given.len > 0 ? input->as_given
                                                   : input->text;
        had_text |= tenon_str_trim(text).len > 0;
        if (!walk->searches[i])
            walk->searches[i] = tenon_search_new(&walk->scratch, text);
        if (!walk->searches[i])
            return;
        tenon_evidence_place place;
        tenon_search_outcome outcome = tenon_search_find(
            &place, &walk->comparisons, limit, walk->searches[i], value, walk->lists_entered > 0);
        if (outcome == TENON_SEARCH_FOUND)
            add_place(walk, &place, other);
        if (outcome == TENON_SEARCH_BLANK)
            report_blank(walk);
        if (outcome != TENON_SEARCH_ABSENT)
            return;
    }
    if (walk->comparisons > limit)
        walk->result.verdict = TENON_VERDICT_LIMIT;
    else
        report_absent(walk, value, had_text);
}

/* A value with no mark of its own takes that of the list or object around it. */
static bool is_marked(const walker *walk, size_t first, bool inherited)
{
    for (size_t at = first; at < walk->nodes.count; at++) {
        const tenon_json *mark = tenon_evidence_mark(walk->nodes.items[at]);
        if (tenon_json_is_true(mark))
            return true;
        inherited &= !mark;
    }
    return inherited;
}

static void visit(walker *walk, size_t first, const tenon_json *value, bool inherited)
{
    if (value->type == TENON_JSON_NULL || value->type == TENON_JSON_BOOLEAN)
        return;
    add_applied(walk, first, value);
    bool marked = is_marked(walk, first, inherited);
    bool is_list = value->type == TENON_JSON_ARRAY;
    if (!is_list && value->type != TENON_JSON_OBJECT) {
        if (marked && !is_over(walk))
            find_value(walk, value);
        return;
    }
    size_t end = walk->nodes.count;
    size_t path_len = walk->path.len;
    walk->lists_entered += is_list;
    for (size_t i = 0; i < value->len && !is_over(walk); i++) {
        if (is_list)
            tenon_json_pointer_add_index(&walk->path, i);
        else
            tenon_json_pointer_add_key(&walk->path, tenon_json_text(&value->members[i].key));
        add_for_child(walk, first, value, i);
        visit(walk, end, is_list ? &value->items[i] : &value->members[i].value, marked);
        walk->nodes.count = end;
        tenon_buf_truncate(&walk->path, path_len);
    }
    walk->lists_entered -= is_list;
}

tenon_evidence tenon_evidence_find(tenon_arena *arena, const tenon_evidence_marks *marks,
                                   const tenon_json *value, const tenon_input *input)
{
    walker walk = {.arena = arena,
                   .schema = marks->schema,
                   .input = input,
                   .path = TENON_BUF_INIT,
                   .steps = marks->schema->limits.steps,
                   .result = {.places = tenon_json_array()}};
    walk.searches =
        tenon_arena_array(&walk.scratch, input->others.count + 1, sizeof(tenon_search *));
    add_node(&walk, 0, marks->schema->root);
    visit(&walk, 0, value, false);
    arena->failed |= walk.scratch.failed || walk.path.status != TENON_OK;
    if (walk.result.verdict == TENON_VERDICT_LIMIT || arena->failed) {
        walk.result = (tenon_evidence){.verdict = TENON_VERDICT_LIMIT};
        tenon_notes_add(&walk.result.errors, arena, "limit_exceeded", TENON_STR(""),
                        "the marked values take too many steps to find (limits.steps)");
    }
    tenon_buf_release(&walk.path);
    tenon_arena_release(&walk.scratch);
    return walk.result;
}
