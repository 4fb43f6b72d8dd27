"""Cases packed end to end into batches of one shape, so that training compiles once.

A lane goes on in the next batch with its state, so a case of any length is seen whole.
"""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np

from casecast.learners.lstm.inputs import UNSEEN, Questions, Sequences, Settings
from casecast.log.walk import take

ACTIVITY_DROPOUT = 0.01  # enough to teach the network what to do with a new activity

Batch = dict[str, Any]
"""Events as [lanes * span, ...], and questions in a fixed number of slots, each `at` an event."""


class Packer:
    """Makes batches of the cases that it is asked for, none of which may have length 0."""

    def __init__(self, sequences: Sequences, questions: Questions, settings: Settings) -> None:
        self.sequences, self.questions, self.settings = sequences, questions, settings
        self.events = settings.lanes * settings.span
        self.slots = self.events * 5 // 4  # for questions

        useful = np.flatnonzero(sum(weight > 0 for weight in questions.weights.values()))
        self.by_row = useful[np.argsort(questions.row[useful], kind="stable")]
        rows = questions.row[self.by_row]
        self.question_counts = np.bincount(rows, minlength=len(sequences.codes))
        self.first_questions = np.cumsum(self.question_counts) - self.question_counts
        # Events after a case's last question teach nothing.
        cases = sequences.case_of_row[rows]
        self.lengths = np.zeros(len(sequences.offsets) - 1, np.int64)
        np.maximum.at(self.lengths, cases, rows + 1 - sequences.offsets[cases])

    def steps(self, cases: np.ndarray) -> float:
        """How many batches these cases fill."""
        return self.lengths[cases].sum() / self.events

    def once(self, cases: np.ndarray, rng: np.random.Generator) -> Iterator[Batch]:
        """The cases as they are, the longest first so that the lanes end together."""
        longest_first = cases[np.argsort(-self.lengths[cases], kind="stable")]
        return (self._batch(rows, rng) for rows in self._rows(longest_first))

    def endless(self, cases: np.ndarray, rng: np.random.Generator) -> Iterator[Batch]:
        """The cases shuffled again and again, with dropout."""
        settings = self.settings
        rates = np.full(len(self.sequences.levels), settings.code_dropout, np.float32)
        rates[0] = ACTIVITY_DROPOUT
        # Masks are windows on one random strip, which costs far less than drawing each anew.
        size = settings.head_width * self.slots
        strip = (rng.random(2 * size) >= settings.dropout) / np.float32(1 - settings.dropout)
        for rows in self._rows(case for _ in count() for case in rng.permutation(cases)):
            batch = self._batch(rows, rng)
            batch["codes"][rng.random(batch["codes"].shape, np.float32) < rates] = UNSEEN
            first = rng.integers(size)
            yield batch | {"dropout": strip[first : first + size].reshape(self.slots, -1)}

    def _rows(self, cases: Iterable[int]) -> Iterator[np.ndarray]:
        """Event rows as [lanes, span], -1 for padding. Each case joins the shortest lane."""
        span, lanes = self.settings.span, self.settings.lanes
        grid = np.full((lanes, self.lengths.max() + 2 * span), -1)
        ends = [(0, lane) for lane in range(lanes)]
        waiting = iter(cases)
        while True:
            while ends[0][0] < span and (case := next(waiting, None)) is not None:
                (end, lane), first = ends[0], self.sequences.offsets[case]
                length = int(self.lengths[case])
                grid[lane, end : end + length] = np.arange(first, first + length)
                heapq.heapreplace(ends, (end + length, lane))
            longest = max(ends)[0]
            if longest <= 0:
                return
            yield grid[:, :span].copy()
            grid[:, :longest] = grid[:, span : longest + span]
            ends = [(end - span, lane) for end, lane in ends]

    def _batch(self, grid: np.ndarray, rng: np.random.Generator) -> Batch:
        sequences, questions, rows = self.sequences, self.questions, grid.ravel()
        counts = np.where(rows >= 0, self.question_counts[rows], 0)
        at: np.ndarray = np.repeat(np.arange(len(rows)), counts)
        asked: np.ndarray = (
            np.arange(len(at)) + (self.first_questions[rows] - counts.cumsum() + counts)[at]
        )
        # Too many questions are sampled and weighted up; too few are padded with weight 0.
        share = np.zeros(self.slots, np.float32)
        share[: len(at)] = max(1, len(at) / self.slots)
        chosen = rng.permutation(len(at))[: self.slots]
        slots = np.zeros((2, self.slots), np.int32)
        slots[:, : len(chosen)] = at[chosen], self.by_row[asked[chosen]]
        at, asked = slots
        return {
            "codes": sequences.codes[rows],
            "numbers": sequences.numbers[rows].astype(np.float32, copy=False),
            "goes_on": (grid != sequences.offsets[sequences.case_of_row[grid]]) & (grid >= 0),
            "at": at,
            "clock": questions.clock[asked],
            "targets": take(questions.targets, asked),
            "weights": {name: weight[asked] * share for name, weight in questions.weights.items()},
        }
