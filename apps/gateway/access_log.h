/* One line of JSON for each exchange. A thread of its own writes them, so a slow disk or pipe never
 * holds up an event loop. Threads may share it. */
#ifndef TENON_GATEWAY_ACCESS_LOG_H
#define TENON_GATEWAY_ACCESS_LOG_H

#include "gateway/server.h"

typedef struct gw_access_log gw_access_log;

/** `path` is borrowed, and "-" is the standard output. It fails if the file cannot be written. */
tenon_status gw_access_log_open(gw_access_log **out, const char *path, tenon_error *err);

/** It writes the lines that are still waiting. NULL is allowed. */
void gw_access_log_close(gw_access_log *log);

/** Never blocks. When too many lines are waiting, this one is dropped. */
void gw_access_log_add(gw_access_log *log, const gw_access *access);

/** 0 for NULL. */
size_t gw_access_log_dropped(const gw_access_log *log);

#endif
