#include "base/fork_guard.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

enum {
    POLL_MICROSECONDS = 200
};

static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER; /* held for the whole of a fork */
static atomic_bool forking;
static atomic_uint threads_inside;
static _Thread_local unsigned own_entries;

void tenon_fork_guard_resume(unsigned entries)
{
    own_entries = entries;
    while (entries > 0) {
        threads_inside++;
        if (!forking)
            return;
        threads_inside--;
        pthread_mutex_lock(&fork_lock);
        pthread_mutex_unlock(&fork_lock);
    }
}

unsigned tenon_fork_guard_suspend(void)
{
    unsigned entries = own_entries;
    own_entries = 0;
    if (entries > 0)
        threads_inside--;
    return entries;
}

void tenon_fork_guard_enter(void)
{
    if (own_entries++ == 0)
        tenon_fork_guard_resume(1);
}

void tenon_fork_guard_leave(void)
{
    if (--own_entries == 0)
        threads_inside--;
}

static void before_fork(void)
{
    pthread_mutex_lock(&fork_lock);
    forking = true;
    while (threads_inside > (own_entries > 0))
        usleep(POLL_MICROSECONDS);
}

static void after_fork(void)
{
    forking = false;
    pthread_mutex_unlock(&fork_lock);
}

/* A thread that was on its way in, and about to turn back, is not in the child. */
static void after_fork_in_child(void)
{
    threads_inside = own_entries > 0;
    after_fork();
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
