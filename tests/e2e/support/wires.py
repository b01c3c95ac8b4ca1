"""Wrap an Answer in each vendor's envelope, whole or streamed."""

from dataclasses import replace
from itertools import chain, repeat

from .event_stream import EVENT_STREAM, event_frame
from .exact import dumps, loads
from .replies import Call, Raw


def as_text(value):
    return value if isinstance(value, str) else dumps(value)


def as_object(call):
    """For wires that carry tool arguments as an object, where broken JSON cannot travel."""
    try:
        return loads(call.arguments)
    except ValueError:
        return {}


class Wire:
    """One reply in one wire format. Subclasses give `reasons`, whole() and events()."""

    stream_type = "text/event-stream"
    named_events = False
    id_prefix = "call_"  # None where calls need no id

    def __init__(self, request, answer):
        self.request = request
        self.answer = answer
        self.model = request.body.get("model")
        self.text = as_text(answer.text)
        self.thinking = answer.thinking
        self.refused = answer.finish == "refusal"
        tool = request.tool if answer.tool is True and not self.refused else answer.tool
        calls = answer.calls
        if not calls and isinstance(tool, str):
            calls, self.text = [Call(tool, self.text)], ""
        self.calls = [self.spelled_out(number, call) for number, call in enumerate(calls)]
        self.has_text = bool(self.text) or not calls
        finish = "tool" if calls and answer.finish == "stop" else answer.finish
        self.reason = self.reasons.get(finish, finish)
        self.total_tokens = answer.input_tokens + answer.output_tokens
        asked = answer.logprobs and request.wants_logprobs
        self.tokens = [self.token(*pair) for pair in answer.logprobs] if asked else []

    def spelled_out(self, number, call):
        made = self.id_prefix and f"{self.id_prefix}{number}"
        return replace(call, id=call.id or made, arguments=as_text(call.arguments))

    def token(self, token, logprob):
        data = token if isinstance(token, bytes) else token.encode()
        entry = {"token": data.decode(errors="replace"), "logprob": logprob, "bytes": list(data)}
        body = self.request.body
        top = body.get("top_logprobs") or body.get("generationConfig", {}).get("logprobs")
        return entry | {"top_logprobs": [entry] if top else []}

    def cut_up(self, text):
        size = self.answer.piece
        return (text[at : at + size] for at in range(0, len(text), size))

    def pieces(self, text):
        endless = self.answer.endless
        for piece in chain(self.cut_up(text), repeat(endless) if endless else ()):
            yield piece
            assert not self.answer.gate or self.answer.gate.wait(30), "the gate was never opened"

    def scored_pieces(self):
        """Each piece of the text with some of the tokens, which need not be those of that piece."""
        left = self.tokens
        last = (len(self.text) - 1) // self.answer.piece
        for number, piece in enumerate(self.pieces(self.text) if self.has_text else ()):
            taken = 1 if number < last else len(left)
            yield piece, left[:taken]
            left = left[taken:]

    def frame(self, event):
        data = event if isinstance(event, str) else dumps(event)
        return (f"event: {event['type']}\n" if self.named_events else "") + f"data: {data}\n\n"

    def function_call(self, call, whole=True):
        function = {"name": call.name, "arguments": call.arguments if whole else ""}
        return {"id": call.id, "type": "function", "function": function}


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
        message = {"role": "assistant", "content": None}
        if self.thinking:
            message["reasoning_content"] = self.thinking
        if self.has_text:
            message |= self.saying(self.text)
        if self.calls:
            message["tool_calls"] = [self.function_call(call) for call in self.calls]
        choice = {"index": 0, "message": message, "finish_reason": self.reason}
        choice |= self.scores(self.tokens)
        return self.envelope("chat.completion", [choice], usage=self.usage())

    def events(self):
        def chunk(delta, reason=None, tokens=()):
            choice = {"index": 0, "delta": delta, "finish_reason": reason} | self.scores(tokens)
            return self.envelope("chat.completion.chunk", [choice])

        yield chunk({"role": "assistant"})
        for piece in self.cut_up(self.thinking):
            yield chunk({"reasoning_content": piece})
        for piece, tokens in self.scored_pieces():
            yield chunk(self.saying(piece), tokens=tokens)
        for index, call in enumerate(self.calls):
            yield chunk({"tool_calls": [{"index": index} | self.function_call(call, whole=False)]})
            for piece in self.pieces(call.arguments):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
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

    def output(self):
        items = []
        if self.thinking:
            summary = [{"type": "summary_text", "text": self.thinking}]
            sealed = {"encrypted_content": self.answer.signature}
            items.append({"type": "reasoning", "summary": summary} | sealed)
        if self.has_text:
            content = [self.part(self.text)]
            items.append({"type": "message", "role": "assistant", "content": content})
        for call in self.calls:
            named = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
            items.append({"type": "function_call"} | named)
        return [{"id": f"item_{n}", "status": "completed"} | item for n, item in enumerate(items)]

    def whole(self):
        return {
            "id": "resp_0",
            "object": "response",
            "created_at": 0,
            "model": self.model,
            "status": "incomplete" if self.reason else "completed",
            "incomplete_details": {"reason": self.reason} if self.reason else None,
            "error": None,
            "output": self.output(),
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
        empty = {"message": {"content": []}, "function_call": {"arguments": ""}}
        for index, item in enumerate(final["output"]):
            opening = item | {"status": "in_progress"} | empty.get(item["type"], {})
            yield "output_item.added", {"output_index": index, "item": opening}
            place = {"item_id": item["id"], "output_index": index}
            if item["type"] == "message":
                yield from self.text_steps(place | {"content_index": 0})
            elif item["type"] == "function_call":
                for piece in self.pieces(item["arguments"]):
                    yield "function_call_arguments.delta", place | {"delta": piece}
                yield "function_call_arguments.done", place | {"arguments": item["arguments"]}
            yield "output_item.done", {"output_index": index, "item": item}
        yield final["status"], {"response": final}

    def text_steps(self, place):
        kind, field = ("refusal", "refusal") if self.refused else ("output_text", "text")
        yield "content_part.added", place | {"part": self.part("")}
        for piece, tokens in self.scored_pieces():
            yield f"{kind}.delta", place | {"delta": piece, "logprobs": tokens}
        yield f"{kind}.done", place | {field: self.text}
        yield "content_part.done", place | {"part": self.part(self.text)}


class Anthropic(Wire):
    reasons = {"stop": "end_turn", "tool": "tool_use", "length": "max_tokens"}
    named_events = True
    id_prefix = "toolu_"

    def blocks(self):
        """Each block whole, what it opens with in a stream, and its deltas."""

        def deltas(kind, field, pieces):
            return ({"type": f"{kind}_delta", field: piece} for piece in pieces)

        if self.thinking:
            signature = self.answer.signature
            block = {"type": "thinking", "thinking": self.thinking, "signature": signature}
            thoughts = deltas("thinking", "thinking", self.cut_up(self.thinking))
            signing = deltas("signature", "signature", [signature])
            yield block, {"thinking": "", "signature": ""}, chain(thoughts, signing)
        if self.has_text:
            block = {"type": "text", "text": self.text}
            yield block, {"text": ""}, deltas("text", "text", self.pieces(self.text))
        for call in self.calls:
            block = {"type": "tool_use", "id": call.id, "name": call.name, "input": as_object(call)}
            pieces = self.pieces(call.arguments)
            yield block, {"input": {}}, deltas("input_json", "partial_json", pieces)

    def message(self, content, reason, output_tokens):
        return {
            "id": "msg_0",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            **self.ending(reason),
            "usage": {
                "input_tokens": self.answer.input_tokens - self.answer.cached_tokens,
                "cache_read_input_tokens": self.answer.cached_tokens,
                "output_tokens": output_tokens,
            },
        }

    def ending(self, reason):
        sequences = self.request.body.get("stop_sequences") if reason == "stop_sequence" else None
        return {"stop_reason": reason, "stop_sequence": sequences and sequences[0]}

    def whole(self):
        content = [block for block, _, _ in self.blocks()]
        return self.message(content, self.reason, self.answer.output_tokens)

    def events(self):
        yield {"type": "message_start", "message": self.message([], None, 1)}
        for index, (block, empty, deltas) in enumerate(self.blocks()):
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            yield {"type": "ping"}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        yield {
            "type": "message_delta",
            "delta": self.ending(self.reason),
            "usage": {"output_tokens": self.answer.output_tokens},
        }
        yield {"type": "message_stop"}


class Gemini(Wire):
    reasons = {"stop": "STOP", "tool": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}
    id_prefix = None

    def scores(self, tokens):
        def each(entries):
            return [{"token": one["token"], "logProbability": one["logprob"]} for one in entries]

        top = [{"candidates": each(one["top_logprobs"])} for one in tokens if one["top_logprobs"]]
        result = {"chosenCandidates": each(tokens), "topCandidates": top}
        return {"logprobsResult": result} if tokens else {}

    def response(self, parts, last, tokens=()):
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}}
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

    def signed(self, parts):
        if self.thinking:
            parts[0]["thoughtSignature"] = self.answer.signature
        return parts

    def call_parts(self):
        def part(call):
            named = {"name": call.name, "args": as_object(call)}
            return {"functionCall": named | ({"id": call.id} if call.id else {})}

        return self.signed([part(call) for call in self.calls])

    def whole(self):
        parts = [{"text": self.thinking, "thought": True}] if self.thinking else []
        text = [{"text": self.text}] if self.has_text else []
        parts += text + self.call_parts() if self.calls else self.signed(text)
        return self.response(parts, True, self.tokens)

    def events(self):
        for piece in self.cut_up(self.thinking):
            yield self.response([{"text": piece, "thought": True}], False)
        for piece, tokens in self.scored_pieces():
            yield self.response([{"text": piece}], False, tokens)
        yield self.response(self.call_parts() if self.calls else self.signed([{"text": ""}]), True)


class Ollama(Wire):
    reasons = {"tool": "stop", "refusal": "stop"}  # it has no way to signal a refusal
    stream_type = "application/x-ndjson"
    id_prefix = None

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

    def calling(self, calls):
        def item(call):
            function = {"name": call.name, "arguments": as_object(call)}
            return {"function": function} | ({"id": call.id} if call.id else {})

        return {"tool_calls": [item(call) for call in calls]} if calls else {}

    def whole(self):
        thought = {"thinking": self.thinking} if self.thinking else {}
        said = {"content": self.text} | thought | self.calling(self.calls)
        return self.line(said, True, self.tokens)

    def events(self):
        for piece in self.cut_up(self.thinking):
            yield self.line({"thinking": piece}, False)
        for piece, tokens in self.scored_pieces():
            yield self.line({"content": piece}, False, tokens)
        for call in self.calls:
            yield self.line(self.calling([call]), False)
        yield self.line({}, True)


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

    def content(self):
        """Beside calls, the thinking is their plan and no part of the content."""
        thinks = self.thinking and not self.calls
        parts = [{"type": "thinking", "thinking": self.thinking}] if thinks else []
        return parts + ([{"type": "text", "text": self.text}] if self.has_text else [])

    def whole(self):
        message = {"role": "assistant"} | ({"content": self.content()} if self.has_text else {})
        if self.calls:
            message |= {"tool_plan": self.thinking} if self.thinking else {}
            message["tool_calls"] = [self.function_call(call) for call in self.calls]
        scores = {"logprobs": self.tokens} if self.tokens else {}
        return {"id": "reply-0", "message": message} | scores | self.ending()

    def events(self):
        def step(name, index, **said):
            return {"type": name, "index": index, "delta": {"message": said}}

        opening = {"message": {"role": "assistant"}}
        yield {"type": "message-start", "id": "reply-0", "delta": opening}
        for index, part in enumerate(self.content()):
            kind = part["type"]
            yield step("content-start", index, content=part | {kind: ""})
            for piece in (self.pieces if kind == "text" else self.cut_up)(part[kind]):
                yield step("content-delta", index, content={kind: piece})
            for token in self.tokens if kind == "text" else ():  # an event has room for only one
                yield step("content-delta", index, content={"text": ""}) | {"logprobs": token}
            yield {"type": "content-end", "index": index}
        for piece in self.cut_up(self.thinking) if self.calls else ():
            yield {"type": "tool-plan-delta", "delta": {"message": {"tool_plan": piece}}}
        for index, call in enumerate(self.calls):
            yield step("tool-call-start", index, tool_calls=self.function_call(call, whole=False))
            for piece in self.pieces(call.arguments):
                yield step("tool-call-delta", index, tool_calls={"function": {"arguments": piece}})
            yield {"type": "tool-call-end", "index": index}
        yield {"type": "message-end", "delta": self.ending()}


class Bedrock(Wire):
    reasons = Anthropic.reasons | {"refusal": "guardrail_intervened"}
    stream_type = EVENT_STREAM
    id_prefix = "tooluse_"

    def frame(self, event):
        return event_frame(*event)

    def blocks(self):
        """Each block whole, what it opens with in a stream if anything, and its deltas."""
        if self.thinking:
            signed = {"signature": self.answer.signature}
            block = {"reasoningContent": {"reasoningText": {"text": self.thinking} | signed}}
            pieces = [*({"text": piece} for piece in self.cut_up(self.thinking)), signed]
            yield block, None, ({"reasoningContent": piece} for piece in pieces)
        if self.has_text:
            yield {"text": self.text}, None, ({"text": piece} for piece in self.pieces(self.text))
        for call in self.calls:
            named = {"toolUseId": call.id, "name": call.name}
            deltas = ({"toolUse": {"input": piece}} for piece in self.pieces(call.arguments))
            yield {"toolUse": named | {"input": as_object(call)}}, {"toolUse": named}, deltas

    def counts(self):
        usage = {
            "inputTokens": self.answer.input_tokens - self.answer.cached_tokens,
            "cacheReadInputTokens": self.answer.cached_tokens,
            "outputTokens": self.answer.output_tokens,
            "totalTokens": self.total_tokens,
        }
        return {"usage": usage, "metrics": {"latencyMs": 1}}

    def whole(self):
        message = {"role": "assistant", "content": [block for block, _, _ in self.blocks()]}
        return {"output": {"message": message}, "stopReason": self.reason} | self.counts()

    def events(self):
        yield "messageStart", {"role": "assistant", "p": "abcd"}
        for index, (_, start, deltas) in enumerate(self.blocks()):
            place = {"contentBlockIndex": index}
            if start:
                yield "contentBlockStart", place | {"start": start}
            for delta in deltas:
                yield "contentBlockDelta", place | {"delta": delta}
            yield "contentBlockStop", place
        yield "messageStop", {"stopReason": self.reason}
        yield "metadata", self.counts()


WIRES = {wire.__name__.lower(): wire for wire in Wire.__subclasses__()}


def render(request, answer):
    """The HTTP response that gives `answer` to `request`."""
    wire = WIRES[request.wire](request, answer)
    timing = {"delay": answer.delay, "pause": answer.pause, "cut": answer.cut}
    if request.streamed:
        return Raw(map(wire.frame, wire.events()), content_type=wire.stream_type, **timing)
    return Raw(wire.whole(), **timing)
