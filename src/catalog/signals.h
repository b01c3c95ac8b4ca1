/* What hosts and models say, and what it means: data/signals.yaml, with the user's additions first.
 * A model's `signals` member points here. */
#ifndef TENON_CATALOG_SIGNALS_H
#define TENON_CATALOG_SIGNALS_H

#include "json/value.h"

/** The texts between which a model reasons inside its reply. Neither is empty. */
typedef struct tenon_reasoning_marker {
    const char *open;
    const char *close;
} tenon_reasoning_marker;

typedef struct tenon_reasoning_markers {
    tenon_reasoning_marker *items;
    size_t count;
    size_t capacity;
} tenon_reasoning_markers;

typedef struct tenon_signals {
    tenon_reasoning_markers reasoning_markers;
    /* Arrays of strings, none of them empty. */
    tenon_json control_tokens;  /* tokens of a chat template that can leak around an answer */
    tenon_json refusal_phrases; /* for tenon_signals_match() */
} tenon_signals;

/** Where the earliest of `phrases`, an array, starts in `text`; or NULL. Letter case is ignored,
 * and an apostrophe also matches a curly one. */
const char *tenon_signals_match(const tenon_json *phrases, tenon_str text);

#endif
