"""Whether open cases lack a value that they would have, if it were known from the start."""

import numpy as np
lazy from scipy.special import pdtr

from casecast.log.event_log import EventLog

FEWEST_PEERS = 10
SHORTFALL = 1 / 3
BY_CHANCE = 0.005


def lacking_on_open_cases(log: EventLog, closed: np.ndarray, marked: np.ndarray) -> bool:
    """Each open case is set against the recent closed cases that got at least as old.

    So neither a kind of case that is quick, nor one that has gone out of use, is suspected.
    """
    began = log.times[log.first_rows]
    recent = np.flatnonzero(closed)[-max(closed.sum() // 3, 200) :]
    took = log.times[log.last_rows[recent]] - began[recent]
    order = np.argsort(-took)
    peers = np.searchsorted(-took[order], began[~closed] - log.times.max())
    judged = peers >= FEWEST_PEERS
    # The youngest first: they have had the least time to get the value.
    expected = (marked[recent][order].cumsum()[peers[judged] - 1] / peers[judged])[::-1]
    found = marked[~closed][judged][::-1]
    sums = ((found[:count].sum(), expected[:count].sum()) for count in (len(found) // 2, None))
    return any(seen < SHORTFALL * due and pdtr(seen, due) < BY_CHANCE for seen, due in sums)
