/* Replies as each provider would send them. They are written from the providers' formats and share
 * nothing with the adapters, which they are there to test. */
#ifndef TENON_QUALIFY_ENVELOPE_H
#define TENON_QUALIFY_ENVELOPE_H

#include "base/arena.h"

typedef enum tenon_speech_end {
    TENON_SPEECH_COMPLETE,
    TENON_SPEECH_CUT,
    TENON_SPEECH_REFUSED,
} tenon_speech_end;

/** What a model says. */
typedef struct tenon_speech {
    tenon_str text;
    const char *tool; /* it calls this, with `text` as the arguments; or NULL */
    tenon_speech_end end;
} tenon_speech;

typedef struct tenon_envelope tenon_envelope;

/** NULL for a wire format that has none. */
const tenon_envelope *tenon_envelope_find(const char *wire);

bool tenon_envelope_signals_refusal(const tenon_envelope *envelope);

/** The body of a 200, in `arena`. */
tenon_str tenon_envelope_wrap(const char **content_type, tenon_arena *arena,
                              const tenon_envelope *envelope, const tenon_speech *speech,
                              bool streamed);

#endif
