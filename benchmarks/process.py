"""Times one process, and takes its peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    gib: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gib:.2f} GiB"


def measured(program, *arguments) -> Cost:
    """`program` is a path, or the name of one beside this Python. It must succeed."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [Path(sys.executable).parent / program, *arguments], stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        if status:
            raise RuntimeError(output.read().decode()[-2000:])
    return Cost(seconds, usage.ru_maxrss / 2**20)
