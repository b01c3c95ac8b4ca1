#include "base/limits.h"

#include <stdint.h>

#define MIB ((size_t)1 << 20)

const tenon_limits tenon_limits_default = {
    .contract_bytes = 16 * MIB,
    .input_bytes = 64 * MIB,
    .reply_bytes = 64 * MIB,
    .request_bytes = 32 * MIB,
    .request_schema_bytes = MIB,
    .nesting = 512,
    .steps = 10000000,
    .errors = 20,
    .convert_seconds = 60,
    .convert_bytes = 2048 * MIB,
};

/* JSON nodes keep 32-bit offsets, and the walkers recurse once for each level of nesting. */
const tenon_limit tenon_limit_table[] = {
    {"contract_bytes", offsetof(tenon_limits, contract_bytes), 1024 * MIB},
    {"input_bytes", offsetof(tenon_limits, input_bytes), 1024 * MIB},
    {"reply_bytes", offsetof(tenon_limits, reply_bytes), 1024 * MIB},
    {"request_bytes", offsetof(tenon_limits, request_bytes), 1024 * MIB},
    {"request_schema_bytes", offsetof(tenon_limits, request_schema_bytes), 1024 * MIB},
    {"nesting", offsetof(tenon_limits, nesting), 2048},
    {"steps", offsetof(tenon_limits, steps), 4000000000},
    {"errors", offsetof(tenon_limits, errors), 10000},
    {"convert_seconds", offsetof(tenon_limits, convert_seconds), 86400},
    {"convert_bytes", offsetof(tenon_limits, convert_bytes), SIZE_MAX / 2},
    {NULL, 0, 0},
};
