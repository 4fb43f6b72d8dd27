import numpy as np
import pytest

from casecast.evaluation.backtest import MODEL, Lists, backtest


def test_the_figures_equal_hand_worked_values():
    # Two mornings of four cases. Cases 0 and 3 come true, on days 5 and 9.
    morning, case = np.repeat([0, 1], 4), np.tile(np.arange(4), 2)
    lists = Lists(morning, case, np.isin(case, (0, 3)), np.array([5, 0, 0, 9])[case] - morning)
    model = np.array([0.9, 0.8, 0.1, 0.2, 0.9, 0.1, 0.2, 0.8])
    result = backtest(lists, {MODEL: model, "oldest first": -case}, top=2)
    ours, oldest = result.rankings
    assert (ours.hit_rate, ours.cases_caught, ours.warning_days) == (0.75, 2, 6.5)
    assert (oldest.hit_rate, oldest.cases_caught, oldest.warning_days) == (0.5, 1, 5)
    assert (result.mornings, result.base_rate, result.lead) == (2, 0.5, 0.25)


@pytest.mark.parametrize(
    ("ours", "theirs", "opening"),
    [
        (2, 0, "The model beat the simple rules."),
        (0, 2, 'The simple rule "oldest first" beat the model.'),
    ],
)
def test_the_verdict_opens_with_the_winner(ours, theirs, opening):
    random = np.random.default_rng(0)
    truth, case = random.random(600) < 0.3, np.arange(600)
    lists = Lists(case // 60, case, truth, np.ones(600))
    scores = {MODEL: ours * truth, "oldest first": theirs * truth}
    noisy = {name: score + random.normal(size=600) for name, score in scores.items()}
    assert backtest(lists, noisy, None).verdict.startswith(opening)


def test_seeing_the_same_cases_on_more_mornings_does_not_narrow_the_interval():
    random = np.random.default_rng(0)
    truth, score = random.random(100) < 0.4, random.random(100)

    def interval(mornings):
        case = np.tile(np.arange(100), mornings)
        lists = Lists(np.repeat(np.arange(mornings), 100), case, truth[case], np.ones(len(case)))
        scores = {MODEL: score[case], "oldest first": -case}
        return backtest(lists, scores, 20).rankings[0].hit_rate_interval

    assert interval(30) == pytest.approx(interval(1))
    assert np.ptp(interval(1)) > 0.3
