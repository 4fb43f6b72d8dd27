"""The options of training."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from casecast.errors import InputError
from casecast.evaluation.alarms import Alarms
from casecast.model.presets import Preset, find_preset
from casecast.storage.parts import stored

SEEDS = 2**30


@stored(
    "train_config",
    "outcome preset time_limit seed encoding bucketing balance search learners "
    "closed cost use ignore working_hours holidays pause alarms",
)
@dataclass(frozen=True)
class TrainConfig:
    """What `train` was asked for, by the names of its arguments. None leaves a choice to it."""

    outcome: str | None  # the rule; None also for a table of labels
    preset: str
    time_limit: float | None
    seed: int
    encoding: str | None
    bucketing: str | None
    balance: str | None
    search: str | None
    learners: Sequence[Any]  # A model's own config has none: they are fitted, in its stack.
    closed: str | None
    cost: str | None
    use: tuple[str, ...]
    ignore: tuple[str, ...]
    working_hours: str | None
    holidays: tuple[str, ...]
    pause: str | None
    alarms: Alarms

    @cached_property
    def settings(self) -> Preset:
        """The preset, with the choices that overrule it."""
        return find_preset(
            self.preset,
            self.time_limit,
            encoding=self.encoding,
            bucketing=self.bucketing,
            balance=self.balance,
            search=self.search,
            learners=self.learners,
        )

    def check(self, with_outcome: bool) -> None:
        """Raise an `InputError` for options that cannot work, before any log is read."""
        if not 0 <= self.seed < SEEDS:
            raise InputError(f"The seed must be from 0 to {SEEDS - 1:,}, not {self.seed}.")
        if not with_outcome and self.alarms != Alarms():
            raise InputError("Alarms are raised on an outcome. Give --outcome too.")
        if not with_outcome and self.learners:
            raise InputError("Learners join the stack for an outcome. Give an outcome too.")
