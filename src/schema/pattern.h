/* ECMA-262 regular expressions, run by PCRE2 within a budget. */
#ifndef TENON_SCHEMA_PATTERN_H
#define TENON_SCHEMA_PATTERN_H

#include "schema/node.h"

/** The pattern lives in `arena`, and threads may share it. A malformed one gives
 * TENON_ERR_CONTRACT with a message that has no position. `unicode` is what
 * `x-tenon-unicode` asks for: \d, \w and \b then know every script. */
tenon_status tenon_pattern_compile(const tenon_pattern **out, tenon_arena *arena, tenon_str text,
                                   bool unicode, tenon_error *err);

/** The compiled `pattern` keyword, or NULL. */
const tenon_pattern *tenon_pattern_of(const tenon_schema_node *node);

/** Whether it was compiled with `unicode`. False for NULL. */
bool tenon_pattern_is_unicode(const tenon_pattern *pattern);

/** Whether it also has a \w or \W, which a provider would read as ASCII. False for NULL. */
bool tenon_pattern_has_unicode_words(const tenon_pattern *pattern);

/** The memory that it holds outside its arena. */
size_t tenon_pattern_bytes(const tenon_pattern *pattern);

/** Whether it matches anywhere in `subject`, which is UTF-8. Draws on `*steps`, and gives
 * TENON_ERR_LIMIT when they run out. */
tenon_status tenon_pattern_match(bool *out, size_t *steps, const tenon_pattern *pattern,
                                 tenon_str subject);

/** Check that `text` is a regular expression in strict ECMA-262. Gives TENON_OK, TENON_ERR_CONTRACT
 * or TENON_ERR_NOMEM. */
tenon_status tenon_pattern_check_syntax(tenon_str text);

#endif
