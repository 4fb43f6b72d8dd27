import pytest

from casecast.evaluation.assessment import TABLE, Assessment, Entry, ListQuality
from casecast.evaluation.verdict import verdict


def lines(auc=0.8, expected=0.4, decided=0.9, coverage=0.8, cases=100):
    """Of lists on which 40% of the cases had the outcome."""
    boards = {
        "outcome": (Entry("stack", {"auc": auc}, None, True),),
        "remaining_days": (
            Entry("trees", {"mae": 2.0, "coverage": coverage}, None, True),
            Entry(TABLE, {"mae": 3.0}, None, False),
        ),
    }
    lists = ListQuality(8, cases, 0.9, cases, expected, 0.4, decided)
    return verdict(Assessment("", boards, None, None, None, lists))


@pytest.mark.parametrize(
    ("figures", "line", "words"),
    [
        ({"auc": 0.86}, 0, "Ranking: very good."),
        ({"auc": 0.7}, 0, "Ranking: fair."),
        ({"auc": 0.5}, 0, "Ranking: no use."),
        ({"cases": 29}, 0, "not tested"),
        ({}, 1, "about 2 days on average, against 3 days for a table"),
        ({"expected": 0.44, "coverage": 0.74}, 2, "at face value"),
        ({"expected": 0.46}, 2, "the chances ran high"),
        ({"expected": 0.34}, 2, "the chances ran low"),
        ({"decided": 0.4}, 2, "too early to judge the chances"),
        ({"coverage": 0.88}, 2, "too wide"),
        ({"coverage": 0.72}, 2, "too narrow"),
    ],
)
def test_the_verdict_says_which_way_the_model_erred(figures, line, words):
    assert words in lines(**figures)[line]
