#ifndef TENON_BASE_BASE64_H
#define TENON_BASE_BASE64_H

#include "base/arena.h"

/** The bytes in `arena`; empty if `text` is not base64. Line breaks in it are allowed. */
tenon_str tenon_base64_decode(tenon_arena *arena, tenon_str text);

#endif
