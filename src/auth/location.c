#include "auth/location.h"

#include <ctype.h>

#include "auth/aws_profile.h"
#include "base/join.h"

#define LOWER_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

enum {
    LONGEST_WORD_IN_VARIABLE = 16
};

/* Keys are long runs of mixed case; the names of variables are short words in one case. */
static bool looks_like_variable(const char *name)
{
    bool upper = false;
    bool lower = false;
    size_t word = 0;
    for (const char *c = name; *c; c++) {
        word = *c == '_' ? 0 : word + 1;
        upper |= *c >= 'A' && *c <= 'Z';
        lower |= *c >= 'a' && *c <= 'z';
        if (word > LONGEST_WORD_IN_VARIABLE || (*c != '_' && !isalnum((unsigned char)*c)))
            return false;
    }
    return upper != lower;
}

/* If the variable is unset and does not look like a name, it may be a pasted key, so the error does
 * not repeat it. */
tenon_status tenon_provider_variable(const char **out, tenon_arena *arena,
                                     const tenon_provider *provider, const char *setting,
                                     const char *name, tenon_error *err)
{
    *out = name ? tenon_config_variable(arena, name) : NULL;
    if (name && !*out && !looks_like_variable(name))
        return tenon_fail(err, TENON_ERR_CONFIG,
                          "providers.%s.%s must be the name of an environment variable, such as "
                          "MY_API_KEY, and not its value",
                          provider->name, setting);
    return tenon_arena_check(arena, err);
}

/* `*origin` names where the value came from. */
static const char *setting_or_variable(const char **origin, tenon_arena *arena,
                                       const tenon_provider *provider, const char *name,
                                       const char *value, const tenon_json *variables)
{
    *origin = value ? TENON_JOIN(arena, "providers.", provider->name, ".", name) : NULL;
    for (size_t i = 0; !value && i < tenon_json_count(variables); i++) {
        *origin = tenon_json_cstr(tenon_json_at(variables, i));
        value = tenon_config_variable(arena, *origin);
    }
    return value ? tenon_arena_copy(arena, tenon_unquoted(tenon_str_of(value))).ptr : NULL;
}

static tenon_status fail_without(const tenon_provider *provider, tenon_arena *arena,
                                 const char *name, const tenon_json *variables, tenon_error *err)
{
    const char *variable = tenon_json_cstr(tenon_json_at(variables, 0));
    return tenon_fail(err, TENON_ERR_CONFIG, "%s needs a %s: set %sproviders.%s.%s in tenon.yaml",
                      provider->name, name, variable ? TENON_JOIN(arena, variable, ", or ") : "",
                      provider->name, name);
}

tenon_status tenon_fail_without_region(const tenon_provider *provider, tenon_arena *arena,
                                       tenon_error *err)
{
    return fail_without(provider, arena, "region", provider->region_env, err);
}

tenon_status tenon_find_region(const char **out, tenon_arena *arena, const tenon_config *config,
                               const tenon_provider *provider, tenon_error *err)
{
    const char *origin;
    *out = setting_or_variable(&origin, arena, provider, "region", provider->region,
                               provider->region_env);
    if (!*out && tenon_provider_is_in(provider, "aws")) {
        tenon_error why;
        const tenon_source_search search = {
            .arena = arena, .config = config, .provider = provider, .err = &why};
        tenon_aws_profile profile;
        tenon_status status = tenon_aws_profile_read(&profile, &search);
        if (status != TENON_OK)
            return tenon_fail(err, status, TENON_NO_CREDENTIALS "%s: %s", provider->name,
                              why.message);
        *out = tenon_aws_profile_get(&profile, "region");
        origin = TENON_JOIN(arena, "the region of the AWS profile ", profile.name);
    }
    /* It becomes part of a host's name, so anything else could send credentials elsewhere. */
    if (*out && (!**out || (*out)[strspn(*out, LOWER_AND_DIGITS "-")]))
        return tenon_fail(err, TENON_ERR_CONFIG,
                          "%s is not a region's code; write it in lower case, as in %s", origin,
                          tenon_provider_is_in(provider, "aws") ? "us-east-1" : "us-central1");
    return tenon_arena_check(arena, err);
}

static const char *replace(tenon_arena *arena, const char *text, const char *mark,
                           const char *value)
{
    for (const char *at; (at = strstr(text, mark));)
        text =
            tenon_arena_printf(arena, "%.*s%s%s", (int)(at - text), text, value, at + strlen(mark));
    return text;
}

static tenon_status fill_in(const char **text, tenon_arena *arena, const tenon_location *location,
                            tenon_error *err)
{
    const tenon_provider *provider = location->provider;
    if (strstr(*text, "{region}")) {
        if (!location->region)
            return tenon_fail_without_region(provider, arena, err);
        *text = replace(arena, *text, "{region}", location->region);
    }
    if (!strstr(*text, "{project}"))
        return tenon_arena_check(arena, err);
    const char *origin;
    const char *project = setting_or_variable(&origin, arena, provider, "project",
                                              provider->project, provider->project_env);
    if (!project) {
        project = location->credentials_project;
        origin = "the project in the credentials file";
    }
    if (!project)
        return fail_without(provider, arena, "project", provider->project_env, err);
    if (!*project || project[strspn(project, LOWER_AND_DIGITS "-_.:")])
        return tenon_fail(err, TENON_ERR_CONFIG,
                          "%s is not a project's id; write it in lower case, as in my-project-123",
                          origin);
    *text = replace(arena, *text, "{project}", project);
    return tenon_arena_check(arena, err);
}

tenon_status tenon_find_base_url(tenon_url *out, tenon_arena *arena, const tenon_location *location,
                                 const char *given, tenon_error *err)
{
    const tenon_provider *provider = location->provider;
    const char *variables[] = {provider->base_url_env,
                               tenon_provider_is_in(provider, "aws") ? "AWS_ENDPOINT_URL" : NULL};
    const char *text = given;
    const char *origin = "the base URL";
    for (size_t i = 0; !text && !provider->base_url_is_configured && i < TENON_COUNT(variables);
         i++) {
        origin = variables[i];
        tenon_status status =
            tenon_provider_variable(&text, arena, provider, "base_url_env", origin, err);
        if (status != TENON_OK)
            return status;
    }
    if (!text) {
        if (location->region && !provider->base_url_is_configured)
            text = tenon_json_cstr(tenon_json_get(provider->region_urls, location->region));
        text = text ? text : provider->base_url;
        origin = TENON_JOIN(arena, "providers.", provider->name, ".base_url");
    }
    if (!text)
        return tenon_fail(err, TENON_ERR_CONFIG,
                          "%s needs a base URL: set %s%sproviders.%s.base_url in tenon.yaml, or "
                          "give the request one (--base-url, or base_url in code)",
                          provider->name, provider->base_url_env ? provider->base_url_env : "",
                          provider->base_url_env ? " or " : "", provider->name);
    tenon_status status = fill_in(&text, arena, location, err);
    return status == TENON_OK
               ? tenon_url_read(out, arena, text, provider->default_port, origin, err)
               : status;
}

tenon_status tenon_add_path_prefix(tenon_url *url, tenon_arena *arena,
                                   const tenon_location *location, tenon_error *err)
{
    const char *prefix = location->provider->path_prefix;
    tenon_str base = tenon_str_of(url->base);
    const char *projects = prefix ? strstr(prefix, "/projects/") : NULL;
    /* Google's SDKs take a base URL with or without the API's version, or with the project too. */
    if (!prefix || (projects && strstr(url->base, "/projects/")))
        return TENON_OK;
    if (projects && (tenon_str_ends_with(base, "/v1") || tenon_str_ends_with(base, "/v1beta1")))
        prefix = projects;
    tenon_status status = fill_in(&prefix, arena, location, err);
    if (status == TENON_OK && !tenon_str_ends_with(base, prefix))
        url->base = TENON_JOIN(arena, url->base, prefix);
    return status;
}
