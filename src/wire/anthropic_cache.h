/* The marks for Anthropic's prompt cache. */
#ifndef TENON_WIRE_ANTHROPIC_CACHE_H
#define TENON_WIRE_ANTHROPIC_CACHE_H

#include "wire/encoder.h"

/** Mark what all of a contract's requests share: the `system` blocks and the examples. */
void tenon_anthropic_mark_prefix(tenon_encoder *encoder, tenon_json *system);

#endif
