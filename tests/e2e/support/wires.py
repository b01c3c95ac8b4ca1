"""Wrap an Answer in each vendor's envelope, whole or streamed."""

from itertools import chain, repeat

from .exact import dumps, loads
from .replies import Raw


class Wire:
    """One reply in one wire format. Subclasses give `reasons`, whole() and events()."""

    stream_type = "text/event-stream"
    named_events = False

    def __init__(self, request, answer):
        self.request = request
        self.answer = answer
        self.model = request.body.get("model")
        self.text = answer.text if isinstance(answer.text, str) else dumps(answer.text)
        self.refused = answer.finish == "refusal"
        self.tool = request.tool if answer.tool is True and not self.refused else None
        if isinstance(answer.tool, str):
            self.tool = answer.tool
        finish = "tool" if self.tool and answer.finish == "stop" else answer.finish
        self.reason = self.reasons.get(finish, finish)
        self.total_tokens = answer.input_tokens + answer.output_tokens
        asked = answer.logprobs and request.wants_logprobs
        self.tokens = [self.token(*pair) for pair in answer.logprobs] if asked else []

    def token(self, token, logprob):
        data = token if isinstance(token, bytes) else token.encode()
        entry = {"token": data.decode(errors="replace"), "logprob": logprob, "bytes": list(data)}
        body = self.request.body
        top = body.get("top_logprobs") or body.get("generationConfig", {}).get("logprobs")
        return entry | {"top_logprobs": [entry] if top else []}

    def scored_pieces(self):
        """Each piece of the text with some of the tokens, which need not be those of that piece."""
        left = self.tokens
        last = (len(self.text) - 1) // self.answer.piece
        for number, piece in enumerate(self.pieces()):
            taken = 1 if number < last else len(left)
            yield piece, left[:taken]
            left = left[taken:]

    def pieces(self):
        size = self.answer.piece
        finite = (self.text[at : at + size] for at in range(0, len(self.text), size))
        return chain(finite, repeat(self.answer.endless) if self.answer.endless else ())

    def arguments(self):
        """For wires that carry tool arguments as an object, where broken JSON cannot travel."""
        try:
            return loads(self.text)
        except ValueError:
            return {}

    def frame(self, event):
        data = event if isinstance(event, str) else dumps(event)
        return (f"event: {event['type']}\n" if self.named_events else "") + f"data: {data}\n\n"

    def function_call(self, arguments):
        function = {"name": self.tool, "arguments": arguments}
        return {"id": "call_0", "type": "function", "function": function}


class Chat(Wire):
    reasons = {"tool": "tool_calls", "refusal": "stop"}

    def envelope(self, kind, choices, **rest):
        head = {"id": "chatcmpl-0", "object": kind, "created": 0, "model": self.model}
        return head | {"choices": choices} | rest

    def usage(self):
        return {
            "prompt_tokens": self.answer.input_tokens,
            "completion_tokens": self.answer.output_tokens,
            "total_tokens": self.total_tokens,
            "prompt_tokens_details": {"cached_tokens": self.answer.cached_tokens},
        }

    def scores(self, tokens):
        return {"logprobs": {"content": tokens, "refusal": None}} if tokens else {}

    def saying(self, text):
        return {"refusal" if self.refused else "content": text}

    def whole(self):
        said = {"tool_calls": [self.function_call(self.text)]}
        message = {"role": "assistant", "content": None}
        message |= said if self.tool else self.saying(self.text)
        choice = {"index": 0, "message": message, "finish_reason": self.reason}
        choice |= self.scores(self.tokens)
        return self.envelope("chat.completion", [choice], usage=self.usage())

    def events(self):
        def chunk(delta, reason=None, tokens=()):
            choice = {"index": 0, "delta": delta, "finish_reason": reason} | self.scores(tokens)
            return self.envelope("chat.completion.chunk", [choice])

        yield chunk({"role": "assistant"})
        if self.tool:
            yield chunk({"tool_calls": [{"index": 0} | self.function_call("")]})
        for piece, tokens in self.scored_pieces():
            more = {"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}
            yield chunk(more if self.tool else self.saying(piece), tokens=tokens)
        yield chunk({}, self.reason)
        if self.request.body.get("stream_options", {}).get("include_usage"):
            yield self.envelope("chat.completion.chunk", [], usage=self.usage())
        yield "[DONE]"


class Responses(Wire):
    reasons = {"stop": None, "tool": None, "refusal": None, "length": "max_output_tokens"}
    named_events = True

    def part(self, text):
        if self.refused:
            return {"type": "refusal", "refusal": text}
        scores = {"logprobs": self.tokens} if text and self.tokens else {}
        return {"type": "output_text", "text": text, "annotations": []} | scores

    def item(self, done):
        head = {"id": "item_0", "status": "completed" if done else "in_progress"}
        if self.tool:
            call = {"call_id": "call_0", "name": self.tool, "arguments": self.text if done else ""}
            return head | {"type": "function_call"} | call
        content = [self.part(self.text)] if done else []
        return head | {"type": "message", "role": "assistant", "content": content}

    def whole(self):
        return {
            "id": "resp_0",
            "object": "response",
            "created_at": 0,
            "model": self.model,
            "status": "incomplete" if self.reason else "completed",
            "incomplete_details": {"reason": self.reason} if self.reason else None,
            "error": None,
            "output": [self.item(done=True)],
            "parallel_tool_calls": False,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": self.answer.input_tokens,
                "input_tokens_details": {"cached_tokens": self.answer.cached_tokens},
                "output_tokens": self.answer.output_tokens,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": self.total_tokens,
            },
        }

    def events(self):
        for number, (name, fields) in enumerate(self.steps()):
            yield {"type": f"response.{name}", "sequence_number": number} | fields

    def steps(self):
        final = self.whole()
        begun = {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
        yield "created", {"response": final | begun}
        yield "output_item.added", {"output_index": 0, "item": self.item(done=False)}
        place = {"item_id": "item_0", "output_index": 0}
        if self.tool:
            kind, field = "function_call_arguments", "arguments"
        else:
            kind, field = ("refusal", "refusal") if self.refused else ("output_text", "text")
            place["content_index"] = 0
            yield "content_part.added", place | {"part": self.part("")}
        for piece, tokens in self.scored_pieces():
            yield f"{kind}.delta", place | {"delta": piece, "logprobs": tokens}
        yield f"{kind}.done", place | {field: self.text}
        if not self.tool:
            yield "content_part.done", place | {"part": self.part(self.text)}
        yield "output_item.done", {"output_index": 0, "item": self.item(done=True)}
        yield final["status"], {"response": final}


class Anthropic(Wire):
    reasons = {"stop": "end_turn", "tool": "tool_use", "length": "max_tokens"}
    named_events = True

    def block(self, text, arguments):
        if self.tool:
            return {"type": "tool_use", "id": "toolu_0", "name": self.tool, "input": arguments}
        return {"type": "text", "text": text}

    def message(self, content, reason, output_tokens):
        return {
            "id": "msg_0",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            "stop_reason": reason,
            "stop_sequence": None,
            "usage": {
                "input_tokens": self.answer.input_tokens - self.answer.cached_tokens,
                "cache_read_input_tokens": self.answer.cached_tokens,
                "output_tokens": output_tokens,
            },
        }

    def whole(self):
        content = [self.block(self.text, self.arguments())]
        return self.message(content, self.reason, self.answer.output_tokens)

    def events(self):
        yield {"type": "message_start", "message": self.message([], None, 1)}
        yield {"type": "content_block_start", "index": 0, "content_block": self.block("", {})}
        yield {"type": "ping"}
        for piece in self.pieces():
            delta = {"type": "text_delta", "text": piece}
            if self.tool:
                delta = {"type": "input_json_delta", "partial_json": piece}
            yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": self.reason, "stop_sequence": None},
            "usage": {"output_tokens": self.answer.output_tokens},
        }
        yield {"type": "message_stop"}


class Gemini(Wire):
    reasons = {"stop": "STOP", "tool": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}

    def scores(self, tokens):
        def each(entries):
            return [{"token": one["token"], "logProbability": one["logprob"]} for one in entries]

        top = [{"candidates": each(one["top_logprobs"])} for one in tokens if one["top_logprobs"]]
        result = {"chosenCandidates": each(tokens), "topCandidates": top}
        return {"logprobsResult": result} if tokens else {}

    def response(self, part, last, tokens=()):
        candidate = {"index": 0, "content": {"role": "model", "parts": [part]}}
        candidate |= self.scores(tokens)
        model = self.request.route.rpartition("/")[2].rpartition(":")[0]
        body = {"candidates": [candidate], "modelVersion": model}
        if last:
            candidate["finishReason"] = self.reason
            body["usageMetadata"] = {
                "promptTokenCount": self.answer.input_tokens,
                "cachedContentTokenCount": self.answer.cached_tokens,
                "candidatesTokenCount": self.answer.output_tokens,
                "totalTokenCount": self.total_tokens,
            }
        return body

    def whole(self):
        call = {"functionCall": {"name": self.tool, "args": self.arguments()}}
        return self.response(call if self.tool else {"text": self.text}, True, self.tokens)

    def events(self):
        if self.tool:
            yield self.whole()
            return
        for piece, tokens in self.scored_pieces():
            yield self.response({"text": piece}, False, tokens)
        yield self.response({"text": ""}, last=True)


class Ollama(Wire):
    reasons = {"tool": "stop", "refusal": "stop"}  # it has no way to signal a refusal
    stream_type = "application/x-ndjson"

    def frame(self, event):
        return dumps(event) + "\n"

    def line(self, said, done, tokens=()):
        message = {"role": "assistant", "content": ""} | said
        body = {"model": self.model, "message": message, "done": done}
        if tokens:
            body["logprobs"] = tokens
        if done:
            body["done_reason"] = self.reason
            body["prompt_eval_count"] = self.answer.input_tokens
            body["eval_count"] = self.answer.output_tokens
        return body

    def calling(self):
        return {"tool_calls": [{"function": {"name": self.tool, "arguments": self.arguments()}}]}

    def whole(self):
        return self.line(self.calling() if self.tool else {"content": self.text}, True, self.tokens)

    def events(self):
        if self.tool:
            yield self.line(self.calling(), done=False)
        else:
            for piece, tokens in self.scored_pieces():
                yield self.line({"content": piece}, False, tokens)
        yield self.line({}, done=True)


class Cohere(Wire):
    reasons = {
        "stop": "COMPLETE",
        "tool": "TOOL_CALL",
        "length": "MAX_TOKENS",
        "refusal": "COMPLETE",  # it has no way to signal a refusal
    }
    named_events = True

    def token(self, token, logprob):
        text = super().token(token, logprob)["token"]
        return {"text": text, "token_ids": [0], "logprobs": [logprob]}

    def ending(self):
        counts = {
            "input_tokens": self.answer.input_tokens,
            "output_tokens": self.answer.output_tokens,
        }
        usage = {"billed_units": counts, "tokens": counts}
        usage["cached_tokens"] = self.answer.cached_tokens
        return {"finish_reason": self.reason, "usage": usage}

    def whole(self):
        said = {"content": [{"type": "text", "text": self.text}]}
        if self.tool:
            said = {"tool_calls": [self.function_call(self.text)]}
        scores = {"logprobs": self.tokens} if self.tokens else {}
        return {"id": "reply-0", "message": {"role": "assistant"} | said} | scores | self.ending()

    def events(self):
        kind, field = ("tool-call", "tool_calls") if self.tool else ("content", "content")

        def step(name, value):
            return {"type": f"{kind}-{name}", "index": 0, "delta": {"message": {field: value}}}

        yield {
            "type": "message-start",
            "id": "reply-0",
            "delta": {"message": {"role": "assistant"}},
        }
        yield step("start", self.function_call("") if self.tool else {"type": "text", "text": ""})
        for piece in self.pieces():
            yield step(
                "delta", {"function": {"arguments": piece}} if self.tool else {"text": piece}
            )
        for token in () if self.tool else self.tokens:  # an event has room for only one
            yield step("delta", {"text": ""}) | {"logprobs": token}
        yield {"type": f"{kind}-end", "index": 0}
        yield {"type": "message-end", "delta": self.ending()}


WIRES = {wire.__name__.lower(): wire for wire in Wire.__subclasses__()}


def render(request, answer):
    """The HTTP response that gives `answer` to `request`."""
    wire = WIRES[request.wire](request, answer)
    timing = {"delay": answer.delay, "pause": answer.pause, "cut": answer.cut}
    if request.streamed:
        return Raw(map(wire.frame, wire.events()), content_type=wire.stream_type, **timing)
    return Raw(wire.whole(), **timing)
