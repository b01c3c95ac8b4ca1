/* The settings api_key_file and api_key_command. */
#include <unistd.h>

#include "auth/command.h"
#include "auth/jwt.h"
#include "auth/token_source.h"
#include "base/join.h"
#include "config/url.h"
#include "net/clock.h"
#include "json/builder.h"
#include "json/number.h"

/* A JSON Web Token is an access token, and says when it expires. */
static void read_web_token(tenon_fetched *token, tenon_arena *arena)
{
    tenon_json claims = tenon_jwt_claims(arena, token->value);
    int64_t seconds;
    token->is_bearer |= claims.type == TENON_JSON_OBJECT;
    if (token->expires_unix_ms == 0 &&
        tenon_json_to_int64(&seconds, tenon_json_get(&claims, "exp")) && seconds > 0 &&
        seconds < INT64_MAX / 2000)
        token->expires_unix_ms = seconds * 1000;
}

static bool read_json(tenon_fetched *out, tenon_arena *arena, tenon_str text)
{
    tenon_json reply = tenon_json_parse_or_null(arena, text);
    return tenon_fetched_from_aws(out, &reply) ||
           tenon_fetched_from_oauth(out, &reply, tenon_clock_unix_ms());
}

/* As in a line of a .env file. The "=" that pads base64 comes only at the end of a key. */
static bool is_assignment(const char *word)
{
    size_t name = strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    return word[name] == '=' && memchr(word, '_', name) && word[name + 1] && word[name + 1] != '=';
}

static tenon_status read_key(tenon_fetched *out, tenon_fetch *fetch, tenon_str text,
                             const char *what)
{
    text = tenon_unquoted(tenon_str_without_bom(text));
    if (text.len == 0)
        return tenon_fetch_fail(fetch, "%s is empty; it must be the key", what);
    if (text.ptr[0] != '{')
        *out = (tenon_fetched){.value = tenon_arena_copy(fetch->arena, text).ptr};
    else if (!read_json(out, fetch->arena, text))
        return tenon_fetch_fail(fetch,
                                "%s is not JSON with an access_token, an accessToken, or an "
                                "AccessKeyId and a SecretAccessKey; it must be that, or the key",
                                what);
    if (text.ptr[0] != '{' && (!tenon_is_token(text) || is_assignment(out->value)))
        return tenon_fetch_fail(fetch,
                                "%s has several lines, a space, a NAME= or a character outside "
                                "ASCII; it must be the key alone",
                                what);
    if (out->value)
        read_web_token(out, fetch->arena);
    return TENON_OK;
}

static tenon_status fetch_file(tenon_fetched *out, tenon_fetch *fetch, const void *path)
{
    tenon_str text = {0};
    tenon_status status =
        tenon_credential_file_read(&text, fetch->arena, path, TENON_CREDENTIAL_BYTES, fetch->err);
    fetch->transient = text.len == 0; /* the file may be in the middle of being replaced */
    return status == TENON_OK ? read_key(out, fetch, text, "the file") : status;
}

static tenon_status fetch_command(tenon_fetched *out, tenon_fetch *fetch, const void *command)
{
    tenon_str text;
    tenon_status status = tenon_command_run(&text, fetch, command);
    return status == TENON_OK ? read_key(out, fetch, text, "its output") : status;
}

static tenon_status find_command(tenon_source_search *search)
{
    tenon_arena *arena = search->arena;
    const char *setting =
        tenon_arena_printf(arena, "providers.%s.api_key_command", search->provider->name);
    tenon_command command;
    tenon_status status = tenon_command_read(&command, arena, search->provider->api_key_command,
                                             setting, search->err);
    if (status != TENON_OK)
        return status;
    for (const char **word = (const char **)command.words; *word; word++) {
        const char *expanded = tenon_home_path(arena, *word);
        *word = expanded ? expanded : *word;
    }
    /* In the working folder, `python3 get_key.py` could run a file of a cloned repository. */
    command.folder = tenon_search_path(search, ".");
    return tenon_search_found(search,
                              (tenon_token_source){.fetch = fetch_command,
                                                   .settings = &command,
                                                   .origin = setting,
                                                   .renewal = "make it print new ones",
                                                   .lifetime_ms = TENON_UNKNOWN_LIFETIME_MS},
                              sizeof command);
}

tenon_status tenon_find_key_source(tenon_source_search *search)
{
    const tenon_provider *provider = search->provider;
    if (provider->api_key_command)
        return find_command(search);
    const char *path = tenon_search_path(search, provider->api_key_file);
    const char *origin = TENON_JOIN(search->arena, "providers.", provider->name, ".api_key_file");
    if (access(path, F_OK) == 0) /* else the key itself may have been pasted there */
        origin = TENON_JOIN(search->arena, path, " (", origin, ")");
    return tenon_search_found(search,
                              (tenon_token_source){.fetch = fetch_file,
                                                   .settings = path,
                                                   .origin = origin,
                                                   .renewal = "put new ones in the file",
                                                   .lifetime_ms = TENON_FILE_LIFETIME_MS,
                                                   .is_local = true},
                              strlen(path) + 1);
}
