/* One kind of test of one model, and how its runs went. */
#ifndef TENON_QUALIFY_TEST_CASE_H
#define TENON_QUALIFY_TEST_CASE_H

#include <stdint.h>

#include "base/notes.h"

typedef enum tenon_test_case_kind {
    TENON_TEST_OFFLINE,
    TENON_TEST_ORDINARY, /* one of the contract's own tests: only these make the pass rate */
    TENON_TEST_PRESSURE,
    TENON_TEST_TRUNCATION,
    TENON_TEST_MALFORMED,
    TENON_TEST_STREAMED,
} tenon_test_case_kind;

typedef struct tenon_test_case {
    tenon_test_case_kind kind;
    const char *name;
    const char *absence; /* why it cannot apply; else NULL */

    /* Each run counts as one of these five. */
    int64_t passed;
    int64_t missed;      /* an ordinary test got an honest status, but not the answer it expects */
    int64_t wrong;       /* the status was not the truth */
    int64_t unexercised; /* the provider gave the case nothing to check */
    int64_t down;

    int64_t held;       /* of those that passed, valid at the first try */
    const char *detail; /* about the worst run, or NULL */
} tenon_test_case;

typedef struct tenon_test_cases {
    tenon_test_case *items;
    size_t count;
    size_t capacity;
} tenon_test_cases;

#endif
