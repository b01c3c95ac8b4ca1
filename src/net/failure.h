/* Turns a libcurl error into a failure code and a message that says what to check. */
#ifndef TENON_NET_FAILURE_H
#define TENON_NET_FAILURE_H

#include <curl/curl.h>

#include "base/arena.h"
#include "base/transport.h"

bool tenon_request_was_sent(CURL *easy);

/** `detail` is libcurl's error buffer. The message lives in `arena`. */
tenon_transport_failure tenon_transport_failure_of(tenon_arena *arena, CURL *easy, CURLcode code,
                                                   const char *detail, const char *shown_url);

#endif
