#include "auth/endpoint.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include <openssl/evp.h>

#include "auth/grant.h"
#include "auth/jwt.h"
#include "auth/location.h"
#include "base/loader.h"
#include "net/clock.h"

enum {
    /* Shorter keys are placeholders such as "none" or "ollama", and hiding those words would
     * garble messages. */
    SHORTEST_SECRET = 7,
};

typedef struct resolver {
    tenon_arena *arena;
    const tenon_config *config;
    const tenon_provider *provider;
    tenon_endpoint *endpoint;
    const char *given_key; /* the caller's, or NULL */
    tenon_location location;
    tenon_url url;
    tenon_headers headers; /* the configured ones, and then those with credentials */
    struct {
        const char **items;
        size_t count;
        size_t capacity;
    } secrets;
    tenon_error *err;
} resolver;

static void add_secret(resolver *r, tenon_str secret)
{
    const char **slot = secret.len >= SHORTEST_SECRET ? TENON_PUSH(r->arena, &r->secrets) : NULL;
    if (slot)
        *slot = tenon_arena_copy(r->arena, secret).ptr;
}

static bool names_credential(tenon_str name)
{
    static const char *const words[] = {"auth", "key", "token",  "secret",     "pass",
                                        "sig",  "jwt", "cookie", "credential", "code"};
    for (size_t at = 0; at < name.len; at++)
        for (size_t i = 0; i < TENON_COUNT(words); i++)
            if (strlen(words[i]) <= name.len - at &&
                strncasecmp(name.ptr + at, words[i], strlen(words[i])) == 0)
                return true;
    return false;
}

static bool has_header(const resolver *r, const char *name)
{
    const tenon_headers *headers = &r->headers;
    for (size_t i = 0; i < headers->count; i++)
        if (strcasecmp(headers->items[i].name, name) == 0)
            return true;
    return false;
}

static bool is_header_name(tenon_str name)
{
    for (size_t i = 0; i < name.len; i++)
        if (name.ptr[i] <= ' ' || name.ptr[i] > '~' || strchr("\"(),/:;<=>?@[\\]{}", name.ptr[i]))
            return false;
    return name.len > 0;
}

static bool is_printable_ascii(tenon_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] < ' ' || text.ptr[i] > '~')
            return false;
    return true;
}

/* The first header of a name wins. `origin` says where the value came from. */
static tenon_status add_header(resolver *r, tenon_str name, tenon_str value, const char *origin)
{
    value = tenon_str_trim(value);
    if (!is_header_name(name))
        return tenon_fail(r->err, TENON_ERR_CONFIG,
                          "providers.%s names a header with a space, a colon or another character "
                          "that HTTP forbids there",
                          r->provider->name);
    if (!is_printable_ascii(value))
        return tenon_fail(r->err, TENON_ERR_CONFIG,
                          "%s holds a line break, a control character or a character outside "
                          "ASCII, which a header cannot carry; copy it again",
                          origin);
    const char *space = tenon_str_find(value, TENON_STR(" "));
    if (names_credential(name) || tenon_str_starts_with(value, "Bearer "))
        add_secret(r,
                   tenon_str_trim(tenon_str_skip(value, space ? (size_t)(space - value.ptr) : 0)));
    tenon_header *header = has_header(r, name.ptr) ? NULL : TENON_PUSH(r->arena, &r->headers);
    if (header)
        *header = (tenon_header){name.ptr, tenon_arena_copy(r->arena, value).ptr};
    return tenon_arena_check(r->arena, r->err);
}

static tenon_status resolve_headers(resolver *r)
{
    const tenon_json *fixed = r->provider->headers;
    const tenon_json *variables = r->provider->header_env;
    const char *origin =
        tenon_arena_printf(r->arena, "a value of providers.%s.headers", r->provider->name);
    tenon_status status = TENON_OK;
    for (size_t i = 0; fixed && i < fixed->len && status == TENON_OK; i++)
        status = add_header(r, tenon_json_text(&fixed->members[i].key),
                            tenon_json_text(&fixed->members[i].value), origin);
    for (size_t i = 0; variables && i < variables->len && status == TENON_OK; i++) {
        const char *variable = tenon_json_cstr(&variables->members[i].value);
        const char *value;
        status =
            tenon_provider_variable(&value, r->arena, r->provider, "header_env", variable, r->err);
        if (status == TENON_OK && value)
            status = add_header(r, tenon_json_text(&variables->members[i].key), tenon_str_of(value),
                                variable);
    }
    r->endpoint->headers.count = r->headers.count;
    return status;
}

/* A user and password become a header here, so that no URL further on holds them. */
static tenon_status resolve_url_credentials(resolver *r)
{
    for (const char *pair = r->url.query; pair && *pair;) {
        size_t len = strcspn(pair, "&");
        size_t name_len = strcspn(pair, "=&");
        if (name_len < len && names_credential((tenon_str){pair, name_len}))
            add_secret(r, (tenon_str){pair + name_len + 1, len - name_len - 1});
        pair += len + (pair[len] == '&');
    }
    if (!r->url.user && !r->url.password)
        return TENON_OK;
    add_secret(r, tenon_str_of(r->url.password ? r->url.password : r->url.user));
    tenon_str pair = tenon_str_of(tenon_arena_printf(
        r->arena, "%s:%s", r->url.user ? r->url.user : "", r->url.password ? r->url.password : ""));
    char *encoded = tenon_arena_alloc(r->arena, (pair.len + 2) / 3 * 4 + 1);
    if (!encoded)
        return tenon_fail_nomem(r->err);
    EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)pair.ptr, (int)pair.len);
    return add_header(r, TENON_STR("Authorization"),
                      tenon_str_of(tenon_arena_printf(r->arena, "Basic %s", encoded)), "the URL");
}

/* Send the value of `variable`, if it is set, after `prefix` in `header`. */
static tenon_status try_key(resolver *r, const char *setting, const char *variable,
                            const char *header, const char *prefix)
{
    const char *key;
    tenon_status status =
        tenon_provider_variable(&key, r->arena, r->provider, setting, variable, r->err);
    if (status != TENON_OK || !key)
        return status;
    add_secret(r, tenon_str_of(key));
    r->endpoint->key_origin = variable;
    const char *value = tenon_arena_printf(r->arena, "%s%s", prefix ? prefix : "", key);
    return add_header(r, tenon_str_of(header), tenon_str_of(value), variable);
}

static tenon_status use_given_key(resolver *r)
{
    tenon_str key = tenon_arena_copy(r->arena, tenon_str_trim(tenon_str_of(r->given_key)));
    if (!tenon_is_token(key) && !r->arena->failed)
        return tenon_fail(r->err, TENON_ERR_CONFIG,
                          "api_key is empty, or holds a space, a line break or a character "
                          "outside ASCII; copy it again");
    bool is_bearer = tenon_jwt_claims(r->arena, key.ptr).type == TENON_JSON_OBJECT;
    tenon_header *header = TENON_PUSH(r->arena, &r->headers);
    if (header)
        *header = tenon_key_header(r->arena, r->provider, key.ptr, is_bearer);
    add_secret(r, key);
    r->endpoint->key_origin = "api_key";
    return TENON_OK;
}

/* `variables` names those that held no key. */
static tenon_status use_token_cache(resolver *r, const char *variables)
{
    tenon_endpoint *endpoint = r->endpoint;
    const tenon_token_cache_setup setup = {.config = r->config,
                                           .provider = r->provider,
                                           .key_variables = variables,
                                           .region = r->location.region,
                                           .ca_file = endpoint->ca_file,
                                           .ca_folder = endpoint->ca_folder};
    tenon_token_cache *cache;
    tenon_status status = tenon_token_cache_open(&cache, r->arena, &setup, r->err);
    if (status != TENON_OK)
        return status;
    const tenon_token_source *source = tenon_token_cache_source(cache);
    endpoint->credentials = tenon_token_cache_credentials(cache);
    endpoint->key_origin = source->origin;
    endpoint->if_metadata_absent = source->if_absent;
    r->location.credentials_project = source->project;
    const tenon_credentials *known =
        source->is_local ? endpoint->credentials->hooks->current(endpoint->credentials, r->arena,
                                                                 tenon_clock_unix_ms())
                         : NULL;
    for (size_t i = 0; known && known->secrets[i]; i++)
        add_secret(r, tenon_str_of(known->secrets[i]));
    return TENON_OK;
}

/* Whether tenon.yaml says where this provider's credentials are, which wins over any variable. */
static bool has_configured_source(const tenon_provider *provider)
{
    return provider->api_key_file || provider->api_key_command ||
           (provider->cloud &&
            (provider->profile || provider->credentials_file || provider->client_id));
}

static tenon_status resolve_key(resolver *r)
{
    const tenon_provider *provider = r->provider;
    const char *wanted = NULL;
    if (r->given_key)
        return use_given_key(r);
    if (has_configured_source(provider))
        return use_token_cache(r, NULL);
    if (!provider->key_header || has_header(r, provider->key_header))
        return TENON_OK;
    for (size_t i = 0; i < tenon_json_count(provider->api_key_env); i++) {
        const char *variable = tenon_json_cstr(tenon_json_at(provider->api_key_env, i));
        tenon_status status =
            try_key(r, "api_key_env", variable, provider->key_header, provider->key_prefix);
        if (status != TENON_OK || r->endpoint->key_origin)
            return status;
        wanted = wanted ? tenon_arena_printf(r->arena, "%s or %s", wanted, variable) : variable;
    }
    const char *token = provider->token_env;
    if (token) {
        if (has_header(r, "Authorization"))
            return TENON_OK;
        tenon_status status = try_key(r, "token_env", token, "Authorization", "Bearer ");
        if (status != TENON_OK || r->endpoint->key_origin)
            return status;
        wanted = wanted ? tenon_arena_printf(r->arena, "%s or %s", wanted, token) : token;
    }
    if (provider->uses_cloud_identity && !provider->key_optional)
        return use_token_cache(r, wanted);
    if (provider->key_optional || !wanted)
        return TENON_OK;
    return tenon_fail(r->err, TENON_ERR_CONFIG, "%s needs an API key: set %s", provider->name,
                      wanted);
}

/* This comes after the key, since a credentials file may name the project. */
static tenon_status resolve_path(resolver *r)
{
    tenon_status status = tenon_add_path_prefix(&r->url, r->arena, &r->location, r->err);
    r->endpoint->base_url = r->url.base;
    r->endpoint->shown_url = r->url.base;
    r->endpoint->query = r->url.query;
    return status;
}

static tenon_status resolve_trust(resolver *r)
{
    static const char *const variables[] = {"CURL_CA_BUNDLE", "SSL_CERT_FILE"};
    const char *file = r->provider->ca_file;
    const char *origin = "ca_file";
    if (file && r->config->path)
        file = tenon_path_beside(r->arena, r->config->path, file);
    for (size_t i = 0; !file && i < TENON_COUNT(variables); i++) {
        origin = variables[i];
        file = tenon_config_variable(r->arena, origin);
    }
    r->endpoint->ca_file = file;
    r->endpoint->ca_folder = tenon_config_variable(r->arena, "SSL_CERT_DIR");
    if (file && tenon_str_starts_with(tenon_str_of(r->url.base), "https:") &&
        access(file, R_OK) != 0)
        return tenon_fail(r->err, TENON_ERR_CONFIG, "cannot read %s, which %s names: %s", file,
                          origin, strerror(errno));
    return TENON_OK;
}

static void split_off_credentials(resolver *r)
{
    tenon_endpoint *endpoint = r->endpoint;
    size_t configured = endpoint->headers.count;
    tenon_credentials credentials = {.secrets = endpoint->secrets, .origin = endpoint->key_origin};
    endpoint->headers.items = r->headers.items;
    if (endpoint->credentials) {
        endpoint->headers.count = r->headers.count;
        return;
    }
    if (r->headers.count > configured)
        credentials.headers = (tenon_headers){.items = r->headers.items + configured,
                                              .count = r->headers.count - configured};
    endpoint->credentials = tenon_fixed_credentials(r->arena, credentials);
}

tenon_status tenon_config_endpoint_with_key(const tenon_endpoint **out, tenon_arena *arena,
                                            const tenon_config *config,
                                            const tenon_provider *provider, const char *base_url,
                                            const char *api_key, tenon_error *err)
{
    static tenon_status (*const steps[])(resolver *) = {resolve_headers, resolve_trust, resolve_key,
                                                        resolve_url_credentials, resolve_path};
    resolver r = {.arena = arena,
                  .config = config,
                  .provider = provider,
                  .given_key = api_key,
                  .location = {.provider = provider},
                  .err = err};
    *out = NULL;
    r.endpoint = tenon_arena_zalloc(arena, sizeof *r.endpoint);
    if (!r.endpoint)
        return tenon_fail_nomem(err);
    tenon_status status = tenon_find_region(&r.location.region, arena, config, provider, err);
    if (status == TENON_OK)
        status = tenon_find_base_url(&r.url, arena, &r.location, base_url, err);
    for (size_t i = 0; i < TENON_COUNT(steps) && status == TENON_OK; i++)
        status = steps[i](&r);
    TENON_PUSH(arena, &r.secrets); /* the final NULL */
    r.endpoint->secrets = r.secrets.items;
    split_off_credentials(&r);
    if (arena->failed)
        return tenon_fail_nomem(err);
    if (status == TENON_OK)
        *out = r.endpoint;
    return status;
}

tenon_status tenon_config_endpoint(const tenon_endpoint **out, tenon_arena *arena,
                                   const tenon_config *config, const tenon_provider *provider,
                                   const char *base_url, tenon_error *err)
{
    return tenon_config_endpoint_with_key(out, arena, config, provider, base_url, NULL, err);
}
