/* Every constraint of a schema, with who enforces it. */
#ifndef TENON_COMPILE_LEDGER_H
#define TENON_COMPILE_LEDGER_H

#include "compile/compile.h"
#include "compile/view.h"

/** Fill in the constraints of `compiled` from its plan, which `views` made. Without `views`,
 * nothing was lowered and all are local. */
void tenon_write_ledger(tenon_compiled *compiled, tenon_arena *arena, const tenon_views *views);

#endif
