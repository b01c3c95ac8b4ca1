/* Asking a model differently after its host rejects something that tenon chose: the token cap or
 * its field, the system role, the mode, or a parameter. */
#ifndef TENON_REQUEST_ADAPTATION_H
#define TENON_REQUEST_ADAPTATION_H

#include "request/request.h"
#include "request/target.h"

enum {
    TENON_MOST_OMITTED_PARAMS = 8,
    TENON_SETTINGS_BYTES = 255,
};

typedef struct tenon_omitted_param {
    const char *name;    /* static */
    uint64_t value_hash; /* the host may have rejected only this value */
    bool guessed;        /* the host did not say which parameter it rejected */
    uint8_t setting_at; /* in `settings`, of the model setting that leaves it out; 0 if none does */
} tenon_omitted_param;

/** The changes that hold for any prompt. It borrows nothing, so a client can remember a copy. A
 * change is used only in requests that leave that choice to tenon. */
typedef struct tenon_adaptations {
    unsigned rejected_modes; /* TENON_MODE_* bits */
    tenon_mode mode;         /* the one to use instead, if any was rejected */
    int64_t token_limit;     /* the highest cap that the host takes, or 0 */
    bool loose_tools;
    bool other_cap_field;
    bool system_in_user_turn;
    tenon_omitted_param omitted[TENON_MOST_OMITTED_PARAMS];
    size_t omitted_count;
    char settings[TENON_SETTINGS_BYTES]; /* in one place, since each open request holds a copy */
    uint8_t settings_used;
} tenon_adaptations;

/** How one chain is asking one model at present. */
typedef struct tenon_approach {
    const tenon_request *request;
    const tenon_target *target;
    const tenon_prepared *prepared; /* the target's, or the same in a weaker mode */
    tenon_adaptations adaptations;
    int64_t cap_for_prompt; /* a cap that the host has room for beside this prompt, or 0 */
    bool changed;           /* `adaptations` differs from what the client remembers */
    bool swapped_cap_field;
    bool without_reasoning_state; /* the host refused this conversation's */
    bool mode_was_blamed;         /* the host named the schema or the mode in a rejection */
    tenon_mode guessed_in;        /* the mode in which parameters were last left out on a guess */
} tenon_approach;

/** Start from what the client remembers of `target`. It borrows both arguments. */
tenon_approach tenon_approach_new(const tenon_request *request, const tenon_target *target);

/** Whether a rejection may move `target` to a weaker mode. */
bool tenon_may_change_mode(const tenon_policy *policy, const tenon_target *target);

/** Set the conversation's parameters and token cap, with every adaptation. Check `arena`. */
void tenon_approach_apply(const tenon_approach *approach, tenon_conversation *conversation,
                          tenon_arena *arena);

/** The cap without `cap_for_prompt`. */
int64_t tenon_approach_token_cap(const tenon_approach *approach);

/** A call that the host rejected. */
typedef struct tenon_rejected_call {
    const tenon_rejection *rejection;
    const tenon_json *sent_params;
    bool is_repair;     /* its turns replay an earlier reply, which fixes the mode */
    int64_t calls_left; /* for this model */
} tenon_rejected_call;

/** Change `approach` so that the next call may pass. False, with nothing changed, when tenon has
 * nothing left to try. A weaker mode is prepared in `arena`; check it. */
bool tenon_approach_adapt(tenon_approach *approach, tenon_arena *arena,
                          const tenon_rejected_call *call);

/** Add a warning for each adaptation in use. If the host has `accepted` them, each names the
 * setting that makes it permanent. If not, a weaker mode that was only a guess gets no warning: the
 * cause was something else, and the attempts show what was tried. */
void tenon_approach_warn(const tenon_approach *approach, bool accepted, tenon_notes *warnings,
                         tenon_arena *arena);

#endif
