/* The ways to ask a model for JSON, strongest first. */
#ifndef TENON_BASE_MODE_H
#define TENON_BASE_MODE_H

#include "base/str.h"

/* Bits, so that they also make sets. */
typedef enum tenon_mode {
    TENON_MODE_AUTO = 0,
    TENON_MODE_SCHEMA = 1,
    TENON_MODE_TOOL = 2,
    TENON_MODE_JSON = 4,
    TENON_MODE_PROMPT = 8,
    TENON_MODE_TEXT = 16, /* only ever reported: no JSON was asked for, and no tool offered */
} tenon_mode;

#define TENON_MODES_ALL 15U

const char *tenon_mode_name(tenon_mode mode);
bool tenon_mode_parse(tenon_mode *out, tenon_str name);

#endif
