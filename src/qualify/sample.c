/* Makes sample values by guessing from a schema's keywords, validating each guess, and guessing
 * again. That also covers keywords that it cannot construct a value for, such as `not` and `oneOf`.
 */
#include "qualify/sample.h"

#include <math.h>

#include "qualify/regex_sample.h"
#include "schema/merge.h"
#include "json/builder.h"
#include "json/number.h"

enum {
    MOST_NODES = 32,     /* that apply to one value */
    MOST_GUESSES = 5000, /* for one sample */
    GUESSES_PER_VALUE = 6,
    DEEPEST_OPTIONAL = 4,
    DEEPEST = 40,
    LONGEST_STRING = 1 << 16,
};

/* Subschemas that all apply to one value. */
typedef struct node_set {
    const tenon_schema_node *nodes[MOST_NODES];
    size_t count;
} node_set;

/* Loops over the set as `node`, including the nodes that are added during the loop. */
#define EACH_NODE(all)                                                                             \
    for (const tenon_schema_node *const *next = (all)->nodes, *node = NULL;                        \
         next < (all)->nodes + (all)->count && (node = *next); next++)

typedef struct sampler {
    tenon_arena *arena;
    const tenon_contract *contract;
    tenon_random rng;
    size_t guesses;
    size_t steps;
    bool plain; /* it takes the usual choice over a rare one */
} sampler;

/* Where a value stands, and how often a guess at it has failed. */
typedef struct place {
    size_t depth;
    size_t failures;
} place;

static bool make(tenon_json *out, sampler *state, const node_set *given, size_t depth);

static size_t pick(sampler *state, size_t choices)
{
    return tenon_random_below(&state->rng, choices);
}

static bool takes_optional(sampler *state, place at)
{
    if (at.depth > DEEPEST_OPTIONAL || state->guesses > MOST_GUESSES / 2 ||
        at.failures == GUESSES_PER_VALUE - 1)
        return false;
    return at.failures > 0 ? pick(state, 3) == 0 : state->plain || pick(state, 4) > 0;
}

static void add_node(node_set *all, const tenon_schema_node *node)
{
    for (size_t i = 0; i < all->count; i++) {
        if (all->nodes[i] == node)
            return;
    }
    if (node && all->count < MOST_NODES)
        all->nodes[all->count++] = node;
}

static void add_one_branch(node_set *all, sampler *state, const tenon_schema_list *branches,
                           place at)
{
    if (branches->count == 0)
        return;
    size_t chosen = pick(state, branches->count);
    if (branches->items[chosen]->types == TENON_TYPE_NULL && takes_optional(state, at))
        chosen = (chosen + 1) % branches->count;
    add_node(all, branches->items[chosen]);
}

static void expand(node_set *all, sampler *state, place at)
{
    EACH_NODE (all) {
        const tenon_schema_node *conjunct;
        for (size_t i = 0; (conjunct = tenon_schema_conjunct(node, i)); i++)
            add_node(all, conjunct);
        add_node(all, node->dynamic_ref);
        add_one_branch(all, state, &node->any_of, at);
        add_one_branch(all, state, &node->one_of, at);
        if (node->condition && pick(state, 2)) {
            add_node(all, node->condition);
            add_node(all, node->then);
        } else if (node->condition) {
            add_node(all, node->otherwise);
        }
    }
}

/* A number or a quoted string from the text of some rule, where the values that matter are. */
static tenon_str word_of_rule(sampler *state, bool quoted)
{
    const tenon_contract *contract = state->contract;
    tenon_str chosen = {0};
    if (contract->rule_count == 0 || state->plain || pick(state, 2))
        return chosen;
    const char *at = contract->rules[pick(state, contract->rule_count)].text->text;
    for (size_t seen = 1; *(at += strcspn(at, quoted ? "\"'" : "123456789")); seen++) {
        const char stop[] = {*at, '\0'};
        at += quoted;
        tenon_str word = {at, quoted ? strcspn(at, stop) : strspn(at, "0123456789")};
        at += word.len + (at[word.len] != '\0');
        if (pick(state, seen) == 0)
            chosen = word;
    }
    return chosen;
}

static tenon_json make_number(sampler *state, const node_set *all, bool whole, place at)
{
    static const double usual[] = {1, 0, 2, 0, 1, 7, 100, -1, 1000000};
    double low = -1e15;
    double high = 1e15;
    double step = whole ? 1 : 0;
    EACH_NODE (all) {
        /* A bound as written is exact, where a double may not be. */
        if (at.failures >= GUESSES_PER_VALUE - 2 && (node->minimum || node->maximum))
            return node->minimum ? *node->minimum : *node->maximum;
        low = fmax(low, fmax(tenon_json_double_or(node->minimum, low),
                             tenon_json_double_or(node->exclusive_minimum, low)));
        high = fmin(high, fmin(tenon_json_double_or(node->maximum, high),
                               tenon_json_double_or(node->exclusive_maximum, high)));
        step = fmax(step, tenon_json_double_or(node->multiple_of, 0));
    }
    double value = usual[pick(state, state->plain ? 2 : TENON_COUNT(usual))];
    tenon_str word = word_of_rule(state, false);
    if (word.len > 0) {
        tenon_json written = tenon_json_number(state->arena, word);
        value = tenon_json_double_or(&written, 0) + (double)pick(state, 3) - 1;
    }
    if (value < low || value > high || at.failures > 0) {
        double span = fmin(high - low, fmax(step, 1) * 20);
        double offset = span * (double)(1 + pick(state, 9)) / 10;
        value = high < 0 && low < high - span ? high - offset
                                              : fmax(low, fmin(0, high - span)) + offset;
    }
    if (step > 0)
        value = round(value / step) * step;
    return tenon_json_decimal(state->arena, isfinite(value) ? value + 0.0 : 0, 9);
}

static const char *text_in_format(const tenon_json *format)
{
    static const char *const samples[][2] = {
        {"date-time", "2026-01-31T09:30:00Z"},
        {"date", "2026-01-31"},
        {"time", "09:30:00Z"},
        {"duration", "P1DT12H"},
        {"email", "ada@example.com"},
        {"idn-email", "ada@example.com"},
        {"ipv4", "192.0.2.1"},
        {"ipv6", "2001:db8::1"},
        {"uri", "https://example.com/a"},
        {"iri", "https://example.com/a"},
        {"uuid", "3f2b8c1e-5d4a-4b6f-9a7c-0e1d2c3b4a59"},
        {"json-pointer", "/items/0"},
        {"relative-json-pointer", "1/name"},
    };
    for (size_t i = 0; i < TENON_COUNT(samples); i++) {
        if (tenon_json_is_text(format, samples[i][0]))
            return samples[i][1];
    }
    return "example.com";
}

static tenon_json make_string(sampler *state, const node_set *all, place at)
{
    tenon_schema_range length = {0, LONGEST_STRING};
    const tenon_json *pattern = NULL;
    const tenon_json *format = NULL;
    EACH_NODE (all) {
        tenon_range_narrow(&length, node->length);
        pattern = node->pattern && (!pattern || pick(state, 2)) ? node->pattern : pattern;
        format = node->format ? node->format : format;
    }
    if (format && (!pattern || at.failures == 0))
        return tenon_json_literal(text_in_format(format));
    tenon_buf text = TENON_BUF_INIT;
    tenon_str word = word_of_rule(state, true);
    if (pattern) {
        tenon_regex_sample(&text, tenon_json_text(pattern), length.min + 3, &state->rng);
    } else if (word.len > 0) {
        tenon_buf_add(&text, word);
    } else if (state->plain || pick(state, 8) > 0) {
        /* The text includes characters that an adapter has to unescape. */
        tenon_buf_printf(&text, "%c \"caf\xC3\xA9\" sample", (char)('a' + pick(state, 26)));
        tenon_buf_truncate(&text, tenon_str_clip(tenon_buf_str(&text), length.max).len);
    }
    size_t characters = 0;
    for (size_t i = 0; i < text.len; i++)
        characters += (text.data[i] & 0xC0) != 0x80;
    for (; characters < length.min && characters < LONGEST_STRING; characters++)
        tenon_buf_putc(&text, (char)(pattern && text.len > 0 ? text.data[text.len - 1] : 'x'));
    tenon_json made = tenon_json_string(state->arena, tenon_buf_str(&text));
    state->arena->failed |= text.status != TENON_OK;
    tenon_buf_release(&text);
    return made;
}

static bool make_array(tenon_json *out, sampler *state, const node_set *all, place at)
{
    tenon_schema_range count = TENON_RANGE_ANY;
    size_t wanted = takes_optional(state, at) ? 1 + (!state->plain && pick(state, 2)) : 0;
    EACH_NODE (all) {
        tenon_range_narrow(&count, node->item_count);
        if (node->contains)
            tenon_range_narrow(&count, (tenon_schema_range){node->contains_count.min, SIZE_MAX});
        if (wanted > 0 && node->prefix_items.count > 0)
            wanted = node->prefix_items.count;
    }
    *out = tenon_json_array();
    for (size_t i = 0; i < count.max && (i < count.min || i < wanted); i++) {
        node_set of_item = {0};
        EACH_NODE (all) {
            add_node(&of_item, tenon_schema_item(node, i));
            if (i < node->contains_count.min)
                add_node(&of_item, node->contains);
        }
        tenon_json item;
        if (!make(&item, state, &of_item, at.depth + 1))
            return i >= count.min;
        tenon_json_append(state->arena, out, item);
    }
    return true;
}

static bool add_member(tenon_json *object, sampler *state, const node_set *all,
                       const tenon_json *key, const tenon_schema_node *also, place at)
{
    if (tenon_json_find(object, tenon_json_text(key)))
        return true;
    node_set of_value = {0};
    add_node(&of_value, also);
    EACH_NODE (all) {
        const tenon_schema_entry *entry = tenon_schema_node_property(node, tenon_json_text(key));
        if (entry)
            add_node(&of_value, entry->schema);
        else if (node->pattern_properties.count == 0)
            add_node(&of_value, node->additional_properties);
        else if (!also)
            add_node(&of_value, node->pattern_properties.items[0].schema);
    }
    tenon_json value;
    if (!make(&value, state, &of_value, at.depth + 1))
        return false;
    tenon_json_add(state->arena, object, *key, value);
    return true;
}

static bool add_members(tenon_json *object, sampler *state, const node_set *all,
                        const tenon_json *names, place at)
{
    for (size_t i = 0; i < tenon_json_count(names); i++) {
        if (!add_member(object, state, all, tenon_json_at(names, i), NULL, at))
            return false;
    }
    return true;
}

/* A member whose name the schema leaves open, as in a map. */
static void add_free_member(tenon_json *object, sampler *state, const node_set *all,
                            const tenon_schema_node *node, place at)
{
    const tenon_schema_node *of_value = NULL;
    tenon_json key = tenon_json_literal(tenon_arena_printf(state->arena, "key%u", object->len + 1));
    if (node->pattern_properties.count > 0) {
        const tenon_schema_entry *entry =
            &node->pattern_properties.items[pick(state, node->pattern_properties.count)];
        tenon_buf text = TENON_BUF_INIT;
        tenon_regex_sample(&text, tenon_json_text(entry->key), 3, &state->rng);
        key = tenon_json_string(state->arena, tenon_buf_finish(&text, state->arena));
        of_value = entry->schema;
    } else if (node->property_names &&
               !make(&key, state, &(node_set){{node->property_names}, 1}, at.depth + 1)) {
        return;
    }
    if (key.type == TENON_JSON_STRING)
        add_member(object, state, all, &key, of_value, at);
}

static bool make_object(tenon_json *out, sampler *state, const node_set *all, place at)
{
    tenon_schema_range count = TENON_RANGE_ANY;
    *out = tenon_json_object();
    EACH_NODE (all) {
        tenon_range_narrow(&count, node->property_count);
        if (tenon_json_count(node->required) > MOST_GUESSES)
            return false;
        for (size_t i = 0; i < node->properties.count && state->guesses <= MOST_GUESSES; i++) {
            const tenon_schema_entry *entry = &node->properties.items[i];
            if (entry->required || out->len < count.min ||
                (out->len < count.max && takes_optional(state, at)))
                add_member(out, state, all, entry->key, NULL, at);
        }
    }
    EACH_NODE (all) {
        if (!add_members(out, state, all, node->required, at))
            return false;
        for (size_t i = 0; i < node->dependent_required.count; i++) {
            const tenon_schema_entry *entry = &node->dependent_required.items[i];
            if (tenon_json_find(out, tenon_json_text(entry->key)))
                add_members(out, state, all, entry->names, at);
        }
        bool is_map = node->properties.count == 0 &&
                      (node->pattern_properties.count > 0 ||
                       (node->additional_properties && node->additional_properties->types));
        if (is_map && takes_optional(state, at))
            add_free_member(out, state, all, node, at);
        for (size_t i = out->len; i < count.min && i < MOST_GUESSES; i++)
            add_free_member(out, state, all, node, at);
    }
    return true;
}

/* Without `type`, the one that its keywords are about; or 0. */
static unsigned implied_type(const tenon_schema_node *node)
{
    if (node->properties.count > 0 || node->required || node->pattern_properties.count > 0 ||
        node->additional_properties || node->unevaluated_properties || node->property_names)
        return TENON_TYPE_OBJECT;
    if (node->items || node->prefix_items.count > 0 || node->contains || node->unevaluated_items ||
        node->item_count.min > 0 || node->item_count.max != SIZE_MAX)
        return TENON_TYPE_ARRAY;
    bool bounded = node->minimum || node->maximum || node->exclusive_minimum ||
                   node->exclusive_maximum || node->multiple_of;
    return bounded ? TENON_TYPE_NUMBER : 0;
}

static unsigned choose_type(sampler *state, const node_set *all, place at)
{
    unsigned types = TENON_TYPE_ANY;
    unsigned hinted = 0;
    EACH_NODE (all) {
        types &= node->types;
        hinted = hinted ? hinted : implied_type(node);
    }
    if (types == TENON_TYPE_ANY && at.failures < GUESSES_PER_VALUE / 2)
        return hinted ? hinted : TENON_TYPE_STRING;
    if (types != TENON_TYPE_NULL && takes_optional(state, at))
        types &= ~(unsigned)TENON_TYPE_NULL;
    else if (types & TENON_TYPE_NULL)
        return TENON_TYPE_NULL;
    unsigned chosen = 0;
    for (unsigned bit = 1, seen = 0; bit < TENON_TYPE_ANY; bit <<= 1) {
        if (types & bit && pick(state, ++seen) == 0)
            chosen = bit;
    }
    return chosen & TENON_TYPE_NUMBER ? types & TENON_TYPE_NUMBER : chosen;
}

/* A value that the schema itself names: its only choices, or its author's suggestion. */
static const tenon_json *named_value(sampler *state, const node_set *all, place at)
{
    EACH_NODE (all) {
        if (node->constant)
            return node->constant;
    }
    EACH_NODE (all) {
        const tenon_json *choices = node->enumeration;
        if (!choices && at.failures % 2 == 1)
            choices = tenon_json_get(node->json, "examples");
        if (tenon_json_count(choices) > 0)
            return tenon_json_at(choices, pick(state, tenon_json_count(choices)));
    }
    return NULL;
}

static bool guess(tenon_json *out, sampler *state, const node_set *given, place at)
{
    node_set all = *given;
    expand(&all, state, at);
    const tenon_json *named = named_value(state, &all, at);
    unsigned type = choose_type(state, &all, at);
    if (named)
        *out = *named;
    else if (type == TENON_TYPE_OBJECT)
        return make_object(out, state, &all, at);
    else if (type == TENON_TYPE_ARRAY)
        return make_array(out, state, &all, at);
    else if (type == TENON_TYPE_STRING)
        *out = make_string(state, &all, at);
    else if (type & TENON_TYPE_NUMBER)
        *out = make_number(state, &all, type == TENON_TYPE_INTEGER, at);
    else
        *out = type == TENON_TYPE_BOOLEAN ? tenon_json_boolean(pick(state, 2)) : tenon_json_null();
    return true;
}

static bool passes(sampler *state, const node_set *all, const tenon_json *value)
{
    EACH_NODE (all) {
        if (tenon_schema_validate_within(NULL, &state->steps, state->arena, state->contract->schema,
                                         node, value) != TENON_VERDICT_VALID)
            return false;
    }
    return true;
}

static bool make(tenon_json *out, sampler *state, const node_set *given, size_t depth)
{
    for (place at = {depth, 0}; at.failures < GUESSES_PER_VALUE; at.failures++) {
        if (depth > DEEPEST || state->guesses++ > MOST_GUESSES || state->arena->failed)
            break;
        if (guess(out, state, given, at) && passes(state, given, out))
            return true;
    }
    return false;
}

bool tenon_sample(tenon_json *out, tenon_arena *arena, const tenon_contract *contract,
                  unsigned seed)
{
    sampler state = {.arena = arena,
                     .contract = contract,
                     .rng = {seed},
                     .steps = contract->schema->limits.steps,
                     .plain = seed % 4 == 0};
    return make(out, &state, &(node_set){{contract->schema->root}, 1}, 0);
}
