#include "gateway/periodic.h"

#include <poll.h>

#include "base/thread.h"

static void *repeat(void *data)
{
    gw_periodic *periodic = data;
    struct pollfd stopping = {.fd = periodic->stopping.read_end, .events = POLLIN};
    while (poll(&stopping, 1, periodic->pause_ms) <= 0)
        periodic->work(periodic->data);
    return NULL;
}

tenon_status gw_periodic_start(gw_periodic *periodic, tenon_error *err)
{
    periodic->stopping = TENON_FLAG_INIT;
    tenon_status status = tenon_flag_open(&periodic->stopping, err);
    if (status == TENON_OK)
        status = tenon_thread_start(&periodic->thread, repeat, periodic, err);
    periodic->running = status == TENON_OK;
    if (!periodic->running)
        tenon_flag_close(&periodic->stopping);
    return status;
}

void gw_periodic_stop(gw_periodic *periodic)
{
    if (!periodic->running)
        return;
    tenon_flag_set(&periodic->stopping, true);
    pthread_join(periodic->thread, NULL);
    tenon_flag_close(&periodic->stopping);
    periodic->running = false;
}
