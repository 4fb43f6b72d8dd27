"""The time until a case ends, as one distribution. Its date, range and chances are read from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np
from scipy.special import logit

from casecast.evaluation.assessment import TABLE
from casecast.features.timing import DAYS_IDLE
from casecast.learners.lstm import Head
from casecast.learners.survival.curves import TINY, Curves, survival_of
from casecast.learners.survival.hazard_trees import HazardTrees
from casecast.log.walk import Arrays
from casecast.storage.parts import stored
from casecast.targets.blend import SHARES, SPREAD, probability
from casecast.targets.calibration import Calibration, evidence, fit_calibration
from casecast.targets.deadline import DeadlineTie, days_to_deadline, fit_tie, late_sign
from casecast.targets.sample import Sample
from casecast.targets.target import FitContext, Labels, Metrics, Prefixes, Target
from casecast.targets.waits import bins_for, hazard_job, longest_waits, waits_until
from casecast.workers.jobs import Done, Job

USUAL_SHARES = {"trees": 0.55, "lstm": 0.35, TABLE: 0.1}
USUAL_DEADLINE_SHARE = 0.6
RANGE = np.array([0.5, 0.9, 0.1])  # the chances of outlasting the median, the low and the high end
LEVELS = np.arange(0.1, 1, 0.2)  # at which a distribution is checked
LIGHTER = 0.5  # the least shape of a tail that errors are averaged over: a heavy one has no mean


@stored("target/time_left", "hazard_trees tie longest_waits shares calibration deadline_share")
@dataclass(frozen=True)
class TimeLeft(Target):
    name = "remaining_days"
    title = "Remaining days"
    needs_validation = False
    learns_from_lists = True

    hazard_trees: HazardTrees
    tie: DeadlineTie
    longest_waits: tuple[float, ...]  # in days, after each activity
    shares: dict[str, float] = field(default_factory=USUAL_SHARES.copy)  # by learner
    calibration: Calibration = Calibration()  # noqa: RUF009 (frozen)
    # In the chance of being late, beside the outcome's own learners.
    deadline_share: float = USUAL_DEADLINE_SHARE

    @classmethod
    def labels(cls, prefixes: Prefixes) -> Labels | None:
        """An open case counts too: it has lasted at least until the end of the log."""
        cohort = prefixes.cohort
        if not cohort.closed.any():
            return None
        # An ending that shows only after a silence is missing from the log's last days.
        unnoticed = np.median((cohort.listed_until - cohort.closed_at)[cohort.closed])
        waits = _waits(prefixes, cohort.end - int(unnoticed))
        return Labels(waits, (waits[:, 1] >= 0) * prefixes.in_window)

    def test_labels(self, prefixes: Prefixes) -> Labels:
        """A case that will never end has no date to be wrong about."""
        waits, ends = _waits(prefixes, prefixes.cohort.end), ~prefixes.cohort.dormant[prefixes.case]
        return Labels(waits, ends * (waits[:, 1] > 0) * np.isfinite(waits[:, 0]).any())

    @classmethod
    def head(cls, prefixes: Prefixes) -> Head:
        labels = cls.labels(prefixes)
        assert labels
        return Head("wait", importance=4, edges=bins_for(labels, prefixes.evenly).edges)

    @classmethod
    def jobs(cls, sample: Sample, context: FitContext) -> dict[str, Job]:
        labels = cls.labels(context.prefixes)
        assert labels
        return {f"{cls.name}/trees": hazard_job(sample, labels, context)}

    @classmethod
    def assemble(
        cls, sample: Sample, done: Mapping[str, Done], lstm: np.ndarray | None, context: FitContext
    ) -> Self:
        shares = {
            name: it for name, it in USUAL_SHARES.items() if name != "lstm" or lstm is not None
        }
        trees, longest = done[f"{cls.name}/trees"].result, longest_waits(context)
        return cls(trees, fit_tie(context.prefixes), longest, shares)

    def predict(self, readings: Arrays) -> Arrays:
        """Each learner's survival curves."""
        last = readings["last"]
        curves = {"trees": survival_of(self.hazard_trees.hazards(readings["table"], last))}
        if (by_bin := readings.get(f"lstm/{self.name}")) is not None:
            curves["lstm"] = 1 - by_bin[:, :-1].cumsum(axis=1)
        return curves | {TABLE: self.table[last]}

    def settle(self, forecast: Arrays) -> Arrays:
        """The blended and calibrated curves, and their say in the chance of being late."""
        rows = len(forecast["last"])
        settled = {
            f"{self.name}/final": self._blend(forecast, self.shares),
            f"{self.name}/shift": np.full(rows, self.calibration.shift),
            f"{self.name}/slope": np.full(rows, self.calibration.slope),
        }
        if self.tie.is_exact and "outcome/final" in forecast:
            own, share = self.outcome_log_odds(forecast | settled)
            blended = (1 - share) * logit(forecast["outcome/final"]) + share * own
            settled["outcome/final"] = probability(blended)
            settled["outcome/time left"] = np.where(
                share > 0, probability(own), probability(blended)
            )
        return settled

    def calibrate(self, lists: Prefixes, until: int) -> dict[str, Any]:
        waits = _waits(lists, until)
        shares = self._best_shares(lists.facts, waits, evidence(lists.case))
        curves = Curves(self.hazard_trees.bins, self._blend(lists.facts, shares))
        # A quantile is checked only where the log watched that long, whatever came of the case.
        days = curves.days(LEVELS)
        row, level = np.nonzero((days > 0) & (days <= waits[:, 1:]))
        outlasted = waits[row, 0] > days[row, level]
        calibration = fit_calibration(logit(LEVELS)[level], outlasted, lists.case[row])
        return {"shares": shares, "calibration": calibration}

    def curves(self, forecast: Arrays) -> Curves:
        """Moved to agree with the outcome's chance, as far as the deadline ties them."""
        curves = self._unmoved(forecast)
        if self.tie == DeadlineTie() or "outcome/final" not in forecast:
            return curves
        sign, own = late_sign(forecast), curves.beyond(days_to_deadline(forecast))
        late = np.where(sign > 0, forecast["outcome/final"], 1 - forecast["outcome/final"])
        follows = np.where(late > own, self.tie.late_only_if_outlasted, self.tie.late_if_outlasted)
        return replace(curves, moved=(own, np.where(follows & (sign != 0), late, own)))

    def outcome_log_odds(self, forecast: Arrays) -> tuple[np.ndarray, np.ndarray]:
        """What the curves alone say of the outcome, and their share in its log odds."""
        sign = late_sign(forecast)
        late = logit(self._unmoved(forecast).beyond(days_to_deadline(forecast)))
        return sign * late, np.abs(sign) * self.deadline_share

    def stuck(self, facts: Arrays) -> np.ndarray:
        """From 0 at the longest wait seen after the last activity, to 1 at twice that."""
        times = facts["clock"][:, DAYS_IDLE] / self._longest_waits[facts["last"]]
        return np.minimum(np.maximum(times - 1, 0), 1)

    def columns(self, answers: Arrays, facts: Arrays) -> Arrays:
        curves, is_open = self.curves(facts), np.logical_not(facts.get("closed", False))
        names = (self.name, f"{self.name}_low", f"{self.name}_high")
        columns = dict(zip(names, curves.days(RANGE).T * is_open, strict=True))
        if (within := facts.get("within")) is None:
            return columns
        columns["ends_within"] = 1 - curves.beyond(within) * is_open
        if self.tie.is_exact and "outcome/final" in facts:
            columns["probability_within"] = self.tie.chance_within(facts | columns, 0)
        return columns

    def metrics(self, truth: np.ndarray, answers: Arrays, facts: Arrays) -> dict[str, Metrics]:
        """Errors are measured up to the end of the log, and so are the gaps between learners.

        A case that is still open there adds its likely further error to every learner alike.
        """
        (days, watched), curves = truth.T, self.curves(facts)
        median, low, high = curves.days(RANGE).T
        bounded = replace(curves, bins=replace(curves.bins, shape=max(curves.bins.shape, LIGHTER)))
        to_come = bounded.days(np.maximum(bounded.beyond(watched)[:, None] * LEVELS, 1e-6))
        unseen = np.abs(to_come - np.maximum(median, watched)[:, None]).mean(axis=1)
        seen = np.minimum(days, watched)

        def error(guess: np.ndarray) -> Metrics:
            errors = np.abs(np.minimum(guess, watched) - seen) + unseen * (days > watched)
            return {"mae": float(errors.mean())}

        figures = {
            learner: error(Curves(curves.bins, answers[learner]).days(RANGE[:1])[:, 0])
            for learner in USUAL_SHARES
            if learner in answers
        }
        outside = (days < low)[low <= watched], (days > high)[high <= watched]
        coverage = 1 - sum(float(it.mean()) for it in outside) if all(map(len, outside)) else None
        width = float(np.mean(high - low))
        return figures | {"final": error(median) | {"coverage": coverage, "width": width}}

    @property
    def used(self) -> str:
        sharing = [name for name, share in self.shares.items() if share]
        return sharing[0] if len(sharing) == 1 else "blend"

    @cached_property
    def table(self) -> np.ndarray:
        """The survival curve for each last activity, and then for all together."""
        return survival_of(self.hazard_trees.by_last_activity)

    @property
    def share_unseen(self) -> float:
        """Of all open cases, the share that outlasts the bins. Their dates are extrapolated."""
        return float(self.table[-1, -1])

    @cached_property
    def _longest_waits(self) -> np.ndarray:
        return np.array(self.longest_waits)

    def _unmoved(self, forecast: Arrays) -> Curves:
        final, shift, slope = (forecast[f"{self.name}/{it}"] for it in ("final", "shift", "slope"))
        return Curves(self.hazard_trees.bins, final, shift, slope)

    def _blend(self, forecast: Arrays, shares: Mapping[str, float]) -> np.ndarray:
        """The trees take the share of an LSTM that a time limit left out."""
        trees = forecast[f"{self.name}/trees"]
        parts = (it * forecast.get(f"{self.name}/{name}", trees) for name, it in shares.items())
        blend = sum(parts, 0 * trees) / sum(shares.values())
        if (stuck := self.stuck(forecast)).any():
            # Trees cannot extrapolate. A silence beyond all seen is as likely as not to double.
            idle = forecast["clock"][:, DAYS_IDLE, None] + TINY
            blend = np.maximum(blend, stuck[:, None] * idle / (idle + self.hazard_trees.bins.ends))
        return blend

    def _best_shares(self, forecast: Arrays, waits: np.ndarray, cases: float) -> dict[str, float]:
        """By the ranked probability score up to the end of the log. Few cases move them little."""
        bins, names = self.hazard_trees.bins, list(self.shares)
        outlasted, counts = waits[:, :1] > bins.ends, (bins.ends <= waits[:, 1:]) * bins.widths
        errors = np.array([forecast[f"{self.name}/{name}"] - outlasted for name in names])
        products = np.einsum("irb,jrb,rb->ij", errors, errors, counts, optimize=True)
        grid = np.array([it for it in product(SHARES, repeat=len(names)) if np.isclose(sum(it), 1)])
        losses = np.einsum("gi,ij,gj->g", grid, products, grid)
        usual = np.array([USUAL_SHARES[name] for name in names])
        distance = (((grid - usual / usual.sum()) / SPREAD) ** 2).sum(axis=1) / 2
        best = grid[np.argmin(cases * np.log(losses + 1e-12) + distance)]
        return dict(zip(names, best.tolist(), strict=True))


def _waits(prefixes: Prefixes, until: int) -> np.ndarray:
    return waits_until(prefixes.cohort.closed_at[prefixes.case], prefixes.moments.time, until)
