"""From a cohort to the arrays that the learners take."""

from dataclasses import dataclass

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.cohort.maturity import validation_cases
from casecast.cohort.moments import even_moments, with_idle_moments
from casecast.features.fields import OTHER
from casecast.learners.lstm import Questions, Sequences
from casecast.learners.rows import Rows
from casecast.log.walk import Moments
from casecast.model.presets import Preset
from casecast.model.tracker import Tracker
from casecast.targets.registry import TARGETS
from casecast.targets.sample import Sample
from casecast.targets.target import Prefixes

EARLY_EVENTS = 30  # up to here, every prefix counts in full
SHARE_MADE_OTHER = 0.01
MOST_FAVOUR = 10
EVEN_MOMENTS = 15  # for each case


@dataclass(frozen=True, eq=False)
class Examples:
    prefixes: Prefixes
    validation: np.ndarray  # for each case
    questions: Questions  # every moment, for the LSTM
    samples: dict[str, Sample]  # some of them, for each target's trees
    asked: np.ndarray  # the moments of the validation cases

    def places_in_validation(self, sample: Sample) -> np.ndarray:
        """Where a sample's held-out rows stand among the LSTM's answers."""
        return np.searchsorted(self.asked, sample.held_out.moment)


def make_examples(
    cohort: Cohort,
    tracker: Tracker,
    preset: Preset,
    random: np.random.Generator,
    taught: str | None = None,
) -> Examples:
    log = cohort.log
    most_rows = preset.most_rows(len(tracker.columns))
    moments, evenly = _moments(cohort, preset, most_rows, random)
    facts = tracker.run(log, moments, tracker.facts) | {"evenly": evenly}
    prefixes = Prefixes(cohort, moments, facts, tracker.cost)
    case, validation = prefixes.case, validation_cases(cohort, random)
    values, weights, heads = {}, {}, {}
    for target in TARGETS:
        if not (labels := target.labels(prefixes)):
            continue
        # A window may be too short to hold many other moments.
        at_any = target.learns_from_lists or cohort.window_start is not None
        if (weight := labels.weight * (at_any | ~evenly)).any():
            values[target.name], weights[target.name] = labels.value, weight
            heads[target.name] = target.head(prefixes)
    if taught:
        weights["outcome"] = weights["outcome"] * log.events[taught].to_numpy()[moments.row]
    # Late prefixes are thinned, or a few long cases would be most of the rows. The chance depends
    # on the events so far, never on the case's length, which would bias the probabilities.
    interest = np.minimum(1, EARLY_EVENTS / facts["events"])
    draw = random.random(len(moments)) / interest * ~evenly
    chosen, corrections = {}, {}
    for name, weight in weights.items():
        known = np.flatnonzero(weight)
        is_binary = (head := heads[name]) is not None and head.kind == "binary"
        favour = _favour(values[name][known].astype(int)) if is_binary else np.ones(len(known))
        kept, correction = _thinned(draw[known], interest[known], favour, most_rows)
        chosen[name], corrections[name] = known[kept], correction

    read = np.unique(np.concatenate(list(chosen.values())))
    table = tracker.run(log, moments[read], tracker.read)["table"]
    categorical = tuple(at for at, column in enumerate(tracker.columns) if column.is_categorical)
    for column in categorical:  # so that "other" is trained even where no level is rare
        if tracker.columns[column].field.levels:
            table[random.random(len(table)) < SHARE_MADE_OTHER, column] = OTHER

    samples = {}
    for target in (it for it in TARGETS if it.name in chosen):
        name, at = target.name, chosen[target.name]
        weight = weights[name][at] * corrections[name]
        rows = Rows(
            table[np.searchsorted(read, at)], categorical, values[name][at], weight, case[at]
        )
        at_event = moments.time[at] == facts["time"][at]
        sample = Sample(rows, at, facts["last"][at], validation[case[at]], at_event)
        if not target.needs_validation or 0 < sample.validation.mean() < 1:
            samples[name] = sample
    of_lstm = {name: head for name in samples if (head := heads[name])}
    values, weights = ({name: it[name] for name in of_lstm} for it in (values, weights))
    questions = Questions(moments.row, facts["clock"], values, weights, of_lstm)
    return Examples(prefixes, validation, questions, samples, np.flatnonzero(validation[case]))


def _moments(
    cohort: Cohort, preset: Preset, most_rows: int, random: np.random.Generator
) -> tuple[Moments, np.ndarray]:
    """The moments to learn at, in the log's order, and which of them were drawn evenly."""
    usual = with_idle_moments(cohort, preset.idle_share, random)
    count = min(EVEN_MOMENTS * cohort.log.case_count, most_rows // 2, preset.most_trials // 3)
    even = even_moments(cohort, count if preset.idle_share else 0, random)
    both = Moments(np.append(usual.row, even.row), np.append(usual.time, even.time))
    order = np.argsort(both.row, kind="stable")
    return both[order], order >= len(usual)


def _favour(outcome: np.ndarray) -> np.ndarray:
    """A rare outcome's rows tell the most, so they make up to a third of a sample."""
    share = np.bincount(outcome, minlength=2) / max(len(outcome), 1)
    return np.clip((1 - share[outcome]) / (2 * share[outcome]), 1, MOST_FAVOUR)


def _thinned(
    draw: np.ndarray, interest: np.ndarray, favour: np.ndarray, most_rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows with the lowest draws, and the weights that undo the favour."""
    if len(draw) <= most_rows:
        return np.arange(len(draw)), np.ones(len(draw))
    draw = draw / favour
    order = np.argpartition(draw, most_rows)
    kept = np.sort(order[:most_rows])
    chance = draw[order[most_rows]] * interest[kept]
    correction = np.minimum(chance, 1) / np.minimum(chance * favour[kept], 1)
    return kept, correction / correction.mean()


def make_sequences(cohort: Cohort, tracker: Tracker) -> Sequences:
    inputs = tracker.lstm_inputs_of(cohort.log)
    return Sequences(cohort.log.offsets, inputs["codes"], tracker.lstm_levels, inputs["numbers"])
