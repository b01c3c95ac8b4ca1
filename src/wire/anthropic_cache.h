/* The marks for Anthropic's prompt cache. */
#ifndef TENON_WIRE_ANTHROPIC_CACHE_H
#define TENON_WIRE_ANTHROPIC_CACHE_H

#include "wire/encoder.h"

/** Append `text` to an array of blocks, with a block ending at each mark. A blank text adds none.
 */
void tenon_anthropic_add_text(const tenon_encoder *encoder, tenon_json *blocks, tenon_str text,
                              const tenon_cache_marks *marks);

/** Mark what all of a contract's requests share: the `system` blocks and the examples. */
void tenon_anthropic_mark_prefix(tenon_encoder *encoder, tenon_json *system);

#endif
