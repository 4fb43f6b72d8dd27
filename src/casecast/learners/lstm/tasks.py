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
        target = np.where(weight > 0, given, 0)
        known = training & (weight > 0)
        seen, seen_weight = (
            (target[known], weight[known]) if known.any() else (np.zeros(1), np.ones(1))
        )
        shares = seen_weight / np.sum(seen_weight)
        if head.kind != "amount":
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
