/* Preparing text for display. A diff or a model's reply may hold any byte, even NUL. */
#ifndef TENON_REVIEW_TEXT_H
#define TENON_REVIEW_TEXT_H

#include <stdio.h>

#include "base/buf.h"
#include "review/context.h"

/** With control characters as escapes. The second keeps newlines and tabs. */
const char *review_printable_line(tenon_arena *arena, tenon_str text);
const char *review_printable_text(tenon_arena *arena, tenon_str text);

/** "" if the variable is unset. */
const char *review_getenv(const char *name);

/** With each run of whitespace as one space, and none at the ends. */
const char *review_collapse(tenon_arena *arena, const char *text);

/** Enough backticks to fence `text` in Markdown. */
const char *review_fence(tenon_arena *arena, const char *text);

/** Whether `stream` is a terminal that understands escapes. */
bool review_is_terminal(FILE *stream);

/** Print one line on stderr, after "tenon: ". */
void review_notice(tenon_arena *arena, const char *message);

#endif
