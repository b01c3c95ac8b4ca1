/* Allocation faults, for the test_*_nomem.c programs. */
#ifndef TENON_TESTS_NOMEM_H
#define TENON_TESTS_NOMEM_H

#include "base/error.h"

/** Run `scenario` failing its first allocation, then its second, and so on until a run meets no
 * fault; each fault once alone and once with all later allocations. A run must give
 * TENON_ERR_NOMEM or TENON_OK, and checks its own answer in the second case. The sanitizer build
 * finds the leaks. */
void fail_each_allocation(tenon_status (*scenario)(void *data), void *data);

#endif
