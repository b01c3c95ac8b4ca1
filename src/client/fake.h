/* The model and the transport of a client from tenon_client_new_fake(). A call is encoded as Chat
 * Completions, and the caller's reply is written in that format, so all else runs as usual. */
#ifndef TENON_CLIENT_FAKE_H
#define TENON_CLIENT_FAKE_H

#include "auth/endpoint.h"
#include "net/http.h"

/** In the prompt mode a schema is not lowered, so a reply has the contract's own shape. */
#define TENON_FAKE_MODE TENON_MODE_PROMPT

/** A stand-in for the model of any name, with the real one's price if the catalog knows it. */
tenon_status tenon_fake_model(const tenon_model **out, tenon_arena *arena,
                              const tenon_catalog *catalog, const char *id, tenon_error *err);

tenon_status tenon_fake_endpoint(const tenon_endpoint **out, tenon_arena *arena,
                                 const tenon_fake *fake, tenon_error *err);

typedef struct tenon_fake_transfer tenon_fake_transfer;

/** As tenon_http_start(), for the request's `body`. */
tenon_status tenon_fake_start(tenon_fake_transfer **out, struct event_base *base,
                              const tenon_fake *fake, tenon_str body,
                              const tenon_http_handler *handler, tenon_error *err);

/** As tenon_transfer_cancel(). NULL is allowed. */
void tenon_fake_cancel(tenon_fake_transfer *transfer);

#endif
