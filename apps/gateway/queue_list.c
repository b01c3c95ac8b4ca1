/* GET /v1/queue: a page of cases, and how many there are. */
#include <stdlib.h>

#include "gateway/queue.h"
#include "gateway/routes.h"
#include "gateway/store_route.h"
#include "json/builder.h"

enum {
    GREATEST_OFFSET = 1000000000
};

typedef struct list_query {
    tenon_case_choice choice;
    int64_t offset;
    bool preview;
} list_query;

typedef struct listing {
    gw_exchange *exchange;
    int64_t to_skip;
    int64_t wanted;
    int64_t rows_read;
    bool has_more;
    tenon_json cases;
} listing;

static tenon_status add_case(void *data, const tenon_case_row *row, tenon_error *err)
{
    listing *page = data;
    tenon_arena *arena = &page->exchange->arena;
    page->rows_read++;
    if (page->has_more || !gw_queue_may_see(page->exchange, row) || page->to_skip-- > 0)
        return TENON_OK;
    page->has_more = page->cases.len == page->wanted;
    if (!page->has_more) {
        tenon_json json = tenon_case_summary_json(arena, row);
        tenon_json_append(arena, &page->cases, tenon_json_copy(arena, &json));
    }
    return tenon_arena_check(arena, err);
}

static tenon_status read_page(listing *out, gw_exchange *exchange, tenon_store *store,
                              tenon_store_filter filter, tenon_error *err)
{
    const list_query *query = exchange->data;
    int64_t wanted = filter.limit;
    /* Hidden cases must not shorten the page, so read further until it is full. */
    for (filter.limit += query->offset + 1;; filter.limit *= 16) {
        *out = (listing){exchange, query->offset, wanted, .cases = tenon_json_array()};
        tenon_status status = tenon_queue_each(store, &filter, &query->choice, add_case, out, err);
        if (status != TENON_OK || out->has_more || out->rows_read < filter.limit)
            return status;
    }
}

static tenon_status add_previews(tenon_json *cases, tenon_arena *arena, tenon_store *store,
                                 tenon_error *err)
{
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < cases->len; i++) {
        tenon_str text;
        const char *id = tenon_json_cstr(tenon_json_get(&cases->items[i], "id"));
        status = tenon_queue_preview(&text, arena, store, id, err);
        tenon_json_set(arena, &cases->items[i], "preview", tenon_json_string(arena, text));
    }
    return status;
}

typedef struct tally {
    struct tally_entry {
        const char *name;
        int64_t count;
    } * items;
    size_t count;
    size_t capacity;
} tally;

/* With `sorted`, the names come in order, so only the last one can match. */
static void tally_add(tally *to, tenon_arena *arena, const char *name, int64_t count, bool sorted)
{
    for (size_t i = sorted && to->count > 0 ? to->count - 1 : 0; i < to->count; i++) {
        if (strcmp(to->items[i].name, name) == 0) {
            to->items[i].count += count;
            return;
        }
    }
    struct tally_entry *slot = TENON_PUSH(arena, to);
    if (slot)
        *slot = (struct tally_entry){tenon_arena_strdup(arena, name), count};
}

static tenon_json tally_json(tenon_arena *arena, const tally *from)
{
    tenon_json json = tenon_json_object();
    for (size_t i = 0; i < from->count; i++)
        tenon_json_add(arena, &json, tenon_json_literal(from->items[i].name),
                       tenon_json_integer(arena, from->items[i].count));
    return json;
}

/* Each tally obeys every filter but its own, so it says what another choice there would list. */
typedef struct counts {
    gw_exchange *exchange;
    const char *workflow;
    int64_t total;
    tally states;
    tally workflows;
    tally failure_types;
} counts;

static bool is_chosen(const char *choice, const char *value)
{
    return !choice || (value && strcmp(choice, value) == 0);
}

static tenon_status count_kind(void *data, const tenon_case_row *kind, int64_t count,
                               tenon_error *err)
{
    counts *all = data;
    tenon_arena *arena = &all->exchange->arena;
    const tenon_case_choice *choice = &((const list_query *)all->exchange->data)->choice;
    if (!gw_queue_may_see(all->exchange, kind))
        return TENON_OK;
    bool state = is_chosen(choice->state, kind->state);
    bool workflow = is_chosen(all->workflow, kind->workflow) ||
                    tenon_str_is(tenon_workflow_name(kind->workflow), all->workflow);
    bool failure =
        is_chosen(choice->failure_type, kind->failure_type) &&
        choice->audits != (tenon_case_is_audit(kind) ? TENON_NO_AUDITS : TENON_ONLY_AUDITS);
    if (workflow && failure)
        tally_add(&all->states, arena, kind->state, count, false);
    if (state && failure)
        tally_add(&all->workflows, arena, kind->workflow, count, true);
    if (state && workflow && kind->failure_type)
        tally_add(&all->failure_types, arena, kind->failure_type, count, false);
    all->total += state && workflow && failure ? count : 0;
    return tenon_arena_check(arena, err);
}

static tenon_status add_counts(tenon_json *out, gw_exchange *exchange, tenon_store *store,
                               tenon_store_filter filter, tenon_error *err)
{
    static const char *const states[] = {TENON_CASE_OPEN, TENON_CASE_RESOLVED, TENON_CASE_REJECTED};
    tenon_arena *arena = &exchange->arena;
    counts all = {.exchange = exchange, .workflow = filter.workflow};
    for (size_t i = 0; i < TENON_COUNT(states); i++)
        tally_add(&all.states, arena, states[i], 0, false);
    filter.workflow = NULL;
    tenon_status status = tenon_queue_count(store, &filter, count_kind, &all, err);
    tenon_json json = tally_json(arena, &all.states);
    tenon_json_set(arena, &json, "workflows", tally_json(arena, &all.workflows));
    tenon_json_set(arena, &json, "failure_types", tally_json(arena, &all.failure_types));
    tenon_json_set(arena, out, "total", tenon_json_integer(arena, all.total));
    tenon_json_set(arena, out, "counts", json);
    return status;
}

/* Otherwise a case that was pruned would look like the end of the list. */
static tenon_status check_after(gw_exchange *exchange, tenon_store *store, const char *tenant,
                                tenon_error *err)
{
    tenon_case_choice *choice = &((list_query *)exchange->data)->choice;
    tenon_status status = choice->after ? tenon_queue_expand_id(&choice->after, &exchange->arena,
                                                                store, tenant, choice->after, err)
                                        : TENON_OK;
    if (status == TENON_ERR_USAGE)
        gw_refuse_param(exchange, "invalid_value", "after",
                        "after takes the id of one of your cases");
    return status;
}

static tenon_status list(gw_exchange *exchange, tenon_store *store,
                         const tenon_store_filter *filter, tenon_error *err)
{
    tenon_arena *arena = &exchange->arena;
    const list_query *query = exchange->data;
    tenon_store_filter own = *filter;
    if (exchange->caller->key)
        own.tenant = gw_queue_tenant(exchange);
    listing page;
    tenon_status status = check_after(exchange, store, own.tenant, err);
    if (status == TENON_OK)
        status = read_page(&page, exchange, store, own, err);
    if (status == TENON_OK && query->preview)
        status = add_previews(&page.cases, arena, store, err);
    if (status != TENON_OK)
        return status == TENON_ERR_USAGE ? TENON_OK : status;
    tenon_json json =
        TENON_OBJECT(arena, {"object", tenon_json_literal("list")}, {"data", page.cases},
                     {"has_more", tenon_json_boolean(page.has_more)});
    status = add_counts(&json, exchange, store, own, err);
    gw_reply_json(exchange, &json);
    return status;
}

static bool read_text(const char **out, gw_exchange *exchange, const char *name)
{
    *out = gw_head_query(exchange->head, &exchange->arena, name);
    return tenon_str_utf8_prefix(tenon_str_of(*out)) == tenon_str_of(*out).len ||
           gw_refuse_param(exchange, "invalid_value", name, "%s is not UTF-8", name);
}

/* `*out` is 0 if the parameter is absent, 1 for the `first` word and 2 for the `second`. */
static bool read_either(int *out, gw_exchange *exchange, const char *name, const char *first,
                        const char *second)
{
    const char *text = gw_head_query(exchange->head, &exchange->arena, name);
    *out = !text ? 0 : strcmp(text, first) == 0 ? 1 : 2;
    return *out < 2 || strcmp(text, second) == 0 ||
           gw_refuse_param(exchange, "invalid_value", name, "%s takes %s or %s", name, first,
                           second);
}

static bool read_query(list_query *out, gw_exchange *exchange)
{
    static const tenon_audit_choice audit_choices[] = {TENON_WITH_AUDITS, TENON_ONLY_AUDITS,
                                                       TENON_NO_AUDITS};
    const char *state = gw_head_query(exchange->head, &exchange->arena, "state");
    const char *offset = gw_head_query(exchange->head, &exchange->arena, "offset");
    int audit;
    int order;
    int preview;
    state = state ? state : TENON_CASE_OPEN;
    out->choice.state = strcmp(state, "all") == 0 ? NULL : state;
    if (out->choice.state && !tenon_case_is_state(state))
        return gw_refuse_param(exchange, "invalid_value", "state",
                               "state takes open, resolved, rejected or all");
    if (!read_text(&out->choice.failure_type, exchange, "failure_type") ||
        !read_text(&out->choice.after, exchange, "after") ||
        !read_either(&audit, exchange, "audit", "true", "false") ||
        !read_either(&order, exchange, "order", "newest", "oldest") ||
        !read_either(&preview, exchange, "preview", "true", "false"))
        return false;
    out->choice.audits = audit_choices[audit];
    out->choice.newest_first = order == 1;
    out->preview = preview == 1;
    char *end = NULL;
    out->offset = offset ? strtoll(offset, &end, 10) : 0;
    return ((!end || (!*end && *offset)) && out->offset >= 0 && out->offset <= GREATEST_OFFSET) ||
           gw_refuse_param(exchange, "invalid_value", "offset",
                           "offset takes a whole number from 0 to %d", GREATEST_OFFSET);
}

void gw_serve_queue(gw_exchange *exchange)
{
    list_query *query = tenon_arena_zalloc(&exchange->arena, sizeof *query);
    exchange->data = query;
    if (query && read_query(query, exchange))
        gw_store_route_serve(exchange, list);
    else
        gw_exchange_finish(exchange);
}
