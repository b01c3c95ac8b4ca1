#include "net/trust.h"

#include <string.h>
#include <unistd.h>

#include "base/str.h"

enum {
    CACHE_SECONDS = 600, /* a change to the system's bundle is seen after this long */
};

/* A wheel's libcurl was built for one distribution, and may run on another. */
static const char *system_bundle(CURL *easy)
{
    char *built_in = NULL;
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    curl_easy_getinfo(easy, CURLINFO_CAINFO, &built_in);
#else
    (void)easy;
#endif
    const char *const bundles[] = {built_in, "/etc/ssl/certs/ca-certificates.crt",
                                   "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                                   "/etc/ssl/ca-bundle.pem"};
    for (size_t i = 0; built_in && i < TENON_COUNT(bundles); i++) {
        if (access(bundles[i], R_OK) == 0)
            return bundles[i];
    }
    return NULL;
}

/* Debian's libcurl trusts a bundle and a folder, which hold the same certificates. While a folder
 * is set, libcurl parses the bundle again for each connection, and keeps every copy. */
static void cache_bundle(CURL *easy)
{
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    if (curl_easy_setopt(easy, CURLOPT_CA_CACHE_TIMEOUT, (long)CACHE_SECONDS) == CURLE_OK)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
#else
    (void)easy;
#endif
}

bool tenon_trust_configure(CURL *easy, const char *file, const char *folder)
{
    const char *bundle = system_bundle(easy);
    file = file ? file : bundle;
    if (file && curl_easy_setopt(easy, CURLOPT_CAINFO, file) != CURLE_OK)
        return false;
    if (folder)
        return curl_easy_setopt(easy, CURLOPT_CAPATH, folder) == CURLE_OK;
    /* A file of the user's own may hold only a private authority, so the system's folder stays. */
    if (bundle && strcmp(file, bundle) == 0)
        cache_bundle(easy);
    return true;
}
