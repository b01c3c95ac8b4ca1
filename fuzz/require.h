#ifndef TENON_FUZZ_REQUIRE_H
#define TENON_FUZZ_REQUIRE_H

#include <stdio.h>
#include <stdlib.h>

/* An assertion that no build flag turns off. */
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

#endif
