/* The usual mistakes in typed or pasted YAML, in words that name the fix. */
#ifndef TENON_JSON_YAML_MISTAKES_H
#define TENON_JSON_YAML_MISTAKES_H

#include "base/str.h"

#define TENON_YAML_TAG_FAULT                                                                       \
    "'!' starts a YAML tag, and this one is unknown or does not fit its value: put quotes around " \
    "text that starts with '!'"
#define TENON_YAML_SPACE_FAULT "a no-break space, which YAML reads as text: use an ordinary space"

/** The cause of a syntax error at `*offset`, which then moves to it; or NULL if it is not a common
 * one. `in_flow` says that the error is between brackets or braces. */
const char *tenon_yaml_mistake(size_t *offset, tenon_str text, bool in_flow);

/** What to append to one of libyaml's own messages; it may be "". */
const char *tenon_yaml_advice(const char *problem);

/** A no-break space in `text` that stands for indentation, or for the space after a key or a dash;
 * else NULL. */
const char *tenon_yaml_false_space(tenon_str text);

#endif
