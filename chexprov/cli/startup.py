"""What a process of its own may do to start sooner and to stop at once. The Python API does none of it."""

import gc
import io
import os
import signal
import socket
import sys
import threading


class _NotInstalled:
    """An import hook by which the libraries that pandera can do without seem not to be installed."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in ("pandas", "numpy", "hypothesis"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def import_pandera_alone() -> None:
    """Load pandera as it loads where only polars is installed, unless a plugin might want more of it.

    Otherwise it imports numpy, pandas and hypothesis wherever it finds them, which takes nearly as long as
    the rest of `validate`. They can be imported as usual once this returns.
    """
    from importlib.metadata import entry_points

    packages = {entry.dist.name for entry in entry_points(group="chexprov") if entry.dist}
    if packages - {"chexprov"} or "pandera" in sys.modules:
        return
    import polars as pl  # first, since it notes which libraries there are

    hook = _NotInstalled()
    sys.meta_path.insert(0, hook)
    try:
        import pandera.polars as pa

        # It imports its backends at the first check.
        pa.DataFrameSchema({"a": pa.Column(int, pa.Check.ge(0))}).validate(pl.DataFrame({"a": [0]}))
    finally:
        sys.meta_path.remove(hook)


def _stop_on_ctrl_c() -> None:
    """Waits for no query or compiler. That is safe, since a build takes its place in one step.

    A handler would run only once the main thread is back in Python, so a thread listens too.
    """
    ringing, listening = socket.socketpair()

    def stop(*_: object) -> None:
        if os.isatty(2):
            os.write(2, b"\x1b[?25h\n")  # a progress bar hides the cursor
        os._exit(130)

    def listen() -> None:
        while numbers := listening.recv(1):
            if signal.SIGINT in numbers:
                stop()

    signal.signal(signal.SIGINT, stop)
    ringing.setblocking(False)
    signal.set_wakeup_fd(ringing.detach())
    threading.Thread(target=listen, daemon=True).start()


def prepare() -> None:
    _stop_on_ctrl_c()
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed
            setattr(sys, name, io.StringIO())
    gc.disable()  # a command is short, and collecting would only walk the libraries' modules
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
