"""The course of training: the budget, the learning rate, and when to stop."""

import math
import time
from itertools import islice

import numpy as np

from casecast.learners.lstm import descent, network
from casecast.learners.lstm.packing import Batch, Packer
from casecast.log.walk import Arrays

CHECKS = 12
CHECK_BATCHES = 64
PATIENCE = 3
WARM_UP = 30


class Trainer:
    def __init__(self, packer: Packer, fixed: Arrays, rng: np.random.Generator) -> None:
        self.packer, self.settings, self.fixed, self.rng = packer, packer.settings, fixed, rng

    def train(
        self, weights: Arrays, cases: np.ndarray, validation: np.ndarray, deadline: float
    ) -> Arrays:
        settings, packer, rng = self.settings, self.packer, self.rng
        steps = min(settings.steps, max(100, math.ceil(settings.epochs * packer.steps(cases))))
        sample = rng.permutation(validation)
        sample = sample[np.cumsum(packer.lengths[sample]) <= CHECK_BATCHES * packer.events]
        checks = list(islice(packer.once(sample, rng), 2 * CHECK_BATCHES))
        progress, state = descent.begin(weights), network.empty_state(weights, settings.lanes)
        best, least, worse = weights, math.inf, 0
        for done, batch in enumerate(islice(packer.endless(cases, rng), steps), 1):
            rate = settings.learning_rate * min(done / WARM_UP, 1, 2 * (1.02 - done / steps))
            rates = np.array([rate, settings.weight_decay, min(1, 8 / done)], np.float32)
            progress, state = descent.step(progress, state, self.fixed, batch, rates)
            late = time.monotonic() > deadline
            if late or (steps - done) % math.ceil(steps / CHECKS) == 0:
                loss = self._loss(progress.averaged, checks)
                worse += 1
                if loss <= least:
                    best = {name: np.array(value) for name, value in progress.averaged.items()}
                    least, worse = loss, 0
                if late or worse == PATIENCE:
                    break
        return best

    def _loss(self, weights: Arrays, batches: list[Batch]) -> float:
        state, total = network.empty_state(weights, self.settings.lanes), 0.0
        for batch in batches:
            losses, state = descent.losses(weights | self.fixed, state, batch)
            total += sum(map(float, losses.values()))
        return total
