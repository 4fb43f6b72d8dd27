import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from casecast.log.walk import Moments, walk


class Total:
    def start(self, cases):
        return {"total": np.zeros(cases, int)}

    def advance(self, state, events):
        state["total"] += events["value"]

    def read(self, state, now):
        return {"answer": state["total"] * 1000 + now}


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=6), max_size=6), st.data())
def test_a_walk_equals_a_loop_and_goes_on_from_a_state(cases, data):
    values = np.array([value for case in cases for value in case], int)
    offsets = np.cumsum([0, *map(len, cases)])
    rows = np.array(data.draw(st.lists(st.sampled_from(range(len(values))))) if cases else [], int)
    moments = Moments(rows, np.arange(len(rows)))
    running = np.array([total for case in cases for total in np.cumsum(case)], int)
    step = Total()

    answers, state = walk(step, {"value": values}, offsets, moments, step.read)
    assert answers["answer"].tolist() == (running[rows] * 1000 + moments.time).tolist()

    _, twice = walk(step, {"value": values}, offsets, moments, step.read, state)
    assert state["total"].tolist() == [sum(case) for case in cases]
    assert twice["total"].tolist() == [2 * sum(case) for case in cases]
