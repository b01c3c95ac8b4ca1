/* A provider that `extends` another: a second region or account, with the same models. */
#include "catalog/internal.h"
#include "json/builder.h"

/* Settings that are alternatives. A provider that gives one of a group inherits none of it, or else
 * the first account's key file would win over the second's variable. */
static const char *const alternatives[][8] = {
    {"api_key_env", "api_key_file", "api_key_command", "token_env", "profile", "credentials_file",
     "client_id", NULL},
    {"base_url", "base_url_env", "region", NULL},
};

static bool is_replaced(const tenon_json *key, const tenon_json *own)
{
    for (size_t group = 0; group < TENON_COUNT(alternatives); group++) {
        bool is_member = false;
        bool is_given = false;
        for (const char *const *name = alternatives[group]; *name; name++) {
            is_member |= tenon_json_is_text(key, *name);
            is_given |= tenon_json_get(own, *name) != NULL;
        }
        if (is_member && is_given)
            return true;
    }
    return false;
}

/* Maps such as `headers` are merged. A null is kept, since it clears a built-in setting. */
static tenon_json lay_over(tenon_arena *arena, const tenon_json *inherited, const tenon_json *own)
{
    tenon_json settings = tenon_json_object();
    for (size_t i = 0; i < tenon_settings_size(inherited); i++) {
        const tenon_json_member *member = &inherited->members[i];
        if (!tenon_json_find(own, tenon_json_text(&member->key)) && !is_replaced(&member->key, own))
            tenon_json_add(arena, &settings, member->key, member->value);
    }
    for (size_t i = 0; i < tenon_settings_size(own); i++) {
        const tenon_json_member *member = &own->members[i];
        const tenon_json *under = tenon_json_find(inherited, tenon_json_text(&member->key));
        bool are_maps = tenon_settings_size(under) > 0 && tenon_settings_size(&member->value) > 0;
        tenon_json_add(arena, &settings, member->key,
                       are_maps ? tenon_json_merge(arena, under, &member->value) : member->value);
    }
    return settings;
}

static tenon_status refuse_unknown(const tenon_settings_reader *reader, const tenon_json *name,
                                   const tenon_json *built_in, const tenon_json *user)
{
    tenon_suggestion near = {.typed = tenon_json_text(name)};
    for (size_t i = 0; i < built_in->len; i++)
        tenon_suggestion_offer(&near, built_in->members[i].key.text);
    for (size_t i = 0; i < user->len; i++)
        tenon_suggestion_offer(&near, user->members[i].key.text);
    return tenon_settings_fail(
        reader, name, "extends names the unknown provider \"%.80s\"%s", name->text,
        near.best ? tenon_arena_printf(reader->arena, "; did you mean \"%s\"?", near.best) : "");
}

tenon_status tenon_provider_inherit(tenon_inheritance *out, const tenon_settings_reader *reader,
                                    const tenon_json_member *entry, const tenon_json *built_in,
                                    const tenon_json *user)
{
    *out = (tenon_inheritance){.ancestors = tenon_json_array()};
    const char *path = entry->key.text;
    const tenon_json *parent = tenon_json_get(&entry->value, "extends");
    for (; parent; parent = tenon_json_get(tenon_json_get(user, parent->text), "extends")) {
        if (!tenon_json_cstr(parent))
            return tenon_settings_fail(reader, parent, "extends must be the name of one provider");
        path = tenon_arena_printf(reader->arena, "%s extends %s", path, parent->text);
        if (reader->arena->failed)
            return tenon_fail_nomem(reader->err);
        if (tenon_json_is_text(&entry->key, parent->text) ||
            tenon_json_array_has_text(&out->ancestors, parent->text))
            return tenon_settings_fail(reader, parent, "extends goes in a circle: %s", path);
        out->built_in = tenon_json_get(built_in, parent->text);
        if (!out->built_in && !tenon_json_get(user, parent->text))
            return refuse_unknown(reader, parent, built_in, user);
        tenon_json_append(reader->arena, &out->ancestors, *parent);
    }
    for (size_t i = out->ancestors.len; i > 0; i--)
        out->settings = lay_over(reader->arena, &out->settings,
                                 tenon_json_get(user, out->ancestors.items[i - 1].text));
    out->settings = lay_over(reader->arena, &out->settings, &entry->value);
    return tenon_arena_check(reader->arena, reader->err);
}

bool tenon_provider_is(const tenon_provider *provider, tenon_str name)
{
    for (size_t i = 0; i < provider->ancestors.len; i++) {
        if (tenon_str_equal(tenon_json_text(&provider->ancestors.items[i]), name))
            return true;
    }
    return tenon_str_is(name, provider->name);
}
