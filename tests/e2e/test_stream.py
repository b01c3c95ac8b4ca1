"""`run --stream`: parts as they finish, and hanging up on a reply that is already lost."""

import threading

import pytest

from support import Answer, Raw, dumps, loads, render
from support.asker import LIT, MAIN_MODELS, closed, codes
from support.exact import to_bytes

NOTE = {"type": "string", "maxLength": 8}
TAGS = {"type": "array", "items": {"enum": ["red", "blue"]}, "maxItems": 3}
CARD = closed(note=NOTE, tags=TAGS, size={"type": "integer", "maximum": 9})
GOOD = {"note": "hé😀", "tags": ["red", "blue"], "size": 1}
GOOD_PARTS = [
    ("/note", "hé😀"),
    ("/tags/0", "red"),
    ("/tags/1", "blue"),
    ("/tags", ["red", "blue"]),
    ("/size", 1),
]
STRICT = {"models": ["openai/gpt-4.1"], "mode": "auto"}


def stream(ask, *replies, schema=CARD, flags=(), **settings):
    """The events before the result, and the result."""
    *events, result = ask.run(
        *replies, schema=schema, flags=["--stream", *flags], **settings
    ).lines()
    assert result["event"] == "result"
    return [
        (e["path"], e["value"]) if e["event"] == "value" else e["event"] for e in events
    ], result


def slowly(text, **options):
    """The pauses keep the reply's end from arriving together with its fault."""
    return Answer(text, piece=8, pause=0.005, **options)


@pytest.mark.parametrize("mode", ["auto", "tool", "prompt"])
@pytest.mark.parametrize("model", MAIN_MODELS)
def test_every_wire_gives_the_same_events_and_result(ask, model, mode):
    events, result = stream(ask, Answer(GOOD, piece=1), models=[model], mode=mode)
    assert ask.provider.requests[0].streamed
    assert events == GOOD_PARTS
    assert (result["parsed_output"], result["usage"]["output_tokens"]) == (GOOD, 20)


@pytest.mark.parametrize("opening", ["", "```json\n", "<think>{no}</think>\n"])
def test_a_part_is_printed_before_the_reply_ends(ask, opening):
    printed = threading.Event()

    def held(request):
        closing = "\n```" if "`" in opening else ""
        for chunk in render(request, Answer(opening + dumps(GOOD) + closing, piece=1)).body:
            if '"content":"z"' in chunk:
                assert printed.wait(30)
            yield chunk

    ask.provider.reply(lambda request: Raw(held(request), content_type="text/event-stream"))
    process = ask.tenon.start(*ask.arguments(CARD, flags=["--stream", "--text", "Go."]))
    assert loads(process.stdout.readline())["path"] == "/note"
    printed.set()
    assert ask.tenon.wait(process).returncode == 0


def test_parts_have_the_contracts_shape_and_not_the_providers(ask):
    row = closed(["id"], id={"type": "integer"}, label={"type": "string"})
    sent = {"value": [{"id": 1, "label": None}, {"id": 2, "label": "b"}]}
    events, result = stream(ask, sent, schema={"type": "array", "items": row}, **STRICT)
    assert events == [("/0", {"id": 1}), ("/1", {"id": 2, "label": "b"})]
    assert result["parsed_output"] == [value for _, value in events]


def test_an_absent_member_has_no_event(ask):
    schema = closed(["a/b"], **{"a/b": {"type": "integer"}, "c": {"type": "string"}})
    assert stream(ask, {"a/b": 1, "c": None}, schema=schema, **STRICT)[0] == [("/a~1b", 1)]


def test_a_recovered_answer_still_gives_its_parts(ask):
    assert stream(ask, f"Sure: {dumps(GOOD)}")[0] == GOOD_PARTS


@pytest.mark.parametrize("model", MAIN_MODELS)
def test_a_stream_without_its_end_is_never_ok(ask, model):
    def unfinished(request):
        whole = render(request, Answer(GOOD, piece=100))
        chunks = list(whole.body)
        last_said = min(at for at, chunk in enumerate(chunks) if b"size" in to_bytes(chunk))
        return Raw(iter(chunks[: last_said + 1]), content_type=whole.content_type)

    _, result = stream(ask, unfinished, models=[model], mode="prompt", flags=["--retries", "0"])
    assert codes(result["errors"]) == ["cut_off" if "ollama" in model else "incomplete_reply"]


@pytest.mark.parametrize("settings", [{}, STRICT], ids=["as written", "lowered"])
@pytest.mark.parametrize(
    ("start", "endless", "code", "path"),
    [
        ('{"note": "', "la ", "string_too_long", "/note"),
        ('{"tags": [', '"red", ', "array_too_long", "/tags"),
        ('{"tags": ["red", "green"], "note": "', " ", "invalid_enum", "/tags/1"),
        ('{"tags": ["red', "d", "invalid_enum", "/tags/0"),
        ('{"size": 10, "other": "', "la ", "number_too_large", "/size"),
        ('{"size": 1, "why": "', "la ", "unexpected_property", "/why"),
        ('{"size": 1,, "', "la ", "malformed_json", ""),
        ('{"size": 1,', " \n" * 20, "malformed_json", ""),
        ("", "\t" * 40, "malformed_json", ""),
        ('{"size": 1}', "\n" * 40, "missing_required_field", None),
    ],
)
def test_a_lost_reply_is_hung_up_on_and_repaired(ask, settings, start, endless, code, path):
    events, result = stream(ask, slowly(start, endless=endless), GOOD, **settings)
    first, second = result["attempts"]
    assert (first["status"], first["aborted"], first["errors"][0]["code"]) == (
        "invalid",
        True,
        code,
    )
    assert path in (None, first["errors"][0]["path"])
    assert (second["kind"], second["aborted"], result["parsed_output"]) == ("repair", False, GOOD)
    assert not result["usage"]["complete"]
    assert events[-6:] == ["restart", *GOOD_PARTS]
    assert ask.provider.hung_up.wait(30)


@pytest.mark.parametrize("model", MAIN_MODELS)
def test_every_wire_repairs_after_hanging_up(ask, model):
    runaway = slowly('{"note": "', endless="la ")
    assert stream(ask, runaway, GOOD, models=[model], mode="prompt")[1]["parsed_output"] == GOOD
    assert b"la la la" in ask.provider.requests[1].content


def test_another_model_is_reason_enough_to_hang_up(ask):
    models = ["openai-compatible/a", "openai-compatible/b"]
    runaway = slowly('{"note": "', endless="la ")
    _, result = stream(ask, runaway, GOOD, models=models, flags=["--repair", "0"])
    assert (result["model"], result["attempts"][0]["aborted"]) == ("b", True)


@pytest.mark.parametrize("flags", [["--repair", "0"], ["--max-calls", "1"]])
def test_the_last_chance_is_heard_out(ask, flags):
    text = dumps({"note": "x" * 50, "tags": ["green"], "size": 1})
    _, result = stream(ask, slowly(text), flags=flags)
    assert codes(result["errors"]) == ["string_too_long", "invalid_enum"]
    assert (result["text"], result["usage"]["complete"]) == (text, True)


@pytest.mark.parametrize(
    ("schema", "reply"),
    [
        (CARD, GOOD | {"note": "😀" * 8}),
        (CARD, GOOD | {"tags": ["RED", "Blue", "red"]}),
        (CARD, GOOD | {"tags": '["red", "blue", "red"]'}),
        (CARD, {"size": "1", "note": "", "tags": []}),
        (CARD, {"card": GOOD}),
        (CARD, f"{{card}} is {dumps(GOOD)}"),
        (CARD, f"[an aside too long to be the note] and {dumps(GOOD)}"),
        (CARD, f'<think>{{"note": "{"x" * 40}"}}</think>{dumps(GOOD)}'),
        (CARD, dumps(GOOD) + " and that is all, said at some length" * 3),
        (closed(a={"anyOf": [NOTE, {"type": "string", "minLength": 40}]}), {"a": "x" * 60}),
        (closed(a={"type": "string"}) | {"if": False, "then": closed(a=NOTE)}, {"a": "x" * 60}),
        (closed(a={"type": "string"}), {"a": " " * 1500}),
    ],
)
def test_a_reply_that_can_still_be_valid_is_heard_out(ask, schema, reply):
    text = reply if isinstance(reply, str) else dumps(reply)
    _, result = stream(ask, Answer(text + " " * 40, piece=5, pause=0.001), schema=schema)
    assert result["status"] == "ok"
    assert [attempt["aborted"] for attempt in result["attempts"]] == [False]


@pytest.mark.parametrize("flags", [[], ["--repair", "0"]])
def test_endless_whitespace_after_a_valid_value_is_a_recovery(ask, flags):
    padded = slowly(dumps(LIT), endless=" \n" * 20)
    result = ask(padded, flags=["--stream", *flags])
    assert (result["parsed_output"], codes(result["recoveries"])) == (LIT, ["trailing_whitespace"])
    assert [attempt["aborted"] for attempt in result["attempts"]] == [True]
