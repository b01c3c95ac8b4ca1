/* The part of a preparation that is about the caller's tools. */
#ifndef TENON_REQUEST_PREPARE_TOOLS_H
#define TENON_REQUEST_PREPARE_TOOLS_H

#include "request/prepare.h"

/** Compile the answer of `prepared`'s contract in a mode that can stand beside its tools, if it has
 * any, and then the tools. The modes are as for tenon_compile(). */
tenon_status tenon_prepare_answer_and_tools(tenon_prepared *prepared, tenon_arena *arena,
                                            tenon_mode mode, unsigned avoided, tenon_error *err);

/** The bytes of the tools' names, descriptions and schemas, roughly. */
size_t tenon_prepared_tool_bytes(const tenon_prepared *prepared);

#endif
