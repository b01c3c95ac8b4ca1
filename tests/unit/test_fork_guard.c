#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fork_guard.h"
#include "support/unit.h"

static atomic_bool holds_lock;
static atomic_bool has_begun;
static atomic_bool is_over;

static void *hold_often(void *unused)
{
    while (!is_over) {
        tenon_fork_guard_enter();
        tenon_fork_guard_enter();
        tenon_fork_guard_resume(tenon_fork_guard_suspend());
        holds_lock = true;
        has_begun = true;
        tenon_fork_guard_leave();
        usleep(2000);
        holds_lock = false;
        tenon_fork_guard_leave();
    }
    return unused;
}

static void no_fork_happens_while_another_thread_is_inside(void **state)
{
    (void)state;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, hold_often, NULL), 0);
    while (!has_begun)
        usleep(100);
    for (int i = 0; i < 10; i++) {
        pid_t child = fork();
        if (child == 0) {
            tenon_fork_guard_enter();
            _exit(holds_lock);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
    is_over = true;
    pthread_join(thread, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_fork_happens_while_another_thread_is_inside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
