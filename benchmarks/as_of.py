"""The daily list of BPIC 2012 for `duration > 21d`: scored as of now, or at the last event."""

from dataclasses import replace

from benchmarks.tasks import Task, print_table, resumable
from casecast.cohort.maturity import case_weights
from casecast.cohort.moments import morning_moments
from casecast.evaluation.metrics import auc
from casecast.log.walk import Moments
from casecast.model.fit import fit_predictor
from casecast.rules.rule import UNDECIDED


@resumable
def daily_list():
    earlier, later, plan = Task("bpic2012.xes.gz", "duration > 21d", None).split()
    later = later.cases(case_weights(later, later.decided_at) > 0)
    log, mornings = later.log, morning_moments(later, 10**9)
    at_event = Moments(mornings.row, log.times[mornings.row])
    model = fit_predictor(earlier, plan)
    of_events = fit_predictor(earlier, replace(plan, preset=replace(plan.preset, idle_share=1e-9)))

    now = model.forecast_log(log, mornings)
    case, running = log.case_of_row[mornings.row], now["verdict"] == UNDECIDED
    scores = {
        "As of the morning": now["outcome/final"],
        "At the last event": model.forecast_log(log, at_event)["outcome/final"],
        "At the last event, trained on events alone": of_events.forecast_log(log, at_event)[
            "outcome/final"
        ],
        "Oldest first": mornings.time - later.began[case],
    }
    return {name: auc(later.outcome[case][running], it[running]) for name, it in scores.items()}


if __name__ == "__main__":
    print_table(("Scored", "AUC"), daily_list().items())
