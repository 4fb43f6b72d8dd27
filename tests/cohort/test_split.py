import numpy as np
import pytest

import casecast
from casecast.cohort.labelling import label_log
from casecast.cohort.split import split_by_time
from tests.logs import log_of


@pytest.mark.parametrize("latecomers", [0, 1])
def test_cases_that_begin_at_one_instant_are_split_by_case(latecomers):
    traces = ["ay"] * 100 + ["abn"] * 100  # as in a file that is sorted by outcome
    hours = [
        24 * step * (1 + case % 7) for case, it in enumerate(traces) for step in range(len(it))
    ]
    hours[-3] += latecomers
    log = log_of(*traces, hours=hours)
    split = split_by_time(label_log(log, 'F("y")', closed="all").cohort, with_outcome=True)
    assert sorted([*split.earlier.log.case_ids, *split.later.log.case_ids]) == sorted(log.case_ids)
    assert split.later.log.case_count == 40
    assert 0.3 < np.mean(split.later.outcome) < 0.7
    assessment = casecast.train(log, 'F("y")', closed="all", preset="fast").assessment
    assert assessment.outcome.cases >= 39
    assert "drawn at random" in assessment.method
