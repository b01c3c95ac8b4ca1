"""Real models on this machine, for the demo, the tests and the benchmarks.

As a command, it fetches everything that the real-model tests need.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from local_tools import (
    LOCAL,
    Command,
    Unavailable,
    exit_plainly,
    find_program,
    notice,
    provide,
    run_quietly,
)


@dataclass(frozen=True)
class Model:
    name: str
    repository: str  # on Hugging Face; its chat format must be ChatML
    megabytes: int
    threads: int = 0  # 0 lets the server choose


@dataclass(frozen=True)
class Server:
    url: str
    model: str


# One thread, because tests run side by side and inference threads spin while they wait.
TEST_MODEL = Model("smollm2:135m", "HuggingFaceTB/SmolLM2-135M-Instruct", 270, threads=1)
BEST_FIRST = [
    Model("smollm2:1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct", 3425),
    Model("smollm2:360m", "HuggingFaceTB/SmolLM2-360M-Instruct", 725),
    TEST_MODEL,
]
MODELS = {model.name: model for model in BEST_FIRST}

MODEL_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
# Ollama silently drops a chat template that it does not recognise, so it is spelt out.
MODELFILE = """FROM .
TEMPLATE "{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"
PARAMETER stop <|im_end|>
"""
START_SECONDS = 120

# Ends the server's process group when our end of its stdin closes, even if we were killed.
LEASH = 'exec 3<&0; (read -r _ <&3; kill 0) & exec "$@"'


def ollama_program() -> Path:
    return find_program(
        "ollama", "ollama ==0.24.0 cpu*", "install it from https://ollama.com/download"
    )


def llama_program() -> Path:
    return find_program("llama-server", "llama.cpp ==9222 cpu*", "put llama.cpp's server on PATH")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def answers(port: int, path: str) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


@contextmanager
def serving(command: Command, env: Mapping[str, str], port: int, health: str) -> Iterator[str]:
    """Run a server, with whatever it starts, for the length of the block. Gives its URL."""
    with tempfile.TemporaryDirectory() as home, open(Path(home, "log"), "w+b") as log:
        # The user's own settings are for their own server, not this one.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("OLLAMA_", "LLAMA_"))}
        process = subprocess.Popen(
            ["sh", "-c", LEASH, "sh", *command],
            env={**inherited, "HOME": home, **env},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            deadline = time.monotonic() + START_SECONDS
            while not answers(port, health):
                if process.poll() is not None or time.monotonic() > deadline:
                    last_words = Path(log.name).read_text(errors="replace")[-600:]
                    raise Unavailable(f"{command[0]} did not start:\n{last_words}")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            with process, suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def ollama_over(folder: Path) -> Iterator[str]:
    port = free_port()
    env = {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_MODELS": str(folder), "OLLAMA_NO_CLOUD": "1"}
    with serving([ollama_program(), "serve"], env, port, "/api/version") as url:
        yield url


def download(model: Model, folder: Path) -> None:
    from huggingface_hub import hf_hub_download  # slow to import, and seldom needed

    notice(f"Downloading {model.repository} ({model.megabytes} MB) from Hugging Face")
    try:
        for name in MODEL_FILES:
            hf_hub_download(model.repository, name, local_dir=folder)
    except Exception as error:  # the client lets its HTTP library's errors through
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise Unavailable(f"{model.repository} could not be downloaded: {cause}") from None


def blobs(folder: Path) -> dict[str, Path]:
    """The files of the one model in an Ollama store, by media type."""
    manifest = json.loads(next(folder.glob("manifests/*/*/*/*")).read_text())
    layers = [manifest["config"], *manifest["layers"]]
    return {row["mediaType"]: folder / "blobs" / row["digest"].replace(":", "-") for row in layers}


def model_folder(model: Model) -> Path:
    """An Ollama model store that holds this model alone, quantised to 8 bits."""
    slug = model.name.replace(":", "-")
    modelfile = MODELFILE + (f"PARAMETER num_thread {model.threads}\n" if model.threads else "")

    def fetch(folder: Path) -> None:
        ollama = ollama_program()
        source = LOCAL / "downloads" / slug
        # At its peak an import holds the download, two copies of it and the quantised result.
        if shutil.disk_usage(folder).free < (needed := 5e6 * model.megabytes):
            raise Unavailable(
                f"Importing {model.repository} needs {needed / 1e9:.1f} GB free in {LOCAL}."
            )
        download(model, source)
        (source / "Modelfile").write_text(modelfile)
        notice(f"Importing {model.repository} into Ollama")
        create: Command = [ollama, "create", model.name, "-q", "q8_0", "-f", source / "Modelfile"]
        try:
            with ollama_over(folder) as url:
                run_quietly(f"Importing {model.repository}", create, {"OLLAMA_HOST": url})
        except Unavailable:
            shutil.rmtree(source)  # it may be what is damaged
            shutil.rmtree(folder)
            raise
        shutil.rmtree(source)
        # The import leaves two full-size copies of the weights behind.
        for blob in set(folder.glob("blobs/*")) - set(blobs(folder).values()):
            blob.unlink()

    return provide(f"models/{slug}", f"{model.repository}\n{modelfile}", fetch)


@contextmanager
def serve_ollama(model: Model) -> Iterator[Server]:
    with ollama_over(model_folder(model)) as url:
        yield Server(url, model.name)


@contextmanager
def serve_llama(model: Model, *options: str | Path) -> Iterator[Server]:
    weights = blobs(model_folder(model))["application/vnd.ollama.image.model"]  # a GGUF file
    port = free_port()
    command: list[str | Path] = [llama_program(), "--model", weights, "--alias", model.name]
    command += ["--host", "127.0.0.1", "--port", str(port), "--offline", *options]
    command += ["--ctx-size", "4096", "--parallel", "1", "--threads", str(model.threads or -1)]
    with serving(command, {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}, port, "/health") as url:
        yield Server(url, model.name)


def main() -> None:
    model_folder(TEST_MODEL)
    llama_program()


if __name__ == "__main__":
    exit_plainly(main)
