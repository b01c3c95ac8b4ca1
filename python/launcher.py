#!python
"""The `tenon` command of a pip install. The program is in the package, beside its libraries."""

import os
import signal
import sys
from importlib.util import find_spec

# Importing the package would load the library for nothing.
spec = find_spec("tenon")
if spec is None or spec.origin is None:
    sys.exit(f"tenon: the package is not installed for {sys.executable}")
os.environ.setdefault("TENON_PYTHON", sys.executable)
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(spec.origin), "tenon"), sys.argv)
