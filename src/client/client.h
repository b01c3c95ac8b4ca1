/* An engine on a thread of its own, and the hand-over of tasks to and from that thread. The
 * functions that take it are those of <tenon/tenon.h>. */
#ifndef TENON_CLIENT_CLIENT_H
#define TENON_CLIENT_CLIENT_H

#include <tenon/tenon.h>

#include "config/config.h"

const tenon_config *tenon_client_config(const tenon_client *client);

/** Before the first request: who hears of trouble that belongs to no result (telemetry/notices.h).
 */
void tenon_client_on_notice(tenon_client *client, void (*tell)(void *data, const char *message),
                            void *data);

#endif
