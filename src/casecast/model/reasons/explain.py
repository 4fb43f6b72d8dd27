"""The top reasons of each case, and the drivers over a whole log."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from casecast.cohort.cohort import Cohort
from casecast.cohort.moments import IDLE_SHARE, with_idle_moments
from casecast.features.timing import DAYS_IDLE
from casecast.log.event_log import ACTIVITY, CASE, EventLog
from casecast.log.walk import Moments
from casecast.model.predictor import Predictor
from casecast.model.reasons.effects import field_names, find_effects
from casecast.model.reasons.wording import describe
from casecast.rules.rule import UNDECIDED
from casecast.storage.parts import stored
from casecast.workers.threads import thread_pool

TOP = 3
CHUNK = 25_000  # events that are explained at a time
DRIVER_MOMENTS = 1500
# A field is put into words by its strongest column, with these handicaps for the less telling.
CLARITY = {"now": 2, "latest": 1, "count": 1, "since": 0.2}
AS_USUAL = 0.05
SCHEMA = {"case": pl.String, "field": pl.String, "effect": pl.Float64, "reason": pl.String}


@stored("driver", "field share")
@dataclass(frozen=True)
class Driver:
    field: str
    share: float  # of all fields' mean absolute effects


def explain(predictor: Predictor, log: EventLog, now: int) -> pl.DataFrame:
    """The strongest fields of each of these undecided cases, the strongest first."""
    chunks = log.in_chunks(CHUNK) if len(log) else []
    with thread_pool() as pool:
        parts = pool.map(lambda chunk: _explain(predictor, chunk, now), chunks)
        return pl.concat([pl.DataFrame(schema=SCHEMA), *parts])


def in_one_cell(reasons: pl.DataFrame) -> pl.DataFrame:
    """A row for each case, with its `reasons`."""
    direction = pl.when(pl.col("effect") > 0).then(pl.lit(" (up)")).otherwise(pl.lit(" (down)"))
    reason = pl.col("reason").str.replace_all("|", "¦", literal=True)  # so that the cell splits
    return reasons.group_by("case").agg(reasons=(reason + direction).str.join(" | "))


def find_drivers(predictor: Predictor, cohort: Cohort) -> tuple[Driver, ...]:
    """Over a sample of the cohort's undecided moments."""
    random = np.random.default_rng(0)
    moments = with_idle_moments(cohort, IDLE_SHARE, random)
    moments = moments[moments.time < cohort.decided_at[cohort.log.case_of_row[moments.row]]]
    if not len(moments):
        return ()
    moments = moments[np.sort(random.permutation(len(moments))[:DRIVER_MOMENTS])]
    effects = np.abs(find_effects(predictor, cohort.log, moments).by_field).mean(axis=0)
    names, _ = field_names(predictor.tracker)
    strongest = np.argsort(-effects)[: np.count_nonzero(effects)]
    return tuple(Driver(names[at], float(effects[at] / effects.sum())) for at in strongest)


def _explain(predictor: Predictor, log: EventLog, now: int) -> pl.DataFrame:
    assert predictor.outcome is not None
    columns, usual = predictor.tracker.columns, predictor.outcome.usual
    names, places = field_names(predictor.tracker)
    effects = find_effects(predictor, log, Moments(log.last_rows, np.full(log.case_count, now)))
    table, last = effects.readings["table"], effects.readings["last"]
    texts = _latest_texts(predictor, log)
    # A rule's stage is only a number, so another column speaks for its field where there is one.
    mute = np.array([it.is_categorical and it.measure == "now" for it in columns])
    clarity = np.array([CLARITY.get(it.measure, 0.5) for it in columns])
    usually = np.array(usual.values, np.float32)
    unusual = np.where(table == usually, AS_USUAL, 1)
    # That something has not happened, which mostly has not, says nothing.
    counted = [it.measure in ("count", "since", "changes") for it in columns]
    unusual[counted & (np.nan_to_num(table) == 0) & (np.nan_to_num(usually) == 0)] = 0

    rows = []
    cases = log.case_ids.to_list()
    for row in np.flatnonzero(effects.readings["verdict"] == UNDECIDED):
        by_field = effects.by_field[row]
        for place in np.argsort(-np.abs(by_field))[: min(TOP, np.count_nonzero(by_field))]:
            pull = np.maximum(effects.by_column[row] * np.sign(by_field[place]), 1e-9)
            pull *= clarity * unusual[row] * ~mute
            at = int(np.argmax(np.where(places == place, pull, -1)))
            column, value = columns[at], usual.values[at]
            text = texts[column.field.source][row] if column.field.source in texts else None
            if mute[at]:
                reason = f"what the rule has seen of {names[place]} so far"
            else:
                if at == DAYS_IDLE and column.measure == "now":
                    value = usual.idle_days[last[row]] or value
                reason = describe(column, float(table[row, at]), value, text)
            rows.append((cases[row], names[place], by_field[place], reason))
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _latest_texts(predictor: Predictor, log: EventLog) -> dict[str, list[str | None]]:
    fields = predictor.tracker.encoder.fields.all
    texts = {it.source: it.source for it in fields if it.kind in ("category", "words")}
    sources = {"activity": ACTIVITY} | texts
    latest = log.events[[CASE, *sources.values()]].group_by(CASE, maintain_order=True)
    values = latest.agg(pl.all().drop_nulls().last().cast(pl.String))
    return {name: values[column].to_list() for name, column in sources.items()}
