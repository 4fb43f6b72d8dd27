"""Reading speed and peak memory, beside the peers: `make bench ONLY=reading`.

`make bench` installs the peers. Each reading has a process of its own, so that the peak is its
own; the time leaves out the imports, and is the best of three for all but PM4Py.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import casecast
from benchmarks.tasks import OLDER_PYTHON, path_of, print_table

LOGS = ["sepsis.xes.gz", "bpic2012.xes.gz", "bpic2011.xes.gz", "road_traffic_fines.xes.gz"]
READERS = {
    "casecast": ("from casecast import read_log", "read_log(path)", 3),
    "r4pm": ("import r4pm", "r4pm.df.import_xes(path)[0]", 3),
    "pm4py": ("import pm4py", "pm4py.read_xes(path, variant='iterparse')", 1),
    "polars": ("import polars", "polars.read_csv(path, try_parse_dates=True)", 3),
}
MEASURE = """
import json, resource, sys, time
{imports}
path, seconds = sys.argv[1], []
def peak():
    try:  # Linux hands a parent's ru_maxrss down to its child
        return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
    except OSError:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
before, memory = peak(), None
for _ in range({runs}):
    wall, cpu = time.perf_counter(), time.process_time()
    events = len({call})
    seconds.append((time.perf_counter() - wall, time.process_time() - cpu))
    memory = memory or peak() - before
print(json.dumps([events, *min(seconds), memory]))
"""
HEADER = ["File", "MB", "Reader", "Events", "s", "CPU s", "Events/s", "Time / ours", "Peak MB"]


def measure(reader, path):
    imports, call, runs = READERS[reader]
    program = MEASURE.format(imports=imports, call=call, runs=runs)
    python = OLDER_PYTHON if reader == "pm4py" else sys.executable
    result = subprocess.run(
        [python, "-c", program, path], capture_output=True, text=True, check=True
    )
    return json.loads(result.stdout.splitlines()[-1])


def unpacked_size(path):
    if path.suffix != ".gz":
        return path.stat().st_size
    with gzip.open(path) as stream:
        return stream.seek(0, 2)


def compare(path, peers):
    ours = None
    for reader in "casecast", *peers:
        events, wall, cpu, memory = measure(reader, path)
        ours = ours or wall
        size, rate = f"{unpacked_size(path) / 2**20:.1f}", f"{events / wall:,.0f}"
        yield path.name, size, reader, f"{events:,}", wall, cpu, rate, wall / ours, round(memory)


def rows(logs):
    with tempfile.TemporaryDirectory() as folder:
        for name, cases in ("small.csv", 100), ("million.csv", 103_000):
            path = Path(folder) / name
            casecast.simulate(cases).write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")
            yield from compare(path, ["polars"])
    for log in logs:
        yield from compare(path_of(log), ["r4pm", "pm4py"])


if __name__ == "__main__":
    print_table(HEADER, rows(sys.argv[1:] or LOGS))
