"""The course of training: the budget, the learning rate, and when to stop."""

import math
import time
from collections.abc import Iterator
from itertools import islice

import jax
import numpy as np

from casecast.learners.lstm import descent, network
from casecast.learners.lstm.packing import Batch, Packer
from casecast.log.walk import Arrays
from casecast.workers.threads import one_thread_for_jax

NOMINAL_EVENTS = 200_000  # for which `Settings.steps` is stated
FEWEST_STEPS = 100
WARM_UP = 30  # steps
CHECKS = 12
CHECK_BATCHES = 48
PATIENCE = 4  # checks


class Trainer:
    def __init__(
        self,
        packer: Packer,
        weights: Arrays,
        fixed: Arrays,
        validation: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        one_thread_for_jax()
        self.packer, self.settings, self.fixed, self.rng = packer, packer.settings, fixed, rng
        self.progress, self.best = descent.start(weights), weights
        self.cases = np.flatnonzero((packer.lengths > 0) & ~validation)
        self.held_out = np.flatnonzero((packer.lengths > 0) & validation)
        size = min(2, math.sqrt(packer.lengths[self.cases].sum() / NOMINAL_EVENTS))
        self.steps = max(FEWEST_STEPS, round(self.settings.steps * size))
        self.step_seconds: list[float] = []

    def train(self, deadline: float, spare_steps: float) -> Arrays | None:
        """The weights that validate best, or None if time ran out while warming up.

        Stops early enough to leave the time of `spare_steps` steps before the deadline.
        """
        checks = self._check_batches()
        spare_steps += len(checks)
        least, worse, pace = math.inf, 0, 0.0
        for done in self._descend(self.cases, self.steps, self.settings.learning_rate):
            if done == 1:
                self._loss(checks[:1])  # Compile now, not when time is short.
            if done % WARM_UP == 0:
                pace = float(np.median(self.step_seconds[-WARM_UP:]))
            late = time.monotonic() + spare_steps * pace > deadline
            if late and done < WARM_UP:
                return None
            if late or (self.steps - done) % math.ceil(self.steps / CHECKS) == 0:
                loss = self._loss(checks)
                worse += 1
                if loss <= least:
                    self.best, least, worse = self._averaged(), loss, 0
                if late or worse == PATIENCE:
                    break
        return self.best

    def catch_up(self, deadline: float) -> Arrays:
        """Go on from the best weights with the validation cases, which know the latest habits.

        As many of the cases just before them are mixed in, lest the rest be forgotten.
        """
        if not len(self.held_out) or not self.settings.last_passes or time.monotonic() > deadline:
            return self.best
        recent = np.concatenate([self.cases[-len(self.held_out) :], self.held_out])
        steps = math.ceil(self.settings.last_passes * self.packer.steps(recent))
        self.progress = descent.start(self.best)
        for _ in self._descend(
            recent, min(steps, self.steps // 3), self.settings.learning_rate / 2
        ):
            if time.monotonic() + 2 * self.step_seconds[-1] > deadline:
                break
        return self._averaged()

    def _descend(self, cases: np.ndarray, steps: int, peak_rate: float) -> Iterator[int]:
        """Take the steps, and count them. The rate rises, stays, and falls in the second half."""
        decay = self.settings.weight_decay / (self.settings.learning_rate * self.steps)
        state = network.empty_state(self.best, self.settings.lanes)
        fixed = jax.device_put(self.fixed)
        began = time.monotonic()
        for done, batch in enumerate(islice(self.packer.endless(cases, self.rng), steps), 1):
            rate = peak_rate * min(done / min(WARM_UP, steps / 8), 1, 2 * (1.02 - done / steps))
            rates = np.array([rate, decay, min(1, 8 / done)], np.float32)
            jax.block_until_ready(state)  # Steps must not queue up behind the clock's back.
            self.progress, state = descent.step(self.progress, state, fixed, batch, rates)
            self.step_seconds.append(time.monotonic() - began)
            yield done
            began = time.monotonic()

    def _check_batches(self) -> list[Batch]:
        """A sample of the validation cases, so that checks cost little on a log of any size."""
        sample = self.rng.permutation(self.held_out)
        lengths = self.packer.lengths[sample]
        sample = sample[lengths.cumsum() - lengths < CHECK_BATCHES * self.packer.events]
        return list(islice(self.packer.once(sample, self.rng), 2 * CHECK_BATCHES))

    def _loss(self, batches: list[Batch]) -> float:
        params, total = self.progress.averaged | self.fixed, 0.0
        state = network.empty_state(self.best, self.settings.lanes)
        for batch in batches:
            losses, state = descent.losses(params, state, batch)
            total += sum(map(float, losses.values()))
        return total

    def _averaged(self) -> Arrays:
        return {name: np.array(value) for name, value in self.progress.averaged.items()}
