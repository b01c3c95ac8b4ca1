/* Tests whose `*state` is an arena, and helpers that build their inputs in it. */
#ifndef TENON_TESTS_ARENA_H
#define TENON_TESTS_ARENA_H

#include "support/unit.h"
#include "json/value.h"

#define arena_test(test) cmocka_unit_test_setup_teardown(test, arena_set_up, arena_tear_down)

int arena_set_up(void **state);
int arena_tear_down(void **state);

/** The value of `text`, which must be JSON. */
tenon_json json_of(tenon_arena *arena, const char *text);

/** `middle` between `count` copies of `open` and as many of `close`. */
const char *nested(tenon_arena *arena, const char *open, const char *middle, const char *close,
                   size_t count);

void assert_holds(const char *text, const char *part);

#endif
