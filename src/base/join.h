/* Strings put one after another, without the cost of printf(), for what every request does. */
#ifndef TENON_BASE_JOIN_H
#define TENON_BASE_JOIN_H

#include "base/arena.h"

/** As tenon_arena_printf() with a "%s" for each argument, so it gives "" on failure. */
#define TENON_JOIN(arena, ...) tenon_join((arena), (const char *const[]){__VA_ARGS__, NULL})

const char *tenon_join(tenon_arena *arena, const char *const *parts);

#endif
