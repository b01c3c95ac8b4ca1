#include "gateway/schemas.h"

#include "lint/diff.h"
#include "json/pointer.h"

enum {
    SCHEMAS_KEPT = 256,
    BYTES_KEPT = 128 << 20,
    /* A schema can take 100 times its text once it is lowered, so one that is kept has at most a
     * tenth of the memory. */
    MEMORY_PER_BYTE_KEPT = 1024,
    MOST_SUBSCHEMAS = 10000,
    HEAVIEST = 2000,
    MISMATCHES_NAMED = 3,
};

void gw_schemas_init(gw_schemas *cache, size_t max_memory)
{
    cache->largest_kept = max_memory / MEMORY_PER_BYTE_KEPT;
    tenon_lru_init(
        &cache->lru,
        (tenon_lru_limits){.entries = SCHEMAS_KEPT, .bytes = BYTES_KEPT, .entries_of_any_size = 1});
}

void gw_schemas_release(gw_schemas *cache)
{
    tenon_lru_release(&cache->lru);
}

gw_schema *gw_schemas_find(gw_schemas *cache, tenon_arena *holder, tenon_str key)
{
    return tenon_lru_find(&cache->lru, holder, key);
}

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

/* `shown` is the contract's schema as the gateway hands it out. */
static tenon_status compare(gw_schema *schema, const tenon_schema *sent, const tenon_schema *own,
                            const tenon_json *shown, tenon_error *err)
{
    tenon_arena *arena = &schema->entry.shared.arena;
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_changes changes = {0};
    tenon_status status = TENON_OK;
    /* What the gateway handed out is accepted even where the proof would be too hard. */
    if (!tenon_json_equal(sent->root->json, shown, &scratch))
        status = tenon_diff_values(&changes, &scratch, sent, own, err);
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < changes.count && i < MISMATCHES_NAMED; i++) {
        const tenon_change *change = &changes.items[i];
        tenon_str path = change->path.len > 0 ? change->path : TENON_STR("the answer");
        tenon_buf_printf(&text, "%s%.*s: %s", i > 0 ? "; " : "", TENON_STR_ARG(path),
                         change->message);
    }
    if (changes.count > MISMATCHES_NAMED)
        tenon_buf_printf(&text, "; and %zu more", changes.count - MISMATCHES_NAMED);
    if (changes.count > 0)
        schema->mismatch = tenon_buf_finish(&text, arena).ptr;
    tenon_arena_release(&scratch);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

static tenon_status compare_tool(gw_schema *schema, const tenon_contract *sent,
                                 const tenon_contract *contract, tenon_error *err)
{
    tenon_status status = TENON_OK;
    for (size_t i = 0; i < contract->tool_count && !schema->mismatch && status == TENON_OK; i++) {
        const tenon_contract *own = contract->tools[i].contract;
        if (strcmp(own->name, sent->name) != 0)
            continue;
        status = compare(schema, sent->schema, own->schema, own->schema->root->json, err);
        schema->mismatched_tool = schema->mismatch ? sent->name : NULL;
    }
    return status;
}

static tenon_status compare_all(gw_schema *schema, const gw_served *served, tenon_error *err)
{
    const tenon_contract *sent = schema->contract;
    const tenon_contract *own = served->prototype->contract;
    tenon_status status = TENON_OK;
    if (sent->output == TENON_OUTPUT_SCHEMA)
        status = compare(schema, sent->schema, own->schema, &served->schema, err);
    for (size_t i = 0; i < sent->tool_count && status == TENON_OK; i++)
        status = compare_tool(schema, sent->tools[i].contract, own, err);
    return status;
}

static size_t subschemas_of(const tenon_contract *contract)
{
    size_t count = contract->schema->node_count;
    for (size_t i = 0; i < contract->tool_count; i++)
        count += subschemas_of(contract->tools[i].contract);
    return count;
}

static tenon_status compile(gw_schema *schema, const tenon_source *source,
                            const tenon_limits *limits, const gw_served *served, tenon_error *err)
{
    const tenon_schema_options options = {.limits = limits};
    tenon_status status = tenon_contract_read(&schema->contract, source, &options, err);
    if (status != TENON_OK)
        return status;
    if (!tenon_arena_defer(&schema->entry.shared.arena, release_contract, schema->contract))
        return tenon_fail_nomem(err);
    /* Each takes kilobytes to lower, for as long as its request is open. */
    size_t most = MOST_SUBSCHEMAS * (1 + (limits->request_schema_bytes - 1) / (1 << 20));
    if (!served && subschemas_of(schema->contract) > most)
        return tenon_fail(
            err, TENON_ERR_LIMIT,
            "it has over %zu subschemas (%d for each MiB of limits.request_schema_bytes)", most,
            MOST_SUBSCHEMAS);
    schema->weight = gw_schema_weight(schema->contract);
    return served ? compare_all(schema, served, err) : TENON_OK;
}

tenon_status gw_schemas_add(gw_schema **out, gw_schemas *cache, tenon_arena *holder, tenon_str key,
                            const tenon_source *source, const tenon_limits *limits,
                            const gw_served *served, tenon_error *err)
{
    gw_schema *schema = tenon_shared_new(sizeof *schema);
    if (!schema)
        return tenon_fail_nomem(err);
    atomic_fetch_add(&cache->compiled, 1);
    schema->kept = key.len <= cache->largest_kept;
    tenon_status status = compile(schema, source, limits, served, err);
    *out = status == TENON_OK ? tenon_shared_hold(schema, holder) : NULL;
    if (status == TENON_OK && !*out)
        status = tenon_fail_nomem(err);
    if (status == TENON_OK && schema->kept)
        tenon_lru_put(&cache->lru, key, schema, tenon_contract_bytes(schema->contract));
    tenon_shared_release(schema);
    return status;
}

static bool has_no_low_bound(const tenon_json *key)
{
    static const char *const keywords[] = {
        "pattern",     "patternProperties", "uniqueItems",      "multipleOf",
        "$dynamicRef", "$recursiveRef",     "unevaluatedItems", "unevaluatedProperties"};
    for (size_t i = 0; i < TENON_COUNT(keywords); i++) {
        if (tenon_json_is_text(key, keywords[i]))
            return true;
    }
    return false;
}

/* With its references unfolded, each part of a schema meets each part of a value at most once. A
 * property that only has a keyword's name makes it too heavy, which costs a little speed. */
static bool weigh(size_t *weight, const tenon_json *root, const tenon_json *node)
{
    if (!node || ++*weight > HEAVIEST)
        return false;
    for (size_t i = 0; i < tenon_json_count(node); i++) {
        if (!weigh(weight, root, &node->items[i]))
            return false;
    }
    for (size_t i = 0; node->type == TENON_JSON_OBJECT && i < node->len; i++) {
        const tenon_json *key = &node->members[i].key;
        const tenon_json *value = &node->members[i].value;
        tenon_str text = tenon_json_text(value);
        /* An id gives the references below it another root. */
        bool moves_root = node != root && text.len > 0 &&
                          (tenon_json_is_text(key, "$id") || tenon_json_is_text(key, "id"));
        if (tenon_json_is_text(key, "$ref")) {
            bool plain = tenon_str_starts_with(text, "#/") && !tenon_str_find(text, TENON_STR("%"));
            value = plain ? tenon_json_pointer_resolve(root, tenon_str_skip(text, 1)) : NULL;
        }
        if (moves_root || has_no_low_bound(key) || !weigh(weight, root, value))
            return false;
    }
    return true;
}

size_t gw_schema_weight(const tenon_contract *contract)
{
    const tenon_json *root = tenon_json_get(&contract->meaning, "schema");
    size_t weight = 0;
    if (root && !weigh(&weight, root, root))
        return SIZE_MAX;
    /* Each part of a reply meets only one of the schemas. */
    for (size_t i = 0; i < contract->tool_count; i++) {
        size_t of_tool = gw_schema_weight(contract->tools[i].contract);
        weight = of_tool > weight ? of_tool : weight;
    }
    return weight;
}
