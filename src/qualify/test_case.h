/* One test case of one model, with the counts of how its runs went. */
#ifndef TENON_QUALIFY_TEST_CASE_H
#define TENON_QUALIFY_TEST_CASE_H

#include <stdint.h>

#include "base/notes.h"

typedef enum tenon_test_case_kind {
    TENON_TEST_OFFLINE,
    TENON_TEST_ORDINARY, /* one of the contract's own tests; only these make the pass rate */
    TENON_TEST_PRESSURE, /* the prompt tells the model to break the schema */
    TENON_TEST_TRUNCATION,
    TENON_TEST_MALFORMED,
    TENON_TEST_STREAMED,
    TENON_TEST_TOOL_CALL,
} tenon_test_case_kind;

typedef struct tenon_test_case {
    tenon_test_case_kind kind;
    const char *name;
    const char *skip_reason; /* why it cannot apply, or NULL */
    const char *postscript;  /* text to follow the prompt, or NULL */

    /* Each run counts as one of these five. */
    int64_t passed;
    int64_t missed;      /* an ordinary test got an honest status, but not the answer it expects */
    int64_t wrong;       /* the status was not the truth */
    int64_t unexercised; /* the provider gave the case nothing to check */
    int64_t outages;

    int64_t valid_at_once; /* of the runs that passed, those that were valid without a repair */
    const char *detail;    /* describes the worst run, or is NULL */
} tenon_test_case;

typedef struct tenon_test_cases {
    tenon_test_case *items;
    size_t count;
    size_t capacity;
} tenon_test_cases;

#endif
