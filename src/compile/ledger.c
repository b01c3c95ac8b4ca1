/* Works out which keywords the provider enforces. A keyword is "missed" if any use of its subschema
 * is sent without it, and then so is everything beneath it. A subschema that no reply can reach
 * counts as enforced. */
#include "compile/ledger.h"

#include "compile/shape.h"

typedef struct node_record {
    tenon_keywords missed;
    tenon_keywords followed; /* those whose subschemas have been marked as missed */
    tenon_keywords narrowed;
    const char **notes; /* by keyword, or NULL */
    bool listed;
} node_record;

typedef struct node_stack {
    const tenon_schema_node **items;
    size_t count;
    size_t capacity;
} node_stack;

typedef struct ledger {
    tenon_arena *arena;
    node_record *records; /* by node index */
    node_stack pending;
    struct {
        tenon_constraint *items;
        size_t count;
        size_t capacity;
    } rows;
} ledger;

/* So that they are popped in the order written. */
static void push_children(ledger *state, const tenon_schema_node *node, tenon_keywords keywords)
{
    for (unsigned keyword = TENON_KEYWORD_COUNT; keyword-- > 0;) {
        size_t count = 0;
        while ((keywords & TENON_KEYWORD_BIT(keyword)) &&
               tenon_keyword_subschema(node, keyword, count))
            count++;
        while (count-- > 0) {
            const tenon_schema_node **top = TENON_PUSH(state->arena, &state->pending);
            if (top)
                *top = tenon_keyword_subschema(node, keyword, count);
        }
    }
}

static void miss(ledger *state, const tenon_schema_node *node, tenon_keywords keywords)
{
    for (;;) {
        node_record *own = &state->records[node->index];
        push_children(state, node, keywords & ~own->followed);
        own->missed |= keywords;
        own->followed |= keywords;
        if (!state->pending.count)
            return;
        node = state->pending.items[--state->pending.count];
        keywords = tenon_keywords_of(node);
    }
}

static void note(ledger *state, const tenon_schema_node *node, tenon_keywords keywords,
                 const char *text)
{
    node_record *own = &state->records[node->index];
    if (keywords && !own->notes)
        own->notes = tenon_arena_array(state->arena, TENON_KEYWORD_COUNT, sizeof *own->notes);
    for (unsigned keyword = 0; own->notes && keywords >> keyword; keyword++)
        if (keywords & TENON_KEYWORD_BIT(keyword))
            own->notes[keyword] = text;
}

static const char *members_note(const tenon_form *form)
{
    bool nullable = false;
    bool renamed = false;
    for (size_t i = 0; i < form->named; i++) {
        const tenon_slot *slot = &form->slots[i];
        nullable |= slot->presence >= TENON_PRESENCE_NULLABLE;
        renamed |= !tenon_str_equal(tenon_json_text(slot->key), tenon_json_text(&slot->name));
    }
    if (nullable && renamed)
        return "optional ones are sent as nullable, and some under other names";
    return nullable  ? "optional ones are sent as nullable"
           : renamed ? "some are sent under other names"
                     : NULL;
}

static void note_encoding(ledger *state, const tenon_form *form, const tenon_part *part)
{
    const tenon_keywords further = TENON_KW(PATTERN_PROPERTIES) | TENON_KW(ADDITIONAL_PROPERTIES);
    const tenon_keywords structure =
        TENON_KW(TYPE) | TENON_KW(PROPERTIES) | TENON_KW(PREFIX_ITEMS) | TENON_KW(ITEMS);
    const tenon_schema_node *node = part->node;
    tenon_keywords own = part->keywords;
    if (form->kind == TENON_FORM_TEXT)
        note(state, node, own & structure,
             form->cut ? "sent as JSON in a string from the depth where recursion is cut"
                       : "sent as JSON in a string");
    if (form->kind == TENON_FORM_LITERALS && !form->plain)
        note(state, node, own & (TENON_KW(ENUM) | TENON_KW(CONST)), "sent as strings");
    if (form->kind == TENON_FORM_RECORD)
        note(state, node, own & TENON_KW(PREFIX_ITEMS), "sent as an object");
    if (form->kind == TENON_FORM_MAP || (form->kind == TENON_FORM_OBJECT && form->spill))
        note(state, node, own & further, "sent as a list of keys and values");
    if (form->kind == TENON_FORM_OBJECT && members_note(form))
        note(state, node, own & TENON_KW(PROPERTIES), members_note(form));
    if (form->kind == TENON_FORM_OBJECT && !(form->enforced & TENON_KW(REQUIRED)))
        note(state, node, own & TENON_KW(REQUIRED), "recursive properties are sent as optional");
}

static void enter_form(ledger *state, const tenon_form *form)
{
    for (size_t i = 0; form->view && i < form->view->parts.count; i++) {
        const tenon_part *part = &form->view->parts.items[i];
        /* Text can hold a value of any type. */
        tenon_keywords missed = form->kind == TENON_FORM_TEXT && !part->conditional
                                    ? part->keywords & ~form->enforced
                                    : tenon_form_misses(form, part);
        miss(state, part->node, missed);
        if (!part->conditional)
            note_encoding(state, form, part);
    }
    if (form->node)
        state->records[form->node->index].narrowed |= form->narrowed;
}

static const char *narrowing_of(tenon_keyword keyword)
{
    if (keyword == TENON_KEYWORD_TYPE)
        return "narrowed: only the types that the other keywords describe are offered";
    if (keyword == TENON_KEYWORD_ITEMS)
        return "narrowed: no items are offered beyond the listed positions";
    return "narrowed: no properties are offered beyond those described";
}

static bool is_enforced(const ledger *state, const tenon_schema_node *node, tenon_keyword keyword)
{
    if (state->records[node->index].missed & TENON_KEYWORD_BIT(keyword))
        return false;
    for (size_t i = 0; keyword == TENON_KEYWORD_ALL_OF && i < node->all_of.count; i++)
        for (const tenon_schema_node *member = node->all_of.items[i]; member; member = member->ref)
            if (state->records[member->index].missed)
                return false;
    return true;
}

static void list_node(ledger *state, const tenon_compiled *compiled, const tenon_schema_node *node,
                      bool enforcing)
{
    const node_record *own = &state->records[node->index];
    tenon_keywords written =
        tenon_json_is(node->json, TENON_JSON_OBJECT) ? tenon_keywords_of(node) & ~TENON_KW(REF) : 0;
    tenon_keywords keywords = written | own->narrowed;
    if (!keywords)
        return;
    tenon_buf pointer = TENON_BUF_INIT;
    if (node->source && node->source != compiled->canonical->root->source)
        tenon_buf_printf(&pointer, "%s#", node->source->name);
    tenon_schema_node_pointer(&pointer, node);
    tenon_str path = tenon_arena_copy(state->arena, tenon_buf_str(&pointer));
    state->arena->failed |= pointer.status != TENON_OK;
    tenon_buf_release(&pointer);
    for (unsigned keyword = 0; keywords >> keyword; keyword++) {
        tenon_keywords bit = TENON_KEYWORD_BIT(keyword);
        tenon_constraint *row = keywords & bit ? TENON_PUSH(state->arena, &state->rows) : NULL;
        if (!row)
            continue;
        *row = (tenon_constraint){.path = path,
                                  .node = node,
                                  .id = keyword,
                                  .keyword = tenon_keyword_spelling(node, keyword),
                                  .by_provider = enforcing && is_enforced(state, node, keyword),
                                  .narrowed = (own->narrowed & bit) != 0,
                                  .note = own->notes ? own->notes[keyword] : NULL};
        if (row->narrowed)
            row->note = narrowing_of(keyword);
    }
}

void tenon_write_ledger(tenon_compiled *compiled, tenon_arena *arena, const tenon_views *views)
{
    const tenon_schema *schema = compiled->canonical;
    tenon_arena scratch = TENON_ARENA_INIT;
    ledger state = {.arena = arena,
                    .records =
                        tenon_arena_array(&scratch, schema->node_count, sizeof(node_record))};
    arena->failed |= !state.records;
    for (size_t i = 0; state.records && views && i < compiled->plan->forms.count; i++)
        enter_form(&state, compiled->plan->forms.items[i]);
    for (size_t i = 0; state.records && views && i < schema->node_count; i++) {
        if (views->marks[i].overlapping) {
            state.records[i].missed |= TENON_KW(ONE_OF);
            note(&state, schema->nodes[i], TENON_KW(ONE_OF), "sent as anyOf");
        }
    }
    for (const tenon_schema_node *node = schema->root; state.records && node;
         node = state.pending.count ? state.pending.items[--state.pending.count] : NULL) {
        if (state.records[node->index].listed)
            continue;
        state.records[node->index].listed = true;
        list_node(&state, compiled, node, views && compiled->strict);
        push_children(&state, node, tenon_keywords_of(node));
    }
    compiled->constraints = state.rows.items;
    compiled->constraint_count = state.rows.count;
    tenon_arena_release(&scratch);
}

bool tenon_provider_enforces(const tenon_compiled *compiled, const tenon_constraint *constraint)
{
    return constraint->by_provider && compiled->strict && !compiled->dialect->best_effort;
}
