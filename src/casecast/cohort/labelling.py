"""From the user's question and options to a labelled cohort."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from casecast.cohort.audit import Finding, audit
from casecast.cohort.closing import Closing, closed_as_told, fit_closing
from casecast.cohort.cohort import Cohort, label_cases
from casecast.cohort.label_table import verdicts_from_table
from casecast.cohort.suggestions import offer_ends
from casecast.errors import InputError
from casecast.log.event_log import EventLog
from casecast.log.read_options import ReadOptions
from casecast.rules.cost import Cost, fit_cost
from casecast.rules.judge import judge
from casecast.rules.rule import SATISFIED, UNDECIDED, Rule, compile_rule

Outcome = str | Mapping[Any, Any] | pl.DataFrame | Any
"""A rule, or a table of labels by case."""


@dataclass(frozen=True)
class Labelling:
    """A log's labelled cases, and the rules that labelled them."""

    cohort: Cohort
    closing: Closing
    rule: Rule | None
    cost: Cost | None
    advice: str = ""  # sentences to append, where `--closed` seems to cut off the outcome

    def audit(self, use: Collection[str] = (), ignore: Collection[str] = ()) -> dict[str, Finding]:
        """Which columns may be features, given what the rules and the cost read."""
        labels = {
            name for rule in (self.rule, self.closing.rule) if rule for name in rule.label_columns
        }
        trusted = set(self.rule.deadline_columns if self.rule else ())
        if self.cost:
            (trusted if self.cost.per_event else labels).add(self.cost.column)
        return audit(
            self.cohort.log,
            closed=self.cohort.closed,
            outcome=self.cohort.outcome,
            labels=labels,
            trusted=trusted,
            use=use,
            ignore=ignore,
        )

    def labels(self) -> pl.DataFrame:
        """Each case's outcome and when it was decided; both are null while it is unknown."""
        cohort = self.cohort
        known = cohort.outcome != UNDECIDED
        decided_at = cohort.log.read_options.show_times(
            np.where(known, cohort.decided_at, cohort.end)
        )
        return pl.DataFrame({"case": cohort.log.case_ids}).with_columns(
            outcome=pl.when(pl.Series(known)).then(pl.Series(cohort.outcome == SATISFIED)),
            decided_at=pl.when(pl.Series(known)).then(decided_at),
        )


def label_log(
    log: EventLog,
    outcome: Outcome | None,
    *,
    closed: str | None = None,
    cost: str | None = None,
    working_hours: str | None = None,
    holidays: Sequence[str] = (),
    pause: str | None = None,
    despite_doubt: bool = False,
) -> Labelling:
    """Label the log. Doubt about which cases are closed is an error, unless `despite_doubt`."""
    costing = fit_cost(log, cost)
    rule, verdicts = None, None
    if isinstance(outcome, str):
        rule = compile_rule(
            outcome, log, cost=costing, working_hours=working_hours, holidays=holidays, pause=pause
        )
    elif working_hours or holidays or pause:
        raise InputError(
            "Working hours, holidays and pauses only count towards a deadline. "
            "Give an outcome such as 'duration > 16h working', or leave them out."
        )
    elif outcome is not None:
        verdicts = verdicts_from_table(outcome, log)

    if verdicts is not None and closed is None:
        is_closed = verdicts != UNDECIDED
        closing = closed_as_told(log, is_closed, "A case that has a label counts as closed.")
    else:
        closing, is_closed = fit_closing(log, closed, costing)
    if closing.endings and closing.endings.doubt and not despite_doubt:
        raise InputError(closing.endings.doubt)
    cohort = label_cases(log, closing, is_closed, rule or verdicts)
    advice = _outcome_after_closing(log, cohort, rule) if rule else ""
    closing = replace(closing, explanation=closing.explanation + advice)
    return Labelling(cohort, closing, rule, costing, advice)


def _outcome_after_closing(log: EventLog, cohort: Cohort, rule: Rule) -> str:
    """Advice, if most cases for which the outcome is true owe that to events that do not count."""
    if len(cohort.log) == len(log):
        return ""
    is_true = cohort.outcome == SATISFIED
    only_later = cohort.closed & ~is_true & (judge(rule, log).final[log.last_rows] == SATISFIED)
    if only_later.sum() <= is_true.sum():
        return ""
    closing_rows = (log.first_rows + cohort.log.lengths - 1)[cohort.closed]
    return (
        f" For {only_later.sum():,} cases the outcome is true only after --closed holds, against "
        f"{is_true.sum():,} before. If cases reopen, and their later events should count, give "
        f"{offer_ends(log, closing_rows)}."
    )


def describe_columns(
    options: ReadOptions, findings: Mapping[str, Finding]
) -> dict[str, dict[str, Any]]:
    """Each source column's role, whether it is used, and why."""
    described = {}
    roles = options.roles()
    for name in roles | options.attributes:
        role = roles.get(name, "attribute")
        finding = findings.get(name)
        reason = finding.reason if finding else f"It gives each event's {role.replace('_', ' ')}."
        described[name] = {
            "role": role,
            "used": finding.used if finding else True,
            "reason": reason,
        }
    return described
