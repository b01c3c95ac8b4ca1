#include "net/http.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/queue.h>

#include <event2/event.h>

#include "base/fork_guard.h"
#include "base/join.h"
#include "base/spares.h"
#include "net/clock.h"
#include "net/failure.h"
#include "net/trust.h"

enum {
    CONNECT_TIMEOUT_MS = 15000,
    /* After a stream's last event, the rest of the response (such as its closing chunk) is read for
     * this long and this far, so that the connection can be reused. */
    DRAIN_MS = 500,
    DRAIN_BYTES = 16384,
    HEAD_BYTES = 1 << 18,
    /* libcurl walks all the connections of a multi handle for each transfer, so transfers are
     * spread over several pools, each with its own multi handle. A pool takes 46 KB, so new ones
     * get larger as more are needed. Each parses the CA store again, so those for TLS are large. */
    FIRST_PLAIN_POOL = 8,
    LARGEST_PLAIN_POOL = 64,
    TLS_POOL_SIZE = 256,
    CONNECTIONS_PER_TRANSFER = 4, /* kept open, since transfers go to different hosts */
    IDLE_POOL_MS = 60000,
    SPARE_HANDLES = 128,
    /* Each open transfer holds both buffers. libcurl takes no smaller send buffer. */
    RECEIVE_BUFFER = 2048,
    SEND_BUFFER = 16384,
    TLS_BYTES = 56 << 10, /* what OpenSSL holds for a connection, as measured */
};

typedef struct connection_pool {
    LIST_ENTRY(connection_pool) link;
    tenon_http *http;
    CURLM *multi;
    struct event *timer;
    struct event *idle_timer;
    bool tls;
    size_t size;
    size_t room;
} connection_pool;

struct tenon_transfer {
    LIST_ENTRY(tenon_transfer) link;
    tenon_arena arena;
    CURL *easy;
    struct curl_slist *header_lines;
    struct event *timer;   /* ends the transfer once on_body needs no more */
    struct event *unpause; /* once libcurl has been paused */
    bool paused;
    tenon_http_handler handler;
    tenon_http_head head;
    size_t head_bytes;
    size_t drained_bytes;
    bool sent;
    bool head_reported;
    bool reported; /* on_done has been called */
    tenon_flow flow;
    tenon_http *http;
    connection_pool *pool; /* once it has started */
    char detail[CURL_ERROR_SIZE];
    char shown_url[];
};

struct tenon_http {
    struct event_base *base;
    LIST_HEAD(, connection_pool) open_pools[2]; /* by whether they are for TLS */
    LIST_HEAD(, connection_pool) full_pools;
    LIST_HEAD(transfer_list, tenon_transfer) transfers;
    CURL *spare[SPARE_HANDLES];
    size_t spare_count;
    size_t pool_count;
};

static void leave_pool(tenon_transfer *transfer)
{
    connection_pool *pool = transfer->pool;
    struct timeval idle = tenon_clock_interval(IDLE_POOL_MS);
    tenon_fork_guard_enter();
    curl_multi_remove_handle(pool->multi, transfer->easy);
    tenon_fork_guard_leave();
    if (pool->room++ == 0) {
        LIST_REMOVE(pool, link);
        LIST_INSERT_HEAD(&pool->http->open_pools[pool->tls], pool, link);
    }
    if (pool->room == pool->size && LIST_NEXT(LIST_FIRST(&pool->http->open_pools[pool->tls]), link))
        evtimer_add(pool->idle_timer, &idle);
}

void tenon_transfer_cancel(tenon_transfer *transfer)
{
    tenon_http *http = transfer->http;
    LIST_REMOVE(transfer, link);
    if (transfer->pool)
        leave_pool(transfer);
    if (transfer->easy && http->spare_count < SPARE_HANDLES) {
        curl_easy_reset(transfer->easy);
        http->spare[http->spare_count++] = transfer->easy;
    } else {
        curl_easy_cleanup(transfer->easy);
    }
    curl_slist_free_all(transfer->header_lines);
    if (transfer->timer)
        event_free(transfer->timer);
    if (transfer->unpause)
        event_free(transfer->unpause);
    tenon_arena_release(&transfer->arena);
    tenon_free(transfer);
}

static void report_head(tenon_transfer *transfer)
{
    long status = 0;
    if (transfer->head_reported)
        return;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status < 200)
        return;
    transfer->head_reported = true;
    transfer->head.status = (int)status;
    transfer->head.received_unix_ms = tenon_clock_unix_ms();
    if (transfer->handler.on_head)
        transfer->handler.on_head(transfer->handler.data, &transfer->head);
}

static size_t on_header_line(char *bytes, size_t size, size_t count, void *data)
{
    tenon_transfer *transfer = data;
    tenon_str line = {bytes, size * count};
    const char *colon = memchr(bytes, ':', line.len);
    transfer->head_bytes += line.len;
    if (transfer->head_bytes > HEAD_BYTES)
        return 0;
    if (tenon_str_starts_with(line, "HTTP/")) {
        transfer->head.headers.count = 0; /* those of an interim response */
    } else if (colon) {
        size_t name_len = (size_t)(colon - bytes);
        char *name = tenon_arena_zalloc(&transfer->arena, name_len + 1);
        tenon_header *header = name ? TENON_PUSH(&transfer->arena, &transfer->head.headers) : NULL;
        if (!header)
            return 0;
        for (size_t i = 0; i < name_len; i++)
            name[i] = (char)tolower((unsigned char)bytes[i]);
        tenon_str value = tenon_str_trim(tenon_str_skip(line, name_len + 1));
        *header = (tenon_header){name, tenon_arena_copy(&transfer->arena, value).ptr};
    }
    return line.len;
}

/* When a reused connection closes unanswered, libcurl sends the request again by itself. That would
 * be a call outside the budget, and missing from the attempts. */
static int refuse_resending(void *data, char *peer, char *own, int peer_port, int own_port)
{
    (void)peer, (void)own, (void)peer_port, (void)own_port;
    tenon_transfer *transfer = data;
    bool again = transfer->sent;
    transfer->sent = true;
    return again ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static void on_drain_timer(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_transfer *transfer = data;
    struct timeval drain = tenon_clock_interval(DRAIN_MS);
    curl_off_t unsent = 0;
    curl_off_t sent = 0;
    if (transfer->reported) {
        tenon_transfer_cancel(transfer);
        return;
    }
    /* The caller may free the request's body after on_done, so an unfinished upload is cancelled.
     */
    curl_easy_getinfo(transfer->easy, CURLINFO_CONTENT_LENGTH_UPLOAD_T, &unsent);
    curl_easy_getinfo(transfer->easy, CURLINFO_SIZE_UPLOAD_T, &sent);
    tenon_http_handler handler = transfer->handler;
    transfer->reported = true;
    if (sent < unsent || evtimer_add(transfer->timer, &drain) != 0)
        tenon_transfer_cancel(transfer);
    handler.on_done(handler.data, NULL);
}

static void finish(tenon_transfer *transfer, CURLcode code);

/* libcurl delivers what it has kept from inside this call, and leaves a failure to its caller. */
static void on_unpause(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_transfer *transfer = data;
    CURLcode code = transfer->paused ? CURLE_OK : curl_easy_pause(transfer->easy, CURLPAUSE_CONT);
    if (code != CURLE_OK)
        finish(transfer, code);
}

bool tenon_transfer_was_sent(const tenon_transfer *transfer)
{
    return tenon_request_was_sent(transfer->easy);
}

void tenon_transfer_pause(tenon_transfer *transfer, bool paused)
{
    if (transfer->paused && !paused && transfer->unpause)
        event_active(transfer->unpause, EV_TIMEOUT, 0);
    transfer->paused = paused;
}

static size_t on_body_bytes(char *bytes, size_t size, size_t count, void *data)
{
    tenon_transfer *transfer = data;
    size_t len = size * count;
    if (transfer->flow == TENON_FLOW_ENOUGH) {
        transfer->drained_bytes += len;
        return transfer->drained_bytes <= DRAIN_BYTES ? len : 0;
    }
    if (transfer->paused) {
        if (!transfer->unpause)
            transfer->unpause = evtimer_new(transfer->http->base, on_unpause, transfer);
        return transfer->unpause ? CURL_WRITEFUNC_PAUSE : 0;
    }
    unsigned entries = tenon_fork_guard_suspend();
    report_head(transfer);
    if (transfer->handler.on_body)
        transfer->flow = transfer->handler.on_body(transfer->handler.data, (tenon_str){bytes, len});
    tenon_fork_guard_resume(entries);
    if (transfer->flow == TENON_FLOW_ENOUGH) {
        transfer->timer = evtimer_new(transfer->http->base, on_drain_timer, transfer);
        if (!transfer->timer)
            return 0;
        event_active(transfer->timer, EV_TIMEOUT, 0);
    }
    return transfer->flow == TENON_FLOW_HANG_UP ? 0 : len;
}

static void finish(tenon_transfer *transfer, CURLcode code)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_transport_failure failure = {0};
    tenon_http_handler handler = transfer->handler;
    bool report = !transfer->reported;
    bool failed = code != CURLE_OK && transfer->flow == TENON_FLOW_MORE;
    if (report)
        report_head(transfer);
    if (failed)
        failure = tenon_transport_failure_of(&arena, transfer->easy, code, transfer->detail,
                                             transfer->shown_url);
    tenon_transfer_cancel(transfer);
    if (report)
        handler.on_done(handler.data, failed ? &failure : NULL);
    tenon_arena_release(&arena);
}

static void drive(connection_pool *pool, curl_socket_t socket, int ready)
{
    int left;
    tenon_fork_guard_enter();
    curl_multi_socket_action(pool->multi, socket, ready, &left);
    tenon_fork_guard_leave();
    for (CURLMsg *message; (message = curl_multi_info_read(pool->multi, &left));) {
        char *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        if (message->msg == CURLMSG_DONE)
            finish((tenon_transfer *)transfer, message->data.result);
    }
}

static void on_socket_ready(evutil_socket_t socket, short events, void *data)
{
    drive(data, socket,
          (events & EV_READ ? CURL_CSELECT_IN : 0) | (events & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    drive(data, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int wanted, void *data, void *old_watch)
{
    (void)easy;
    connection_pool *pool = data;
    struct event *watch = NULL;
    if (old_watch)
        event_free(old_watch);
    if (wanted != CURL_POLL_REMOVE) {
        int events = EV_PERSIST | (wanted & CURL_POLL_IN ? EV_READ : 0) |
                     (wanted & CURL_POLL_OUT ? EV_WRITE : 0);
        watch = event_new(pool->http->base, socket, (short)events, on_socket_ready, pool);
    }
    /* Without a watch this transfer times out. Returning an error would end all the pool's
     * transfers. */
    if (watch)
        event_add(watch, NULL);
    curl_multi_assign(pool->multi, socket, watch);
    return 0;
}

static int set_timer(CURLM *multi, long ms, void *data)
{
    (void)multi;
    connection_pool *pool = data;
    struct timeval interval = tenon_clock_interval(ms);
    return ms < 0 ? evtimer_del(pool->timer) : evtimer_add(pool->timer, &interval);
}

static void free_pool(connection_pool *pool)
{
    LIST_REMOVE(pool, link);
    pool->http->pool_count--;
    tenon_fork_guard_enter();
    curl_multi_cleanup(pool->multi);
    tenon_fork_guard_leave();
    if (pool->timer)
        event_free(pool->timer);
    if (pool->idle_timer)
        event_free(pool->idle_timer);
    free(pool);
}

/* This closes the connections that a burst has left behind. */
static void on_idle_timer(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    connection_pool *pool = data;
    if (pool->room == pool->size)
        free_pool(pool);
}

static size_t plain_pool_size(size_t earlier_pools)
{
    size_t size = FIRST_PLAIN_POOL + 2 * earlier_pools;
    return size < LARGEST_PLAIN_POOL ? size : LARGEST_PLAIN_POOL;
}

static connection_pool *new_pool(tenon_http *http, bool tls)
{
    connection_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    LIST_INSERT_HEAD(&http->open_pools[tls], pool, link);
    pool->http = http;
    pool->tls = tls;
    pool->size = pool->room = tls ? TLS_POOL_SIZE : plain_pool_size(http->pool_count);
    http->pool_count++;
    pool->timer = evtimer_new(http->base, on_timer, pool);
    pool->idle_timer = evtimer_new(http->base, on_idle_timer, pool);
    pool->multi = curl_multi_init();
    if (!pool->timer || !pool->idle_timer || !pool->multi) {
        free_pool(pool);
        return NULL;
    }
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETDATA, pool);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERDATA, pool);
    curl_multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS,
                      (long)(pool->room * CONNECTIONS_PER_TRANSFER));
    return pool;
}

static bool join_pool(tenon_transfer *transfer, bool tls)
{
    tenon_http *http = transfer->http;
    connection_pool *pool = LIST_FIRST(&http->open_pools[tls]);
    pool = pool ? pool : new_pool(http, tls);
    if (!pool || curl_multi_add_handle(pool->multi, transfer->easy) != CURLM_OK)
        return false;
    transfer->pool = pool;
    if (--pool->room == 0) {
        LIST_REMOVE(pool, link);
        LIST_INSERT_HEAD(&http->full_pools, pool, link);
    }
    return true;
}

static CURLcode curl_init_result;

/* curl_global_cleanup() is never called. It is not safe while other threads use libcurl, and the
 * thread of an abandoned name look-up may outlive every engine. */
static void init_curl(void)
{
    curl_init_result = curl_global_init(CURL_GLOBAL_DEFAULT);
}

static char *duplicate(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = tenon_malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void tenon_http_share_allocator(void)
{
    /* If this fails, so does init_curl(), which reports it. */
    curl_global_init_mem(CURL_GLOBAL_DEFAULT, tenon_malloc, tenon_free, tenon_realloc, duplicate,
                         tenon_calloc);
}

tenon_status tenon_http_new(tenon_http **out, struct event_base *base, tenon_error *err)
{
    *out = NULL;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    tenon_fork_guard_enter();
    pthread_once(&once, init_curl);
    tenon_fork_guard_leave();
    if (curl_init_result != CURLE_OK)
        return tenon_fail(err, TENON_ERR_IO, "cannot start libcurl: %s",
                          curl_easy_strerror(curl_init_result));
    tenon_http *http = calloc(1, sizeof *http);
    if (!http)
        return tenon_fail_nomem(err);
    http->base = base;
    *out = http;
    return TENON_OK;
}

void tenon_http_free(tenon_http *http)
{
    if (!http)
        return;
    for (tenon_transfer *transfer = LIST_FIRST(&http->transfers), *next; transfer;
         transfer = next) {
        next = LIST_NEXT(transfer, link);
        tenon_transfer_cancel(transfer);
    }
    for (size_t i = 0; i < TENON_COUNT(http->open_pools); i++) {
        for (connection_pool *pool = LIST_FIRST(&http->open_pools[i]), *next; pool; pool = next) {
            next = LIST_NEXT(pool, link);
            free_pool(pool);
        }
    }
    for (size_t i = 0; i < http->spare_count; i++)
        curl_easy_cleanup(http->spare[i]);
    free(http);
}

static void add_header_line(tenon_transfer *transfer, const char *line)
{
    struct curl_slist *lines = curl_slist_append(transfer->header_lines, line);
    if (lines)
        transfer->header_lines = lines;
    else
        transfer->arena.failed = true;
}

static void add_headers(tenon_transfer *transfer, const tenon_http_spec *spec)
{
    tenon_arena lines =
        TENON_ARENA_INIT; /* libcurl copies each, so an open call need not hold them */
    bool needs_type = spec->body.len > 0;
    for (size_t i = 0; i < spec->headers.count; i++) {
        const tenon_header *header = &spec->headers.items[i];
        needs_type &= strcasecmp(header->name, "Content-Type") != 0;
        add_header_line(transfer, TENON_JOIN(&lines, header->name, ": ", header->value));
    }
    if (needs_type)
        add_header_line(transfer, "Content-Type: application/json");
    add_header_line(transfer, "Expect:"); /* a round trip saved on large bodies */
    transfer->arena.failed |= lines.failed;
    tenon_arena_release(&lines);
}

static bool configure(tenon_transfer *transfer, const tenon_http_spec *spec, bool tls)
{
    CURL *easy = transfer->easy;
    bool failed = curl_easy_setopt(easy, CURLOPT_URL, spec->url) != CURLE_OK;
    if (tls)
        failed |= !tenon_trust_configure(easy, spec->ca_file, spec->ca_folder);
    failed |= curl_easy_setopt(easy, CURLOPT_SSLCERT, spec->client_certificate) != CURLE_OK;
    failed |= curl_easy_setopt(easy, CURLOPT_SSLKEY, spec->client_key) != CURLE_OK;
    if (spec->body.len > 0 || spec->method) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)spec->body.len);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, spec->body.len > 0 ? spec->body.ptr : "");
    }
    if (spec->method)
        failed |= curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, spec->method) != CURLE_OK;
    if (spec->bypasses_proxy)
        failed |= curl_easy_setopt(easy, CURLOPT_PROXY, "") != CURLE_OK;
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->header_lines);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "tenon/" TENON_VERSION);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)SEND_BUFFER);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Otherwise libcurl blocks the loop until a name look-up ends, even past the deadline. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(
        easy, CURLOPT_CONNECTTIMEOUT_MS,
        (long)(spec->connect_timeout_ms > 0 ? spec->connect_timeout_ms : CONNECT_TIMEOUT_MS));
    /* libcurl reads 0 as no limit. */
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(spec->timeout_ms > 0 ? spec->timeout_ms : 1));
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, refuse_resending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header_line);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    return !failed;
}

tenon_status tenon_http_start(tenon_transfer **out, tenon_http *http, const tenon_http_spec *spec,
                              const tenon_http_handler *handler, tenon_error *err)
{
    *out = NULL;
    tenon_str shown_url = tenon_str_of(spec->shown_url);
    tenon_transfer *transfer = tenon_calloc(1, sizeof *transfer + shown_url.len + 1);
    if (!transfer)
        return tenon_fail_nomem(err);
    LIST_INSERT_HEAD(&http->transfers, transfer, link);
    transfer->http = http;
    transfer->handler = *handler;
    memcpy(transfer->shown_url, shown_url.ptr, shown_url.len);
    transfer->easy = http->spare_count > 0 ? http->spare[--http->spare_count] : curl_easy_init();
    add_headers(transfer, spec);
    bool tls = strncasecmp(spec->url, "https:", strlen("https:")) == 0;
    tenon_arena_charge(&transfer->arena, tls ? TLS_BYTES : 0);
    if (!transfer->easy || transfer->arena.failed || !configure(transfer, spec, tls) ||
        !join_pool(transfer, tls)) {
        tenon_transfer_cancel(transfer);
        return tenon_fail_nomem(err);
    }
    *out = transfer;
    return TENON_OK;
}
