/* The keywords that tell tenon how to judge an answer, and mean nothing to a model. */
#ifndef TENON_COMPILE_OWN_KEYWORDS_H
#define TENON_COMPILE_OWN_KEYWORDS_H

#include "json/value.h"

/** `schema` itself if it has none of them, and otherwise a copy that borrows from it. */
const tenon_json *tenon_without_own_keywords(tenon_arena *arena, const tenon_json *schema);

#endif
