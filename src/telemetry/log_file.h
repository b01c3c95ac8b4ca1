/* The request log as JSON Lines. */
#ifndef TENON_TELEMETRY_LOG_FILE_H
#define TENON_TELEMETRY_LOG_FILE_H

#include "store/log.h"

/** Append one line in one write, so that processes may share the file. It is opened each time, so
 * it can be rotated at any moment. This blocks. */
tenon_status tenon_log_file_append(const char *path, const tenon_log_row *row, tenon_error *err);

#endif
