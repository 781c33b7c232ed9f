"""Timing of whole `kg` commands."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Usage(NamedTuple):
    """What one command took."""

    seconds: float
    cpu_seconds: float
    peak_gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds / self.seconds:.1f} cores, {self.peak_gigabytes:.2f} GB"


def measure_command(*arguments: object) -> Usage:
    """Run `kg` with `arguments`, which must succeed. Peak memory is in Linux's units."""
    command = [sys.executable, "-m", "kg", *map(str, arguments)]
    start_time = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed:\n{errors}")
    return Usage(time.perf_counter() - start_time, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9)
