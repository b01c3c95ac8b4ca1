"""What end-to-end tests import: the binary's runner, a scripted provider and exact JSON."""

import pytest

from .cli import EXIT_CODES, KEY, ROOT, Finished, Tenon
from .exact import dumps, loads
from .provider import Provider
from .replies import Answer, Call, Hangup, Raw, Request
from .wires import render

pytest.register_assert_rewrite("support.clouds")

__all__ = [
    "EXIT_CODES",
    "KEY",
    "ROOT",
    "Answer",
    "Call",
    "Finished",
    "Hangup",
    "Provider",
    "Raw",
    "Request",
    "Tenon",
    "dumps",
    "loads",
    "render",
]
