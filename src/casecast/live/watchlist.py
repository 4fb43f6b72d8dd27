"""The list of open cases: who is on it, in what order, and who raises an alarm."""

import numpy as np

from casecast.live.open_cases import OpenCases
from casecast.live.rows import as_rows
from casecast.live.scorer import Scorer, Scores
from casecast.live.store import Store, StoredAlarm
from casecast.log.records import Record
from casecast.log.walk import Arrays
from casecast.rules.rule import NEVER

RISK_BANDS = 10
CASES_AT_A_TIME = 2_000
UNSCORED = {
    "scored_at": np.array([-NEVER]),
    "silence": np.array([-1]),  # not looked up yet
    "running": np.array([False]),
    "probability": np.array([0.0]),
    "remaining_days": np.array([0.0]),
    "deadline": np.array([NEVER]),
    "alarm": np.array([False]),
    "dormant": np.array([False]),
}


class Watchlist:
    """Beside its state, a case has a standing: what its last scoring said."""

    def __init__(self, scorer: Scorer, store: Store) -> None:
        self.scorer, self.store = scorer, store
        self.cases = OpenCases(scorer.start(1) | UNSCORED)

    def put(self, names: list[str], state: Arrays, columns: Arrays | None = None) -> None:
        """Take in cases that have had events, with their answers at the last, if known."""
        standing = _standing(columns, columns["time"]) if columns else {}
        self.cases.put(names, state | UNSCORED | standing)

    def rescore(self, slots: np.ndarray, now: int) -> None:
        self.note(slots, self.scorer.score(self.cases.get(slots), now), now)

    def note(self, slots: np.ndarray, scores: Scores, now: int) -> None:
        """Take in scores as of `now`. Their alarms are on disk before anything changes."""
        times = np.maximum(scores.columns["time"], now)
        if alarms := self.alarms_in(scores, self.cases["name"][slots], times, True):
            with self.store.writing():
                self.store.add_alarms(alarms)
        self.cases.update(slots, _standing(scores.columns, times))

    def drop_ended(self, now: int) -> None:
        """Take off the cases that have been silent for as long as ended ones are."""
        cases = self.cases
        if len(slots := cases.where(cases["silence"] < 0)):
            cases.update(slots, {"silence": self.scorer.silence(cases["steps"][slots])})
        ended = cases.where(np.maximum(now - cases["features/time"], 0) >= cases["silence"])
        if names := cases["name"][ended].tolist():
            cases.drop(names)
            with self.store.writing():
                self.store.set_status(names, "ended")

    def matching(self, search: str, only_alarms: bool) -> np.ndarray:
        slots = self.cases.where(self.cases["alarm"] if only_alarms else True)
        if search := search.strip().casefold():
            names = self.cases["name"][slots].tolist()
            slots = slots[np.array([search in name.casefold() for name in names], bool)]
        return slots

    def ranked(self, slots: np.ndarray, most: int) -> np.ndarray:
        """The first few: running cases by falling probability, then by the time that is left."""
        rank = self.cases["running"][slots] * 2 + self.cases["probability"][slots]
        rank -= self.cases["dormant"][slots] * 4
        if 0 < most < len(slots):
            leading = rank >= np.partition(rank, -most)[-most]
            slots, rank = slots[leading], rank[leading]
        began, remaining = self.cases["features/began"], self.cases["remaining_days"]
        return slots[np.lexsort((began[slots], -remaining[slots], -rank))[:most]]

    def rows(self, slots: np.ndarray, now: int) -> list[Record]:
        """The answers of ranked cases as of `now`."""
        rows: list[Record] = []
        for first in range(0, len(slots), CASES_AT_A_TIME):
            some = slots[first : first + CASES_AT_A_TIME]
            columns = self.scorer.score(self.cases.get(some), now).columns
            columns["activity"] = self.cases["steps"][some, 1, 0]
            rows += as_rows(
                self.cases["name"][some].tolist(), columns, self.scorer.model.read_options
            )
        # In a long list, the ranks come from scores that are a little older than these.
        return sorted(rows, key=_rank, reverse=True)

    def counts(self) -> dict[str, int | list[int]]:
        running = self.cases.where(self.cases["running"] & ~self.cases["dormant"])
        chances = self.cases["probability"][running]
        bands = (chances * RISK_BANDS).astype(np.intp).clip(0, RISK_BANDS - 1)
        return {
            "open": len(self.cases),
            "running": len(running),
            "dormant": len(self.cases.where(self.cases["dormant"])),
            "at_risk": int(self.cases["alarm"][running].sum()),
            "by_risk": np.bincount(bands, minlength=RISK_BANDS).tolist(),
        }

    def alarms_in(
        self, scores: Scores, names: np.ndarray, times: np.ndarray, heeded: np.ndarray | bool
    ) -> list[StoredAlarm]:
        """An alarm for each heeded moment that is at or above the threshold, or past a deadline."""
        (rows,) = ((scores.lapsed | scores.columns.get("alarm", False)) & heeded).nonzero()
        rule, alarms = self.scorer.model.outcome, []
        for row in sorted(rows.tolist(), key=times.__getitem__):
            cause = "deadline" if scores.lapsed[row] else "risk"
            chance = 1.0 if scores.lapsed[row] else float(scores.columns["probability"][row])
            alarms.append(StoredAlarm(names[row], rule, int(times[row]), cause, chance))
        return alarms


def _rank(row: Record) -> tuple[bool, str, float]:
    return not row["dormant"], row["status"], row.get("probability", 0)


def _standing(columns: Arrays, times: np.ndarray) -> Arrays:
    kept = ("probability", "remaining_days", "deadline", "alarm", "dormant")
    standing = {name: columns[name] for name in kept if name in columns}
    return standing | {"scored_at": times, "running": columns["status"] == "running"}
