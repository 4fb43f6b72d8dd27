"""Everything that is kept for a case, as one step: features, rules, spending and the LSTM."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from casecast.cohort.moments import event_moments
from casecast.features import timing
from casecast.features.encoder import ACTIVITY_FIELD, Encoder
from casecast.features.fields import Field
from casecast.features.running import FeatureColumn
from casecast.learners.lstm import Lstm
from casecast.log.event_log import EventLog
from casecast.log.walk import Arrays, Moments, Reader, walk
from casecast.rules.cost import Cost
from casecast.rules.rule import NEVER, SATISFIED, UNDECIDED, Rule
from casecast.storage.parts import stored


@stored("tracker", "encoder rule closer cost lstm")
@dataclass(frozen=True)
class Tracker:
    """The arrays of each part are named `part/array`, in events, states and readings alike."""

    encoder: Encoder
    rule: Rule | None = None
    closer: Rule | None = None
    cost: Cost | None = None
    lstm: Lstm | None = None

    @cached_property
    def columns(self) -> tuple[FeatureColumn, ...]:
        """The columns of the feature table: the encoder's, then the rule's progress."""
        progress = self.progress_columns
        fields = (Field(name, "category" if coded else "timing") for name, _, coded in progress)
        return (*self.encoder.columns, *(FeatureColumn(field, "now") for field in fields))

    @property
    def sources(self) -> tuple[str, ...]:
        """The log's attribute columns that scoring needs."""
        names = [*self.encoder.fields.columns, *(self.rule.columns if self.rule else ())]
        if self.closer:
            names += [*self.closer.columns, *self.closer.label_columns]
        if self.cost and (self.cost.per_event or self.cost.running):
            names.append(self.cost.column)
        return tuple(dict.fromkeys(names))

    @property
    def progress_columns(self) -> tuple[tuple[str, str | None, bool], ...]:
        return self.rule.progress_columns if self.rule and self.encoder.with_clock else ()

    def run(self, log: EventLog, moments: Moments, read: Reader) -> Arrays:
        """Walk whole cases, and read them at the moments."""
        return walk(self, self.encode(log), log.offsets, moments, read)[0]

    def encode(self, log: EventLog) -> Arrays:
        events = {"amount": self.cost.amounts(log) if self.cost else np.zeros(len(log))}
        for name, step in self._parts.items():
            events |= _named(name, step.encode(log))
        return events

    def start(self, cases: int) -> Arrays:
        state = {"spent": np.zeros(cases)}
        for name, step in self._parts.items():
            state |= _named(name, step.start(cases))
        return state | (_named("lstm", self.lstm.start(cases)) if self.lstm else {})

    def advance(self, state: Arrays, events: Arrays) -> None:
        if self.cost:
            self.cost.spend(state["spent"], events["amount"])
        for name, step in self._parts.items():
            step.advance(part(name, state), part(name, events))
        if self.lstm:
            self.lstm.advance(part("lstm", state), self.lstm_inputs(state))

    def facts(self, state: Arrays, now: np.ndarray) -> Arrays:
        """What is known without a learner. `final` is the verdict if the case closes here."""
        features, ruled = part("features", state), part("rule", state)
        undecided = np.full(len(now), UNDECIDED, np.int8)
        facts = {
            "events": features["events"],
            "time": features["time"],
            "last": features["values"][:, ACTIVITY_FIELD].astype(np.intp),
            "clock": timing.read(features, now),
            "spent": state["spent"],
            "verdict": self.rule.verdict(ruled, now) if self.rule else undecided,
            "final": self.rule.final(ruled) if self.rule else undecided,
            "closes": (self.closer.final(part("closer", state)) if self.closer else undecided)
            == SATISFIED,
        }
        if self.rule and self.encoder.with_clock:
            facts["clock"] = np.concatenate([facts["clock"], self.rule.progress(ruled, now)], 1)
        if self.rule and self.rule.has_deadline:
            pending = self.rule.pending(ruled, now)
            facts["deadline"], facts["days_left"], facts["share_used"] = pending
            facts["idle"] = now - features["time"]
            passed = np.where(facts["deadline"] == NEVER, now, facts["deadline"]) + 1
            facts["at_deadline"] = self.rule.verdict(ruled, passed)
        return facts

    def read(self, state: Arrays, now: np.ndarray) -> Arrays:
        """The facts, the feature table, and the LSTM's answers."""
        readings = self.facts(state, now)
        clock, width = readings["clock"], len(timing.CLOCK)
        table = self.encoder.read(part("features", state), clock[:, :width])
        readings["table"] = np.concatenate([table, clock[:, width:]], axis=1)
        if self.lstm:
            readings |= _named("lstm", self.lstm.read(part("lstm", state), readings["clock"]))
        return readings

    def lstm_inputs(self, state: Arrays) -> Arrays:
        """The last event of each case, as the LSTM takes it."""
        values = state["features/values"]
        coded, plain = self.lstm_fields
        codes = np.fmax(values[:, coded] + 1, 0).astype(np.int32)
        return {"codes": codes, "numbers": values[:, plain]}

    def lstm_inputs_of(self, log: EventLog) -> Arrays:
        """Every event of a log, as the LSTM takes it."""
        return self.run(log, event_moments(log), lambda state, _: self.lstm_inputs(state))

    @property
    def lstm_levels(self) -> tuple[int, ...]:
        fields = self.encoder.all_fields
        return tuple(len(fields[place].levels) + 2 for place in self.lstm_fields[0])

    @cached_property
    def lstm_fields(self) -> tuple[np.ndarray, np.ndarray]:
        coded = np.array([field.is_categorical for field in self.encoder.all_fields])
        drifting = [timing.DAY_OF_MONTH, timing.MONTH]
        return np.flatnonzero(coded), np.setdiff1d(np.flatnonzero(~coded), drifting)

    @cached_property
    def _parts(self) -> dict[str, Encoder | Rule]:
        rules = {"rule": self.rule, "closer": self.closer}
        return {"features": self.encoder} | {name: rule for name, rule in rules.items() if rule}


def part(name: str, arrays: Arrays) -> Arrays:
    return {short: arrays[key] for short, key in _keys_of(name, tuple(arrays))}


@cache
def _keys_of(name: str, keys: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(key.removeprefix(f"{name}/"), key) for key in keys if key.startswith(f"{name}/")]


def _named(name: str, arrays: Arrays) -> Arrays:
    return {f"{name}/{key}": array for key, array in arrays.items()}
