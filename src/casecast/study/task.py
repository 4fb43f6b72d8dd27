"""What a task is, and its labelled cases."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from casecast.cohort.closing import fit_closing
from casecast.errors import InputError
from casecast.log.event_log import EventLog
from casecast.rules.judge import Judgement, judge
from casecast.rules.rule import SATISFIED, UNDECIDED, Rule, compile_rule


@dataclass(frozen=True)
class Task:
    """An outcome to predict. `log` is a file in the data folder, or a full path."""

    name: str
    log: str
    outcome: str
    keep: str | None = None  # the finished cases: a rule over the whole case, or "all"
    cut: bool = True  # whether to drop the deciding event and all after it
    cap: int = 40  # the longest prefix under `published`
    columns: tuple[str, ...] | None = None  # beside activity, resource and time; else all
    codes: tuple[str, ...] = ()  # columns whose numbers are names
    stand_ins: dict[str, str] = field(default_factory=dict)  # another column, where one is blank
    protocols: tuple[str, ...] = ("honest", "published", "paper")
    record: float | None = None  # the best published weighted AUC
    # Under `paper`:
    window: int = 1
    positive: Literal["true", "false", "majority"] = "true"
    appendix: str = "bpic2012"
    read_options: dict[str, str] = field(default_factory=dict)  # for `read_log`
    closed: str | None = None  # as in `train`: unlike `keep`, it drops events after a case's end


@dataclass(frozen=True, eq=False)
class Labelled:
    """The finished cases of a task's log."""

    task: Task
    log: EventLog
    rule: Rule

    @cached_property
    def judgement(self) -> Judgement:
        return judge(self.rule, self.log)

    @property
    def truth(self) -> np.ndarray:
        """For each case."""
        return self.judgement.final[self.log.last_rows] == SATISFIED

    @property
    def uncut(self) -> np.ndarray:
        """The events that the task's cut leaves."""
        return (self.judgement.verdict == UNDECIDED) | (not self.task.cut)

    def sizes(self) -> dict[str, int]:
        rows = self.truth[self.log.case_of_row][self.uncut]
        return {
            "cases": self.log.case_count,
            "true_cases": int(self.truth.sum()),
            "true_rows": int(rows.sum()),
            "false_rows": int((~rows).sum()),
        }


def label(task: Task, log: EventLog) -> Labelled:
    """The cases that `keep` selects. Without it or `closed`, those that seem to have ended."""
    rule = compile_rule(task.outcome, log)
    if task.closed or not task.keep:
        closing, closed = fit_closing(log, task.closed)
        if closing.endings and closing.endings.doubt:
            raise InputError(closing.endings.doubt)
        log = closing.trim(log.cases(closed))
    if task.keep and task.keep.strip().casefold() != "all":
        if not (kept := Labelled(task, log, compile_rule(task.keep, log)).truth).any():
            raise InputError(f"No case meets {task.keep}. Keep the cases that have finished.")
        log = log.cases(kept)
    return Labelled(task, log, rule)
