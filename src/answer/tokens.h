/* Splits the text of a reply into JSON values, prose, fences and the markers of chat templates.
 * A value is one token, so a marker or a fence inside one of its strings is only text. */
#ifndef TENON_ANSWER_TOKENS_H
#define TENON_ANSWER_TOKENS_H

#include "answer/lenient.h"
#include "catalog/signals.h"

typedef enum tenon_text_token_kind {
    TENON_TEXT_END,
    TENON_TEXT_LINE_BREAK,
    TENON_TEXT_REASONING,          /* a whole block, with both of its markers */
    TENON_TEXT_REASONING_UNCLOSED, /* all the rest of the text */
    TENON_TEXT_REASONING_END,      /* a closing marker alone */
    TENON_TEXT_CONTROL,
    TENON_TEXT_FENCE, /* with its language label */
    TENON_TEXT_VALUE,
    TENON_TEXT_BROKEN, /* an object or array that cannot be read, up to its fault */
    TENON_TEXT_WORD,   /* also a bracketed aside, such as [see note] */
    TENON_TEXT_MARK,   /* any other character */
} tenon_text_token_kind;

typedef struct tenon_marker {
    tenon_text_token_kind kind; /* REASONING for an opening marker, REASONING_END or CONTROL */
    size_t len;                 /* 0 when there is none */
    const char *close;          /* of an opening marker */
    bool may_continue;          /* the text is the start of a longer marker */
} tenon_marker;

/** The longest marker that `text` starts with. */
tenon_marker tenon_marker_at(const tenon_signals *signals, tenon_str text);

typedef struct tenon_tokenizer {
    tenon_str text;
    const tenon_signals *signals;
    const tenon_limits *limits;
    tenon_arena scratch; /* holds the latest token's value; the caller releases it */
    bool out_of_memory;
    bool starts_marker[256];
    tenon_error error; /* of the latest broken token */
} tenon_tokenizer;

void tenon_tokenizer_init(tenon_tokenizer *tokenizer, tenon_str text, const tenon_signals *signals,
                          const tenon_limits *limits);

/** A place in the text. Zeroed, it is at the start. */
typedef struct tenon_text_cursor {
    size_t at;
    bool in_fence;
    bool after_word; /* a word has come earlier on this line */
} tenon_text_cursor;

typedef struct tenon_text_token {
    tenon_text_token_kind kind;
    tenon_str text;
    tenon_json value; /* borrowed until the next token is read */
    unsigned slips;
} tenon_text_token;

/** Read the token at `cursor`, and move past it. */
tenon_text_token tenon_tokenizer_next(tenon_tokenizer *tokenizer, tenon_text_cursor *cursor);

/** Whether a line ends with this token. Markers end one too, as in "</think>42". */
static inline bool tenon_ends_line(tenon_text_token_kind kind)
{
    return kind <= TENON_TEXT_CONTROL || kind == TENON_TEXT_BROKEN;
}

/** Move to the next closing marker, unless an opening one or the end of the text comes first. */
bool tenon_tokenizer_seek_reasoning_end(const tenon_tokenizer *tokenizer,
                                        tenon_text_cursor *cursor);

/** When the reading of `text` stopped at a closing fence, say what the value lacks instead. */
void tenon_reword_at_fence(tenon_error *syntax, tenon_str text);

/** Without the spaces, tabs and carriage returns that it starts with. */
tenon_str tenon_skip_spaces(tenon_str text);

#endif
