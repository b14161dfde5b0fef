#!/usr/bin/env python3
"""Becomes the program in the wheel. This is `python -m xrayd`, and also the script `xrayd` on the PATH."""

import os
import signal
import sys
from importlib.util import find_spec

if __name__ == "__main__":
    package = find_spec("xrayd")  # an import would take longer than most commands do
    if not package or not package.origin:
        sys.exit(f"xrayd is not installed for {sys.executable}")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(package.origin), "bin", "xrayd"), ["xrayd", *sys.argv[1:]])
