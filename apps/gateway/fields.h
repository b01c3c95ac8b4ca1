/* Reading the members of a request's body. A reader that gives false has refused the exchange. */
#ifndef TENON_GATEWAY_FIELDS_H
#define TENON_GATEWAY_FIELDS_H

#include "gateway/request.h"

/** A list of them ends with a NULL name. */
typedef struct gw_field {
    const char *name;
    const char *only; /* the JSON of the one value that tenon can honour; NULL for any */
} gw_field;

/** Refuse a member that is in neither list, or has a value that cannot be honoured. A null member
 * counts as absent, here and below. `more` may be NULL. */
bool gw_check_fields(gw_exchange *exchange, const tenon_json *object, const gw_field *fields,
                     const gw_field *more);

/** The member at a dotted `path`; `*out` is NULL if it is absent. */
bool gw_read_field(const tenon_json **out, gw_exchange *exchange, const tenon_json *object,
                   const char *path, tenon_json_type type);

/** Read `stream`, `vars` and `context`. */
bool gw_read_common(gw_request *req);

/** Add a file that came as base64 or as a data URL to the request's attachments. */
bool gw_attach(gw_request *req, const char *param, const tenon_json *name, const tenon_json *data);

#endif
