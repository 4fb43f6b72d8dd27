"""What the samples cost the `fast` preset, in weighted AUC under `published`."""

import time
from dataclasses import replace
from unittest.mock import patch

from benchmarks.speed.trials import auc_of, trial_of
from benchmarks.tasks import print_table
from casecast.benchmark import Casecast
from casecast.model.presets import PRESETS

FAST, ALL = PRESETS["fast"], 10**12
SAMPLES = {
    "No sample": replace(FAST, most_events=ALL, most_cells=ALL),
    "The preset's": FAST,
    "The same of 40,000 events": replace(FAST, most_events=40_000),
}


def row(name):
    trial, cells = trial_of(name), []
    for preset in SAMPLES.values():
        with patch.dict(PRESETS, fast=preset):
            began = time.process_time()
            answer = Casecast("fast").fit(trial)
            seconds = time.process_time() - began
        cells.append(f"{auc_of(trial, answer()['final']):.3f}, {seconds:.0f} s")
    return name, f"{len(trial.training.log):,}", *cells


if __name__ == "__main__":
    names = ("bpic2012_cancelled", "hospital_2", "traffic")
    print_table(("AUC, CPU seconds", "Events", *SAMPLES), map(row, names))
