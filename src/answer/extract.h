/* Finds the one JSON value in a text that is not plain JSON. Every token must either be that value
 * or hold no data; anything else means that the text has no single reading. */
#ifndef TENON_ANSWER_EXTRACT_H
#define TENON_ANSWER_EXTRACT_H

#include "answer/options.h"

typedef struct tenon_extraction {
    const char *error; /* why there is no value to take, or NULL */
    tenon_json value;
    size_t offset;  /* of the value in the text */
    unsigned slips; /* TENON_SLIP_* bits */
    tenon_notes recoveries;

    bool has_prose;
    bool has_json;        /* outside reasoning, even if it is broken or cannot be taken */
    tenon_str refusal;    /* the prose from where it declines to answer; else empty */
    bool names_tool;      /* the prose calls the contract's tool, as in <function=NAME> */
    tenon_str other_tool; /* another tool that it calls; else empty */
} tenon_extraction;

/** The result lives in `arena` and borrows from `text`. */
tenon_extraction tenon_extract(tenon_arena *arena, const tenon_answer_options *options,
                               tenon_str text);

/** The message for a syntax error at `offset` of `text`. */
const char *tenon_describe_syntax(tenon_arena *arena, tenon_str text, size_t offset,
                                  const char *fault);

#endif
