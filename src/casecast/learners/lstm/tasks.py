"""Putting the targets on one footing, so that no task's loss drowns the others."""

from dataclasses import dataclass, replace

import numpy as np

from casecast.learners.lstm.inputs import Questions
from casecast.learners.lstm.scaling import compress, fit_range
from casecast.log.walk import Arrays


@dataclass(frozen=True, eq=False)
class Tasks:
    questions: Questions  # with targets as the heads give them, and balanced weights
    ranges: Arrays  # of the amounts
    biases: Arrays  # each head's best constant answer


def balance(questions: Questions, training: np.ndarray) -> Tasks:
    """Weigh each task so that its best constant answer loses its importance on a question."""
    targets, weights, ranges, biases = {}, {}, {}, {}
    for name, given in questions.targets.items():
        head, weight = questions.heads[name], questions.weights[name].astype(np.float64)
        target = _runs(given, head.edges) if head.edges else np.where(weight > 0, given, 0)
        known = training & (weight > 0)
        seen, seen_weight = (
            (target[known], weight[known]) if known.any() else (target[:1], np.ones(1))
        )
        shares = seen_weight / np.sum(seen_weight)
        if head.kind == "wait":
            bias, constant_loss = _kaplan_meier(seen, shares, len(head.edges) + 1)
        elif head.kind != "amount":
            rates = np.bincount(seen.astype(int), shares, head.classes)
            logs = np.log(rates + 0.1 / len(seen))
            bias, constant_loss = logs if head.kind == "classes" else np.diff(logs), -rates @ logs
        else:
            amounts = ranges[f"{name}_range"] = fit_range(seen)
            target, seen = compress(amounts, target), compress(amounts, seen)
            bias = np.median(seen, keepdims=True)
            constant_loss = shares @ np.abs(seen - bias)
        scale = head.importance / max(constant_loss, 0.1) * training.sum() / np.sum(seen_weight)
        targets[name] = target.astype(np.float32 if head.kind == "amount" else np.int32)
        weights[name] = (weight * scale * known.any()).astype(np.float32)
        biases[name] = bias.astype(np.float32)
    clock = questions.clock.astype(np.float32, copy=False)
    return Tasks(replace(questions, clock=clock, targets=targets, weights=weights), ranges, biases)


def _runs(waits: np.ndarray, edges: tuple[float, ...]) -> np.ndarray:
    """The first and the last class that each wait may be in. Only whole bins count as watched."""
    own, watched = np.searchsorted(edges, waits[:, 0]), np.searchsorted(edges, waits[:, 1], "right")
    return np.column_stack([np.minimum(own, watched), np.where(own < watched, own, len(edges))])


def _kaplan_meier(runs: np.ndarray, shares: np.ndarray, classes: int) -> tuple[np.ndarray, float]:
    """The log of each class's chance, and the loss of that answer."""
    first, last = runs.T
    ended = np.bincount(first, shares * (first == last), classes)
    outlasted = 1 - np.bincount(first, shares, classes).cumsum()
    hazards = (ended + 1e-5) / (ended + outlasted + 1e-4)
    reached = np.append(1, np.cumprod(1 - hazards[:-1]))
    chances = reached * np.append(hazards[:-1], 1)
    return np.log(chances), -shares @ np.log(
        np.where(first == last, chances[first], reached[first])
    )
