"""The days from now to a case's last event."""

import numpy as np

from casecast.log.event_log import DAY
from casecast.storage.parts import stored
from casecast.targets.amount import STORED_FIELDS, Amount
from casecast.targets.target import Labels, Prefixes


@stored("target/remaining_days", STORED_FIELDS)
class RemainingDays(Amount):
    name = "remaining_days"
    title = "Remaining days"

    @classmethod
    def labels(cls, prefixes: Prefixes) -> Labels:
        log = prefixes.cohort.log
        left = log.times[log.last_rows][prefixes.case] - prefixes.moments.time
        return Labels(np.maximum(left, 0) / DAY, prefixes.finished)
