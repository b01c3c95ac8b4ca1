/* Reads the tool calls of a model that wrote them as text. */
#ifndef TENON_ANSWER_WRITTEN_CALLS_H
#define TENON_ANSWER_WRITTEN_CALLS_H

#include "answer/options.h"

typedef struct tenon_written_calls {
    tenon_tool_call *items;
    size_t count;
    size_t capacity;
    bool tagged; /* a template's tag says that the text is a call, even if none could be read */
} tenon_written_calls;

/** There are none unless `text` holds nothing but calls, their tags or fences, and reasoning before
 * them. A value with the form of `schema`, the final answer's, is no call. */
tenon_written_calls tenon_read_written_calls(tenon_arena *arena, const tenon_schema *schema,
                                             tenon_str text);

/** Whether more text could make `start` a text that holds such calls. */
bool tenon_may_start_written_calls(tenon_str start);

/** The text that follows a template's tag for a call, wherever in `text` that is; or none. */
tenon_str tenon_after_call_tag(tenon_str text);

#endif
