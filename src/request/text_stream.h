/* Delivers a plain text answer as it arrives. Text that has gone out cannot be withdrawn, so only
 * one call of a request ever streams. */
#ifndef TENON_REQUEST_TEXT_STREAM_H
#define TENON_REQUEST_TEXT_STREAM_H

#include "request/events.h"

/** Deliver what is new in `text`, the answer so far, up to where a secret may begin. */
void tenon_text_stream_read(tenon_events *events, tenon_str text);

/** The call that streamed has ended with `text`, which is borrowed for the chain's life. */
void tenon_text_stream_close(tenon_events *events, tenon_str text);

/** The request has ended with `content`. If no text has gone out, this delivers it. Otherwise it
 * follows as a new paragraph, unless it `adds_nothing` or goes on from that text. Gives all the
 * text that went out. */
tenon_str tenon_text_stream_finish(tenon_events *events, tenon_arena *arena, tenon_str content,
                                   bool adds_nothing);

#endif
