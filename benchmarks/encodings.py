"""Which encoding is the default: the `fast` stack on each, within the earliest 80% of the cases.

The latest 20%, on which the other benchmarks measure, play no part in this choice.
"""

from dataclasses import replace

import numpy as np

from benchmarks.tasks import TASKS, print_table, resumable
from casecast.cohort.moments import event_moments
from casecast.evaluation.metrics import auc
from casecast.features.encodings import ENCODINGS
from casecast.model.assess import outcome_rows
from casecast.model.fit import fit_predictor, sample_cases


@resumable
def by_encoding(name):
    earlier, later, plan = TASKS[name].split(share=0.8, preset="fast")
    later, aucs = sample_cases(later, 50_000, 0), {}
    for encoding in ENCODINGS:
        preset = replace(plan.preset, encoding=encoding)
        predictor = fit_predictor(earlier, replace(plan, preset=preset, outcome_only=True))
        forecast = predictor.forecast_log(later.log, event_moments(later.log))
        rows = outcome_rows(later, forecast)
        truth = later.outcome[later.log.case_of_row[rows]]
        aucs[encoding] = auc(truth, forecast["outcome/final"][rows])
    return aucs


if __name__ == "__main__":
    print_table(("Task", *ENCODINGS), ((name, *by_encoding(name).values()) for name in TASKS))
    means = np.mean([list(by_encoding(name).values()) for name in TASKS], axis=0)
    print_table(("", *ENCODINGS), [("Mean", *means.tolist())])
