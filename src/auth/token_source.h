/* A place that credentials are fetched from: a file, a command, or a cloud's token endpoint. */
#ifndef TENON_AUTH_TOKEN_SOURCE_H
#define TENON_AUTH_TOKEN_SOURCE_H

#include "auth/fetch.h"
#include "auth/sigv4.h"
#include "config/config.h"

/** What one fetch gives: `value`, or else AWS keys. */
typedef struct tenon_fetched {
    const char *value;
    bool is_bearer; /* `value` is an access token, and no API key */
    tenon_aws_keys aws;
    int64_t expires_unix_ms; /* 0 when the source does not say */
} tenon_fetched;

typedef struct tenon_token_source {
    /* It may block. It must not read the environment, which another thread may be changing. */
    tenon_status (*fetch)(tenon_fetched *out, tenon_fetch *fetch, const void *settings);
    const void *settings;
    const char *origin;  /* for messages, such as "the file /run/key" */
    const char *renewal; /* what to do about credentials that it gives already expired, or NULL */
    /* How long a token is used if it has no expiry. 0 means that the source cannot change. */
    int64_t lifetime_ms;
    bool is_local; /* it reads only a file or variables, so it is first fetched at once */
    /* It is a machine's metadata endpoint, which nothing says is there. This is then the message
     * that lists the sources tried before it. */
    const char *if_absent;

    /* From a Google credentials file; or NULL. */
    const char *project;
    const char *quota_project;
} tenon_token_source;

enum {
    TENON_FILE_LIFETIME_MS = 2000,
    TENON_UNKNOWN_LIFETIME_MS = 10 * 60 * 1000,
};

/** The search for a provider's source. It reads variables and files, and never the network. */
typedef struct tenon_source_search {
    tenon_arena *arena; /* the source lives here */
    const tenon_config *config;
    const tenon_provider *provider;
    const char *region; /* or NULL */
    const char *tried;  /* the places that held nothing, for a message; or NULL */
    tenon_token_source found;
    tenon_error *err;
} tenon_source_search;

/* Each leaves `found.fetch` NULL when it finds none. A source that is half set up is an error. */
tenon_status tenon_find_key_source(tenon_source_search *search);
tenon_status tenon_find_aws_source(tenon_source_search *search);
tenon_status tenon_find_google_source(tenon_source_search *search);
tenon_status tenon_find_azure_source(tenon_source_search *search);

/** Note a place that held nothing. */
void tenon_search_tried(tenon_source_search *search, const char *format, ...) TENON_PRINTF(2, 3);

/** Take `source`, with a copy of the `size` bytes of its settings. */
tenon_status tenon_search_found(tenon_source_search *search, tenon_token_source source,
                                size_t size);

/** Fail because `what` needs steps that only the cloud's own `command` takes. */
tenon_status tenon_search_needs_command(tenon_source_search *search, const char *what,
                                        const char *command);

/** The message for a search that has found nothing. */
const char *tenon_search_summary(const tenon_source_search *search);

/** An environment variable without quotes around it, or NULL. */
const char *tenon_search_variable(const tenon_source_search *search, const char *name);
bool tenon_search_variable_is(const tenon_source_search *search, const char *name,
                              const char *value);

/** `path` with a leading "~/" replaced by the home folder. NULL if `path` is, or there is no home.
 */
const char *tenon_home_path(tenon_arena *arena, const char *path);

/** A path from the configuration file, which is relative to that file's folder. */
const char *tenon_search_path(const tenon_source_search *search, const char *path);

/* Reading what sources answer. Each is false unless `reply` holds credentials. */

/** OAuth's access_token and expires_in, or Azure's spellings of them. */
bool tenon_fetched_from_oauth(tenon_fetched *out, const tenon_json *reply, int64_t now_unix_ms);

/** The JSON of a credential_process, or of a container's or an instance's endpoint. */
bool tenon_fetched_from_aws(tenon_fetched *out, const tenon_json *reply);

/** Send `request`, and read the reply with tenon_fetched_from_oauth(). */
tenon_status tenon_fetch_oauth_token(tenon_fetched *out, tenon_fetch *fetch,
                                     const tenon_token_request *request);

/** An RFC 3339 time in Unix milliseconds: 0 if `text` is empty, and -1 if it is no such time. */
int64_t tenon_time_from_text(const char *text);

#endif
