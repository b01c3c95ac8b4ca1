/* A string for a regular expression. */
#ifndef TENON_QUALIFY_REGEX_SAMPLE_H
#define TENON_QUALIFY_REGEX_SAMPLE_H

#include "base/buf.h"
#include "qualify/random.h"

/** Append a likely match of the ECMA-262 `pattern`, repeating what is open-ended up to `stretch`
 * more times. Lookarounds and back-references are passed over, so the caller checks the result. */
void tenon_regex_sample(tenon_buf *out, tenon_str pattern, size_t stretch, tenon_random *rng);

#endif
