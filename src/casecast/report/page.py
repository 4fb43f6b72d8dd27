"""The report: one HTML file that needs nothing else."""

import os
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from casecast.evaluation.assessment import EARLY_AUC, Assessment
from casecast.evaluation.backtest import MODEL
from casecast.evaluation.verdict import verdict
from casecast.files import check_report_path, replacing
from casecast.log.event_log import EventLog
from casecast.log.parts import in_parts
from casecast.log.read import Source
from casecast.log.wording import counted, span
from casecast.model.model import Model
from casecast.model.scoring import time_to_score
from casecast.report import wording
from casecast.report.axes import count_axis, value_axis
from casecast.report.case_list import CaseList
from casecast.report.verdict import headline, is_honest, judge_trust


def write_report(
    path: str | os.PathLike[str],
    model: Model,
    log: EventLog | Source,
    *,
    as_of: str | datetime | None = None,
    within: str | timedelta | None = None,
    assessment: Assessment | None = None,
    predictions: pl.DataFrame | None = None,
) -> None:
    """Write the log's open cases, why they rank as they do, and how far to trust that.

    The quality shown is what training measured, unless `assessment` is one from `model.evaluate`.
    `predictions` saves time where the list from `model.predict` is already at hand.
    """
    check_report_path(path)
    log = model.read(log)
    table = model.predict(log, as_of=as_of, within=within) if predictions is None else predictions
    cases = CaseList(model, table, within)
    now = time_to_score(in_parts(log, split=False), as_of)
    log = log.until(now)
    from_training = assessment is None
    assessment = assessment or model.assessment
    words = wording.outcome_in_words(model.outcome)
    page = page_templates().get_template("report.html")
    text = page.render(
        model=model,
        log=log,
        now=log.read_options.show_times(np.array([now]))[0],
        cases=cases,
        headline=headline(cases),
        drift=model.drift(log),
        assessment=assessment,
        from_training=from_training,
        honest=is_honest(assessment),
        trust=judge_trust(assessment),
        verdict=verdict(assessment) if assessment else (),
        words=words,
    )
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def page_templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("casecast.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"wording": wording, "EARLY_AUC": EARLY_AUC, "MODEL": MODEL}
    templates.globals |= {"count_axis": count_axis, "value_axis": value_axis, "zip": zip}
    templates.filters |= {
        "amount": wording.amount,
        "percent": wording.percent,
        "counted": counted,
        "span": span,
        "whole": "{:,.0f}".format,
        "place": "{:.2%}".format,  # along an axis of a chart
        "moment": lambda time: f"{time.day} {time:%b %Y, %H:%M}",
    }
    return templates
