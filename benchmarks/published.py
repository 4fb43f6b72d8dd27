"""Next activity and remaining time, under the protocols of the best published figures."""

from dataclasses import replace

import numpy as np

from benchmarks.tasks import print_table, read, resumable
from casecast.cohort.labelling import label_log
from casecast.cohort.moments import event_moments
from casecast.features.fields import activity_pair
from casecast.log.event_log import ACTIVITY
from casecast.model.fit import Plan, fit_predictor
from casecast.model.presets import PRESETS
from casecast.targets.target import Prefixes

FOLDS = 5
BEST = {  # accuracy in VERONA's result files, and MAE in days in PGTNet's repository
    "helpdesk.xes.gz": (0.852, 4.80),
    "sepsis.xes.gz": (0.656, 15.71),
    "bpic2013_incidents.xes.gz": (0.777, 2.39),
    "bpic2012.xes.gz": (0.871, 5.49),
}


def forecast_and_truth(log, tested):
    """At each event of the tested cases, from the default preset on the others."""
    training = label_log(log.cases(~tested), None, closed="all")
    # Neither protocol asks between events.
    preset = replace(PRESETS["balanced"], idle_share=1e-9)
    predictor = fit_predictor(training.cohort, Plan(training.audit(), None, None, None, preset, 0))
    test = label_log(log.cases(tested), None, closed="all").cohort
    moments = event_moments(test.log)
    forecast = predictor.forecast_log(test.log, moments)
    forecast |= predictor.time_left.columns({}, forecast)
    prefixes = Prefixes(test, moments, forecast, None)
    truth = {name: it.test_labels(prefixes).value for name, it in predictor.targets.items()}
    return forecast, truth, test.log


@resumable
def next_activity(name, fold):
    """Folds by case at random. A class is an activity with its transition, or the end."""
    log = read(name)
    pairs = log.events.with_columns(activity_pair(log.read_options.lifecycle).alias(ACTIVITY))
    folds = np.random.default_rng(0).permutation(log.case_count) % FOLDS
    forecast, truth, _ = forecast_and_truth(replace(log, events=pairs), folds == fold)
    return float(np.mean(forecast["next_activity/final"] == truth["next_activity"]))


@resumable
def remaining_time(name):
    """The last 20% of the cases by start, from the second event to the second last."""
    log = read(name)
    forecast, truth, test = forecast_and_truth(
        log, np.arange(log.case_count) >= 0.8 * log.case_count
    )
    inner = (forecast["events"] > 1) & (forecast["events"] < test.lengths[test.case_of_row])
    return float(np.abs(forecast["remaining_days"] - truth["remaining_days"][:, 0])[inner].mean())


def row(name):
    days = remaining_time(name)
    accuracy = float(np.mean([next_activity(name, fold) for fold in range(FOLDS)]))
    return name, accuracy, BEST[name][0], f"{days:.2f}", f"{BEST[name][1]:.2f}"


if __name__ == "__main__":
    print_table(
        ("Log", "Next activity", "Best published", "Days, MAE", "Best published"), map(row, BEST)
    )
