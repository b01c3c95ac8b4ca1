#include "net/flag.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

tenon_status tenon_flag_open(tenon_flag *flag, tenon_error *err)
{
    int ends[2];
    if (pipe(ends) != 0)
        return tenon_fail(err, TENON_ERR_IO, "cannot make a pipe: %s", strerror(errno));
    for (size_t i = 0; i < TENON_COUNT(ends); i++) {
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
        fcntl(ends[i], F_SETFL, O_NONBLOCK);
    }
    *flag = (tenon_flag){ends[0], ends[1], false};
    return TENON_OK;
}

void tenon_flag_set(tenon_flag *flag, bool raised)
{
    char byte = 0;
    if (raised != flag->raised &&
        (raised ? write(flag->write_end, &byte, 1) : read(flag->read_end, &byte, 1)) == 1)
        flag->raised = raised;
}

void tenon_flag_close(tenon_flag *flag)
{
    if (flag->read_end >= 0) {
        close(flag->read_end);
        close(flag->write_end);
    }
    *flag = TENON_FLAG_INIT;
}
