/* AWS's binary event stream. A frame holds its length, the length of its headers, a checksum of
 * those two, the headers, a payload, and a checksum of all that. Numbers are big-endian. */
#ifndef TENON_WIRE_EVENT_STREAM_H
#define TENON_WIRE_EVENT_STREAM_H

#include <stdint.h>

#include "wire/framing.h"

#define TENON_EVENT_STREAM "application/vnd.amazon.eventstream"

/** Gives an event as {TYPE: PAYLOAD}, and an exception or an error as
 * {"type": "error", "__type": TYPE, "error": PAYLOAD}. A body that is text is framed as text. */
tenon_frame_fn tenon_frame_event_stream;

/** Append a frame for each line of `lines`, which is an event's type, a space and its payload. */
void tenon_event_stream_write(tenon_buf *out, tenon_str lines);

/** The checksum of the frames, which is that of zlib. */
uint32_t tenon_crc32(tenon_str bytes);

#endif
