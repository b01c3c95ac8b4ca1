#include "catalog/aliases.h"

#include "catalog/internal.h"
#include "contract/load.h"

enum {
    LONGEST_NAME = 128,
    MOST_DEPLOYMENTS = 64,
    DEEPEST_NESTING = 16,
};

const tenon_alias *tenon_catalog_alias_at(const tenon_catalog *catalog, size_t index)
{
    return index < catalog->alias_count ? &catalog->aliases[index] : NULL;
}

const tenon_alias *tenon_catalog_alias(const tenon_catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->alias_count; i++) {
        if (strcmp(catalog->aliases[i].name, name) == 0)
            return &catalog->aliases[i];
    }
    return NULL;
}

const char *tenon_aliases_hint(tenon_arena *arena, const tenon_catalog *catalog, const char *name)
{
    tenon_suggestion near = {.typed = tenon_str_of(name)};
    for (size_t i = 0; i < catalog->alias_count; i++)
        tenon_suggestion_offer(&near, catalog->aliases[i].name);
    return near.best ? tenon_arena_printf(arena, "did you mean the alias \"%s\"?", near.best)
                     : "a bare name must be one of the `aliases` in tenon.yaml";
}

/* The settings of the entry that names an alias win over those of its deployments. */
static tenon_model_entry deployment_under(tenon_arena *arena, tenon_model_entry deployment,
                                          const tenon_model_entry *entry)
{
    tenon_json *params = entry->params ? tenon_arena_alloc(arena, sizeof *params) : NULL;
    if (params) {
        *params = tenon_json_merge(arena, deployment.params, entry->params);
        deployment.params = params;
    }
    if (entry->has_min_confidence) {
        deployment.has_min_confidence = true;
        deployment.min_confidence = entry->min_confidence;
    }
    return deployment;
}

static void append(tenon_model_list *list, tenon_arena *arena, tenon_model_entry entry)
{
    tenon_model_entry *slot = TENON_PUSH(arena, list);
    if (slot)
        *slot = entry;
}

void tenon_model_list_add(tenon_model_list *list, tenon_arena *arena, const tenon_catalog *catalog,
                          const tenon_model_entry *entry)
{
    const tenon_alias *alias = tenon_catalog_alias(catalog, entry->id);
    size_t group = list->count + 1;
    if (!alias)
        append(list, arena, *entry);
    for (size_t i = 0; alias && i < alias->deployments.count; i++) {
        tenon_model_entry added = deployment_under(arena, alias->deployments.items[i], entry);
        added.alias = (tenon_alias_place){group, added.weight};
        added.weight = entry->weight;
        append(list, arena, added);
    }
}

tenon_model_list tenon_contract_models(tenon_arena *arena, const tenon_catalog *catalog,
                                       const tenon_contract *contract)
{
    tenon_model_list list = {0};
    for (size_t i = 0; i < contract->model_count; i++)
        tenon_model_list_add(&list, arena, catalog, &contract->models[i]);
    return list;
}

tenon_model_list tenon_named_models(tenon_arena *arena, const tenon_catalog *catalog,
                                    const char *const *names, size_t count)
{
    tenon_model_list list = {0};
    for (size_t i = 0; i < count; i++)
        tenon_model_list_add(&list, arena, catalog, &(tenon_model_entry){.id = names[i]});
    return list;
}

const tenon_model_entry *tenon_model_list_find(const tenon_model_list *list, const char *id)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].id, id) == 0)
            return &list->items[i];
    }
    return NULL;
}

#define UNKNOWN_NAME "a model is written provider/model, not \"%.80s\"; %s"

tenon_status tenon_contract_check_aliases(const tenon_contract *contract,
                                          const tenon_catalog *catalog, tenon_arena *arena,
                                          tenon_error *err)
{
    for (size_t i = 0; i < contract->model_count; i++) {
        const char *id = contract->models[i].id;
        if (strchr(id, '/') || tenon_catalog_alias(catalog, id))
            continue;
        const tenon_json *entry = tenon_json_at(tenon_json_get(contract->document, "models"), i);
        return tenon_fail_at(err, TENON_ERR_CONTRACT, contract->source, entry ? entry->offset : 0,
                             UNKNOWN_NAME, id, tenon_aliases_hint(arena, catalog, id));
    }
    const char *id = contract->policy.shadow.model;
    if (!id || strchr(id, '/') || tenon_catalog_alias(catalog, id))
        return TENON_OK;
    const tenon_json *entry =
        tenon_json_get(tenon_json_get(contract->document, "policy"), "shadow");
    return tenon_fail_at(err, TENON_ERR_CONTRACT, contract->source, entry ? entry->offset : 0,
                         UNKNOWN_NAME, id, tenon_aliases_hint(arena, catalog, id));
}

typedef struct alias_reader {
    tenon_load load;
    tenon_catalog *catalog;
    const tenon_json *map;
    size_t path[DEEPEST_NESTING]; /* the aliases being read, each named by the one before it */
    size_t depth;
} alias_reader;

static void read_alias(alias_reader *reader, size_t index, const tenon_json *at);

static double total_weight(const tenon_model_list *list)
{
    double total = 0;
    for (size_t i = 0; i < list->count; i++)
        total += list->items[i].weight;
    return total;
}

/* The entry's share of the first calls is divided as the inner alias divides its own. */
static void add_inner(alias_reader *reader, tenon_alias *alias, const tenon_model_entry *entry,
                      const tenon_json *at)
{
    tenon_arena *arena = reader->load.arena;
    const tenon_alias *inner = tenon_catalog_alias(reader->catalog, entry->id);
    if (!inner) {
        tenon_load_fail(&reader->load, at, UNKNOWN_NAME, entry->id,
                        tenon_aliases_hint(arena, reader->catalog, entry->id));
        return;
    }
    read_alias(reader, (size_t)(inner - reader->catalog->aliases), at);
    double total = total_weight(&inner->deployments);
    for (size_t i = 0; tenon_load_ok(&reader->load) && i < inner->deployments.count; i++) {
        tenon_model_entry added = deployment_under(arena, inner->deployments.items[i], entry);
        added.weight = entry->weight * (total > 0 ? added.weight / total : i == 0);
        append(&alias->deployments, arena, added);
    }
}

static void add_deployment(alias_reader *reader, tenon_alias *alias, const tenon_model_entry *entry,
                           const tenon_json *at)
{
    tenon_load *load = &reader->load;
    tenon_str provider = {entry->id, strcspn(entry->id, "/")};
    if (!entry->id[provider.len])
        add_inner(reader, alias, entry, at);
    else if (tenon_catalog_provider(reader->catalog, provider))
        append(&alias->deployments, load->arena, *entry);
    else
        tenon_load_fail(load, at, "%s",
                        tenon_providers_unknown(load->arena, reader->catalog, provider));
    if (alias->deployments.count > MOST_DEPLOYMENTS)
        tenon_load_fail(load, at, "an alias has at most %d deployments", MOST_DEPLOYMENTS);
}

static bool enter(alias_reader *reader, size_t index, const tenon_json *at)
{
    const tenon_alias *aliases = reader->catalog->aliases;
    const char *circle = aliases[index].name;
    for (size_t i = reader->depth; i > 0 && tenon_load_ok(&reader->load); i--) {
        circle = tenon_arena_printf(reader->load.arena, "%s lists %s",
                                    aliases[reader->path[i - 1]].name, circle);
        if (reader->path[i - 1] == index)
            tenon_load_fail(&reader->load, at, "the aliases go in a circle: %s", circle);
    }
    if (reader->depth == DEEPEST_NESTING)
        tenon_load_fail(&reader->load, at, "aliases nest at most %d deep", DEEPEST_NESTING);
    else if (tenon_load_ok(&reader->load))
        reader->path[reader->depth++] = index;
    return tenon_load_ok(&reader->load);
}

static void read_alias(alias_reader *reader, size_t index, const tenon_json *at)
{
    tenon_load *load = &reader->load;
    tenon_alias *alias = &reader->catalog->aliases[index];
    const tenon_json_member *member = &reader->map->members[index];
    bool is_list = member->value.type == TENON_JSON_ARRAY;
    const tenon_json *items = is_list ? member->value.items : &member->value;
    size_t count = is_list ? member->value.len : member->value.type != TENON_JSON_NULL;
    if (!enter(reader, index, at))
        return;
    if (count == 0)
        tenon_load_fail(load, &member->key, "the alias %s lists no model", alias->name);
    tenon_model_list entries = {0};
    tenon_json meaning = tenon_json_array();
    for (size_t i = 0; alias->deployments.count == 0 && i < count && tenon_load_ok(load); i++) {
        tenon_model_entry entry = {0};
        tenon_load_model(load, &entry, &meaning, &items[i]);
        append(&entries, load->arena, entry);
    }
    /* With no weights the first entry takes every first call, which an inner alias may divide. */
    if (entries.count > 0 && total_weight(&entries) == 0)
        entries.items[0].weight = 1;
    for (size_t i = 0; i < entries.count && tenon_load_ok(load); i++)
        add_deployment(reader, alias, &entries.items[i], &items[i]);
    reader->depth--;
}

static bool is_alias_name(const tenon_json *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:-";
    return name->len > 0 && name->len <= LONGEST_NAME && strspn(name->text, allowed) == name->len;
}

tenon_status tenon_aliases_read(tenon_catalog *catalog, const tenon_settings_reader *settings,
                                const tenon_json *map)
{
    size_t count = tenon_settings_size(map);
    tenon_status status = tenon_settings_check_map(settings, map, "aliases");
    if (status != TENON_OK || count == 0)
        return status;
    catalog->aliases = tenon_arena_array(settings->arena, count, sizeof *catalog->aliases);
    if (!catalog->aliases)
        return tenon_fail_nomem(settings->err);
    for (size_t i = 0; i < count; i++) {
        const tenon_json *name = &map->members[i].key;
        if (!is_alias_name(name))
            return tenon_settings_fail(
                settings, name, "an alias's name has up to %d ASCII letters, digits and \"._:-\"",
                LONGEST_NAME);
        catalog->aliases[catalog->alias_count++] = (tenon_alias){.name = name->text};
    }
    alias_reader reader = {
        .load = {.arena = settings->arena, .source = settings->source, .err = settings->err},
        .catalog = catalog,
        .map = map,
    };
    for (size_t i = 0; i < count; i++)
        read_alias(&reader, i, &map->members[i].key);
    if (tenon_load_ok(&reader.load) || reader.load.status == TENON_ERR_NOMEM)
        return reader.load.status;
    return tenon_fail(settings->err, TENON_ERR_CONFIG, "%s", tenon_error_message(settings->err));
}
