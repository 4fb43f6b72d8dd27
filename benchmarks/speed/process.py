"""Measuring work in a process of its own, so that start-up counts and the peak is its own."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import psutil

POLL_SECONDS = 0.02


class Usage(NamedTuple):
    seconds: float
    gigabytes: float  # of the process and its children
    result: Any = None

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def verb(*arguments, folder=None):
    return _watch(["-m", "casecast", *map(str, arguments)], folder)


def call(function, *arguments):
    """A function of a benchmark's module, whose arguments and result are JSON."""
    module = sys.modules[function.__module__].__spec__.name
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder) / "result.json"
        usage = _watch(["-m", __name__, module, function.__name__, json.dumps(arguments), answer])
        return usage._replace(result=json.loads(answer.read_text()))


def _watch(arguments, folder=None):
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as said:
        process = psutil.Popen(
            [sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=said
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(it.memory_info().rss for it in family))
            # Looking costs time too, so a long run is looked at less often.
            time.sleep(min(POLL_SECONDS + (time.perf_counter() - began) / 500, 0.2))
        if process.returncode:
            said.seek(0)
            raise SystemExit(f"Failed: {arguments}\n{said.read().decode()[-3000:]}")
    return Usage(time.perf_counter() - began, peak / 1e9)


if __name__ == "__main__":
    module, name, arguments, answer = sys.argv[1:]
    result = getattr(import_module(module), name)(*json.loads(arguments))
    Path(answer).write_text(json.dumps(result))
