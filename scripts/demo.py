"""Usage: demo.py TENON_RUN_COMMAND...

Runs the command against the best small model that can be had, on an Ollama server of its own.
"""

import os
import shlex
import subprocess
import sys

from local_models import DEMO_MODELS, Model, model_folder, ollama_program, serve_ollama
from local_tools import Unavailable, exit_plainly, notice


def best_model() -> Model:
    *preferred, last = DEMO_MODELS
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
        notice(f"$ OLLAMA_HOST={server.url} {shlex.join(command)}")
        local = {"OLLAMA_HOST": server.url, "no_proxy": "127.0.0.1"}
        return subprocess.run(command, env=os.environ | local).returncode


if __name__ == "__main__":
    exit_plainly(main)
