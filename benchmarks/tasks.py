"""The outcome tasks that the benchmarks share. The logs are under `CASECAST_DATA`/logs."""

import json
import os
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path

import numpy as np

import casecast
from casecast.cohort.labelling import label_log
from casecast.cohort.split import split_by_time
from casecast.model.fit import Plan
from casecast.model.presets import PRESETS

RESULTS = Path(".benchmarks")
OLDER_PYTHON = RESULTS / "older" / "bin" / "python"  # with the peers that need it
PERMIT = 'G("01_HOOFD_020" -> F("08_AWB45_020_1"))'


@dataclass(frozen=True)
class Task:
    log: str
    outcome: str
    closed: str | None = "all"
    cost: str | None = None

    def prepare(self, share=1.0, preset="balanced", seed=0):
        """The cohort of the earliest `share` of the cases, and the plan to fit it."""
        log = read(self.log)
        study = label_log(log, self.outcome, closed=self.closed, cost=self.cost)
        cohort = study.cohort.cases(np.arange(log.case_count) < share * log.case_count)
        plan = Plan(
            study.audit(), study.rule, study.closing.rule, study.cost, PRESETS[preset], seed
        )
        return cohort, plan

    def split(self, **options):
        """The earlier and later cases as `train` splits them, and the plan."""
        cohort, plan = self.prepare(**options)
        split = split_by_time(cohort, with_outcome=True)
        return split.earlier, split.later, plan


TASKS = {
    "BPIC 2011, tumour marker": Task(
        "bpic2011.xes.gz", 'F("ca-19.9 tumormarker") | F("ca-125 mbv meia")'
    ),
    "BPIC 2012, cancelled": Task("bpic2012.xes.gz", 'F("A_CANCELLED")', None),
    "BPIC 2012, activated": Task("bpic2012.xes.gz", 'F("A_ACTIVATED")', None),
    "BPIC 2013, push to front": Task(
        "bpic2013_incidents.xes.gz", 'F(`org:group` like "*2nd*" | `org:group` like "*3rd*")'
    ),
    "BPIC 2013, wait for user": Task(
        "bpic2013_incidents.xes.gz", 'F(`lifecycle:transition` == "Wait - User")'
    ),
    "BPIC 2015-1, missing data": Task("bpic2015_1.xes.gz", PERMIT, 'caseStatus == "G"'),
    "BPIC 2015-3, missing data": Task("bpic2015_3.xes.gz", PERMIT, 'caseStatus == "G"'),
    "Helpdesk, wait": Task("helpdesk.xes.gz", 'F("Wait")', None),
    "Sepsis, intensive care": Task("sepsis.xes.gz", 'F("Admission IC")'),
    "Sepsis, return": Task("sepsis.xes.gz", 'F("Return ER")'),
    "Production, rejects": Task("labelled/Production.csv.gz", 'label == "deviant"'),
    "Fines, collection": Task(
        "road_traffic_fines.xes.gz", 'F("Send for Credit Collection")', cost="expense"
    ),
    "Billing, reopened": Task("hospital_billing.parquet", 'F("REOPEN")'),
}


def path_of(log):
    return Path(os.environ["CASECAST_DATA"]).resolve() / "logs" / log


@cache
def read(log):
    return casecast.read_log(path_of(log))


def resumable(measure):
    """Keep each call's result under `.benchmarks`. Delete that folder to measure again."""

    @wraps(measure)
    def remembered(*arguments):
        path = RESULTS / f"{measure.__name__} {' '.join(map(str, arguments))}.json"
        if not path.exists():
            RESULTS.mkdir(exist_ok=True)
            path.write_text(json.dumps(measure(*arguments)))
        return json.loads(path.read_text())

    return remembered


def print_table(header, rows):
    """As Markdown, a row as soon as it is there."""
    print("| " + " | ".join(header) + " |\n|" + " --- |" * len(header), flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
