/* One kind of test of one model, and how its runs went. */
#ifndef TENON_QUALIFY_CASE_H
#define TENON_QUALIFY_CASE_H

#include <stdint.h>

#include "base/notes.h"

typedef enum tenon_case_kind {
    TENON_CASE_OFFLINE,
    TENON_CASE_ORDINARY, /* one of the contract's own tests: only these make the pass rate */
    TENON_CASE_PRESSURE,
    TENON_CASE_TRUNCATION,
    TENON_CASE_MALFORMED,
    TENON_CASE_STREAMED,
} tenon_case_kind;

typedef struct tenon_case {
    tenon_case_kind kind;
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
} tenon_case;

typedef struct tenon_cases {
    tenon_case *items;
    size_t count;
    size_t capacity;
} tenon_cases;

#endif
