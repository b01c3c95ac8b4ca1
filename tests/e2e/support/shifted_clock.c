/* Preloaded into tenon. It sets the date ahead by a second for each byte of the file that
 * SHIFT_FILE names, so that a test can change the date while tenon runs. */
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int clock_gettime(clockid_t clock, struct timespec *out)
{
    int result = (int)syscall(SYS_clock_gettime, clock, out);
    const char *path = clock == CLOCK_REALTIME ? getenv("SHIFT_FILE") : NULL;
    struct stat shift;
    if (path && stat(path, &shift) == 0)
        out->tv_sec += shift.st_size;
    return result;
}
