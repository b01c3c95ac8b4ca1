/* Microsoft Entra tokens, looked for in the order of DefaultAzureCredential. */
#include "auth/token_source.h"
#include "base/buf.h"
#include "base/join.h"
#include "config/url.h"

#define SCOPE "https://cognitiveservices.azure.com/.default"
#define CHOICE "AZURE_TOKEN_CREDENTIALS"

typedef struct application {
    const char *url;
    const char *scope;
    const char *client_id;
    const char *secret; /* or NULL, with a token file */
    const char *token_file;
} application;

typedef struct managed_identity {
    const char *url;
    tenon_header header;
} managed_identity;

static const char *scope_of(const tenon_source_search *search)
{
    return search->provider->token_scope ? search->provider->token_scope : SCOPE;
}

static const char *resource_of(const tenon_source_search *search)
{
    tenon_str scope = tenon_str_of(scope_of(search));
    if (tenon_str_ends_with(scope, "/.default"))
        scope.len -= strlen("/.default");
    return tenon_arena_copy(search->arena, scope).ptr;
}

static const char *client_id_of(const tenon_source_search *search)
{
    const char *own = search->provider->client_id;
    return own ? own : tenon_search_variable(search, "AZURE_CLIENT_ID");
}

/* The variable may keep to one kind of credential, or to the tools of a developer. */
static bool is_allowed(tenon_source_search *search, const char *kind, const char *description)
{
    bool allowed = !tenon_search_variable(search, CHOICE) ||
                   tenon_search_variable_is(search, CHOICE, "prod") ||
                   tenon_search_variable_is(search, CHOICE, kind);
    if (!allowed)
        tenon_search_tried(search, "%s (off by " CHOICE ")", description);
    return allowed;
}

static tenon_status fetch_application(tenon_fetched *out, tenon_fetch *fetch, const void *settings)
{
    static const char type[] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
    const application *app = settings;
    const char *assertion = NULL;
    tenon_status status =
        app->secret ? TENON_OK : tenon_fetch_word(&assertion, fetch, app->token_file);
    if (status != TENON_OK)
        return status;
    return tenon_fetch_oauth_token(
        out, fetch,
        &(tenon_token_request){
            .url = app->url,
            .form = (const char *[]){"grant_type", "client_credentials", "client_id",
                                     app->client_id, "scope", app->scope, "client_secret",
                                     app->secret, "client_assertion", assertion,
                                     "client_assertion_type", assertion ? type : NULL, NULL},
            .secrets = {app->secret ? app->secret : assertion},
            .fix = app->secret ? "check the secret, AZURE_CLIENT_ID and AZURE_TENANT_ID"
                               : "check the token file, AZURE_CLIENT_ID and AZURE_TENANT_ID"});
}

static tenon_status use_application(tenon_source_search *search, application app,
                                    const char *variable)
{
    const char *tenant = tenon_search_variable(search, "AZURE_TENANT_ID");
    const char *host = tenon_search_variable(search, "AZURE_AUTHORITY_HOST");
    app.scope = TENON_JOIN(search->arena, resource_of(search), "/.default");
    app.client_id = client_id_of(search);
    if (!tenant || !app.client_id)
        return tenon_fail(search->err, TENON_ERR_CONFIG, "%s is set without %s; set that too",
                          variable, tenant ? "AZURE_CLIENT_ID" : "AZURE_TENANT_ID");
    host = host ? host : "login.microsoftonline.com";
    tenon_url authority;
    tenon_status status =
        tenon_url_read(&authority, search->arena,
                       strstr(host, "://") ? host : TENON_JOIN(search->arena, "https://", host), 0,
                       "AZURE_AUTHORITY_HOST", search->err);
    if (status != TENON_OK)
        return status;
    tenon_buf url = TENON_BUF_INIT;
    tenon_buf_printf(&url, "%s/", authority.base);
    tenon_buf_percent_encode(&url, tenon_str_of(tenant), "");
    tenon_buf_puts(&url, "/oauth2/v2.0/token");
    app.url = tenon_buf_finish(&url, search->arena).ptr;
    return tenon_search_found(
        search,
        (tenon_token_source){.fetch = fetch_application,
                             .settings = &app,
                             .origin = TENON_JOIN(search->arena, variable, " at ", authority.base),
                             .lifetime_ms = TENON_UNKNOWN_LIFETIME_MS},
        sizeof app);
}

static tenon_status find_secret(tenon_source_search *search)
{
    static const char variable[] = "AZURE_CLIENT_SECRET";
    if (!is_allowed(search, "EnvironmentCredential", variable))
        return TENON_OK;
    const char *secret = tenon_search_variable(search, variable);
    if (secret)
        return use_application(search, (application){.secret = secret}, variable);
    if (tenon_search_variable(search, "AZURE_CLIENT_CERTIFICATE_PATH"))
        return tenon_search_needs_command(
            search, "AZURE_CLIENT_CERTIFICATE_PATH signs in with a certificate",
            TENON_JOIN(search->arena, "az account get-access-token --resource ",
                       resource_of(search)));
    tenon_search_tried(search, "%s", variable);
    return TENON_OK;
}

static tenon_status find_federated_token(tenon_source_search *search)
{
    static const char variable[] = "AZURE_FEDERATED_TOKEN_FILE";
    if (!is_allowed(search, "WorkloadIdentityCredential", variable))
        return TENON_OK;
    const char *file = tenon_search_variable(search, variable);
    if (file)
        return use_application(search, (application){.token_file = file}, variable);
    tenon_search_tried(search, "%s", variable);
    return TENON_OK;
}

static tenon_status fetch_managed_identity(tenon_fetched *out, tenon_fetch *fetch,
                                           const void *settings)
{
    const managed_identity *identity = settings;
    return tenon_fetch_oauth_token(
        out, fetch,
        &(tenon_token_request){
            .url = identity->url,
            .header = identity->header,
            .secrets = {identity->header.value},
            .is_metadata = true,
            .fix = "assign an identity, name it in AZURE_CLIENT_ID if there are several, or set "
                   "an API key"});
}

/* App Service, Functions and Container Apps name their endpoint. A virtual machine's is fixed. */
static tenon_status find_managed_identity(tenon_source_search *search)
{
    tenon_arena *arena = search->arena;
    if (!is_allowed(search, "ManagedIdentityCredential", "a managed identity"))
        return TENON_OK;
    const char *secret = tenon_search_variable(search, "IDENTITY_HEADER");
    const char *named = tenon_search_variable(search, "IDENTITY_ENDPOINT");
    if (named && !secret)
        return tenon_search_needs_command(
            search, "IDENTITY_ENDPOINT without IDENTITY_HEADER is an identity of Azure Arc",
            TENON_JOIN(arena, "az account get-access-token --resource ", resource_of(search)));
    const char *variable = named ? "IDENTITY_ENDPOINT" : "AZURE_POD_IDENTITY_AUTHORITY_HOST";
    const char *address = tenon_search_variable(search, variable);
    tenon_url url;
    tenon_status status = tenon_url_read(&url, arena, address ? address : "http://169.254.169.254",
                                         0, variable, search->err);
    if (status != TENON_OK)
        return status;
    const char *query = tenon_form_encode(
        arena, (const char *[]){"api-version", named ? "2019-08-01" : "2018-02-01", "resource",
                                resource_of(search), "client_id", client_id_of(search), NULL});
    const managed_identity identity = {
        .url = named ? TENON_JOIN(arena, named, url.query ? "&" : "?", query)
                     : TENON_JOIN(arena, url.base, "/metadata/identity/oauth2/token?", query),
        .header = named ? (tenon_header){"X-IDENTITY-HEADER", secret}
                        : (tenon_header){"Metadata", "true"},
    };
    return tenon_search_found(
        search,
        (tenon_token_source){.fetch = fetch_managed_identity,
                             .settings = &identity,
                             .origin = TENON_JOIN(arena, "the managed identity at ", url.base),
                             .lifetime_ms = TENON_UNKNOWN_LIFETIME_MS,
                             .if_absent = named ? NULL : tenon_search_summary(search)},
        sizeof identity);
}

tenon_status tenon_find_azure_source(tenon_source_search *search)
{
    tenon_status status = find_secret(search);
    if (status == TENON_OK && !search->found.fetch)
        status = find_federated_token(search);
    if (status == TENON_OK && !search->found.fetch)
        status = find_managed_identity(search);
    return status;
}
