"""The study's `published` protocol on logs that are not among its tasks."""

import os

from benchmarks.tasks import RESULTS, print_table
from casecast.benchmark import Task, run_study

INCIDENTS, OFFERS = "bpic2013_incidents.xes.gz", "bpic2017_sample.csv.gz"
TASKS = (
    Task("Helpdesk, wait", "helpdesk.xes.gz", 'F("Wait")'),
    Task("Helpdesk, over 40 days", "helpdesk.xes.gz", "duration > 40d"),
    Task(
        "BPIC 2013, wait for user", INCIDENTS, 'F(`lifecycle:transition` == "Wait - User")', "all"
    ),
    Task("BPIC 2013, ping-pong", INCIDENTS, "returns(`org:group`)", "all"),
    Task("BPIC 2017 sample, accepted", OFFERS, 'F("A_Pending")', "all", columns=()),
    Task("BPIC 2017 sample, second offer", OFFERS, 'count("O_Created") >= 2', "all", columns=()),
)

if __name__ == "__main__":
    places = {"data": os.environ["CASECAST_DATA"], "output": RESULTS / "outside"}
    study = run_study(TASKS, protocol="published", publisher=None, **places)
    assert not study.not_run, study.not_run
    it = study.comparison
    rows = [[task, *(it.value(task, one, it.figure) for one in it.methods)] for task in it.tasks]
    means = ["Mean", *(it.mean(one, it.figure, it.tasks) for one in it.methods)]
    print_table(("Weighted AUC", *it.methods), [*rows, means])
