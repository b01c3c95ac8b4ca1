/* Reading the members of a request's body. A reader that gives false has refused the exchange. */
#ifndef TENON_GATEWAY_FIELDS_H
#define TENON_GATEWAY_FIELDS_H

#include "gateway/request.h"

/** Refuse a member that is not null and is not among `names`, which end with NULL. */
bool gw_check_fields(gw_exchange *exchange, const tenon_json *object, const char *const *names);

/** The member at a dotted `path`; `*out` is NULL if it is absent or null. */
bool gw_read_field(const tenon_json **out, gw_exchange *exchange, const tenon_json *object,
                   const char *path, tenon_json_type type);

/** Read `stream`, `vars` and `context`. */
bool gw_read_common(gw_request *req);

/** Read `req->messages` into the request. Errors call them `param`, and give each the index that
 * `origins` has for it, unless that is NULL. */
bool gw_read_messages(gw_request *req, const char *param, const size_t *origins);

/** Add a file that came as base64 or as a data URL to the request's attachments. */
bool gw_attach(gw_request *req, const char *param, const tenon_json *name, const tenon_json *data);

#endif
