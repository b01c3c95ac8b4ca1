"""Run the tenon binary in a scratch home, cut off from every real host."""

import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .exact import loads, to_bytes

ROOT = Path(__file__).resolve().parents[3]
KEY = "sk-test-only-5f1c9a7e3b20d864"
EXIT_CODES = {"ok": 0, "invalid": 1, "refusal": 3, "truncated": 4, "provider_error": 5}
SANITIZER_EXIT = 86  # a sanitizer's own default, 1, is the verdict "invalid"
KNOWN_RACES = Path(__file__).with_name("tsan.supp")

KEY_VARIABLES = [
    "ANTHROPIC_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AZURE_OPENAI_API_KEY",
    "CO_API_KEY",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "PERPLEXITY_API_KEY",
    "XAI_API_KEY",
]
# The proxies catch the providers that have no base URL variable.
URL_VARIABLES = [
    "ANTHROPIC_BASE_URL",
    "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
    "AZURE_OPENAI_ENDPOINT",
    "CO_API_URL",
    "GOOGLE_GEMINI_BASE_URL",
    "GROQ_BASE_URL",
    "OLLAMA_HOST",
    "OPENAI_BASE_URL",
    "OPENROUTER_BASE_URL",
    "PERPLEXITY_BASE_URL",
    "XAI_BASE_URL",
    "HTTPS_PROXY",
    "http_proxy",
]


def cloud_isolation(closed_url):
    """Switches off each cloud's token and metadata endpoints, or moves them to a closed port.

    These are the variables of the vendors' SDKs, which tenon also obeys. No proxy would catch such
    a request, since metadata requests bypass proxies.
    """
    address = closed_url.removeprefix("http://")
    return {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": closed_url,
        "AWS_ENDPOINT_URL": closed_url,
        "AWS_ENDPOINT_URL_STS": closed_url,
        "NO_GCE_CHECK": "true",
        "GCE_METADATA_HOST": address,
        "GCE_METADATA_IP": address,
        "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
        "AZURE_AUTHORITY_HOST": f"https://{address}",
        "AZURE_POD_IDENTITY_AUTHORITY_HOST": closed_url,
    }


def binary_path():
    return Path(os.environ.get("TENON") or ROOT / "build" / "tenon").resolve()


def helper_program(name):
    """A program of tests/unit, from the build under test or else from the sanitized one."""
    program = binary_path().parent / "tests" / "unit" / name
    if not program.exists():
        program = ROOT / "build" / "asan" / "tests" / "unit" / name
    assert program.exists(), "run scripts/build.sh asan"
    return program


@dataclass
class Finished:
    """A finished run of the binary."""

    returncode: int
    stdout: str
    stderr: str

    def json(self):
        """All of stdout as one exact JSON value."""
        return self._parse(self.stdout)

    def lines(self):
        """Each line of stdout as an exact JSON value."""
        return [self._parse(line) for line in self.stdout.split("\n") if line]

    def _parse(self, text):
        try:
            return loads(text)
        except ValueError as error:
            raise AssertionError(f"stdout is not JSON ({error}): {self}") from None


class Tenon:
    """The binary. A test may change `env`; `home` is also the working folder."""

    def __init__(self, home, closed_url):
        self.binary = binary_path()
        assert os.access(self.binary, os.X_OK), f"no {self.binary}: run make, or set TENON"
        self.home = home
        self.store = home / "store.db"
        self.config = home / ".config" / "tenon" / "tenon.yaml"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "XDG_CONFIG_HOME": str(home / ".config"),
            "XDG_STATE_HOME": str(home / ".local" / "state"),
            "XDG_CACHE_HOME": str(home / ".cache"),
            "TENON_STORE": str(self.store),
            "TENON_TODAY": "2026-01-01",  # so that no price changes and no model retires
            "NO_PROXY": "127.0.0.1",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
            "TSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:halt_on_error=1:suppressions='{KNOWN_RACES}'",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:halt_on_error=1:print_stacktrace=1",
            **dict.fromkeys(KEY_VARIABLES, KEY),
            **dict.fromkeys(URL_VARIABLES, closed_url),
            **cloud_isolation(closed_url),
        }
        self._started = []

    def write(self, name, content):
        """Save bytes, text or a JSON value under the scratch home, and give the path."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(to_bytes(content))
        return path

    def preload(self, name):
        """Build support/NAME.c, whose functions then replace the C library's in later runs."""
        library = self.home / f"{name}.so"
        source = Path(__file__).with_name(f"{name}.c")
        compiler = os.environ.get("CC", "cc")
        subprocess.run([compiler, "-shared", "-fPIC", "-o", library, source], check=True)
        self.env["LD_PRELOAD"] = str(library)
        self.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"

    def drop_keys(self):
        for name in KEY_VARIABLES:
            self.env.pop(name, None)

    def start(self, *args, env=None, **options):
        """Start in the background with byte pipes. A None in `env` unsets that variable."""
        merged = self.env | (env or {})
        defaults = {
            "cwd": self.home,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        process = subprocess.Popen(
            [self.binary, *(str(arg) for arg in args)],
            env={name: str(value) for name, value in merged.items() if value is not None},
            **defaults | options,
        )
        self._started.append(process)
        return process

    def wait(self, process, stdin=None, timeout=60):
        """Collect a started process. A crash, a sanitizer report or a printed key fails."""
        out, err = process.communicate(stdin, timeout)
        done = Finished(
            process.returncode, (out or b"").decode(), (err or b"").decode(errors="replace")
        )
        crashes = (-signal.SIGSEGV, -signal.SIGBUS, -signal.SIGABRT, SANITIZER_EXIT)
        assert done.returncode not in crashes, f"tenon crashed:\n{done.stderr}"
        assert KEY not in done.stdout + done.stderr, f"an API key was printed: {done}"
        return done

    def __call__(self, *args, stdin=b"", expect=None, timeout=60, **options):
        """Run to the end, asserting the exit code if `expect` is given."""
        process = self.start(*args, stdin=subprocess.PIPE, **options)
        done = self.wait(process, to_bytes(stdin), timeout)
        assert expect in (None, done.returncode), f"expected exit {expect}: {done}"
        return done

    def close(self):
        for process in self._started:
            with process:
                process.kill()
