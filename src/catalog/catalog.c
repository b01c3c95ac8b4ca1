/* Loading: the embedded data, with the user's file laid over it. */
#include "catalog/dialect.h"
#include "catalog/internal.h"
#include "json/document.h"

extern const tenon_str tenon_data_dialects;
extern const tenon_str tenon_data_models;
extern const tenon_str tenon_data_providers;
extern const tenon_str tenon_data_signals;

static tenon_status read_built_in(tenon_catalog_data *data, tenon_arena *arena, tenon_error *err)
{
    const tenon_source sources[] = {{"data/dialects.yaml", tenon_data_dialects},
                                    {"data/models.yaml", tenon_data_models},
                                    {"data/providers.yaml", tenon_data_providers},
                                    {"data/signals.yaml", tenon_data_signals}};
    tenon_json *trees[] = {&data->dialects, &data->models, &data->providers, &data->signals};
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < TENON_COUNT(sources); i++)
        status = tenon_document_read(trees[i], arena, &sources[i], &tenon_limits_default, err);
    return status;
}

static tenon_status read_dialects(tenon_catalog *catalog, const tenon_settings_reader *reader,
                                  const tenon_json *data, const tenon_json *user)
{
    tenon_status status = tenon_settings_check_map(reader, user, "dialects");
    tenon_json all = tenon_json_merge(reader->arena, data, tenon_settings_size(user) ? user : NULL);
    for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(&all); i++) {
        const tenon_dialect **dialect = TENON_PUSH(reader->arena, &catalog->dialects);
        if (!dialect)
            return tenon_fail_nomem(reader->err);
        status = tenon_dialect_read(dialect, reader->arena, all.members[i].key.text,
                                    &all.members[i].value, reader->source, reader->err);
    }
    return status;
}

tenon_status tenon_catalog_build(const tenon_catalog **out, tenon_arena *arena,
                                 const tenon_catalog_data *data, const tenon_json *overrides,
                                 const tenon_source *source, tenon_error *err)
{
    *out = NULL;
    tenon_catalog *catalog = tenon_arena_zalloc(arena, sizeof *catalog);
    if (!catalog)
        return tenon_fail_nomem(err);
    catalog->date = tenon_json_cstr(tenon_json_get(&data->models, "checked"));
    catalog->wires = tenon_json_get(&data->providers, "wires");
    catalog->prices = tenon_json_get(&data->models, "prices");
    catalog->models = tenon_json_get(&data->models, "models");
    catalog->overrides = overrides;
    catalog->user_models = tenon_json_get(overrides, "models");

    /* Built-in models are read only when one is asked for; a unit test checks them all. */
    tenon_settings_reader reader = {arena, catalog, source, err};
    tenon_status status =
        read_dialects(catalog, &reader, &data->dialects, tenon_json_get(overrides, "dialects"));
    if (status == TENON_OK)
        status =
            tenon_providers_read(catalog, &reader, tenon_json_get(&data->providers, "providers"),
                                 tenon_json_get(overrides, "providers"));
    if (status == TENON_OK)
        status = tenon_models_check(&reader, catalog->user_models);
    if (status == TENON_OK)
        status = tenon_aliases_read(catalog, &reader, tenon_json_get(overrides, "aliases"));
    if (status == TENON_OK)
        status = tenon_signals_read(&catalog->signals, &reader, &data->signals,
                                    tenon_json_get(overrides, "signals"));
    if (arena->failed)
        return tenon_fail_nomem(err);
    if (status == TENON_OK)
        *out = catalog;
    return status;
}

tenon_status tenon_catalog_load(const tenon_catalog **out, tenon_arena *arena,
                                const tenon_json *overrides, const tenon_source *source,
                                tenon_error *err)
{
    *out = NULL;
    tenon_catalog_data *data = tenon_arena_zalloc(arena, sizeof *data);
    if (!data)
        return tenon_fail_nomem(err);
    tenon_status status = read_built_in(data, arena, err);
    return status ? status : tenon_catalog_build(out, arena, data, overrides, source, err);
}

const tenon_catalog *tenon_catalog_on(tenon_arena *arena, const tenon_catalog *catalog,
                                      const char *today)
{
    tenon_catalog *dated = tenon_arena_alloc(arena, sizeof *dated);
    if (dated) {
        *dated = *catalog;
        dated->today = today;
    }
    return dated;
}

const char *tenon_catalog_date(const tenon_catalog *catalog)
{
    return catalog->date;
}

const tenon_dialect *tenon_catalog_dialect(const tenon_catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->dialects.count; i++) {
        if (strcmp(catalog->dialects.items[i]->name, name) == 0)
            return catalog->dialects.items[i];
    }
    return NULL;
}
