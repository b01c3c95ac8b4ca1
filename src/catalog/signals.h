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

struct tenon_provider;

/** What a finish reason or an error means. Its lists are arrays, and may be empty. */
typedef struct tenon_signal_rule {
    const char *means;   /* "normal" or an error code; NULL when the next is set */
    const char *rejects; /* the part of the request that an error objects to, as a static string */
    tenon_json codes;
    tenon_json phrases;
    tenon_json and_phrases; /* one of these must be in the text as well */
    /* The rule is only for these HTTP statuses, providers and wire formats. */
    tenon_json status;
    tenon_json provider;
    tenon_json wire;
} tenon_signal_rule;

typedef struct tenon_signal_rules {
    tenon_signal_rule *items;
    size_t count;
    size_t capacity;
} tenon_signal_rules;

/** Arrays of the phrases in which an error about size gives its figures. */
typedef struct tenon_token_counts {
    tenon_json limit;
    tenon_json prompt;
    tenon_json total;
    tenon_json room;
    tenon_json lower_bound;
    tenon_json exclusive_maximum;
    tenon_json cap_was_counted;
    tenon_json affordable;
} tenon_token_counts;

typedef struct tenon_signals {
    tenon_reasoning_markers reasoning_markers;
    /* Arrays of strings, none of them empty. */
    tenon_json control_tokens;     /* tokens of a chat template that can leak around an answer */
    tenon_json tool_call_prefixes; /* what stands before a tool's name in a call written as text */
    tenon_json neutral_keys;       /* keys that say nothing about the value under them */
    tenon_json meaningful_words;   /* a key with one of these words in it is never a mere wrapper */
    tenon_json refusal_phrases;    /* whole phrases that decline, such as "I must decline" */
    tenon_json refusal_openers;    /* such as "I cannot", which declines before one of the acts */
    tenon_json refusal_acts;       /* such as "help with" */
    tenon_json refusal_exceptions; /* phrases which show that the model only lacks something */
    tenon_signal_rules finish_reasons;
    tenon_signal_rules errors;
    tenon_token_counts token_counts;
} tenon_signals;

/** Where the earliest of `phrases`, an array, starts in `text`; or NULL. Letter case is ignored,
 * and an apostrophe also matches a curly one. A phrase starts at the start of a word. In it, "*"
 * stands for any text and "#" for a number. */
const char *tenon_signals_match(const tenon_json *phrases, tenon_str text);

/** The length of the longest of `phrases` that starts `text`, up to its first "*"; or 0. */
size_t tenon_signals_match_start(const tenon_json *phrases, tenon_str text);

/** The number at the "#" of the first of `phrases` that `text` holds, or 0. */
int64_t tenon_signals_number(const tenon_json *phrases, tenon_str text);

/** Read the number that starts `text`, such as "8,192", and give its length, or 0. */
size_t tenon_signals_read_number(int64_t *out, tenon_str text);

/** Whether the rule is one for this provider. */
bool tenon_signal_rule_applies(const tenon_signal_rule *rule,
                               const struct tenon_provider *provider);

/** Whether the rule has one of `codes`, an array, or a phrase that `text` holds. */
bool tenon_signal_rule_matches(const tenon_signal_rule *rule, const tenon_json *codes,
                               tenon_str text);

#endif
