"""The open cases in memory: arrays with a slot for each case."""

import numpy as np

from casecast.log.walk import Arrays

ABSENT = 0  # This slot always holds the state of a case that has had no event.


class OpenCases:
    def __init__(self, empty: Arrays) -> None:
        """`empty` is the state of one case without events."""
        self._arrays = empty | {"name": np.array([None]), "in_use": np.zeros(1, bool)}
        self._state_names = tuple(empty)
        self._slots: dict[str, int] = {}
        self._free: list[int] = []
        self._end = 1

    def __len__(self) -> int:
        return len(self._slots)

    def __contains__(self, name: str) -> bool:
        return name in self._slots

    def __getitem__(self, array: str) -> np.ndarray:
        """A value for each slot; `in_use` tells which slots hold a case."""
        return self._arrays[array][: self._end]

    def where(self, chosen: np.ndarray | bool) -> np.ndarray:
        """The slots of the cases that are marked true."""
        return np.flatnonzero(self["in_use"] & chosen)

    def find(self, names: list[str]) -> np.ndarray:
        return np.array([self._slots.get(name, ABSENT) for name in names], np.intp)

    def get(self, slots: np.ndarray) -> Arrays:
        """A copy of the states."""
        return {name: self._arrays[name][slots] for name in self._state_names}

    def update(self, slots: np.ndarray, values: Arrays) -> None:
        for name, array in values.items():
            self._arrays[name][slots] = array

    def put(self, names: list[str], state: Arrays) -> None:
        slots = np.array([self._slots.get(name) or self._claim(name) for name in names], np.intp)
        self.update(slots, state)

    def drop(self, names: list[str]) -> None:
        for name in names:
            if slot := self._slots.pop(name, None):
                self._arrays["in_use"][slot], self._arrays["name"][slot] = False, None
                self._free.append(slot)

    def _claim(self, name: str) -> int:
        if not self._free:
            if self._end == len(self._arrays["name"]):
                self._grow()
            self._free.append(self._end)
            self._end += 1
        slot = self._slots[name] = self._free.pop()
        self._arrays["in_use"][slot], self._arrays["name"][slot] = True, name
        return slot

    def _grow(self) -> None:
        # One array at a time, and into pages that take no memory until they are written.
        for name, array in self._arrays.items():
            self._arrays[name] = np.zeros((2 * len(array), *array.shape[1:]), array.dtype)
            self._arrays[name][: len(array)] = array
