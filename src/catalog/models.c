/* A model: its provider's defaults, then every entry of `models` that fits its name. */
#include "catalog/dialect.h"
#include "catalog/internal.h"

static tenon_status read_modes(void *field, const tenon_settings_reader *reader,
                               const tenon_setting *setting, const tenon_json *value)
{
    const tenon_json *names = NULL;
    tenon_status status = tenon_setting_texts(&names, reader, setting, value);
    if (status != TENON_OK)
        return status;
    unsigned modes = 0;
    for (size_t i = 0; i < tenon_json_count(names); i++) {
        tenon_mode mode;
        if (tenon_mode_parse(&mode, tenon_json_text(tenon_json_at(names, i))))
            modes |= mode;
    }
    *(unsigned *)field = modes;
    return modes || setting->nullable
               ? TENON_OK
               : tenon_settings_fail(reader, value, "%s is empty", setting->key);
}

static tenon_status read_dialect(void *field, const tenon_settings_reader *reader,
                                 const tenon_setting *setting, const tenon_json *value)
{
    const tenon_catalog *catalog = reader->catalog;
    const tenon_dialect **dialect = field;
    const char *name;
    tenon_status status = tenon_setting_text(&name, reader, setting, value);
    if (status != TENON_OK)
        return status;
    *dialect = name ? tenon_catalog_dialect(catalog, name) : NULL;
    if (*dialect || !name)
        return TENON_OK;
    tenon_suggestion suggestion = {.typed = tenon_str_of(name)};
    for (size_t i = 0; i < catalog->dialects.count; i++)
        tenon_suggestion_offer(&suggestion, catalog->dialects.items[i]->name);
    if (suggestion.best)
        return tenon_settings_fail(reader, value, "unknown dialect \"%s\"; did you mean \"%s\"?",
                                   name, suggestion.best);
    return tenon_settings_fail(reader, value, "unknown dialect \"%s\"; add it to `dialects`", name);
}

static const char *const mode_names[] = {"schema", "tool", "json", "prompt", NULL};
static const char *const param_names[] = {"temperature",      "top_p",   "seed",
                                          "reasoning_effort", "num_ctx", NULL};
static const char *const trap_names[] = {"enum_case",       "optional_before_required",
                                         "reasoning_field", "rounded_number",
                                         "text_ends_item",  NULL};
static const char *const tool_choices[] = {"named", "required", NULL};
static const char *const schema_fields[] = {"text", "response_format", NULL};
static const char *const cache_places[] = {"system", "messages", "documents", "tools", NULL};
static const char *const pdf_parts[] = {"file", "document_url", NULL};

#define ABILITY(field) .key = #field, .offset = offsetof(tenon_model, field)
#define QUIRK(field) .key = #field, .offset = offsetof(tenon_model, quirks.field)

/* The first keys are for entries of `models` alone. */
enum {
    ENTRY_ONLY_KEYS = 2
};

static const tenon_setting model_settings[] = {
    {.key = "family"},
    {.key = "by_wire"},
    {ABILITY(modes), .read = read_modes, .choices = mode_names},
    {ABILITY(auto_modes), .read = read_modes, .choices = mode_names},
    {ABILITY(schema_dialect), .read = read_dialect},
    {ABILITY(tool_dialect), .read = read_dialect},
    {ABILITY(loose_tool_dialect), .read = read_dialect, .nullable = true},
    {ABILITY(schema_in_prompt), .read = tenon_setting_flag},
    {ABILITY(forces_tool), .read = tenon_setting_flag},
    {ABILITY(tools_beside_schema), .read = tenon_setting_flag},
    {ABILITY(history_without_tools), .read = tenon_setting_flag},
    {ABILITY(takes_images), .read = tenon_setting_flag},
    {ABILITY(takes_pdfs), .read = tenon_setting_flag},
    {ABILITY(logprobs), .read = tenon_setting_flag},
    {ABILITY(traps), .read = tenon_setting_texts, .choices = trap_names},
    {ABILITY(price), .read = tenon_setting_price},
    {ABILITY(retires), .read = tenon_setting_date},
    {QUIRK(params), .read = tenon_setting_texts, .choices = param_names},
    {QUIRK(param_fields), .read = tenon_setting_param_fields},
    {QUIRK(efforts), .read = tenon_setting_texts, .nullable = true},
    {QUIRK(sampling_needs_no_reasoning), .read = tenon_setting_flag},
    {QUIRK(tool_effort), .read = tenon_setting_text, .nullable = true},
    {QUIRK(max_output_tokens), .read = tenon_setting_count},
    {QUIRK(default_output_tokens), .read = tenon_setting_count},
    {QUIRK(body), .read = tenon_setting_body},
    {QUIRK(tool_body), .read = tenon_setting_body},
    {QUIRK(no_reasoning_body), .read = tenon_setting_body},
    {QUIRK(unstreamed_modes), .read = read_modes, .choices = mode_names, .nullable = true},
    {QUIRK(system_in_user_turn), .read = tenon_setting_flag},
    {QUIRK(schema_field), .read = tenon_setting_text, .choices = schema_fields},
    {QUIRK(image_detail), .read = tenon_setting_flag},
    {QUIRK(takes_output_items), .read = tenon_setting_flag},
    {QUIRK(max_tokens_field), .read = tenon_setting_text},
    {QUIRK(seed_field), .read = tenon_setting_text},
    {QUIRK(tool_choice), .read = tenon_setting_text, .choices = tool_choices},
    {QUIRK(pdf_part), .read = tenon_setting_text, .choices = pdf_parts},
    {QUIRK(replay_fields), .read = tenon_setting_texts},
    {QUIRK(single_tool_call), .read = tenon_setting_flag},
    {QUIRK(json_mode_as_schema), .read = tenon_setting_flag},
    {QUIRK(reply_after_tool_result), .read = tenon_setting_flag},
    {QUIRK(short_call_ids), .read = tenon_setting_flag},
    {QUIRK(stream_options), .read = tenon_setting_flag},
    {QUIRK(stream_ends_with_done), .read = tenon_setting_flag},
    {QUIRK(reports_cost), .read = tenon_setting_flag},
    {QUIRK(cache_points), .read = tenon_setting_texts, .choices = cache_places},
    {QUIRK(cache_ttl), .read = tenon_setting_flag},
    {QUIRK(takes_cache_marks), .read = tenon_setting_flag},
    {QUIRK(anthropic_fields), .read = tenon_setting_flag},
    {QUIRK(effort_field), .read = tenon_setting_text},
    {QUIRK(text_only_results), .read = tenon_setting_flag},
    {QUIRK(results_without_status), .read = tenon_setting_flag},
    {0},
};

/* "provider/rest", split at the first slash. With no slash, `provider` is empty. */
typedef struct split_id {
    tenon_str provider;
    tenon_str rest;
} split_id;

static split_id split(tenon_str id)
{
    const char *slash = tenon_str_find(id, TENON_STR("/"));
    if (!slash)
        return (split_id){TENON_STR(""), id};
    size_t len = (size_t)(slash - id.ptr);
    return (split_id){{id.ptr, len}, tenon_str_skip(id, len + 1)};
}

static bool is_named(const char *provider, tenon_str name)
{
    return provider && tenon_str_is(name, provider);
}

/* A model being described, and the names by which its entries are looked up. */
typedef struct lookup {
    const tenon_settings_reader *reader;
    tenon_model *model;
    tenon_model_names names;
    bool as_family; /* a family lends its abilities, never its price or its retirement */
    const tenon_json *family;
} lookup;

static tenon_status apply_entry(lookup *look, tenon_str owner, const tenon_json *entry)
{
    tenon_model *model = look->model;
    const tenon_provider *provider = model->provider;
    bool own = tenon_provider_is(provider, owner);
    const tenon_json *for_wire = tenon_json_get(tenon_json_get(entry, "by_wire"), provider->wire);
    tenon_model laid = *model;
    tenon_status status =
        tenon_settings_read(&laid, look->reader, model_settings, entry, "a model");
    if (status == TENON_OK)
        status = tenon_settings_read(&laid, look->reader, model_settings, for_wire, "a model");
    bool priced = !look->as_family && (own || is_named(provider->prices_of, owner));
    tenon_price price = priced ? laid.price : model->price;
    /* A cloud retires a model on a day of its own. */
    const char *retires = priced && (own || !provider->cloud) ? laid.retires : model->retires;
    if (own || is_named(provider->models_of, owner)) {
        *model = laid;
        model->known = true;
        if (tenon_json_get(entry, "family"))
            look->family = tenon_json_get(entry, "family");
    }
    model->price = price;
    model->retires = retires;
    return status;
}

/* Closer matches are applied later, so they win whatever the order of the file. */
static tenon_status apply_matches(lookup *look, const tenon_json *models, const char *owner)
{
    tenon_status status = TENON_OK;
    for (unsigned wanted = TENON_NAME_MATCH_WILDCARD; owner && wanted <= TENON_NAME_MATCH_EXACT;
         wanted++) {
        for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(models); i++) {
            split_id key = split(tenon_json_text(&models->members[i].key));
            if (tenon_str_is(key.provider, owner) &&
                tenon_names_match(key.rest, &look->names) == wanted)
                status = apply_entry(look, key.provider, &models->members[i].value);
        }
    }
    return status;
}

/* The entries of the providers that the model's extends, and then those of its own. */
static tenon_status apply_own_matches(lookup *look, const tenon_json *models)
{
    const tenon_provider *provider = look->model->provider;
    tenon_status status = TENON_OK;
    for (size_t i = provider->ancestors.len; status == TENON_OK && i > 0; i--)
        status = apply_matches(look, models, provider->ancestors.items[i - 1].text);
    return status == TENON_OK ? apply_matches(look, models, provider->name) : status;
}

static tenon_status apply_entries(lookup *look)
{
    const tenon_provider *provider = look->model->provider;
    const tenon_catalog *catalog = look->reader->catalog;
    const tenon_json *lists[] = {catalog->prices, catalog->models, catalog->user_models};
    const char *owners[] = {provider->prices_of, provider->models_of};
    tenon_status status = TENON_OK;
    for (size_t list = 0; list < TENON_COUNT(lists); list++) {
        for (size_t i = 0; status == TENON_OK && i < TENON_COUNT(owners); i++)
            status = apply_matches(look, lists[list], owners[i]);
        if (status == TENON_OK)
            status = apply_own_matches(look, lists[list]);
    }
    return status;
}

/* A family may be written with or without the provider that lists it. */
static tenon_model_names family_names(const tenon_provider *provider, const tenon_json *family)
{
    split_id id = split(tenon_json_text(family));
    bool prefixed =
        tenon_provider_is(provider, id.provider) || is_named(provider->models_of, id.provider);
    return tenon_model_names_of(provider, prefixed ? id.rest : tenon_json_text(family));
}

static tenon_status describe(tenon_model *model, const tenon_settings_reader *reader)
{
    const tenon_provider_entry *entry = (const tenon_provider_entry *)model->provider;
    tenon_status status =
        tenon_settings_read(model, reader, model_settings, &entry->defaults, "defaults");
    tenon_model plain = *model;
    lookup own = {.reader = reader,
                  .model = model,
                  .names = tenon_model_names_of(model->provider, tenon_str_of(model->name))};
    if (status == TENON_OK)
        status = apply_entries(&own);
    if (status == TENON_OK && own.family) {
        /* Start again from the family's settings. The model's own name is then only a label, so no
         * built-in entry applies to it. */
        *model = plain;
        lookup family = {reader, model, family_names(model->provider, own.family), true, NULL};
        status = apply_entries(&family);
        if (status == TENON_OK)
            status = apply_own_matches(&own, reader->catalog->user_models);
    }
    tenon_price_apply_factors(&model->price, &own.names);
    if (!(model->auto_modes & model->modes))
        model->auto_modes = model->modes;
    model->auto_modes &= model->modes;
    return status;
}

tenon_status tenon_catalog_model(const tenon_model **out, tenon_arena *arena,
                                 const tenon_catalog *catalog, const char *id, tenon_error *err)
{
    *out = NULL;
    split_id parts = split(tenon_str_of(id));
    if (parts.provider.len == 0 || parts.rest.len == 0)
        return tenon_fail(err, TENON_ERR_CONFIG,
                          "\"%.80s\" is not a model: write provider/model, as in %s/NAME; %s", id,
                          catalog->providers.items[0].provider.name,
                          tenon_aliases_hint(arena, catalog, id));
    const tenon_provider *provider = tenon_catalog_provider(catalog, parts.provider);
    if (!provider)
        return tenon_fail(err, TENON_ERR_CONFIG, "%s",
                          tenon_providers_unknown(arena, catalog, parts.provider));
    const char *kept = tenon_arena_strdup(arena, id);
    tenon_model *model = tenon_arena_zalloc(arena, sizeof *model);
    if (!model || arena->failed)
        return tenon_fail_nomem(err);
    *model = (tenon_model){.id = kept,
                           .name = kept + parts.provider.len + 1,
                           .provider = tenon_provider_for_model(provider, parts.rest),
                           .signals = &catalog->signals};
    tenon_settings_reader reader = {.arena = arena, .catalog = catalog, .err = err};
    tenon_status status = describe(model, &reader);
    if (arena->failed)
        return tenon_fail_nomem(err);
    if (status == TENON_OK)
        *out = model;
    return status;
}

tenon_status tenon_models_check_defaults(const tenon_settings_reader *reader,
                                         const tenon_json *defaults)
{
    tenon_model model = {0};
    return tenon_settings_read(&model, reader, model_settings + ENTRY_ONLY_KEYS, defaults,
                               "a model's settings");
}

static tenon_status check_family(const tenon_settings_reader *reader,
                                 const tenon_provider *provider, const tenon_json *family)
{
    if (!tenon_json_cstr(family))
        return tenon_settings_fail(reader, family, "family must be the name of a model");
    tenon_model model = {.provider = provider};
    lookup look = {reader, &model, family_names(provider, family), true, NULL};
    const tenon_json *lists[] = {reader->catalog->prices, reader->catalog->models};
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < TENON_COUNT(lists); i++) {
        status = apply_matches(&look, lists[i], provider->models_of);
        if (status == TENON_OK)
            status = apply_own_matches(&look, lists[i]);
    }
    if (status != TENON_OK || model.known)
        return status;
    return tenon_settings_fail(reader, family, "the catalog has no model \"%.80s\" of %s",
                               family->text,
                               provider->models_of ? provider->models_of : provider->name);
}

static tenon_status check_entry(const tenon_settings_reader *reader, const tenon_json_member *entry)
{
    split_id key = split(tenon_json_text(&entry->key));
    if (key.provider.len == 0 || key.rest.len == 0)
        return tenon_settings_fail(reader, &entry->key, "a key of models is provider/model");
    const tenon_provider *provider = tenon_catalog_provider(reader->catalog, key.provider);
    if (!provider)
        return tenon_settings_fail(
            reader, &entry->key, "%s",
            tenon_providers_unknown(reader->arena, reader->catalog, key.provider));
    const tenon_json *by_wire = tenon_json_get(&entry->value, "by_wire");
    const tenon_json *family = tenon_json_get(&entry->value, "family");
    tenon_model model = {0};
    tenon_status status =
        tenon_settings_read(&model, reader, model_settings, &entry->value, "a model");
    if (status == TENON_OK)
        status = tenon_settings_check_map(reader, by_wire, "by_wire");
    for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(by_wire); i++) {
        const tenon_json *wire = &by_wire->members[i].key;
        if (!tenon_json_find(reader->catalog->wires, tenon_json_text(wire)))
            return tenon_settings_fail(reader, wire, "this is not the name of a wire format");
        status = tenon_models_check_defaults(reader, &by_wire->members[i].value);
    }
    return status == TENON_OK && family
               ? check_family(reader, tenon_provider_for_model(provider, key.rest), family)
               : status;
}

tenon_status tenon_models_check(const tenon_settings_reader *reader, const tenon_json *models)
{
    tenon_status status = tenon_settings_check_map(reader, models, "models");
    for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(models); i++)
        status = check_entry(reader, &models->members[i]);
    return status;
}
