"""The effect of each field on the final log odds. They add up to the score less a constant."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from casecast.features.running import FeatureColumn
from casecast.features.timing import DAYS_IDLE, DAYS_OPEN
from casecast.learners.lstm.inputs import UNSEEN
from casecast.log.event_log import EventLog
from casecast.log.walk import Arrays, Moments, walk
from casecast.model.predictor import Predictor
from casecast.model.reasons.deadline import deadline_effects
from casecast.model.tracker import Tracker
from casecast.targets.blend import mix

ACTIVITY, AGE, IDLE = "activity", "time open", "idle time"
TIMING = {
    "days open": AGE,
    "days from the start to the event": AGE,
    "days idle": IDLE,
    "event number": "number of events",
    "days between events": "waits between events",
    "days of work on the event": "work time",
    **dict.fromkeys(("hour", "hour of the event"), "time of day"),
    **dict.fromkeys(("weekday", "weekday of the event", "day of the month", "month"), "day"),
}
MOST_BLANKED = 8  # attributes, each of which costs the LSTM one more pass over the events


@dataclass(frozen=True, eq=False)
class Effects:
    """Arrays with a row for each moment."""

    by_field: np.ndarray  # in the order of `field_names`
    by_column: np.ndarray  # the trees' part alone
    readings: Arrays


def field_names(tracker: Tracker) -> tuple[list[str], np.ndarray]:
    """The fields that effects are grouped by, and each column's place among them."""
    read_by_rule = {name: source for name, source, _ in tracker.progress_columns}

    def field_of(column: FeatureColumn) -> str:
        source = column.field.source
        if column.measure == "now" and source in read_by_rule:
            of_activities = column.is_categorical or source.startswith("count of")
            return read_by_rule[source] or (ACTIVITY if of_activities else AGE)
        return TIMING[source] if column.field.kind == "timing" else source

    fields = [field_of(column) for column in tracker.columns]
    names = list(dict.fromkeys(fields))
    return names, np.array([names.index(field) for field in fields])


def find_effects(predictor: Predictor, log: EventLog, moments: Moments) -> Effects:
    tracker, outcome = predictor.tracker, predictor.outcome
    assert outcome is not None
    names, places = field_names(tracker)

    def read(state: Arrays, now: np.ndarray) -> Arrays:
        kept = {name: array for name, array in state.items() if name.startswith("lstm/")}
        return tracker.read(state, now) | {f"state/{name}": array for name, array in kept.items()}

    readings = tracker.run(log, moments, read)
    by_column = outcome.stack.credit(readings["table"])
    if tracker.encoder.with_clock:
        _credit_the_clock(by_column, readings["table"], tracker.columns)
    by_field = (1 - outcome.lstm_share) * by_column @ np.eye(len(names))[places]
    if outcome.lstm_share:
        by_field += outcome.lstm_share * _lstm_effects(predictor, log, moments, readings)
    table = readings["table"]
    score = mix(
        outcome.stack.scores(table)["stack"], readings.get("lstm/outcome"), outcome.lstm_share
    )
    bounded = outcome.bounded(score, readings["last"])
    by_field[:, names.index(ACTIVITY)] += bounded - score
    if outcome.idle_tail and IDLE in names:
        by_field[:, names.index(IDLE)] += (
            logit(outcome.idle_tail.bounded(expit(bounded), readings)) - bounded
        )
    by_field, by_column = (outcome.calibration.slope * it for it in (by_field, by_column))
    if (time := predictor.time_left) and time.tie.is_exact and AGE in names:
        log_odds, share = time.outcome_log_odds(predictor.outcome_alone.forecast(readings))
        own, of_deadline = deadline_effects(time, readings)
        rest = np.full(len(table), names.index(ACTIVITY))
        if tracker.encoder.with_clock:
            _credit_the_clock(own, table, tracker.columns)
            rest[time.stuck(readings) > 0] = names.index(IDLE)
        own_fields = own @ np.eye(len(names))[places]
        usual = logit(outcome.base_rate)
        own_fields[:, names.index(AGE)] += of_deadline - usual
        own_fields[np.arange(len(rest)), rest] += log_odds - usual - own_fields.sum(axis=1)
        by_field += share[:, None] * (own_fields - by_field)
        by_column += share[:, None] * (own - by_column)
    return Effects(by_field, by_column, readings)


def _credit_the_clock(
    credits: np.ndarray, table: np.ndarray, columns: tuple[FeatureColumn, ...]
) -> None:
    """The time since an activity is partly idle time, and since the first one it is the age."""
    since = np.flatnonzero([column.measure == "since" for column in columns])
    days = table[:, since]
    as_age = days >= 0.95 * table[:, [DAYS_OPEN]]
    as_idle = np.divide(table[:, [DAYS_IDLE]], days, out=np.zeros_like(days), where=days > 0)
    as_idle[as_age] = 0
    credits[:, DAYS_OPEN] += (credits[:, since] * as_age).sum(axis=1)
    credits[:, DAYS_IDLE] += (credits[:, since] * as_idle).sum(axis=1)
    credits[:, since] *= 1 - as_age - as_idle


def _lstm_effects(
    predictor: Predictor, log: EventLog, moments: Moments, readings: Arrays
) -> np.ndarray:
    """How far the score moves when one field is made usual. The activities get what remains."""
    tracker, lstm = predictor.tracker, predictor.tracker.lstm
    assert lstm is not None and predictor.outcome is not None
    usual = predictor.outcome.usual
    names, places = field_names(tracker)
    score, clock = readings["lstm/outcome"], readings["clock"]
    values = np.array(usual.values, float)
    effects = np.zeros((len(score), len(names)))

    state = {name: readings[f"state/lstm/{name}"] for name in lstm.start(0)}
    columns = np.flatnonzero([column.measure == "now" for column in tracker.columns])
    for place in np.unique(places[columns]):
        blanked = np.where(places[columns] == place, values[columns], clock)
        effects[:, place] = score - lstm.read(state, blanked)["outcome"]

    inputs = tracker.lstm_inputs_of(log)
    latest = {it.field: at for at, it in enumerate(tracker.columns) if it.measure == "latest"}
    coded, plain = ([tracker.encoder.all_fields[at] for at in it] for it in tracker.lstm_fields)
    usual_numbers = values[[latest.get(field, 0) for field in plain]]
    for source in _main_attributes(predictor):
        codes = np.where([field.source == source for field in coded], UNSEEN, inputs["codes"])
        chosen = [field.source == source and field.kind != "timing" for field in plain]
        known = chosen & ~np.isnan(inputs["numbers"])
        events = {"codes": codes, "numbers": np.where(known, usual_numbers, inputs["numbers"])}
        answers, _ = walk(lstm, events, log.offsets, Moments(moments.row, clock), lstm.read)
        effects[:, names.index(source)] += score - answers["outcome"]

    effects[:, names.index(ACTIVITY)] += score - usual.lstm_score - effects.sum(axis=1)
    return effects


def _main_attributes(predictor: Predictor) -> list[str]:
    assert predictor.outcome is not None
    gains = dict.fromkeys((field.source for field in predictor.tracker.encoder.fields.all[1:]), 0.0)
    for column, gain in zip(predictor.tracker.columns, predictor.outcome.stack.gains, strict=True):
        if column.field.source in gains:
            gains[column.field.source] += gain
    return sorted(gains, key=gains.__getitem__, reverse=True)[:MOST_BLANKED]
