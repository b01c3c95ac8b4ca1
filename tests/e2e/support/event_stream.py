"""Write the frames of AWS's binary event stream."""

import struct
import zlib

from .exact import to_bytes

EVENT_STREAM = "application/vnd.amazon.eventstream"


def checked(data):
    return data + struct.pack(">I", zlib.crc32(data))


def frame(headers, payload=b"", other_headers=b""):
    """`headers` are strings. Those of other types are given as their bytes."""
    head = other_headers + b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in headers.items()
    )
    body = head + to_bytes(payload)
    return checked(checked(struct.pack(">II", len(body) + 16, len(head))) + body)


def event_frame(kind, payload):
    headers = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    return frame(headers, payload)


def exception_frame(kind, message):
    return frame({":exception-type": kind, ":message-type": "exception"}, {"message": message})
