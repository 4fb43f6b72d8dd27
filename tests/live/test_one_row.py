"""A single event is encoded by shortcuts. They must give what a whole log gives."""

from dataclasses import replace

import numpy as np
import pytest

from casecast.features.fields import WORD_BUCKETS, Field, Fields
from casecast.learners.rows import Rows
from casecast.learners.xgboost_trees import Xgboost
from casecast.live.rows import shown
from casecast.log.event_log import HOUR, EventLog
from casecast.rules.calendar import USUAL_HOURS, Calendar
from casecast.rules.rule import NEVER, parse_rule
from casecast.workers.deadline import Deadline
from tests.logs import log_of

LOG = log_of(
    *["abcab"] * 30,
    amount=[1, None, 3, 3, 5, 1] * 25,
    note=["so late", None, "x"] * 50,
    team=["p", "q", None, "p", "q"] * 30,
)
LOG = EventLog(
    LOG.events.with_columns(LOG.events["team"].alias("^t.*$")),
    replace(LOG.read_options, attributes=LOG.read_options.attributes | {"^t.*$": "text"}),
)


def one_by_one(encode):
    return [encode(LOG.filter(np.arange(len(LOG)) == row)) for row in range(len(LOG))]


@pytest.mark.parametrize(
    "text",
    [
        'F("a" & amount > 2) | count("b") > 1',
        'duration > 2h working | returns(note) | note == "x"',
        'F(`^t.*$` == "p") | duration > 3h',
    ],
)
def test_a_rule_encodes_single_events_as_it_does_a_log(text):
    rule = parse_rule(text, LOG.read_options, Calendar(USUAL_HOURS, (), None, None))
    singles = one_by_one(rule.encode)
    for name, values in rule.encode(LOG).items():
        np.testing.assert_array_equal(np.concatenate([it[name] for it in singles]), values)


def test_fields_encode_single_events_as_they_do_a_log():
    plain = (
        Field("activity", "activity", ("b (q)", "c")),
        Field("note", "category", ("x",)),
        Field("amount", "category", ("3.0",)),
        Field("amount", "number"),
    )
    fields = Fields(plain, ("note", "^t.*$"), "team")
    whole = fields.encode(LOG)
    np.testing.assert_array_equal(whole[:3, :4], [[0, 0, 0, 1], [1, *[np.nan] * 3], [2, 1, 1, 3]])
    np.testing.assert_array_equal(np.concatenate(one_by_one(fields.encode)), whole)
    assert np.isnan(whole[1, 4 : 4 + WORD_BUCKETS]).all()  # the words of a missing note


@pytest.mark.parametrize("one_level_splits", [1, 2**15])
def test_xgboost_scores_single_rows_as_it_does_a_table(one_level_splits):
    random = np.random.default_rng(0)
    table = np.column_stack([random.integers(0, 12, 600), random.normal(size=600).round(1)])
    target = (table[:, 0] % 3 == 0) ^ (table[:, 1] > 0.5)
    table = np.where(random.random(table.shape) < 0.1, np.nan, table).astype(np.float32)
    rows = Rows(table, (0,), target, np.ones(600), np.arange(600))
    learner = Xgboost(30, {"max_cat_to_onehot": one_level_splits})
    trees = learner.fit(rows, None, learner.rounds, 0, Deadline())
    table[:3] = [[12, 0], [999, 1e30], [0, -1e30]]  # never seen
    singles = np.concatenate([trees.score(row[None]) for row in table])
    np.testing.assert_allclose(singles, trees.score(table), atol=1e-5)
    assert singles.std() > 1 and trees.score(table[:0]).shape == (0,)


@pytest.mark.parametrize("place", [{}, {"time_zone": "Europe/Berlin"}, {"utc_offset": 3600}])
def test_times_are_shown_as_in_a_frame(place):
    reading = replace(LOG.read_options, **{"time_zone": None, "utc_offset": None} | place)
    clocks_go_back = np.datetime64("2025-10-26T00:30:00.000001").astype(np.int64)
    times = np.array([-1, clocks_go_back, clocks_go_back + HOUR])
    *real, never = shown(np.append(times, NEVER), reading)
    assert [it.isoformat() for it in real] == [it.isoformat() for it in reading.show_times(times)]
    assert never is None
