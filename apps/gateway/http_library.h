/* The few names by which parser.c uses llhttp or, without GW_LLHTTP, http-parser. */
#ifndef TENON_GATEWAY_HTTP_LIBRARY_H
#define TENON_GATEWAY_HTTP_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

#ifdef GW_LLHTTP
#include <llhttp.h>

typedef llhttp_t gw_library;
typedef llhttp_settings_t gw_library_settings;

static inline void gw_library_init(gw_library *library, const gw_library_settings *settings)
{
    llhttp_init(library, HTTP_REQUEST, settings);
}

static inline bool gw_library_execute(gw_library *library, const gw_library_settings *settings,
                                      const char *bytes, size_t len)
{
    (void)settings;
    llhttp_errno_t status = llhttp_execute(library, bytes, len);
    return status == HPE_OK || status == HPE_PAUSED_UPGRADE;
}

static inline bool gw_library_keeps_alive(const gw_library *library)
{
    return llhttp_should_keep_alive(library);
}
#else
#include <http_parser.h>

typedef http_parser gw_library;
typedef http_parser_settings gw_library_settings;

static inline void gw_library_init(gw_library *library, const gw_library_settings *settings)
{
    (void)settings;
    http_parser_init(library, HTTP_REQUEST);
}

static inline bool gw_library_execute(gw_library *library, const gw_library_settings *settings,
                                      const char *bytes, size_t len)
{
    http_parser_execute(library, settings, bytes, len);
    return HTTP_PARSER_ERRNO(library) == HPE_OK;
}

static inline bool gw_library_keeps_alive(const gw_library *library)
{
    return http_should_keep_alive(library);
}
#endif

#endif
