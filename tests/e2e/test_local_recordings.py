"""Real exchanges with Ollama and llama-server, from ../shared/data/recordings-local."""

import json

import pytest

from support import Raw

# The status, and then the output or the first error's code.
EXPECTED = {
    "llamacpp-grammar-dropped": ("invalid", "pattern_mismatch"),
    "llamacpp-length-in-fence": ("truncated", "token_limit"),
    "llamacpp-schema-ok": ("ok", {"severity": "low", "line": 33}),
    "llamacpp-schema-stream": ("ok", {"severity": "low", "line": 33}),
    "llamacpp-stream-error": ("provider_error", "server_error"),
    "ollama-bad-schema": ("provider_error", "schema_rejected"),
    "ollama-context-overflow": ("provider_error", "context_length_exceeded"),
    "ollama-length": ("truncated", "token_limit"),
    "ollama-messages-schema-ignored": ("invalid", "malformed_json"),
    "ollama-repeat-abort": ("truncated", "cut_off"),
    "ollama-responses-cut-as-completed": ("truncated", "token_limit"),
    "ollama-schema-ok": ("ok", {"severity": "high", "line": 35}),
    "ollama-schema-stream": ("ok", {"severity": "high", "line": 35}),
    "ollama-stream-error": ("provider_error", "server_error"),
    "ollama-unknown-model": ("provider_error", "model_not_found"),
}
# The provider in tenon, and the keys that lead to the schema in a recorded request.
WIRES = {
    "openai-chat": ("llamacpp", ["response_format", "json_schema", "schema"]),
    "openai-responses": ("openai-responses", ["text", "format", "schema"]),
    "anthropic": ("anthropic", ["output_config", "format", "schema"]),
    "ollama": ("ollama", ["format"]),
}


@pytest.fixture
def folder(shared):
    return shared / "data" / "recordings-local"


def test_no_recording_is_left_out(folder):
    assert {path.stem for path in folder.glob("*.json")} == set(EXPECTED)


@pytest.mark.parametrize("stream", [[], ["--stream"]], ids=["whole", "streamed"])
@pytest.mark.parametrize("name", EXPECTED)
def test_replay(ask, folder, name, stream):
    recording = json.loads((folder / f"{name}.json").read_bytes())
    provider, keys = WIRES[recording["provider"]]
    schema, response = recording["request"]["body"], recording["response"]
    for key in keys:
        schema = schema[key]
    result = ask(
        Raw(response["body"], response["status"], content_type=response["content_type"]),
        schema=schema,
        models=[f"{provider}/tiny"],
        mode="schema",
        flags=["--repair", "0", "--retries", "0", *stream],
    )
    said = result["parsed_output"] or result["errors"][0]["code"]
    assert (result["status"], said) == EXPECTED[name]
