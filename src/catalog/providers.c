/* Providers: a wire format's settings, then the built-in entry, then the user's. */
#include <strings.h>

#include "base/buf.h"
#include "catalog/internal.h"

#define PROVIDER(field, kind, may_be_null)                                                         \
    {                                                                                              \
        .key = #field, .read = tenon_setting_##kind, .offset = offsetof(tenon_provider, field),    \
        .nullable = (may_be_null)                                                                  \
    }

static const char *const clouds[] = {"aws", "google", "azure", NULL};

static tenon_status read_command(void *field, const tenon_settings_reader *reader,
                                 const tenon_setting *setting, const tenon_json *value)
{
    const tenon_json **command = field;
    *command = value->type == TENON_JSON_NULL ? NULL : value;
    bool is_valid = !*command || tenon_json_cstr(value) || tenon_json_count(value) > 0;
    for (size_t i = 0; i < tenon_json_count(value); i++)
        is_valid &=
            value->items[i].type == TENON_JSON_STRING || value->items[i].type == TENON_JSON_NUMBER;
    return is_valid ? TENON_OK
                    : tenon_settings_fail(reader, value,
                                          "%s must be a program and its arguments, as in [pass, "
                                          "show, my-key]; put a word such as true in quotes",
                                          setting->key);
}

static const tenon_setting provider_settings[] = {
    PROVIDER(wire, text, false),
    PROVIDER(base_url, text, true),
    PROVIDER(base_url_env, variable, true),
    PROVIDER(path_prefix, text, true),
    PROVIDER(call_path, text, true),
    PROVIDER(stream_path, text, true),
    PROVIDER(default_port, count, false),
    PROVIDER(api_key_env, variables, true),
    PROVIDER(token_env, variable, true),
    PROVIDER(api_key_file, text, true),
    {.key = "api_key_command",
     .read = read_command,
     .offset = offsetof(tenon_provider, api_key_command)},
    PROVIDER(key_optional, flag, false),
    PROVIDER(key_header, text, false),
    PROVIDER(key_prefix, text, false),
    PROVIDER(headers, headers, true),
    PROVIDER(header_env, headers, true),
    PROVIDER(ca_file, text, true),
    PROVIDER(default_model, text, true),
    PROVIDER(models_of, text, true),
    PROVIDER(prices_of, text, true),
    PROVIDER(name_forms, texts, true),
    PROVIDER(telemetry_name, text, true),
    PROVIDER(serves_unlisted_models, flag, false),
    {.key = "cloud",
     .read = tenon_setting_text,
     .offset = offsetof(tenon_provider, cloud),
     .choices = clouds,
     .nullable = true},
    PROVIDER(region, text, true),
    PROVIDER(region_env, variables, true),
    PROVIDER(region_urls, headers, true),
    PROVIDER(project, text, true),
    PROVIDER(project_env, variables, true),
    PROVIDER(profile, text, true),
    PROVIDER(signing_name, text, true),
    PROVIDER(credentials_file, text, true),
    PROVIDER(client_id, text, true),
    PROVIDER(token_scope, text, true),
    {.key = "defaults"},
    {.key = "extends"},
    {.key = "by_model"},
    {0},
};

const tenon_provider *tenon_catalog_provider_at(const tenon_catalog *catalog, size_t index)
{
    return index < catalog->providers.count ? &catalog->providers.items[index].provider : NULL;
}

const tenon_provider *tenon_catalog_provider(const tenon_catalog *catalog, tenon_str name)
{
    for (size_t i = 0; i < catalog->providers.count; i++) {
        if (tenon_str_is(name, catalog->providers.items[i].provider.name))
            return &catalog->providers.items[i].provider;
    }
    return NULL;
}

const char *tenon_provider_header_variable(const tenon_provider *provider, tenon_str message)
{
    for (size_t i = 0; i < tenon_settings_size(provider->header_env); i++) {
        const tenon_json_member *header = &provider->header_env->members[i];
        for (size_t at = 0; at + header->key.len <= message.len; at++)
            if (strncasecmp(message.ptr + at, header->key.text, header->key.len) == 0)
                return tenon_json_cstr(&header->value);
    }
    return NULL;
}

const char *tenon_providers_unknown(tenon_arena *arena, const tenon_catalog *catalog,
                                    tenon_str name)
{
    tenon_suggestion suggestion = {.typed = name};
    tenon_buf known = TENON_BUF_INIT;
    for (size_t i = 0; i < catalog->providers.count; i++) {
        tenon_suggestion_offer(&suggestion, catalog->providers.items[i].provider.name);
        tenon_buf_printf(&known, "%s%s", i ? ", " : "", catalog->providers.items[i].provider.name);
    }
    const char *list = tenon_buf_finish(&known, arena).ptr;
    tenon_str shown = tenon_str_clip(name, 80);
    if (suggestion.best)
        return tenon_arena_printf(arena, "unknown provider \"%.*s\"; did you mean \"%s\"?",
                                  TENON_STR_ARG(shown), suggestion.best);
    return tenon_arena_printf(
        arena, "unknown provider \"%.*s\"; use one of %s, or add it to `providers` in tenon.yaml",
        TENON_STR_ARG(shown), list);
}

static tenon_status find_wire(const tenon_json **out, const tenon_settings_reader *reader,
                              const tenon_json *name)
{
    const tenon_json *wires = reader->catalog->wires;
    /* The first is that of a provider that names none. */
    *out = name ? tenon_json_find(wires, tenon_json_text(name)) : &wires->members[0].value;
    if (*out || !name)
        return TENON_OK;
    tenon_buf known = TENON_BUF_INIT;
    for (size_t i = 0; i < wires->len; i++)
        tenon_buf_printf(&known, "%s%s", i ? ", " : "", wires->members[i].key.text);
    const char *list = tenon_buf_finish(&known, reader->arena).ptr;
    return tenon_settings_fail(reader, name, "wire must be one of %s", list);
}

static tenon_status check_added(const tenon_settings_reader *reader, const tenon_json *name,
                                const tenon_provider *provider)
{
    if (name->len == 0 || strcspn(name->text, "/ \t\r\n") != name->len)
        return tenon_settings_fail(reader, name, "a provider's name is one word with no slash");
    if (provider->base_url || provider->base_url_env || provider->ancestors.len > 0)
        return TENON_OK;
    tenon_suggestion suggestion = {.typed = tenon_json_text(name)};
    for (size_t i = 0; i + 1 < reader->catalog->providers.count; i++)
        tenon_suggestion_offer(&suggestion, reader->catalog->providers.items[i].provider.name);
    if (suggestion.best)
        return tenon_settings_fail(
            reader, name, "the new provider \"%s\" needs a base_url; or did you mean \"%s\"?",
            name->text, suggestion.best);
    return tenon_settings_fail(reader, name, "the new provider \"%s\" needs a base_url",
                               name->text);
}

/* What the user's settings imply for the others. */
static tenon_status apply_implications(tenon_provider *provider,
                                       const tenon_settings_reader *reader, const tenon_json *user)
{
    provider->base_url_is_configured = tenon_json_cstr(tenon_json_get(user, "base_url")) != NULL;
    /* Whoever names a variable expects its key to be sent. */
    if (tenon_json_get(user, "api_key_env") && !tenon_json_get(user, "key_optional"))
        provider->key_optional = false;
    /* The user's variable replaces the built-in token too, which may be meant for another host. */
    if (tenon_json_get(user, "api_key_env") && !tenon_json_get(user, "token_env"))
        provider->token_env = NULL;
    if (tenon_json_get(user, "api_key_env") && !tenon_json_get(user, "cloud"))
        provider->uses_cloud_identity = false;
    if (tenon_json_count(provider->api_key_env) == 0 && !provider->token_env &&
        !provider->uses_cloud_identity)
        provider->key_optional = true;
    if (provider->api_key_file && provider->api_key_command)
        return tenon_settings_fail(reader, tenon_json_get(user, "api_key_command"),
                                   "give api_key_file or api_key_command, not both");
    if (provider->api_key_file || provider->api_key_command)
        provider->key_optional = false;
    if (tenon_json_get(user, "key_header") && !tenon_json_get(user, "key_prefix"))
        provider->key_prefix = strcmp(provider->key_header, "Authorization") == 0 ? "Bearer " : "";
    return tenon_models_check_defaults(reader, tenon_json_get(user, "defaults"));
}

/* `variant` is an entry of `by_model`, or NULL. */
static tenon_status read_provider(tenon_provider_entry *entry, const tenon_settings_reader *reader,
                                  const char *name, const tenon_json *built_in,
                                  const tenon_json *variant, const tenon_json *user)
{
    const tenon_json *layers[] = {NULL, built_in, variant, user};
    const tenon_json *wire_name = NULL;
    for (size_t i = TENON_COUNT(layers); !wire_name && i > 0; i--)
        wire_name = tenon_json_get(layers[i - 1], "wire");
    tenon_status status = find_wire(&layers[0], reader, wire_name);
    tenon_provider *provider = &entry->provider;
    *provider = (tenon_provider){.name = name,
                                 .wire = reader->catalog->wires->members[0].key.text,
                                 .signals = &reader->catalog->signals,
                                 .key_header = "Authorization",
                                 .key_prefix = "Bearer "};
    for (size_t i = 0; status == TENON_OK && i < TENON_COUNT(layers); i++) {
        const tenon_json *defaults = tenon_json_get(layers[i], "defaults");
        status = tenon_settings_read(provider, reader, provider_settings, layers[i], "a provider");
        if (tenon_settings_size(defaults) > 0)
            entry->defaults = tenon_json_merge(reader->arena, &entry->defaults, defaults);
    }
    provider->uses_cloud_identity = provider->cloud != NULL;
    if (status != TENON_OK || !user)
        return status;
    entry->user_settings = *user;
    return apply_implications(provider, reader, user);
}

static tenon_status add_provider(tenon_catalog *catalog, const tenon_settings_reader *reader,
                                 const tenon_json *name, const tenon_json *built_in,
                                 const tenon_json *user)
{
    const tenon_json *by_model = tenon_json_get(built_in, "by_model");
    if (tenon_json_get(user, "by_model"))
        return tenon_settings_fail(reader, tenon_json_get(user, "by_model"),
                                   "by_model is only for built-in providers; add a provider that "
                                   "`extends` this one instead");
    tenon_provider_entry *entry = TENON_PUSH(reader->arena, &catalog->providers);
    if (entry && by_model)
        entry->variants = tenon_arena_zalloc(reader->arena, by_model->len * sizeof *entry);
    if (!entry || reader->arena->failed)
        return tenon_fail_nomem(reader->err);
    tenon_status status = read_provider(entry, reader, name->text, built_in, NULL, user);
    for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(by_model); i++) {
        tenon_provider_entry *variant = &entry->variants[entry->variant_count++];
        status =
            read_provider(variant, reader, name->text, built_in, &by_model->members[i].value, user);
        variant->patterns = tenon_json_text(&by_model->members[i].key);
    }
    return status;
}

const tenon_provider *tenon_provider_renamed(tenon_arena *arena, const tenon_provider *provider,
                                             tenon_str name)
{
    tenon_provider_entry *copy = tenon_arena_alloc(arena, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *(const tenon_provider_entry *)provider;
    copy->provider.name = tenon_arena_copy(arena, name).ptr;
    return &copy->provider;
}

const tenon_provider *tenon_provider_for_model(const tenon_provider *provider, tenon_str name)
{
    const tenon_provider_entry *entry = (const tenon_provider_entry *)provider;
    for (size_t i = 0; i < entry->variant_count; i++)
        if (tenon_name_matches(entry->variants[i].patterns, name) != TENON_NAME_MATCH_NONE)
            return &entry->variants[i].provider;
    return provider;
}

static tenon_status add_user_provider(tenon_catalog *catalog, const tenon_settings_reader *reader,
                                      const tenon_json_member *entry, const tenon_json *built_in,
                                      const tenon_json *user)
{
    tenon_inheritance from;
    tenon_status status = tenon_settings_check_map(reader, &entry->value, "a provider");
    if (status == TENON_OK)
        status = tenon_provider_inherit(&from, reader, entry, built_in, user);
    if (status == TENON_OK)
        status = add_provider(catalog, reader, &entry->key, from.built_in, &from.settings);
    if (status != TENON_OK)
        return status;
    tenon_provider_entry *added = &catalog->providers.items[catalog->providers.count - 1];
    tenon_provider *provider = &added->provider;
    provider->ancestors = from.ancestors;
    for (size_t i = 0; i < added->variant_count; i++)
        added->variants[i].provider.ancestors = from.ancestors;
    if (from.ancestors.len > 0 && !provider->telemetry_name)
        provider->telemetry_name = from.ancestors.items[from.ancestors.len - 1].text;
    /* A second account is never picked unasked. */
    if (!tenon_json_get(&entry->value, "default_model"))
        provider->default_model = NULL;
    return check_added(reader, &entry->key, provider);
}

static tenon_status check_reference(const tenon_settings_reader *reader, const tenon_json *name)
{
    tenon_str text = tenon_json_text(name);
    if (!tenon_json_cstr(name) || tenon_catalog_provider(reader->catalog, text))
        return TENON_OK;
    return tenon_settings_fail(reader, name, "%s",
                               tenon_providers_unknown(reader->arena, reader->catalog, text));
}

tenon_status tenon_providers_read(tenon_catalog *catalog, const tenon_settings_reader *reader,
                                  const tenon_json *built_in, const tenon_json *user)
{
    tenon_status status = tenon_settings_check_map(reader, user, "providers");
    for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(built_in); i++) {
        const tenon_json_member *entry = &built_in->members[i];
        const tenon_json *settings = tenon_json_get(user, entry->key.text);
        if (tenon_json_get(settings, "extends"))
            return tenon_settings_fail(reader, tenon_json_get(settings, "extends"),
                                       "%s is built in, so it cannot extend another provider; "
                                       "give this one a name of its own",
                                       entry->key.text);
        status = add_provider(catalog, reader, &entry->key, &entry->value, settings);
    }
    for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(user); i++) {
        const tenon_json_member *entry = &user->members[i];
        if (!tenon_json_find(built_in, tenon_json_text(&entry->key)))
            status = add_user_provider(catalog, reader, entry, built_in, user);
    }
    for (size_t i = 0; status == TENON_OK && i < tenon_settings_size(user); i++) {
        status = check_reference(reader, tenon_json_get(&user->members[i].value, "models_of"));
        if (status == TENON_OK)
            status = check_reference(reader, tenon_json_get(&user->members[i].value, "prices_of"));
    }
    return status;
}
