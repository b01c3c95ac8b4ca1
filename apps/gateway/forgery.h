/* Refusing what another site's page makes a browser send. Each gives false after a refusal. */
#ifndef TENON_GATEWAY_FORGERY_H
#define TENON_GATEWAY_FORGERY_H

#include "gateway/exchange.h"

/** For every request to a gateway without keys. */
bool gw_check_local_request(gw_exchange *exchange);

/** For a write whose only credential is a cookie. */
bool gw_check_console_write(gw_exchange *exchange);

#endif
