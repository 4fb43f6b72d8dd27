"""Where in a process cases stop for good: the cure model, fitted to ever finer points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from casecast.cohort.cure import BINS, CureModel, Waits, bin_of
from casecast.cohort.silences import ENDLESS, joined, point_numbers, renumbered
from casecast.log.event_log import EventLog

SURE = 0.75  # above a half, since hiding an open case does more harm than listing an ended one
PLATEAU = 0.05  # the waits have died out when this share is left
FEW = 5
Z_99 = 2.33  # the standard normal's 99th percentile
MOST_VALUES = 50  # of a column that may tell points apart


@dataclass(frozen=True)
class Stops:
    """The points of one grain. `rows`, `waits` and `point` have a row for each event at them."""

    log: EventLog
    rows: np.ndarray
    waits: Waits
    point: np.ndarray
    closed_at: np.ndarray  # the times of the last events that are left out of `rows`
    moment: int  # the bin of time before which a next event is part of the same piece of work
    model: CureModel
    chance: np.ndarray  # the model's, but 0 where the log does not show that cases stop
    is_ending: np.ndarray
    is_backlog: np.ndarray

    @property
    def silence(self) -> np.ndarray:
        """For each point, from when a case will probably never move again."""
        is_sure = self.chance >= SURE
        return np.where(is_sure.any(axis=1), BINS[is_sure.argmax(axis=1)], ENDLESS)

    @property
    def is_settled(self) -> np.ndarray:
        """For each point, whether it is judged by its own cases, and not pooled with others."""
        return (self.silence < ENDLESS) | self.is_backlog | self.is_unclear

    @property
    def is_unclear(self) -> np.ndarray:
        """The points, early in a case, that cases still leave after the longest silences.

        The log is too short to tell a stop there from a long wait (insufficient follow-up), and a
        case with most of its work ahead is more likely waiting.
        """
        log, case, stopped = self.log, self.log.case_of_row[self.rows], self.stopped
        ahead, behind = log.last_rows[case] - self.rows, self.rows - log.first_rows[case]
        is_early = np.bincount(self.point, (ahead - behind) * self.waits.moved) > 0
        # At a plateau, the cases that may still move are few beside the stopped or the movers.
        waiting = np.minimum(1 - stopped, self.model.survival[self.point, self.waits.length])
        has_plateau = np.bincount(self.point, ~self.waits.moved & (waiting <= PLATEAU)) > 0
        return is_early & ~has_plateau & (np.bincount(self.point, stopped) >= FEW)

    @property
    def stopped(self) -> np.ndarray:
        """For each event, the chance that it is its case's last for good."""
        return self.chance[self.point, self.waits.length] * ~self.waits.moved

    def cases(self, marked: np.ndarray) -> np.ndarray:
        """Whether each case's last event is among the marked ones of `rows`."""
        chosen = np.zeros(len(self.log), bool)
        chosen[self.rows] = marked
        return chosen[self.log.last_rows]

    def among(self, marked: np.ndarray) -> Self:
        """With only the marked ones of `rows`."""
        rows, waits, point = self.rows[marked], self.waits[marked], self.point[marked]
        return replace(self, rows=rows, waits=waits, point=point)

    def refine(self, numbers: np.ndarray) -> Self:
        """The finer points that these numbers tell apart."""
        point, examples = renumbered(numbers)
        parent, waits = self.point[examples], self.waits
        model = self.model.refine(waits, point, parent)
        chance = model.chance
        stopped = chance[point, waits.length] * ~waits.moved

        rests = np.flatnonzero(waits.length >= self.moment)
        is_backlog = self._backlogs(point[rests], self.rows[rests], stopped[rests], parent)
        # Without stops of its own to show, a point is at most as final as its parent.
        is_shown = np.bincount(point, stopped) > _fewest(self.log) - 0.5
        chance[~is_shown] = np.minimum(chance, self.chance[parent])[~is_shown]
        chance[is_backlog] = 0
        most_stop = (chance[:, 0] > 0.5) | (chance[:, self.moment] >= SURE)
        is_ending = self.is_ending[parent] | most_stop
        found = {"chance": chance, "is_ending": is_ending, "is_backlog": is_backlog}
        return replace(self, point=point, model=model, **found)

    def telling_column(self, columns: Sequence[str]) -> str | None:
        """The text column that best tells the cases that stop from those that do not, by BIC."""
        stopped, best, most = self.stopped, None, 0.0
        at_stops = np.flatnonzero((np.bincount(self.point, stopped) > 0)[self.point])
        point, stopped = self.point[at_stops], stopped[at_stops]
        usual, points = _entropy(_means(point, stopped)), np.count_nonzero(np.bincount(point))
        for name in columns if len(at_stops) else ():
            values = self.log.events[name].gather(self.rows[at_stops])
            if values.dtype == pl.String and values.n_unique() <= MOST_VALUES:
                group, groups = renumbered(joined(point, values))
                gain = usual - _entropy(_means(group, stopped))
                gain -= (len(groups) - points) * np.log(len(point)) / 2
                best, most = (name, gain) if gain > most + 1 else (best, most)
        return best

    def _backlogs(
        self, point: np.ndarray, rows: np.ndarray, stopped: np.ndarray, parent: np.ndarray
    ) -> np.ndarray:
        """The finer points at which cases stop only lately, while the earlier ones moved on.

        Earlier is before a third of all stops, and not before some date, since an export may lack
        the cases that ended long ago. At a newer point it is the first few cases, or its parent's.
        """

        def total(values: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(point, values, len(parent))

        if not (stops := stopped > 0).any():
            return self.is_backlog[parent]
        time = self.log.times[rows]
        stop_times = np.append(time[stops], self.closed_at)
        weights = np.append(stopped[stops], np.ones(len(self.closed_at)))
        early = time <= np.quantile(stop_times, 1 / 3, weights=weights, method="inverted_cdf")
        is_new = total(early) < FEW
        at_stops, rank = (total(stopped) > 0)[point], np.zeros(len(rows))
        visits = pl.DataFrame({"point": point[at_stops], "time": time[at_stops]})
        rank[at_stops] = visits.select(pl.col("time").rank().over("point"))["time"]
        early = np.where(is_new[point], rank <= FEW, early)

        count = np.maximum(total(), 1)
        share = total(stopped) / count
        # Wilcoxon's rank-sum test, of whether the cases that stop are the later ones.
        excess = stopped - share[point]
        is_later = total(excess * rank) / count > Z_99 * np.sqrt(total(excess**2) / 12)
        is_recent = is_later & (total(stopped * early) < share * total(early) / 3)
        return is_recent | (self.is_backlog[parent] & is_new)


def fit_stops(log: EventLog, end: int, known: np.ndarray, finished: np.ndarray) -> list[Stops]:
    """The stops in the whole log, at steps and at pairs, in an export that was made at `end`.

    The final silences of the cases marked `known` are left out, and those marked `finished` last
    for ever.
    """
    moved = np.diff(log.case_of_row, append=-1) == 0
    length = np.where(moved, np.roll(log.times, -1), end) - log.times
    length[log.last_rows[finished]] = ENDLESS
    waits = Waits(bin_of(length), moved, bin_of(end - log.times))
    moment = int(bin_of(length.sum(where=moved, dtype=float) / max(moved.sum(), 1) / 100)) + 1

    step, pair = point_numbers(log, np.arange(len(log)))
    silent = ~moved & ~known[log.case_of_row]
    rows = np.flatnonzero(moved | silent)
    prior, no = CureModel.prior(waits), np.zeros(1, bool)
    closed_at = log.times[log.last_rows[known]]
    whole = Stops(log, rows, waits[rows], 0 * rows, closed_at, moment, prior, prior.chance, no, no)
    common = whole.among((np.bincount(step, silent) >= _fewest(log))[step[rows]])
    steps = common.refine(step[common.rows])
    return [whole, steps, steps.refine(pair[common.rows])]


def with_column(grains: list[Stops], columns: Sequence[str]) -> tuple[list[Stops], str | None]:
    """With a finer grain, if one of `columns` tells which cases stop; and that column."""
    pairs = grains[-1]
    if column := pairs.telling_column(columns):
        grains = [*grains, pairs.refine(point_numbers(pairs.log, pairs.rows, column)[-1])]
    return grains, column


def pooled_silence(grains: list[Stops]) -> int:
    """From when a case has stopped at the points that are too rare to show it on their own."""
    whole, finest = grains[0], grains[-1]
    rest = whole.among(~np.isin(whole.rows, finest.rows[finest.is_settled[finest.point]]))
    return int(rest.refine(rest.point).silence.min(initial=ENDLESS))


def _fewest(log: EventLog) -> int:
    """The cases that must stop at a point to show anything."""
    return 3 if log.case_count > 20 else 2


def _means(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the mean of its group."""
    return np.bincount(group, values)[group] / np.bincount(group)[group]


def _entropy(chances: np.ndarray) -> float:
    """Summed over independent yes-or-no draws with these chances."""
    both = np.append(chances, 1 - chances)
    return float(-np.sum(both * np.log(np.maximum(both, 1e-12))))
