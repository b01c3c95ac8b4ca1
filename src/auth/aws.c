/* AWS credentials, looked for in the order of the AWS SDKs. */
#include "auth/aws_roles.h"
#include "auth/command.h"
#include "auth/location.h"
#include "base/join.h"
#include "json/builder.h"

static tenon_status give_token(tenon_fetched *out, tenon_fetch *fetch, const void *token)
{
    (void)fetch;
    *out = *(const tenon_fetched *)token;
    return TENON_OK;
}

static tenon_status find_variables(tenon_source_search *search)
{
    tenon_fetched token = {
        .aws = {tenon_search_variable(search, "AWS_ACCESS_KEY_ID"),
                tenon_search_variable(search, "AWS_SECRET_ACCESS_KEY"),
                tenon_search_variable(search, "AWS_SESSION_TOKEN")},
        .expires_unix_ms =
            tenon_time_from_text(tenon_search_variable(search, "AWS_CREDENTIAL_EXPIRATION")),
    };
    if (!token.aws.id) {
        tenon_search_tried(search, "AWS_ACCESS_KEY_ID");
        return TENON_OK;
    }
    if (!token.aws.secret)
        return tenon_fail(search->err, TENON_ERR_CONFIG,
                          "AWS_ACCESS_KEY_ID is set without AWS_SECRET_ACCESS_KEY; set both, or "
                          "neither");
    return tenon_search_found(
        search,
        (tenon_token_source){.fetch = give_token,
                             .settings = &token,
                             .origin = "AWS_ACCESS_KEY_ID",
                             .renewal = "export new ones with their AWS_CREDENTIAL_EXPIRATION",
                             .is_local = true},
        sizeof token);
}

static const char *setting_of(const tenon_aws_section *section, const char *name)
{
    return tenon_json_cstr(tenon_json_get(&section->settings, name));
}

static tenon_status fetch_section(tenon_fetched *out, tenon_fetch *fetch, const void *settings)
{
    tenon_aws_section section = *(const tenon_aws_section *)settings;
    tenon_status status = tenon_aws_section_read(&section, fetch->arena, fetch->err);
    *out = (tenon_fetched){.aws = {setting_of(&section, "aws_access_key_id"),
                                   setting_of(&section, "aws_secret_access_key"),
                                   setting_of(&section, "aws_session_token")}};
    if (status != TENON_OK || (out->aws.id && out->aws.secret))
        return status;
    fetch->transient = true; /* the file may be in the middle of being rewritten */
    return tenon_fetch_fail(fetch, "it lacks %s; add that",
                            out->aws.id ? "aws_secret_access_key" : "aws_access_key_id");
}

static const char *describe(tenon_arena *arena, const tenon_aws_section *section)
{
    return TENON_JOIN(arena, "the profile ", section->profile, " in ",
                      section->path ? section->path : "~/.aws");
}

static bool has_keys(const tenon_aws_section *section)
{
    return setting_of(section, "aws_access_key_id") || setting_of(section, "aws_secret_access_key");
}

static tenon_status use_section(tenon_source_search *search, const tenon_aws_section *section)
{
    return tenon_search_found(search,
                              (tenon_token_source){.fetch = fetch_section,
                                                   .settings = section,
                                                   .origin = describe(search->arena, section),
                                                   .lifetime_ms = TENON_FILE_LIFETIME_MS,
                                                   .is_local = true},
                              sizeof *section);
}

static tenon_status fetch_process(tenon_fetched *out, tenon_fetch *fetch, const void *command)
{
    tenon_str printed;
    tenon_status status = tenon_command_run(&printed, fetch, command);
    if (status != TENON_OK)
        return status;
    tenon_json reply = tenon_json_parse_or_null(fetch->arena, printed);
    if (tenon_str_is(tenon_json_text(tenon_json_get(&reply, "Version")), "1") &&
        tenon_fetched_from_aws(out, &reply))
        return TENON_OK;
    return tenon_fetch_fail(fetch, "its output is malformed; it must be JSON with \"Version\": 1, "
                                   "an AccessKeyId and a SecretAccessKey");
}

static tenon_status use_process(tenon_source_search *search, const char *profile, const char *text)
{
    const char *origin =
        TENON_JOIN(search->arena, "the credential_process of the profile ", profile);
    const tenon_json written = tenon_json_literal(text);
    tenon_command command;
    tenon_status status =
        tenon_command_read(&command, search->arena, &written, origin, search->err);
    if (status != TENON_OK)
        return status;
    return tenon_search_found(search,
                              (tenon_token_source){.fetch = fetch_process,
                                                   .settings = &command,
                                                   .origin = origin,
                                                   .renewal = "sign in again",
                                                   .lifetime_ms = TENON_UNKNOWN_LIFETIME_MS},
                              sizeof command);
}

static tenon_status leave_to_command(tenon_source_search *search, const tenon_aws_profile *profile,
                                     const char *what)
{
    return tenon_search_needs_command(
        search, TENON_JOIN(search->arena, "the AWS profile ", profile->name, " ", what),
        TENON_JOIN(search->arena, "aws configure export-credentials --profile ", profile->name));
}

static tenon_status find_in_profile(tenon_source_search *search, const tenon_aws_profile *profile)
{
    if (tenon_aws_profile_get(profile, "role_arn") &&
        !tenon_aws_profile_get(profile, "web_identity_token_file"))
        return leave_to_command(search, profile, "assumes a role");
    tenon_status status = tenon_find_aws_web_identity(search, profile);
    if (status != TENON_OK || search->found.fetch)
        return status;
    if (tenon_aws_profile_get(profile, "sso_account_id") ||
        tenon_aws_profile_get(profile, "sso_role_name"))
        return leave_to_command(search, profile, "signs in by SSO");
    if (has_keys(&profile->credentials))
        return use_section(search, &profile->credentials);
    if (tenon_aws_profile_get(profile, "login_session"))
        return leave_to_command(search, profile, "signs in through the console");
    const char *process = tenon_aws_profile_get(profile, "credential_process");
    if (process)
        return use_process(search, profile->name, process);
    if (has_keys(&profile->config))
        return use_section(search, &profile->config);
    if (tenon_aws_profile_get(profile, "sso_session") ||
        tenon_aws_profile_get(profile, "sso_start_url"))
        return leave_to_command(search, profile, "signs in by SSO");
    tenon_search_tried(search, "%s", describe(search->arena, &profile->credentials));
    return TENON_OK;
}

static bool goes_on(tenon_status status, const tenon_source_search *search)
{
    return status == TENON_OK && !search->found.fetch;
}

tenon_status tenon_find_aws_source(tenon_source_search *search)
{
    tenon_aws_profile profile = {0};
    tenon_status status = search->provider->profile ? TENON_OK : find_variables(search);
    if (goes_on(status, search))
        status = tenon_aws_profile_read(&profile, search);
    if (goes_on(status, search))
        status = find_in_profile(search, &profile);
    if (goes_on(status, search))
        status = tenon_find_aws_container(search);
    if (goes_on(status, search))
        status = tenon_find_aws_instance(search, &profile);
    if (status == TENON_OK && search->found.fetch && !search->region)
        return tenon_fail_without_region(search->provider, search->arena, search->err);
    return status;
}
