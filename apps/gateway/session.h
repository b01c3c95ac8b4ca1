/* The console's sessions. A cookie stands for a key, on every route that calls no model. */
#ifndef TENON_GATEWAY_SESSION_H
#define TENON_GATEWAY_SESSION_H

#include "gateway/exchange.h"

typedef struct gw_cookie {
    tenon_str whole;
    tenon_str key_id;
    tenon_str nonce;
} gw_cookie;

/** Find the session's cookie in a Cookie header, which may be NULL. `out` borrows from it. */
bool gw_cookie_read(gw_cookie *out, const char *header);

/** The holder of the live key for which the request's cookie was made, or NULL. If there is one, it
 * sets `exchange->session`, which gw_session_check() must then confirm. */
const gw_caller *gw_session_identify(gw_exchange *exchange);

/** Ask the store whether the session has ended, and if so clear `exchange->session`. Then run
 * `then`, also if the exchange was refused because the store failed. */
void gw_session_check(gw_exchange *exchange, gw_step *then);

gw_step gw_serve_session;
gw_step gw_serve_sign_in;
gw_step gw_serve_sign_out;

#endif
