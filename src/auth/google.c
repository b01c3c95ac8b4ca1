/* Google's Application Default Credentials. */
#include <unistd.h>

#include "auth/jwt.h"
#include "auth/token_source.h"
#include "base/join.h"
#include "config/url.h"
#include "net/clock.h"
#include "json/builder.h"
#include "json/reader.h"

#define TOKEN_URL "https://oauth2.googleapis.com/token"
#define SCOPE "https://www.googleapis.com/auth/cloud-platform"
#define GCLOUD "gcloud auth application-default print-access-token"

enum {
    ASSERTION_SECONDS = 3600
};

typedef struct credentials_file {
    const char *path;
    const char *scope;
} credentials_file;

typedef tenon_status exchange_fn(tenon_fetched *out, tenon_fetch *fetch, const tenon_json *file,
                                 const char *scope);

static const char *member(const tenon_json *file, const char *path)
{
    const char *text = tenon_json_cstr(tenon_json_at_path(file, path));
    return text && *text ? text : NULL;
}

static const char *token_url(const tenon_json *file)
{
    return member(file, "token_uri") ? member(file, "token_uri") : TOKEN_URL;
}

static tenon_status exchange_key(tenon_fetched *out, tenon_fetch *fetch, const tenon_json *file,
                                 const char *scope)
{
    tenon_arena *arena = fetch->arena;
    int64_t now = tenon_clock_unix_ms() / 1000;
    tenon_json claims =
        TENON_OBJECT(arena, {"iss", tenon_json_literal(member(file, "client_email"))},
                     {"scope", tenon_json_literal(scope)}, {"aud", tenon_json_literal(TOKEN_URL)},
                     {"iat", tenon_json_integer(arena, now)},
                     {"exp", tenon_json_integer(arena, now + ASSERTION_SECONDS)});
    const char *assertion =
        tenon_jwt_sign(arena, &claims, member(file, "private_key_id"), member(file, "private_key"));
    if (!assertion)
        return tenon_fetch_fail(fetch, "its private_key is not an RSA key in PEM form; download "
                                       "the key file again");
    return tenon_fetch_oauth_token(
        out, fetch,
        &(tenon_token_request){
            .url = token_url(file),
            .form = (const char *[]){"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer",
                                     "assertion", assertion, NULL},
            .secrets = {assertion},
            .fix = "check that the key still exists, and this machine's clock"});
}

static tenon_status exchange_refresh_token(tenon_fetched *out, tenon_fetch *fetch,
                                           const tenon_json *file, const char *scope)
{
    (void)scope; /* it was fixed when the user signed in */
    const char *secret = member(file, "client_secret");
    const char *token = member(file, "refresh_token");
    return tenon_fetch_oauth_token(
        out, fetch,
        &(tenon_token_request){.url = token_url(file),
                               .form = (const char *[]){"grant_type", "refresh_token", "client_id",
                                                        member(file, "client_id"), "client_secret",
                                                        secret, "refresh_token", token, NULL},
                               .secrets = {token, secret},
                               .fix = "run `gcloud auth application-default login`"});
}

static tenon_status read_json_file(tenon_json *out, tenon_arena *arena, const char *path,
                                   tenon_error *err)
{
    tenon_source source = {.name = path};
    tenon_error why;
    tenon_status status =
        tenon_credential_file_read(&source.text, arena, path, TENON_CREDENTIAL_BYTES, err);
    if (status != TENON_OK)
        return status;
    /* The reader's own message may quote the text, which holds secrets. */
    status = tenon_json_read(out, arena, source.text, &tenon_limits_default, &why);
    if (status == TENON_OK || status == TENON_ERR_NOMEM)
        return tenon_arena_check(arena, err);
    return tenon_fail_at(err, TENON_ERR_CONFIG, &source, why.offset,
                         "this is not valid JSON; get the file again, and do not edit it");
}

static tenon_status read_subject_token(const char **out, tenon_fetch *fetch, const tenon_json *file)
{
    const char *path = member(file, "credential_source.file");
    const char *name = member(file, "credential_source.format.subject_token_field_name");
    if (!name)
        return tenon_fetch_word(out, fetch, path);
    tenon_json holder;
    tenon_status status = read_json_file(&holder, fetch->arena, path, fetch->err);
    if (status != TENON_OK)
        return status;
    *out = tenon_json_cstr(tenon_json_get(&holder, name));
    return *out ? TENON_OK
                : tenon_fetch_fail(fetch, "%s has no %s; correct subject_token_field_name", path,
                                   name);
}

static tenon_status exchange_subject_token(tenon_fetched *out, tenon_fetch *fetch,
                                           const tenon_json *file, const char *scope)
{
    const char *token = NULL;
    tenon_status status = read_subject_token(&token, fetch, file);
    if (status != TENON_OK)
        return status;
    const char *form[] = {"grant_type",
                          "urn:ietf:params:oauth:grant-type:token-exchange",
                          "audience",
                          member(file, "audience"),
                          "scope",
                          scope,
                          "requested_token_type",
                          "urn:ietf:params:oauth:token-type:access_token",
                          "subject_token_type",
                          member(file, "subject_token_type"),
                          "subject_token",
                          token,
                          NULL};
    return tenon_fetch_oauth_token(
        out, fetch,
        &(tenon_token_request){.url = member(file, "token_url"),
                               .form = form,
                               .secrets = {token},
                               .fix = "check the token file and the workload identity pool"});
}

typedef struct file_type {
    const char *name;
    const char *required[4];
    exchange_fn *exchange;
} file_type;

static const file_type file_types[] = {
    {"service_account", {"client_email", "private_key"}, exchange_key},
    {"authorized_user", {"client_id", "client_secret", "refresh_token"}, exchange_refresh_token},
    {"external_account",
     {"audience", "subject_token_type", "token_url", "credential_source.file"},
     exchange_subject_token},
};

/* What the file asks for that only gcloud does; or NULL. */
static const char *unsupported_step(const tenon_json *file)
{
    const tenon_json *type = tenon_json_get(file, "type");
    if (member(file, "service_account_impersonation_url") ||
        tenon_json_is_text(type, "impersonated_service_account"))
        return "impersonates a service account";
    if (tenon_json_is_text(type, "external_account_authorized_user") ||
        member(file, "workforce_pool_user_project"))
        return "signs in by SSO";
    if (tenon_json_is_text(type, "external_account") && !member(file, "credential_source.file"))
        return "takes its token from somewhere other than a file";
    return NULL;
}

static tenon_status find_type(const file_type **out, const tenon_json *file, const char *path,
                              tenon_error *err)
{
    for (size_t i = 0; i < TENON_COUNT(file_types); i++) {
        const file_type *type = *out = &file_types[i];
        if (!tenon_json_is_text(tenon_json_get(file, "type"), type->name))
            continue;
        for (size_t at = 0; at < TENON_COUNT(type->required) && type->required[at]; at++)
            if (!member(file, type->required[at]))
                return tenon_fail(err, TENON_ERR_CONFIG, "%s has no %s; get the file again", path,
                                  type->required[at]);
        return TENON_OK;
    }
    return tenon_fail(err, TENON_ERR_CONFIG,
                      "%s is not a Google credentials file; its type must be service_account, "
                      "authorized_user or external_account",
                      path);
}

/* The file is read each time, so that a rotated key or a new sign-in needs no restart. */
static tenon_status fetch_with_file(tenon_fetched *out, tenon_fetch *fetch, const void *settings)
{
    const credentials_file *named = settings;
    const file_type *type;
    tenon_json file;
    tenon_status status = read_json_file(&file, fetch->arena, named->path, fetch->err);
    if (status == TENON_OK)
        status = find_type(&type, &file, named->path, fetch->err);
    return status == TENON_OK ? type->exchange(out, fetch, &file, named->scope) : status;
}

static tenon_status use_file(tenon_source_search *search, const char *path, const char *named_by)
{
    tenon_arena *arena = search->arena;
    const char *scope = search->provider->token_scope;
    const credentials_file named = {path, scope ? scope : SCOPE};
    const file_type *type;
    tenon_json file;
    tenon_error why;
    tenon_status status = read_json_file(&file, arena, path, &why);
    if (status == TENON_OK && unsupported_step(&file))
        return tenon_search_needs_command(
            search, TENON_JOIN(arena, path, " ", unsupported_step(&file)), GCLOUD);
    if (status == TENON_OK)
        status = find_type(&type, &file, path, &why);
    if (status != TENON_OK)
        return tenon_fail(search->err, status, "%s: %s", named_by, why.message);
    const char *quota = tenon_search_variable(search, "GOOGLE_CLOUD_QUOTA_PROJECT");
    const char *project = member(&file, "project_id");
    return tenon_search_found(
        search,
        (tenon_token_source){.fetch = fetch_with_file,
                             .settings = &named,
                             .origin = TENON_JOIN(arena, "the ", type->name, " in ", path),
                             .lifetime_ms = TENON_UNKNOWN_LIFETIME_MS,
                             .project = project ? project : member(&file, "quota_project_id"),
                             .quota_project = quota ? quota : member(&file, "quota_project_id")},
        sizeof named);
}

static tenon_status fetch_metadata(tenon_fetched *out, tenon_fetch *fetch, const void *base)
{
    return tenon_fetch_oauth_token(
        out, fetch,
        &(tenon_token_request){
            .url = TENON_JOIN(fetch->arena, base,
                              "/computeMetadata/v1/instance/service-accounts/default/token"),
            .header = {"Metadata-Flavor", "Google"},
            .is_metadata = true,
            .fix = "attach a service account, or set GOOGLE_APPLICATION_CREDENTIALS"});
}

static tenon_status find_metadata(tenon_source_search *search)
{
    if (tenon_search_variable_is(search, "NO_GCE_CHECK", "true")) {
        tenon_search_tried(search, "the metadata server (off by NO_GCE_CHECK)");
        return TENON_OK;
    }
    const char *host = tenon_search_variable(search, "GCE_METADATA_HOST");
    host = host ? host : tenon_search_variable(search, "GCE_METADATA_ROOT");
    host = host ? host : "metadata.google.internal";
    tenon_url url;
    tenon_status status =
        tenon_url_read(&url, search->arena,
                       strstr(host, "://") ? host : TENON_JOIN(search->arena, "http://", host), 0,
                       "GCE_METADATA_HOST", search->err);
    if (status != TENON_OK)
        return status;
    return tenon_search_found(
        search,
        (tenon_token_source){
            .fetch = fetch_metadata,
            .settings = url.base,
            .origin = TENON_JOIN(search->arena, "the metadata server at ", url.base),
            .lifetime_ms = TENON_UNKNOWN_LIFETIME_MS,
            .if_absent = tenon_search_summary(search),
            .quota_project = tenon_search_variable(search, "GOOGLE_CLOUD_QUOTA_PROJECT")},
        strlen(url.base) + 1);
}

tenon_status tenon_find_google_source(tenon_source_search *search)
{
    static const char variable[] = "GOOGLE_APPLICATION_CREDENTIALS";
    const tenon_provider *provider = search->provider;
    tenon_arena *arena = search->arena;
    if (provider->credentials_file)
        return use_file(search, tenon_search_path(search, provider->credentials_file),
                        TENON_JOIN(arena, "providers.", provider->name, ".credentials_file"));
    const char *path = tenon_home_path(arena, tenon_search_variable(search, variable));
    if (path && path[0] == '{')
        return tenon_fail(search->err, TENON_ERR_CONFIG,
                          "%s holds JSON; save that in a file, and set it to the path", variable);
    if (path)
        return use_file(search, path, variable);
    const char *folder = tenon_search_variable(search, "CLOUDSDK_CONFIG");
    path = tenon_home_path(arena, TENON_JOIN(arena, folder ? folder : "~/.config/gcloud",
                                             "/application_default_credentials.json"));
    if (path && access(path, F_OK) == 0)
        return use_file(search, path, "gcloud's default credentials");
    tenon_search_tried(search, "%s, `gcloud auth application-default login`", variable);
    return find_metadata(search);
}
