/* The URIs of $id and $ref (RFC 3986). */
#ifndef TENON_SCHEMA_URI_H
#define TENON_SCHEMA_URI_H

#include "base/arena.h"

/** Cut `reference` at its "#", giving the fragment without it. */
tenon_str tenon_uri_take_fragment(tenon_str *reference);

/** `reference`, which has no fragment, made absolute against `base` and normalised. NULL if it is
 * no URI reference, or if the arena has failed. */
const char *tenon_uri_resolve(tenon_arena *arena, const char *base, tenon_str reference);

/** With each %XX decoded; NUL-terminated. */
tenon_str tenon_uri_decode(tenon_arena *arena, tenon_str text);

#endif
