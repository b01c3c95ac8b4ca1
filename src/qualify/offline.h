/* The offline layer: made-up replies through a model's real adapter, lifter and validator. */
#ifndef TENON_QUALIFY_OFFLINE_H
#define TENON_QUALIFY_OFFLINE_H

#include "qualify/fault.h"
#include "qualify/test_case.h"
#include "request/prepare.h"

/** Append the cases, each run on a whole reply and on a stream. They live in `arena`. */
tenon_status tenon_offline_run(tenon_test_cases *cases, tenon_arena *arena,
                               const tenon_prepared *prepared, const tenon_test_outputs *outputs,
                               tenon_error *err);

#endif
