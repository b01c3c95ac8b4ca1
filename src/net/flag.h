/* A descriptor that is readable while a flag is raised, so that one thread can wake another's event
 * loop. The caller guards it with a lock. */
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

/** A flag that was never opened may be closed too. */
void tenon_flag_close(tenon_flag *flag);

#endif
