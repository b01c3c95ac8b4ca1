#include "auth/aws_roles.h"

#include <arpa/inet.h>
#include <strings.h>

#include "auth/location.h"
#include "base/buf.h"
#include "base/join.h"
#include "config/url.h"
#include "json/builder.h"

#define CONTAINER_HOST "169.254.170.2"

typedef struct web_identity {
    const char *url;
    const char *role;
    const char *session_name;
    const char *token_file;
} web_identity;

static tenon_status fetch_web_identity(tenon_fetched *out, tenon_fetch *fetch, const void *settings)
{
    const web_identity *identity = settings;
    tenon_arena *arena = fetch->arena;
    const char *token = NULL;
    tenon_status status = tenon_fetch_word(&token, fetch, identity->token_file);
    if (status != TENON_OK)
        return status;
    const tenon_token_request request = {
        .url = identity->url,
        .form = (const char *[]){"Action", "AssumeRoleWithWebIdentity", "Version", "2011-06-15",
                                 "RoleArn", identity->role, "RoleSessionName",
                                 identity->session_name, "WebIdentityToken", token, NULL},
        .secrets = {token},
        .fix = "check the token file, the role and its trust policy",
    };
    tenon_str xml;
    status = tenon_fetch_http(&xml, fetch, &request);
    if (status != TENON_OK)
        return status;
    *out = (tenon_fetched){
        .aws = {tenon_xml_text(arena, xml, "AccessKeyId"),
                tenon_xml_text(arena, xml, "SecretAccessKey"),
                tenon_xml_text(arena, xml, "SessionToken")},
        .expires_unix_ms = tenon_time_from_text(tenon_xml_text(arena, xml, "Expiration")),
    };
    if (out->aws.id && out->aws.secret)
        return TENON_OK;
    return tenon_fetch_fail(fetch, "the reply holds no keys; check AWS_ENDPOINT_URL_STS");
}

/* The variables count only when the configuration does not choose the profile. */
static const char *identity_setting(const tenon_source_search *search,
                                    const tenon_aws_profile *profile, const char *variable,
                                    const char *name)
{
    bool own = search->provider->profile || tenon_aws_profile_get(profile, "role_arn");
    const char *value = own ? NULL : tenon_search_variable(search, variable);
    return value ? value : tenon_aws_profile_get(profile, name);
}

static const char *sts_url(const tenon_source_search *search)
{
    const char *url = tenon_search_variable(search, "AWS_ENDPOINT_URL_STS");
    url = url ? url : tenon_search_variable(search, "AWS_ENDPOINT_URL");
    if (url || !search->region)
        return url;
    return TENON_JOIN(search->arena, "https://sts.", search->region, ".amazonaws.com",
                      strncmp(search->region, "cn-", 3) == 0 ? ".cn" : "");
}

tenon_status tenon_find_aws_web_identity(tenon_source_search *search,
                                         const tenon_aws_profile *profile)
{
    web_identity identity = {
        .url = sts_url(search),
        .role = identity_setting(search, profile, "AWS_ROLE_ARN", "role_arn"),
        .session_name =
            identity_setting(search, profile, "AWS_ROLE_SESSION_NAME", "role_session_name"),
        .token_file = tenon_home_path(search->arena, identity_setting(search, profile,
                                                                      "AWS_WEB_IDENTITY_TOKEN_FILE",
                                                                      "web_identity_token_file")),
    };
    if (!identity.token_file) {
        tenon_search_tried(search, "AWS_WEB_IDENTITY_TOKEN_FILE");
        return TENON_OK;
    }
    if (!identity.role)
        return tenon_fail(search->err, TENON_ERR_CONFIG,
                          "a web identity token needs a role; set AWS_ROLE_ARN, or role_arn in the "
                          "profile");
    if (!search->region)
        return tenon_fail_without_region(search->provider, search->arena, search->err);
    tenon_url url;
    tenon_status status =
        tenon_url_read(&url, search->arena, identity.url, 0, "AWS_ENDPOINT_URL_STS", search->err);
    if (status != TENON_OK)
        return status;
    identity.session_name = identity.session_name ? identity.session_name : "tenon";
    return tenon_search_found(
        search,
        (tenon_token_source){.fetch = fetch_web_identity,
                             .settings = &identity,
                             .origin = TENON_JOIN(search->arena, "web identity as ", identity.role,
                                                  " at ", url.base),
                             .lifetime_ms = TENON_UNKNOWN_LIFETIME_MS},
        sizeof identity);
}

static tenon_status fetch_keys(tenon_fetched *out, tenon_fetch *fetch,
                               const tenon_token_request *request)
{
    tenon_str body;
    tenon_status status = tenon_fetch_http(&body, fetch, request);
    if (status != TENON_OK)
        return status;
    tenon_json reply = tenon_json_parse_or_null(fetch->arena, body);
    if (tenon_fetched_from_aws(out, &reply))
        return TENON_OK;
    return tenon_fetch_fail(fetch, "the reply holds no keys; %s", request->fix);
}

typedef struct container {
    const char *url;
    const char *token_file; /* this and the next may be NULL */
    const char *token;
} container;

static tenon_status fetch_container(tenon_fetched *out, tenon_fetch *fetch, const void *settings)
{
    const container *endpoint = settings;
    const char *token = endpoint->token;
    tenon_status status =
        endpoint->token_file ? tenon_fetch_word(&token, fetch, endpoint->token_file) : TENON_OK;
    const tenon_token_request request = {.url = endpoint->url,
                                         .header = {"Authorization", token},
                                         .secrets = {token},
                                         .is_metadata = true,
                                         .fix = "check the role of the task or the pod"};
    return status == TENON_OK ? fetch_keys(out, fetch, &request) : status;
}

/* As in the SDKs, keys travel without TLS only from this machine or the container agents. */
static bool may_give_keys(tenon_arena *arena, const char *base)
{
    static const char *const hosts[] = {"localhost", "[::1]", CONTAINER_HOST, "169.254.170.23",
                                        "[fd00:ec2::23]"};
    if (strncmp(base, "https:", strlen("https:")) == 0)
        return true;
    const char *start = base + strlen("http://");
    size_t len = *start == '[' ? strcspn(start, "]") + 1 : strcspn(start, ":/");
    const char *host = tenon_arena_copy(arena, (tenon_str){start, len}).ptr;
    for (size_t i = 0; i < TENON_COUNT(hosts); i++)
        if (strcasecmp(host, hosts[i]) == 0)
            return true;
    unsigned char address[4];
    return inet_pton(AF_INET, host, address) == 1 && address[0] == 127;
}

tenon_status tenon_find_aws_container(tenon_source_search *search)
{
    const char *variable = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
    const char *path = tenon_search_variable(search, variable);
    if (!path)
        variable = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
    container endpoint = {
        .url = path ? TENON_JOIN(search->arena, "http://" CONTAINER_HOST, path)
                    : tenon_search_variable(search, variable),
        .token_file = tenon_search_variable(search, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
        .token = tenon_search_variable(search, "AWS_CONTAINER_AUTHORIZATION_TOKEN"),
    };
    if (!endpoint.url) {
        tenon_search_tried(search, "a container's role");
        return TENON_OK;
    }
    tenon_url url;
    tenon_status status =
        tenon_url_read(&url, search->arena, endpoint.url, 0, variable, search->err);
    if (status != TENON_OK)
        return status;
    if (!may_give_keys(search->arena, url.base))
        return tenon_fail(search->err, TENON_ERR_CONFIG,
                          "%s names a host that is neither this machine nor a container agent; "
                          "use https:// for it",
                          variable);
    return tenon_search_found(
        search,
        (tenon_token_source){.fetch = fetch_container,
                             .settings = &endpoint,
                             .origin =
                                 TENON_JOIN(search->arena, "the container's role at ", url.base),
                             .lifetime_ms = TENON_UNKNOWN_LIFETIME_MS},
        sizeof endpoint);
}

/* Version 2 of the protocol: a session token, the role's name, and then its keys. */
static tenon_status fetch_instance(tenon_fetched *out, tenon_fetch *fetch, const void *base)
{
    tenon_arena *arena = fetch->arena;
    tenon_token_request request = {
        .url = TENON_JOIN(arena, base, "/latest/api/token"),
        .method = "PUT",
        .header = {"x-aws-ec2-metadata-token-ttl-seconds", "21600"},
        .is_metadata = true,
        .fix = "give this instance a role, or set AWS_PROFILE or AWS_ACCESS_KEY_ID",
    };
    tenon_str session;
    tenon_str roles;
    tenon_str role = {0};
    tenon_status status = tenon_fetch_http(&session, fetch, &request);
    if (status != TENON_OK)
        return status;
    request.url = TENON_JOIN(arena, base, "/latest/meta-data/iam/security-credentials/");
    request.method = NULL;
    request.secrets[0] = tenon_arena_copy(arena, tenon_str_trim(session)).ptr;
    request.header = (tenon_header){"x-aws-ec2-metadata-token", request.secrets[0]};
    status = tenon_fetch_http(&roles, fetch, &request);
    if (status != TENON_OK)
        return status;
    tenon_str_take_line(&role, &roles);
    tenon_buf url = TENON_BUF_INIT;
    tenon_buf_puts(&url, request.url);
    tenon_buf_percent_encode(&url, tenon_str_trim(role), "+=,@");
    request.url = tenon_buf_finish(&url, arena).ptr;
    return fetch_keys(out, fetch, &request);
}

tenon_status tenon_find_aws_instance(tenon_source_search *search, const tenon_aws_profile *profile)
{
    static const char variable[] = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
    if (tenon_search_variable_is(search, "AWS_EC2_METADATA_DISABLED", "true")) {
        tenon_search_tried(search, "an instance's role (off by AWS_EC2_METADATA_DISABLED)");
        return TENON_OK;
    }
    const char *address = tenon_search_variable(search, variable);
    const char *mode = tenon_search_variable(search, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE");
    address = address ? address : tenon_aws_profile_get(profile, "ec2_metadata_service_endpoint");
    mode = mode ? mode : tenon_aws_profile_get(profile, "ec2_metadata_service_endpoint_mode");
    if (!address)
        address = mode && strcasecmp(mode, "ipv6") == 0 ? "http://[fd00:ec2::254]"
                                                        : "http://169.254.169.254";
    tenon_url url;
    tenon_status status = tenon_url_read(&url, search->arena, address, 0, variable, search->err);
    if (status != TENON_OK)
        return status;
    return tenon_search_found(
        search,
        (tenon_token_source){
            .fetch = fetch_instance,
            .settings = url.base,
            .origin = TENON_JOIN(search->arena, "the instance metadata endpoint at ", url.base),
            .lifetime_ms = TENON_UNKNOWN_LIFETIME_MS,
            .if_absent = tenon_search_summary(search)},
        strlen(url.base) + 1);
}
