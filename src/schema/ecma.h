/* ECMA-262 regular expressions rewritten in PCRE2's syntax, with the same meaning. */
#ifndef TENON_SCHEMA_ECMA_H
#define TENON_SCHEMA_ECMA_H

#include "base/buf.h"

typedef struct tenon_translation {
    tenon_buf text;
    const char *flaw;      /* why the source is no ECMA-262 expression, or NULL */
    size_t longest_repeat; /* the largest n of an {n} or {n,m} */
    bool has_backreference;
    bool has_unicode_words; /* it has a \w or \W that is not limited to ASCII */
} tenon_translation;

/** `strict` is the tokenizer's, in regex_token.h. With `unicode`, \d, \w and \b know the digits and
 * letters of every script. The caller releases `text`. */
tenon_translation tenon_ecma_translate(tenon_str source, bool strict, bool unicode);

#endif
