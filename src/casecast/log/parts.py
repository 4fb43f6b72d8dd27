"""A log in parts of whole cases, which can be scored apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from casecast.log.event_log import EventLog

PART_EVENTS = 40_000


@dataclass(frozen=True)
class Parts:
    """A function that reads each part, and the whole log's first start and last end."""

    readers: Sequence[Callable[[], EventLog]]  # each may be called on another machine
    first_time: int
    last_time: int
    sample: EventLog
    is_sampled: bool = False  # Otherwise the sample is the whole log.


def in_parts(log: EventLog, split: bool = True) -> Parts:
    chunks = log.in_chunks(PART_EVENTS) if split else [log]
    readers = [
        partial(EventLog, chunk.events, log.read_options, ties=chunk.ties) for chunk in chunks
    ]
    return Parts(readers, int(log.starts.min()), int(log.times.max()), log)
