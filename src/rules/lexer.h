/* The tokens of a rule. */
#ifndef TENON_RULES_LEXER_H
#define TENON_RULES_LEXER_H

#include "json/value.h"

typedef enum tenon_rule_token_kind {
    TENON_TOKEN_END,
    TENON_TOKEN_NAME,
    TENON_TOKEN_SYMBOL,
    TENON_TOKEN_LITERAL, /* a number or a string */
} tenon_rule_token_kind;

typedef struct tenon_rule_token {
    tenon_rule_token_kind kind;
    tenon_str text;
    tenon_json value; /* of a literal */
} tenon_rule_token;

/** The token at or after `offset` in `text`, which is UTF-8 and ends with a NUL. */
tenon_status tenon_token_read(tenon_rule_token *out, tenon_arena *arena, tenon_str text,
                              size_t offset, tenon_error *err);

#endif
