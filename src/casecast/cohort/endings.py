"""Telling ended cases from open ones, by how long cases wait after their last two activities."""

import json
import shlex
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from casecast.cohort.waits import ENDLESS, FEW_CASES, Waits
from casecast.log.event_log import ACTIVITY, EventLog
from casecast.storage.parts import stored

MIN_RESUMED = 3  # cases that must go on after a pair, to overrule an ending at its last step
# The user is asked where fewer of the cases have ended, or more mistakes are to be expected.
MIN_ENDED = 0.1
MISTAKES_PER_OPEN_CASE = 0.15
MISTAKES_PER_CASE = 0.01
FADING_SHARE = 0.05  # of the closed cases that stop at no usual ending
JOIN = "\x1f"


@stored("endings", "after_step after_pair explanation doubt otherwise")
@dataclass(frozen=True)
class Endings:
    """The microseconds of silence after which a case counts as ended, by how it stopped.

    A step is an activity with its lifecycle transition. `after_pair` holds the exceptions to
    `after_step`, and `otherwise` is for a case that is in neither.
    """

    after_step: dict[str, int]
    after_pair: dict[str, int]
    explanation: str
    doubt: str | None = None
    otherwise: int = ENDLESS

    def silence(self, log: EventLog) -> np.ndarray:
        """For each case, the silence from which it counts as ended; `ENDLESS` if none does."""
        last = log.last_rows
        steps = _steps(log, np.concatenate([last, np.maximum(last - 1, log.first_rows)])).to_list()
        count = len(last)
        return np.array(
            [
                self.after_pair.get(
                    _pair(before, step, length), self.after_step.get(step, self.otherwise)
                )
                for step, before, length in zip(
                    steps[:count], steps[count:], log.lengths.tolist(), strict=True
                )
            ],
            dtype=np.int64,
        )

    def ended(self, log: EventLog, now: int) -> np.ndarray:
        return np.maximum(now - log.times[log.last_rows], 0) >= self.silence(log)


def fit_endings(log: EventLog, closed: np.ndarray | None = None) -> Endings:
    """Learn how cases end: from their silences, or from the cases marked as `closed`."""
    if not len(log):
        return Endings({}, {}, "The log has no events.")
    steps = _steps(log, np.arange(len(log)))
    names = steps.unique(maintain_order=True).to_list()
    step = steps.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
    before = np.roll(step, 1)
    before[log.first_rows] = len(names)
    pair = step * (len(names) + 1) + before
    waits = Waits.of(log, step, closed)

    after_step, after_pair = {}, {}
    mistakes = np.zeros(len(log))
    for rows in _groups(step, log.last_rows):
        verdict = waits.judge(rows)
        after_step[names[step[rows[0]]]] = verdict.silence
        mistakes[rows] = verdict.mistakes
    for rows in _groups(pair, np.flatnonzero(np.isin(step, step[log.last_rows]))):
        verdict, row = waits.judge(rows), rows[0]
        name = names[step[row]]
        if waits.resumed[rows].sum() >= MIN_RESUMED or verdict.silence < after_step[name]:
            mistakes[rows] = verdict.mistakes
            if verdict.silence != after_step[name]:
                first = before[row] == len(names)
                key = _pair(name if first else names[before[row]], name, 1 if first else 2)
                after_pair[key] = verdict.silence

    endings = Endings({k: v for k, v in after_step.items() if v != ENDLESS}, after_pair, "")
    end = int(log.times.max())
    if closed is not None:
        elsewhere = np.array([name not in endings.after_step for name in names])[step]
        fading = _fading(endings, waits.length[waits.resumed & elsewhere], waits.long_wait)
        faded = closed & fading.ended(log, end) & ~endings.ended(log, end)
        if faded.sum() > max(FADING_SHARE * closed.sum(), FEW_CASES):
            endings = fading
    ended = endings.ended(log, end)
    doubt = _doubt(log, ended, mistakes.sum()) if closed is None else None
    return replace(endings, explanation=_explanation(log, ended, closed is not None), doubt=doubt)


def _fading(endings: Endings, waits: np.ndarray, long_wait: int) -> Endings:
    """Where cases stop at any point, a silence beyond nearly all waits ends one too."""
    silence = max(int(np.quantile(np.append(waits, 0), 0.999, method="higher")), long_wait)
    pairs = {pair: silence if own == ENDLESS else own for pair, own in endings.after_pair.items()}
    return replace(endings, after_pair=pairs, otherwise=silence)


def _steps(log: EventLog, rows: np.ndarray) -> pl.Series:
    activities = log.events[ACTIVITY].gather(rows)
    if log.read_options.lifecycle not in log.events.columns:
        return activities
    transitions = log.events[log.read_options.lifecycle].gather(rows)
    return activities + JOIN + transitions.cast(pl.String).fill_null("")


def _pair(before: str, step: str, length: int) -> str:
    return f"{before if length > 1 else ''}{JOIN}{step}"


def _groups(keys: np.ndarray, wanted_rows: np.ndarray) -> list[np.ndarray]:
    """The rows of each key that occurs in `wanted_rows`."""
    rows = np.flatnonzero(np.isin(keys, keys[wanted_rows]))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(keys[rows])) + 1)


def _explanation(log: EventLog, ended: np.ndarray, told: bool) -> str:
    source = "the cases known to be closed" if told else "how long cases wait after each activity"
    if not ended.any():
        return f"No ending could be inferred from {source}."
    last = log.events[ACTIVITY].gather(log.last_rows[ended]).value_counts()
    counts = last.sort("count", ACTIVITY, descending=True).rows()
    main = ", ".join(f'"{activity}" ({count:,})' for activity, count in counts[:4])
    others = f" and {len(counts) - 4} more" if len(counts) > 4 else ""
    return (
        f"Endings were inferred from {source}. "
        f"{ended.sum():,} of {len(ended):,} cases have ended, after {main}{others}."
    )


def _doubt(log: EventLog, ended: np.ndarray, mistakes: float) -> str | None:
    cases, open_cases = len(ended), int((~ended).sum())
    if ended.mean() < MIN_ENDED:
        why = f"{cases - open_cases:,} of {cases:,} cases stop at a clear ending, which is too few"
    elif mistakes > MISTAKES_PER_OPEN_CASE * open_cases + max(MISTAKES_PER_CASE * cases, 3):
        why = (
            f"about {mistakes:,.0f} of {cases:,} cases have gone silent at a point from which "
            "others went on, or that too few have reached"
        )
    else:
        return None
    rule = " | ".join(f"F({json.dumps(name, ensure_ascii=False)})" for name in _final(log))
    return (
        f"Cannot tell open cases from closed ones: {why}. Say when a case is closed, for example "
        f"--closed {shlex.quote(rule)}, or give --closed all if every case in the log has finished."
    )


def _final(log: EventLog) -> list[str]:
    """A few activities that come near the end wherever they occur, and cover most cases."""
    to_come = log.last_rows[log.case_of_row] - np.arange(len(log))
    late = to_come <= np.maximum(log.lengths // 5, log.lengths > 4)[log.case_of_row]
    reached = (
        pl.DataFrame({"name": log.events[ACTIVITY], "case": log.case_of_row, "late": late})
        .with_columns(last=to_come == 0)
        .group_by("name", "case")
        .agg(pl.col("late").first(), pl.col("last").any())
        .group_by("name")
        .agg("case", pl.col("late").mean(), pl.col("last").sum())
        .sort("last", "name", descending=True)
    )
    chosen, covered = [], np.zeros(log.case_count, bool)
    for name, cases, late_share, last_in in reached.iter_rows():
        stops_here = late_share >= 0.6 and last_in >= 0.2 * len(cases)
        if stops_here and (~covered[cases]).sum() >= 0.01 * log.case_count:
            chosen.append(name)
            covered[cases] = True
    return chosen[:5] or [reached["name"][0]]
