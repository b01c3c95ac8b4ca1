/* What the network layer and the readers of a response tell each other. */
#ifndef TENON_BASE_TRANSPORT_H
#define TENON_BASE_TRANSPORT_H

#include <stdbool.h>

/** What a reader wants after a piece of the body. */
typedef enum tenon_flow {
    TENON_FLOW_MORE,
    TENON_FLOW_ENOUGH,  /* end the transfer, but keep the connection if the rest comes at once */
    TENON_FLOW_HANG_UP, /* close the connection, so that the server stops */
} tenon_flow;

/** Why a response did not arrive whole. */
typedef struct tenon_transport_failure {
    const char *code; /* a literal, such as "connection_failed" */
    const char *message;
    bool transient;
    bool request_sent; /* so the provider may have billed for it */
} tenon_transport_failure;

#endif
