/* Which certificate authorities a transfer trusts. */
#ifndef TENON_NET_TRUST_H
#define TENON_NET_TRUST_H

#include <stdbool.h>

#include <curl/curl.h>

/** `file` and `folder` each replace the system's, unless they are NULL. False if libcurl fails. */
bool tenon_trust_configure(CURL *easy, const char *file, const char *folder);

#endif
