#include "net/trust.h"

#include <string.h>
#include <unistd.h>

enum {
    CACHE_SECONDS = 600, /* a change to the system's bundle is seen after this long */
};

/* Debian's libcurl trusts a bundle and a folder, which hold the same certificates. While a folder
 * is set, libcurl parses the bundle again for each connection, and keeps every copy. A file of the
 * user's own may hold only a private authority, so the system's folder stays beside that. */
static void cache_system_bundle(CURL *easy, const char *file)
{
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    char *bundle = NULL;
    curl_easy_getinfo(easy, CURLINFO_CAINFO, &bundle);
    if (bundle && (!file || strcmp(file, bundle) == 0) && access(bundle, R_OK) == 0 &&
        curl_easy_setopt(easy, CURLOPT_CA_CACHE_TIMEOUT, (long)CACHE_SECONDS) == CURLE_OK)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
#else
    (void)easy, (void)file;
#endif
}

bool tenon_trust_configure(CURL *easy, const char *file, const char *folder)
{
    if (file && curl_easy_setopt(easy, CURLOPT_CAINFO, file) != CURLE_OK)
        return false;
    if (folder)
        return curl_easy_setopt(easy, CURLOPT_CAPATH, folder) == CURLE_OK;
    cache_system_bundle(easy, file);
    return true;
}
