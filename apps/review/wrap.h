/* Fitting safe text into a terminal's columns. */
#ifndef TENON_REVIEW_WRAP_H
#define TENON_REVIEW_WRAP_H

#include "review/text.h"

/** The width of the terminal behind `stream`, else COLUMNS, else 80. */
size_t review_columns(FILE *stream);

size_t review_width(tenon_str text);

/** Take as much of a line as fits in `columns`, and always at least one character. `at_words`
 * prefers to break at a space, which is then dropped. */
tenon_str review_take_fitting(tenon_str *line, size_t columns, bool at_words);

const char *review_expand_tabs(tenon_arena *arena, const char *text);

#endif
