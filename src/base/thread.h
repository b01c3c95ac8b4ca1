#ifndef TENON_BASE_THREAD_H
#define TENON_BASE_THREAD_H

#include <pthread.h>

#include "base/error.h"

/** Start a thread that takes no signals, which belong to the host program, and whose stack holds
 * the deepest nesting that the limits allow. */
tenon_status tenon_thread_start(pthread_t *out, void *(*run)(void *), void *data, tenon_error *err);

#endif
