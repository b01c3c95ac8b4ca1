/* Why a response did not arrive whole. */
#ifndef TENON_BASE_TRANSPORT_H
#define TENON_BASE_TRANSPORT_H

#include <stdbool.h>

typedef struct tenon_transport_failure {
    const char *code; /* a literal, such as "connection_failed" */
    const char *message;
    bool transient;
    bool request_sent; /* so the provider may have billed for it */
} tenon_transport_failure;

#endif
