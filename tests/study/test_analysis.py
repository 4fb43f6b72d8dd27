import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from casecast.study.comparison import Comparison
from casecast.study.ranks import rank
from casecast.study.runs import Key, Run
from casecast.study.scores import LearnerFigures, score
from casecast.study.stacking import METRICS, Stacking


def run_of(task, method, learners, repeat=0):
    return Run(Key("honest", task, method, repeat), "", method == "ours", None, {}, {}, learners)


def flat(value):
    return LearnerFigures(dict.fromkeys(METRICS, value), [], {"auc": [value]})


def stacking_of(table):
    names = ("stack", "forest", "gbm", "xgboost")
    runs = [
        run_of(f"t{at:02}", "ours", dict(zip(names, map(flat, row), strict=True)))
        for at, row in enumerate(table)
    ]
    return Stacking(Comparison("honest", runs))


def test_ranks_follow_demsars_formulas():
    scores = np.random.default_rng(0).random((14, 4)) + np.array([0.6, 0.3, 0, 0])
    ranking = rank(scores, "abcd")
    by_counting = [np.mean([1 + (row > row[at]).sum() for row in scores]) for at in range(4)]
    assert [ranking.ranks[name] for name in "abcd"] == pytest.approx(by_counting)
    assert ranking.critical_difference == pytest.approx(2.569 * (20 / 84) ** 0.5, abs=1e-3)
    assert ranking.p_value < 0.01
    assert rank(np.ones((5, 3)), "abc").cliques == [(2, 2)]


@pytest.mark.parametrize(("tasks", "holds"), [(21, False), (22, True)])
def test_a_stack_that_always_wins_by_one_rank_needs_22_tasks(tasks, holds):
    stacking = stacking_of([[0.9, 0.8, 0.75, 0.6]] * tasks)
    assert stacking.claim_holds == holds
    assert stacking.ranking("mcc").cliques == ([] if holds else [(1, 2), (2, 3), (3, 4)])
    assert stacking.gain("t00", "gbm", "f1") == pytest.approx(20)


def test_similar_tasks_are_set_together_and_a_far_one_is_an_outlier():
    stacking = stacking_of([[it] * 4 for it in (0.9, 0.8, 0.91, 0.81, 0.1)])
    order = stacking.clustering("mcc").tasks
    assert abs(order.index("t00") - order.index("t02")) == 1
    box = stacking.boxes("mcc")["stack"]
    assert (box.outliers, box.whiskers) == ({"t04": 0.1}, (0.8, 0.91))


def test_a_margin_is_paired_and_counts_cases_not_rows():
    random = np.random.default_rng(0)
    truth = random.random(200) < 0.4
    chance = random.random(200) + 0.3 * truth

    def comparison(copies):
        case, length = np.arange(200).repeat(copies), np.tile(np.arange(copies) + 1, 200)
        chances = {"ours": chance + 0.02 * truth, "near": chance, "far": 1 - chance}
        runs = [
            run_of("t", name, {"final": score(truth[case], it[case], case, length, 2, True)})
            for name, it in chances.items()
        ]
        return Comparison("honest", runs)

    once, thrice = comparison(1), comparison(3)
    assert once.best_baseline == "near"
    margin = once.margins["t"]
    gain = roc_auc_score(truth, chance + 0.02 * truth) - roc_auc_score(truth, chance)
    assert 0 < margin.low < margin.value == pytest.approx(gain)
    assert vars(thrice.margins["t"]) == pytest.approx(vars(margin))
