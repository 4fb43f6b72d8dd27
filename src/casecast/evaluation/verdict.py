"""What a test on past export days comes to, in three plain lines."""

from casecast.evaluation.assessment import TABLE, Assessment, Entry
from casecast.log.wording import span

RANKINGS = ((0.85, "very good"), (0.75, "good"), (0.65, "fair"), (0.55, "weak"), (0, "no use"))
FEWEST_CASES = 30  # on the lists, to say anything
CHANCE_GAP, RANGE_GAP = 0.05, 0.07  # within which they count as right
DECIDED = 0.5  # of the listed cases, for their chances to be judged


def verdict(assessment: Assessment | None) -> tuple[str, str, str]:
    """The ranking, the dates, and whether chances and ranges can be taken at face value."""
    if not assessment or not assessment.lists or assessment.lists.cases < FEWEST_CASES:
        unknown = "not tested, since too few cases were open on past days."
        if assessment and not assessment.lists:
            unknown = "not tested on past export days. Train the model again for that."
        return f"Ranking: {unknown}", f"Dates: {unknown}", f"Chances and ranges: {unknown}"
    outcome, time = (assessment.leaderboards.get(it, ()) for it in ("outcome", "remaining_days"))
    return (
        f"Ranking: {_ranking(outcome, assessment.lists.expected is not None)}",
        f"Dates: {_dates(time)}",
        f"Chances and ranges: {_face_value(assessment, time)}",
    )


def _used(entries: tuple[Entry, ...], metric: str) -> float | None:
    return next((it.metrics.get(metric) for it in entries if it.used), None)


def _ranking(entries: tuple[Entry, ...], has_outcome: bool) -> str:
    if not (entries or has_outcome):
        return "by the time left, since there is no outcome to rank by."
    if (auc := _used(entries, "auc")) is None:
        return "not tested, since the decided cases on past lists all went the same way."
    grade = next(word for least, word in RANKINGS if auc >= least)
    return (
        f"{grade}. Of two open cases that went different ways, the right one stood higher "
        f"{auc:.0%} of the time; a coin gets 50%."
    )


def _dates(entries: tuple[Entry, ...]) -> str:
    if (error := _used(entries, "mae")) is None:
        return "not tested, since no case on the past lists has ended."
    table = next(it for it in entries if it.name == TABLE)
    off = f"off by about {span(error)} on average"
    if table.used:
        return f"{off}. They come from a table by last activity, which the model did not beat."
    return f"{off}, against {span(table.metrics['mae'] or 0)} for a table by last activity."


def _face_value(assessment: Assessment, time: tuple[Entry, ...]) -> str:
    assert assessment.lists
    lists, findings, faults = assessment.lists, [], []
    if lists.expected is not None and lists.actual is not None:
        if (lists.decided or 0) < DECIDED:
            faults.append("it is too early to judge the chances")
        else:
            findings.append(f"chances averaged {lists.expected:.0%} for a real {lists.actual:.0%}")
            if abs(gap := lists.expected - lists.actual) > CHANCE_GAP:
                faults.append(f"the chances ran {'high' if gap > 0 else 'low'}")
    if (held := _used(time, "coverage")) is None:
        faults.append("it is too early to judge the ranges")
    else:
        findings.append(f"the 80% ranges held {held:.0%} of the cases")
        if abs(held - 0.8) > RANGE_GAP:
            faults.append(f"the ranges were too {'wide' if held > 0.8 else 'narrow'}")
    advice = f"take care: {', and '.join(faults)}." if faults else "take them at face value."
    return advice + (f" On past lists, {', and '.join(findings)}." if findings else "")
