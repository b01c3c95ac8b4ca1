/* The tokenizer of ECMA-262 regular expressions. It reads one token at a time and checks nothing
 * that needs a parser, such as whether parentheses balance. */
#ifndef TENON_SCHEMA_REGEX_TOKEN_H
#define TENON_SCHEMA_REGEX_TOKEN_H

#include <stdint.h>

#include "base/str.h"

typedef enum tenon_regex_kind {
    TENON_REGEX_END,         /* of the pattern, or at its first flaw */
    TENON_REGEX_CHARACTERS,  /* from `first` to `last`, which differ only in a class */
    TENON_REGEX_SET,         /* \d \D \w \W \s \S; `first` is the letter */
    TENON_REGEX_PROPERTY,    /* \p{name}, or \P{name} when `negated` */
    TENON_REGEX_POSIX_CLASS, /* [:alpha:] inside a class */
    TENON_REGEX_DOT,
    TENON_REGEX_ANCHOR,        /* ^ $ \b \B \A \z \Z */
    TENON_REGEX_BACKREFERENCE, /* to the group with the number or name in `name` */
    TENON_REGEX_CLASS,         /* [, or [^ when `negated` */
    TENON_REGEX_CLASS_END,
    TENON_REGEX_GROUP,      /* ( (?: (?<name> or (?i:, with any flags in `name` */
    TENON_REGEX_LOOKAROUND, /* (?= (?! (?<= (?<! */
    TENON_REGEX_GROUP_END,  /* of either of those */
    TENON_REGEX_FLAGS,      /* (?i), with the flags in `name` */
    TENON_REGEX_BAR,
    TENON_REGEX_QUANTIFIER,
} tenon_regex_kind;

typedef struct tenon_regex_token {
    tenon_regex_kind kind;
    tenon_str text; /* as written */
    int32_t first;
    int32_t last;
    tenon_str name;
    bool negated;
    /* A quantifier's counts. One of over six digits is cut short, and no limit is SIZE_MAX. */
    size_t least;
    size_t most;
    bool lazy; /* the quantifier's text ends in the "?" that makes it so */
} tenon_regex_token;

/** Start one as {.rest = pattern}. To look ahead, read from a copy. Unless `strict` is set, it also
 * accepts what JavaScript accepts without the u flag, and unambiguous forms from other dialects,
 * such as "\_", a lone "{" and "(?i)". */
typedef struct tenon_regex_tokenizer {
    tenon_str rest; /* valid UTF-8 */
    bool strict;
    const char *flaw; /* why the pattern is not ECMA-262, or NULL */
    bool in_class;
    int lone_members; /* how many of the class's next members cannot start a range */
} tenon_regex_tokenizer;

tenon_regex_token tenon_regex_next(tenon_regex_tokenizer *t);

/** Read the next token into `*out`, which may be NULL, if it is of that kind. */
bool tenon_regex_take(tenon_regex_token *out, tenon_regex_tokenizer *t, tenon_regex_kind kind);

#endif
