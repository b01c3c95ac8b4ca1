/* How far a streamed reply has come. */
#ifndef TENON_WIRE_PROGRESS_H
#define TENON_WIRE_PROGRESS_H

#include "wire/wire.h"

/** A number that changes with each piece of an answer, a tool call or reasoning. A ping, which a
 * server that hangs may go on sending, leaves it as it is. */
size_t tenon_decoder_progress(const tenon_decoder *decoder);

#endif
