"""How well a model did on a set of cases. The data is computed once, then shown in many ways."""

from dataclasses import dataclass

import numpy as np

from casecast.evaluation import metrics
from casecast.evaluation.alarms import AlarmQuality
from casecast.evaluation.backtest import Backtest
from casecast.storage.parts import stored

LONGEST_PREFIX_SHOWN = 40
NOT_HONEST = "NOT AN HONEST TEST"  # opens the method of a test on training cases
EARLY_AUC = 0.75
TABLE = "last activity"  # on a leaderboard: the look-up table that a model has to beat


@stored("leaderboard_entry", "name metrics seconds used")
@dataclass(frozen=True)
class Entry:
    """A row of a leaderboard."""

    name: str
    metrics: dict[str, float | None]
    seconds: float | None  # to fit
    used: bool  # whether these are the model's answers


@stored("length_score", "length prefixes auc")
@dataclass(frozen=True)
class LengthScore:
    length: int
    prefixes: int
    auc: float | None


@stored("calibration_band", "forecast observed prefixes")
@dataclass(frozen=True)
class CalibrationBand:
    forecast: float
    observed: float
    prefixes: int


@stored(
    "outcome_quality",
    "cases true_cases prefixes auc auc_interval "
    "auc_by_length weighted_auc earliness stability calibration",
)
@dataclass(frozen=True)
class OutcomeQuality:
    """The model's outcome probabilities, on undecided prefixes."""

    cases: int
    true_cases: int
    prefixes: int
    auc: float | None
    auc_interval: tuple[float, float] | None
    auc_by_length: tuple[LengthScore, ...]
    weighted_auc: float | None
    earliness: int | None  # the shortest prefix with an AUC of `EARLY_AUC`
    stability: float | None
    calibration: tuple[CalibrationBand, ...]


@stored("list_quality", "days cases ended running expected actual decided")
@dataclass(frozen=True)
class ListQuality:
    """The lists of past export days, on which the leaderboards were measured."""

    days: int
    cases: int
    ended: float  # the share of the rows whose case has ended since
    running: int | None = None  # the cases whose outcome was undecided, if there is an outcome
    # Of the rows with an undecided outcome: the shares that were to be true, that were, and that
    # have been decided since. A case that is still undecided counts by its latest chance.
    expected: float | None = None
    actual: float | None = None
    decided: float | None = None


@stored("assessment", "method leaderboards outcome backtest alarms lists")
@dataclass(frozen=True)
class Assessment:
    method: str  # which cases were measured, in words
    leaderboards: dict[str, tuple[Entry, ...]]  # by `predict`'s name for the target
    outcome: OutcomeQuality | None
    backtest: Backtest | None
    alarms: AlarmQuality | None
    lists: ListQuality | None


def outcome_quality(
    truth: np.ndarray, probability: np.ndarray, case: np.ndarray, length: np.ndarray
) -> OutcomeQuality:
    by_length = metrics.auc_by_length(truth, probability, length, LONGEST_PREFIX_SHOWN)
    return OutcomeQuality(
        cases=len(np.unique(case)),
        true_cases=len(np.unique(case[truth == 1])),
        prefixes=len(truth),
        auc=metrics.auc(truth, probability),
        auc_interval=metrics.auc_interval(truth, probability, case),
        auc_by_length=tuple(LengthScore(*row) for row in by_length),
        weighted_auc=metrics.weighted_auc(by_length),
        earliness=metrics.earliness(by_length, EARLY_AUC),
        stability=metrics.stability(probability, case),
        calibration=tuple(CalibrationBand(*row) for row in metrics.calibration(truth, probability)),
    )
