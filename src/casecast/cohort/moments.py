"""The moments at which cases are asked about in training: at each event, and in between."""

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.log.event_log import EventLog
from casecast.log.walk import Moments


def event_moments(log: EventLog) -> Moments:
    return Moments(np.arange(len(log)), log.times)


def with_idle_moments(cohort: Cohort, share: float, random: np.random.Generator) -> Moments:
    """Each event's moment, then about `share` as many within the silences, in the log's order.

    The rate of drawing depends on the idle time alone, and not on how long the silence will last,
    so that a drawn moment tells nothing of what comes next.
    """
    log = cohort.log
    until = np.roll(log.times, -1)
    until[log.last_rows] = cohort.listed_until
    silence = until - log.times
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
