"""From forecasts to the columns that users get."""

import numpy as np
import polars as pl

from casecast.cohort.closing import Closing, counted_rows
from casecast.log.event_log import EventLog
from casecast.log.read_options import ReadOptions
from casecast.log.walk import Arrays, take
from casecast.model.predictor import Predictor
from casecast.model.tracker import part
from casecast.rules.rule import NEVER, UNDECIDED


def answers(
    forecast: Arrays,
    predictor: Predictor,
    closed: np.ndarray | bool,
    dormant: np.ndarray | bool = False,
) -> Arrays:
    """The answer at each moment. `closed` marks the cases that were closed explicitly.

    At one of its own events, a case is never `dormant`.
    """
    undecided = forecast["verdict"] == UNDECIDED
    verdict = np.where(closed & undecided, forecast["final"], forecast["verdict"])
    running = verdict == UNDECIDED
    columns = {
        "events": forecast["events"],
        "time": forecast["time"],
        "status": _STATUS[running.astype(np.intp)],
    }
    facts = forecast | {"verdict": verdict, "closed": np.zeros_like(running) | closed}
    for name, target in predictor.targets.items():
        columns |= target.columns(part(name, forecast), facts | columns)
    if "deadline" in forecast:
        columns["deadline"] = np.where(running, forecast["deadline"], NEVER)
        columns["days_left"] = np.where(running, forecast["days_left"], np.nan)
    is_dormant = np.zeros_like(running) | dormant
    if "probability" in columns and predictor.threshold is not None:
        columns["alarm"] = running & ~is_dormant & (columns["probability"] >= predictor.threshold)
    return columns | {"dormant": is_dormant}


def frozen_at_close(forecast: Arrays, log: EventLog, closing: Closing) -> Arrays:
    """The forecast at each event, where events after a case's closing event repeat that one's.

    Only `events` and `time` stay their own. `closed` is added: the events that `answers` decides.
    """
    closed = forecast["closes"] & (not closing.only_at_export)
    forecast = forecast | {"closed": closed}
    if not closed.any():
        return forecast
    own = {name: forecast[name] for name in ("events", "time")}
    return take(forecast, counted_rows(log, closed)) | own


def as_frame(cases: pl.Series, columns: Arrays, options: ReadOptions) -> pl.DataFrame:
    def series(name: str, values: np.ndarray) -> pl.Series:
        if name in ("time", "deadline"):
            never = values == NEVER
            return options.show_times(np.where(never, 0, values)).set(pl.Series(never), None)
        if values.dtype == object:
            return pl.Series(values.tolist(), dtype=pl.String)
        return pl.Series(values, nan_to_null=True)

    return pl.DataFrame({"case": cases} | {name: series(name, at) for name, at in columns.items()})


_STATUS = np.array(["decided", "running"], object)
