"""A trained network, stepped with NumPy alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import safetensors.numpy

from casecast.errors import InputError
from casecast.learners.lstm import network
from casecast.learners.lstm.scaling import expand
from casecast.log.walk import Arrays, take
from casecast.storage.parts import stored

BLOCK = 256  # rows at a time, so that the temporaries stay in the processor's cache


@stored("lstm", "tensors targets")
@dataclass(frozen=True)
class Lstm:
    """A `Step` over events given as `{"codes": ..., "numbers": ...}`."""

    tensors: bytes  # safetensors
    targets: tuple[str, ...]

    @cached_property
    def params(self) -> Arrays:
        """In double precision, so that a row's answer does not depend on the rows beside it."""
        return {
            name: array.astype(np.float64) if array.dtype.kind == "f" else array
            for name, array in safetensors.numpy.load(self.tensors).items()
        }

    def start(self, cases: int) -> Arrays:
        return network.empty_state(self.params, cases)

    def advance(self, state: Arrays, events: Arrays) -> None:
        codes, numbers = events["codes"], events["numbers"]
        for rows in _blocks(len(codes)):
            projected = network.project(np, self.params, codes[rows], numbers[rows])
            after = network.cell(np, self.params, take(state, rows), projected)
            for name, value in after.items():
                state[name][rows] = value
            for name, term in network.attend(np, self.params, after["hidden"]).items():
                state[name][rows] += term

    def read(self, state: Arrays, clock: np.ndarray) -> Arrays:
        """By the kind of each target's head: log odds, the classes' probabilities, or a median."""
        parts = [self._answers(take(state, rows), clock[rows]) for rows in _blocks(len(clock))]
        if len(parts) == 1:
            return parts[0]
        return {name: np.concatenate([part[name] for part in parts]) for name in self.targets}

    def attention(self, codes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The weights, which sum to 1, of one case's events as of the last of them."""
        if "query" not in self.params:
            raise InputError("This network was trained without attention. Train one with it.")
        state, masses = self.start(1), np.empty(len(codes))
        for at, projected in enumerate(network.project(np, self.params, codes, numbers)):
            state = network.cell(np, self.params, state, projected)
            masses[at] = network.attend(np, self.params, state["hidden"])["mass"].item()
        return masses / masses.sum()

    def _answers(self, state: Arrays, clock: np.ndarray) -> Arrays:
        outputs = network.heads(np, self.params, network.summary(np, state), clock, self.targets)
        answers = {}
        for name, output in outputs.items():
            if output.shape[1] > 1:
                odds = np.exp(output - output.max(axis=1, keepdims=True))
                answers[name] = odds / odds.sum(axis=1, keepdims=True)
            elif (amounts := self.params.get(f"{name}_range")) is not None:
                answers[name] = expand(amounts, output[:, 0])
            else:
                answers[name] = output[:, 0]
        return answers


def _blocks(rows: int) -> list[slice]:
    return [slice(first, first + BLOCK) for first in range(0, max(rows, 1), BLOCK)]
