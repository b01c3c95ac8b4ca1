#include "catalog/user_settings.h"

#include "catalog/dialect.h"
#include "catalog/internal.h"

static bool names_provider(tenon_str name, const tenon_provider *provider)
{
    return tenon_provider_is(provider, name) ||
           (provider->models_of && tenon_str_is(name, provider->models_of));
}

/* The part of "provider/name" after the slash. It is empty if the provider is another one. */
static tenon_str name_within(tenon_str id, const tenon_provider *provider)
{
    const char *slash = tenon_str_find(id, TENON_STR("/"));
    size_t len = slash ? (size_t)(slash - id.ptr) : 0;
    return slash && names_provider((tenon_str){id.ptr, len}, provider) ? tenon_str_skip(id, len + 1)
                                                                       : TENON_STR("");
}

static tenon_json merge_entries(tenon_arena *arena, tenon_json merged, const tenon_json *entries,
                                const tenon_provider *provider, tenon_str name)
{
    for (unsigned wanted = TENON_NAME_MATCH_WILDCARD; wanted <= TENON_NAME_MATCH_EXACT; wanted++) {
        for (size_t i = 0; i < tenon_settings_size(entries); i++) {
            const tenon_json *entry = &entries->members[i].value;
            tenon_str pattern = name_within(tenon_json_text(&entries->members[i].key), provider);
            if (pattern.len == 0 || tenon_settings_size(entry) == 0 ||
                tenon_name_matches(pattern, name) != wanted)
                continue;
            const tenon_json *for_wire =
                tenon_json_get(tenon_json_get(entry, "by_wire"), provider->wire);
            merged = tenon_json_merge(arena, &merged, entry);
            if (tenon_settings_size(for_wire) > 0)
                merged = tenon_json_merge(arena, &merged, for_wire);
        }
    }
    return merged;
}

static void copy_setting(tenon_arena *arena, tenon_json *to, const tenon_json *from,
                         const char *key)
{
    const tenon_json *value = tenon_json_get(from, key);
    if (value)
        tenon_json_set(arena, to, key, *value);
}

tenon_json tenon_catalog_user_settings(tenon_arena *arena, const tenon_catalog *catalog,
                                       const tenon_model *model)
{
    static const char *const model_keys[] = {
        "family",           "modes",        "auto_modes",
        "schema_dialect",   "tool_dialect", "loose_tool_dialect",
        "schema_in_prompt", "forces_tool",  "body"};
    const tenon_provider *provider = model->provider;
    const tenon_json *of_provider = &((const tenon_provider_entry *)provider)->user_settings;
    const tenon_json *defaults = tenon_json_get(of_provider, "defaults");
    tenon_json base = tenon_settings_size(defaults) > 0 ? *defaults : tenon_json_object();
    tenon_str name = tenon_str_of(model->name);
    tenon_json all = merge_entries(arena, base, catalog->user_models, provider, name);
    tenon_str family = tenon_json_text(tenon_json_get(&all, "family"));
    if (family.len > 0) {
        tenon_str bare = name_within(family, provider);
        all = merge_entries(arena, base, catalog->user_models, provider, bare.len ? bare : family);
        all = merge_entries(arena, all, catalog->user_models, provider, name);
    }

    tenon_json settings = tenon_json_object();
    copy_setting(arena, &settings, of_provider, "extends");
    copy_setting(arena, &settings, of_provider, "wire");
    copy_setting(arena, &settings, of_provider, "models_of");
    for (size_t i = 0; i < TENON_COUNT(model_keys); i++)
        copy_setting(arena, &settings, &all, model_keys[i]);
    const tenon_dialect *const used[] = {model->schema_dialect, model->tool_dialect,
                                         model->loose_tool_dialect};
    tenon_json dialects = tenon_json_object();
    for (size_t i = 0; i < TENON_COUNT(used); i++) {
        if (used[i])
            copy_setting(arena, &dialects, tenon_json_get(catalog->overrides, "dialects"),
                         used[i]->name);
    }
    if (dialects.len > 0)
        tenon_json_set(arena, &settings, "dialects", dialects);
    return settings;
}

tenon_status tenon_catalog_built_in_model(const tenon_model **out, tenon_arena *arena,
                                          const tenon_catalog *catalog, const char *id,
                                          tenon_error *err)
{
    tenon_catalog built_in = *catalog;
    built_in.user_models = NULL;
    return tenon_catalog_model(out, arena, &built_in, id, err);
}
