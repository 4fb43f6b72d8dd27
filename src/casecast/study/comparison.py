"""Methods set against each other under one protocol. Figures are averaged over repeats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casecast.evaluation.metrics import middle_95
from casecast.study.methods import FINAL
from casecast.study.protocols import PROTOCOLS
from casecast.study.runs import Run


@dataclass(frozen=True)
class Margin:
    """Of one method over another, on one task."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    protocol: str
    runs: Sequence[Run]

    @property
    def figure(self) -> str:
        return PROTOCOLS[self.protocol].figure

    @cached_property
    def methods(self) -> list[str]:
        """Casecast's, from the one with most tasks, which is the `reference`; then the others."""
        own = {run.key.method: run.is_casecast for run in self.runs}
        return sorted(own, key=lambda it: (not own[it], -len(self.tasks_of(it)), len(it), it))

    @property
    def reference(self) -> str:
        return self.methods[0]

    @cached_property
    def tasks(self) -> list[str]:
        return sorted({run.key.task for run in self.runs})

    @cached_property
    def records(self) -> dict[str, float]:
        known = (run for run in self.runs if self.protocol == "published")
        return {run.key.task: run.record for run in known if run.record is not None}

    def tasks_of(self, *methods: str) -> list[str]:
        """The tasks on which all of these have run."""
        return [task for task in self.tasks if all(self.repeats(task, it) for it in methods)]

    def repeats(self, task: str, method: str) -> list[Run]:
        return self._by_task_and_method.get((task, method), [])

    def value(self, task: str, method: str, metric: str, learner: str = FINAL) -> float | None:
        runs = (run for run in self.repeats(task, method) if learner in run.learners)
        return mean((run.learners[learner].figures | run.seconds)[metric] for run in runs)

    def mean(
        self, method: str, metric: str, tasks: Sequence[str] | None = None, learner: str = FINAL
    ) -> float | None:
        tasks = self.tasks if tasks is None else tasks
        return mean(self.value(task, method, metric, learner) for task in tasks)

    def against_reference(self, method: str) -> float | None:
        """The mean difference, over the tasks that both have."""
        margins = (self.margin(task, method, self.reference) for task in self.tasks)
        return mean(margin.value for margin in margins if margin)

    @cached_property
    def best_baseline(self) -> str | None:
        """The one that comes closest to the reference in the mean, or passes it furthest."""
        others = {run.key.method for run in self.runs if not run.is_casecast}
        gaps = {it: self.against_reference(it) for it in self.methods[1:] if it in others}
        known = {method: gap for method, gap in gaps.items() if gap is not None}
        return max(known, key=known.__getitem__, default=None)

    def margin(self, task: str, method: str, other: str) -> Margin | None:
        """With the 95% interval of the difference on the same resamples of the test cases."""
        theirs = {run.key.repeat: run.learners[FINAL] for run in self.repeats(task, other)}
        values, drawn = [], []
        for run in self.repeats(task, method):
            if run.key.repeat in theirs:
                pair = run.learners[FINAL], theirs[run.key.repeat]
                rows = [[it.figures[self.figure], *it.resampled[self.figure]] for it in pair]
                difference = np.subtract(*np.array(rows, float))
                values.append(difference[0])
                drawn.append(difference[1:])
        if not values or np.isnan(values).any():
            return None
        again = np.mean(drawn, axis=0)
        return Margin(float(np.mean(values)), *middle_95(again[~np.isnan(again)]))

    @cached_property
    def margins(self) -> dict[str, Margin]:
        """Of the reference over the best baseline."""
        found = {it: self.margin(it, self.reference, self.best_baseline or "") for it in self.tasks}
        return {task: margin for task, margin in found.items() if margin}

    def curves(self, task: str) -> list[list[tuple[int, float]]]:
        """For each method, pairs of a prefix length and its AUC."""
        return [self._by_length(task, method) for method in self.methods]

    def _by_length(self, task: str, method: str) -> list[tuple[int, float]]:
        aucs: dict[int, list[float]] = {}
        for run in self.repeats(task, method):
            for length, _, auc in run.learners[FINAL].by_length:
                if auc is not None:
                    aucs.setdefault(length, []).append(auc)
        return [(length, float(np.mean(aucs[length]))) for length in sorted(aucs)]

    @cached_property
    def _by_task_and_method(self) -> dict[tuple[str, str], list[Run]]:
        grouped: dict[tuple[str, str], list[Run]] = {}
        for run in self.runs:
            grouped.setdefault((run.key.task, run.key.method), []).append(run)
        return grouped


def compare(runs: Sequence[Run]) -> dict[str, Comparison]:
    """For each protocol that has been run."""
    own = {name: [run for run in runs if run.key.protocol == name] for name in PROTOCOLS}
    return {name: Comparison(name, its) for name, its in own.items() if its}


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None
