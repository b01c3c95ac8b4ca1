#include "net/failure.h"

typedef struct cause {
    const char *code;
    const char *what;
    const char *fix;
    bool transient;
} cause;

static cause cause_of(CURLcode code, bool request_sent, long proxy_status)
{
    static const char proxy_fix[] = "check HTTPS_PROXY and NO_PROXY";
    static const char ca_fix[] = "for a private CA, set CURL_CA_BUNDLE or the provider's ca_file";
    static const cause unreachable = {"connection_failed", "cannot connect to",
                                      "check that the server is running and the base URL is right",
                                      true};
    if (proxy_status >= 300)
        return (cause){"proxy_failed", "the proxy refused to connect to", proxy_fix,
                       proxy_status >= 500};
    switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_PROXY:
        return (cause){"proxy_failed", "cannot reach the proxy for", proxy_fix, true};
    case CURLE_COULDNT_RESOLVE_HOST:
        return (cause){"connection_failed", "cannot find the host of",
                       "check the base URL and the network", true};
    case CURLE_COULDNT_CONNECT:
        return unreachable;
    case CURLE_OPERATION_TIMEDOUT:
        if (!request_sent)
            return unreachable;
        return (cause){"timeout", "timed out waiting for",
                       "raise timeout_seconds if the model needs longer", false};
    case CURLE_PEER_FAILED_VERIFICATION:
        return (cause){"tls_failed", "cannot verify the TLS certificate of", ca_fix, false};
    case CURLE_SSL_CACERT_BADFILE:
        return (cause){"tls_failed", "cannot read the CA certificates for", ca_fix, false};
    case CURLE_SSL_CONNECT_ERROR:
        return (cause){"tls_failed", "the TLS handshake failed with",
                       "if the server speaks plain HTTP, use http:// in the base URL", true};
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        return (cause){"connection_failed", "cannot speak HTTP with", "check the base URL", false};
    default:
        return (cause){"connection_lost", "the connection was cut before a whole reply came from",
                       "try again, and check the server and any proxy if it repeats", true};
    }
}

bool tenon_request_was_sent(CURL *easy)
{
    curl_off_t ready_us = 0;
    long request_bytes = 0;
    curl_easy_getinfo(easy, CURLINFO_PRETRANSFER_TIME_T, &ready_us);
    curl_easy_getinfo(easy, CURLINFO_REQUEST_SIZE, &request_bytes);
    return ready_us > 0 && request_bytes > 0;
}

tenon_transport_failure tenon_transport_failure_of(tenon_arena *arena, CURL *easy, CURLcode code,
                                                   const char *detail, const char *shown_url)
{
    long proxy_status = 0;
    if (code == CURLE_ABORTED_BY_CALLBACK) /* by refuse_resending() in http.c */
        detail = curl_easy_strerror(CURLE_GOT_NOTHING);
    curl_easy_getinfo(easy, CURLINFO_HTTP_CONNECTCODE, &proxy_status);
    bool request_sent = tenon_request_was_sent(easy);
    cause found = cause_of(code, request_sent, proxy_status);
    tenon_str reason = tenon_str_trim(tenon_str_of(*detail ? detail : curl_easy_strerror(code)));
    return (tenon_transport_failure){
        .code = found.code,
        .message = tenon_arena_printf(arena, "%s %s (%.*s); %s", found.what, shown_url,
                                      TENON_STR_ARG(reason), found.fix),
        .transient = found.transient,
        .request_sent = request_sent,
    };
}
