/* Recognises a call of the contract's tool when its name or its form is not quite right. */
#ifndef TENON_ANSWER_TOOL_CALL_H
#define TENON_ANSWER_TOOL_CALL_H

#include "answer/options.h"

/** Whether `name` is `tool`, perhaps with a namespace or a template's token glued to it. */
bool tenon_names_tool(tenon_str name, const char *tool);

typedef struct tenon_written_call {
    tenon_str name;
    const tenon_json *arguments;
} tenon_written_call;

/** Whether `value` is one tool call written as JSON, such as {"name": ..., "arguments": ...}, and
 * holds nothing else. An object that has the form of the contract's own schema is not. */
bool tenon_read_written_call(tenon_written_call *out, const tenon_schema *schema,
                             const tenon_json *value);

#endif
