"""How well open cases are told from ended ones, on public logs cut at past dates.

    CASECAST_DATA=DIR python -m benchmarks.open_cases [LOG...]

A case was open at a cut if it has later events. The peer is the usual filter: a case has ended
if it stands at one of the activities that end at least a tenth of the cases.
"""

import os
import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from casecast.cohort.endings import fit_endings
from casecast.log.event_log import ACTIVITY, SECOND
from casecast.log.read import read_log

SHARES_OF_EVENTS = (0.1, 0.3, 0.5, 0.7, 0.9)
# Where it is known, the cases without one of these were still open when the log was taken.
FINAL_ACTIVITIES = {"bpic2012": ["A_DECLINED", "A_CANCELLED", "A_ACTIVATED"]}


def cuts(log, name, shares):
    """The log after each share of its events, and which of its cases were open then."""
    unfinished = np.zeros(log.case_count, bool)
    if name in FINAL_ACTIVITIES:
        final = log.events[ACTIVITY].is_in(FINAL_ACTIVITIES[name]).to_numpy()
        unfinished = np.bincount(log.case_of_row, final) == 0
    for share in shares:
        time = int(np.quantile(log.times, share))
        started = log.times[log.first_rows] <= time
        yield log.until(time), (unfinished | (log.times[log.last_rows] > time))[started]


def recall_and_precision(endings, cut, was_open):
    return _rates(~endings.ended(cut, int(cut.times.max())), was_open)


def _rates(listed, was_open):
    right = (listed & was_open).sum()
    return right / max(was_open.sum(), 1), right / max(listed.sum(), 1)


def _by_common_last_activity(cut):
    last = cut.events[ACTIVITY].gather(cut.last_rows)
    _, code, counts = np.unique(last.to_numpy(), return_inverse=True, return_counts=True)
    return counts[code] < 0.1 * cut.case_count


def main():
    folder = Path(os.environ["CASECAST_DATA"]) / "logs"
    print("Share of the open cases that are listed / share of the listed that are open.\n")
    print(
        "| Log | Cut | Open | Fitted on the cut | Doubt | On the whole log | With `--closed all` "
        "| Common last activities |\n" + "| --- " * 8 + "|"
    )
    for path in sorted([*folder.glob("*.gz"), *folder.glob("*.parquet")]):
        name = path.name.split(".")[0]
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        log = read_log(path)
        whole = fit_endings(log), fit_endings(log, np.ones(log.case_count, bool))
        for cut, was_open in cuts(log, name, SHARES_OF_EVENTS):
            own = fit_endings(cut)
            rates = [recall_and_precision(endings, cut, was_open) for endings in (own, *whole)]
            rates.append(_rates(_by_common_last_activity(cut), was_open))
            first, *others = (f"{recall:.3f} / {precision:.3f}" for recall, precision in rates)
            day = datetime.fromtimestamp(cut.times.max() / SECOND, UTC).date()
            cells = name, day, was_open.sum(), first, "yes" if own.doubt else "no", *others
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
