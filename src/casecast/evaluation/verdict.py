"""What a test on past export days comes to, in three plain lines."""

from casecast.evaluation.assessment import TABLE, Assessment, Entry, ListQuality
from casecast.log.wording import span

RANKINGS = ((0.85, "very good"), (0.75, "good"), (0.65, "fair"), (0.55, "weak"), (0, "no use"))
FEWEST_CASES = 30  # on the lists, to say anything
CHANCE_GAP, RANGE_GAP = 0.05, 0.07  # within which they count as right
RARE_GAP = 5  # cases, from which a rare outcome's chances are wrong if they are off by double
SETTLED = 0.5  # of the listed cases, for their chances or dates to be judged


def verdict(assessment: Assessment | None) -> tuple[str, str, str]:
    """The ranking, the dates, and whether chances and ranges can be taken at face value."""
    if not assessment or not assessment.lists or assessment.lists.cases < FEWEST_CASES:
        unknown = "not tested, since too few cases were open on past days."
        if assessment and not assessment.lists:
            unknown = "not tested on past export days. Train the model again for that."
        return f"Ranking: {unknown}", f"Dates: {unknown}", f"Chances and ranges: {unknown}"
    outcome, time = (assessment.leaderboards.get(it, ()) for it in ("outcome", "remaining_days"))
    return (
        f"Ranking: {_ranking(outcome, assessment.lists)}",
        f"Dates: {_dates(time, assessment.lists)}",
        f"Chances and ranges: {_face_value(time, assessment.lists)}",
    )


def _used(entries: tuple[Entry, ...], metric: str) -> float | None:
    return next((it.metrics.get(metric) for it in entries if it.used), None)


def _ranking(entries: tuple[Entry, ...], lists: ListQuality) -> str:
    if lists.running is None:
        return "by the time left, since there is no outcome to rank by."
    if lists.running < FEWEST_CASES:
        return "not tested, since too few cases on past lists were still undecided."
    if (auc := _used(entries, "auc")) is None:
        return "not tested, since the decided cases on past lists all went the same way."
    grade = next(word for least, word in RANKINGS if round(auc, 2) >= least)
    return (
        f"{grade}. Of two open cases that went different ways, the right one stood higher "
        f"{auc:.0%} of the time; a coin gets 50%."
    )


def _dates(entries: tuple[Entry, ...], lists: ListQuality) -> str:
    if (error := _used(entries, "mae")) is None:
        return "not tested, since no case on the past lists has ended."
    table = next(it for it in entries if it.name == TABLE)
    off = f"off by about {span(error)} on average"
    if table.used:
        off += ". They come from a table by last activity, which the model did not beat."
    else:
        off += f", against {span(table.metrics['mae'] or 0)} for a table by last activity."
    if lists.ended < SETTLED:
        off += f" The real error may be far larger: only {lists.ended:.0%} of the cases have ended."
    return off


def _face_value(time: tuple[Entry, ...], lists: ListQuality) -> str:
    findings, faults, untested = [], [], []
    if lists.running is not None:
        expected, actual = lists.expected or 0, lists.actual or 0
        if lists.running < FEWEST_CASES or (lists.decided or 0) < SETTLED:
            untested.append("chances")
        else:
            findings.append(f"chances averaged {expected:.0%} for a real {actual:.0%}")
            gap = abs(expected - actual)
            is_double = gap > min(expected, actual) and gap * lists.running >= RARE_GAP
            if is_double or _gap_shown(expected, actual) > CHANCE_GAP:
                faults.append(f"the chances ran {'high' if expected > actual else 'low'}")
    if (held := _used(time, "coverage")) is None:
        untested.append("ranges")
    else:
        findings.append(f"the 80% ranges held {held:.0%} of the cases")
        if _gap_shown(held, 0.8) > RANGE_GAP:
            faults.append(f"the ranges were too {'wide' if held > 0.8 else 'narrow'}")
    if untested:
        faults.append(f"it is too early to judge the {' or the '.join(untested)}")
    advice = f"take care: {', and '.join(faults)}." if faults else "take them at face value."
    return advice + (f" On past lists, {', and '.join(findings)}." if findings else "")


def _gap_shown(one: float, other: float) -> float:
    """Between the two as they are printed, so that the same figures get the same words."""
    return abs(round(100 * one) - round(100 * other)) / 100
