"""The moments at which cases are asked about: at each event, in between, and each morning."""

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.log.event_log import DAY, HOUR, SECOND, UTC_OFFSET, EventLog
from casecast.log.walk import Moments

IDLE_SHARE = 0.4  # idle moments for each event, by default
MORNING = 17 * HOUR // 2  # 08:30


def event_moments(log: EventLog) -> Moments:
    return Moments(np.arange(len(log)), log.times)


def with_idle_moments(cohort: Cohort, share: float, random: np.random.Generator) -> Moments:
    """Each event's moment, then about `share` as many within the silences, in the log's order.

    The rate of drawing depends on the idle time alone, and not on how long the silence will last,
    so that a drawn moment tells nothing of what comes next.
    """
    log = cohort.log
    silence = _silence_ends(cohort) - log.times
    if not share or not silence.any():
        return event_moments(log)
    # Even up to the typical silence, then thinner, so that a few dormant cases do not take all.
    typical = np.quantile(silence, 0.5, weights=np.sqrt(silence), method="inverted_cdf")
    exposure = np.log1p(silence / typical)
    idle_rows = np.repeat(np.arange(len(log)), random.poisson(share * exposure / exposure.mean()))
    idle = typical * np.expm1(random.random(len(idle_rows)) * exposure[idle_rows])
    row = np.concatenate([np.arange(len(log)), idle_rows])
    time = np.concatenate([log.times, log.times[idle_rows] + idle.astype(np.int64)])
    return Moments(row, time)[np.argsort(row, kind="stable")]


def morning_moments(cohort: Cohort, most: int) -> Moments:
    """Each listed case at 08:30 of each day that has events; of fewer days, to keep to `most`."""
    log = cohort.log
    offsets = log.events[UTC_OFFSET].to_numpy().astype(np.int64) * SECOND
    days, first_rows = np.unique((log.times + offsets) // DAY, return_index=True)
    mornings = np.sort(days * DAY + MORNING - offsets[first_rows])
    # A case that only its ending decides is listed as running until that ending is noticed.
    decided_at = np.where(cohort.decided_at < cohort.closed_at, cohort.decided_at, cohort.end)
    silences = log.times, np.minimum(_silence_ends(cohort), decided_at[log.case_of_row])

    def within(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, stop = np.searchsorted(times, silences)
        return first, np.maximum(stop - first, 0)

    stride = within(mornings)[1].sum() // most + 1
    mornings = mornings[stride // 2 :: stride]
    first, counts = within(mornings)
    row = np.repeat(np.arange(len(log)), counts)
    return Moments(row, mornings[np.arange(len(row)) + (first + counts - counts.cumsum())[row]])


def _silence_ends(cohort: Cohort) -> np.ndarray:
    until = np.roll(cohort.log.times, -1)
    until[cohort.log.last_rows] = cohort.listed_until
    return until
