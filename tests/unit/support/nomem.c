#include "support/nomem.h"

#include <stdbool.h>

#include "support/unit.h"

static struct {
    bool armed;
    bool persistent;
    size_t fail_at;
    size_t seen;
} fault;

static bool should_fail(void)
{
    if (!fault.armed)
        return false;
    size_t index = fault.seen++;
    return fault.persistent ? index >= fault.fail_at : index == fault.fail_at;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size)
{
    return should_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return should_fail() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
    return should_fail() ? NULL : __real_realloc(old, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void fail_each_allocation(tenon_status (*scenario)(void *data), void *data)
{
    for (size_t run = 0;; run++) {
        fault.fail_at = run / 2;
        fault.persistent = run % 2 == 1;
        fault.seen = 0;
        fault.armed = true;
        tenon_status status = scenario(data);
        fault.armed = false;
        if (fault.seen <= fault.fail_at) {
            assert_int_equal(status, TENON_OK);
            assert_true(run > 0);
            return;
        }
        if (status != TENON_OK && status != TENON_ERR_NOMEM)
            fail_msg("allocation %zu failed and gave status %d", fault.fail_at, (int)status);
    }
}
