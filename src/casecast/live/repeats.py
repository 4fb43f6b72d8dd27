"""Which events of a batch have come before."""

from collections import Counter, defaultdict
from typing import Any

from casecast.errors import InputError
from casecast.live.records import EVENT_ID, Batch, Event, EventReader
from casecast.live.store import Store
from casecast.log.wording import quoted

Content = frozenset[tuple[str, Any]]


class IdInUse(InputError):
    """A different event has come under the same `event_id`."""


def find_originals(batch: Batch, reader: EventReader, store: Store) -> list[Event]:
    """For each event, the stored or earlier one that it repeats, or else the event itself.

    Identical events are one, unless they have different ids or occurrences. An original that
    had no id is returned with that of its repeat.
    """
    # Only events that share an id, or a case, time and activity, have their contents compared.
    places = Counter((it.case, it.time, it.activity) for it in batch.events)
    ids = Counter((it.case, it.id) for it in batch.events if it.id is not None)
    stored = {it for place in places for it in store.events_at(*place)}
    stored.update(it for id in ids for it in store.events_with_id(*id))
    if not stored and max([*places.values(), *ids.values()]) == 1:
        return batch.events

    compared = [*sorted(stored), *batch.events]
    known = _Known(
        dict(zip([it.number for it in compared], reader.contents(compared), strict=True))
    )
    for event in compared[: len(stored)]:
        known.add(event)
    pairs = zip(batch.events, batch.occurrences, strict=True)
    numbers = [known.original_of(event, occurrence or 1) for event, occurrence in pairs]
    return [known.events[number] for number in numbers]


class _Known:
    """The events so far, by their numbers."""

    def __init__(self, contents: dict[int, Content]) -> None:
        self.events: dict[int, Event] = {}
        self._contents = contents
        self._by_id: dict[tuple[str, str | None], int] = {}
        self._by_content = defaultdict[Content, list[int]](list)
        self._exported = defaultdict[tuple[str, int, str], list[int]](list)

    def add(self, event: Event) -> None:
        self.events[event.number], self._by_id[event.case, event.id] = event, event.number
        self._by_content[self._contents[event.number]].append(event.number)
        if event.from_export:
            self._exported[event.case, event.time, event.activity].append(event.number)

    def original_of(self, event: Event, occurrence: int) -> int:
        content = self._contents[event.number]
        # An export has other columns than a sender, such as those of a table of cases.
        exported = self._exported[event.case, event.time, event.activity]
        same = self._by_content[content] or [it for it in exported if self._agrees(it, content)]
        if event.id is None:
            same = same[occurrence - 1 : occurrence]
        elif (number := self._by_id.get((event.case, event.id))) is not None:
            if number in same or (number in exported and self._agrees(number, content)):
                return number
            raise IdInUse(
                f'Event {-event.number}: "{EVENT_ID}" {quoted(event.id)} belongs to a different '
                f"event of the case {quoted(event.case)}. Give each event an id of its own."
            )
        elif same := [it for it in same if self.events[it].id is None]:
            self.events[same[0]] = self.events[same[0]]._replace(id=event.id)
            self._by_id[event.case, event.id] = same[0]
        if same:
            return same[0]
        self.add(event)
        return event.number

    def _agrees(self, number: int, content: Content) -> bool:
        """Whether no name has one value in the known event and another in `content`."""
        pairs = self._contents[number] | content
        return len(dict(pairs)) == len(pairs)
