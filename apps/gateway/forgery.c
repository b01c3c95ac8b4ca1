#include "gateway/forgery.h"

#include <strings.h>

#include "gateway/address.h"

static bool is_origin_of(const char *origin, const char *scheme, const char *host)
{
    return host && tenon_str_starts_with(tenon_str_of(origin), scheme) &&
           strcasecmp(origin + strlen(scheme), host) == 0;
}

/* Without keys, being on this machine is the only credential, and a browser lends it to any page.
 * Host gives away a page whose name was pointed here, and Origin one that posts from elsewhere. */
bool gw_check_local_request(gw_exchange *exchange)
{
    const char *host = gw_head_header(exchange->head, "Host");
    const char *origin = gw_head_header(exchange->head, "Origin");
    if (host && !gw_host_is_loopback(host))
        return gw_refuse(exchange, 403, "foreign_host",
                         "without keys, the Host header must be localhost or a loopback address%s",
                         exchange->gateway->console_only ? "" : "; `tenon keys add` makes a key");
    return !origin || is_origin_of(origin, "http://", host) ||
           gw_refuse(exchange, 403, "foreign_origin",
                     "without keys, requests from other sites' pages are refused");
}

/* The browser's own word is best, since a proxy may change Host. It gives none over plain HTTP. */
static bool is_from_own_origin(const gw_head *head)
{
    const char *site = gw_head_header(head, "Sec-Fetch-Site");
    const char *origin = gw_head_header(head, "Origin");
    if (site || !origin)
        return !site || strcmp(site, "same-origin") == 0;
    const char *hosts[] = {gw_head_header(head, "Host"), gw_head_header(head, "X-Forwarded-Host")};
    for (size_t i = 0; i < TENON_COUNT(hosts); i++) {
        if (is_origin_of(origin, "http://", hosts[i]) || is_origin_of(origin, "https://", hosts[i]))
            return true;
    }
    return false;
}

/* SameSite does not stop a page on another port or subdomain. But that page can add a header only
 * after a CORS preflight, which the gateway never grants. The origin covers a proxy that does. */
bool gw_check_console_write(gw_exchange *exchange)
{
    if (!gw_head_header(exchange->head, "X-Tenon-Console"))
        return gw_refuse(exchange, 403, "foreign_origin",
                         "only the console may write with its session; a program sends a key");
    return is_from_own_origin(exchange->head) ||
           gw_refuse(exchange, 403, "foreign_origin",
                     "this request comes from another site, or through a proxy that passes on "
                     "neither Host nor X-Forwarded-Host");
}
