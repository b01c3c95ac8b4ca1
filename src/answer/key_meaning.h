/* Whether the key, label or tag around a value says something about it, as "error" does. */
#ifndef TENON_ANSWER_KEY_MEANING_H
#define TENON_ANSWER_KEY_MEANING_H

#include "catalog/signals.h"

typedef enum tenon_key_meaning {
    TENON_KEY_NEUTRAL, /* such as "result", or the contract's name */
    TENON_KEY_UNLISTED,
    TENON_KEY_MEANINGFUL,
} tenon_key_meaning;

tenon_key_meaning tenon_key_meaning_of(const tenon_signals *signals, const char *contract_name,
                                       tenon_str key);

#endif
