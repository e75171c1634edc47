"""What a process of its own may do to start sooner and to stop at once. The Python API does none of it."""

import gc
import io
import os
import signal
import sys


class _NoExtrasForPandera:
    """pandera imports these wherever they are installed, which takes a quarter of a second."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in ("pandas", "numpy", "hypothesis"):
            frame = sys._getframe(1)
            while frame.f_back and frame.f_globals.get("__name__", "").startswith("importlib"):
                frame = frame.f_back
            if frame.f_globals.get("__name__", "").partition(".")[0] == "pandera":
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def _stop(number: int, frame: object) -> None:
    """Waits for no query or thread. That is safe, since a build takes its place in one step."""
    if os.isatty(2):
        os.write(2, b"\x1b[?25h\n")  # a progress bar hides the cursor
    os._exit(128 + number)


def prepare() -> None:
    signal.signal(signal.SIGINT, _stop)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed
            setattr(sys, name, io.StringIO())
    gc.disable()  # a command is short, and collecting would only walk the libraries' modules
    sys.meta_path.insert(0, _NoExtrasForPandera())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
