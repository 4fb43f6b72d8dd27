"""The 25 tasks of Tama and Comuzzi (2022), and 7 more of Teinemaa et al. (2019)."""

from fnmatch import fnmatchcase
from typing import Any

from casecast.errors import InputError, near_matches
from casecast.study.task import Task

NOT_IN_THE_PAPER = ("honest", "published")


def _bpic2011(number: int, outcome: str, cap: int, record: float) -> Task:
    codes = (
        "Treatment code",
        "Specialism code",
        "case:Specialism code",
        "Diagnosis Treatment Combination ID",
    )
    others = ("Diagnosis", "Diagnosis code", "Age", "Producer code", "Section", "org:group")
    # Many patients have only numbered copies of their attributes, from "Diagnosis:1" on.
    of_patient = (codes[0], *codes[2:], *others[:3])
    return Task(
        f"bpic2011_{number}",
        "bpic2011.xes.gz",
        outcome,
        keep="all",
        cap=cap,
        columns=(*codes, *others, "Number of executions"),
        codes=codes,
        stand_ins={name: f"{name.removeprefix('case:')}:1" for name in of_patient},
        record=record,
        positive="false",
        appendix="bpic2011",
    )


def _last_offer(year: int, is_offer: str, ends: dict[str, tuple[str, float]], **rest: Any) -> list:
    rules = {name: f'F("{end}" & WX G !({is_offer}))' for name, (end, _) in ends.items()}
    log, keep = f"bpic{year}", " | ".join(rules.values())
    rest |= {"keep": keep, "cut": False, "positive": "false", "appendix": log}
    return [
        Task(f"{log}_{name}", f"{log}.xes.gz", rules[name], record=record, **rest)
        for name, (_, record) in ends.items()
    ]


def _bpic2013(name: str, outcome: str, windows: range) -> list[Task]:
    """Only the paper's encoding has a window, so `honest` runs each rule once."""
    return [
        Task(
            f"bpic2013_{name}_{window}",
            "bpic2013_incidents.xes.gz",
            outcome,
            keep="all",
            cut=False,
            protocols=("paper", "honest") if window == windows[0] else ("paper",),
            window=window,
            positive="majority",
            appendix=f"bpic2013_{name}",
        )
        for window in windows
    ]


def _bpic2015(number: int, record: float) -> Task:
    return Task(
        f"bpic2015_{number}",
        f"bpic2015_{number}.xes.gz",
        'G("01_HOOFD_020" -> F("08_AWB45_020_1"))',
        keep='caseStatus == "G"',
        cut=False,
        columns=("Responsible_actor", "SUMleges", "parts", "monitoringResource", "question"),
        record=record,
        positive="false",
        appendix="bpic2015",
    )


def _labelled(name: str, file: str, cap: int, record: float) -> Task:
    log, outcome = f"labelled/{file}.csv.gz", 'label == "deviant"'
    return Task(name, log, outcome, "all", cap=cap, protocols=NOT_IN_THE_PAPER, record=record)


def _hospital(number: int, outcome: str, cut: bool, cap: int, record: float) -> Task:
    flags = ("actorange", "actred", "blocked", "flagc", "flagd")
    messages = ("msgcode", "msgcount", "msgtype")
    return Task(
        f"hospital_{number}",
        "hospital_billing.parquet",
        outcome,
        keep='F("BILLED" | "DELETE" | "FIN")',
        cut=cut,
        cap=cap,
        columns=(*flags, *messages, "casetype", "diagnosis", "speciality", "state", "version"),
        protocols=NOT_IN_THE_PAPER,
        record=record,
    )


TASKS = {
    task.name: task
    for task in (
        _labelled("production", "Production", 23, 0.719),
        _labelled("sepsis_1", "sepsis_cases_1", 29, 0.401),
        _labelled("sepsis_2", "sepsis_cases_2", 13, 0.869),
        _labelled("sepsis_3", "sepsis_cases_4", 22, 0.714),
        *map(_bpic2015, range(1, 6), (0.859, 0.922, 0.891, 0.877, 0.881), strict=True),
        _bpic2011(1, 'F("ca-19.9 tumormarker") | F("ca-125 mbv meia")', 36, 0.954),
        _bpic2011(
            2, 'G("cea - tumormarker mbv meia" -> F("squamous cell carcinoma mbv eia"))', 40, 0.973
        ),
        _bpic2011(
            3,
            '!"histologisch onderzoek - biopten nno" U "squamous cell carcinoma mbv eia"',
            31,
            0.980,
        ),
        _bpic2011(4, 'F("histologisch onderzoek - grote resectiep")', 40, 0.887),
        *_bpic2013("push", 'F(`org:group` like "*2nd*" | `org:group` like "*3rd*")', range(2, 6)),
        *_bpic2013("wait", 'F(`lifecycle:transition` == "Wait - User")', range(2, 6)),
        *_bpic2013("pingpong", "returns(`org:group`)", range(2, 4)),
        *_last_offer(
            2012,
            'activity like "O_*"',
            {
                "accepted": ("O_ACCEPTED", 0.678),
                "declined": ("O_DECLINED", 0.566),
                "cancelled": ("O_CANCELLED", 0.709),
            },
            columns=("AMOUNT_REQ",),
        ),
        _hospital(1, '!F(isclosed == "true")', False, 6, 0.897),
        _hospital(2, 'F("REOPEN")', True, 8, 0.758),
        Task(
            "traffic",
            "road_traffic_fines.xes.gz",
            'F("Send for Credit Collection")',
            keep='G("Send Fine" -> X(activity like "*"))',
            cap=10,
            columns=(
                *("article", "vehicleClass", "amount", "points"),
                *("lastSent", "notificationType", "dismissal", "expense"),
            ),
            codes=("article",),
            protocols=NOT_IN_THE_PAPER,
            record=0.661,
        ),
        *_last_offer(
            2017,
            'EventOrigin == "Offer"',
            {
                "accepted": ("O_Accepted", 0.846),
                "refused": ("O_Refused", 0.821),
                "cancelled": ("O_Cancelled", 0.813),
            },
            cap=20,
        ),
    )
}
"""By name, roughly from the smallest to the largest."""


def find_tasks(pattern: str, protocol: str) -> list[Task]:
    """The protocol's tasks that match a name such as "bpic2015_*"."""
    own = {name: task for name, task in TASKS.items() if protocol in task.protocols}
    if found := [task for name, task in own.items() if fnmatchcase(name, pattern)]:
        return found
    offer = near_matches(pattern, own)
    raise InputError(f'The protocol "{protocol}" has no task "{pattern}". {offer}')
