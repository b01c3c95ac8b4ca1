#include "gateway/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include <event2/util.h>

enum {
    BACKLOG = 65535, /* the kernel lowers it to its own limit */
    LOOPBACK_NETWORK = 127,
    UNSENT_BYTES = 128 << 10,
};

tenon_status gw_address_parse(gw_address *out, tenon_arena *arena, const char *text,
                              tenon_error *err)
{
    const char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : text;
    tenon_str host = {text, colon ? (size_t)(colon - text) : 0};
    if (!*port || port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > UINT16_MAX)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "--listen takes HOST:PORT, such as 127.0.0.1:8080, not \"%s\"", text);
    if (tenon_str_starts_with(host, "[") && tenon_str_ends_with(host, "]"))
        host = (tenon_str){host.ptr + 1, host.len - 2};
    bool local = host.len == 0 || tenon_str_is(host, "localhost");
    const char *name = local ? "127.0.0.1" : tenon_arena_copy(arena, host).ptr;
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    int cause = getaddrinfo(name, port, &hints, &found);
    if (cause != 0)
        return tenon_fail(err, TENON_ERR_USAGE, "cannot listen on %s: %s", text,
                          gai_strerror(cause));
    *out = (gw_address){.len = found->ai_addrlen};
    memcpy(&out->v6, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return TENON_OK;
}

bool gw_address_is_loopback(const gw_address *address)
{
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
    return ntohl(address->v4.sin_addr.s_addr) >> 24 == LOOPBACK_NETWORK;
}

bool gw_host_is_loopback(const char *host)
{
    char name[INET_ADDRSTRLEN] = "";
    gw_address address = {.v4.sin_family = AF_INET};
    size_t len = *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    if (len >= sizeof name || len > strlen(host))
        return false;
    const char *port = host + len;
    if (*port && (*port != ':' || port[1 + strspn(port + 1, "0123456789")]))
        return false;
    memcpy(name, host, len);
    return strcasecmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0 ||
           (inet_pton(AF_INET, name, &address.v4.sin_addr) == 1 &&
            gw_address_is_loopback(&address));
}

/* A descriptor, or -1 with errno set. */
static int bound_socket(const gw_address *address, bool shared)
{
    const int on = 1;
    int descriptor = socket(address->any.sa_family, SOCK_STREAM, 0);
    if (descriptor < 0)
        return -1;
#ifdef TCP_NOTSENT_LOWAT /* else the kernel holds megabytes for each client that does not read */
    setsockopt(descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){UNSENT_BYTES}, sizeof(int));
#endif
    if (evutil_make_listen_socket_reuseable(descriptor) == 0 &&
        (!shared || setsockopt(descriptor, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on) == 0) &&
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
        evutil_make_socket_nonblocking(descriptor) == 0 &&
        bind(descriptor, &address->any, address->len) == 0 &&
        (!shared || listen(descriptor, BACKLOG) == 0))
        return descriptor;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
}

/* The workers' sockets share their port, so they would also share it with another gateway. */
tenon_status gw_address_claim(gw_address *address, tenon_arena *arena, tenon_error *err)
{
    int descriptor = bound_socket(address, false);
    if (descriptor < 0) {
        const char *cause = strerror(errno);
        return tenon_fail(err, TENON_ERR_IO, "cannot listen on %s: %s; choose another --listen",
                          gw_address_text(arena, address), cause);
    }
    getsockname(descriptor, &address->any, &address->len);
    close(descriptor);
    return TENON_OK;
}

tenon_status gw_address_listen(int *out, const gw_address *address, tenon_error *err)
{
    *out = bound_socket(address, true);
    return *out >= 0 ? TENON_OK
                     : tenon_fail(err, TENON_ERR_IO, "cannot listen: %s", strerror(errno));
}

const char *gw_address_text(tenon_arena *arena, const gw_address *address)
{
    char host[128] = "";
    char port[8] = "";
    getnameinfo(&address->any, address->len, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return tenon_arena_printf(arena, address->any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
                              port);
}
