"""The moments at which cases are asked about: at events, in between, and on lists."""

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.log.event_log import DAY, HOUR, SECOND, UTC_OFFSET, EventLog
from casecast.log.walk import Moments

IDLE_SHARE = 0.4  # idle moments for each event, by default
MORNING = 17 * HOUR // 2  # 08:30
EXPORT_DAYS = (8, 200)  # the fewest and the most
LISTED = 2000  # moments, for which more days are taken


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


def even_moments(cohort: Cohort, count: int, random: np.random.Generator) -> Moments:
    """Moments drawn evenly over the time that cases are listed, in the log's order."""
    starts = np.maximum(cohort.log.times, cohort.window_start or cohort.log.times)
    spans = np.maximum(_silence_ends(cohort) - starts, 0).astype(float)
    if not spans.any():
        return event_moments(cohort.log)[np.arange(0)]
    row = np.sort(random.choice(len(spans), count, p=spans / spans.sum()))
    return Moments(row, starts[row] + (random.random(count) * spans[row]).astype(np.int64))


def export_moments(cohort: Cohort, since: int, most: int) -> Moments:
    """The open cases on some days from `since` on, and at the log's end.

    The days stop where most of the cases have begun, to leave time to see what came of them.
    To keep to about `most` moments, cases are drawn at random.
    """
    log, began = cohort.log, cohort.began
    since = max(since, cohort.window_start or since)
    starts, events = (np.append(times[times >= since], since) for times in (began, log.times))
    last = max(np.quantile(starts, 0.8), np.median(events))
    stops = np.roll(log.times, -1)
    stops[log.last_rows] = np.where(cohort.closed, cohort.closed_at, cohort.end + 1)

    def listed(days: int) -> Moments:
        times = np.unique([*np.linspace(since, last, days).astype(np.int64), cohort.end])
        return _within(times, log.times, stops)

    few = EXPORT_DAYS[0]
    moments = listed(int(np.clip(few * LISTED / (len(listed(few)) + 1), *EXPORT_DAYS)))
    kept = np.random.default_rng(0).random(log.case_count) * len(moments) < most
    return moments[kept[log.case_of_row[moments.row]]]


def morning_moments(cohort: Cohort, most: int) -> Moments:
    """Each listed case at 08:30 of each day that has events; of fewer days, to keep to `most`."""
    log = cohort.log
    offsets = log.events[UTC_OFFSET].to_numpy().astype(np.int64) * SECOND
    days, first_rows = np.unique((log.times + offsets) // DAY, return_index=True)
    mornings = np.sort(days * DAY + MORNING - offsets[first_rows])
    mornings = mornings[mornings >= (cohort.window_start or mornings)]
    # A case that only its ending decides is listed as running until that ending is noticed.
    decided_at = np.where(cohort.decided_at < cohort.closed_at, cohort.decided_at, cohort.end)
    silences = log.times, np.minimum(_silence_ends(cohort), decided_at[log.case_of_row])

    first, stop = np.searchsorted(mornings, silences)
    stride = np.maximum(stop - first, 0).sum() // most + 1
    return _within(mornings[stride // 2 :: stride], *silences)


def _within(times: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> Moments:
    """Each of the sorted `times` that falls in a row's silence, from its start up to its stop."""
    first = np.searchsorted(times, starts)
    counts = np.maximum(np.searchsorted(times, stops) - first, 0)
    row = np.repeat(np.arange(len(starts)), counts)
    return Moments(row, times[np.arange(len(row)) + (first + counts - counts.cumsum())[row]])


def _silence_ends(cohort: Cohort) -> np.ndarray:
    until = np.roll(cohort.log.times, -1)
    until[cohort.log.last_rows] = cohort.listed_until
    return until
