"""What the report says first: what needs attention, and how far to trust it."""

from dataclasses import dataclass
from typing import Literal

from casecast.evaluation.assessment import NOT_HONEST, TABLE, Assessment
from casecast.log.wording import counted
from casecast.report.case_list import CaseList

WEAK_AUC = 0.65
SLIGHT_GAIN = 0.1  # of a simple rule's error


@dataclass(frozen=True)
class Trust:
    tone: Literal["good", "doubt", "bad"]
    title: str
    text: str = ""


def is_honest(assessment: Assessment | None) -> bool:
    return assessment is None or not assessment.method.startswith(NOT_HONEST)


def headline(cases: CaseList) -> str:
    dormant = cases.dormant.height
    active = cases.table.height - dormant
    apart = f"{'is' if dormant == 1 else 'are'} dormant, and will probably never move again."
    if not dormant:
        return _on_active_cases(cases, active)
    if not active:
        return f"No case is under way. {dormant:,} {apart}"
    return f"{_on_active_cases(cases, active)} {dormant:,} more {apart}"


def _on_active_cases(cases: CaseList, total: int) -> str:
    alarms = cases.alarms
    if not total:
        return "No case is open."
    if not cases.has("probability"):
        return f"{counted(total, 'case')} {'is' if total == 1 else 'are'} open."
    need = "needs" if alarms == 1 else "need"
    if alarms:
        return f"{alarms:,} of {counted(total, 'open case')} {need} attention now."
    if cases.running.is_empty():
        return f"The outcome of every open case is already decided ({total:,})."
    return f"Of {counted(total, 'open case')}, none raises an alarm."


def judge_trust(assessment: Assessment | None) -> Trust:
    """The worst thing that can be said of the model comes first."""
    if assessment is None:
        return Trust(
            "doubt",
            "The model is untested",
            "There were too few finished cases to hold any back for a test.",
        )
    if not is_honest(assessment):
        return Trust(
            "bad",
            "Not an honest test",
            "The model was trained on every case that it is measured on here, so each figure of "
            "quality in this report flatters it. Evaluate it on later cases.",
        )
    quality, backtest = assessment.outcome, assessment.backtest
    if quality is None:
        return _of_remaining_time(assessment)
    text = backtest.verdict if backtest else ""
    if backtest and backtest.lead < 0:
        return Trust("bad", "A simple rule did better than the model", text)
    if quality.auc is None or quality.auc_interval is None:
        return Trust("doubt", "The test is inconclusive", text)
    if quality.auc_interval[0] <= 0.5:
        return Trust("bad", "The model has not been shown to beat chance", text)
    if backtest and backtest.lead_interval[0] <= 0:
        return Trust("doubt", "A simple rule may do as well", text)
    if quality.auc < WEAK_AUC:
        return Trust("doubt", "The ranking is only a weak guide", text)
    return Trust("good", "The ranking held up on cases that the model had not seen", text)


def _of_remaining_time(assessment: Assessment) -> Trust:
    entries = assessment.leaderboards.get("remaining_days", ())
    ours = next((it.metrics["mae"] for it in entries if it.used), None)
    simple = next((it.metrics["mae"] for it in entries if it.name == TABLE), None)
    if ours is None or simple is None:
        return Trust("doubt", "The test is inconclusive", "Too few of the test cases had ended.")
    if ours >= simple or any(it.used and it.name == TABLE for it in entries):
        return Trust("bad", "A simple rule did as well as the model, or better")
    if ours > simple * (1 - SLIGHT_GAIN):
        return Trust("doubt", "The forecasts are only a little better than a simple rule")
    return Trust("good", "The forecasts held up on cases that the model had not seen")
