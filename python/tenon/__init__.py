"""One contract, any model: a valid answer or an honest status.

>>> result = tenon.run(Ticket, "I was billed twice.", model="anthropic/claude-haiku-5-5")
>>> result.output
Ticket(category='billing')
"""

from . import testing
from ._batch import BatchOptions
from ._client import Client, _client_for
from ._contract import Contract
from ._errors import (
    CancelledError,
    ConfigError,
    ContractError,
    Error,
    InputError,
    InvalidOutputError,
    LimitError,
    NotCachedError,
    OutageError,
    ProviderError,
    RefusalError,
    ResultError,
    TruncatedError,
    UnqualifiedError,
    UsageError,
)
from ._evaluation import Evaluation
from ._frame import to_frame
from ._markers import Match
from ._native import lib as _lib
from ._offline import Finding, Verdict, compile, lint, validate
from ._qualification import Qualification
from ._request import Options, Row
from ._result import Evidence, Note, Part, Restart, Result, Text, ToolCall, Usage
from ._rules import Rule
from ._streaming import Item, Partial

__version__: str = _lib.tenon_version().decode()

_shared = _client_for(None)
run = _shared.run
stream = _shared.stream
stream_partial = _shared.stream_partial
stream_items = _shared.stream_items
batch = _shared.batch
arun = _shared.arun
astream = _shared.astream
astream_partial = _shared.astream_partial
astream_items = _shared.astream_items
abatch = _shared.abatch
evaluate = _shared.evaluate
test = _shared.test
close = _shared.close

__all__ = [
    "BatchOptions",
    "CancelledError",
    "Client",
    "ConfigError",
    "Contract",
    "ContractError",
    "Error",
    "Evaluation",
    "Evidence",
    "Finding",
    "InputError",
    "InvalidOutputError",
    "Item",
    "LimitError",
    "Match",
    "NotCachedError",
    "Note",
    "Options",
    "OutageError",
    "Part",
    "Partial",
    "ProviderError",
    "Qualification",
    "RefusalError",
    "Restart",
    "Result",
    "ResultError",
    "Row",
    "Rule",
    "Text",
    "ToolCall",
    "TruncatedError",
    "UnqualifiedError",
    "Usage",
    "UsageError",
    "Verdict",
    "abatch",
    "arun",
    "astream",
    "astream_items",
    "astream_partial",
    "batch",
    "close",
    "compile",
    "evaluate",
    "lint",
    "run",
    "stream",
    "stream_items",
    "stream_partial",
    "test",
    "testing",
    "to_frame",
    "validate",
]
