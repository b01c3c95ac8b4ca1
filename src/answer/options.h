/* What the validation of a reply depends on. */
#ifndef TENON_ANSWER_OPTIONS_H
#define TENON_ANSWER_OPTIONS_H

#include "catalog/signals.h"
#include "compile/compile.h"
#include "contract/contract.h"
#include "wire/wire.h"

/** Everything is borrowed. */
typedef struct tenon_answer_options {
    const tenon_contract *contract;
    const tenon_compiled *compiled;
    const tenon_signals *signals;
    const tenon_json *context;              /* for the rules, or NULL */
    const tenon_input *input;               /* or NULL */
    const tenon_conversation *conversation; /* what the model was given, or NULL */
    bool recover;
    bool tool_required; /* the user asked for tool mode, so a value without a call is refused */
} tenon_answer_options;

#endif
