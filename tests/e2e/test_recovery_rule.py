"""The rule of local recovery, form by form, for whole and streamed replies alike."""

import json

import pytest

from support import Answer, Raw, dumps
from support.asker import LAMP, LIT, closed, codes

TEXT = dumps(LIT)
DRAFT = dumps({"state": "off", "watts": 1})
INTEGER, STRING, FLAG = ({"type": name} for name in ("integer", "string", "boolean"))
NUMBERS = {"type": "array", "items": INTEGER}
STOPS = closed(stops={"type": "array", "items": STRING})
OPEN = {"type": "object", "properties": {"n": INTEGER, "note": STRING}}
FORMULA = closed(f=STRING)
ONCE = ["--repair", "0", "--retries", "0"]
CALL = {"name": "lamp", "arguments": LIT}


def both_ways(ask, text, flags=(), **settings):
    """The result, once a stream is seen to give the same, with events that agree with it."""
    whole = ask(text, flags=flags, **settings)
    *events, streamed = ask.run(
        Answer(text, piece=3), flags=["--stream", *flags], **settings
    ).lines()
    for key in ("status", "parsed_output", "recoveries", "repair_count"):
        assert streamed[key] == whole[key]
    standing = {}
    for event in events:
        standing = {} if event["event"] == "restart" else standing | {event["path"]: event["value"]}
    if isinstance(whole["parsed_output"], dict):
        members = {path[1:]: value for path, value in standing.items() if path.count("/") == 1}
        assert members == whole["parsed_output"]
    return whole


def chat(message, finish="stop"):
    choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": finish}
    usage = {"prompt_tokens": 9, "completion_tokens": 9}
    return Raw(json.dumps({"choices": [choice], "usage": usage}), content_type="application/json")


def calls(*pairs):
    made = [
        {"id": f"c{at}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for at, (name, arguments) in enumerate(pairs)
    ]
    return {"content": None, "tool_calls": made}


@pytest.mark.parametrize(
    ("schema", "text", "output", "recoveries"),
    [
        (LAMP, f"<thought>{DRAFT}</thought>{TEXT}", LIT, ["think_block"]),
        (LAMP, f"So {DRAFT} [no, {{wait</think>{TEXT}", LIT, ["think_block"]),
        (LAMP, f"{DRAFT}</think>{TEXT}", LIT, ["think_block"]),
        (LAMP, f"analysisMaybe {DRAFT}.assistantfinal{TEXT}", LIT, ["think_block"]),
        (LAMP, f"{TEXT}<|im_end|>", LIT, ["control_token"]),
        (LAMP, f'For "Acme" [1][2], it is {TEXT}, at 60 watts.', LIT, ["surrounding_text"]),
        (LAMP, f"In JSON format, it is as follows:\n{TEXT}", LIT, ["surrounding_text"]),
        (LAMP, f"{TEXT}\nWhere:\n- **State**: on\n- **Watts**: 60", LIT, ["surrounding_text"]),
        (LAMP, f'{TEXT}\n- "state": it glows\n- "watts": 60', LIT, ["surrounding_text"]),
        (LAMP, f"```thinking\nHm.\n```\n{TEXT}", LIT, ["code_fence", "surrounding_text"]),
        (LAMP, TEXT + TEXT, LIT, ["repeated_value"]),
        (LAMP, "{}" + TEXT, LIT, ["empty_value"]),
        (LAMP, "{'state': 'on', 'watts': 60,}", LIT, ["trailing_comma", "single_quotes"]),
        (LAMP, '{"watts": "60", "state": "ON"}', LIT, ["stringified_value", "enum_case"]),
        (LAMP, f'{{"$ARGS": {TEXT}}}', LIT, ["wrapper_key"]),
        (LAMP, f'{{"properties": {TEXT}}}', LIT, ["wrapper_key"]),
        (LAMP, f"[{TEXT}]", LIT, ["list_of_one"]),
        (STOPS, '["a"]', {"stops": ["a"]}, ["bare_list"]),
        (FORMULA, '{"f": "a\n\tb"}', {"f": "a\n\tb"}, ["unescaped_whitespace"]),
        (FORMULA, '```\n{"f": "</think>"}\n```', {"f": "</think>"}, ["code_fence"]),
        (NUMBERS, "They are:\n[1, 2]\nThat is all.", [1, 2], ["surrounding_text"]),
        (NUMBERS, "```json\n[]\n```", [], ["code_fence"]),
        (NUMBERS, '{"results": [1]}', [1], ["wrapper_key"]),
        (INTEGER, '{"lamp": 4}', 4, ["wrapper_key"]),
        (FLAG, "False", False, ["python_literal"]),
        (FLAG, '"TRUE"', True, ["stringified_value"]),
        (FLAG, "```true```", True, ["code_fence"]),
    ],
)
def test_a_form_with_one_reading_is_recovered(ask, schema, text, output, recoveries):
    result = both_ways(ask, text, schema=schema)
    assert (result["parsed_output"], codes(result["recoveries"])) == (output, recoveries)
    assert result["repair_count"] == 0
    assert ask(text, schema=schema, flags=["--no-recover", *ONCE])["status"] == "invalid"


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        (LAMP, f"<thought>{TEXT}</thought>I do not know."),
        (LAMP, f"<scratchpad>{TEXT}</scratchpad>I do not know."),
        (LAMP, f"<|begin_of_thought|>Say {TEXT} or not.<|end_of_thought|>I do not know."),
        (LAMP, f"<x:think>Say {TEXT} or not.</x:think>I do not know."),
        (LAMP, f"Say {TEXT} or not.</reflection>I do not know."),
        (LAMP, f"```thinking\nSay {TEXT} or not.\n```\nI do not know."),
        (LAMP, f'{TEXT}\n- "watts": 40'),
        (LAMP, f"{TEXT}\nWatts should be 40."),
        (LAMP, f'{TEXT}\n- "hue": "red"'),
        (LAMP, f"<think>a</think>{TEXT}</think>No."),
        (LAMP, f'{{"state": "dim", "watts": 1}}</think>{TEXT}'),
        (LAMP, f"For example:\n```json\n{TEXT}\n```"),
        (LAMP, f"{TEXT}\nWait, watts should be 40."),
        (LAMP, f'{TEXT}, "hue": "red"'),
        (LAMP, f"{TEXT}, hue: red"),
        (LAMP, f"{TEXT}\nconfidence: 0.2"),
        (LAMP, f"{TEXT}\n[2, 3]"),
        (LAMP, f"{TEXT},"),
        (LAMP, f"I can't help with that. {TEXT}"),
        (LAMP, '{"state": "on" "watts": 60}'),
        (LAMP, '{state: "on", watts: 60}'),
        (LAMP, f'{{"error": {TEXT}}}'),
        (LAMP, f'{{"exampleOutput": {TEXT}}}'),
        (LAMP, f'{{"counterexample": {TEXT}}}'),
        (OPEN, '{"n": 1}\nnote: it was late'),
        (OPEN, 'Use {"x": 1} for that.'),
        (OPEN, '[{"error": "unreadable"}]'),
        (STOPS, 'The stops are ["a"].'),
        (STOPS, '{"errors": ["a"]}'),
        (NUMBERS, "None are named [1]."),
        (NUMBERS, "None were found:\n[]"),
        (NUMBERS, "[1, 2]\nAlso 3."),
        (NUMBERS, '{"items": []}'),
        (INTEGER, "1,000"),
        (INTEGER, "42\nNo, 43."),
        (INTEGER, '{"status": 500}'),
        (FLAG, '{"error": true}'),
        (FLAG, "```not true```"),
        (FLAG, "```not\ntrue```"),
        (STRING, '"He said:\n"hello"\nand left."'),
    ],
)
def test_a_form_in_doubt_gets_the_repair(ask, schema, text):
    result = both_ways(ask, text, schema=schema)
    assert (result["status"], result["repair_count"], result["recoveries"]) == ("invalid", 1, [])


@pytest.mark.parametrize("flags", [[], ["--stream"]])
@pytest.mark.parametrize(
    ("inside", "fault"),
    [('{"f": "\\omega"}', "escape"), ('{"f": "a"', "closing bracket"), ('{"f": 1}', "a string")],
)
def test_the_repair_names_the_fault_inside_a_fence(ask, flags, inside, fault):
    ask(Answer(f"```json\n{inside}\n```\n", piece=2, pause=0.002), schema=FORMULA, flags=flags)
    repair = ask.provider.requests[1].body["messages"][-1]["content"]
    assert fault in repair and "fence" not in repair


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("I’m sorry, but I can’t assist with that. Call 988.", "refusal"),
        ("<think>Hm.</think>I cannot help with this request.", "refusal"),
        ("I'm unable to fulfill this request.", "refusal"),
        ("Sorry, but I can not provide that.", "refusal"),
        ("I can't help with that. Please call:\n988", "refusal"),
        ("I can't fulfill this request because no text was provided.", "invalid"),
        ("The text is empty, so I can't do that.", "invalid"),
        ("I can't help noticing that it is dark.", "invalid"),
        ("The customer is angry: I refuse to pay, he says.", "invalid"),
        ("I'm sorry, I couldn't find the lamp.", "invalid"),
        ('The customer wrote "I refuse to pay".', "invalid"),
        ("<think>I can't help with that.</think>It is dark.", "invalid"),
    ],
)
@pytest.mark.parametrize("mode", ["json", "tool"])
def test_only_a_plain_refusal_is_one(ask, mode, text, status):
    result = ask(Answer(text, tool=False), mode=mode)
    assert (result["status"], result["repair_count"]) == (status, int(status == "invalid"))


@pytest.mark.parametrize(
    ("text", "output"),
    [(DRAFT, None), (TEXT, LIT), (f"<think>{DRAFT}</think>", LIT), (f"Not {DRAFT}, but:", LIT)],
)
def test_another_answer_beside_a_tool_call_gets_the_repair(ask, text, output):
    result = ask(chat(calls(("lamp", TEXT)) | {"content": text}), mode="tool", flags=ONCE)
    assert result["parsed_output"] == output


def test_a_filter_stands_when_the_connection_breaks_after_it(ask):
    choice = {"index": 0, "delta": {}, "finish_reason": "content_filter"}
    event = f"data: {dumps({'choices': [choice]})}\n\n"
    broken = Raw(event + "data: [DONE]\n\n", content_type="text/event-stream", cut=len(event))
    result = ask(broken, LIT, flags=["--stream"])
    assert (result["status"], len(result["attempts"])) == ("refusal", 1)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (dumps(CALL), None),
        (f"<tool_call>\n{dumps(CALL)}\n</tool_call>", None),
        (f"[TOOL_CALLS][{dumps(CALL)}]", None),
        (f"[TOOL_CALLS]lamp[ARGS]{TEXT}", None),
        (dumps({"type": "function", "function": {"name": "lamp", "arguments": TEXT}}), None),
        (f"<function=lamp>{TEXT}</function>", None),
        (f"<|channel|>commentary to=functions.lamp <|constrain|>json<|message|>{TEXT}", None),
        (f"<TOOLCALL>[{dumps(CALL)}]</TOOLCALL>", None),
        (f"<|tool_call_begin|>functions.lamp:0<|tool_call_argument_begin|>{TEXT}", None),
        (f"<\uff5ctool▁call▁begin\uff5c>function<\uff5ctool▁sep\uff5c>lamp\n{TEXT}", None),
        (f"Here is the lamp: {TEXT}", "missing_tool_call"),
        (dumps(CALL | {"unsure": True}), "missing_tool_call"),
        (dumps(CALL | {"name": "other"}), "tool_call_mismatch"),
        (f"<function=other>{TEXT}</function>", "tool_call_mismatch"),
    ],
)
def test_a_tool_call_may_be_written_as_text(ask, store, text, code):
    settings = {"mode": "tool", "flags": ONCE, "policy": {"cache_seconds": 60}}
    result = ask(Answer(text, tool=False), **settings)
    assert (result["parsed_output"], codes(result["errors"])) == (
        (None, [code]) if code else (LIT, [])
    )
    assert ask(Answer(text, tool=False), **settings)["cached"] == (code is None)


@pytest.mark.parametrize(
    ("message", "output"),
    [
        (calls(("functions.lamp:0", TEXT)), LIT),
        (calls(("lamp<|channel|>commentary", TEXT)), LIT),
        (calls(("lamp", "{}"), ("lamp", TEXT)), LIT),
        (calls(("lamp", TEXT), ("lamp", DRAFT)), None),
        (calls(("not_lamp", TEXT)), None),
    ],
)
def test_calls_must_name_the_tool_and_agree(ask, message, output):
    assert ask(chat(message, "tool_calls"), mode="tool", flags=ONCE)["parsed_output"] == output


@pytest.mark.parametrize(
    ("schema", "message", "finish", "output"),
    [
        (LAMP, {"content": "", "reasoning_content": TEXT}, "stop", LIT),
        (LAMP, {"content": "", "reasoning_content": f"Maybe {TEXT}"}, "stop", None),
        (LAMP, {"content": "Unsure.", "reasoning_content": TEXT}, "stop", None),
        (LAMP, {"content": "", "reasoning_content": TEXT}, "length", None),
        (LAMP, {"content": "", "reasoning_content": TEXT}, "", None),
        (LAMP, {"content": TEXT}, None, LIT),
        (LAMP, {"content": TEXT}, "all_done", LIT),
        (INTEGER, {"content": "12"}, None, None),
        (INTEGER, {"content": "12"}, "", None),
    ],
)
def test_an_odd_ending_needs_a_closed_value(ask, schema, message, finish, output):
    assert ask(chat(message, finish), schema=schema, flags=ONCE)["parsed_output"] == output


def test_arguments_that_the_host_parsed_need_a_finish_reason(ask):
    assert ask(chat(calls(("lamp", TEXT)), None), mode="tool", flags=ONCE)["status"] == "ok"
    assert ask(chat(calls(("lamp", LIT)), None), mode="tool", flags=ONCE)["status"] != "ok"


@pytest.mark.parametrize(
    ("blocks", "output"),
    [
        (["Here:", "[1, 2]"], [1, 2]),
        (["[1, ", "2]"], [1, 2]),
        (["[1]", "[2]"], None),
        (["None were found ", "[1]"], None),
    ],
)
def test_no_text_block_is_passed_over(ask, blocks, output):
    content = [{"type": "text", "text": text} for text in blocks]
    body = {"type": "message", "role": "assistant", "stop_reason": "end_turn", "content": content}
    settings = {"models": ["anthropic/claude-haiku-5-5"], "mode": "prompt", "flags": ONCE}
    result = ask(Raw(dumps(body), content_type="application/json"), schema=NUMBERS, **settings)
    assert result["parsed_output"] == output


@pytest.mark.parametrize(
    ("schema", "suspect", "good", "code"),
    [
        (OPEN, dumps(OPEN), {"n": 1}, "schema_echoed"),
        (OPEN, '{"properties": {"n": 1}}', {"n": 1}, "schema_echoed"),
        (OPEN, dumps({"name": "lamp", "schema": OPEN}), {"n": 1}, "schema_echoed"),
        (closed(a=OPEN), dumps({"a": OPEN}), {"a": {"n": 1}}, "schema_echoed"),
        (FORMULA, '{"f": "\\frac"}', {"f": "\\frac"}, "control_character"),
    ],
)
def test_a_suspect_answer_gets_the_repair_and_then_a_warning(ask, schema, suspect, good, code):
    repaired = ask(suspect, good, schema=schema)
    assert (repaired["parsed_output"], repaired["warnings"]) == (good, [])
    kept = ask(suspect, suspect, schema=schema)
    assert (kept["status"], kept["repair_count"], codes(kept["warnings"])) == ("ok", 1, [code])


@pytest.mark.parametrize(
    ("schema", "reply", "stdin"),
    [
        (FORMULA, {"f": "page\fbreak"}, "page\fbreak"),
        (closed(f={"enum": ["\f"]}), {"f": "\f"}, "Which?"),
        (closed(type=STRING, properties=OPEN), {"type": "object", "properties": {"n": 1}}, "What?"),
    ],
)
def test_what_the_input_or_the_schema_explains_is_not_suspect(ask, schema, reply, stdin):
    result = ask(reply, schema=schema, stdin=stdin)
    assert (result["status"], result["repair_count"], result["warnings"]) == ("ok", 0, [])


@pytest.mark.parametrize("item", ["1", True], ids=["recovered", "invalid"])
@pytest.mark.parametrize("flag", ["--json", "--stream"])
def test_a_long_key_is_not_repeated_for_every_item(ask, flag, item):
    reply = dumps({"k" * 20_000: [item] * 5_000})
    schema = {"type": "object", "additionalProperties": NUMBERS}
    done = ask.run(Answer(reply, piece=4_000), schema=schema, flags=[flag, *ONCE])
    assert done.lines()[-1]["status"] == ("ok" if item == "1" else "invalid")
    assert len(done.stdout) < 20 * len(reply)


@pytest.mark.parametrize(
    ("good", "kept"),
    [("true", '{\\"error\\":true}'), ("true", "false")],
)
def test_a_cached_reply_is_judged_again(ask, store, good, kept):
    settings = {"schema": FLAG, "policy": {"cache_seconds": 60}}
    ask(good, **settings)
    assert ask(**settings)["cached"]
    store.sql(f"""UPDATE cache SET reply = replace(reply, '"text":"{good}"', '"text":"{kept}"')""")
    assert not ask(good, **settings)["cached"]
