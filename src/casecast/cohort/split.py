"""Whether there are enough cases to learn from, and holding out the latest of them."""

from dataclasses import dataclass

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.cohort.maturity import case_weights, old_enough, start_of_latest
from casecast.errors import InputError
from casecast.rules.rule import SATISFIED, VIOLATED

FEWEST_CASES = 20
FEWEST_A_CLASS = 5
HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    earlier: Cohort  # to learn from
    later: Cohort  # to test on
    method: str  # how they were divided, as a sentence
    listed: Cohort  # the cases of the export days to test on,
    since: int  # which begin at this time


def shortage(cohort: Cohort, with_outcome: bool) -> str | None:
    """Why there is too little to learn from, with the counts."""
    if not with_outcome:
        finished = np.count_nonzero(case_weights(cohort, cohort.closed_at))
        if finished >= FEWEST_CASES:
            return None
        return (
            f"Only {finished} of {cohort.log.case_count:,} cases are closed and old enough to "
            f"learn from; {FEWEST_CASES} are needed. Export a longer period, or check --closed."
        )
    true, false = (int(np.sum(cohort.outcome == verdict)) for verdict in (SATISFIED, VIOLATED))
    counts = (
        f"The outcome is true for {true:,} cases, false for {false:,} and not yet known for "
        f"{cohort.log.case_count - true - false:,}."
    )
    needed = f"{FEWEST_CASES} cases are needed, and {FEWEST_A_CLASS} of each kind."
    if not _enough(true, false):
        return f"{counts} {needed} Check the rule and --closed, or export a longer period."
    usable = case_weights(cohort, cohort.decided_at) > 0
    if cohort.window_start is not None:
        usable = cohort.decided_at > cohort.window_start
    usable &= cohort.began_undecided
    true, false = (int(np.sum(cohort.outcome[usable] == kind)) for kind in (SATISFIED, VIOLATED))
    if _enough(true, false):
        return None
    return (
        f"{counts} Only {true:,} true and {false:,} false ones are old enough to learn from and "
        f"were still undecided after their first event; {needed} If the rule reads a column that "
        "holds the final value on every row, test that column outside F(...), as a label."
    )


def require_enough(cohort: Cohort, with_outcome: bool, advice: str = "") -> None:
    if problem := shortage(cohort, with_outcome):
        raise InputError(problem + advice)


def split_by_time(cohort: Cohort, with_outcome: bool) -> Split | None:
    """Hold out the latest cases that are old enough to judge, and stop the clock where they begin.

    Where most earlier cases had not ended by then, as when cases last about as long as the log,
    a model of the quick few would say little of the final one. Then the earlier cases are kept
    whole. Where too many began at one time to tell the latest, whole cases are drawn at random.
    Where that leaves too few to learn from, there is no split.
    """
    resolved_at = cohort.resolved_at(with_outcome)
    counted = old_enough(cohort, resolved_at)
    judged = cohort.began[counted]
    cut = int(judged[start_of_latest(resolved_at[counted] <= cohort.end, HELD_OUT_SHARE) - 1])
    if np.mean(judged > cut) < HELD_OUT_SHARE / 2:
        # The order of the cases is then the file's, which may be sorted by their outcome.
        is_later = np.random.default_rng(0).permutation(len(counted)) % (1 / HELD_OUT_SHARE) == 0
        method = (
            "Measured on whole cases drawn at random, by a model of the others. "
            "Too many cases began at one time to hold out the latest."
        )
    else:
        is_later = cohort.began > cut
        day = cohort.log.read_options.show_times(cohort.began[is_later][:1])[0].date()
        method = f"Measured from {day} on, by a model "
        stopped = cohort.as_known_at(cut)
        most_ended = 2 * stopped.closed.sum() >= cohort.closed[~is_later].sum()
        if (
            most_ended
            and cut > (cohort.window_start or cut - 1)
            and not shortage(stopped, with_outcome)
        ):
            method += "that knew only what was known by then."
            return Split(
                stopped, cohort.cases(is_later), method, cohort.cases(cohort.closed_at > cut), cut
            )
        method += (
            "of the cases that began earlier. "
            "Too few of those had ended by that day, so their later events were used too."
        )
    whole, later = cohort.cases(~is_later), cohort.cases(is_later)
    if shortage(whole, with_outcome):
        return None
    return Split(whole, later, method, later, int(later.began.min()))


def _enough(true: int, false: int) -> bool:
    return true + false >= FEWEST_CASES and min(true, false) >= FEWEST_A_CLASS
