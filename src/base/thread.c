#include "base/thread.h"

#include <signal.h>

enum {
    STACK_BYTES = 16 << 20
};

tenon_status tenon_thread_start(pthread_t *out, void *(*run)(void *), void *data, tenon_error *err)
{
    pthread_attr_t attributes;
    sigset_t all;
    sigset_t before;
    if (pthread_attr_init(&attributes) != 0)
        return tenon_fail_nomem(err);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(out, &attributes, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (cause != 0)
        return tenon_fail(err, TENON_ERR_NOMEM, "cannot start a thread: %s", strerror(cause));
    return TENON_OK;
}
