/* Messages for the gateway's operator. Any thread may write one. */
#ifndef TENON_GATEWAY_NOTICE_H
#define TENON_GATEWAY_NOTICE_H

#include "base/error.h"

/** Write one line to stderr, after "tenon: ", with control characters escaped. */
void gw_notice(const char *format, ...) TENON_PRINTF(1, 2);

/** The same, in the shape of an engine's callback for notices. */
void gw_notice_callback(void *unused, const char *message);

#endif
