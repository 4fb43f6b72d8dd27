"""Names and sentences that the report and the terminal share."""

import re
from typing import Any, NamedTuple

from casecast.log.wording import counted, span
lazy from casecast.evaluation.alarms import AlarmQuality
lazy from casecast.evaluation.assessment import Entry, LengthScore, OutcomeQuality
lazy from casecast.targets.registry import TARGETS

FEWEST_PREFIXES = 30  # below this, an AUC or a share is mostly chance
METRICS = {  # the headings that differ from a metric's name
    "auc": "AUC",
    "aucpr": "AUCPR",
    "f1": "F1",
    "f2": "F2",
    "mcc": "MCC",
    "brier": "Brier",
    "mae": "mean error",
    "coverage": "80% range covers",
    "width": "its width",
}
UNITS = {"h": "hour", "d": "day", "w": "week"}
A_DAY = {"days": 1, "hours": 24, "minutes": 1440, "seconds": 86_400}


class OutcomeWords(NamedTuple):
    """What a case does if its outcome is true."""

    question: str  # Which open cases will ...?
    will: str
    did: str


def outcome_in_words(rule: str | None) -> OutcomeWords:
    """`rule` is None for a model that learned from a table of labels."""
    if rule is None:
        return OutcomeWords("get the label true", "get the label true", "got the label true")
    text = rule.strip()
    if found := re.fullmatch(r'(?:F|eventually)\s*\(?\s*"([^"\\]+)"\s*\)?', text):
        return OutcomeWords(*(f"{verb} “{found[1]}”" for verb in ("reach", "reach", "reached")))
    if found := re.fullmatch(r"duration\s*>\s*([\d.]+)([hdw])(\s+working)?", text):
        unit = f"{'working ' if found[3] else ''}{UNITS[found[2]]}{'' if found[1] == '1' else 's'}"
        return OutcomeWords(f"take longer than {found[1]} {unit}", "run late", "ran late")
    if re.match(r"(duration|end)\s*>", text) and not re.search(r"[&|]|->| (and|or|implies) ", text):
        return OutcomeWords("run late", "run late", "ran late")
    return OutcomeWords("meet the rule", "meet the rule", "met the rule")


def percent(share: float | None) -> str:
    """Rounding never makes a certainty."""
    if share is None:
        return "-"
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def amount(value: float | None) -> str:
    if value is None:
        return "-"
    if abs(value) >= 1e15:
        return f"{value:.3g}"
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 1 else 2}f}"


def time_unit(days: float) -> tuple[str, int]:
    """The largest unit of which the time is at least one, and how many of it make a day."""
    return next((it for it in A_DAY.items() if days * it[1] >= 1), ("seconds", A_DAY["seconds"]))


def forecast(row: dict[str, Any], name: str) -> tuple[str, str]:
    """A forecast in a row of the list, and its range if it has one, in words."""
    value, low, high = (row.get(name + end) for end in ("", "_low", "_high"))
    if isinstance(value, bool):
        return "yes" if value else "no", ""
    if not isinstance(value, float):
        return "-" if value is None else str(value), ""
    if name.endswith("_within"):
        return percent(value), ""
    if low is None or high is None:
        return amount(value), ""
    if name == "remaining_days":
        unit, a_day = time_unit(high)
        return span(value), f"{low * a_day:,.1f} to {high * a_day:,.1f} {unit}"
    return amount(value), f"{amount(low)} to {amount(high)}"


def leaderboard(target: str, entries: tuple[Entry, ...]) -> tuple[str, list[str], list[list[str]]]:
    """The title, the headings, and each entry's figures."""
    title, scale = next(kind.title for kind in TARGETS if kind.name == target), 1
    if target == "remaining_days":
        unit, scale = time_unit(max(entry.metrics["mae"] or 0 for entry in entries))
        title = f"Remaining {unit}"
    names = list(dict.fromkeys(name for entry in entries for name in entry.metrics))
    rows = [
        [
            *(_figure(name, entry.metrics.get(name), scale) for name in names),
            "" if entry.seconds is None else f"{entry.seconds:,.1f}",
        ]
        for entry in entries
    ]
    return title, [*(METRICS.get(name, name.replace("_", " ")) for name in names), "seconds"], rows


def sound_lengths(quality: OutcomeQuality) -> list[LengthScore]:
    return [
        at for at in quality.auc_by_length if at.auc is not None and at.prefixes >= FEWEST_PREFIXES
    ]


def alarm_sentences(tested: AlarmQuality, threshold: float | None, did: str) -> list[str]:
    """`threshold` is the one that the model uses, and `did` names the outcome."""
    aim = tested.aim.replace("MCC over cases", "balance of missed cases and false alarms (MCC)")
    if threshold is None or threshold >= 1:
        sentences = [f"The model raises no alarms, since it aims for {aim}."]
    else:
        sentences = [f"An alarm is raised from a chance of {threshold:.0%}, chosen for {aim}."]
    trial = f"On {counted(tested.cases, 'test case')} it"
    if tested.threshold != threshold:
        trial = (
            f"For a fair test, a threshold of {tested.threshold:.0%} was chosen on the earlier "
            f"half of the test cases. On the other {tested.cases:,} it"
        )
    results = f"{trial} raised {counted(tested.alarms, 'alarm')}"
    if tested.precision is not None:
        results += f", {amount(tested.alarms_a_day)} a day: {percent(tested.precision)} were right"
        if tested.recall is not None:
            results += f", and they caught {percent(tested.recall)} of the cases that {did}"
    sentences.append(results + ".")
    if tested.saving_a_case is not None:
        sentences.append(
            f"If acting works as well as assumed, that saves {amount(tested.saving_a_case)} a case."
        )
    return sentences


def _figure(metric: str, value: float | None, scale: int) -> str:
    if value is None:
        return ""
    if metric == "coverage":
        return percent(value)
    return f"{value * scale:,.2f}" if metric in ("mae", "width") else f"{value:.3f}"
