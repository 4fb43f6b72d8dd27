"""The number of true cases in published tasks."""

import pytest

from casecast.log.read import read_log
from casecast.rules.judge import judge
from casecast.rules.rule import SATISFIED, compile_rule

LAST_OFFER = 'F("{}" & WX G !(activity like "O_*"))'
TASKS = {
    "bpic2011": {
        'F("ca-19.9 tumormarker") | F("ca-125 mbv meia")': 460,
        'G("cea - tumormarker mbv meia" -> F("squamous cell carcinoma mbv eia"))': 895,
        '!"histologisch onderzoek - biopten nno" U "squamous cell carcinoma mbv eia"': 259,
        'F("histologisch onderzoek - grote resectiep")': 321,
    },
    "bpic2012": {
        LAST_OFFER.format("O_ACCEPTED"): 2243,
        LAST_OFFER.format("O_DECLINED"): 802,
        LAST_OFFER.format("O_CANCELLED"): 1640,
    },
    "bpic2013_incidents": {
        'F(`org:group` like "*2nd*" | `org:group` like "*3rd*")': 3008,
        'F(`lifecycle:transition` == "Wait - User")': 2495,
        "returns(`org:group`)": 1258,
    },
    "bpic2015_4": {
        'caseStatus == "G"': 577,
        'caseStatus == "G" & G("01_HOOFD_020" -> F("08_AWB45_020_1"))': 93,
    },
}


@pytest.mark.parametrize("name", TASKS)
def test_true_cases(data, name):
    log = read_log(data / "logs" / f"{name}.xes.gz")
    labels = {text: judge(compile_rule(text, log), log).final for text in TASKS[name]}
    counts = {text: (final[log.last_rows] == SATISFIED).sum() for text, final in labels.items()}
    assert counts == TASKS[name]
