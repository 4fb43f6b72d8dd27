"""From a cohort to the arrays that the learners take."""

from dataclasses import dataclass

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.cohort.maturity import validation_cases
from casecast.cohort.moments import with_idle_moments
from casecast.features.fields import OTHER
from casecast.learners.lstm import Questions, Sequences
from casecast.learners.rows import Rows
from casecast.log.walk import Arrays
from casecast.model.presets import Preset
from casecast.model.targets.sample import Sample
from casecast.model.tracker import Tracker
from casecast.model.truth import find_truth, next_activities

FEWEST_ROWS = 2000  # that a sample keeps, however wide its table
EARLY_EVENTS = 30  # up to here, every prefix counts in full
SHARE_MADE_OTHER = 0.01


@dataclass(frozen=True, eq=False)
class Examples:
    classes: tuple[str, ...]  # of the next activity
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
    moments = with_idle_moments(cohort, preset.idle_share, random)
    facts = tracker.run(log, moments, tracker.facts)
    classes = next_activities(log)
    truth = find_truth(cohort, moments, facts, classes, tracker.cost)
    case = log.case_of_row[moments.row]
    validation = validation_cases(cohort, random)

    weights = dict(truth.weights)
    if "next" in weights:
        weights["next"] = weights["next"] * (truth.targets["next"] >= 0)
    if taught:
        weights["outcome"] = weights["outcome"] * log.events[taught].to_numpy()[moments.row]
    # Late prefixes are thinned, or a few long cases would be most of the rows. The chance depends
    # on the events so far, never on the case's length, which would bias the probabilities.
    interest = np.minimum(1, EARLY_EVENTS / facts["events"])
    draw = random.random(len(moments)) / interest
    most_rows = max(FEWEST_ROWS, preset.most_cells // len(tracker.columns))
    chosen = {}
    for name, weight in weights.items():
        known = np.flatnonzero(weight)
        chosen[name] = np.sort(known[np.argsort(draw[known])[:most_rows]])

    read = np.unique(np.concatenate(list(chosen.values())))
    table = tracker.run(log, moments[read], tracker.read)["table"]
    categorical = tuple(at for at, column in enumerate(tracker.columns) if column.is_categorical)
    for column in categorical:  # so that "other" is trained even where no level is rare
        if tracker.columns[column].field.levels:
            table[random.random(len(table)) < SHARE_MADE_OTHER, column] = OTHER

    samples = {}
    for name, at in chosen.items():
        target, weight = truth.targets[name][at], weights[name][at]
        rows = Rows(table[np.searchsorted(read, at)], categorical, target, weight, case[at])
        at_event = moments.time[at] == facts["time"][at]
        sample = Sample(rows, at, facts["last"][at], validation[case[at]], at_event)
        if name == "outcome" or 0 < sample.validation.mean() < 1:
            samples[name] = sample
    targets: Arrays = {name: truth.targets[name] for name in samples}
    weights = {name: weights[name] for name in samples}
    questions = Questions(moments.row, facts["clock"], targets, weights)
    return Examples(classes, validation, questions, samples, np.flatnonzero(validation[case]))


def make_sequences(cohort: Cohort, tracker: Tracker) -> Sequences:
    inputs = tracker.lstm_inputs_of(cohort.log)
    return Sequences(cohort.log.offsets, inputs["codes"], tracker.lstm_levels, inputs["numbers"])
