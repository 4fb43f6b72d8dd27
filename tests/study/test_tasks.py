"""The tasks have the sizes that their papers give."""

from functools import lru_cache

import pytest

from casecast import InputError, read_log
from casecast.benchmark import TASKS, Task
from casecast.study.catalogue import find_tasks
from casecast.study.protocols import paper
from casecast.study.task import label
from tests.logs import log_of

SIZES = {  # cases, true cases, true rows and false rows, as far as they are known
    "bpic2011_1": (1143, 460, 13_704, 53_844),
    "bpic2011_2": (1143, 895, 99_773, 50_518),
    "bpic2011_3": (1143, 259, 7565, 63_454),
    "bpic2011_4": (1143, 321, 21_881, 71_304),
    "bpic2015_1": (696, 160, 8140, 20_635),
    "bpic2015_2": (753, 146, 9549, 31_653),
    "bpic2015_3": (1328, 261, 13_821, 43_667),
    "bpic2015_4": (577, 93, 4356, 19_878),
    "bpic2015_5": (1051, 327, 19_614, 34_948),
    "bpic2013_push_2": (7554, 3008),
    "bpic2013_wait_5": (7554, 2495),
    "bpic2013_pingpong_3": (7554, 1258),
    "sepsis_1": (782, 111),
    "sepsis_2": (782, 107),
    "sepsis_3": (782, 671),
    "production": (220, 117),
    "traffic": (129_615,),
    "bpic2012_accepted": (4685, 2243, 99_745, 86_948),
    "bpic2012_declined": (4685, 802, 30_145, 156_548),
    "bpic2012_cancelled": (4685, 1640, 56_803, 129_890),
}
read = lru_cache(1)(read_log)


def labelled(data, name):
    return label(TASKS[name], read(data / "logs" / TASKS[name].log))


def test_a_pattern_finds_only_the_tasks_of_the_protocol():
    def names(pattern, protocol):
        return [task.name for task in find_tasks(pattern, protocol)]

    assert names("*pingpong*", "paper") == ["bpic2013_pingpong_2", "bpic2013_pingpong_3"]
    assert names("*pingpong*", "honest") == ["bpic2013_pingpong_2"]
    with pytest.raises(InputError, match='"paper" has no task "traffic"'):
        names("traffic", "paper")
    with pytest.raises(InputError, match='Did you mean "traffic"'):
        names("trafic", "honest")


def test_keep_takes_whole_cases_and_closed_ends_them():
    log, ended = log_of("aeb", "abe", "ae", "ab"), 'F("e")'
    kept = label(Task("t", "", 'F("b")', keep=ended), log)
    assert (kept.log.lengths.tolist(), kept.truth.tolist()) == ([3, 3, 2], [True, True, False])
    closed = label(Task("t", "", 'F("b")', closed=ended), log)
    assert (closed.log.lengths.tolist(), closed.truth.tolist()) == ([2, 3, 2], [False, True, False])
    last = label(Task("t", "", 'F("b")', keep='F("e" & WX G !"b")'), log)
    assert last.log.case_ids.to_list() == ["c1", "c2"]


@pytest.mark.parametrize("name", SIZES)
def test_sizes(data, name):
    assert tuple(labelled(data, name).sizes().values())[: len(SIZES[name])] == SIZES[name]


def test_the_paper_drops_last_events_and_counts_the_false_side_as_positive(data):
    trial = paper(labelled(data, "bpic2012_declined"), seed=0)
    assert len(trial.test) == 182_008
    assert trial.truth.mean() == pytest.approx(156_548 / 186_693, abs=0.01)
