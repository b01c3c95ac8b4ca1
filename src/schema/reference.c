/* Resolves each reference, and refuses cycles that would make evaluation loop forever. */
#include "schema/build.h"
#include "schema/uri.h"
#include "json/pointer.h"

#define NARROW_OBJECT 16

struct tenon_member_place {
    const tenon_json *object;
    const tenon_json *value;
    tenon_str step; /* "/" and the escaped key; empty in the row that says `object` is indexed */
};

static uint32_t hash_place(const tenon_json *object, tenon_str step)
{
    return tenon_hash_word((uintptr_t)object) ^ tenon_hash_text(step);
}

static const tenon_json *find_place(const tenon_build *build, const tenon_json *object,
                                    tenon_str step)
{
    tenon_hash_index_search search = {.hash = hash_place(object, step)};
    while (tenon_hash_index_next(&build->members.table, &search)) {
        const struct tenon_member_place *place = &build->members.items[search.position];
        if (place->object == object && tenon_str_equal(place->step, step))
            return place->value;
    }
    return NULL;
}

static void add_place(tenon_build *build, struct tenon_member_place place)
{
    struct tenon_member_place *slot = TENON_PUSH(&build->scratch, &build->members);
    if (!slot)
        return;
    *slot = place;
    tenon_hash_index_add(&build->members.table, &build->scratch,
                         hash_place(place.object, place.step), build->members.count - 1);
}

/* One step of a pointer. A wide $defs is indexed, or n references into it would cost n squared. */
static const tenon_json *take_step(tenon_build *build, const tenon_json *json, tenon_str step)
{
    if (json->type != TENON_JSON_OBJECT || json->len <= NARROW_OBJECT)
        return tenon_json_pointer_resolve(json, step);
    if (!find_place(build, json, TENON_STR(""))) {
        add_place(build, (struct tenon_member_place){json, json, TENON_STR("")});
        tenon_buf key = TENON_BUF_INIT;
        for (size_t i = 0; i < json->len; i++) {
            tenon_buf_truncate(&key, 0);
            tenon_json_pointer_add_key(&key, tenon_json_text(&json->members[i].key));
            tenon_str kept = tenon_arena_copy(&build->scratch, tenon_buf_str(&key));
            add_place(build, (struct tenon_member_place){json, &json->members[i].value, kept});
        }
        tenon_buf_finish(&key, &build->scratch);
    }
    return find_place(build, json, step);
}

/* Leaves `*out` NULL if nothing is there. A target under an unknown keyword is read only now. */
static tenon_status follow_pointer(const tenon_schema_node **out, tenon_build *build,
                                   const tenon_schema_node *root, tenon_str pointer)
{
    const tenon_schema_node *nearest = root;
    const tenon_json *json = root->json;
    tenon_str below = pointer;
    *out = NULL;
    while (pointer.len > 0) {
        const char *slash = memchr(pointer.ptr + 1, '/', pointer.len - 1);
        tenon_str step = {pointer.ptr, slash ? (size_t)(slash - pointer.ptr) : pointer.len};
        pointer = tenon_str_skip(pointer, step.len);
        json = take_step(build, json, step);
        if (!json)
            return TENON_OK;
        const tenon_schema_node *node = tenon_build_node_of(build, json);
        if (node) {
            nearest = node;
            below = pointer;
        }
    }
    return tenon_build_subschema(out, build, nearest, tenon_arena_copy(build->arena, below), json);
}

static tenon_status look_up(const tenon_schema_node **out, tenon_build *build,
                            const tenon_reference *reference, const char *uri)
{
    const tenon_name *name = tenon_build_find_name(build, uri);
    *out = name ? name->node : NULL;
    if (name && name->ambiguous)
        return tenon_build_fail(build, reference->from, reference->text,
                                "%s is ambiguous: several subschemas have that id or anchor",
                                tenon_build_quote(build, reference->text));
    return TENON_OK;
}

static tenon_status find_root(const tenon_schema_node **out, tenon_build *build,
                              const tenon_reference *reference, tenon_str address)
{
    const tenon_resource *resource = reference->from->plan.resource;
    *out = resource->root;
    if (address.len == 0)
        return TENON_OK;
    const char *uri = tenon_uri_resolve(build->arena, resource->uri, address);
    if (!uri)
        return tenon_build_fail(build, reference->from, reference->text,
                                "the reference %s is not a URI",
                                tenon_build_quote(build, reference->text));
    tenon_status status = look_up(out, build, reference, uri);
    if (status != TENON_OK || *out)
        return status;
    tenon_schema_node *loaded = NULL;
    status = tenon_build_load(&loaded, build, reference, address, uri);
    *out = loaded;
    return status;
}

static tenon_status find_fragment(const tenon_schema_node **out, tenon_build *build,
                                  const tenon_reference *reference, const tenon_schema_node *root,
                                  tenon_str fragment)
{
    if (fragment.len == 0 || fragment.ptr[0] == '/')
        return follow_pointer(out, build, root, fragment);
    const char *uri =
        tenon_arena_printf(&build->scratch, "%s#%s", root->plan.resource->uri, fragment.ptr);
    return look_up(out, build, reference, uri);
}

/* A dynamic reference is an ordinary one unless its first target declares the anchor. */
static void set_dynamic(tenon_build *build, tenon_schema_node *from,
                        const tenon_schema_node *target, tenon_str fragment)
{
    const tenon_resource *resource = target->plan.resource;
    from->dynamic_ref = target;
    for (size_t i = 0; i < resource->dynamic_anchors.count; i++) {
        const tenon_anchor *anchor = &resource->dynamic_anchors.items[i];
        if (anchor->node == target && tenon_str_is(fragment, anchor->name)) {
            from->plan.dynamic_anchor = anchor->name;
            build->schema->dynamic = true;
            return;
        }
    }
}

static tenon_status resolve(tenon_build *build, tenon_reference reference)
{
    tenon_str address = tenon_json_text(reference.text);
    tenon_str fragment = tenon_uri_decode(&build->scratch, tenon_uri_take_fragment(&address));
    const tenon_schema_node *root;
    const tenon_schema_node *target = NULL;
    tenon_status status = find_root(&root, build, &reference, address);
    while (status == TENON_OK && root) {
        status = find_fragment(&target, build, &reference, root, fragment);
        /* Real schemas often use ids only as labels, and still mean "#" to be the whole file. */
        const tenon_resource *outer = root->plan.resource->outer;
        root = !target && address.len == 0 && outer ? outer->root : NULL;
    }
    if (status != TENON_OK)
        return status;
    if (!target)
        return tenon_build_fail(build, reference.from, reference.text,
                                "the reference %s points to nothing",
                                tenon_build_quote(build, reference.text));
    if (reference.dynamic)
        set_dynamic(build, reference.from, target, fragment);
    else
        reference.from->ref = target;
    return TENON_OK;
}

/* The subschemas that apply to the same value as `node`; some of them are NULL. False past the
 * last. */
static bool in_place_at(const tenon_schema_node **out, const tenon_schema_node *node, size_t at)
{
    const tenon_schema_node *single[] = {node->ref,       node->dynamic_ref, node->negated,
                                         node->condition, node->then,        node->otherwise};
    const tenon_schema_list lists[] = {
        {single, TENON_COUNT(single)}, node->all_of, node->any_of, node->one_of};
    for (size_t i = 0; i < TENON_COUNT(lists); i++) {
        if (at < lists[i].count) {
            *out = lists[i].items[at];
            return true;
        }
        at -= lists[i].count;
    }
    if (at >= node->dependent_schemas.count)
        return false;
    *out = node->dependent_schemas.items[at].schema;
    return true;
}

typedef struct visit {
    const tenon_schema_node *came_from;
    size_t next_edge;
    enum {
        UNSEEN,
        OPEN,
        CLOSED
    } state;
} visit;

/* Depth first, without recursion: a chain of references can be as long as the schema. */
static const tenon_schema_node *find_cycle(visit *visits, const tenon_schema_node *node)
{
    while (node) {
        visit *here = &visits[node->index];
        const tenon_schema_node *next;
        here->state = OPEN;
        if (!in_place_at(&next, node, here->next_edge++)) {
            here->state = CLOSED;
            node = here->came_from;
        } else if (next && visits[next->index].state == OPEN) {
            return node;
        } else if (next && visits[next->index].state == UNSEEN) {
            visits[next->index].came_from = node;
            node = next;
        }
    }
    return NULL;
}

static tenon_status refuse_cycles(tenon_build *build)
{
    visit *visits = tenon_arena_array(&build->scratch, build->nodes.count, sizeof *visits);
    if (!visits)
        return tenon_fail_nomem(build->err);
    for (size_t i = 0; i < build->nodes.count; i++) {
        const tenon_schema_node *node =
            visits[i].state == UNSEEN ? find_cycle(visits, build->nodes.items[i]) : NULL;
        if (!node)
            continue;
        const tenon_json *ref = tenon_json_get(node->json, "$ref");
        return tenon_build_fail(build, node, ref ? ref : node->json,
                                "reference cycle: this leads back to itself without entering a "
                                "property or an item, so no value could ever be checked");
    }
    return TENON_OK;
}

tenon_status tenon_build_link(tenon_build *build)
{
    /* Resolving one may add more. */
    for (size_t i = 0; i < build->references.count; i++) {
        tenon_status status = resolve(build, build->references.items[i]);
        if (status != TENON_OK)
            return status;
    }
    tenon_status status = tenon_build_check(build);
    return status == TENON_OK ? refuse_cycles(build) : status;
}
