/* A descriptor that is readable while a flag is raised: how one thread wakes another's poll. The
 * caller's lock guards it. */
#ifndef TENON_NET_FLAG_H
#define TENON_NET_FLAG_H

#include "base/error.h"

typedef struct tenon_flag {
    int read_end;
    int write_end;
    bool raised;
} tenon_flag;

#define TENON_FLAG_INIT ((tenon_flag){-1, -1, false})

tenon_status tenon_flag_open(tenon_flag *flag, tenon_error *err);
void tenon_flag_set(tenon_flag *flag, bool raised);

/** Also for one that was never opened. */
void tenon_flag_close(tenon_flag *flag);

#endif
