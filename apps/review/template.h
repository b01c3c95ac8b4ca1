/* OUTPUT.md: a subset of Go's text/template. */
#ifndef TENON_REVIEW_TEMPLATE_H
#define TENON_REVIEW_TEMPLATE_H

#include "review/findings.h"

typedef struct review_template review_template;

/** Every branch is checked for its fields and types, so a template that parses cannot fail later.
 * It borrows `text`. A failure starts "name:line: ". */
bool review_template_parse(const review_template **out, review_context *context, const char *name,
                           const char *text);

const char *review_template_render(tenon_arena *arena, const review_template *template,
                                   const review_findings *findings);

#endif
