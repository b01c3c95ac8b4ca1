/* Test replies, as a provider would send them, for the offline layer of `tenon test`. Each wire
 * format has templates of plain text, written from the provider's reference. They share no code
 * with the decoder, which they are there to test. */
#ifndef TENON_WIRE_ENVELOPE_H
#define TENON_WIRE_ENVELOPE_H

#include "base/buf.h"

typedef enum tenon_test_finish {
    TENON_TEST_COMPLETE,
    TENON_TEST_CUT,
    TENON_TEST_REFUSED,
} tenon_test_finish;

/** What the model says in a test reply. */
typedef struct tenon_test_message {
    tenon_str text;
    const char *tool; /* the tool that it calls, with `text` as the arguments; or NULL */
    tenon_test_finish finish;
} tenon_test_message;

/* A template is written with ' for ", and has these placeholders:
 *   $T  the text, as a JSON string     $1 and $2  its two halves     $V  the text as it is
 *   $N  the tool's name                $R  the finish reason         $S  the status
 *   $P  the `part` of the templates in use */
typedef struct tenon_templates {
    const char *part;
    const char *stream;
} tenon_templates;

typedef struct tenon_envelope {
    const char *stream_type; /* the Content-Type of a stream */
    /* For a binary format: turns a filled template of a stream into its frames. Else NULL. */
    void (*write_stream)(tenon_buf *out, tenon_str filled);
    const char *whole;
    tenon_templates text;
    tenon_templates call;
    tenon_templates refusal; /* left empty where a refusal is `text` with another finish reason */
    const char *reasons[3];  /* by tenon_test_finish; NULL where the format has no such signal */
    const char *statuses[3]; /* the same, for a format that has a status beside the reason */
    const char *call_reason;
} tenon_envelope;

#define TENON_SSE "text/event-stream"
#define TENON_SSE_DATA(json) "data: " json "\n\n"
#define TENON_SSE_EVENT(type, members)                                                             \
    "event: " type "\n" TENON_SSE_DATA("{'type':'" type "'" members "}")

bool tenon_envelope_signals_refusal(const tenon_envelope *envelope);

/** The body of a 200 that carries `message`, in `arena`. */
tenon_str tenon_envelope_wrap(const char **content_type, tenon_arena *arena,
                              const tenon_envelope *envelope, const tenon_test_message *message,
                              bool streamed);

#endif
