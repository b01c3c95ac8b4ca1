#include "auth/endpoint.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include <openssl/evp.h>

#include "base/loader.h"
#include "config/url.h"

enum {
    /* Shorter keys are placeholders such as "none" or "ollama", and hiding those words would
     * garble messages. */
    SHORTEST_SECRET = 7,
    LONGEST_WORD_IN_VARIABLE = 16,
};

typedef struct resolver {
    tenon_arena *arena;
    const tenon_config *config;
    const tenon_provider *provider;
    tenon_endpoint *endpoint;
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

/* Read the variable that `setting` names. If it is unset and does not look like a name, it may be a
 * pasted key, so the error does not repeat it. */
static tenon_status read_variable(const char **out, resolver *r, const char *setting,
                                  const char *name)
{
    *out = name ? tenon_config_variable(r->arena, name) : NULL;
    if (name && !*out && !looks_like_variable(name))
        return tenon_fail(r->err, TENON_ERR_CONFIG,
                          "providers.%s.%s must be the name of an environment variable, such as "
                          "MY_API_KEY, and not its value",
                          r->provider->name, setting);
    return tenon_arena_check(r->arena, r->err);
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

static tenon_status resolve_url(resolver *r, const char *text)
{
    const tenon_provider *provider = r->provider;
    const char *origin = "the base URL";
    if (!text && !provider->base_url_is_configured) {
        tenon_status status = read_variable(&text, r, "base_url_env", provider->base_url_env);
        if (status != TENON_OK)
            return status;
        origin = provider->base_url_env;
    }
    if (!text) {
        text = provider->base_url;
        origin = tenon_arena_printf(r->arena, "providers.%s.base_url", provider->name);
    }
    if (!text)
        return tenon_fail(r->err, TENON_ERR_CONFIG,
                          "%s needs a base URL: set %s%sproviders.%s.base_url in tenon.yaml, or "
                          "give the request one (--base-url, or base_url in code)",
                          provider->name, provider->base_url_env ? provider->base_url_env : "",
                          provider->base_url_env ? " or " : "", provider->name);
    tenon_status status =
        tenon_url_read(&r->url, r->arena, text, provider->default_port, origin, r->err);
    const char *prefix = provider->path_prefix;
    if (status == TENON_OK && prefix && !tenon_str_ends_with(tenon_str_of(r->url.base), prefix))
        r->url.base = tenon_arena_printf(r->arena, "%s%s", r->url.base, prefix);
    r->endpoint->base_url = r->url.base;
    r->endpoint->shown_url = r->url.base;
    r->endpoint->query = r->url.query;
    return status;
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
        status = read_variable(&value, r, "header_env", variable);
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
    tenon_status status = read_variable(&key, r, setting, variable);
    if (status != TENON_OK || !key)
        return status;
    add_secret(r, tenon_str_of(key));
    r->endpoint->key_variable = variable;
    const char *value = tenon_arena_printf(r->arena, "%s%s", prefix ? prefix : "", key);
    return add_header(r, tenon_str_of(header), tenon_str_of(value), variable);
}

static tenon_status resolve_key(resolver *r)
{
    const tenon_provider *provider = r->provider;
    const char *wanted = NULL;
    if (!provider->key_header || has_header(r, provider->key_header))
        return TENON_OK;
    for (size_t i = 0; i < tenon_json_count(provider->api_key_env); i++) {
        const char *variable = tenon_json_cstr(tenon_json_at(provider->api_key_env, i));
        tenon_status status =
            try_key(r, "api_key_env", variable, provider->key_header, provider->key_prefix);
        if (status != TENON_OK || r->endpoint->key_variable)
            return status;
        wanted = wanted ? tenon_arena_printf(r->arena, "%s or %s", wanted, variable) : variable;
    }
    const char *token = provider->token_env;
    if (token) {
        if (has_header(r, "Authorization"))
            return TENON_OK;
        tenon_status status = try_key(r, "token_env", token, "Authorization", "Bearer ");
        if (status != TENON_OK || r->endpoint->key_variable)
            return status;
        wanted = wanted ? tenon_arena_printf(r->arena, "%s or %s", wanted, token) : token;
    }
    if (provider->key_optional || !wanted)
        return TENON_OK;
    return tenon_fail(r->err, TENON_ERR_CONFIG, "%s needs an API key: set %s", provider->name,
                      wanted);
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
    tenon_credentials credentials = {.secrets = endpoint->secrets,
                                     .origin = endpoint->key_variable};
    endpoint->headers.items = r->headers.items;
    if (r->headers.count > configured)
        credentials.headers = (tenon_headers){.items = r->headers.items + configured,
                                              .count = r->headers.count - configured};
    endpoint->credentials = tenon_fixed_credentials(r->arena, credentials);
}

tenon_status tenon_config_endpoint(const tenon_endpoint **out, tenon_arena *arena,
                                   const tenon_config *config, const tenon_provider *provider,
                                   const char *base_url, tenon_error *err)
{
    static tenon_status (*const steps[])(resolver *) = {resolve_headers, resolve_key,
                                                        resolve_url_credentials, resolve_trust};
    resolver r = {.arena = arena, .config = config, .provider = provider, .err = err};
    *out = NULL;
    r.endpoint = tenon_arena_zalloc(arena, sizeof *r.endpoint);
    if (!r.endpoint)
        return tenon_fail_nomem(err);
    tenon_status status = resolve_url(&r, base_url);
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
