/* Keeps fork() from copying a process-wide lock while it is held, such as one of SQLite, OpenSSL,
 * PCRE2 or the C library's time zone. The child has no thread that would release it.
 *
 * A fork waits until every other thread has left the guard. Inside it, code must not run a caller's
 * callback, which may itself wait for the thread that forks. Entries nest. */
#ifndef TENON_BASE_FORK_GUARD_H
#define TENON_BASE_FORK_GUARD_H

void tenon_fork_guard_enter(void);
void tenon_fork_guard_leave(void);

/** Leave it altogether for a callback, and give what tenon_fork_guard_resume() takes. */
unsigned tenon_fork_guard_suspend(void);
void tenon_fork_guard_resume(unsigned entries);

#endif
