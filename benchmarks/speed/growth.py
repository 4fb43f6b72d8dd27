"""How each command's time and peak memory grow with ten times as much of one thing."""

import tempfile
from dataclasses import replace

from benchmarks.speed.commands import each_verb
from benchmarks.speed.logs import Shape
from benchmarks.tasks import print_table
from casecast.log.simulate import DEMO_OUTCOME

BASE = Shape(10_000, distinct=10)
LONG = Shape(100, stretch=20)
PAIRS = {
    "Cases and events": (BASE, replace(BASE, cases=100_000)),
    "Case length and events": (BASE, replace(BASE, stretch=11)),
    "Length of 100 long cases": (LONG, replace(LONG, stretch=200)),
    "Distinct values": (BASE, replace(BASE, distinct=100)),
}


def main(folder):
    shapes = dict.fromkeys(shape for pair in PAIRS.values() for shape in pair)
    closed = 'F("Pay claim" | "Reject claim" | "Withdraw claim")'
    usages = {shape: each_verb(folder, shape.path(), DEMO_OUTCOME, closed) for shape in shapes}

    def growth(command, small, large):
        before, after = usages[small][command], usages[large][command]
        return f"{after.seconds / before.seconds:.1f}, {after.gigabytes / before.gigabytes:.1f}"

    rows = (
        [command, usage, *(growth(command, *pair) for pair in PAIRS.values())]
        for command, usage in usages[BASE].items()
    )
    print_table(("Times the time, and the memory", "The first log", *PAIRS), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
