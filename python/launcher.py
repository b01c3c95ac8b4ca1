#!python
"""The `tenon` command of a pip install. The program is in the package, beside its libraries."""

import os
import signal
import sys
from glob import escape, glob
from importlib.machinery import PathFinder

# After `pip install --prefix`, the package is under this file's prefix and not on Python's path.
prefix = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
beside = glob(f"{escape(prefix)}/lib*/python{sys.version_info[0]}.{sys.version_info[1]}/*-packages")
spec = PathFinder.find_spec("tenon", beside + sys.path[1:])
if spec is None or spec.origin is None:
    sys.exit(f"tenon: the package is not installed for {sys.executable}")
os.environ.setdefault("TENON_PYTHON", sys.executable)
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(spec.origin), "tenon"), sys.argv)
