/* Keeps the hash of a Python type as the first release had it.
 *
 * The Python package has since made its schemas agree better with Pydantic, and marks each place
 * where it did. The type is the same, so its test records and batch files must still count. */
#ifndef TENON_CONTRACT_PYTHON_MARKS_H
#define TENON_CONTRACT_PYTHON_MARKS_H

#include "json/value.h"

/** A copy without the marks, and with the changes that they mark undone. It borrows from `node`. */
tenon_json tenon_without_python_marks(tenon_arena *arena, const tenon_json *node);

#endif
