/* The routes that only a browser uses: the console's page, its files and its session. */
#ifndef TENON_GATEWAY_CONSOLE_H
#define TENON_GATEWAY_CONSOLE_H

#include "gateway/routes.h"

/** NULL past the last. */
const gw_route_entry *gw_console_route_at(size_t index);

/** Whether a browser will show the response as a page. */
bool gw_is_navigation(const gw_head *head);

/** At /ui a person gets the console, and a program gets the report as one page. */
bool gw_console_is_wanted(const gw_exchange *exchange);
extern const gw_route_entry gw_console_page;

#endif
