#ifndef TENON_BASE_THREAD_H
#define TENON_BASE_THREAD_H

#include <pthread.h>

#include "base/error.h"

/** Start a thread with all signals blocked, since they belong to the host program. Its stack is
 * large enough for the deepest nesting that the limits allow. */
tenon_status tenon_thread_start(pthread_t *out, void *(*run)(void *), void *data, tenon_error *err);

#endif
