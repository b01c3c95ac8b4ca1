#include "lint/prover.h"

#include "schema/pattern.h"

enum {
    /* Each claim costs this many steps, which bounds memory to some tens of megabytes by default.
     */
    STEPS_PER_CLAIM = 24,
    /* Each open claim uses a few stack frames, so their depth is limited. */
    MOST_OPEN_CLAIMS = 1024,
};

const unsigned tenon_value_kinds[] = {TENON_TYPE_NULL,
                                      TENON_TYPE_BOOLEAN,
                                      TENON_TYPE_NUMBER,
                                      TENON_TYPE_STRING,
                                      TENON_TYPE_ARRAY,
                                      TENON_TYPE_OBJECT,
                                      0};

void tenon_prover_init(tenon_prover *prover, const tenon_schema *schema, const tenon_schema *other)
{
    *prover = (tenon_prover){
        .steps = schema->limits.steps,
        .dynamic = schema->dynamic || (other && other->dynamic),
    };
}

tenon_status tenon_prover_finish(tenon_prover *prover, tenon_error *err)
{
    tenon_status status = tenon_arena_check(&prover->arena, err);
    tenon_arena_release(&prover->arena);
    tenon_arena_release(&prover->scratch);
    return status;
}

bool tenon_prover_spend(tenon_prover *prover, size_t steps)
{
    bool enough = steps <= prover->steps && !prover->arena.failed;
    prover->steps = enough ? prover->steps - steps : 0;
    prover->gave_up |= !enough;
    return enough;
}

tenon_verdict tenon_prover_validate(tenon_prover *prover, tenon_subschema against,
                                    const tenon_json *value)
{
    if (prover->dynamic || !tenon_prover_spend(prover, 1))
        return TENON_VERDICT_LIMIT;
    tenon_verdict verdict = tenon_schema_validate_within(NULL, &prover->steps, &prover->scratch,
                                                         against.schema, against.node, value);
    prover->arena.failed |= prover->scratch.failed;
    tenon_arena_reset(&prover->scratch);
    return verdict;
}

tenon_verdict tenon_prover_match(tenon_prover *prover, const tenon_schema_entry *entry,
                                 tenon_str name)
{
    bool matches = false;
    tenon_status status = tenon_pattern_match(&matches, &prover->steps, entry->pattern, name);
    prover->arena.failed |= status == TENON_ERR_NOMEM;
    if (status != TENON_OK)
        return TENON_VERDICT_LIMIT;
    return matches ? TENON_VERDICT_VALID : TENON_VERDICT_INVALID;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

static uint64_t hash_claim(const tenon_claim *claim)
{
    uint64_t hash = mix(mix(claim->kind, claim->outline.types), (uintptr_t)claim->subjects[0]);
    hash = mix(hash, (uintptr_t)claim->subjects[1]);
    for (size_t i = 0; i < claim->outline.count; i++) {
        const tenon_conjunct *part = &claim->outline.items[i];
        hash = mix(mix(hash, (uintptr_t)part->node), (uint64_t)part->any_of << 32 | part->one_of);
    }
    return hash;
}

static bool same_claim(const tenon_claim *a, const tenon_claim *b)
{
    if (a->hash != b->hash || a->kind != b->kind || a->subjects[0] != b->subjects[0] ||
        a->subjects[1] != b->subjects[1] || a->outline.types != b->outline.types ||
        a->outline.count != b->outline.count)
        return false;
    for (size_t i = 0; i < a->outline.count; i++) {
        const tenon_conjunct *x = &a->outline.items[i];
        const tenon_conjunct *y = &b->outline.items[i];
        if (x->node != y->node || x->any_of != y->any_of || x->one_of != y->one_of)
            return false;
    }
    return true;
}

static void link_claim(tenon_claim **buckets, size_t count, tenon_claim *claim)
{
    claim->next = buckets[claim->hash % count];
    buckets[claim->hash % count] = claim;
}

static bool grow(tenon_prover *prover)
{
    size_t count = prover->bucket_count * 4 + 63;
    tenon_claim **buckets = tenon_arena_array(&prover->arena, count, sizeof *buckets);
    if (!buckets)
        return false;
    for (size_t i = 0; i < prover->bucket_count; i++) {
        for (tenon_claim *claim = prover->buckets[i], *next; claim; claim = next) {
            next = claim->next;
            link_claim(buckets, count, claim);
        }
    }
    prover->buckets = buckets;
    prover->bucket_count = count;
    return true;
}

tenon_claim *tenon_claim_find(tenon_prover *prover, tenon_claim_kind kind,
                              const tenon_outline *outline, const void *first, const void *second)
{
    tenon_claim wanted = {.kind = kind, .subjects = {first, second}};
    if (outline)
        wanted.outline = *outline;
    prover->gave_up |= prover->depth >= MOST_OPEN_CLAIMS;
    if (prover->depth >= MOST_OPEN_CLAIMS ||
        !tenon_prover_spend(prover, 1 + wanted.outline.count) ||
        (prover->claim_count >= prover->bucket_count && !grow(prover)))
        return NULL;
    wanted.hash = hash_claim(&wanted);
    tenon_claim *claim = prover->buckets[wanted.hash % prover->bucket_count];
    while (claim && !same_claim(claim, &wanted))
        claim = claim->next;
    if (claim || !tenon_prover_spend(prover, STEPS_PER_CLAIM))
        return claim;
    claim = tenon_arena_alloc(&prover->arena, sizeof *claim);
    if (!claim)
        return NULL;
    *claim = wanted;
    link_claim(prover->buckets, prover->bucket_count, claim);
    prover->claim_count++;
    return claim;
}

void tenon_claim_open(tenon_prover *prover, tenon_claim *claim)
{
    claim->state = TENON_CLAIM_HOLDS;
    claim->earlier = prover->opened[claim->kind];
    prover->opened[claim->kind] = claim;
    prover->depth++;
}

bool tenon_claim_close(tenon_prover *prover, tenon_claim *claim, bool holds)
{
    prover->depth--;
    if (holds)
        return true;
    for (tenon_claim *later = prover->opened[claim->kind]; later != claim; later = later->earlier)
        later->state = TENON_CLAIM_UNTRIED;
    prover->opened[claim->kind] = claim->earlier;
    claim->state = TENON_CLAIM_FAILS;
    return false;
}
