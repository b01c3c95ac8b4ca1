#include "auth/fetch.h"

#include <errno.h>
#include <sys/stat.h>

#include <event2/event.h>

#include "base/buf.h"
#include "config/files.h"
#include "config/url.h"
#include "net/http.h"
#include "request/redact.h"
#include "wire/failure.h"
#include "json/builder.h"

enum {
    TOKEN_TIMEOUT_MS = 15000,
    METADATA_TIMEOUT_MS = 5000,
    METADATA_CONNECT_TIMEOUT_MS = 1000,
    SHORTEST_KEY = 20,
    LONGEST_SHOWN_NAME = 256,
};

const char *tenon_missing_name(const char *name)
{
    const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    const char *dot = strrchr(last, '.');
    bool has_extension = dot && strlen(dot) <= strlen(".token");
    bool is_like_key =
        strlen(last) >= SHORTEST_KEY && strpbrk(last, "0123456789") && !has_extension;
    bool holds_data = strpbrk(name, "{=\n") || strlen(name) > LONGEST_SHOWN_NAME;
    return is_like_key || holds_data ? "a name that may be a secret (not shown)" : name;
}

tenon_status tenon_credential_file_read(tenon_str *out, tenon_arena *arena, const char *path,
                                        size_t limit, tenon_error *err)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return tenon_fail(err, TENON_ERR_CONFIG, "cannot read %s: %s; correct the path",
                          tenon_missing_name(path), strerror(errno));
    /* A pipe could block for good, and cannot be read again. */
    if (!S_ISREG(info.st_mode))
        return tenon_fail(err, TENON_ERR_CONFIG, "%s is not a regular file; name one", path);
    tenon_str bytes;
    tenon_error why;
    tenon_status status = tenon_file_loader.read(&bytes, arena, NULL, path, limit, "", &why);
    if (status == TENON_OK)
        status = tenon_text_from_bytes(out, arena, path, bytes, &why);
    if (status == TENON_ERR_LIMIT)
        return tenon_fail(err, TENON_ERR_CONFIG,
                          "%s is over %zu KiB, too large for credentials; correct the path", path,
                          limit >> 10);
    if (status == TENON_ERR_NOMEM)
        return tenon_fail_nomem(err);
    return status == TENON_OK ? status : tenon_fail(err, TENON_ERR_CONFIG, "%s", why.message);
}

bool tenon_is_token(tenon_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] <= ' ' || text.ptr[i] > '~')
            return false;
    return text.len > 0;
}

tenon_status tenon_fetch_word(const char **out, tenon_fetch *fetch, const char *path)
{
    tenon_str text;
    tenon_status status =
        tenon_credential_file_read(&text, fetch->arena, path, TENON_CREDENTIAL_BYTES, fetch->err);
    fetch->transient = true; /* the file may be in the middle of being replaced */
    if (status != TENON_OK)
        return status;
    text = tenon_unquoted(text);
    if (text.len == 0)
        return tenon_fetch_fail(fetch, "%s is empty; put the secret in it", path);
    fetch->transient = false;
    if (!tenon_is_token(text))
        return tenon_fetch_fail(fetch,
                                "%s holds several lines, a space or a character outside ASCII; "
                                "leave only the secret in it",
                                path);
    *out = tenon_arena_copy(fetch->arena, text).ptr;
    return TENON_OK;
}

const char *tenon_form_encode(tenon_arena *arena, const char *const *pairs)
{
    tenon_buf form = TENON_BUF_INIT;
    for (; pairs[0]; pairs += 2) {
        if (!pairs[1])
            continue;
        tenon_buf_printf(&form, "%s%s=", form.len > 0 ? "&" : "", pairs[0]);
        tenon_buf_percent_encode(&form, tenon_str_of(pairs[1]), "");
    }
    return tenon_buf_finish(&form, arena).ptr;
}

const char *tenon_xml_text(tenon_arena *arena, tenon_str xml, const char *name)
{
    tenon_str tag = tenon_str_of(tenon_arena_printf(arena, "<%s>", name));
    const char *start = tenon_str_find(xml, tag);
    if (!start)
        return NULL;
    tenon_str rest = tenon_str_skip(xml, (size_t)(start - xml.ptr) + tag.len);
    const char *end = tenon_str_find(rest, TENON_STR("<"));
    if (!end)
        return NULL;
    return tenon_arena_copy(arena, tenon_str_trim((tenon_str){rest.ptr, (size_t)(end - rest.ptr)}))
        .ptr;
}

typedef struct response {
    struct event_base *base;
    tenon_arena *arena;
    tenon_buf body;
    int status;
    tenon_transport_failure failure; /* it has a message unless the response came whole */
} response;

static void on_head(void *data, const tenon_http_head *head)
{
    ((response *)data)->status = head->status;
}

static tenon_flow on_body(void *data, tenon_str bytes)
{
    tenon_buf *body = &((response *)data)->body;
    tenon_buf_add(body, bytes);
    return body->status == TENON_OK ? TENON_FLOW_MORE : TENON_FLOW_HANG_UP;
}

static void on_done(void *data, const tenon_transport_failure *failure)
{
    response *got = data;
    got->failure = failure ? *failure : (tenon_transport_failure){0};
    if (failure)
        got->failure.message = tenon_arena_strdup(got->arena, failure->message);
    event_base_loopbreak(got->base);
}

static void on_stop(evutil_socket_t unused, short events, void *base)
{
    (void)unused;
    (void)events;
    event_base_loopbreak(base);
}

static void transfer(response *got, const tenon_http_spec *spec, int stop)
{
    const tenon_http_handler handler = {on_head, on_body, on_done, got};
    tenon_http *http = NULL;
    tenon_transfer *started;
    got->failure.message = "the request could not be made; try again";
    got->failure.transient = true;
    got->base = event_base_new();
    if (!got->base)
        return;
    struct event *watch = event_new(got->base, stop, EV_READ, on_stop, got->base);
    if (watch && event_add(watch, NULL) == 0 &&
        tenon_http_new(&http, got->base, NULL) == TENON_OK &&
        tenon_http_start(&started, http, spec, &handler, NULL) == TENON_OK)
        event_base_dispatch(got->base);
    tenon_http_free(http);
    if (watch)
        event_free(watch);
    event_base_free(got->base);
}

/* Only the members that describe an error are shown, since the rest of a body could be a token. */
static const char *error_words(tenon_arena *arena, tenon_str body,
                               const tenon_token_request *request)
{
    static const char *const members[] = {"error_description", "error.message", "message",
                                          "Message", "error"};
    tenon_json reply = tenon_json_parse_or_null(arena, body);
    const char *words = NULL;
    for (size_t i = 0; !words && i < TENON_COUNT(members); i++)
        words = tenon_json_cstr(tenon_json_at_path(&reply, members[i]));
    words = words ? words : tenon_xml_text(arena, body, "Message");
    if (!words || !*words)
        return "";
    tenon_str hidden = tenon_str_of(words);
    for (size_t i = 0; i < TENON_COUNT(request->secrets) && request->secrets[i]; i++) {
        tenon_buf encoded = TENON_BUF_INIT;
        tenon_buf_percent_encode(&encoded, tenon_str_of(request->secrets[i]), "");
        const char *forms[] = {request->secrets[i], tenon_buf_finish(&encoded, arena).ptr, NULL};
        hidden = tenon_redact(arena, hidden, forms);
    }
    return tenon_arena_printf(arena, " (%s)", tenon_failure_summarise(arena, hidden));
}

static void add_header(tenon_arena *arena, tenon_headers *headers, tenon_header header)
{
    tenon_header *slot = header.value ? TENON_PUSH(arena, headers) : NULL;
    if (slot)
        *slot = header;
}

static tenon_status explain_silence(tenon_fetch *fetch, const tenon_transport_failure *failure)
{
    fetch->unreachable = true;
    fetch->transient = failure->transient || failure->request_sent;
    /* The usual advice is about the model's base URL and timeout, which play no part here. */
    bool keeps_advice = !failure->code || strcmp(failure->code, "tls_failed") == 0 ||
                        strcmp(failure->code, "proxy_failed") == 0;
    const char *advice = keeps_advice ? NULL : strrchr(failure->message, ';');
    if (!advice)
        return tenon_fetch_fail(fetch, "%s", failure->message);
    return tenon_fetch_fail(fetch, "%.*s; check that address and the network",
                            (int)(advice - failure->message), failure->message);
}

tenon_status tenon_fetch_http(tenon_str *out, tenon_fetch *fetch,
                              const tenon_token_request *request)
{
    tenon_arena *arena = fetch->arena;
    tenon_url url;
    tenon_status status = tenon_url_read(&url, arena, request->url, 0, "its address", fetch->err);
    if (status != TENON_OK)
        return status;
    tenon_http_spec spec = {
        .url = request->url,
        .shown_url = url.base,
        .method = request->method,
        .body = tenon_str_of(request->form ? tenon_form_encode(arena, request->form) : NULL),
        .ca_file = fetch->ca_file,
        .ca_folder = fetch->ca_folder,
        .timeout_ms = request->is_metadata ? METADATA_TIMEOUT_MS : TOKEN_TIMEOUT_MS,
        .connect_timeout_ms = request->is_metadata ? METADATA_CONNECT_TIMEOUT_MS : 0,
        .bypasses_proxy = request->is_metadata,
    };
    if (request->header.value && strpbrk(request->header.value, "\r\n"))
        return tenon_fetch_fail(fetch, "the value for its %s header holds a line break; %s",
                                request->header.name, request->fix);
    add_header(arena, &spec.headers, request->header);
    if (request->form)
        add_header(arena, &spec.headers,
                   (tenon_header){"Content-Type", "application/x-www-form-urlencoded"});
    if (arena->failed)
        return tenon_fail_nomem(fetch->err);

    response got = {.arena = arena, .body = TENON_BUF(TENON_CREDENTIAL_BYTES)};
    transfer(&got, &spec, fetch->stop);
    if (got.body.status == TENON_ERR_LIMIT)
        tenon_buf_release(&got.body); /* it then reads as a reply with no credentials */
    *out = tenon_buf_finish(&got.body, arena);
    if (got.failure.message)
        return explain_silence(fetch, &got.failure);
    if (got.status / 100 == 2)
        return tenon_arena_check(arena, fetch->err);
    fetch->transient = got.status >= 500 || got.status == 429 || got.status == 408;
    return tenon_fetch_fail(fetch, "%s answered HTTP %d%s; %s", url.base, got.status,
                            error_words(arena, *out, request),
                            fetch->transient ? "try again later" : request->fix);
}
