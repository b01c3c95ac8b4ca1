/* Where a call's credentials come from. The source is asked at each call, so it can hand out tokens
 * that expire and sign each request afresh. */
#ifndef TENON_AUTH_CREDENTIALS_H
#define TENON_AUTH_CREDENTIALS_H

#include "wire/wire.h"

/* How each message about credentials that cannot be had starts. The rest may name the operator's
 * files, profiles and roles. */
#define TENON_NO_CREDENTIALS "cannot get credentials for "

struct event;
struct event_base;

/** Immutable. A source that signs may embed it in a larger struct with its keys. */
typedef struct tenon_credentials {
    tenon_headers headers;
    const char *const *secrets; /* NULL-terminated: values that no output may hold */
    const char *origin;         /* for messages, such as a variable's name; or NULL */
    uint64_t serial;            /* tells a source's credentials apart */
} tenon_credentials;

typedef struct tenon_credential_source tenon_credential_source;

/** One call's wait for fresh credentials. */
typedef struct tenon_refresh_wait {
    struct event_base *base; /* the call's loop */
    /* `failure` is NULL on success. Otherwise it is one line that holds no secret. */
    void (*done)(void *data, const char *failure, bool transient);
    void *data;

    /* For the source's own use. */
    tenon_credential_source *source;
    struct event *event;
    void *awaited;
} tenon_refresh_wait;

/** A request that is about to be sent. */
typedef struct tenon_unsigned_request {
    const char *url;
    tenon_str body;         /* empty for a GET */
    tenon_headers *headers; /* with the credentials' own; the signer appends to them */
    int64_t now_unix_ms;
} tenon_unsigned_request;

/** The hooks of one kind of credentials. Several loops may call them at once, and none may block.
 */
typedef struct tenon_credential_hooks {
    /* The credentials to use now, valid as long as `holder`. NULL if they need a refresh first. */
    const tenon_credentials *(*current)(tenon_credential_source *source, tenon_arena *holder,
                                        int64_t now_unix_ms);

    /* These two may be NULL if `current` never gives NULL. `refresh` calls `wait->done` once,
     * later, on the thread of `wait->base`, unless `cancel` comes first. Waits may share one
     * refresh. */
    void (*refresh)(tenon_credential_source *source, tenon_refresh_wait *wait);
    void (*cancel)(tenon_credential_source *source, tenon_refresh_wait *wait);

    /* Optional. It gets each error response. True means that the response rejects the credentials
     * of this serial, and that the next call will get new ones. */
    bool (*renew_if_rejected)(tenon_credential_source *source, uint64_t serial,
                              const tenon_http_head *head);

    /* Optional. It allocates from `arena`, and runs again for each retry. */
    tenon_status (*sign)(const tenon_credentials *credentials, tenon_arena *arena,
                         const tenon_unsigned_request *request, tenon_error *err);
} tenon_credential_hooks;

/** The first member of a source's own struct. */
struct tenon_credential_source {
    const tenon_credential_hooks *hooks;
    const tenon_credentials *fixed; /* its credentials if they never change, else NULL */
};

/** Block until `source` has credentials. This gives NULL, or else why it has none, in `arena`. */
const char *tenon_credentials_await(tenon_credential_source *source, tenon_arena *arena);

/** A source, in `arena`, of credentials that never change. NULL when memory has run out. */
tenon_credential_source *tenon_fixed_credentials(tenon_arena *arena, tenon_credentials credentials);

#endif
