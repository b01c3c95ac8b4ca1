"""Usage: demo.py TENON_RUN_COMMAND...

Runs the command against the best small model that can be had, on an Ollama server of its own.
$LOCAL_MODEL chooses another of the models in local_models.py.
"""

import os
import shlex
import subprocess
import sys

from local_models import BEST_FIRST, MODELS, Model, model_folder, ollama_program, serve_ollama
from local_tools import LOCAL, Unavailable, exit_plainly, notice


def best_model() -> Model:
    if name := os.environ.get("LOCAL_MODEL"):
        if name not in MODELS:
            raise Unavailable(f"LOCAL_MODEL is {name}, but must be one of {', '.join(MODELS)}.")
        return MODELS[name]
    *preferred, last = BEST_FIRST
    if not (LOCAL / "models").exists():
        notice(f"For a smaller download, run: make demo LOCAL_MODEL={preferred[-1].name}")
    for model in preferred:
        try:
            model_folder(model)
            return model
        except Unavailable as reason:
            notice(f"{reason}\nFalling back to a smaller model, whose answers are poorer.")
    return last


def main() -> int:
    ollama_program()  # without it, no other model would help
    with serve_ollama(best_model()) as server:
        # Greedy decoding gives a small model's best answer, and the same one each time.
        command = [*sys.argv[1:], "--model", f"ollama/{server.model}", "--param", "temperature=0"]
        command += ["--timeout-seconds", "1800"]  # a busy laptop can take minutes to read a prompt
        notice(f"$ OLLAMA_HOST={server.url} {shlex.join(command)}")
        local = {"OLLAMA_HOST": server.url, "no_proxy": "127.0.0.1"}
        return subprocess.run(command, env=os.environ | local).returncode


if __name__ == "__main__":
    exit_plainly(main)
