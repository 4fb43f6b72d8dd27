"""One case in full: how it stands, why, and how it stood at each event."""

import polars as pl

from casecast.live.rows import as_rows, shown
from casecast.live.scorer import Scorer
from casecast.log.event_log import ACTIVITY, CASE, EventLog
from casecast.log.records import Record
from casecast.model.reasons.explain import explain
from casecast.rules.rule import NEVER


def describe_case(scorer: Scorer, log: EventLog, now: int | None, closed: bool) -> Record:
    """`now` is None for a case that is over: it is answered as of its last event."""
    options, last_time = scorer.model.read_options, int(log.times[-1])
    past, state = scorer.follow(log, scorer.start(1))
    as_of = last_time if now is None else max(now, last_time)
    if now is None:
        present = scorer.last_answer(log, closed or bool(past.closes[-1]))
    else:
        present = scorer.score(state, as_of).columns
    activities = log.events[ACTIVITY].to_numpy()
    names = log.events[CASE].to_list()

    (answer,) = as_rows(names[:1], present | {"activity": activities[-1:]}, options)
    timeline = as_rows(names, past.columns | {"activity": activities}, options)
    for name, kind in options.attributes.items():
        column = log.events.get_column(name)
        values = column.to_list()
        if kind == "time":
            values = shown(column.to_physical().fill_null(NEVER).to_numpy(), options)
        for row, value in zip(timeline, values, strict=True):
            if value is not None:
                row.setdefault("attributes", {})[name] = value

    reasons = pl.DataFrame()
    if now is not None and scorer.predictor.outcome and answer["status"] == "running":
        reasons = explain(scorer.predictor, log, as_of).drop("case")
    return answer | {"reasons": reasons.to_dicts(), "timeline": timeline}
