"""Crediting a tree's answer to the columns on the way to its leaf.

Each split moves the mean of the leaves that can still be reached, and its column gets that move.
The credits add up to the answer less the tree's mean, at a small fraction of the cost of SHAP.
"""

from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Paths:
    credits: csr_array  # [the leaves of all trees, columns]
    first_leaves: np.ndarray  # of each tree
    means: np.ndarray  # of each tree

    def credit(self, leaves: np.ndarray) -> np.ndarray:
        """The sum over trees, from each row's leaf in each tree."""
        reached = (leaves.reshape(-1, len(self.means)) + self.first_leaves).ravel()
        starts = np.arange(0, len(reached) + 1, len(self.means))
        shape = (len(starts) - 1, self.credits.shape[0])
        return (csr_array((np.ones(len(reached)), reached, starts), shape) @ self.credits).toarray()


def find_paths(booster: lightgbm.Booster) -> Paths:
    leaves: list[int] = []
    columns: list[int] = []
    moves: list[float] = []

    def descend(node: dict[str, Any], first: int) -> tuple[float, int, list[int]]:
        """The mean, the rows and the leaves beneath a node."""
        if "leaf_value" in node:
            own = first + node.get("leaf_index", 0)
            return node["leaf_value"], max(node.get("leaf_count", 1), 1), [own]
        sides = [descend(node[side], first) for side in ("left_child", "right_child")]
        rows = sum(count for _, count, _ in sides)
        mean = sum(value * count for value, count, _ in sides) / rows
        for value, _, beneath in sides:
            leaves.extend(beneath)
            columns.extend([node["split_feature"]] * len(beneath))
            moves.extend([value - mean] * len(beneath))
        return mean, rows, sides[0][2] + sides[1][2]

    trees = booster.dump_model()["tree_info"]
    firsts = np.cumsum([0, *(tree["num_leaves"] for tree in trees)])
    means = [descend(tree["tree_structure"], int(firsts[at]))[0] for at, tree in enumerate(trees)]
    places = np.array([leaves, columns], np.int64)
    credits = csr_array((moves, tuple(places)), (firsts[-1], booster.num_feature()))
    return Paths(credits, firsts[:-1], np.array(means))
