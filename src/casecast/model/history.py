"""What a model was trained on, so that it is not judged on the same cases."""

import hashlib
from dataclasses import dataclass

import numpy as np

from casecast.log.event_log import DAY, EventLog


@dataclass(frozen=True)
class History:
    preset: str
    seed: int
    cases: int
    events: int
    first_time: str
    last_time: str
    fingerprints: bytes  # eight for each case, from its id and its first day

    def includes(self, log: EventLog) -> np.ndarray:
        """Whether each of the log's cases was in the training log."""
        return np.isin(_fingerprints(log), np.frombuffer(self.fingerprints, "<u8"))


def record_history(log: EventLog, preset: str, seed: int) -> History:
    summary = log.summary()
    sizes = {name: summary[name] for name in ("cases", "events", "first_time", "last_time")}
    return History(preset, seed, fingerprints=_fingerprints(log).tobytes(), **sizes)


def _fingerprints(log: EventLog) -> np.ndarray:
    days = (log.times[log.first_rows] // DAY).tolist()
    keys = (f"{day} {case}".encode() for day, case in zip(days, log.case_ids, strict=True))
    return np.frombuffer(
        b"".join(hashlib.blake2b(key, digest_size=8).digest() for key in keys), "<u8"
    )
