/* Where the gateway listens. */
#ifndef TENON_GATEWAY_ADDRESS_H
#define TENON_GATEWAY_ADDRESS_H

#include <netinet/in.h>
#include <sys/socket.h>

#include "base/arena.h"

typedef struct gw_address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t len;
} gw_address;

/** From HOST:PORT, [IPV6]:PORT or a port alone, which is on loopback. */
tenon_status gw_address_parse(gw_address *out, tenon_arena *arena, const char *text,
                              tenon_error *err);

bool gw_address_is_loopback(const gw_address *address);

/** Whether a Host header names this machine, by a name that no web page can own. */
bool gw_host_is_loopback(const char *host);

/** Fail if the port is taken, and replace port 0 with a free one. */
tenon_status gw_address_claim(gw_address *address, tenon_arena *arena, tenon_error *err);

/** One more listening socket. The kernel spreads connections over them. */
tenon_status gw_address_listen(int *out, const gw_address *address, tenon_error *err);

/** As HOST:PORT. */
const char *gw_address_text(tenon_arena *arena, const gw_address *address);

#endif
