/* The blocking steps by which credentials are fetched. Each has a limit on size, and on time. */
#ifndef TENON_AUTH_FETCH_H
#define TENON_AUTH_FETCH_H

#include "wire/wire.h"

enum {
    TENON_CREDENTIAL_BYTES = 64 << 10, /* of a key file, a command's output or a token reply */
};

/** One fetch. Its messages hold a cause and a fix, and never a secret. */
typedef struct tenon_fetch {
    tenon_arena *arena;
    int stop;            /* a descriptor that becomes readable when the fetch must end */
    const char *ca_file; /* this and the next may be NULL */
    const char *ca_folder;
    bool transient;   /* after a failure: trying again soon may work */
    bool unreachable; /* after a failure: no server answered */
    tenon_error *err;
} tenon_fetch;

#define tenon_fetch_fail(fetch, ...) tenon_fail((fetch)->err, TENON_ERR_CONFIG, __VA_ARGS__)

/** The text of a regular file, without a BOM and with CRLF as LF. */
tenon_status tenon_credential_file_read(tenon_str *out, tenon_arena *arena, const char *path,
                                        size_t limit, tenon_error *err);

/** The one word in a file, such as a key or a signed token. */
tenon_status tenon_fetch_word(const char **out, tenon_fetch *fetch, const char *path);

/** For a message about a file or a program that was not found: its name, unless that may be a
 * secret which was put in a name's place. */
const char *tenon_missing_name(const char *name);

/** Whether `text` is printable ASCII with no space, as every key and token is. */
bool tenon_is_token(tenon_str text);

typedef struct tenon_token_request {
    const char *url;
    const char *method;      /* NULL for GET, or for POST if there is a form */
    tenon_header header;     /* sent if it has a value */
    const char *const *form; /* a name, its value and so on until a NULL name; or NULL */
    const char *secrets[2];  /* hidden if the server's error repeats them; each may be NULL */
    bool is_metadata;        /* so it bypasses proxies, and gives up quickly */
    const char *fix;         /* what to do if it is refused */
} tenon_token_request;

/** The body of a 2xx reply. Any other is a failure. */
tenon_status tenon_fetch_http(tenon_str *out, tenon_fetch *fetch,
                              const tenon_token_request *request);

/** `pairs`, as in tenon_token_request.form, percent-encoded. A NULL value is left out. */
const char *tenon_form_encode(tenon_arena *arena, const char *const *pairs);

/** The text of the first XML element of this name, or NULL. */
const char *tenon_xml_text(tenon_arena *arena, tenon_str xml, const char *name);

#endif
