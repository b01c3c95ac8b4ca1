/* Values made from a schema. */
#ifndef TENON_QUALIFY_SAMPLE_H
#define TENON_QUALIFY_SAMPLE_H

#include "contract/contract.h"

/** Try to make a value that passes the contract's schema, with as many of its optional parts as
 * will fit. Each seed gives its own value, and always the same one. It borrows from the contract.
 */
bool tenon_sample(tenon_json *out, tenon_arena *arena, const tenon_contract *contract,
                  unsigned seed);

#endif
