"""Fuzz the rule parser and compiler: `python -m fuzz.rules -max_total_time=600`.

Nothing but an InputError may come out, and a rule that compiles must keep to its verdicts.
"""

import sys
from datetime import UTC, datetime

import atheris
import numpy as np

with atheris.instrument_imports(include=["casecast", "lark"]):
    from casecast.errors import InputError
    from casecast.rules.cost import Cost
    from casecast.rules.judge import judge
    from casecast.rules.rule import UNDECIDED, compile_rule
    from tests.logs import log_of

LOG = log_of(
    "abcab",
    "ac",
    "b",
    hours=[9, 10, 30, 40, 80, 90, 95, 200],
    n=[1, -2, 3e300, None, 5, 0.1, 7, None],
    s=["p", "q", None, "p", "", "q", "*", "p"],
    t=[datetime(2024, 1, day, tzinfo=UTC) if day else None for day in (0, 2, 9, 0, 1, 5, 5, 0)],
    **{"a ` b": list("pqpqpqpq")},
)
WORDS = """
    F G X WX U ! & | -> ( ) F( G( count( returns( "a" "b" "c" "p" "*" "?" "2024-01-03" true false
    activity n s t `n` `` `s` == != < <= > >= like duration end cost working + 0 1 2.5 -1 1e308
    h d w " ` \\ duration>1d duration<=8h duration>n end>t cost>2 s=="p" n>1 count("a")>1
    Mon Mon-Fri Sat-Tue 09:00-17:00 22:00-06:00 0-24 ;
""".split()  # noqa: SIM905


def text_of(data):
    """High bytes stand for whole words, so that the fuzzer gets past the parser often."""
    return "".join(f" {WORDS[byte % len(WORDS)]} " if byte > 127 else chr(byte) for byte in data)


def try_rule(data):
    if data[:1] == b"\0":
        text, options = data[1:].decode(errors="surrogateescape"), {}
    else:
        text, *others = map(text_of, data.split(b"\1", 3))
        options = dict(zip(("pause", "working_hours", "holidays"), others, strict=False))
    cost = Cost("n", per_event=len(data) % 3 > 0, credits=len(data) % 2 > 0)
    try:
        rule = compile_rule(text, LOG, cost=cost, **options)
    except InputError as error:
        str(error).encode()
        return
    judged = judge(rule, LOG)
    decided = judged.verdict != UNDECIDED
    labels = judged.final[LOG.last_rows][LOG.case_of_row]
    assert np.array_equal(judged.verdict[decided], labels[decided]), text
    progress = rule.progress(judged.state, LOG.times[LOG.last_rows])
    assert progress.shape == (LOG.case_count, len(rule.progress_columns)), text
    assert not np.isinf(progress).any(), text


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-timeout=60", *sys.argv[1:]], try_rule)
    atheris.Fuzz()
