"""The network, written once: `xp` is `jax.numpy` in training and NumPy in scoring."""

from types import ModuleType

import numpy as np

from casecast.learners.lstm.inputs import Settings
from casecast.learners.lstm.scaling import spread
from casecast.log.walk import Arrays

SCORE_LIMIT = 8.0  # Bounded attention scores let the running softmax do without a running maximum.


def initial_weights(
    settings: Settings,
    fixed: Arrays,
    levels: int,
    outputs: dict[str, int],
    rng: np.random.Generator,
) -> Arrays:
    width, head_width = settings.width, settings.head_width

    def dense(rows: int, columns: int) -> np.ndarray:
        return rng.normal(0, rows**-0.5, (rows, columns))

    def for_spread(bins: np.ndarray, columns: int) -> np.ndarray:
        # Zeros, so that a bin or a missing value that training never sees has no effect.
        return np.zeros((bins[0].size + bins.shape[1], columns))

    is_activity = np.arange(levels)[:, None] < [*fixed["first_levels"], levels][1]
    weights: Arrays = {
        "embedding": rng.normal(0, 1, (levels, width)) * np.where(is_activity, 0.5, 0.05),
        "numbers": for_spread(fixed["number_bins"], width),
        "input": dense(width, 4 * width),
        "recurrent": dense(width, 4 * width),
        "gate_bias": np.repeat([0, 1, 0, 0], width),  # The forget gate starts open.
        "shared": dense(width * (1 + settings.attention), head_width),
        "clock": for_spread(fixed["clock_bins"], head_width),
        "shared_bias": np.zeros(head_width),
    }
    if settings.attention:
        weights["query"] = np.zeros(width)
    for target, size in outputs.items():
        weights[f"{target}_head"] = np.zeros((head_width, size))
        weights[f"{target}_bias"] = np.zeros(size)
    return {name: array.astype(np.float32) for name, array in weights.items()}


def empty_state(params: Arrays, cases: int) -> Arrays:
    width = len(params["recurrent"])
    sizes = {"hidden": width, "cell": width}
    if "query" in params:
        sizes |= {"pooled": width, "mass": 1}
    dtype = params["recurrent"].dtype
    return {name: np.zeros((cases, size), dtype) for name, size in sizes.items()}


def project(xp: ModuleType, params: Arrays, codes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The events' part of the gates. It needs no state, so training does it outside the loop."""
    embedded = params["embedding"][codes + params["first_levels"]].sum(axis=1)
    embedded += spread(xp, params["number_bins"], numbers) @ params["numbers"]
    return embedded @ params["input"] + params["gate_bias"]


def cell(xp: ModuleType, params: Arrays, state: Arrays, projected: np.ndarray) -> Arrays:
    """The standard LSTM cell. One tanh serves all gates, as sigmoid(2x) = (1 + tanh x) / 2."""
    gates = xp.tanh(projected + state["hidden"] @ params["recurrent"])
    write, keep, show, candidate = xp.split(gates, 4, axis=1)
    memory = 0.5 * ((1 + keep) * state["cell"] + (1 + write) * candidate)
    return {"hidden": 0.5 * (1 + show) * xp.tanh(memory), "cell": memory}


def attend(xp: ModuleType, params: Arrays, hidden: np.ndarray) -> Arrays:
    """What an event adds to the numerator and the denominator of its case's running softmax."""
    if "query" not in params:
        return {}
    mass = xp.exp(SCORE_LIMIT * xp.tanh(hidden @ params["query"] / SCORE_LIMIT))[..., None]
    return {"pooled": mass * hidden, "mass": mass}


def summary(xp: ModuleType, state: Arrays) -> np.ndarray:
    """What the heads see of a case: its last hidden state, and attention's mean of them all."""
    if "pooled" not in state:
        return state["hidden"]
    return xp.concatenate([state["hidden"], state["pooled"] / (state["mass"] + 1e-12)], axis=-1)


def heads(
    xp: ModuleType,
    params: Arrays,
    seen: np.ndarray,
    clock: np.ndarray,
    targets: tuple[str, ...],
    dropout: np.ndarray | None = None,
) -> Arrays:
    """Each target's logits or compressed amount, a row for each question."""
    now = spread(xp, params["clock_bins"], clock) @ params["clock"]
    shared = xp.maximum(seen @ params["shared"] + now + params["shared_bias"], 0)
    if dropout is not None:
        shared *= dropout
    return {name: shared @ params[f"{name}_head"] + params[f"{name}_bias"] for name in targets}
