"""The compiled half of training: the pass over a batch, the losses and the optimiser's step."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from casecast.learners.lstm import network
from casecast.learners.lstm.packing import Batch
from casecast.log.walk import Arrays

OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(0.9, 0.99))
# Many bins move together, and exact times and amounts are the quickest way to memorise a case.
NUMBERS_PACE = 0.12


class Progress(NamedTuple):
    weights: Arrays
    averaged: Arrays  # a moving average of the weights, which predicts better than they do
    moments: Any


def start(weights: Arrays) -> Progress:
    shapes = jax.eval_shape(OPTIMISER.init, weights)
    moments = jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), shapes)
    return Progress(weights, weights, moments)


def forward(params: Arrays, state: Arrays, batch: Batch) -> tuple[Arrays, Arrays]:
    """The heads' outputs for a batch's questions, and the lanes' states at its end."""

    def one_event(carried: Arrays, event: tuple[Any, Any]) -> tuple[Arrays, Any]:
        projected, goes_on = event
        carried = {name: value * goes_on[:, None] for name, value in carried.items()}
        carried = network.cell(jnp, params, carried, projected)
        return carried, carried["hidden"]

    goes_on = batch["goes_on"]
    projected = network.project(jnp, params, batch["codes"], batch["numbers"])
    after, hidden = jax.lax.scan(
        jax.checkpoint(one_event, prevent_cse=False),  # Recomputing beats storing, on a CPU.
        {name: state[name] for name in ("hidden", "cell")},
        (projected.reshape(*goes_on.shape, -1).swapaxes(0, 1), goes_on.T),
    )
    hidden = hidden.swapaxes(0, 1)
    # Attention's running sums are far cheaper as a product with a mask than inside the loop.
    case = jnp.cumsum(~goes_on, axis=1)[:, :, None]
    earlier = jnp.tril(case == case.swapaxes(1, 2))
    sums: dict[str, Any] = {
        name: earlier @ term + (case == 0) * state[name][:, None]
        for name, term in network.attend(jnp, params, hidden).items()
    }
    seen = network.summary(jnp, sums | {"hidden": hidden}).reshape(goes_on.size, -1)[batch["at"]]
    outputs = network.heads(
        jnp, params, seen, batch["clock"], tuple(batch["targets"]), batch.get("dropout")
    )
    return outputs, after | {name: value[:, -1] for name, value in sums.items()}


def _losses(params: Arrays, state: Arrays, batch: Batch) -> tuple[Arrays, Arrays]:
    outputs, state = forward(params, state, batch)
    losses = {}
    for name, output in outputs.items():
        target = batch["targets"][name]
        if target.ndim > 1:  # The truth is somewhere in a run of classes.
            classes = jnp.arange(output.shape[1])
            inside = (classes >= target[:, :1]) & (classes <= target[:, 1:])
            loss = jax.nn.logsumexp(output, 1) - jax.nn.logsumexp(output, 1, where=inside)
        elif output.shape[1] > 1:
            loss = optax.softmax_cross_entropy(output, jax.nn.one_hot(target, output.shape[1]))
        elif target.dtype == jnp.int32:
            loss = optax.sigmoid_binary_cross_entropy(output[:, 0], target)
        else:
            loss = jnp.abs(output[:, 0] - target)
        losses[name] = (loss * batch["weights"][name]).sum()
    return losses, state


losses = jax.jit(_losses)


@partial(jax.jit, donate_argnames=("progress", "state"))
def step(
    progress: Progress, state: Arrays, fixed: Arrays, batch: Batch, rates: np.ndarray
) -> tuple[Progress, Arrays]:
    """Learn from one batch. The rates are an argument, so that changing them compiles nothing."""
    learning_rate, weight_decay, averaging = rates

    def total(weights: Arrays) -> tuple[Any, Arrays]:
        each, after = _losses(weights | fixed, state, batch)
        return sum(each.values()) / len(batch["at"]), after

    gradients, state = jax.grad(total, has_aux=True)(progress.weights)
    updates, moments = OPTIMISER.update(gradients, progress.moments)
    updates["numbers"] *= NUMBERS_PACE
    weights = {
        name: weight - learning_rate * (updates[name] + (weight.ndim > 1) * weight_decay * weight)
        for name, weight in progress.weights.items()
    }
    averaged = optax.incremental_update(weights, progress.averaged, averaging)
    return Progress(weights, averaged, moments), state
