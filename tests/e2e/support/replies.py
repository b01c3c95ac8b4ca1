"""What a scripted provider receives, and what a test can tell it to send back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property
from threading import Event
from urllib.parse import urlsplit

from .exact import loads

WIRE_OF_ROUTE = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/messages": "anthropic",
    ":generateContent": "gemini",
    ":streamGenerateContent": "gemini",
    ":rawPredict": "anthropic",
    ":streamRawPredict": "anthropic",
    "/api/chat": "ollama",
    "/v2/chat": "cohere",
    "/converse": "bedrock",
    "/converse-stream": "bedrock",
}


@dataclass
class Request:
    method: str
    path: str  # with its query
    headers: Message  # names match in any letter case
    content: bytes
    connection: int  # requests over one TCP connection share this number
    time: float  # time.monotonic() on arrival

    @cached_property
    def body(self):
        return loads(self.content)

    @property
    def route(self):
        return urlsplit(self.path).path

    @property
    def wire(self):
        """The wire format that the route belongs to, or None if this is no call to a model."""
        matches = (wire for end, wire in WIRE_OF_ROUTE.items() if self.route.endswith(end))
        return next(matches, None)

    @property
    def streamed(self):
        if self.wire in ("gemini", "bedrock"):
            return self.route.endswith((":streamGenerateContent", "/converse-stream"))
        return self.body.get("stream", self.wire == "ollama")

    @property
    def wants_logprobs(self):
        body = self.body
        return bool(
            body.get("logprobs")
            or "message.output_text.logprobs" in body.get("include", ())
            or body.get("generationConfig", {}).get("responseLogprobs")
        )

    @property
    def tools(self):
        """The names of the tools on offer."""
        if "toolConfig" in self.body and self.wire == "bedrock":
            listed = self.body["toolConfig"]["tools"]
            return [tool["toolSpec"]["name"] for tool in listed if "toolSpec" in tool]
        offered = self.body.get("tools") or []
        each = (one for tool in offered for one in tool.get("functionDeclarations", [tool]))
        return [tool.get("function", tool).get("name") for tool in each]

    @property
    def tool(self):
        """The name of the first tool on offer, or None."""
        return next(iter(self.tools), None)

    @property
    def results(self):
        """The content of each tool result in the conversation, in order."""
        body = self.body
        found = []
        for item in body.get("messages") or body.get("contents") or body.get("input"):
            if item.get("role") == "tool":
                found.append(item["content"])
            elif item.get("type") == "function_call_output":
                found.append(item["output"])
            parts = item.get("parts") or item.get("content")
            for part in parts if isinstance(parts, list) else []:
                if part.get("type") == "tool_result":
                    found.append(part["content"])
                elif "toolResult" in part:
                    found.append("".join(c.get("text", "") for c in part["toolResult"]["content"]))
                elif "functionResponse" in part:
                    found.extend(part["functionResponse"]["response"].values())
        return found


@dataclass
class Call:
    """A tool call in an Answer."""

    name: str
    arguments: object = field(default_factory=dict)  # a string as it is, any other value as JSON
    id: str | None = None  # by default one is made from its place, where the format needs one


@dataclass
class Answer:
    """What a model says; it is wrapped in the wire format that the request calls for."""

    text: object = ""  # a string as it is, any other value as JSON
    finish: str = "stop"  # stop, length or refusal; anything else is sent as the vendor's reason
    tool: str | bool = True  # True: call the offered tool, if any; False: text; or a tool's name
    input_tokens: int = 100  # the cached ones included
    output_tokens: int = 20
    cached_tokens: int = 0
    # (token, logprob) pairs, sent if the request asks for them. A token is text or bytes.
    logprobs: Sequence[tuple] = ()
    piece: int = 4  # characters in each streamed delta
    endless: str = ""  # a stream repeats this after the text, until the client hangs up
    delay: float = 0  # these three as in Raw
    pause: float = 0
    cut: int | None = None
    calls: Sequence[Call] = ()  # with any, `tool` is ignored and `text` is prose before them
    thinking: str = ""  # comes first, in the format's own place for reasoning
    signature: str = "c2lnbmVk"  # goes with the thinking, where the format signs or encrypts it
    gate: Event | None = None  # a stream waits for this after its first piece


@dataclass
class Raw:
    """An HTTP response as given. Its body is bytes, text, a JSON value, or an iterator of chunks."""

    body: object = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    content_type: str = "application/json"
    delay: float = 0  # seconds before the status line
    pause: float = 0  # seconds after each chunk
    cut: int | None = None  # drop the connection after this many bytes of the body

    @property
    def chunked(self):
        return isinstance(self.body, Iterable) and not isinstance(
            self.body, bytes | str | dict | list
        )


@dataclass
class Hangup:
    """Close the connection without a byte of response."""

    delay: float = 0
