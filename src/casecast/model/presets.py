"""The presets: how much work training may be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from casecast.cohort.moments import IDLE_SHARE
from casecast.errors import InputError, one_of
from casecast.features.encodings import ENCODINGS
from casecast.learners.balance import BALANCES
from casecast.learners.bucketing import BUCKETINGS
from casecast.learners.lstm import Settings
from casecast.learners.recipes import RECIPES, Recipe
from casecast.learners.tuning import SEARCHES, Search

CELLS_A_SECOND = 200_000  # of the sampled table, that a time limit leaves room for
FEWEST_ROWS = 2000  # that a sample keeps, however wide its table


@dataclass(frozen=True)
class Preset:
    stack: Recipe
    lstm: Settings | None
    learning_rate: float  # of the trees for time, cost and the next activity
    most_events: int  # a larger log is sampled by case
    most_cells: int  # rows times columns of a table that trees learn from
    encoding: str = "history"
    idle_share: float = IDLE_SHARE
    encoding_size: int | None = None  # the events of a window or index

    @property
    def most_trials(self) -> int:
        """The rows that trees learn a hazard from."""
        return max(5 * FEWEST_ROWS, self.most_cells // 100)

    def most_rows(self, columns: int) -> int:
        return max(FEWEST_ROWS, self.most_cells // columns)


PRESETS = {
    "fast": Preset(RECIPES["fast"], None, 0.25, 400_000, 3_000_000),
    "balanced": Preset(RECIPES["balanced"], Settings(), 0.2, 1_000_000, 6_000_000),
    "best": Preset(RECIPES["best"], Settings(width=96, steps=8000), 0.05, 3_000_000, 40_000_000),
    "paper": Preset(RECIPES["paper"], None, 0.25, 1_500_000, 60_000_000, "last_state", 0),
}


def find_preset(
    name: str,
    time_limit: float | None = None,
    *,
    encoding: str | None = None,
    bucketing: str | None = None,
    balance: str | None = None,
    search: str | None = None,
    learners: Sequence[Any] = (),
) -> Preset:
    """The named preset with the choices given, on a sample small enough for the time limit."""
    preset = PRESETS[one_of(PRESETS, "preset", name)]
    stack = replace(
        preset.stack.with_learners(learners),
        bucketing=one_of(BUCKETINGS, "bucketing", bucketing or preset.stack.bucketing),
        balance=one_of(BALANCES, "balance", balance or preset.stack.balance),
    )
    if search:
        sampler = one_of(SEARCHES, "search", search)
        stack = replace(stack, search=None if sampler == "none" else Search(sampler))
    encoding = one_of(ENCODINGS, "encoding", encoding or preset.encoding)
    preset = replace(preset, stack=stack, encoding=encoding)
    if time_limit is None:
        return preset
    if not 0 < time_limit < 1e9:
        raise InputError(f"The time limit must be a positive number of seconds, not {time_limit}.")
    cells = round(time_limit * CELLS_A_SECOND)
    return replace(
        preset,
        most_cells=min(preset.most_cells, cells),
        most_events=min(preset.most_events, max(cells // 10, 20_000)),
    )
