/* An engine on a thread of its own, and the hand-over of tasks to and from that thread. The
 * functions that take it are those of <tenon/tenon.h>. */
#ifndef TENON_CLIENT_CLIENT_H
#define TENON_CLIENT_CLIENT_H

#include <tenon/tenon.h>

#include "config/config.h"

const tenon_config *tenon_client_config(const tenon_client *client);

#endif
