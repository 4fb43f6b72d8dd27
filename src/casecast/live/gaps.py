"""Noticing a column that the model needs and no event brings, as when a key is misspelt."""

import logging

from casecast.log.event_log import EventLog
from casecast.log.wording import listed

logger = logging.getLogger("casecast")

PATIENCE = 500  # events: any single one may lack a value


class Gaps:
    def __init__(self, needed: tuple[str, ...]) -> None:
        self._unseen, self._events = needed, 0

    def look_at(self, log: EventLog) -> None:
        self._events += len(log)
        self._unseen = tuple(it for it in self._unseen if log.events[it].null_count() == len(log))
        if self._unseen and self._events >= PATIENCE:
            logger.warning(
                "None of the last %s events has a value for %s, which the model uses. Check that "
                "the keys are the training log's column names.",
                f"{self._events:,}",
                listed(self._unseen),
            )
            self._unseen = ()
