"""What a model was trained on, so that it is not judged on the same cases."""

import hashlib
from dataclasses import dataclass

import numpy as np

from casecast.log.event_log import DAY, EventLog
from casecast.storage.parts import stored

SPAN = np.dtype([("id", "<u8"), ("first", "<i4"), ("last", "<i4")])  # a hash, and days


@stored("history", "cases events first_time last_time spans")
@dataclass(frozen=True)
class History:
    cases: int
    events: int
    first_time: str
    last_time: str
    spans: bytes  # an array of `SPAN`, by rising id

    def includes(self, log: EventLog) -> np.ndarray:
        """Whether each of the log's cases was in the training log, whole or in part.

        An id that another log uses again, at another time, is another case.
        """
        known, asked = np.frombuffer(self.spans, SPAN), _spans(log)
        near = known[np.minimum(np.searchsorted(known["id"], asked["id"]), len(known) - 1)]
        overlaps = (asked["first"] <= near["last"] + 1) & (near["first"] <= asked["last"] + 1)
        return (near["id"] == asked["id"]) & overlaps


def record_history(log: EventLog) -> History:
    summary = log.summary()
    sizes = {name: summary[name] for name in ("cases", "events", "first_time", "last_time")}
    spans = _spans(log)
    return History(spans=spans[np.argsort(spans["id"])].tobytes(), **sizes)


def _spans(log: EventLog) -> np.ndarray:
    hashes = (hashlib.blake2b(case.encode(), digest_size=8).digest() for case in log.case_ids)
    spans = np.empty(log.case_count, SPAN)
    spans["id"] = np.frombuffer(b"".join(hashes), "<u8")
    spans["first"], spans["last"] = log.times[[log.first_rows, log.last_rows]] // DAY
    return spans
