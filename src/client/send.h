/* Where an adapter's request meets the endpoint's URL and key. */
#ifndef TENON_CLIENT_SEND_H
#define TENON_CLIENT_SEND_H

#include "config/config.h"
#include "net/http.h"

/** As tenon_http_start(). A configured header replaces the adapter's header of the same name. */
tenon_status tenon_send(tenon_transfer **out, tenon_http *http, const tenon_endpoint *endpoint,
                        const tenon_http_request *request, int64_t timeout_ms,
                        const tenon_http_handler *handler, tenon_error *err);

#endif
