"""The protocols: which prefixes a method learns from, and on which it is tested."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from casecast.cohort.audit import Finding, audit
from casecast.cohort.cohort import Cohort
from casecast.cohort.labelling import label_log
from casecast.cohort.split import require_enough, split_by_time
from casecast.errors import InputError, near_matches, one_of
from casecast.log.event_log import EventLog
from casecast.rules.judge import judge
from casecast.rules.rule import SATISFIED, VIOLATED, Rule
from casecast.study.task import Labelled, Task
from casecast.targets.outcome import outcome_rows

TRAINING_SHARE = 0.8
TAUGHT = "@taught"  # marks the events whose prefixes may be learned from
OPEN_CASES = "@open cases"  # at each event, for the field's baseline


@dataclass(frozen=True, eq=False)
class Trial:
    """All that a method may see, and the `truth` of the tested rows, which it may not."""

    task: Task
    training: Cohort
    findings: dict[str, Finding]
    rule: Rule | None  # if it reads nothing that the protocol hides
    test: EventLog
    tested: np.ndarray  # for each event of `test`
    truth: np.ndarray
    seed: int
    taught: str | None = None  # `TAUGHT`, if the training cases hold tested rows

    @cached_property
    def lengths(self) -> np.ndarray:
        return _positions(self.test)[self.tested]


def honest(labelled: Labelled, seed: int) -> Trial:
    """The latest cases, from the events and labels that were known when they began."""
    labelling = label_log(_with_open_cases(labelled.log), labelled.task.outcome, closed="all")
    require_enough(labelling.cohort, with_outcome=True)
    if not (split := split_by_time(labelling.cohort, with_outcome=True)):
        raise InputError("There are too few cases to hold any out.")
    # `train` may keep the later events of earlier cases. This protocol never does.
    training = split.earlier.as_known_at(int(split.earlier.began.max()))
    require_enough(training, with_outcome=True)

    def undecided(cohort: Cohort) -> np.ndarray:
        verdict = judge(labelled.rule, cohort.log).verdict
        return outcome_rows(cohort, {"verdict": verdict, "closes": np.zeros(len(verdict), bool)})

    findings = replace(labelling, cohort=training).audit()
    training = replace(training, log=_with(training.log, TAUGHT, undecided(training)))
    test, tested = split.later.log, undecided(split.later)
    truth = split.later.outcome[test.case_of_row[tested]] == SATISFIED
    return Trial(labelled.task, training, findings, labelling.rule, test, tested, truth, seed)


def published(labelled: Labelled, seed: int) -> Trial:
    """Teinemaa et al.: the labels of all earlier cases are known, even of those still running."""
    log, rule = _with_given_columns(labelled), labelled.rule
    rows = labelled.uncut & (_positions(log) <= labelled.task.cap)
    left = np.unique(log.case_of_row[rows])
    first_tested = left[int(TRAINING_SHARE * len(left))]
    is_test = log.case_of_row >= first_tested
    earlier = rows & ~is_test & (log.times < log.times[log.first_rows[first_tested]])
    training = _told(log, earlier, earlier, labelled.truth)
    hidden = rule.label_columns or not set(rule.columns) <= set(log.read_options.attributes)
    tested = rows & is_test
    return Trial(
        labelled.task,
        training,
        _unaudited(training),
        None if hidden else rule,
        log.filter(tested),
        np.ones(tested.sum(), bool),
        labelled.truth[log.case_of_row[tested]],
        seed,
    )


def paper(labelled: Labelled, seed: int, by_case: bool = False) -> Trial:
    """Tama and Comuzzi: a random fifth of the prefixes, from cases that are trained on too."""
    log, truth, kept = _with_given_columns(labelled), labelled.truth, labelled.uncut
    rows = kept & np.roll(kept, -1)  # to the second-last event
    rows[log.last_rows] = False
    side = labelled.task.positive
    if side == "false" or (side == "majority" and truth[log.case_of_row[rows]].mean() < 0.5):
        truth = ~truth
    unit = np.unique(
        (log.case_of_row if by_case else np.arange(len(log)))[rows], return_inverse=True
    )[1]
    count = unit.max(initial=-1) + 1
    tested = np.zeros(len(log), bool)
    tested[rows] = (np.random.default_rng(seed).permutation(count) >= TRAINING_SHARE * count)[unit]
    training = _told(log, rows & ~tested if by_case else rows, ~tested, truth)
    test, answers = log.filter(rows), truth[log.case_of_row[tested]]
    findings = _unaudited(training)
    return Trial(labelled.task, training, findings, None, test, tested[rows], answers, seed, TAUGHT)


@dataclass(frozen=True)
class Protocol:
    split: Callable[[Labelled, int], Trial]
    tasks_of: str  # the name under which tasks list it
    repeats: int
    figure: str  # the one that methods are compared by
    summary: str


PROTOCOLS = {
    "honest": Protocol(
        honest,
        "honest",
        1,
        "auc",
        "The latest cases, from the events and labels known when they began; "
        "undecided prefixes only, and columns audited for leaks.",
    ),
    "published": Protocol(
        published,
        "published",
        1,
        "weighted_auc",
        "Teinemaa et al. (2019): the last fifth of the cases, with prefixes up to a cap; "
        "the AUC of each length is weighted by its test cases.",
    ),
    "paper": Protocol(
        paper,
        "paper",
        5,
        "auc",
        "Tama and Comuzzi (2022): a random fifth of the prefix rows. "
        "The test cases are trained on too, so these scores do not hold for new cases.",
    ),
    "paper-by-case": Protocol(
        partial(paper, by_case=True),
        "paper",
        5,
        "auc",
        "As the paper, but with a random fifth of whole cases held out.",
    ),
}


def find_protocol(name: str) -> Protocol:
    return PROTOCOLS[one_of(PROTOCOLS, "protocol", name)]


def _positions(log: EventLog) -> np.ndarray:
    return np.arange(len(log)) - log.first_rows[log.case_of_row] + 1


def _with(log: EventLog, name: str, values: np.ndarray) -> EventLog:
    """With a column that is no attribute, and so no feature."""
    return replace(log, events=log.events.with_columns(pl.Series(name, values)))


def _with_open_cases(log: EventLog) -> EventLog:
    begun = np.searchsorted(np.sort(log.times[log.first_rows]), log.times, "right")
    ended = np.searchsorted(np.sort(log.times[log.last_rows]), log.times, "left")
    return _with(log, OPEN_CASES, (begun - ended).astype(float))


def _with_given_columns(labelled: Labelled) -> EventLog:
    log, task = _with_open_cases(labelled.log), labelled.task
    known = log.read_options.attributes
    for name in (*(task.columns or ()), *task.codes, *task.stand_ins, *task.stand_ins.values()):
        if name not in known:
            raise InputError(f'{task.log} has no column "{name}". {near_matches(name, known)}')
    given = {*(known if task.columns is None else task.columns)} - {*labelled.rule.label_columns}
    given |= {log.read_options.lifecycle or "", log.read_options.resource or ""}
    kinds = {name: "text" if name in task.codes else known[name] for name in known if name in given}
    events = log.events.with_columns(
        log.events[name].fill_null(log.events[other]) for name, other in task.stand_ins.items()
    ).cast(dict.fromkeys(task.codes, pl.String))
    return replace(log, events=events, read_options=replace(log.read_options, attributes=kinds))


def _told(log: EventLog, rows: np.ndarray, taught: np.ndarray, truth: np.ndarray) -> Cohort:
    """The cohort of these rows, in which each case's outcome is known from its start."""
    if not rows.any():
        raise InputError("No prefix is left to learn from.")
    cases = np.unique(log.case_of_row[rows])
    seen = _with(log, TAUGHT, taught).filter(rows)
    cohort = Cohort(
        seen,
        end=int(seen.times.max()),
        closed=rows[log.last_rows[cases]],
        listed_until=seen.times[seen.last_rows],
        outcome=np.where(truth[cases], SATISFIED, VIOLATED).astype(np.int8),
        decided_at=seen.times[seen.first_rows],
        began_undecided=np.ones(len(cases), bool),
        dormant=np.zeros(len(cases), bool),
        window_start=None,  # The protocol says which prefixes are learned from.
    )
    require_enough(cohort, with_outcome=True)
    return cohort


def _unaudited(cohort: Cohort) -> dict[str, Finding]:
    return audit(cohort.log, closed=cohort.closed, use=cohort.log.read_options.attributes)
