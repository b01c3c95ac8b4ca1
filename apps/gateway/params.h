/* What becomes of each parameter of another vendor's API. */
#ifndef TENON_GATEWAY_PARAMS_H
#define TENON_GATEWAY_PARAMS_H

#include "gateway/request.h"

#define GW_NOT_SENT_ON "tenon does not send it on"

typedef enum gw_treatment {
    GW_READ,      /* by other code, or it asks for nothing */
    GW_SENT,      /* as the library's parameter `as`, or else of the same name */
    GW_LABEL,     /* the same, but it cannot change the answer, so a bad value is only left out */
    GW_TOKEN_CAP, /* the limit on the answer's tokens */
    GW_LEFT_OUT,  /* with a warning, as is any parameter that is not listed */
    GW_REFUSED,   /* the response would not be what the client expects */
    GW_NESTED,    /* an object of `members` */
} gw_treatment;

/** A list of them ends with a NULL name. That entry's `members` may be a further list. */
typedef struct gw_param {
    const char *name;
    gw_treatment treatment;
    const char *neutral; /* the JSON of a value that is as good as none, or NULL */
    const char *as;
    const char *why; /* it is refused */
    const struct gw_param *members;
} gw_param;

/** Those of all three APIs, and those of both of OpenAI's, which go on with the first. */
extern const gw_param gw_common_params[];
extern const gw_param gw_openai_params[];

/** Treat each member of the request's body as `params` say. A null member counts as absent. The
 * request must have its contract. False after a refusal. */
bool gw_read_params(gw_request *req, const gw_param *params);

/** Warn that the parameter at `path` is not sent. In the message, `why` follows "was left out: ".
 */
void gw_leave_out(gw_request *req, const char *path, const char *why);

#endif
